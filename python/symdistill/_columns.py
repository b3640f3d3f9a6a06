"""Arrays and data frames as the engine's columns, and back."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.float64]
Column: TypeAlias = Numbers | list[str]
Table: TypeAlias = Any
"""A pandas `DataFrame`, or a dictionary of columns where pandas is not installed."""


def column(values: Any) -> Column:
    """Numbers stay numbers. All else is text, which the command reads as it would in a file."""
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"a column must have one dimension, and this has the shape {array.shape}")
    if array.dtype.kind == "c":
        raise ValueError("a column has complex numbers, and equations are real")
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind in "iuf":
        return np.ascontiguousarray(array, dtype=np.float64)
    gaps = values.isna() if hasattr(values, "isna") else (v is None or v != v for v in array)
    return ["" if is_gap else str(value) for value, is_gap in zip(array, gaps, strict=True)]


def is_dictionary(table: object) -> bool:
    # One of SciPy's sparse matrices is a mapping too.
    return isinstance(table, Mapping) and not hasattr(table, "shape")


def has_names(table: object) -> bool:
    return hasattr(table, "columns") or is_dictionary(table)


def named_columns(table: Any) -> list[tuple[str, Column]]:
    """Those of a data frame, or of a mapping from names to arrays."""
    if not has_names(table):
        raise ValueError(f"expected a data frame or a dictionary, not {type(table).__name__}")
    pairs = table.items() if hasattr(table, "items") else ((n, table[n]) for n in table.columns)
    return [(str(name).strip(), column(values)) for name, values in pairs]


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def arrays(values: Iterable[tuple[str, bytes]]) -> dict[str, Numbers]:
    return {name: np.frombuffer(own).copy() for name, own in values}


def table(columns: Mapping[str, Any]) -> Table:
    try:
        from pandas import DataFrame
    except ImportError:
        return dict(columns)
    return DataFrame(columns)
