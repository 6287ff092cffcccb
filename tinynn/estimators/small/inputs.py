"""Chooses a small network's inputs: for each column, the few curves that matter most.

A wide network shows what the first layer draws from each column. The main directions of that are
approximated by a few ramps or categories, added one at a time while they are worth their bytes.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats
from ...network import Network
from ...tables.columns import CategoryColumn
from ...tables.encoder import Encoder
from ...tables.encoding import Encoding
from ...tables.operations import BLANK_FLAG, CYCLES, Blank, Feature, Match, Ramp, weighted_sum
from ..rewiring import reach, with_first_layer

_MOST_CURVES = 8  # from one source
_QUANTILES, _MOST_CATEGORIES = 40, 500  # to choose knots and categories from
OWN_ROLES = ("trend", *CYCLES)  # these are not functions of a bounded range


class Candidate(NamedTuple):
    """A column, or one of a date's cycles or its trend."""

    position: int
    role: str
    terms: list[Feature]  # the most useful first
    covariance: Floats  # (terms, terms)
    crossed: Floats  # (terms, curves): their covariance with the ideal curves
    blanks: bool  # training saw some
    gains: Floats  # (terms, curves): the variance that the first t + 1 terms give to c + 1 curves

    def features(self, terms: int, curves: int) -> list[Feature]:
        """The first `curves`, each of deviation 1, from the first `terms`."""
        crossed, chosen = self.crossed[:terms, :curves], self.terms[:terms]
        weights = np.linalg.solve(self.covariance[:terms, :terms], crossed)
        weights /= np.sqrt((weights * crossed).sum(axis=0).clip(1e-30))
        order = sorted(range(terms), key=lambda k: (chosen[k].role, chosen[k].operations))
        chosen, weights = [chosen[k] for k in order], weights[order]
        # Ramps all start at the minimum. End to end, they are the same for fewer bytes.
        ramps: list[Any] = [term.operations[0] for term in chosen if term.role == "smooth"]
        for back in range(1, len(ramps)):
            chosen[-back] = Feature("smooth", (ramps[-back]._replace(low=ramps[-back - 1].high),))
            weights[-back - 1] += weights[-back]
        features = [Feature(self.role, weighted_sum(chosen, own)) for own in weights.T.tolist()]
        if self.blanks and BLANK_FLAG not in chosen:  # so that a blank stays inside the range
            features[0] = Feature(self.role, (*features[0].operations, Blank(0.0)))
        return features


def sources(encoder: Encoder, cells: Array, wide: Network) -> Iterator[Candidate]:
    """`wide` was trained on all of the encoder's features."""
    features, encoding = encoder.features(cells), encoder.encoding
    first, rest = wide.weights[0], with_first_layer(wide, np.eye(wide.sizes[1]))
    outputs = rest.forward(totals := features @ first.T, 1)
    shuffled = np.random.default_rng(0).permutation(len(cells))
    roles = np.where(np.isin(encoding.roles, OWN_ROLES), encoding.roles, "")
    for position, column, values in zip(encoder.positions, encoder.used, cells.T, strict=True):
        for role in dict.fromkeys(roles[encoding.sources == position].tolist()):
            own = (encoding.sources == position) & (roles == role)
            sums = features[:, own].astype(np.float64) @ first[:, own].T
            # Weights mislead, as neurons can cancel: a source is worth what shuffling it changes.
            worth = np.var(rest.forward(totals + sums[shuffled] - sums, 1) - outputs)
            sums = (sums - sums.mean(axis=0)) * np.sqrt(reach(wide))
            sums *= np.sqrt((worth + 1e-20) / (sums.var(axis=0).sum() + 1e-30))
            ideal = sums @ np.linalg.eigh(sums.T @ sums)[1][:, : -_MOST_CURVES - 1 : -1]
            terms = [f for f in column.features if f.role == role] or _terms(column, values)
            basis: Any = Encoding([replace(column, features=tuple(terms))]).encode(
                values[:, None], "F"
            )
            basis = basis - basis.mean(axis=0, dtype=np.float64)
            covariance, crossed = basis.T @ basis / len(basis), basis.T @ ideal / len(basis)
            order, gains = _forward_selection(covariance, crossed)
            if order:
                name = role or ("category" if isinstance(column, CategoryColumn) else "piece")
                moments = covariance[order][:, order], crossed[order]
                kept = [terms[k] for k in order]
                yield Candidate(position, name, kept, *moments, column.blank_flag, gains)


def _terms(column: Any, values: Array) -> list[Feature]:
    """All that a column's curves may be made of."""
    values = values[~np.isnan(values)].astype(np.float64)
    if isinstance(column, CategoryColumn):
        seen, counts = np.unique(values[values >= 0], return_counts=True)
        common = seen[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        return [BLANK_FLAG, *(Feature("category", (Match(int(index)),)) for index in common)]
    values = np.append(values, [column.minimum, column.maximum])
    shares = np.linspace(0, 1, _QUANTILES + 1)
    knots = [np.quantile(each, shares, method="nearest") for each in (values, np.unique(values))]
    z = ((np.concatenate(knots) - column.center) * column.scale).clip(-1e18, 1e18)
    low, *highs = np.unique(z.astype(np.float32)).tolist()
    return [BLANK_FLAG, *(Feature("smooth", (Ramp(low, high, 1.0),)) for high in highs)]


def _forward_selection(covariance: Floats, crossed: Floats) -> tuple[list[int], Floats]:
    """The terms in the order that lowers the squared error fastest, and a Candidate's gains."""
    order, gains, least = [], [np.zeros(crossed.shape[1])], 1e-7 * covariance.diagonal() + 1e-30
    while (new := covariance.diagonal() > least).any():
        explained = np.square(crossed) / np.where(new, covariance.diagonal(), np.inf)[:, None]
        best = int(np.where(new, explained.sum(axis=1), -1).argmax())
        order.append(best)
        gains.append(gains[-1] + explained[best])
        share = covariance[:, [best]] / covariance[best, best]
        covariance, crossed = covariance - share * covariance[best], crossed - share * crossed[best]
    return order, np.cumsum(gains, axis=1)[1:]
