"""The estimators for scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    assert_all_finite,
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from ._columns import (
    Column,
    Numbers,
    arrays,
    column,
    has_names,
    is_dictionary,
    named_columns,
    unused,
)
from ._equations import Equations
from ._options import errors_in_keywords, words
from ._search import Found, search
from ._settings import PARAMETERS, Settings


class Estimator(Settings, Equations, BaseEstimator):
    """Gives the command a table of X, the targets, and whatever else is known of each row."""

    def _columns(self, X: Any, is_fit: bool) -> list[tuple[str, Column]]:
        """A data frame or a dictionary may have labels and dates beside its numbers."""
        if has_names(X):
            named = named_columns(X)
            for name, values in named:
                if isinstance(values, np.ndarray):
                    assert_all_finite(values, input_name=f"column {name!r}")
        else:
            least = 2 if is_fit else 1
            X = check_array(X, ensure_min_samples=least, estimator=self, input_name="X")
            named = [("", column(values)) for values in X.T]
        if is_dictionary(X):
            return named
        validate_data(self, X, reset=is_fit, skip_check_array=True)
        numbered = [f"x{place}" for place in range(len(named))]
        names = getattr(self, "feature_names_in_", numbered) if is_fit else self._found.features
        return [(name.strip(), own) for name, (_, own) in zip(names, named, strict=True)]

    def _start(self, y: Any) -> None:
        """A fit that fails must not leave the equations of an earlier one."""
        self.__dict__.pop("_found", None)
        validate_data(self, y=y, skip_check_array=True)

    def _fit(
        self, X: Any, targets: list[tuple[str, Column]], flags: list[str], **per_row: Any
    ) -> Self:
        """`per_row` has arrays for the settings that otherwise name a column of X."""
        columns, settings = self._columns(X, is_fit=True), self.get_params(deep=False)
        features = [name for name, _ in columns]
        if is_dictionary(X):
            self.feature_names_in_, self.n_features_in_ = np.array(features, object), len(features)

        def add(name: str, values: Column) -> str:
            columns.append((unused(name.strip(), dict(columns)), values))
            return columns[-1][0]

        line = [f"--target={add(name, values)}" for name, values in targets]
        if per_row["weights"] is not None:
            rows = np.empty((len(targets[0][1]), 1))
            per_row["weights"] = _check_sample_weight(per_row["weights"], rows)
        for setting, values in per_row.items():
            if values is None:
                continue
            if settings[setting] is not None:
                raise ValueError(f"{setting} is set, so fit cannot be given its values too")
            name = _name(values, "group") if setting == "by" else setting
            settings[setting] = values if np.isscalar(values) else add(name, column(values))
        verbose = settings.pop("verbose")
        with errors_in_keywords():
            found = search([*words("fit", settings), *line, *flags], columns, verbose)
        self._found, self._by = found._replace(features=features), settings["by"]
        return self

    def _rows(self, X: Any, groups: ArrayLike | None) -> list[tuple[str, Column]]:
        features, columns = self._result().features, self._columns(X, is_fit=False)
        if groups is not None:
            if self._by is None or self._by in features:
                raise ValueError("groups are given, but fit was given none")
            columns.append((self._by, column(groups)))
        return columns

    def _result(self) -> Found:
        check_is_fitted(self)
        return self._found

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_found")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        is_fitted = self.__sklearn_is_fitted__()
        return self._typeset() if is_fitted else super()._repr_mimebundle_(**options)


class SymbolicRegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """Finds a short equation for each column of y."""

    __doc__ += "\n" + PARAMETERS

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """`sigma` is each row's error bar. Rows of different `groups` may differ in constants."""
        self._start(y)
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._is_flat = values.ndim == 1
        columns = [values] if self._is_flat else values.T
        numbered = [f"y{i}" for i in range(len(columns))]
        names = [_name(y, "y")] if self._is_flat else map(str, getattr(y, "columns", numbered))
        targets = list(zip(names, map(column, columns), strict=True))
        return self._fit(X, targets, [], weights=sample_weight, sigma=sigma, by=groups)

    def predict(self, X: Any, groups: ArrayLike | None = None) -> Numbers:
        """It is NaN on a row where the equation has no value."""
        return self._shaped(self._result().engine.predict(self._rows(X, groups)))

    def predict_interval(
        self, X: Any, level: float = 0.95, groups: ArrayLike | None = None
    ) -> tuple[Numbers, Numbers]:
        """The low and the high ends of the range that this share of new rows lies in."""
        ends = self._shaped(self._result().engine.intervals(self._rows(X, groups), level))
        return ends[0::2], ends[1::2]

    def _shaped(self, values: list[tuple[str, bytes]]) -> Numbers:
        matrix = np.column_stack(list(arrays(values).values()))
        return matrix[:, 0] if self._is_flat else matrix


class SymbolicClassifier(ClassifierMixin, Estimator):
    """Finds short equations for the probabilities of the classes."""

    __doc__ += "\n" + PARAMETERS

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows of different `groups` may differ in the constants of the equations."""
        self._start(y)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        texts = np.array([str(label) for label in self.classes_], dtype=object)[places].tolist()
        return self._fit(
            X, [(_name(y, "y"), texts)], ["--classes"], weights=sample_weight, by=groups
        )

    def predict_proba(self, X: Any, groups: ArrayLike | None = None) -> Numbers:
        """A column for each of `classes_`. It is NaN on a row where an equation has no value."""
        named = arrays(self._result().engine.predict(self._rows(X, groups)))
        # A class whose rows all had no weight has no equation.
        never = np.zeros_like(next(iter(named.values())))
        return np.column_stack([named.get(f"P({label!s})", never) for label in self.classes_])

    def predict(self, X: Any, groups: ArrayLike | None = None) -> NDArray[Any]:
        """The likeliest class of each row."""
        probabilities = self.predict_proba(X, groups)
        if len(rows := np.flatnonzero(np.isnan(probabilities).any(axis=1))):
            raise ValueError(
                f"{len(rows)} row(s) have no class, first row {rows[0] + 1}: an input is out of "
                "an equation's domain, or a label is not one that was fitted"
            )
        return self.classes_[probabilities.argmax(axis=1)]

    def _chain(self) -> list[int] | None:
        _, chain = self._result().engine.classes() or ([], [])
        return [chain.index(own) if own in chain else len(chain) for own in map(str, self.classes_)]


def fit_formula(
    formula: str,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    **settings: Any,
) -> SymbolicRegressor:
    """Fits the constants of a formula such as `a*exp(-b*t) + c`, with no search.

    A name is an input if it is a column of X. Those of an array are x0, x1 and so on.
    """
    return SymbolicRegressor(formula=formula, **settings).fit(X, y, sample_weight, sigma, groups)


def _name(series: object, default: str) -> str:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) and name.strip() else default
