"""Feed tinynn.load damaged and ill-formed model files, under a 1 GB memory cap.

    python scripts/fuzz_load.py [seconds] [seed]

A file must be refused with a ValueError that names it, or give a model that works: one that
predicts, trains on, saves and exports, or says why not. Either must take under a second.
One file for each kind of failure is kept in build/fuzz/.
"""

import copy
import faulthandler
import hashlib
import io
import random
import resource
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import tinynn as tn
from tinynn.storage import container

ROOT = Path(__file__).resolve().parents[1]
ODD_VALUES: list[Any] = [
    *(None, True, False, 0, 1, -1, 2, 7, 99_999, 2**31, 2**32, 2**63, 2**64, -(2**63), 10**400),
    *(0.0, 0.5, -1.5, 1e-320, 1e39, 1e308, np.nan, np.inf, -np.inf),
    *("", "x", "3", "softmax", "step", "category", "date", "unused", "sgd", "Neuron", "\ud800"),
    *("O", "V8", "U900000000", "M8[s]", "f4,f4", "(9999,99999)f8", "complex64", "int8", "bool"),
    *([], [[]], [None], [0], [1, 1], ["a", "a"], [7000, 7000], [99_999, 99_999], [1] * 2000, {}),
    *(np.zeros(0), np.zeros((0, 2**31)), np.array(1.0), np.ones((2, 2)), np.array([True])),
]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every (container, key) in a tree, with long lists cut short."""
    keys = list(value) if isinstance(value, dict) else range(min(len(value), 8))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def changed_array(array: Any, rng: random.Random) -> Any:
    poked, flat = array.astype(np.float64), array.ravel()
    if poked.size:
        poked.flat[rng.randrange(poked.size)] = rng.choice([np.nan, np.inf, -1, 0, 3e38, 1e-45])
    with np.errstate(all="ignore"):
        poked = poked.astype(rng.choice([array.dtype, np.float64]))
        cast = array.astype(rng.choice(["bool", "int8", "uint64", "float16", "float64"]))
    return rng.choice([poked, poked, cast, flat[1:], flat[::-1], np.tile(flat, 2), array[None]])


def mutate_content(original: bytes, rng: random.Random) -> bytes:
    """A well-formed file whose model is not."""
    content = container.read(io.BytesIO(original))
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        spots = list(places(content)) or [(content, "kind")]
        holder, key = rng.choice(spots)
        value, action = holder.get(key) if isinstance(holder, dict) else holder[key], rng.random()
        if action < 0.1 and value is not None:
            del holder[key]
        elif action < 0.2:
            other, other_key = rng.choice(spots)
            holder[key] = copy.deepcopy(other[other_key]) if other else None
        elif action < 0.7 and isinstance(value, np.ndarray):
            holder[key] = changed_array(value, rng)
        elif action < 0.5 and isinstance(value, list):
            holder[key] = rng.choice([value * 2, value[1:], value[::-1], [value]])
        else:
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    file = io.BytesIO()
    container.write(file, content)
    return file.getvalue()


def mutate_bytes(original: bytes, rng: random.Random) -> bytes:
    """Damage anywhere, half of the time under a checksum that has been made to fit."""
    data = bytearray(original)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(rng.choice([24, len(original), len(original)]))
        new = rng.choice([rng.randbytes(1), bytes([rng.choice(b'0129-.e[]{}",')]), b"\xff" * 4])
        data[at : at + rng.choice([len(new)] * 8 + [0, 50])] = new
    if rng.random() < 0.5:
        data[-32:] = hashlib.sha256(data[:-32]).digest()
    return bytes(data)


def use(model: Any, folder: Path) -> None:
    if isinstance(model, tn.Neuron | tn.Network):
        X = np.ones((3, model.inputs if isinstance(model, tn.Neuron) else model.sizes[0]))
        with suppress(ValueError, tn.DivergenceError):  # huge weights may overflow
            y = model.forward(X)
            if isinstance(model, tn.Network):
                model.fit(X, y, epochs=1, warn=False)
    else:
        try:
            model.predict(np.full((3, len(model.columns_)), np.nan))
        except ValueError as error:
            if "overflow" not in str(error):
                raise
        repr(model), model.summary()
    tn.save(model, folder / "again.tnn")
    with suppress(ValueError):
        tn.export_c(model, folder / "model.h")


def attempt(path: Path) -> str:
    start = time.process_time()
    try:
        model = tn.load(path)
    except ValueError as error:
        assert path.name in str(error) and len(str(error)) < 1000, "an unclear message"
        model = None
    assert time.process_time() - start < 1, "too slow"
    if model is None:
        return "refused"
    use(model, path.parent)
    return "loaded"


def main(seconds: float = 180, seed: float = 0) -> int:
    faulthandler.enable()
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    originals = [file.read_bytes() for file in sorted(ROOT.glob("tests/fixtures/*.tnn"))]
    rng, counts, end = random.Random(seed), Counter[str](), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fuzzed.tnn")
        while time.monotonic() < end:
            mutate = rng.choice([mutate_content, mutate_content, mutate_bytes])
            path.write_bytes(mutate(rng.choice(originals), rng))
            try:
                counts[attempt(path)] += 1
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                kind = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
                counts[kind] += 1
                if counts[kind] == 1:
                    print(f"{kind}: {error!s:.150}", flush=True)
                    (ROOT / "build/fuzz").mkdir(parents=True, exist_ok=True)
                    (ROOT / f"build/fuzz/{kind}.tnn").write_bytes(path.read_bytes())
    print(dict(counts))
    return int(bool(set(counts) - {"loaded", "refused"}))


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
