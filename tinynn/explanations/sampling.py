"""Draws rows by their weights, so that a sample is as like its table as it can be."""

import numpy as np

from ..arrays import Floats, Rows

_PARAMETERS_FOR_A_CELL = 100  # take about as long to apply as a cell takes to copy and encode


def row_cost(columns: int, parameters: int) -> int:
    """Return the work of predicting one row, in cells. A costly model is sampled less."""
    return columns + parameters // _PARAMETERS_FOR_A_CELL


def random_sample(weights: Floats, count: int, generator: np.random.Generator) -> Rows:
    """Draw rows, each as often as its weight deserves to within one time, in a random order."""
    return _at_even_steps(generator.permutation(len(weights)), weights, count, generator)


def stratified_sample(
    outputs: Floats, weights: Floats, count: int, generator: np.random.Generator
) -> Rows:
    """Draw rows that span the range of (rows, outputs) predictions, in a random order."""
    ties = generator.random(len(weights))
    order = np.lexsort((ties, outputs.max(axis=1), outputs.argmax(axis=1)))
    return _at_even_steps(order, weights, count, generator)


def _at_even_steps(
    order: Rows, weights: Floats, count: int, generator: np.random.Generator
) -> Rows:
    """Draw the rows at even steps of their running weight (systematic sampling)."""
    order = order[weights[order] > 0]
    totals = np.cumsum(weights[order])
    marks = (np.arange(count) + generator.random()) / count * totals[-1]
    return generator.permutation(order.take(totals.searchsorted(marks), mode="clip"))
