"""What Neuron and Network have in common."""

import threading
from typing import Any

from numpy.typing import ArrayLike

from ._native.arrays import finite_floats
from .checks import Array


class TrainingLock:
    """Held for the length of a run. A second run is refused, not kept waiting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError(
                "Another thread is training this model. Wait for it, or train a copy.copy()."
            )

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class Model:
    # Slots, so that a mistyped `model.weight = ...` is an error and not a silent no-op.
    __slots__ = ("__weakref__", "_lock")
    _native: Any
    _lock: TrainingLock

    @property
    def parameters(self) -> Array:
        """Every weight and bias as one flat float32 view. Assigning to it copies the values in."""
        view: Array = self._native.parameters[:]
        return view

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        own = self._native.parameters
        own[:] = finite_floats("parameters", values, own.shape)

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> "Model":
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles are rebuilt from plain data, so they share no memory."""
        return self.from_dict, (self.to_dict(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self.from_dict(self.to_dict())  # the default would copy the plain data once more
