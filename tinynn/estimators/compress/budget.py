"""Finds the most accurate student whose exported constants fit a budget of bytes.

Choosing its inputs is a knapsack problem, solved by Lagrangian relaxation: each term is taken if
its gain exceeds its bytes times a price, and bisection finds the lowest price at which all fits.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...tables.columns import Column, UnusedColumn
from ...tables.encoder import Encoder
from ...tables.operations import Feature
from ..data.solution import Solution
from ..model.predictor import Predictor
from ..options import Options
from ..progress import counting
from ..selection import select
from ..settings import STUDENT_IN_A_BUDGET, WIDE_STUDENT
from .distillation import Distiller
from .offers import Offer, offers_of
from .sizes import Sizer

Hidden = tuple[int, ...]

_WIDTHS = np.unique(np.geomspace(1, 96, 20).round()).astype(int).tolist()
_SHAPES_TRIED = 8  # of each depth: the widest that leave room for inputs
_MOST_FOR_LAYERS = 3 / 4  # of the budget
_ROWS = 100_000  # that the students learn from
_TRIAL_STEPS = 2000
_NEGLIGIBLE = 1e-6  # of the variance that reaches the first layer, for each byte
_BISECTIONS = 10


def fit_budget(options: Options, solution: Solution, budget: int, sizer: Sizer) -> Predictor:
    """Give each likely shape the inputs that fit beside it, and a trial. The best trains longer."""
    teacher = solution.predictor
    distiller = Distiller(options, solution)
    examples = distiller.examples(_ROWS)
    wide = distiller.train_student(teacher.encoder, WIDE_STUDENT, examples).choice
    offers = offers_of(wide, examples.cells)
    plans = _Planner(teacher.encoder, offers, options, sizer).plans(budget)

    settings = replace(STUDENT_IN_A_BUDGET, activation=options.activation or "relu")
    trials = []
    with counting(len(plans), "student", options.progress) as progress:
        for encoder, hidden in plans:
            brief = replace(settings, hidden=hidden, steps=_TRIAL_STEPS)
            trials.append(distiller.train_student(encoder, brief, examples))
            progress.advance_and_draw()
    best = select(trials)
    settings = replace(settings, hidden=best.choice.networks[0].sizes[1:-1])
    final = distiller.train_student(best.choice.encoder, settings, examples)
    return select([final, best]).choice  # a narrow layer can die in the longer run


@dataclass(frozen=True)
class _Planner:
    """Shares a budget between a network's inputs and its hidden layers."""

    encoder: Encoder
    offers: list[Offer]
    options: Options
    sizer: Sizer

    def plans(self, budget: int) -> list[tuple[Encoder, Hidden]]:
        """Return inputs and hidden layers that fit together, from the smallest layers."""
        given = self.options.hidden
        strongest = max(self.offers, key=lambda offer: offer.curves.gains[0, 0])
        fewest = self._columns([(strongest, 1, 1)])
        least = self._bytes(fewest, given or ())
        if least > budget:
            layers = " and these hidden layers" if given else ""
            raise ValueError(
                f"max_bytes={budget} is too small for this table{layers}. "
                f"The least that would do is {least}."
            )
        shapes: list[Hidden] = [given or ()]
        if given is None:
            shallow: list[Hidden] = [(width,) for width in _WIDTHS]
            deep: list[Hidden] = [(width, (width + 1) // 2) for width in _WIDTHS if width > 2]
            for family in (shallow, deep):
                room = _MOST_FOR_LAYERS * budget
                fitting = [hidden for hidden in family if self._bytes(fewest, hidden) <= room]
                shapes += fitting[-_SHAPES_TRIED:]
        return [
            (Encoder(self._inputs(hidden, budget) or fewest, self.encoder.named), hidden)
            for hidden in shapes
        ]

    def _inputs(self, hidden: Hidden, budget: int) -> list[Column] | None:
        """Return the columns with all that is worth its bytes, at the lowest price that fits."""
        neurons = hidden[0] if hidden else self.sizer.task.outputs
        costs = [self.sizer.rough_costs(offer.curves.gains.shape, neurons) for offer in self.offers]
        high = float(sum(offer.curves.gains.max() for offer in self.offers))
        low = _NEGLIGIBLE * high
        found = None
        for _ in range(_BISECTIONS):
            price = math.sqrt(low * high)
            choices = []
            for offer, cost in zip(self.offers, costs, strict=True):
                profits = np.tril(offer.curves.gains) - price * cost  # no more curves than terms
                terms, curves = np.unravel_index(profits.argmax(), profits.shape)
                if profits.max() > 0:
                    choices.append((offer, int(terms) + 1, int(curves) + 1))
            if not choices:
                high = price
            elif self._bytes(columns := self._columns(choices), hidden) <= budget:
                high, found = price, columns
            else:
                low = price
        return found

    def _columns(self, choices: list[tuple[Offer, int, int]]) -> list[Column]:
        """Return the columns with so many terms and curves of each chosen offer."""
        features: dict[int, list[Feature]] = {}
        for offer, terms, curves in choices:
            features.setdefault(offer.position, []).extend(offer.features(terms, curves))
        columns = self.encoder.columns.copy()
        for position, column in zip(self.encoder.positions, self.encoder.used, strict=True):
            if position in features:
                columns[position] = replace(column, features=tuple(features[position]))
            else:
                is_text = column.kind == "category"
                columns[position] = UnusedColumn(
                    column.name, "unused", "not worth its bytes", is_text
                )
        return columns

    def _bytes(self, columns: list[Column], hidden: Hidden) -> int:
        inputs = sum(column.width for column in columns)
        return self.sizer.constant_bytes(columns, [[inputs, *hidden, self.sizer.task.outputs]])
