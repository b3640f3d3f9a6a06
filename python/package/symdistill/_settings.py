"""The parameters of the estimators, which are the options of `symdistill fit`."""

from dataclasses import make_dataclass
from textwrap import indent
from typing import Any

from ._options import in_keywords, options

_OPTIONS = options("fit")

Settings = make_dataclass(
    "Settings",
    [(name, Any, None if own.placeholder else False) for name, own in _OPTIONS.items()]
    + [("verbose", Any, None)],
    kw_only=True,
    repr=False,
    eq=False,
)

PARAMETERS = "\nParameters\n----------\n" + "".join(
    f"{name} : {own.placeholder or 'bool'}\n{indent(in_keywords(own.help), '    ')}\n"
    for name, own in _OPTIONS.items()
)
PARAMETERS += "verbose : bool\n    Show progress [default: in a terminal or a notebook]\n"
