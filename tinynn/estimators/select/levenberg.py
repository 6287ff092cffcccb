"""One network's training by Levenberg-Marquardt, in runs that each go on from the one before."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ... import history as statuses
from ..._native.network import count_parameters
from ...history import History
from ...network import Network
from ...training import evidence, levenberg, losses
from ...training.losses import Dataset
from ..data.split import Split
from ..model.rewiring import widen
from ..options import Options
from ..progress import Progress
from .fold_data import FoldData

MOST_ITERATIONS = 200
_FEWEST_ITERATIONS = 40
_WORK = 38_000  # parameters times iterations
_TRIAL_ITERATIONS = 30
_PATIENCE = _TRIAL_ITERATIONS // 2
_POLISH = 4  # a run on more rows or neurons gets one in so many of the iterations
_WIDTH = 16
_MOST_FIRST_LAYER_PARAMETERS = 1200  # by default; past this the layer narrows
_SAMPLE_ROWS = 4000  # find a large table's shape, which all the rows then refine
_ROWS_PER_PARAMETER = 16  # in that sample, at the least
_LEAST_GAIN = 0.003  # in the evidence's cost, that counts as progress
_STEEP_SLOPE = 6
_STEEP_SPREAD = 1.5  # deviations to either side, over which steep neurons start


class Start(NamedTuple):
    hidden: tuple[int, ...]
    activation: str
    steep: bool = False


# Small SiLU networks do best on few rows and gentle functions, and tanh on fronts and peaks.
GENTLE_STARTS = (
    Start((_WIDTH,), "silu"),
    Start((_WIDTH // 2, _WIDTH // 2), "silu"),
    Start((_WIDTH, _WIDTH), "silu"),
    Start((_WIDTH, _WIDTH), "tanh"),
)
STEEP_START = Start((_WIDTH, _WIDTH), "tanh", steep=True)


def largest_size(options: Options, inputs: int, outputs: int) -> int:
    """Return the parameters of the largest start, or refuse a network that is too large."""
    parameters = count_parameters(_sizes(options, STEEP_START, inputs, outputs))
    levenberg.require_small(parameters, "solver")
    return parameters


class LevenbergFit:
    """Making one gives it a first short run.

    If the rows are independent, the evidence sets the weight decay and says when to stop.
    Otherwise the validation rows say when to stop.
    """

    def __init__(
        self,
        options: Options,
        split: Split,
        data: FoldData,
        start: Start,
        seed: int,
        progress: Progress,
    ) -> None:
        self.data, self.start, self.seed = data, start, seed
        self._options, self._split, self._progress = options, split, progress
        self._state = evidence.EvidenceState()
        self._decay = options.weight_decay
        if start.steep:  # the evidence would take the ripples for noise
            self._decay = options.weight_decay or 0.0
        independent = split.kind == "random" or not split.holds_out
        self._by_evidence = self._decay is None and independent

        ends = (data.inputs.shape[1], data.objective.targets.shape[1])
        self._sizes = _sizes(options, start, *ends)
        self.network = self._new_network(_narrowed(self._sizes), seed)
        # All the starts take the same sample, so that their evidence can be compared.
        self._sample = self._sample_for(_narrowed(_sizes(options, STEEP_START, *ends)))
        iterations, patience = min(_TRIAL_ITERATIONS, self._iterations), _PATIENCE
        if start.steep:  # it finds the ripples one at a time
            iterations, patience = options.steps or 2 * self._iterations, _FEWEST_ITERATIONS
        self.history = self._run(self._sample, iterations, patience)
        self._iterations_left = max(self._iterations - iterations, 0)

    def cost(self) -> float:
        """Return what training minimises: minus the log evidence, or else the validation loss."""
        if self._by_evidence:
            return self._state.cost
        history = self.history
        losses = history.loss if history.validation_loss is None else history.validation_loss
        return float(losses[(history.best or 0) - 1])

    def end_first_run(self) -> None:
        iterations, self._iterations_left = self._iterations_left, 0
        if iterations and self.history.status not in (statuses.CONVERGED, statuses.STOPPED_EARLY):
            self._improve(self._sample, iterations)

    def finish(self) -> None:
        """Go on with all the neurons, then all the training rows, and then the task's own loss."""
        self.end_first_run()
        sample, training = self._sample, self.data.training
        if list(self.network.sizes) != self._sizes:
            wide = self._new_network(self._sizes, self.seed // 2)
            widen(self.network, wide)
            self.network = wide
            sample = self._sample_for(self._sizes)
            self._improve(sample, self._iterations)
        if sample != training:
            self._improve(training, self._iterations // _POLISH + 1)
        for _ in range(self.data.refits):
            if not self.data.renew_objective(self.network):
                break
            self._improve(training, self._iterations // _POLISH + 1)

    def learn_from_all_rows(self) -> None:
        """Go on with the validation rows too. The history stays that of the validated runs."""
        every_row = slice(len(self.data.inputs))
        iterations = self._iterations // _POLISH + 1 if every_row.stop < _SAMPLE_ROWS else _POLISH
        solver = self._solver(every_row)
        show = self._progress.advance_and_draw
        if self._by_evidence:
            levenberg.run(solver, None, iterations, _PATIENCE // 2, show, self._rounded_cost)
        else:  # only until they are fitted as closely as the others were
            goal = self.history.loss[(self.history.best or 0) - 1]
            levenberg.run(solver, None, iterations, _POLISH, show, lambda: max(solver.loss, goal))

    @property
    def _iterations(self) -> int:
        """The most for one run, which is more where they are cheap."""
        affordable = _WORK // len(self.network.parameters)
        return self._options.steps or min(max(affordable, _FEWEST_ITERATIONS), MOST_ITERATIONS)

    def _improve(self, rows: slice, iterations: int) -> None:
        self.history = _joined(self.history, self._run(rows, iterations, _PATIENCE))

    def _run(self, rows: slice, iterations: int, patience: int) -> History:
        validation = self._examples(self.data.validation) if self._split.holds_out else None
        cost = self._rounded_cost if self._by_evidence else None
        show = self._progress.advance_and_draw
        return levenberg.run(self._solver(rows), validation, iterations, patience, show, cost)

    def _rounded_cost(self) -> float:
        return float(np.floor(self._state.cost / _LEAST_GAIN))

    def _solver(self, rows: slice) -> levenberg.Solver:
        native, examples = self.network._native, self._examples(rows)
        if self._decay is not None:
            return levenberg.Solver(native, examples, self._decay, self._state, float64=True)
        distinct = rows.stop
        if self._split.kind == "random":  # copies are no further evidence
            distinct = len(np.unique(self._split.units[self.data.rows[rows]]))
        return evidence.EvidenceSolver(native, examples, distinct, self._state)

    def _examples(self, rows: slice) -> Dataset:
        inputs, targets, weights = self.data.examples(rows)
        return losses.examples(self.network._native, inputs, targets, "mse", weights, scan=False)

    def _sample_for(self, sizes: list[int]) -> slice:
        enough = max(_ROWS_PER_PARAMETER * count_parameters(sizes), _SAMPLE_ROWS)
        return slice(min(enough, self.data.training.stop))

    def _new_network(self, sizes: list[int], seed: int) -> Network:
        activation = self._options.activation or self.start.activation
        network = Network(sizes, activation, "identity", seed)
        # Without biases a tanh network is an odd function, and slow to become any other.
        generator = np.random.default_rng(seed)
        for biases in network.biases[:-1]:
            biases[:] = generator.uniform(-1, 1, len(biases))
        if self.start.steep:
            first = network.weights[0]
            first *= _STEEP_SLOPE / np.linalg.norm(first, axis=1, keepdims=True)
            network.biases[0][:] *= _STEEP_SPREAD * _STEEP_SLOPE
        return network


def _sizes(options: Options, start: Start, inputs: int, outputs: int) -> list[int]:
    if options.hidden is not None:
        return [inputs, *options.hidden, outputs]
    first, *others = start.hidden
    affordable = max(_MOST_FIRST_LAYER_PARAMETERS // inputs, _WIDTH // 4)
    return [inputs, min(first, affordable), *others, outputs]


def _narrowed(sizes: list[int]) -> list[int]:
    """Return a narrower network to make the many early iterations with, if that saves much."""
    inputs, *hidden, outputs = sizes
    widest = _WIDTH if len(hidden) > 1 else 3 * _WIDTH
    narrow = [inputs, *(min(width, widest) for width in hidden), outputs]
    return narrow if 2 * count_parameters(narrow) < count_parameters(sizes) else sizes


def _joined(first: History, second: History) -> History:
    """Return the record of two runs, with the status and the best iteration of the second."""
    loss = np.concatenate([first.loss, second.loss])
    iterations = np.arange(1, len(loss) + 1)
    joined = replace(second, loss=loss, iterations=iterations, steps=first.steps + second.steps)
    if second.validation_loss is not None:
        joined.validation_loss = np.concatenate([first.validation_loss, second.validation_loss])
    if second.best is not None:
        joined.best = len(first.loss) + second.best
    return joined
