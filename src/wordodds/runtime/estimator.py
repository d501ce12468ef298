"""scikit-learn's estimator protocol, without importing scikit-learn."""

import inspect
from typing import Any, Self

from wordodds.runtime.errors import NotFittedError, WordoddsError


class Estimator:
    """A constructor stores its arguments, `fit` checks them, and what is learned ends in `_`."""

    _classifies = False
    _reads_text = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments; with `deep`, those of nested estimators too, as `outer__inner`."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(params.items()) if deep else ():
            if isinstance(value, Estimator):
                params.update({f"{name}__{key}": inner for key, inner in value.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Change arguments by the names that `get_params` gives."""
        known = self.get_params(deep=False)
        for key, value in sorted(params.items(), key=lambda item: "__" in item[0]):
            name, _, inner = key.partition("__")
            if name not in known:
                raise WordoddsError(f"{type(self).__name__} has no option {name!r}, only {', '.join(known)}.")
            if inner:
                self._nested(name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def unfitted(self, **changes: Any) -> Self:
        """A copy with the same arguments, but for `changes`, and nothing learned."""
        params = self.get_params(deep=False)
        copies = {name: value.unfitted() for name, value in params.items() if isinstance(value, Estimator)}
        return type(self)(**{**params, **copies}).set_params(**changes)

    def _nested(self, name: str) -> "Estimator":
        nested = getattr(self, name)
        if not isinstance(nested, Estimator):
            raise WordoddsError(f"{name} is {nested!r}, which has no options to set.")
        return nested

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = (f"{name}={text}" for name, text in given.items() if text != repr(defaults[name].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        text = self._reads_text
        return Tags(
            estimator_type="classifier" if self._classifies else None,
            target_tags=TargetTags(required=self._classifies),
            classifier_tags=ClassifierTags() if self._classifies else None,
            transformer_tags=None if self._classifies else TransformerTags(),
            input_tags=InputTags(string=text, two_d_array=not text, sparse=not text),
        )
