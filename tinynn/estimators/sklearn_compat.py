"""scikit-learn's estimator protocol, without importing scikit-learn."""

from __future__ import annotations

import inspect
import sys
from functools import cache
from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="HasParameters")


class HasParameters:
    """Each argument of __init__ is stored untouched under its own name, and checked by fit."""

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        return {parameter.name: parameter.default for parameter in parameters}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: _Self, **parameters: Any) -> _Self:
        """Change constructor arguments. They take effect at the next fit."""
        known = self._defaults()
        for name in parameters:
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}. It has {', '.join(known)}."
                )
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults().items()
            if repr(getattr(self, name)) != repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def scikit_learn_class(name: str) -> Any:
    """A class from sklearn.exceptions, or None if that is not loaded and so nobody expects it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, None)


def tags(classifier: bool) -> Any:
    """What scikit-learn asks of an estimator through __sklearn_tags__."""
    from sklearn import utils

    return utils.Tags(
        estimator_type="classifier" if classifier else "regressor",
        target_tags=utils.TargetTags(required=True, multi_output=not classifier),
        classifier_tags=utils.ClassifierTags() if classifier else None,
        regressor_tags=None if classifier else utils.RegressorTags(),
        input_tags=utils.InputTags(allow_nan=True),
    )
