"""Distils a model into the most accurate network whose exported constants fit a budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...network import Network
from ...tables.columns import Column, UnusedColumn
from ...tables.encoder import Encoder
from ..distill.augmentation import Augmenter, true_share
from ..options import Options
from ..predictor import Predictor
from ..problem import HeldOut, Problem
from ..rewiring import with_first_layer
from .inputs import Candidate, sources

Hidden = tuple[int, ...]
Size = Callable[[list[Column], list[list[int]]], int]  # bytes, from the columns and layers' sizes

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 64, 96)
_SHAPES_TRIED = 8  # of each depth: the widest that leave a quarter of the budget or more for inputs
_WIDE_NETWORK = (48, 24)
_SAMPLE_ROWS, _CURVE_ROWS, _MADE_UP_ROWS, _MOST_VALUES = 30_000, 5000, 100_000, 2**24
_TRIAL_STEPS, _STEPS, _BATCH, _RATE = 2000, 12_000, 128, 0.015
_DECAY, _L1 = 0.01, 0.01
_AHEAD = 0.5  # of the span of the dates
_NEGLIGIBLE = 1e-6  # of the variance that reaches the first layer, for each byte


def fit_budget(
    options: Options, problem: Problem, teacher: Predictor, held: HeldOut, budget: int, size: Size
) -> Predictor:
    """Each likely shape gets the inputs that fit beside it, and a trial. The best trains on."""
    generator, task, known = np.random.default_rng(options.seed), problem.task, teacher.encoder
    sample = problem.sample(_SAMPLE_ROWS, np.zeros(len(problem.mean), bool), generator)
    cells: Any = np.asfortranarray(problem.cells_for(known, sample.rows), np.float64)
    sample = sample._replace(features=cells, columns=np.arange(cells.shape[1]))
    label = partial(teacher.outputs, n_jobs=options.threads)
    augmenter = Augmenter(sample, label, generator)
    count = min(_MADE_UP_ROWS, _MOST_VALUES // (known.encoding.features + task.outputs))
    rows, targets, weights = augmenter.examples(count, true_share(problem, held))
    for at, column in enumerate(known.used):
        # A network extrapolates a trend in its own way, unless it is shown the dates to come.
        if any(feature.role == "trend" for feature in column.features):
            last, span = np.nanmax(cells[:, at]), np.nanmax(cells[:, at]) - np.nanmin(cells[:, at])
            for later in (rows[::3], cells[::3]):
                later[:, at] = last + _AHEAD * span * generator.random(len(later))
            targets[::3] = task.expected(label(rows[::3]))
    targets, training = task.for_loss(targets), np.flatnonzero(np.arange(count) % 10)

    def train(encoder: Encoder, hidden: Hidden, steps: int, l1: float = 0) -> tuple[float, Network]:
        """Also gives the loss on every tenth row, which it does not train on."""
        X = encoder.features(rows[:, np.isin(known.positions, encoder.positions)])
        X -= (mean := X[-_CURVE_ROWS:].mean(axis=0))
        sizes = [X.shape[1], *hidden, task.outputs]
        network = Network(sizes, options.activation or "relu", task.last_layer[1], options.seed)
        network.fit(
            X, targets, batch_size=_BATCH, rate=_RATE, optimizer="soap", loss=task.loss, threads=1,
            schedule="cosine", weight_decay=_DECAY, l1=l1, steps=steps, check_every=steps,
            sample_weight=weights, rows=training, progress=False, warn=False,
        )  # fmt: skip
        loss = network.loss(X[::10], targets[::10], task.loss, weights[::10], 1)
        return loss, with_first_layer(network, network.weights[0], -network.weights[0] @ mean)

    _, wide = train(known, _WIDE_NETWORK, 2 * _TRIAL_STEPS, _L1)
    offered = list(sources(known, cells[:_CURVE_ROWS], wide))
    plans = _Planner(known, offered, options, size, task.outputs).plans(budget)
    encoder, hidden = min(plans, key=lambda plan: train(plan[0], plan[1], _TRIAL_STEPS)[0])
    return Predictor(encoder, [train(encoder, hidden, _STEPS)[1]])


@dataclass(frozen=True)
class _Planner:
    """Chooses among the candidate inputs, by their bytes."""

    encoder: Encoder
    sources: list[Candidate]
    options: Options
    size: Size
    outputs: int

    def plans(self, budget: int) -> list[tuple[Encoder, Hidden]]:
        """Inputs and hidden layers that fit."""
        given = self.options.hidden
        best = max(self.sources, key=lambda source: source.gains[0, 0])
        fewest = self._columns([(1, 1) if source is best else (0, 0) for source in self.sources])
        if (least := self._bytes(fewest, given or ())) > budget:
            raise ValueError(
                f"max_bytes={budget} is too small for this table"
                f"{' and these hidden layers' * bool(given)}. The least that would do is {least}."
            )
        shapes: list[Hidden] = [given or ()]
        for family in ([(n,) for n in _WIDTHS], [(n, (n + 1) // 2) for n in _WIDTHS[3:]]):
            roomy = [each for each in family if self._bytes(fewest, each) <= 0.75 * budget]
            shapes += roomy[-_SHAPES_TRIED:] if given is None else []
        chosen = [(self._inputs(hidden, budget) or fewest, hidden) for hidden in shapes]
        return [(Encoder(columns, self.encoder.named), hidden) for columns, hidden in chosen]

    def _inputs(self, hidden: Hidden, budget: int) -> list[Column] | None:
        """The columns with the terms and curves whose gain for each byte passes a threshold."""
        sizes, tables = [*hidden, self.outputs], []
        weight, term, value = (1, 2, 1) if self.options.precision == "int8" else (4, 0, 9)
        for source in self.sources:
            terms, curves = np.ogrid[1 : len(source.terms) + 1, 1 : source.gains.shape[1] + 1]
            costs = 20 + terms * (term + value * curves) + curves * sizes[0] * weight
            tables.append((np.where(curves <= terms, source.gains, 0), costs))
        total = float(sum(gains.max() for gains, _ in tables))
        low, high, found = _NEGLIGIBLE * total, total, None
        for _ in range(10):
            threshold, choices = (low * high) ** 0.5, []
            for gains, costs in tables:
                t, c = np.unravel_index((gains - threshold * costs).argmax(), gains.shape)
                choices.append(
                    (int(t) + 1, int(c) + 1) if gains[t, c] > threshold * costs[t, c] else (0, 0)
                )
            if not any(map(any, choices)):
                high = threshold
            elif self._bytes(columns := self._columns(choices), hidden) <= budget:
                high, found = threshold, columns
            else:
                low = threshold
        return found

    def _columns(self, choices: list[tuple[int, int]]) -> list[Column]:
        features: dict[int, list[Any]] = {}
        for source, (terms, curves) in zip(self.sources, choices, strict=True):
            if terms:
                features.setdefault(source.position, []).extend(source.features(terms, curves))
        columns = self.encoder.columns.copy()
        for at, column in zip(self.encoder.positions, self.encoder.used, strict=True):
            text = column.kind == "category"
            unused = UnusedColumn(column.name, "unused", "not worth its bytes", text)
            columns[at] = (
                replace(column, features=tuple(features[at])) if at in features else unused
            )
        return columns

    def _bytes(self, columns: list[Column], hidden: Hidden) -> int:
        return self.size(columns, [[sum(c.width for c in columns), *hidden, self.outputs]])
