"""Knowledge distillation: one small network, the student, learns to give a teacher's outputs.

It is validated on made-up rows. Real rows would be no test, even rows kept from it: the teacher
has trained on those, and passes on what it overfitted.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...network import Network
from ...tables.encoder import Encoder
from ...tables.lookup import LookupTable, feature_means
from ..data.problem import MOST_VALUES, cells_for
from ..data.solution import Solution
from ..model.predictor import Predictor
from ..model.rewiring import (
    for_raw_inputs,
    plus_linear_path,
    split_linear_path,
    with_more_inputs,
)
from ..objective import Objective
from ..options import Options
from ..progress import counting
from ..selection import Measured, RowLosses, select
from ..settings import TrainingSettings, student_settings
from ..tasks.regression import Regression
from .curves import TINY
from .synthetic import Synthesizer, SyntheticRows

_MARGIN = 0.008  # of the squared error, that the smallest student may add: 0.4% of the RMSE
_VALIDATION_ROWS = 2000
_FEW_INPUTS = 200
_VIEWS = 8  # times that a student sees each row
_REAL = 1 / 3  # the share of its rows that are the table's own; with more, it overfits
_LATER = 1 / 3  # the share of its rows that are moved to later dates, if there is a trend
_LABEL_POWER = 5  # the true label's weight is the explained share to this power


def distil(options: Options, solution: Solution) -> Predictor:
    """Return the smallest student that the ensemble does not clearly beat, or else the ensemble."""
    problem, teacher = solution.problem, solution.predictor
    rows = len(problem.split.learning)
    students = student_settings(options, rows, problem.task.outputs)
    networks, path = split_linear_path(teacher.networks)
    if not students or len(networks) == 1 or not problem.split.holds_out:
        return teacher
    # Rows made up from so few would be too like them to teach a student, or to test it.
    if np.count_nonzero(teacher.encoder.encoding.roles != "piece") > max(rows / 2, _FEW_INPUTS):
        return teacher

    distiller = Distiller(options, solution, path)
    ensemble = Measured(teacher, distiller.teacher_losses(networks))
    with counting(len(students), "student", options.progress) as progress:
        for number, settings in enumerate(students):
            examples = distiller.examples(settings.steps * settings.batch_size // _VIEWS + 1)
            student = distiller.train_student(teacher.encoder, settings, examples)
            progress.advance_and_draw()
            # Each next candidate is far larger, so it must be worth more.
            if select([student, ensemble], _MARGIN * 2**number) is student:
                return student.choice
    return teacher


@dataclass(frozen=True)
class TransferSet:
    cells: Array
    objective: Objective


class Distiller:
    """Trains students of one teacher. A linear `path` of the teacher's stays beside them."""

    def __init__(self, options: Options, solution: Solution, path: Network | None = None) -> None:
        self._problem = problem = solution.problem
        self._teacher = solution.predictor
        self._path = path
        self._threads = options.threads
        self._generator = np.random.default_rng(options.seed)
        self.synthesizer = Synthesizer(solution, self._generator, options.threads)
        self._validation = self._rows(_VALIDATION_ROWS, real=0)
        rows, outputs = solution.held_out
        errors = problem.task.mean_squares(problem.targets[rows], outputs, problem.weights[rows])
        self._errors = errors + TINY
        # Precise targets show what the teacher missed, and noisy ones would only be overfitted.
        self._label_weight = (1 - problem.unexplained_share(solution.held_out)) ** _LABEL_POWER

    def examples(self, count: int) -> TransferSet:
        """Return up to `count` rows, whose targets are the teacher's outputs.

        A real row's own target is blended in, as far as the table is precise.
        """
        task = self._problem.task
        width = self._teacher.encoder.encoding.features + task.outputs
        count = min(count, MOST_VALUES // width + 1)
        rows = self._rows(count, real=int(_REAL * count))
        values, factors = task.soft_targets(
            rows.outputs, self._problem.targets[rows.real], self._label_weight
        )
        weights = rows.weights * factors
        if not isinstance(task, Regression):
            return TransferSet(rows.cells, Objective(values, weights, task.loss))
        values = values - self._path_outputs(rows.cells)
        return TransferSet(rows.cells, Objective.standardised(values, weights, "mse", count))

    def train_student(
        self, encoder: Encoder, settings: TrainingSettings, examples: TransferSet
    ) -> Measured[Predictor]:
        """Train a student on the encoder's features, and measure it."""
        seen = np.asarray((encoder.encoding.roles != "trend") | (self._path is None))
        table = encoder.lookup_table if seen.all() else LookupTable(encoder.encoding, seen)
        inputs: Any = table.locate(cells_for(encoder, self._teacher.encoder, examples.cells))
        means = feature_means(inputs[-_VALIDATION_ROWS:])
        inputs -= means

        objective = examples.objective
        outputs, output_activation = self._problem.task.last_layer
        sizes = [inputs.shape[1], *settings.hidden, outputs]
        seed = self._generator.bit_generator.random_raw()
        network = Network(sizes, settings.activation, output_activation, seed)
        network.fit(
            inputs,
            objective.targets,
            loss=objective.loss,
            sample_weight=objective.weights,
            check_every=settings.steps,
            threads=self._threads,
            **settings.fit_arguments(*inputs.shape),
        )
        networks = [with_more_inputs(for_raw_inputs(objective.unscaled(network), means), seen)]
        if self._path is not None:
            networks = plus_linear_path(networks, self._path)
        student = Predictor(encoder, networks)
        cells = cells_for(encoder, self._teacher.encoder, self._validation.cells)
        return Measured(student, self._losses(self._gaps(student.outputs(cells, 1))))

    def teacher_losses(self, members: list[Network]) -> RowLosses:
        """Estimate the teacher's own noise, as the variance of the mean of its members."""
        cells = self._validation.cells
        features = self._teacher.encoder.features(cells)
        offsets = self._path_outputs(cells)
        gaps = [self._gaps(member.forward(features, 1) + offsets) for member in members]
        variances = np.sum(gaps, axis=0) / (len(members) - 1)
        return self._losses(variances / len(members))

    def _rows(self, count: int, real: int) -> SyntheticRows:
        # A network would extrapolate a trend in its own way, unless it saw the dates to come.
        ahead = int(_LATER * count) if self._path is None else 0
        return self.synthesizer.rows(count, real, ahead)

    def _path_outputs(self, cells: Array) -> Array:
        if self._path is None:
            return np.zeros(1, np.float32)
        return Predictor(self._teacher.encoder, [self._path]).outputs(cells, 1)

    def _gaps(self, outputs: Array) -> Floats:
        """Return each validation row's squared distance from the teacher, over its real error."""
        task = self._problem.task
        residuals = task.residuals(task.expected(self._validation.outputs), outputs)
        return np.asarray((residuals**2 / self._errors).sum(axis=1) / len(self._errors))

    def _losses(self, gaps: Floats) -> RowLosses:
        """Return losses in units of the teacher's validation error, so a perfect copy has 1."""
        return RowLosses(1 + gaps, self._validation.weights, np.arange(len(gaps)))
