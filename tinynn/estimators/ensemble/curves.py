"""Replaces the members' many ramps with the few curves that they draw with them.

A curve is a weighted sum of one column's ramps, so the encoder can make it as a single feature.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats, Rows
from ...network import Network
from ...tables.operations import Feature, Ramp, weighted_sum
from ..problem import Curve, Problem, Solution
from ..rewiring import reach, with_first_layer
from .members import Member

_FAINTEST = 2e-4  # of the error: what a ramp or a curve must add to the first layers' variance
_DEVIATION, _STRONG = 0.5, 0.01  # a curve with a smaller share of that variance is made smaller
_RAMP_COST = 16  # multiply-adds that take as long
_DEPENDENT = 1e-3  # of an input's variance: if the others leave less, it is not worth its weights


def merge(
    problem: Problem, members: Sequence[Member], rows: Rows, unexplained: float
) -> tuple[list[Network], list[Curve]]:
    """The members as functions of all the features and of shared curves, and those curves.

    Nearly the same, that is, on these rows. `unexplained` is the share of the targets' variance
    that the members miss, which sets how near.
    """
    count, everything = problem.features.shape[1], np.ones(problem.features.shape[1], bool)
    ramps = sorted({ramp for member in members for ramp in member.ramps})
    places = {ramp: at for at, ramp in enumerate(ramps, count)}
    ends = np.cumsum([member.network.sizes[1] for member in members])
    first = np.zeros((ends[-1], count + len(ramps)))
    for member, part in zip(members, np.split(first, ends[:-1]), strict=True):
        own = [*np.flatnonzero(member.seen), *(places[ramp] for ramp in member.ramps)]
        part[:, own] = member.network.weights[0]
    biases = np.concatenate([member.network.biases[0] for member in members], dtype=np.float64)
    blocks, curves = [first[:, :count]], []

    if ramps:
        encoding, inputs = problem.encoder.encoding, problem.inputs(rows, everything, ramps)
        importance = np.concatenate([reach(member.network) for member in members])
        weighed = np.sqrt(importance)[:, None] * first
        weighed /= np.sqrt((inputs[:500] @ weighed.T.astype(np.float32)).var(axis=0).sum() + 1e-30)
        for source, group in groupby(ramps, lambda ramp: ramp.source):
            own_ramps = list(group)
            smooth = np.flatnonzero((encoding.sources == source) & (encoding.roles == "smooth"))
            own = [places[ramp] for ramp in own_ramps]
            values = inputs[:, [*smooth, *own]].astype(np.float64)
            mean = values.mean(axis=0)
            values -= mean
            covariance = values.T @ values / len(rows)
            basis = _basis(covariance, len(smooth), weighed[:, own], _FAINTEST * unexplained)
            first[:, smooth] += first[:, own] @ basis.trends
            blocks.append(first[:, own] @ basis.loadings)
            raw_mean = mean + np.append(problem.mean[smooth], np.zeros(len(own)))
            biases += first[:, own] @ (mean[len(smooth) :] - basis.trends @ mean[: len(smooth)])
            biases -= blocks[-1] @ (basis.sums @ raw_mean)
            terms = [*_levelled(problem.encoder.columns[source]), *(r.feature for r in own_ramps)]
            curves += [Curve(source, weighted_sum(terms, sums)) for sums in basis.sums.tolist()]

    networks = _with_first([member.network for member in members], np.hstack(blocks))
    for network, own_biases in zip(networks, np.split(biases, ends[:-1]), strict=True):
        network.biases[0][:] = own_biases
    return networks, curves


def unmerged(solution: Solution) -> Solution:
    """The same function, with a column's ramps as inputs again wherever that predicts faster."""
    first = np.concatenate([network.weights[0] for network in solution.networks], dtype=np.float64)
    end = int(solution.used.sum())
    blocks, curves = [first[:, :end]], []
    for source, group in groupby(solution.curves, lambda curve: curve.source):
        own: list[Any] = list(group)
        block, end = first[:, end : end + len(own)], end + len(own)
        spans = sorted({ramp[:2] for curve in own for ramp in curve.ramps if ramp.high > ramp.low})
        as_curves = len(own) * (len(spans) * _RAMP_COST + len(first))
        if len(spans) * (_RAMP_COST + len(first)) < as_curves:
            places = {span: at for at, span in enumerate(spans)}
            slopes = np.zeros((len(own), len(spans)))
            for row, curve in zip(slopes, own, strict=True):
                for low, high, weight in curve.ramps:
                    row[places.get((low, high), 0)] += weight * (high - low)
            own = [Curve.rising(source, a, b, 1) for a, b in spans]
            block = block @ slopes
        blocks.append(block)
        curves += own
    networks = _with_first(solution.networks, np.hstack(blocks))
    return replace(solution, networks=networks, curves=curves)


