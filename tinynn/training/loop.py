"""Runs a network through the C training loop, and diagnoses the run."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .. import checks, errors
from .. import history as statuses
from .._native import jobs
from .._native.arrays import METHODS, Trace, require_finite
from .._native.network import NativeNetwork, NativeState, Settings
from ..arrays import FLOAT32_MAX, Array
from ..history import History
from . import causes, diagnosis
from .losses import Dataset
from .progress import bar

_SAMPLE_ROWS = 256  # enough to compare two sets of parameters on the same rows
_FEW_STEPS = 3
_MOST_RECORDED = 2_000_000  # parameter values that `fit` keeps for plot.animation
_BAR_EPOCHS = 20  # a bar over fewer would hardly move, so it counts steps


class TrainingRun:
    """One run on a copy of a network. The network takes the result only if it is finite."""

    def __init__(
        self, network: NativeNetwork, state: NativeState | None, data: Dataset, settings: Settings
    ) -> None:
        diagnosis.refuse_step(network.activations)
        settings.method = checks.choice("method", settings.method, METHODS)
        settings.eps = checks.positive("eps", settings.eps)
        settings.rate = checks.positive("rate", settings.rate, zero=True)
        self.network, self.data, self.settings = network, data, settings
        self.state = state  # the optimiser's, to keep however the run ends
        self._before = network.parameters.copy()

    def descend(self, progress: bool | None) -> History:
        """Plain gradient descent, recording the parameters and slopes."""
        settings, data, count = self.settings, self.data, len(self.network.parameters)
        trace = Trace(settings.steps + 1, 1 + 2 * count)
        status, _ = self._train(None, trace, "iteration", 1, progress)
        history = trace.history(count)
        how = settings.method, settings.rate, settings.eps
        run = diagnosis.Descent(self.network, data, data.constant_loss, history, *how, range(count))
        run.judge(status)
        return history

    def fit(
        self, validation: Dataset | None, by_epoch: bool, progress: bool | None, warn: bool
    ) -> History:
        settings = self.settings
        entries, count = -(-settings.steps // settings.check_every), len(self._before)
        records_parameters = (
            by_epoch and self.network.sizes[0] <= 2 and entries * count <= _MOST_RECORDED
        )
        trace = Trace(entries, 2 + count * records_parameters)
        in_epochs = by_epoch and settings.steps >= _BAR_EPOCHS * settings.check_every
        unit, unit_steps = ("epoch", settings.check_every) if in_epochs else ("step", 1)
        status, outcome = self._train(validation, trace, unit, unit_steps, progress)
        if status == jobs.NOT_FINITE:
            raise diagnosis.divergence_error(max(1, outcome.steps), settings.rate)
        if status == jobs.EPS_TOO_SMALL:
            raise diagnosis.eps_error(settings.eps, self.network.parameters)

        checks_done, losses = trace.numbers(1), trace.entries[:, 0].astype(np.float64)
        history = History(losses, checks_done, "epoch", steps=outcome.steps)
        history.parameters = trace.entries[:, 2:] if records_parameters else None
        if not by_epoch:
            history.iterations = np.minimum(checks_done * settings.check_every, outcome.steps)
            history.unit = "step"
        last = losses.item(-1)
        loss, constant = last, self.data.constant_loss
        if validation:
            history.validation_loss = trace.entries[:, 1].astype(np.float64)
            history.best = outcome.best_step // (settings.check_every if by_epoch else 1) or None
            loss, constant = outcome.best_loss, validation.constant_loss

        first = outcome.first_loss
        # A mean over the whole run says little of how a quickly falling loss ended.
        earlier = losses.item(-2) if len(losses) > 1 else first
        falling_fast = validation is None and loss < 0.9 * earlier
        suspect = self._loss_rose(first, last) or self._took_huge_step()
        if suspect and (worse := self._worse_loss(outcome.steps)):
            history.status, loss = statuses.WORSE, worse
        elif diagnosis.no_better(loss, constant) and not (falling_fast and self._beats_constant()):
            history.status = statuses.NO_BETTER
        elif status == jobs.STOPPED_EARLY:
            history.status = statuses.STOPPED_EARLY
        else:
            history.status = diagnosis.trend(losses, first, constant)
            if history.status == statuses.CONVERGED and self._stalled():
                history.status = statuses.STALLED
        explained = warn and self._warn_of_cause(history)
        if history.status == statuses.CONVERGED and self._crawling():
            history.status = statuses.IMPROVING
        if warn and not explained:
            if history.status == statuses.NO_BETTER:  # the first batch alone may have been easy
                first = max(first, self._loss_at(self._before, self._sample))
            diagnosis.warn_of_status(history, settings.rate, loss, constant, first)
        return history

    def _train(
        self,
        validation: Dataset | None,
        trace: Trace,
        unit: str,
        unit_steps: int,
        progress: bool | None,
    ) -> tuple[int, Any]:
        """The status and the outcome."""
        settings, trained = self.settings, self.network.copy()
        if self.state and self.state.optimizer == settings.optimizer:
            state = self.state.copy()
        else:
            state = self._fresh_state(self.state)
        try:
            with bar(settings.steps // unit_steps, unit, progress) as show:
                job = self.data, validation, settings, state, trace
                status, outcome = trained.train(*job, lambda done: show(done // unit_steps))
        except KeyboardInterrupt:
            self.network.parameters[:], self.state = trained.parameters, state
            raise
        if status in (jobs.NOT_FINITE, jobs.EPS_TOO_SMALL):
            require_finite("X", self.data.X)  # the core does not say where a bad value is
            overflowed = status == jobs.NOT_FINITE
            if math.isnan(outcome.first_loss) or (overflowed and self._overflows_at_any_rate()):
                raise diagnosis.start_error(status, settings.eps, self._before)
            state = self._fresh_state(state)  # its moments may be infinite
        self.network.parameters[:], self.state = trained.parameters, state
        return status, outcome

    def _fresh_state(self, old: NativeState | None) -> NativeState:
        """No moments, but the count of epochs goes on, since it decides the order of the rows."""
        epochs = old.struct.epochs if old else 0
        return NativeState(self.network.sizes, self.settings.optimizer, epochs)

    def _overflows_at_any_rate(self) -> bool:
        """Whether the data overflows the network as it stands, so that the rate is not to blame."""
        settings, data, (status, _, slopes) = self.settings, self.data, self._backpropagated()
        # One outlier weighs more in its batch than among all the rows, and Adam squares slopes.
        steepest = float(np.abs(slopes).max()) * data.rows / settings.batch_size
        power = 1 if settings.optimizer == "sgd" else 2
        return status != jobs.OK or not steepest**power < FLOAT32_MAX

    def _loss_at(self, parameters: Array, data: Dataset | None = None) -> float:
        network = self.network.copy(parameters)
        return network.evaluate(data or self.data, threads=self.settings.threads)[1]

    def _backpropagated(self) -> tuple[int, float, Array]:
        return self.network.evaluate(self.data, "backprop", threads=self.settings.threads)

    def _stalled(self) -> bool:
        settings, ends = self.settings, (self._before, self.network.parameters)
        if settings.steps * settings.rate * (settings.weight_decay + settings.l1) > 0.01:
            return False  # the penalties can offset the slopes
        constant = self.data.constant_loss
        return diagnosis.stalled(*ends, constant, lambda: self._backpropagated()[2], self._loss_at)

    def _crawling(self) -> bool:
        settings = self.settings
        plain = settings.optimizer == "sgd" and not (settings.weight_decay or settings.l1)
        if not plain or settings.batch_size < self.data.rows:
            return False  # penalties and the noise of batches hold the loss above its minimum
        _, loss, slopes = self._backpropagated()
        end, constant = self.network.parameters, self.data.constant_loss
        return diagnosis.crawling(end, loss, constant, slopes, self._loss_at)

    @cached_property
    def _sample(self) -> Dataset:
        return self.data.sample(_SAMPLE_ROWS)

    def _loss_rose(self, before: float, after: float) -> bool:
        """Minibatches make the loss noisy, so below a constant's loss it has to double."""
        constant = self.data.constant_loss
        high = after >= min(constant, 2 * before + 0.01 * constant)
        return high and diagnosis.got_worse(before, after, constant)

    def _took_huge_step(self) -> bool:
        """Losses are taken before updates, so in a very short run a huge update can go unseen."""
        if self.settings.steps > _FEW_STEPS:
            return False
        moves = np.subtract(self.network.parameters, self._before, dtype=np.float64)
        return bool(np.count_nonzero(np.abs(moves, out=moves) > 1))

    def _worse_loss(self, steps: int) -> float | None:
        """The loss, if it has risen. Batches differ by chance, so one set of rows decides."""
        ends = (self._before, self.network.parameters)
        before, after = (self._loss_at(parameters, self._sample) for parameters in ends)
        if before <= FLOAT32_MAX and not after <= FLOAT32_MAX:
            self.network.parameters[:] = self._before
            self.state = self._fresh_state(self.state)
            raise diagnosis.divergence_error(steps, self.settings.rate)
        return after if after > 1.1 * before and self._loss_rose(before, after) else None

    def _beats_constant(self) -> bool:
        sample = self._sample
        return self._loss_at(self.network.parameters, sample) < 0.8 * sample.constant_loss

    def _warn_of_cause(self, history: History) -> bool:
        """Warn if saturation or a lost nudge held the fit back, and say whether one did."""
        settings = self.settings
        if history.status in (statuses.NO_BETTER, statuses.STALLED) and (
            cause := causes.saturation(self.network.copy(self._before), self.data)
        ):
            errors.warn(cause)
            return True
        if settings.method == "backprop" or not settings.rate or history.status == statuses.WORSE:
            return False
        sample, eps = self._sample, settings.eps
        status, loss, slopes = self.network.evaluate(sample, settings.method, eps)
        lost = status == jobs.OK and diagnosis.warn_if_slopes_lost(
            self.network, sample, slopes, loss, eps, sample.constant_loss
        )
        if lost and history.status == statuses.CONVERGED:
            history.status = statuses.STALLED
        return lost
