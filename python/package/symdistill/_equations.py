"""What an estimator and a model can both say of their equations."""

import json
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._columns import Table, arrays, ends, named_columns, table
from ._options import errors_in_keywords, words
from ._search import Found, warn

if TYPE_CHECKING:
    from .torch._equations import SymbolicModule

# The other columns follow in alphabetical order.
FIRST_COLUMNS = ("target", "chosen", "complexity", "loss", "score", "weight", "text")


class Figure(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


class Equations(ABC):
    _found: Found
    _is_column = False
    """Whether one target came as `[rows, 1]`, which is then the shape of a module's output."""

    @abstractmethod
    def _result(self) -> Found:
        """Raises an error if there is none yet."""

    def front(self) -> Table:
        """The best equation at each complexity, for each target."""
        return self._members(are_alternatives=False)

    def alternatives(self) -> Table:
        """The equations that the rows cannot tell from the likeliest one, each with its weight."""
        return self._members(are_alternatives=True)

    @property
    def params_(self) -> Table:
        """The constants of the chosen equations and any quantities, with their 95% intervals."""
        found, rows = self._result(), []
        outputs = {own["name"]: own for own in (found.summary or {}).get("outputs", [])}
        for member in json.loads(found.engine.members(False)):
            if not member["chosen"]:
                continue
            entries, output = member["constants"], outputs.get(member["target"])
            if output and output["best"]["text"] == member["text"]:
                curve = output.get("standard_curve")
                if curve and curve["is_the_pick"] and len(curve["constants"]) == len(entries):
                    entries = curve["constants"]
                entries = entries + output["best"].get("quantities", [])
            for entry in entries:
                name = entry.get("name") or entry.get("symbol")
                ends = entry.get("interval") or (None, None)
                rows.append((member["target"], name, entry["value"], entry.get("error"), *ends))
        keys = ("target", "name", "value", "error", "low", "high")
        return table({key: [row[place] for row in rows] for place, key in enumerate(keys)})

    def solve(self, data: Any, input: str, level: float = 0.95) -> Table:
        """The input at which the equation gives each row's target, with its interval.

        `data` is a data frame or a dictionary, with the target and any other inputs.
        """
        return table(arrays(self._result().engine.solve(named_columns(data), input, level)), data)

    def forecast(self, data: Any, level: float = 0.95) -> Table:
        """Runs equations with lags forward over the rows whose target is NaN, with a band.

        `data` is a data frame or a dictionary, with the targets and any other inputs.
        """
        engine, columns = self._result().engine, named_columns(data)
        return table(arrays(engine.predict(columns)) | ends(engine.intervals(columns, level)), data)

    def verdict(self) -> str | dict[str, str]:
        """`law`, `approximation` or `none`. Several targets give a dictionary of them."""
        return self._judged(place=0)

    def reason(self) -> str | dict[str, str]:
        """The grounds for the verdict, and what to try next."""
        return self._judged(place=1)

    def choose(self, pick: str | int) -> Self:
        """Takes another equation from each front, by a rule of `pick` such as 9 or "1%"."""
        found = self._result()
        self._found = found._replace(engine=found.engine.picking(str(pick)))
        return self

    def export(self, to: str = "text", **settings: Any) -> str:
        """The chosen equations as text, sympy, numpy, rust, c, excel, latex, mathml or dot.

        rust-f32 and c-f32 are in single precision.

        The settings are those of `symdistill export`: `target`, `derivative`, `digits` and `pick`.
        """
        engine = self._result().engine
        with errors_in_keywords():
            text, notes = engine.export(words("export", {"to": to, **settings}))
        warn(notes)
        return text.removesuffix("\n")

    def latex(self, digits: int | None = None) -> str:
        """A line for each equation. Constants keep 5 digits by default, or more if they must."""
        return self.export("latex", digits=digits)

    def sympy(self) -> Any:
        """The chosen equation. Several targets, or the classes, give a dictionary of them."""
        from sympy import sympify

        named = {name: sympify(text) for name, text in self._result().engine.sympy()}
        return named if len(named) > 1 else named.popitem()[1]

    def to_torch(self) -> "SymbolicModule":
        """The chosen equations as a module, whose parameters are their fitted constants."""
        from .torch._equations import SymbolicModule

        found = self._result()
        return SymbolicModule(
            found.engine.programs(), found.features, self._chain(), self._is_column
        )

    def from_torch(self, module: "SymbolicModule") -> Self:
        """Takes back the constants of a module from `to_torch`. The losses stay as they were."""
        found = self._result()
        if module.steps != [steps for steps, _ in found.engine.programs()]:
            raise ValueError("the module was made from other equations than the chosen ones")
        values = [own.tolist() for own in module.constants]
        self._found = found._replace(engine=found.engine.with_constants(values))
        return self

    def summary(self) -> dict[str, Any]:
        """The fit as the command's `--json` prints it."""
        if (summary := self._result().summary) is None:
            raise ValueError("a model file has no summary: only a fit gives one")
        return summary

    def report(self, path: str | PathLike[str] | None = None) -> str:
        """The fit's HTML page, with its plots. It is also written to the path, if one is given."""
        kept = self._result().report
        if not (page := kept.html() if isinstance(kept, _native.Page) else kept):
            raise ValueError("there is no report: it needs a fit, on rows that can be plotted")
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """The report's first figure as SVG. It is also written to the path, if one is given."""
        page = self.report()
        figure = Figure(page[page.index("<svg") : page.index("</svg>") + len("</svg>")])
        if path is not None:
            Path(path).write_text(figure, encoding="utf-8")
        return figure

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which `load`, the command and the Rust library read."""
        self._result().engine.save(path)

    def _chain(self) -> list[int] | None:
        """For each class, its place among the fronts."""
        classes = self._result().engine.classes()
        return None if classes is None else [classes[1].index(label) for label in classes[0]]

    def _judged(self, place: int) -> str | dict[str, str]:
        named = {name: words[place] for name, *words in self._result().engine.verdicts()}
        if not named:
            raise ValueError("there is no verdict on tuned constants, or in an earlier model file")
        return named if len(named) > 1 else named.popitem()[1]

    def _members(self, are_alternatives: bool) -> Table:
        rows = json.loads(self._result().engine.members(are_alternatives))
        keys = [*FIRST_COLUMNS, *sorted({key for row in rows for key in row})]
        return table({key: [row.get(key) for row in rows] for key in keys})

    def _typeset(self) -> dict[str, str]:
        latex = "\n".join(f"$${line}$$" for line in self.latex().splitlines())
        return {"text/plain": repr(self), "text/latex": latex, "text/html": self.export("mathml")}