def _with_first(networks: Sequence[Network], weights: Floats) -> list[Network]:
    """The networks with other weights on their inputs, given one network's after another."""
    parts = np.split(weights, np.cumsum([network.sizes[1] for network in networks])[:-1])
    return [with_first_layer(n, part) for n, part in zip(networks, parts, strict=True)]


def _levelled(column: Any) -> Iterator[Feature]:
    """Its smooth features, level past the training range, where no ramp would cancel them."""
    low, high = (np.array([column.minimum, column.maximum]) - column.center) * column.scale
    for role, operations in column.features:
        if role == "smooth":
            ends = np.clip([ramp[:2] for ramp in operations], low, high).astype(np.float32).tolist()
            pairs = zip(ends, operations, strict=True)
            yield Feature(role, tuple(Ramp(a, b, ramp.weight) for (a, b), ramp in pairs))


class _Basis(NamedTuple):
    """ramps ≈ trends @ smooth + loadings @ curves, and curves = sums @ [smooth, ramps]."""

    trends: Floats
    loadings: Floats
    sums: Floats


def _basis(covariance: Floats, smooth: int, weights: Array, least: float) -> _Basis:
    """For one column's `smooth` features and then its ramps, on which neurons have these weights.

    A pivoted Cholesky factorisation takes the smooth features, and then the ramps that add most.
    The curves are the principal components of what the neurons draw with those ramps.
    """
    variances = covariance.diagonal().copy()
    floor = _DEPENDENT * variances + 1e-20
    drawn = covariance[:, smooth:] @ weights.T  # each input's covariance with each neuron's sum
    factor, plain = np.zeros(covariance.shape), 0
    chosen: list[int] = []
    for turn in range(len(covariance)):
        gains = np.einsum("ij,ij->i", drawn, drawn) / np.where(variances > floor, variances, np.inf)
        at = turn if turn < smooth else int(gains.argmax())
        if turn >= smooth and gains[at] <= least:
            break
        if variances[at] > floor[at]:
            root, done = np.sqrt(variances[at]), factor[: len(chosen)]
            factor[len(chosen)] = column = (covariance[at] - done[:, at] @ done) / root
            drawn -= np.outer(column, drawn[at] / root)
            variances -= column * column
            chosen.append(at)
            plain += turn < smooth
    loadings = factor[: len(chosen), smooth:].T  # of the ramps, on uncorrelated components
    components = np.zeros((len(chosen), len(covariance)))
    components[:, chosen] = np.linalg.inv(factor[: len(chosen), chosen].T)
    by_neuron = weights @ loadings[:, plain:]
    shares, directions = np.linalg.eigh(by_neuron.T @ by_neuron)
    shares, directions = shares[shares > least], directions[:, shares > least]
    deviations = _DEVIATION * np.minimum(shares / _STRONG, 1) ** 0.25
    sums = (directions * deviations).T @ components[plain:]
    sums[:, np.setdiff1d(np.arange(len(covariance)), chosen)] = 0
    trends = loadings[:, :plain] @ components[:plain, :smooth]
    return _Basis(trends, loadings[:, plain:] @ directions / deviations, sums)
