"""Pictures of learning and of its results. They need matplotlib.

Each function but `animation` draws on `ax`, or on a new pyplot figure, and returns the Axes.
"""

from .arithmetic import neuron, nudge
from .canvas import offscreen
from .curves import activations, loss
from .diagram import network
from .learning import animation, surface
from .regions import boundary, curve
from .results import confusion, predicted

__all__ = [
    "activations", "animation", "boundary", "confusion", "curve", "loss", "network", "neuron",
    "nudge", "offscreen", "predicted", "surface",
]  # fmt: skip
