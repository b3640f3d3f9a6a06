"""The command's options as keywords. They are read from the command, which alone defines them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from . import _native

# Arguments and methods do their jobs.
RESULTS = {"output", "report", "plot", "json"}
REPLACED = {"fit": {"target", "classes", *RESULTS}, "dynamics": RESULTS, "export": set()}
SEARCH_HEADINGS = {"Search", "Formulas"}
# scikit-learn's tools look for the first, and Python keeps the second for itself.
RENAMED = {"seed": "random_state", "from": "from_"}


class Option(NamedTuple):
    name: str
    placeholder: str | None
    """What the help calls its value. A flag has none."""
    repeats: bool
    heading: str
    help: str

    def words(self, value: Any) -> list[str]:
        if self.placeholder is None:
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"--{self.name} is True or False, not {value!r}")
            return [f"--{self.name}"] if value else []
        if isinstance(value, Mapping):
            values = [f"{_text(key, ':')}={_text(own, ',')}" for key, own in value.items()]
        else:
            values = list(value) if self.repeats and _is_list(value) else [value]
        return [f"--{self.name}={_text(own, ',')}" for own in values]


@cache
def options(subcommand: str) -> dict[str, Option]:
    """By keyword. Of those for reading a file, only the scale of dates applies to a frame."""
    return {
        _keyword(option.name): option
        for option in map(Option._make, _native.options(subcommand))
        if option.name not in REPLACED[subcommand]
        and (option.heading != "Table" or option.name == "time-scale")
    }


def words(subcommand: str, settings: Mapping[str, Any]) -> list[str]:
    """The command line, on which None leaves an option out."""
    line, known = [subcommand, "-"], options(subcommand)
    for keyword, value in settings.items():
        if keyword not in known:
            raise TypeError(f"{subcommand} has no setting {keyword!r}; it has {', '.join(known)}")
        if isinstance(value, np.random.RandomState):
            value = value.randint(2**31)
        if value is not None:
            line += known[keyword].words(value)
    return line


def search_words(settings: Mapping[str, Any]) -> list[str]:
    """The options for a search on rows that are no table."""
    known = [
        key
        for key, own in options("fit").items()
        if own.heading in SEARCH_HEADINGS or own.name == "seed"
    ]
    if unknown := settings.keys() - set(known):
        raise TypeError(f"a block has no setting {unknown.pop()!r}; it has {', '.join(known)}")
    return words("fit", settings)[2:]


def in_keywords(text: str) -> str:
    """A message of the command, with `max_seconds` for `--max-seconds <S>`."""
    names = "|".join(own.name for command in REPLACED for own in options(command).values())
    return re.sub(rf"--({names})(?![\w-])( <[^>]*>)?", lambda own: _keyword(own[1]), text)


@contextmanager
def errors_in_keywords() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(in_keywords(str(error))) from None


def _keyword(name: str) -> str:
    return RENAMED.get(name, name.replace("-", "_"))


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _text(value: Any, between: str) -> str:
    if callable(value):
        raise ValueError(f"{value!r} is a function, where a name or a formula is needed as text")
    return between.join(_text(own, between) for own in value) if _is_list(value) else str(value)
