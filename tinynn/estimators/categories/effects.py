"""Turns a column of many categories into a few features: each category's effects on the target.

This is a linear mixed model. A ridge regression on the other columns takes what it can, and each
category gets an offset, and slopes where the data show them, shrunk toward zero the fewer rows it
has. A row's features come from the other folds, so its own target is never among its inputs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from ...arrays import Array, Floats, Rows, Singles
from ...tables.columns import CategoryColumn
from ...tables.encoder import Encoder
from ...tables.operations import Blank, Feature, Lookup, Match
from ...training import blas
from ..problem import Problem
from ..splits.split import FOLDS
from .residuals import Baseline, halves, helps, shrunk_effects

_OFFSET_CELLS = 1_000_000  # rows times offsets, within which each class or target gets its own
_SLOPE_ROWS, _SLOPE_CATEGORIES = 40_000, 500  # that slopes are looked for in
_SLOPE_INPUTS, _MOST_SLOPES = 32, 8  # for one column
_SLOPE_SEARCHES = 32  # pairs of a column and an output
_ABOVE_NOISE = 1.2  # times the largest variance that chance would give a slope
_PAIRED_COLUMNS, _MOST_ONE_HOT = 5, 250  # that are tried in pairs; inputs that a column then gets
_ONE_HOT_CELLS = 50_000_000  # of those inputs in all, at 4 bytes each
_FAINT = 0.01  # of the target's variance; a fainter effect stays a small feature


@dataclass(frozen=True)
class _Term:
    """Adds effects[codes] * factor to one output."""

    place: int  # of its column, among those in use
    codes: Rows  # (rows,): a category's index, then one code for a blank and one for any other
    count: int  # of codes
    output: int
    factor: Singles | None = None  # (rows,) for a slope


@blas.limited()
def learn_effects(problem: Problem) -> Callable[[], Problem]:
    """Learns the effects from the problem's learning rows, in place of any that it has.

    Calling the result makes the new problem. Let go of the old one first, to free its features.
    """
    encoder, split = problem.encoder, problem.split
    wide = {
        place: column
        for place, column in enumerate(encoder.used)
        if isinstance(column, CategoryColumn) and column.features[0].role == "effect"
    }
    if not wide:
        return lambda: problem
    if split.kind == "validation":  # which has no folds of its own
        split = replace(split, order=np.random.default_rng(0).permutation(split.learning))
    outputs = min(max(_OFFSET_CELLS // len(problem.targets) // len(wide), 8), 64)
    baseline = Baseline(problem, outputs, [encoder.positions[place] for place in wide])
    terms = []
    for place, column in wide.items():
        cells, count = problem.cells[:, place], len(column.categories)
        codes = np.where(cells < 0, count + 1, np.nan_to_num(cells, nan=count)).astype(np.intp)
        terms += [_Term(place, codes, count + 2, output) for output in range(baseline.outputs)]
    _, left = _fit(problem, baseline, terms, split.learning)
    baseline.correct([term.codes for term in terms[:: baseline.outputs]], left)
    _, left = _fit(problem, baseline, terms, split.learning)
    paired = _paired(problem, terms[:: baseline.outputs], left)
    terms += [s for term in terms[:_SLOPE_SEARCHES] for s in _slopes(problem, baseline, term, left)]

    tables = _fit(problem, baseline, terms, split.learning)[0]
    values = [t.astype(np.float32)[term.codes] for t, term in zip(tables, terms, strict=True)]
    gains = np.zeros(len(terms)) if len(split.order) else np.ones(len(terms))
    for training, judging in split.folds(min(FOLDS, len(split.order)), FOLDS):
        fold_tables, left = _fit(problem, baseline, terms, training)
        for at, (term, table) in enumerate(zip(terms, fold_tables, strict=True)):
            values[at][judging] = added = table[term.codes[judging]]
            added = added if term.factor is None else added * term.factor[judging]
            gain = added * (2 * left[term.output][judging] + added)
            gains[at] += np.average(gain, weights=problem.weights[judging])

    room = min(_MOST_ONE_HOT, _ONE_HOT_CELLS // len(problem.targets) // max(len(paired), 1))
    columns, inputs = list(encoder.columns), []
    for place, column in wide.items():
        own = [at for at, term in enumerate(terms) if term.place == place]
        features = []
        # A column of no help keeps one feature, which is always 0.
        for at in [at for at in own if gains[at] > 0] or own[:1]:
            scale = (gains[at] > 0) / np.sqrt(values[at].var() + _FAINT)
            table = (tables[at] * scale).astype(np.float32)
            blank = [Blank(float(table[-2]))] * bool(table[-2])
            features.append(Feature("effect", (Lookup(table[:-2]), *blank)))
            inputs.append(values[at] * np.float32(scale))
        others = [feature for feature in column.features if feature.role != "effect"]
        if place in paired or (gains[own].max() <= 0 and _only_copies(problem, terms[own[0]])):
            counts = np.bincount(terms[own[0]].codes, minlength=len(column.categories))
            common = np.argsort(-counts[: len(column.categories)], kind="stable")[:room]
            features += [Feature("category", (Match(at),)) for at in sorted(common.tolist())]
            others = [feature for feature in others if feature.role == "blank"]
        features += others
        columns[encoder.positions[place]] = replace(column, features=tuple(features))
    known = (problem.task, Encoder(columns, encoder.named), problem.cells, problem.targets)
    return partial(_encoded, partial(Problem.of, *known, problem.weights, problem.split), inputs)


def _encoded(encode: Callable[[], Problem], effects: list[Singles]) -> Problem:
    problem = encode()
    places = np.flatnonzero(problem.encoder.encoding.roles == "effect").tolist()
    for place, values in zip(places, effects, strict=True):
        problem.features[:, place] = values - problem.mean[place]
    return problem


def _fit(
    problem: Problem, baseline: Baseline, terms: list[_Term], rows: Rows
) -> tuple[list[Floats], Floats]:
    """Each term's effects, fitted to `rows`, and the residuals left: (outputs, all rows)."""
    left, _ = baseline.fit(rows)
    weights = np.zeros(len(problem.targets))
    weights[rows] = problem.weights[rows]
    weights *= len(rows) / weights.sum()
    tables = [np.zeros(term.count) for term in terms]
    for _ in range(1 + (len(terms) > baseline.outputs)):  # terms of one output settle in turn
        for table, term in zip(tables, terms, strict=True):
            residuals, factor = left[term.output], 1 if term.factor is None else term.factor
            residuals += table[term.codes] * factor
            table[:-1] = shrunk_effects(term.codes, term.count, residuals, weights, factor)[:-1]
            residuals -= table[term.codes] * factor
    return tables, left


