"""Tiny dense neural networks on a CPU, from one neuron up."""

from importlib import import_module
from typing import Any

from ._native.info import build_info
from .errors import DivergenceError, TrainingWarning
from .history import History
from .network import Network
from .neuron import Neuron

__version__ = "0.1.0"

# Loaded on first use, so that `import tinynn` stays quick.
_LAZY_MODULES = ("datasets", "plot", "reference")
_LAZY_NAMES = {
    "Classifier": "tabular.estimators",
    "Regressor": "tabular.estimators",
    "compare": "comparison",
    "export_c": "export.c",
    "export_onnx": "export.onnx",
    "load": "storage",
    "read_csv": "tabular.reader",
    "report": "reporting",
    "save": "storage",
}

__all__ = ["DivergenceError", "History", "Network", "Neuron", "TrainingWarning", "build_info"]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f".{name}", __name__)
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'tinynn' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_LAZY_NAMES[name]}", __name__), name)
    return globals()[name]
