"""Saving and loading models. A file holds numbers and text only, so loading runs no code."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..files import FilePath, atomic_write
from . import container

if TYPE_CHECKING:
    from ..estimators.estimator import Estimator
    from ..network import Network
    from ..neuron import Neuron

AnyModel: TypeAlias = "Neuron | Network | Estimator"

# Imported when needed, so that loading a Network does not wait for the table code.
_MODULES = {
    "Neuron": "..neuron",
    "Network": "..network",
    "Classifier": "..estimators.estimators",
    "Regressor": "..estimators.estimators",
}


def save(model: AnyModel, path: FilePath) -> None:
    """Write a Neuron, Network (with its optimiser state), Classifier or Regressor to `path`.

    If saving fails or the process is killed, a file already at `path` stays as it was.
    """
    kind = kind_of(model)
    try:
        content = {"kind": kind, "model": model.to_dict()}
        # A file that would not load must never replace one that does.
        _build(content)
        with atomic_write(path) as file:
            container.write(file, content)
    except ValueError as error:
        raise _failure("save", path, error) from error


def load(path: FilePath) -> Any:
    """Read the Neuron, Network, Classifier or Regressor that `save` wrote to `path`.

    A damaged, foreign, oversized or newer file raises a ValueError that names it.
    """
    with open(os.fspath(path), "rb") as file:
        try:
            return _build(container.read(file))
        except ValueError as error:
            raise _failure("load", path, error) from error


def kind_of(model: object) -> str:
    """The name of the model class that `model` belongs to, or a TypeError."""
    for kind in _MODULES:
        if isinstance(model, _class_of(kind)):
            return kind
    raise TypeError(
        f"model must be a tinynn Neuron, Network, Classifier or Regressor, "
        f"not {type(model).__name__}."
    )


@cache
def _class_of(kind: str) -> Any:
    return getattr(import_module(_MODULES[kind], __package__), kind)


def _build(content: Any) -> Any:
    try:
        if content["kind"] not in _MODULES:
            raise ValueError(f"this tinynn has no kind of model called {content['kind']!r:.40}")
        with np.errstate(over="raise", invalid="raise"):  # a value that its type cannot hold
            return _class_of(content["kind"]).from_dict(content["model"])
    except KeyError as error:
        raise ValueError(f"the model is not valid: it lacks {error}") from error
    except (ValueError, TypeError, IndexError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"the model is not valid: {error}") from error


def _failure(action: str, path: FilePath, cause: Exception) -> ValueError:
    text = str(cause).rstrip(".")  # it may quote a value of any length from the file
    return ValueError(f"Cannot {action} '{os.fspath(path)}': {text[:400]}.")
