#!/usr/bin/env python3
"""Runs an engine over a suite, and prints a line of JSON for each problem and then a summary."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import argparse
import json
import re
import signal
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import engines
import judge
import problems

Result = dict[str, Any]


def give_up(*_: object) -> None:
    raise TimeoutError("SymPy could not finish with this answer")


def attempt(args: argparse.Namespace, row: dict[str, str]) -> Result:
    problem = problems.make(row, args.noise, args.seed, args.errors, args.rows)
    engine = engines.PEERS.get(args.engine) or partial(engines.command, args.engine)
    signal.signal(signal.SIGALRM, give_up)
    start = time.perf_counter()
    try:
        best, front = engine(problem, args.seconds, args.seed)
        run = {"seconds": round(time.perf_counter() - start, 3), "failed": False}
        signal.alarm(60)
        verdict = judge.verdict(best, [] if args.pick_only else front, problem)
    except Exception as error:  # a failed run scores nothing, and the suite goes on
        print(f"{problem.name}: {error} {getattr(error, 'stderr', '')}", file=sys.stderr)
        run = {"seconds": args.seconds, "failed": True}
        verdict = judge.verdict("nan", [], problem)
    finally:
        signal.alarm(0)
    return {"name": problem.name, **run, **verdict}


def summary(results: list[Result]) -> dict[str, float]:
    def column(key: str) -> list[float]:
        return [result[key] for result in results]

    figures = {"problems": len(results), "failed": sum(column("failed"))}
    if "solved" in results[0]:
        figures |= {key: sum(column(key)) for key in ("solved", "tidy", "on_front")}
    else:
        figures |= {key: round(statistics.mean(column(key)), 4) for key in ("r2", "r2_small")}
    return figures | {"median_seconds": round(statistics.median(column("seconds")), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    peers = ", ".join(engines.PEERS)
    parser.add_argument("engine", help=f"a program and any options for it, or one of: {peers}")
    parser.add_argument("suite", type=Path, help="a .tsv file of laws, or a folder of CSV tables")
    parser.add_argument("--seconds", type=float, default=5, help="time limit for each problem")
    parser.add_argument("--noise", type=float, default=0, help="as a share of the target's RMS")
    parser.add_argument("--errors", choices=problems.ERRORS, default="even", help="of that size")
    parser.add_argument("--rows", type=int, default=problems.ROWS, help="the most training rows")
    parser.add_argument("--seed", type=int, default=0, help="seeds both the rows and the engine")
    parser.add_argument("--only", default="", help="regular expression over problem names")
    parser.add_argument("--pick-only", action="store_true", help="do not judge the whole front")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="problems run at once")
    args = parser.parse_args()

    rows = [row for row in problems.read_suite(args.suite) if re.search(args.only, row["name"])]
    if not rows:
        parser.error(f"no problem in {args.suite} matches {args.only!r}")
    results = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for result in pool.map(partial(attempt, args), rows):
            print(json.dumps(result), flush=True)
            results.append(result)
    print(json.dumps(summary(results)))


if __name__ == "__main__":
    main()
