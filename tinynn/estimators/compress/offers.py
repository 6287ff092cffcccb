"""What each column offers a student in a budget: a few curves, each of a few terms.

A wide network shows what a first layer draws from each column.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...tables.columns import CategoryColumn, NumberColumn
from ...tables.encoding import Encoding
from ...tables.operations import (
    BLANK_FLAG,
    CYCLES,
    UNCLIPPED,
    Blank,
    Feature,
    Match,
    Ramp,
    weighted_sum,
)
from ..model.predictor import Predictor
from ..model.rewiring import sensitivity, with_first_layer
from .curves import TINY, Curves, find_curves

UNBOUNDED_ROLES = ("trend", *CYCLES)  # these are not functions of a bounded range
_ROWS = 5000
_QUANTILES = np.linspace(0, 1, 41)  # to choose knots from
_MOST_CATEGORIES = 500


class Offer(NamedTuple):
    """The curves over a column, or over one of a date's cycles or its trend."""

    position: int
    role: str
    terms: list[Feature]  # the most useful first
    curves: Curves
    has_blanks: bool  # training saw some

    def features(self, terms: int, curves: int) -> list[Feature]:
        """Return the first `curves`, as sums of the first `terms`."""
        order = sorted(range(terms), key=lambda term: self.terms[term])
        chosen = [self.terms[term] for term in order]
        weights = self.curves.weights(terms, curves)[order]
        _put_ramps_end_to_end(chosen, weights)
        features = [Feature(self.role, weighted_sum(chosen, own)) for own in weights.T.tolist()]
        if self.has_blanks and BLANK_FLAG not in chosen:  # so that a blank stays inside the range
            features[0] = Feature(self.role, (*features[0].operations, Blank(0.0)))
        return features


def _put_ramps_end_to_end(terms: list[Feature], weights: Array) -> None:
    """Rewrite, in place, ramps that all start at the minimum. End to end they take fewer bytes."""
    places = [place for place, term in enumerate(terms) if term.role == "smooth"]
    for before, place in reversed(list(pairwise(places))):
        [ramp], [shorter] = terms[place].operations, terms[before].operations
        assert isinstance(ramp, Ramp) and isinstance(shorter, Ramp)
        terms[place] = Feature("smooth", (ramp._replace(low=shorter.high),))
        weights[before] += weights[place]


def offers_of(wide: Predictor, cells: Array) -> list[Offer]:
    """Return the offers, with gains in the variance of a wide network's outputs on these rows."""
    encoder, encoding = wide.encoder, wide.encoder.encoding
    [network] = wide.networks
    generator = np.random.default_rng(0)
    cells = cells[generator.permutation(len(cells))[:_ROWS]]
    features = encoder.features(cells)
    first_weights = network.weights[0]
    later_layers = with_first_layer(network, np.eye(network.sizes[1]))
    all_sums = features @ first_weights.T
    outputs = later_layers.forward(all_sums, 1)
    roles = np.where(np.isin(encoding.roles, UNBOUNDED_ROLES), encoding.roles, "")

    offers = []
    for position, column, values in zip(encoder.positions, encoder.used, cells.T, strict=True):
        for role in dict.fromkeys(roles[encoding.sources == position].tolist()):
            own = (encoding.sources == position) & (roles == role)
            sums = features[:, own].astype(np.float64) @ first_weights[:, own].T
            # Weights mislead, as neurons can cancel. A column is worth its permutation importance.
            shuffled = later_layers.forward(all_sums - sums + np.roll(sums, 1, axis=0), 1)
            worth = np.var(shuffled - outputs) + TINY
            sums = (sums - sums.mean(axis=0)) * sensitivity(network)
            sums *= np.sqrt(worth / (sums.var(axis=0).sum() + TINY))

            terms = [each for each in column.features if each.role == role]
            terms = terms or _possible_terms(column, values)
            basis = Encoding([replace(column, features=tuple(terms))]).encode(values[:, None], "F")
            assert basis is not None
            centred = basis - basis.mean(axis=0, dtype=np.float64)
            covariance, crossed = centred.T @ centred / len(cells), centred.T @ sums / len(cells)
            if curves := find_curves(covariance, crossed, worth / len(cells)):
                name = role or ("category" if isinstance(column, CategoryColumn) else "piece")
                ordered = [terms[term] for term in curves.order]
                offers.append(Offer(position, name, ordered, curves, column.blank_flag))
    return offers


def _possible_terms(column: NumberColumn | CategoryColumn, values: Array) -> list[Feature]:
    """Return all that a column's curves may be made of."""
    values = values[~np.isnan(values)].astype(np.float64)
    if isinstance(column, CategoryColumn):
        seen, counts = np.unique(values[values >= 0], return_counts=True)
        common = seen[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        return [BLANK_FLAG, *(Feature("category", (Match(int(index)),)) for index in common)]
    values = np.append(values, [column.minimum, column.maximum])
    by_rows = np.quantile(values, _QUANTILES, method="nearest")
    by_values = np.quantile(np.unique(values), _QUANTILES, method="nearest")
    z = (np.append(by_rows, by_values) - column.center) * column.scale
    low, *highs = np.unique(z.clip(-UNCLIPPED, UNCLIPPED).astype(np.float32)).tolist()
    return [BLANK_FLAG, *(Feature("smooth", (Ramp(low, high, 1.0),)) for high in highs)]
