"""What a training run did."""

from dataclasses import dataclass
from typing import Any

CONVERGED = "converged"
IMPROVING = "improving"
STALLED = "stalled"
STOPPED_EARLY = "stopped early"
WORSE = "worse"
NO_BETTER = "no better than a constant"


@dataclass(repr=False, eq=False)
class History:
    """A run's record. Entry i of each sequence belongs to `iterations[i]`.

    The sequences are NumPy arrays, or lists from `tinynn.reference`. A long run keeps evenly
    spaced entries and the last.

    Attributes:
        loss: For gradient descent, the loss after that many updates, starting with none. For
            `fit`, the mean training loss since the entry before.
        iterations: How many of `unit` had been done.
        unit: "iteration", "epoch" or "step".
        status: "converged", "improving", "stalled", "stopped early", "worse" or "no better than a
            constant".
        parameters: (entries, parameters), from gradient descent and the perceptron rule, and
            from `fit` by epochs for a small network of one or two inputs.
        gradients: (entries, parameters), the slopes at those parameters.
        validation_loss: The loss on the validation data, if there was any.
        best: The value of `iterations` whose parameters the model kept, with validation data.
        steps: How many updates were made.
    """

    loss: Any
    iterations: Any
    unit: str = "iteration"
    status: str = IMPROVING
    parameters: Any = None
    gradients: Any = None
    validation_loss: Any = None
    best: int | None = None
    steps: int = 0

    def __repr__(self) -> str:
        done = int(self.iterations[-1])
        return (
            f"<History: {done:,} {self.unit}{'s' * (done != 1)}, "
            f"loss {self.loss[0]:.6g} to {self.loss[-1]:.6g}, {self.status}>"
        )