def _paired(problem: Problem, offsets: list[_Term], left: Floats) -> set[int]:
    """The columns whose pairs of categories matter, which only one-hot inputs can show."""
    rows, half = halves(problem.split)
    places = set()
    for first, second in combinations(offsets[:_PAIRED_COLUMNS], 2):
        if helps(first.codes[rows] * second.count + second.codes[rows], left[:, rows], half):
            places |= {first.place, second.place}
    return places


def _only_copies(problem: Problem, offset: _Term) -> bool:
    """Whether most categories have one row and its copies, so that no other fold knows them."""
    split = problem.split
    few = 2 * split.distinct < min(len(split.learning), 3 * offset.count)
    return split.kind == "random" and few


def _slopes(problem: Problem, baseline: Baseline, offset: _Term, left: Floats) -> list[_Term]:
    """Terms for the mixes of other features whose slopes differ most between the categories."""
    rows = problem.split.learning
    counts = np.bincount(offset.codes[rows], minlength=offset.count)
    rows = rows[np.isin(offset.codes[rows], np.argsort(-counts)[:_SLOPE_CATEGORIES])]
    rows = rows[:: len(rows) // _SLOPE_ROWS + 1]
    chosen = baseline.inputs[problem.smooth[baseline.inputs]][: min(_SLOPE_INPUTS, len(rows) // 50)]
    if not len(chosen):
        return []

    def inputs(features: Array) -> Array:
        """With the absolute values, so that a category may change a curve's bend too."""
        return np.hstack([features[:, chosen], np.abs(features[:, chosen])])

    sample = inputs(problem.features[rows]).astype(np.float64)
    mean = sample.mean(axis=0)
    codes = np.unique(offset.codes[rows], return_inverse=True)[1]
    products = (sample - mean) * left[offset.output, rows, None]
    sums = np.transpose([np.bincount(codes, column) for column in products.T])
    counts = np.bincount(codes)
    trust = 1 / (counts + 20.0)
    # The sums' covariance over that which independent rows would give, by direction.
    variances, axes = np.linalg.eigh((products.T * trust[codes]) @ products)
    varied = variances > 1e-3 * variances[-1] + 1e-12
    whitening = axes[:, varied] / np.sqrt(variances[varied])
    ratios, directions = np.linalg.eigh(((sums @ whitening).T * trust) @ (sums @ whitening))
    categories = (counts * trust).sum() ** 2 / np.square(counts * trust).sum()
    noise = (1 + np.sqrt(len(ratios) / categories)) ** 2  # the Marchenko-Pastur bound
    mixes = (whitening @ directions)[:, ratios > _ABOVE_NOISE * noise]
    mixes = mixes[:, ::-1][:, : max(_MOST_SLOPES // baseline.outputs, 1)]
    if not mixes.size:
        return []
    mixes /= (sample @ mixes).std(axis=0)
    blocks = np.array_split(problem.features, len(problem.features) // _SLOPE_ROWS + 1)
    factors = np.hstack([((inputs(b) - mean) @ mixes).T.astype(np.float32) for b in blocks])
    return [replace(offset, factor=factor) for factor in factors]
