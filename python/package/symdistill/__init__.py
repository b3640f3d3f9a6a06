"""Turns data and neural networks into short equations."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._estimators import SymbolicClassifier, SymbolicRegressor, fit_formula
    from ._model import Model, dynamics, load
    from ._teachers import distill
else:

    def __getattr__(name: str) -> object:
        # The command starts here too, and must not wait for scikit-learn.
        for module in ("._model", "._estimators", "._teachers") if name in __all__ else ():
            if found := getattr(import_module(module, __name__), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Model",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "__version__",
    "distill",
    "dynamics",
    "fit_formula",
    "load",
]
