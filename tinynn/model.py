"""What Neuron and Network have in common."""

import threading
from typing import Any

from numpy.typing import ArrayLike

from ._native.arrays import finite_floats
from .arrays import Array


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
