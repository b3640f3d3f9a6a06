"""Runs the command on another thread, so that this one can show progress and take Ctrl-C."""

import json
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import takewhile
from traceback import walk_stack
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._columns import Column
from ._options import in_keywords

# A quicker fit shows nothing.
QUIET_SECONDS = 1.0

T = TypeVar("T")


class Found(NamedTuple):
    engine: _native.Model
    features: list[str]
    """The names of a matrix's columns."""
    summary: dict[str, Any] | None = None
    report: _native.Page | str | None = None


def search(words: list[str], columns: Sequence[tuple[str, Column]], verbose: bool | None) -> Found:
    call = _native.Call(columns)
    engine, summary, report, notes = watched(call, lambda: call.run([*words, "--json"]), verbose)
    warn(notes)
    return Found(engine, engine.inputs(), json.loads(summary), report)


def watched(call: _native.Call, work: Callable[[], T], verbose: bool | None) -> T:
    """The result of work that reports to this call, and heeds it."""
    if verbose is None:
        verbose = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    pool = ThreadPoolExecutor(1)
    running = pool.submit(work)
    try:
        _watch(call, running, verbose)
    except KeyboardInterrupt:
        call.cancel()
        _watch(call, running, verbose=False)
        warn(["the search was interrupted, and this is the front so far"])
    finally:
        # Whatever else is raised, such as a second Ctrl-C, the search must not go on.
        call.cancel()
        pool.shutdown(wait=False)
    return running.result()


def warn(notes: Iterable[str]) -> None:
    """Each warning points at the line that called this package."""
    for note in notes:
        modules = (frame.f_globals.get("__package__") for frame, _ in walk_stack(sys._getframe()))
        inside = sum(
            1 for _ in takewhile(lambda name: str(name).partition(".")[0] == __package__, modules)
        )
        warnings.warn(in_keywords(note), stacklevel=inside + 1)


def _watch(call: _native.Call, running: Future[Any], verbose: bool) -> None:
    start, shown = time.monotonic(), ""
    try:
        while not wait([running], timeout=0.1).done:
            seconds = time.monotonic() - start
            if verbose and seconds >= QUIET_SECONDS:
                line = f"{seconds:.0f} s  {call.progress()}"[: shutil.get_terminal_size()[0] - 1]
                if line != shown:
                    print(f"\r{line:{len(shown)}}", end="", file=sys.stderr, flush=True)
                shown = line
    finally:
        if shown:
            print(f"\r{'':{len(shown)}}\r", end="", file=sys.stderr, flush=True)
