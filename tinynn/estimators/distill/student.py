"""Trains one small network, the student, to give the outputs of an ensemble, its teachers.

It is tested on made-up rows. Its error on real rows would be no test, even on rows kept from it:
the teachers have trained on those, and pass on what they overfitted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats, Singles
from ...network import Ensemble, Network
from ..ensemble.styles import Style
from ..problem import HeldOut, Problem, Solution
from .augmentation import Augmenter, true_share

_MOST_ROWS = 30_000  # to make up rows from
_TEST_ROWS = 2000  # made up to test it on
_FEW_INPUTS = 200
_MOST_VALUES = 2**23  # in the rows that it learns from, unless the table has more
_VIEWS = 8  # times that it sees each row
_TOLERANCE = 0.015  # of the held-out squared error, which makes under 1% of its root
_AGREEING = 0.06  # the teachers' variance, as a share of that error, up to which it may be tiny
_UNSURE = 0.2  # the same share, from which the true targets count in full
_TOO_FAR = 4  # times the gap allowed, which growing would not close
_L1 = 0.01


def distil(
    problem: Problem,
    ensemble: Solution,
    styles: Sequence[Style],
    generator: np.random.Generator,
    threads: int,
    advance: Callable[[], None],
) -> Solution:
    """The first student of these styles that matches the ensemble, or else the ensemble."""
    task, teachers, (judged, outputs) = problem.task, ensemble.networks, ensemble.held_out
    # Examples made up from so few would be too like them to teach a student, or to test it.
    if (ensemble.used & problem.smooth).sum() > max(len(problem.split.learning) / 2, _FEW_INPUTS):
        return ensemble
    sample = problem.sample(_MOST_ROWS, ensemble.used, generator, ensemble.curves)
    teacher = partial(Ensemble(teachers).forward, threads=threads)
    augmenter = Augmenter(sample, teacher, generator)
    test = augmenter.examples(_TEST_ROWS, truth=0, real=0)

    def gap(network: Network) -> Floats:
        """From the teachers' mean, as a share of the held-out error."""
        return (
            task.mean_squares(test.targets, network.forward(test.inputs, 1), test.weights) / errors
        )

    errors = task.mean_squares(problem.targets[judged], outputs, problem.weights[judged]) + 1e-12
    variance = np.sum(list(map(gap, teachers)), axis=0) / (len(teachers) - 1)
    # Another seed's ensemble would differ by twice the variance of a mean, and be as good.
    allowed = _TOLERANCE + 2 * variance / len(teachers)
    # Where the teachers agree, what they miss is noise, which the true targets would only add.
    truth = true_share(problem, ensemble.held_out) * min(variance.min() / _UNSURE, 1)
    for style in styles[int(variance.max() > _AGREEING) :]:
        sizes = [sample.features.shape[1], *style.hidden, task.outputs]
        seed = int(generator.integers(2**63))
        student = Network(sizes, style.activation, task.last_layer[1], seed)
        room = max(_MOST_VALUES // (sizes[0] + sizes[-1]), len(sample.rows))
        rows = augmenter.examples(min(style.steps * style.batch_size // _VIEWS + 1, room), truth)
        given: Any = style.settings() | {"loss": task.loss, "l1": _L1, "check_every": style.steps}
        student.fit(rows.inputs, rows.targets, sample_weight=rows.weights, threads=threads, **given)
        advance()
        shortfall = (gap(student) / allowed).max()
        if shortfall <= 1:
            moved = _moved(outputs, teacher(test.inputs), student.forward(test.inputs, 1), student)
            return replace(ensemble, networks=[student], held_out=HeldOut(judged, moved))
        if shortfall > _TOO_FAR and style is not styles[0]:
            break
    return ensemble


def _moved(held_out: Singles, teachers: Singles, students: Singles, student: Network) -> Singles:
    """The held-out outputs, each moved as the student moves a like output on a made-up row.

    So they carry what distilling costs, and nothing of their own rows' targets.
    """

    def keys(outputs: Singles) -> Singles:
        return outputs.argmax(axis=1) + outputs.max(axis=1) if last == "softmax" else outputs[:, 0]

    last = student.activations[-1]
    order = np.argsort(keys(teachers), kind="stable")
    ordered = keys(teachers)[order]
    nearest = order[((ordered[1:] + ordered[:-1]) / 2).searchsorted(keys(held_out))]
    moved: Singles = held_out + (students - teachers)[nearest]
    if last != "identity":  # probabilities, which must not come out much surer than they were
        moved = moved.clip(held_out / 2, (1 + held_out) / 2)
    return moved / moved.sum(axis=1, keepdims=True) if last == "softmax" else moved
