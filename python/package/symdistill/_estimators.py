"""The estimators for scikit-learn."""

from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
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
    Cells,
    Column,
    Numbers,
    arrays,
    column,
    has_names,
    is_dictionary,
    named_cells,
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
            cells = named_cells(X)
        elif _says_more_than_numbers(X):
            cells = [(f"x{place}", Cells.of(values)) for place, values in enumerate(X.T)]
        else:
            least = 2 if is_fit else 1
            X = check_array(X, ensure_min_samples=least, estimator=self, input_name="X")
            cells = [("", Cells.of(values)) for values in X.T]
        for name, (values, gaps) in cells:
            if values.dtype.kind == "f":
                assert_all_finite(values[~gaps], input_name=f"column {name!r}")
        named = [(name, own.column()) for name, own in cells]
        if _names_itself(X):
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
        if _names_itself(X):
            self.feature_names_in_, self.n_features_in_ = np.array(features, object), len(features)

        def add(name: str, values: Column) -> str:
            columns.append((unused(name.strip(), dict(columns)), values))
            return columns[-1][0]

        line = [f"--target={add(name, values)}" for name, values in targets]
        if per_row["weights"] is not None:
            rows = np.empty((len(targets[0][1]), 1))
            weights = per_row["weights"]
            weights = weights.filled(0) if np.ma.isMaskedArray(weights) else weights
            per_row["weights"] = _check_sample_weight(weights, rows)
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
        self._is_flat = _is_flat(y)
        self._is_column = not self._is_flat
        targets = _targets(y)
        return self._fit(X, targets, [], weights=sample_weight, sigma=sigma, by=groups)

    def predict(self, X: Any, groups: ArrayLike | None = None) -> Numbers:
        """It is NaN on a row where the equation has no value."""
        return self._shaped(self._result().engine.predict(self._rows(X, groups)))

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R², with y read as `fit` reads it. Rows with a missing target do not count."""
        counted = self._result().engine.counted([own for _, own in _targets(y)])
        actual = np.column_stack(list(arrays(counted).values()))
        found, rows = self.predict(X).reshape(len(actual), -1), ~np.isnan(actual).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(r2_score(actual[rows], found[rows], sample_weight=weights))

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
        if np.asarray(y).ndim != 1:
            flat = column_or_1d(y, warn=True)
            y = np.ma.ravel(y) if np.ma.isMaskedArray(y) else flat
        cells = Cells.of(y)
        labels = cells.values[~cells.gaps]
        # Gaps make objects of numbers.
        labels = column_or_1d(labels.tolist() if cells.gaps.any() else labels)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        # Unicode's forms of one text are one class.
        forms = [normalize("NFC", str(label)) for label in self.classes_]
        firsts = np.array([forms.index(form) for form in forms], dtype=int)
        kept, same = np.unique(firsts, return_inverse=True)
        self.classes_, places = self.classes_[kept], same[places]
        named = np.full(len(cells.gaps), "", dtype=object)
        named[~cells.gaps] = np.array([str(label) for label in self.classes_], dtype=object)[places]
        texts = named.tolist()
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


def _says_more_than_numbers(matrix: Any) -> bool:
    """scikit-learn's check of an array would drop its mask, and make ticks of dates."""
    is_matrix = isinstance(matrix, np.ndarray) and matrix.ndim == 2
    return is_matrix and (np.ma.isMaskedArray(matrix) or matrix.dtype.kind in "mM")


def _names_itself(X: Any) -> bool:
    """scikit-learn does not see the names of a dictionary, nor those of every Arrow table."""
    return is_dictionary(X) or hasattr(X, "column_names")


def _is_flat(y: Any) -> bool:
    return not has_names(y) and np.asarray(y).ndim == 1


def _targets(y: Any) -> list[tuple[str, Column]]:
    if has_names(y):
        cells = named_cells(y)
    elif _is_flat(y):
        cells = [(_name(y, "y"), Cells.of(y))]
    else:
        matrix = y if _says_more_than_numbers(y) else check_array(y, input_name="y")
        cells = [(f"y{place}", Cells.of(own)) for place, own in enumerate(matrix.T)]
    return [(name, _target(own)) for name, own in cells]


def _target(cells: Cells) -> Column:
    if cells.are_times():
        return cells.column()
    values, gaps = cells
    if values.dtype.kind in "OU" and any(str(own).startswith(("<", ">")) for own in values[~gaps]):
        return ["" if is_gap else str(own) for own, is_gap in zip(values, gaps, strict=True)]
    numbers = np.full(len(values), np.nan)
    numbers[~gaps] = check_array(values[~gaps], ensure_2d=False, dtype=np.float64, input_name="y")
    return numbers


def _name(series: object, default: str) -> str:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) and name.strip() else default
