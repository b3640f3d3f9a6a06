from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal, TypeAlias

from numpy.random import RandomState

_Texts: TypeAlias = str | Sequence[str] | None
_Path: TypeAlias = str | PathLike[str] | None

PARAMETERS: str

@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    inputs: _Texts = None
    ignore: _Texts = None
    weights: str | None = None
    sigma: float | _Texts = None
    smooth_errors: bool = False
    derive: Mapping[str, str] | _Texts = None
    category: _Texts = None
    by: str | None = None
    lags: int | None = None
    time: str | None = None
    run: str | None = None
    validate: float | None = None
    split: Literal["random", "last"] | None = None
    group: str | None = None
    random_state: int | RandomState | None = None
    time_scale: str | None = None
    pick: Literal["length", "accuracy", "score", "best", "held-out"] | int | None = None
    rival: Mapping[str, str] | _Texts = None
    quantity: Mapping[str, str] | _Texts = None
    operators: _Texts = None
    define: Mapping[str, str] | _Texts = None
    max_size: int | None = None
    max_depth: int | None = None
    max_constants: int | None = None
    cost: Mapping[str, int] | None = None
    constant_cost: int | None = None
    variable_cost: int | None = None
    limit: Mapping[str, int | tuple[int, int]] | None = None
    nest: Mapping[tuple[str, str], int] | None = None
    formula: str | Mapping[str, str] | None = None
    template: str | None = None
    start: Mapping[str, float] | None = None
    bound: Mapping[str, tuple[float, float]] | None = None
    guess: _Texts = None
    guesses_from: _Path = None
    require: _Texts = None
    unit: Mapping[str, str] | None = None
    dimensionless_constants: bool = False
    margin: float | None = None
    increasing: _Texts = None
    decreasing: _Texts = None
    range: tuple[float, float] | None = None
    config: _Path = None
    loss: str | None = None
    max_seconds: float | None = None
    rounds: int | None = None
    threads: int | None = None
    backend: str | None = None
    checkpoint: _Path = None
    checkpoint_every: float | None = None
    init: _Texts = None
    islands: int | None = None
    population: int | None = None
    generations: int | None = None
    move: Mapping[str, float] | None = None
    fitting_steps: int | None = None
    parsimony: float | None = None
    teacher: Literal["forest"] | None = None
    teacher_rows: int | None = None
    neighbours: int | None = None
    outlier_threshold: float | None = None
    trees: int | None = None
    forest_held_out: float | None = None
    grid_search: int | None = None
    verbose: bool | None = None
