"""NAME_window and NAME_push in exported C: from a stream's samples to the model's inputs."""

from dataclasses import replace

import numpy as np

from ...reporting import counted
from ...tables.columns import NumberColumn
from ...windows.front_end import FEATURES
from ..exported import ExportedModel
from .source import CSource, literals, places, quoted

_CHANNEL_BYTES = 96  # the size of a tnn_channel
_COUNT_BYTES = 4  # with the padding after it, or twice that before features of 64 bits
# The self-test's generator of samples, as in templates/window_test.h.
_MULTIPLIER, _INCREMENT, _MODULUS = 25173, 13849, 2**16


class WindowCode:
    """The front end of a model, which writes only the features that the model reads."""

    def __init__(self, exported: ExportedModel) -> None:
        assert exported.front_end is not None
        self._front_end = front_end = exported.front_end
        self._real = np.dtype(exported.real)
        read = {column.name for column in exported.columns}
        self._wanted = np.array([name in read for name in front_end.feature_names])
        by_channel = self._wanted.reshape(-1, len(FEATURES))
        masks = by_channel @ (1 << np.arange(len(FEATURES)))
        # A channel of which no feature is wanted keeps its place in a sample, but is not summed.
        self._masks = {place: int(mask) for place, mask in enumerate(masks) if mask}
        self._whole = self._real.kind == "i"
        self._shares_ram = self._real.itemsize == 4

    def add_to(self, source: CSource, self_test: bool) -> None:
        """Add the channels' names and constants, and the code."""
        front_end = self._front_end
        names = front_end.channels
        source.add(places("sample", [source.constant("CHANNEL", name) for name in names], names))
        if self._whole:
            lines = [
                f"#define {source.constant('SCALE_CHANNEL', name)} {resolution.scale:.15g}"
                for name, resolution in zip(names, front_end.resolutions, strict=True)
            ]
            source.add("/* A sample holds the true values times these scales, rounded. */", *lines)
        else:
            suffix = "f" if self._real == np.float32 else ""
            source.define(NEAREST=f"lrint{suffix}", ABSOLUTE=f"fabs{suffix}")
        source.define(
            WINDOW=front_end.window,
            CHANNELS=len(names),
            SUMMED=len(self._masks),
            SHARES_RAM=int(self._shares_ram),
            ZEROED="channels()" if self._shares_ram else "channels(), x()",
        )
        calls = []
        for number, (place, mask) in enumerate(self._masks.items()):
            scale, shift, gain = front_end.resolutions[place]
            [factor] = ["1"] if self._whole else literals(np.array([scale], self._real))
            calls.append(f"    X({number}, {place}, {factor}, {shift}, {gain}, 0x{mask:05X})")
        source.add(" \\\n".join(["#define $_EACH_CHANNEL(X)", *calls]))
        source.include("window_features", "window")
        if self_test:
            self._add_self_test(source)

    def _add_self_test(self, source: CSource) -> None:
        """Add the check of one window's features that NAME_self_test calls."""
        front_end = self._front_end
        samples = np.zeros((front_end.window, len(front_end.channels)))
        state = 0
        for sample in samples:
            for place in self._masks:
                state = (state * _MULTIPLIER + _INCREMENT) % _MODULUS
                sample[place] = (state >> 5) - 1024
        unscaled = [resolution._replace(scale=1.0) for resolution in front_end.resolutions]
        [features] = replace(front_end, resolutions=unscaled).features(samples, np.array([0]))
        checksum = 0
        for feature in features[self._wanted].tolist():
            checksum = (checksum * 31 + int(feature)) % 2**32
        source.define(WINDOW_CHECKSUM=f"0x{checksum:08X}u")
        source.include("window_test")

    def describe_samples(self) -> list[str]:
        """Return the opening comment's lines on what to push."""
        front_end = self._front_end
        lines = []
        pairs = zip(front_end.encoder.used, front_end.resolutions, strict=True)
        for place, (column, (scale, _, _)) in enumerate(pairs):
            assert isinstance(column, NumberColumn)
            meaning = f"{column.minimum:.7g} to {column.maximum:.7g}"
            if place not in self._masks:
                meaning = "ignored (none of its features is used)"
            elif self._whole and scale != 1:
                meaning += f", TIMES {scale:.15g} and rounded"
            lines.append(f"  {f'sample[{place}]':10} {quoted(column.name)}: {meaning}")
        blank = "$_BLANK" if self._whole else "NAN"
        rate = ""
        if front_end.clock:
            rate = f", where {quoted(front_end.clock.name)} steps by {front_end.clock.step:.4g}"
        return [
            *lines,
            f"  A window is {front_end.window:,} samples, at the rate of the training log{rate}.",
            f"  {blank} starts the window again. The ranges are those of training, unscaled.",
        ]

    def describe_ram(self) -> str:
        """Return the opening comment's sentence on the size of a window."""
        size = _COUNT_BYTES + _CHANNEL_BYTES * len(self._masks)
        if not self._shares_ram:
            size += _COUNT_BYTES + self._real.itemsize * int(self._wanted.sum())
        return (
            f"RAM: at most {size} bytes for a $_window, of {counted(len(self._masks), 'channel')}."
        )
