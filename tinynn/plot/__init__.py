"""Pictures of learning and of its results. They need matplotlib.

Each function draws on `ax`, or on a new pyplot figure, and returns the Axes.
"""

from .canvas import offscreen
from .curves import activations, loss
from .regions import boundary
from .results import confusion, predicted

__all__ = ["activations", "boundary", "confusion", "loss", "offscreen", "predicted"]
