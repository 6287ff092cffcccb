"""scikit-learn's estimator protocol, without importing scikit-learn."""

import inspect
import sys
from functools import cache
from typing import Any, ClassVar, TypeVar

_Self = TypeVar("_Self", bound="ScikitLearnEstimator")


class ScikitLearnEstimator:
    """Each argument of __init__ is stored untouched under its own name, and checked by fit."""

    _estimator_type: ClassVar[str]  # what scikit-learn before 1.6 goes by

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        return {parameter.name: parameter.default for parameter in parameters}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, by name."""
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
        own, usual = self.get_params(), self._defaults()
        changed = [f"{k}={value!r}" for k, value in own.items() if repr(value) != repr(usual[k])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        classifier = self._estimator_type == "classifier"
        return utils.Tags(
            estimator_type=self._estimator_type,
            target_tags=utils.TargetTags(required=True, multi_output=not classifier),
            classifier_tags=utils.ClassifierTags() if classifier else None,
            regressor_tags=None if classifier else utils.RegressorTags(),
            input_tags=utils.InputTags(allow_nan=True),
        )

    def get_metadata_routing(self) -> Any:
        """Return what `fit` and `score` ask a pipeline or a search to pass on to them."""
        from sklearn.utils import metadata_routing

        if hasattr(self, "_metadata_request"):  # `clone` copies the attribute of this name
            return metadata_routing.get_routing_for_object(self._metadata_request)
        request = metadata_routing.MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="groups", alias=True)  # or the inner score would leak
        request.fit.add_request(param="validation", alias=None)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self: _Self, **aliases: bool | str | None) -> _Self:
        """Ask for `sample_weight`, `groups` or `validation`, as in scikit-learn."""
        return self._request("fit", aliases)

    def set_score_request(self: _Self, **aliases: bool | str | None) -> _Self:
        """Ask for `sample_weight`, as in scikit-learn."""
        return self._request("score", aliases)

    def _request(self: _Self, method: str, aliases: dict[str, Any]) -> _Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in getattr(request, method).requests:
                raise TypeError(f"{method} has no argument {name!r}.")
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request
        return self


def scikit_learn_class(name: str) -> Any:
    """Return a class of sklearn.exceptions, or None if that is not loaded, and so not expected."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, None)
