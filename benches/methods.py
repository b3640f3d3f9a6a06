#!/usr/bin/env python3
"""Measures sparse regression, units, several ranks, and memory over a long run."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import sympy

Columns = dict[str, np.ndarray]
SEEDS = range(3)


def write(path: Path, columns: Columns) -> Path:
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, "%.17g", ",", header=",".join(columns), comments="")
    return path


def run(*command: object) -> tuple[dict[str, Any], float]:
    """The command's JSON, and its peak megabytes."""
    with tempfile.NamedTemporaryFile("r") as peak:
        words = ["/usr/bin/time", "-f%M", "-o", peak.name, *map(str, command), "--json"]
        output = subprocess.run([*words, "--target", "y"], stdout=subprocess.PIPE, check=True)
        return json.loads(output.stdout), int(peak.read()) / 1024


def values(formula: str, columns: Columns) -> np.ndarray:
    symbols = {name: sympy.Symbol(name) for name in columns}
    function = sympy.lambdify(list(symbols.values()), sympy.sympify(formula, symbols))
    with np.errstate(all="ignore"):
        return np.asarray(function(*columns.values()) + 0 * next(iter(columns.values())))


def sparse(program: str, folder: Path) -> None:
    """Quadratic terms in 8 inputs, alone and times each of 6 steps: 315 terms on 160,000 rows."""
    import pysindy

    rng = np.random.default_rng(0)
    x = rng.normal(2, 4, (160_000, 8))
    y = 0.5 * x[:, 0] - 0.1 * x[:, 1] * x[:, 7] + (x[:, 0] > 4) * (2 - 0.3 * x[:, 2])
    y += rng.standard_normal(len(y))
    table = write(folder / "sparse.csv", {f"x{i}": x[:, i] for i in range(8)} | {"y": y})
    steps = [(0, 0), (0, 4), (0, 8), (1, 2), (2, 2), (7, 2)]
    options = [f"--step=x{i}={position}" for i, position in steps] + ["--product-degree=2"]
    ours, theirs = [], []
    for _ in range(3):
        result, peak = run(program, "sparse", table, *options, "--threshold=0.05", "--alpha=0.001")
        ours.append(result["seconds"])
        start = time.perf_counter()
        terms = np.asarray(pysindy.PolynomialLibrary(2).fit_transform(x))
        terms = np.hstack([terms, *(terms * (x[:, [i]] > position) for i, position in steps)])
        peer = pysindy.STLSQ(threshold=0.05, alpha=0.001).fit(terms, y)
        theirs.append(time.perf_counter() - start)
    losses = result["outputs"][0]["best"]["loss"], np.mean((terms @ peer.coef_[0] - y) ** 2)
    print(f"{terms.shape}: {min(ours):.2f} s in {peak:.0f} MB, PySINDy {min(theirs):.2f} s")
    print(f"ratio {min(theirs) / min(ours):.1f}; losses {losses[0]:.9f} and {losses[1]:.9f}")
    result, peak = run(program, "sparse", table, *options)
    print(f"a sweep: {result['seconds']:.2f} s in {peak:.0f} MB")


def units(program: str, folder: Path) -> None:
    """The median seconds until the pick is exact, on one thread, with a limit of 10."""
    print("| Law | Inputs | No units | Units | Dimensionless constants |")
    for line in (Path(__file__).parent / "suites/units.tsv").read_text().splitlines()[1:]:
        name, formula, unit, inputs = line.split("\t")
        fields = [own.split(":") for own in inputs.split()]
        rng = np.random.default_rng(0)
        columns = {own: rng.uniform(float(a), float(b), 500) for own, _, a, b in fields}
        table = write(folder / "units.csv", columns | {"y": values(formula, columns)})
        given = [f"--unit=y={unit}", *(f"--unit={own}={unit}" for own, unit, _, _ in fields)]
        cells = []
        for options in ([], given, [*given, "--dimensionless-constants"]):
            command = [program, "fit", table, "--threads=1", "--max-seconds=10", *options]
            results = [run(*command, f"--seed={seed}")[0] for seed in SEEDS]
            times = [own["seconds"] if own["stop"] == "exact" else np.inf for own in results]
            cells.append(f"{statistics.median(times):.2f}".replace("inf", "over 10"))
        print(f"| {name} | {len(fields)} | {' | '.join(cells)} |", flush=True)


def noisy_table(folder: Path) -> Path:
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 4, 1000) for name in "abcde"}
    y = values("a*sin(1.7*c) + 2.3/e", columns) + 0.05 * rng.standard_normal(1000)
    return write(folder / "noisy.csv", columns | {"y": y})


def ranks(program: str, folder: Path) -> None:
    """One thread on each rank. The program must have been built with the feature mpi."""
    launcher = ["mpirun", "--oversubscribe", *(["--allow-run-as-root"] * (os.geteuid() == 0))]
    fit = [program, "fit", noisy_table(folder), "--threads=1"]
    for islands, rounds in ((8, 40), (64, 10)):
        options = [f"--islands={islands}", f"--rounds={rounds}"]
        pairs = [[run(*launcher, "-n", n, *fit, *options)[0] for n in (1, 2)] for _ in range(5)]
        one, two = (statistics.median(pair[side]["seconds"] for pair in pairs) for side in (0, 1))
        traffic = pairs[0][1]["traffic"]
        assert pairs[0][0]["outputs"] == pairs[0][1]["outputs"]
        print(f"{islands} islands: {one:.2f} s on one rank, {two:.2f} s on two", end=", ")
        print(f"ratio {one / two:.2f}")
        print(f"  a round: {1000 * one / rounds:.0f} ms on one rank, of which", end=" ")
        print(f"{1000 * traffic['serial_seconds'] / rounds:.1f} ms are serial;", end=" ")
        print(f"{traffic['bytes'] / rounds / 1000:.0f} kB are exchanged")


def memory(program: str, folder: Path) -> None:
    for rounds in (30, 300, 1200):
        peak = run(program, "fit", noisy_table(folder), f"--rounds={rounds}")[1]
        print(f"{rounds} rounds: at most {peak:.1f} MB", flush=True)


def main() -> None:
    studies = {study.__name__: study for study in (sparse, units, ranks, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("program", help="the path of symdistill")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        studies[arguments.study](arguments.program, Path(folder))


if __name__ == "__main__":
    main()
