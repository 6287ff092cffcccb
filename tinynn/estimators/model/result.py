"""An honest account of a fit: its score beside a baseline's, and why it stopped."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...history import History

METRICS = {"log_loss": "log loss", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}


@dataclass(frozen=True)
class Result:
    rows: int
    validation_score: float | None  # None if no rows were held out
    validation_spread: float | None
    validation_metrics: dict[str, float]
    scope: str  # a sentence on the rows that the score speaks for
    baseline_score: float
    beats_constant: bool
    stop_reason: str
    histories: list[History]
    set_aside: tuple[int, ...] = ()  # rows whose target could not be real
    # In a panel, the baseline is each series' last value. This is the model's error over its own.
    error_over_last_value: float | None = None
    beats_last_value: bool = True

    def describe(self, score_name: str) -> list[str]:
        """Return lines of text on the scores, the rows that they speak for, and the verdict."""
        lines = []
        if self.validation_score is not None:
            score = f"{self.validation_score:.4f}"
            if self.validation_spread is not None:
                score += f" ± {self.validation_spread:.4f}"
            baseline = "a constant" if self.error_over_last_value is None else "the last value"
            baseline += f" scores {self.baseline_score:.4f}"
            lines.append(f"Validation {score_name} {score}; {baseline}.")
        if self.validation_metrics:
            metrics = self.validation_metrics.items()
            figures = [f"{METRICS.get(name, name)} {value:.4f}" for name, value in metrics]
            lines.append(f"Also {', '.join(figures)}.")
        lines.append(self.scope)
        if not self.beats_constant:
            lines.append("The model is no better than a constant.")
        if self.error_over_last_value is not None:
            lines.append(self.against_last_value())
        return lines

    def against_last_value(self) -> str:
        """Return a sentence that compares a panel's model with its baseline."""
        times = f"{self.error_over_last_value:.2f} times"
        if self.beats_last_value:
            return f"Its error is {times} that of repeating each series' last value."
        return (
            f"The model is no better than repeating each series' last value: its error is {times} "
            "as large."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "validation_metrics": dict(self.validation_metrics),
            "set_aside": list(self.set_aside),
            "histories": [dict(vars(history)) for history in self.histories],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        score, spread = data["validation_score"], data["validation_spread"]
        ratio = data["error_over_last_value"]
        return cls(
            int(data["rows"]),
            None if score is None else float(score),
            None if spread is None else float(spread),
            {str(name): float(value) for name, value in dict(data["validation_metrics"]).items()},
            str(data["scope"]),
            float(data["baseline_score"]),
            bool(data["beats_constant"]),
            str(data["stop_reason"]),
            list(map(_history_from_dict, data["histories"])),
            tuple(map(int, data["set_aside"])),
            None if ratio is None else float(ratio),
            bool(data["beats_last_value"]),
        )


def _history_from_dict(data: dict[str, Any]) -> History:
    loss, iterations = np.array(data["loss"], np.float64), np.array(data["iterations"], np.int64)
    history = History(loss, iterations, str(data["unit"]), str(data["status"]))
    if data["validation_loss"] is not None:
        history.validation_loss = np.array(data["validation_loss"], np.float64).reshape(loss.shape)
    if loss.ndim != 1 or not len(loss) or loss.shape != iterations.shape:
        raise ValueError("a training history is malformed.")
    history.best = None if data["best"] is None else int(data["best"])
    history.steps = int(data["steps"])
    return history
