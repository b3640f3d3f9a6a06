"""Equations that stand in for another model."""

import sys
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from ._estimators import SymbolicClassifier, SymbolicRegressor


def distill(model: Any, X: Any, **settings: Any) -> SymbolicRegressor | SymbolicClassifier:
    """Finds equations for what a model gives on the rows of X.

    The model is a `torch.nn.Module`, anything with `predict`, or a function of all of X. A
    classifier of scikit-learn gives a classifier. The settings are those of the estimators.

    For a module, X may also be a tuple of arguments or a `DataLoader`, with any leading dimensions.
    """
    y: Any
    # Nobody can have made a module without importing PyTorch.
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module):
        from .torch._teacher import taught

        X, y = taught(model, X)
    elif hasattr(model, "predict") or callable(model):
        y = getattr(model, "predict", model)(X)
    else:
        raise ValueError(f"a {type(model).__name__} cannot be called, and has no method predict")
    if torch:
        X, y = (own.detach().cpu().double() if torch.is_tensor(own) else own for own in (X, y))
    if isinstance(model, BaseEstimator) and is_classifier(model):
        return SymbolicClassifier(**settings).fit(X, y)
    is_column = np.shape(y)[1:] == (1,)
    student = SymbolicRegressor(**{"smooth_errors": True, **settings})
    student.fit(X, np.ravel(y) if is_column else y)
    student._is_column = is_column
    return student
