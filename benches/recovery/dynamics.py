#!/usr/bin/env python3
"""Measures `symdistill dynamics`: on ODEBench beside PySINDy, on chaos, and on long records."""

import argparse
import itertools
import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from scipy.integrate import odeint

import judge
from problems import SUITES, Problem, evaluate, read_suite

Rates = list[sympy.Expr]
TIMES = np.linspace(0, 10, 150)
LORENZ = "10*(x1 - x0); x0*(28 - x2) - x1; x0*x1 - 8*x2/3"
THRESHOLDS = (0.001, 0.01, 0.05, 0.1, 0.3, 1)


def states(count: int) -> list[sympy.Symbol]:
    return list(sympy.symbols(f"x:{count}"))


def simulate(rates: Rates, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A row for each time, or NaN if the integrator gives up."""
    field = sympy.lambdify([states(len(start)), "t"], rates)
    path, report = odeint(field, start, times, rtol=1e-10, atol=1e-12, full_output=True)
    return path if "successful" in report["message"] else np.full_like(path, np.nan)


def ours(
    program: str, times: np.ndarray, runs: list[np.ndarray], *options: str
) -> tuple[Rates, dict[str, Any], float]:
    """The pick, the command's JSON, and its peak megabytes."""
    rows = [np.column_stack([0 * times + label, times, run]) for label, run in enumerate(runs)]
    header = ",".join(["run", "t", *map(str, states(runs[0].shape[1]))])
    with tempfile.TemporaryDirectory() as folder:
        table, peak = Path(folder, "record.csv"), Path(folder, "peak")
        np.savetxt(table, np.vstack(rows), "%.17g", ",", header=header, comments="")
        timed = ["/usr/bin/time", "-f%M %e", "-o", str(peak), program, "dynamics", str(table)]
        words = [*timed, "--time=t", "--run=run", "--threads=1", "--json", *options]
        result = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
        kilobytes, result["wall"] = map(float, peak.read_text().split())
    rates = [sympy.sympify(output["best"]["sympy"]) for output in result["outputs"]]
    return rates, result, kilobytes / 1024


def peers(runs: list[np.ndarray], is_weak: bool) -> Iterator[Rates]:
    """What PySINDy finds under each of 36 settings."""
    import pysindy

    variables = states(runs[0].shape[1])
    for degree, variant in itertools.product((1, 2, 3), (0, 1)):
        library = pysindy.PolynomialLibrary(degree).fit(runs[0])
        terms = [sympy.prod(map(pow, variables, powers)) for powers in library.powers_]
        method = (pysindy.FiniteDifference, pysindy.SmoothedFiniteDifference)[variant]()
        if is_weak:
            np.random.seed(0)  # It draws its windows from NumPy's global generator.
            library = pysindy.WeakPDELibrary(
                library, spatiotemporal_grid=TIMES, K=100, H_xt=(0.5, 1.25)[variant]
            )
            features = np.vstack(library.fit_transform(runs))
            slopes = np.vstack([library.convert_u_dot_integral(run) for run in runs])
        else:
            features = np.vstack(library.transform(runs))
            slopes = np.vstack([method(run, TIMES) for run in runs])
        for threshold in THRESHOLDS:
            fit = pysindy.STLSQ(threshold).fit(np.asarray(features), np.asarray(slopes))
            yield [
                sympy.Add(*(c * t for c, t in zip(row, terms, strict=True) if c))
                for row in fit.coef_
            ]


def is_solved(rates: Rates, laws: Rates, points: np.ndarray) -> bool:
    def has_form(rate: sympy.Expr, law: sympy.Expr) -> bool:
        values = evaluate(law, states(len(laws)), points)
        return judge.solved(rate, Problem("", law, points, values, points, values))

    return all(map(has_form, rates, laws))


def reconstructs(rates: Rates, truth: np.ndarray) -> bool:
    """ODEBench's test: from the true start, an R² above 0.9."""
    errors = simulate(rates, truth[0], TIMES) - truth
    return bool(np.sum(errors**2) < 0.1 * np.sum((truth - truth.mean(0)) ** 2))


def odebench(args: argparse.Namespace) -> None:
    """A peer counts if any of its settings succeeds."""
    totals = np.zeros(2, int)
    for place, row in enumerate(read_suite(SUITES / "odebench.tsv")):
        laws = [sympy.sympify(text) for text in row["rates"].split(";")]
        starts = [np.array(text.split(","), float) for text in row["starts"].split(";")]
        truths = [simulate(laws, start, TIMES) for start in starts]
        rng = np.random.default_rng([args.seed, place])
        runs = [truth * rng.normal(1, args.noise, truth.shape) for truth in truths]
        # Many formulas agree on the trajectories, so their form is judged beside them.
        rows = np.vstack(truths)
        points = rows + rng.uniform(0, 0.2, (len(rows), 1)) * (rng.permutation(rows) - rows)
        points *= rng.uniform(0.98, 1, points.shape)

        if args.engine in ("pysindy", "weak"):
            found = list(peers(runs, args.engine == "weak"))
        else:
            found = [ours(args.engine, TIMES, runs, f"--max-seconds={args.seconds * len(laws)}")[0]]
        solved = any(is_solved(rates, laws, points) for rates in found)
        follows = any(all(reconstructs(rates, truth) for truth in truths) for rates in found)
        totals += solved, follows
        print(f"{row['name']:22} {solved!s:6}{follows}", flush=True)
    print("solved {}, reconstructs {}".format(*totals))


def lorenz(rows: int, seed: int) -> tuple[Rates, np.ndarray, list[np.ndarray]]:
    """In steps of 0.01, with noise of 5% of each state's deviation."""
    laws, times = [sympy.sympify(text) for text in LORENZ.split(";")], 0.01 * np.arange(rows)
    path, rng = simulate(laws, np.array([-8.0, 8, 27]), times), np.random.default_rng(seed)
    return laws, times, [rng.normal(path, 0.05 * path.std(0))]


def chaos(args: argparse.Namespace) -> None:
    for seed in range(args.seed, args.seed + 4):
        laws, times, runs = lorenz(2000, seed)
        rates, result, _ = ours(args.engine, times, runs)
        terms = [
            [own.expand().as_coefficients_dict() for own in both]
            for both in zip(rates, laws, strict=True)
        ]
        is_same = all(found.keys() == true.keys() for found, true in terms)
        errors = [float(found[term] / true[term] - 1) for found, true in terms for term in true]
        print(f"the seven terms: {is_same}; {result['wall']} s;", *(f"{e:+.1%}" for e in errors))


def long(args: argparse.Namespace) -> None:
    for rows in (100_000, 1_000_000):
        rates, result, peak = ours(args.engine, *lorenz(rows, args.seed)[1:])
        print(f"{rows} rows: {result['wall']} s, {peak:.0f} MB,", [own.n(4) for own in rates])


def main() -> None:
    measures = {measure.__name__: measure for measure in (odebench, chaos, long)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", help="the path of symdistill; for odebench also pysindy or weak")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--noise", type=float, default=0.01, help="as a share of each value")
    parser.add_argument("--seconds", type=float, default=5, help="for each state")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        measures[args.measure](args)


if __name__ == "__main__":
    main()
