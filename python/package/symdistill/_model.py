"""Models that come from a file or from a record in time."""

from collections.abc import Mapping
from datetime import date, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._columns import Cells, Table, arrays, ends, named_columns, table
from ._equations import Equations
from ._options import errors_in_keywords, words
from ._search import Found, search


class Model(Equations):
    """Equations that find their columns by name, in a data frame or a dictionary of arrays."""

    def __init__(self, found: Found) -> None:
        self._found = found

    def predict(self, data: Any) -> Table:
        """A column for each target, or for the probability of each class."""
        return table(arrays(self._found.engine.predict(named_columns(data))), data)

    def predict_interval(self, data: Any, level: float = 0.95) -> Table:
        """The range that this share of new rows lies in, as columns like `y_low` and `y_high`."""
        return table(ends(self._found.engine.intervals(named_columns(data), level)), data)

    def simulate(
        self,
        start: Mapping[str, float],
        times: ArrayLike,
        inputs: Any = None,
        level: float | None = None,
    ) -> Table:
        """Integrates equations of motion from the states in `start`, at the first of the times.

        An input is constant if it is in `start`. Otherwise `inputs` has its course, and the time.
        If the model was fitted to dates, times may be dates. A `level` such as 0.95 adds a band.
        """
        engine, moments = self._found.engine, Cells.of(times)
        if moments.are("m", timedelta) and (scale := engine.time_scale()):
            raise ValueError(f"the times are durations, and must be dates or numbers of {scale}")
        forcings = None if inputs is None else named_columns(inputs)
        path: dict[str, Any] = arrays(
            engine.simulate([*start.items()], moments.column(), forcings, level)
        )
        if moments.are("M", date):
            path[next(iter(path))] = moments.values
        return table(path)

    def replay(
        self,
        data: Any,
        start: Mapping[str, float] | None = None,
        run: str | None = None,
        level: float | None = None,
    ) -> Table:
        """A free run through another record, from starting values that fit its states.

        It has a column for each state, on the rows of `data`. `start` fixes starting values, and
        `run` names the column that tells trajectories apart.
        """
        fixed = [*(start or {}).items()]
        return table(
            arrays(self._found.engine.replay(named_columns(data), fixed, run, level)), data
        )

    def _result(self) -> Found:
        return self._found

    def __repr__(self) -> str:
        names = (name for name, _ in self._found.engine.sympy())
        return "\n".join(map("{} = {}".format, names, self.export().splitlines()))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._typeset()


def load(path: str | PathLike[str]) -> Model:
    """Reads a model file, as `save`, the command and the Rust library write it."""
    engine = _native.Model(Path(path).read_text(encoding="utf-8"))
    return Model(Found(engine, engine.inputs()))


def dynamics(data: Any, time: str, *, verbose: bool | None = None, **settings: Any) -> Model:
    """Finds the differential equations behind a record in time, or fits given ones.

    `data` is a data frame or a dictionary of arrays, in which NaN is a value that was not measured.
    The settings are the options of `symdistill dynamics`, such as `order=2` or
    `formula={"S": "-b*S*I", "I": "b*S*I - g*I"}`.
    """
    columns = named_columns(data)
    with errors_in_keywords():
        return Model(search(words("dynamics", {"time": time, **settings}), columns, verbose))
