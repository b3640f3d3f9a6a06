"""Arrays and data frames as the engine's columns, and back."""

import sys
from collections.abc import Collection, Iterable, Mapping
from datetime import date, time, timedelta
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.float64]
Column: TypeAlias = Numbers | list[str]
Table: TypeAlias = Any
"""A pandas `DataFrame`, or a dictionary of columns where pandas is not installed."""

# Beyond this, `float64` rounds whole numbers to one another.
LARGEST_WHOLE = 2**53


class Cells(NamedTuple):
    """One column, from whichever library."""

    values: NDArray[Any]
    gaps: NDArray[np.bool_]
    """Those that are marked as missing: masked, null, `None`, `NA` or `NaT`. NaN need not be."""

    @classmethod
    def of(cls, column: Any) -> "Cells":
        values = np.asarray(column)
        if values.ndim != 1:
            raise ValueError(f"a column has one dimension, and this has the shape {values.shape}")
        gaps = np.ma.getmaskarray(column if np.ma.isMaskedArray(column) else values)
        series = nw.from_native(column, series_only=True, pass_through=True)
        if isinstance(series, nw.Series) and not isinstance(getattr(column, "dtype", 0), np.dtype):
            gaps = series.is_null().to_numpy()
            # NumPy has no zones, and no gaps among whole numbers.
            if getattr(series.dtype, "time_zone", None) or series.dtype.is_integer() and gaps.any():
                values = np.array(series.to_list(), dtype=object)
        elif hasattr(column, "is_null"):
            gaps = np.asarray(column.is_null())
        elif values.dtype.kind in "mM":
            gaps = gaps | np.isnat(values)
        elif values.dtype.kind == "O":
            na = getattr(sys.modules.get("pandas"), "NA", None)
            gaps = gaps | np.array([v is None or v is na or v != v for v in values], dtype=bool)
        return cls(values, gaps)

    def are(self, kind: str, types: type | tuple[type, ...]) -> bool:
        """Whether NumPy has them as this kind, or they are objects of these types."""
        if self.values.dtype.kind != "O":
            return self.values.dtype.kind in kind
        return not self.gaps.all() and all(isinstance(v, types) for v in self.values[~self.gaps])

    def are_times(self) -> bool:
        return self.are("mM", (date, time, timedelta))

    def column(self) -> Column:
        """Numbers stay numbers, and durations are seconds. All else is text, as in a file."""
        values, gaps = self
        if values.dtype.kind == "c":
            raise ValueError("a column has complex numbers, and equations are real")
        if self.are("m", timedelta):
            if values.dtype.kind == "O":
                values = np.where(gaps, np.array(timedelta()), values).astype("m8[us]")
            values = values / np.timedelta64(1, "s")
        is_whole = values.dtype.kind in "iu"
        is_exact = is_whole and np.abs(values.astype(float)).max(initial=0) < LARGEST_WHOLE
        if values.dtype.kind == "f" or is_exact:
            return np.where(gaps, np.nan, values.astype(np.float64))
        return ["" if is_gap else str(value) for value, is_gap in zip(values, gaps, strict=True)]


def column(values: Any) -> Column:
    return Cells.of(values).column()


def is_dictionary(table: object) -> bool:
    # One of SciPy's sparse matrices is a mapping too.
    return isinstance(table, Mapping) and not hasattr(table, "shape")


def has_names(table: object) -> bool:
    return hasattr(table, "columns") or is_dictionary(table)


def named_cells(table: Any) -> list[tuple[str, Cells]]:
    """Those of a data frame, or of a mapping from names to arrays."""
    if not has_names(table):
        raise ValueError(f"expected a data frame or a dictionary, not {type(table).__name__}")
    if hasattr(table, "items"):
        pairs = table.items()
    else:
        # The `columns` of Arrow are arrays.
        names = getattr(table, "column_names", table.columns)
        pairs = ((name, table[name]) for name in names)
    return [(str(name).strip(), Cells.of(values)) for name, values in pairs]


def named_columns(table: Any) -> list[tuple[str, Column]]:
    return [(name, cells.column()) for name, cells in named_cells(table)]


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def arrays(values: Iterable[tuple[str, bytes]]) -> dict[str, Numbers]:
    return {name: np.frombuffer(own).copy() for name, own in values}


def table(columns: Mapping[str, Any], rows_of: Any = None) -> Table:
    """It takes the index of the frame `rows_of`, since pandas assigns by that and not by place."""
    try:
        from pandas import DataFrame, Series
    except ImportError:
        return dict(columns)
    sources = rows_of.values() if is_dictionary(rows_of) else [rows_of]
    indices = (own.index for own in sources if isinstance(own, DataFrame | Series))
    return DataFrame(columns, index=next(indices, None))


def ends(intervals: list[tuple[str, bytes]]) -> dict[str, Numbers]:
    """Columns like `y_low` and `y_high`, from the two ends of one row after another."""
    sides = (("low", slice(0, None, 2)), ("high", slice(1, None, 2)))
    named = arrays(intervals).items()
    return {f"{name}_{end}": own[rows] for name, own in named for end, rows in sides}
