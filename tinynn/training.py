"""Runs a network through the C training loop, and accounts for how it went."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import checks, diagnosis, objective
from . import history as statuses
from ._native import network as native
from ._native.arrays import METHODS, Dataset, Trace, require_finite
from ._native.network import NativeNetwork, NativeState
from .history import History
from .progress import bar

_SAMPLE_ROWS = 256  # enough to compare two sets of parameters on the same rows


@dataclass
class Plan:
    """A run's settings, checked, as the C loop takes them."""

    loss: str
    method: str
    eps: float
    rate: float
    steps: int
    batch_size: int
    threads: int
    check_every: int = 1
    optimizer: str = "sgd"
    beta1: float = 0.0
    beta2: float = 0.0
    weight_decay: float = 0.0
    cosine: bool = False
    warmup_steps: int = 0
    patience: int = 0
    shuffle: bool = False
    seed: int = 0
    trace_parameters: bool = False

    def __post_init__(self) -> None:
        self.method = checks.choice("method", self.method, METHODS)
        self.eps = checks.positive("eps", self.eps)
        self.rate = checks.positive("rate", self.rate, zero=True)


class Run:
    """One run on a copy of a network. The network takes the result only when it is sound."""

    def __init__(
        self, network: NativeNetwork, state: NativeState | None, data: Dataset, plan: Plan
    ) -> None:
        diagnosis.refuse_step(network.activations)
        self.network, self.data, self.plan = network, data, plan
        self.state = state  # the optimiser's, to keep however the run ends

    def descend(self, progress: bool | None) -> History:
        """Plain gradient descent, recording the parameters and slopes."""
        plan, data, count = self.plan, self.data, len(self.network.parameters)
        trace = Trace(plan.steps + 1, 1 + 2 * count)
        start, status, _ = self._train(None, trace, "iteration", progress)
        history = trace.history(count)
        history.status = diagnosis.descent_status(history.loss, data.constant_loss)
        if status != native.OK:
            raise diagnosis.descent_error(status == native.NOT_FINITE, history, plan.rate, plan.eps)
        if plan.method != "backprop":
            objective.warn_if_slopes_lost(
                start, data, plan.loss, history.gradients[0], history.loss[0], plan.eps
            )
        diagnosis.warn_of_status(history, plan.rate, history.loss[-1], data.constant_loss)
        return history

    def fit(
        self, validation: Dataset | None, by_epoch: bool, progress: bool | None, warn: bool
    ) -> History:
        plan = self.plan
        trace = Trace(-(-plan.steps // plan.check_every), 2)
        start, status, outcome = self._train(validation, trace, "step", progress)
        if status == native.NOT_FINITE:
            raise diagnosis.divergence_error(max(1, outcome.steps), plan.rate)
        if status == native.EPS_TOO_SMALL:
            raise diagnosis.eps_error(plan.eps, self.network.parameters)

        checks_done = trace.numbers + 1
        history = History(trace.entries[:, 0].astype(np.float64), checks_done, "epoch")
        history.steps = outcome.steps
        if not by_epoch:
            history.iterations = np.minimum(checks_done * plan.check_every, outcome.steps)
            history.unit = "step"
        loss, constant = history.loss[-1], self.data.constant_loss
        if validation:
            history.validation_loss = trace.entries[:, 1].astype(np.float64)
            history.best = outcome.best_step // (plan.check_every if by_epoch else 1) or None
            loss, constant = outcome.best_loss, validation.constant_loss

        if self._got_worse(start, outcome.first_loss, history.loss[-1]):
            history.status = statuses.WORSE
        elif diagnosis.no_better(loss, constant):
            history.status = statuses.NO_BETTER
        elif status == native.STOPPED_EARLY:
            history.status = statuses.STOPPED_EARLY
        else:
            history.status = diagnosis.trend(history.loss, outcome.first_loss, constant)
        if warn:
            diagnosis.warn_of_status(history, plan.rate, loss, constant)
        return history

    def _train(
        self, validation: Dataset | None, trace: Trace, unit: str, progress: bool | None
    ) -> tuple[NativeNetwork, int, Any]:
        """The network as it was, the status and the outcome."""
        plan, start, trained = self.plan, self.network.copy(), self.network.copy()
        count = len(start.parameters)
        state = NativeState(count, plan.optimizer, self.state.epochs if self.state else 0)
        if self.state and self.state.optimizer == plan.optimizer:
            state.fill(self.state.mean, self.state.mean_square, self.state.beta_powers)
        try:
            with bar(plan.steps, unit, progress) as show:
                status, outcome = trained.train(
                    self.data, validation, vars(plan), state, trace, show
                )
        except KeyboardInterrupt:
            self.network.parameters[:], self.state = trained.parameters, state
            raise
        if status in (native.NOT_FINITE, native.EPS_TOO_SMALL):
            # A NaN or infinity in X always reaches the gradient, so sound data needs no scan.
            require_finite("X", self.data.X)
            if outcome.first_loss != outcome.first_loss:
                raise diagnosis.start_error(status == native.NOT_FINITE, plan.eps, start.parameters)
            state = NativeState(count, plan.optimizer, state.epochs)  # its moments may be infinite
        self.network.parameters[:], self.state = trained.parameters, state
        return start, status, outcome

    def _got_worse(self, start: NativeNetwork, first_batch: float, last: float) -> bool:
        """Batches differ by chance, so a rise is confirmed on one set of rows."""
        data, loss, constant = self.data, self.plan.loss, self.data.constant_loss
        if not diagnosis.got_worse(first_batch, last, constant):
            return False
        if last < min(constant, 2 * first_batch + 0.01 * constant):
            return False
        rows = np.arange(0, data.rows, -(-data.rows // _SAMPLE_ROWS), dtype=np.uint32)
        index = rows if data.index is None else data.index[rows]
        softmax = start.activations[-1] == "softmax"
        sample = Dataset(data.X, data.y, start.sizes[-1], loss, softmax, data.weights, index)
        before, after = (net.evaluate(sample, loss, None)[1] for net in (start, self.network))
        return after > 1.1 * before and diagnosis.got_worse(before, after, constant)
