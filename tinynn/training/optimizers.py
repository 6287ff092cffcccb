"""The optimisers' settings, and the state that one fit hands on to the next."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import checks
from .._native.arrays import OPTIMIZERS, finite_floats
from .._native.network import NativeState

if TYPE_CHECKING:
    from . import levenberg

NAMES = (*OPTIMIZERS, "lm")
OptimizerState: TypeAlias = "NativeState | levenberg.State"


def betas(optimizer: str, momentum: float, pair: Any) -> tuple[float, float]:
    if optimizer == "sgd":
        return checks.fraction("momentum", momentum), 0.0
    if momentum:
        raise ValueError("momentum is for optimizer='sgd'. Adam's momentum is betas[0].")
    if pair is None:  # SOAP's rotations keep changing, so its moments soon go out of date
        return (0.8, 0.95) if optimizer == "soap" else (0.9, 0.999)
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise ValueError(f"betas must be two numbers, such as (0.9, 0.999), not {pair!r}.")
    return checks.fraction("betas[0]", pair[0]), checks.fraction("betas[1]", pair[1])


def state_to_dict(state: OptimizerState) -> dict[str, Any]:
    if not isinstance(state, NativeState):
        return {"name": "lm", "damping": state.damping}
    counts = state.struct
    saved = {name: array.copy() for name, array in state.arrays.items()}
    if state.optimizer == "soap":
        saved["steps"] = counts.steps
    powers = [counts.beta1_power, counts.beta2_power]
    return {"name": state.optimizer, "epochs": counts.epochs, "beta_powers": powers, **saved}


def state_from_dict(saved: dict[str, Any], sizes: tuple[int, ...]) -> OptimizerState:
    name = checks.choice("optimizer", saved["name"], NAMES)
    if name == "lm":
        from . import levenberg

        return levenberg.State(checks.positive("damping", saved["damping"]))
    state = NativeState(sizes, name, checks.whole_number("epochs", saved["epochs"], 0))
    for key, array in state.arrays.items():
        array[:] = finite_floats(key, saved[key], array.shape)
    if name == "soap":
        state.struct.steps = checks.whole_number("steps", saved["steps"], 0)
    powers = finite_floats("beta_powers", saved["beta_powers"], (2,)).tolist()
    if np.any(state.arrays.get("mean_square", 0) < 0) or min(powers) < 0 or max(powers) > 1:
        raise ValueError("The optimiser's state is out of range.")
    # As they were saved: the powers need all their digits.
    state.struct.beta1_power, state.struct.beta2_power = saved["beta_powers"]
    return state
