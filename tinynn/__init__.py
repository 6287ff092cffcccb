"""Tiny dense neural networks on a CPU, from one neuron up."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native.info import build_info
from .errors import DivergenceError, TrainingWarning
from .history import History
from .network import Network
from .neuron import Neuron

__version__ = "0.4.0.dev0"

__all__ = [
    "Classifier", "DivergenceError", "History", "Network", "Neuron", "Regressor",
    "TrainingWarning", "build_info", "compare", "datasets", "explain", "export_c", "export_onnx",
    "lesson", "load", "playground", "plot", "read_csv", "reference", "report", "save",
]  # fmt: skip

if TYPE_CHECKING:  # editors and type checkers cannot follow __getattr__
    from . import datasets, plot, reference
    from .comparison import compare
    from .estimators.estimators import Classifier, Regressor
    from .explanations.explanation import explain
    from .export.c.header import export_c
    from .export.onnx.model import export_onnx
    from .lessons.course import lesson
    from .lessons.playground.page import playground
    from .reporting import report
    from .storage.models import load, save
    from .tables.files.reader import read_csv
else:
    # Loaded on first use, so that `import tinynn` stays quick.
    _HOMES = {
        "Classifier": "estimators.estimators",
        "Regressor": "estimators.estimators",
        "compare": "comparison",
        "explain": "explanations.explanation",
        "export_c": "export.c.header",
        "export_onnx": "export.onnx.model",
        "lesson": "lessons.course",
        "load": "storage.models",
        "playground": "lessons.playground.page",
        "read_csv": "tables.files.reader",
        "report": "reporting",
        "save": "storage.models",
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'tinynn' has no attribute {name!r}")
        module = import_module(f".{_HOMES.get(name, name)}", __name__)
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
