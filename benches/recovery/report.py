#!/usr/bin/env python3
"""Runs the studies behind docs/benchmarks.md, and prints their tables as Markdown.

Results are kept in a folder, and a run that is already there is not repeated.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from problems import ERRORS, ROWS, SUITES

Result = dict[str, Any]

PEERS = {"Operon": "operon", "RILS-ROLS": "rils_rols", "HROCH": "hroch"}
MOVES = "crossover subtree hoist point wrap graft exponents recast trim rebracket".split()
WITHOUT_SOLVERS = {
    "nothing": "",
    "`products`": "--init sums,ramped",
    "`sums`": "--init products,ramped",
    "both direct solvers": "--init ramped",
}
WITHOUT = WITHOUT_SOLVERS | {f"`{move}`": f"--move {move}=0" for move in MOVES}


@dataclass(frozen=True)
class Study:
    suite: Path
    seconds: float = 5
    noise: float = 0
    only: str = ""
    errors: str = "even"
    rows: int = ROWS

    def __str__(self) -> str:
        noise = f", {self.noise:.0%} {self.errors} noise" if self.noise else ""
        return f"{self.suite.stem}{noise}, {self.rows} rows, {self.seconds:g} s"


SRBENCH = Study(SUITES / "srbench.tsv")
HELD_OUT = Study(SUITES / "held_out.tsv")
CLEAN = [SRBENCH, Study(SUITES / "srsd.tsv"), Study(SUITES / "sciences.tsv")]
HARD = Study(SUITES / "hard.tsv")
STUDIES = [
    *CLEAN,
    HARD,
    replace(HARD, seconds=1),
    HELD_OUT,
    replace(SRBENCH, seconds=0.5),
    replace(SRBENCH, seconds=0.1),
    replace(HELD_OUT, seconds=0.5),
    replace(SRBENCH, noise=0.01),
    replace(HELD_OUT, noise=0.01),
]
SHORT = Study(SUITES / "sciences.tsv", seconds=2, noise=0.02, rows=200)
NOISY = [
    *(replace(SHORT, errors=errors) for errors in ERRORS),
    replace(SHORT, errors="relative", noise=0.01, rows=20),
    replace(SHORT, errors="relative", suite=SUITES / "srsd.tsv"),
    *(replace(SHORT, errors=errors, suite=HELD_OUT.suite) for errors in ("relative", "wild")),
]


@dataclass
class Lab:
    folder: Path
    program: str
    seeds: range

    def run(self, label: str, engine: str, study: Study, seed: int) -> list[Result]:
        kept = self.folder / f"{label} {study} {seed}.jsonl".replace("`", "")
        if not kept.exists():
            command = [sys.executable, str(Path(__file__).with_name("run.py")), engine]
            command += [str(study.suite), f"--seconds={study.seconds}", f"--noise={study.noise}"]
            command += [f"--seed={seed}", f"--only={study.only}"]
            command += [f"--errors={study.errors}", f"--rows={study.rows}"]
            command += [] if study.suite.is_dir() else ["--pick-only"]
            kept.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return [json.loads(line) for line in kept.read_text().splitlines()[:-1]]

    def ours(self, study: Study) -> list[Result]:
        return [r for seed in self.seeds for r in self.run("symdistill", self.program, study, seed)]


def score(results: list[Result], runs: int) -> str:
    if "solved" not in results[0]:
        means = (statistics.mean(r[key] for r in results) for key in ("r2", "r2_small"))
        return " / ".join(f"{mean:.3f}" for mean in means)
    solved, tidy = (sum(r[key] for r in results) / runs for key in ("solved", "tidy"))
    return f"{solved:.4g} ({tidy:.4g}) of {len(results) // runs}"


def ours(lab: Lab, studies: list[Study]) -> None:
    print("| Suite | Solved (tidy) | Missed in most seeds |\n| --- | --- | --- |")
    for study in studies:
        results = lab.ours(study)
        misses = Counter(r["name"] for r in results if not r.get("solved", True))
        missed = [name for name, count in misses.items() if 2 * count > len(lab.seeds)]
        print(f"| {study} | {score(results, len(lab.seeds))} | {' '.join(missed)} |", flush=True)


def peers(lab: Lab, engines: dict[str, str], studies: list[Study]) -> None:
    print("| Suite | Engine | Solved (tidy), seed 0 |\n| --- | --- | --- |")
    for study in studies:
        for label, engine in ({"symdistill": lab.program} | engines).items():
            print(
                f"| {study} | {label} | {score(lab.run(label, engine, study, 0), 1)} |", flush=True
            )


def parts(lab: Lab) -> None:
    """Takes one part away at a time. The solvers serve the easy laws, and the moves the others."""
    harder = []
    for study in CLEAN:
        results = lab.run("symdistill", lab.program, study, 0)
        names = "|".join(r["name"] for r in results if r["solved"] and r["seconds"] > 0.3)
        harder.append(replace(study, seconds=1, only=f"^({names})$"))
    without(lab, WITHOUT_SOLVERS, [replace(SRBENCH, seconds=0.05)], range(1, 2))
    without(lab, WITHOUT, harder, range(1, len(lab.seeds) + 1))


def without(lab: Lab, variants: dict[str, str], studies: list[Study], seeds: range) -> None:
    print(f"| Without | Solved (tidy) in {studies[0].seconds:g} s |\n| --- | --- |")
    for label, options in variants.items():
        engine = f"{lab.program} {options}"
        runs = (lab.run(f"without {label}", engine, own, seed) for own in studies for seed in seeds)
        print(f"| {label} | {score([r for run in runs for r in run], len(seeds))} |", flush=True)


def plot(lab: Lab, engines: dict[str, str], path: Path) -> None:
    """Ours stops when it is exact, so one run gives a curve. The peers use all their time."""
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "0"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    times = sorted(r["seconds"] for r in lab.ours(SRBENCH) if r["solved"])
    counts = [(index + 1) / len(lab.seeds) for index in range(len(times))]
    axes.step([*times, SRBENCH.seconds], [*counts, counts[-1]], where="post", label="symdistill")
    for (label, engine), marker in zip(engines.items(), "os^D", strict=False):
        solved = sum(r["solved"] for r in lab.run(label, engine, SRBENCH, 0))
        axes.plot([SRBENCH.seconds], [solved], marker, label=label)
    axes.set(xscale="log", ylim=(0, 130), xlabel="seconds on one thread")
    axes.set(ylabel="laws of srbench solved, of 130")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["ours", "noise", "peers", "parts", "plot"])
    parser.add_argument("program", help="the path of symdistill")
    parser.add_argument("results", type=Path, help="the folder to keep results in")
    parser.add_argument("--measured", type=Path, help="a folder of measured CSV tables")
    parser.add_argument("--srrs", help="the path of benches/srrs, once built, to add it as a peer")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()

    args.results.mkdir(parents=True, exist_ok=True)
    lab = Lab(args.results, args.program, range(args.seeds))
    engines = PEERS | ({"symbolic_regression": args.srrs} if args.srrs else {})
    measured = [Study(args.measured)] if args.measured else []
    match args.study:
        case "ours":
            ours(lab, STUDIES + measured)
        case "noise":
            ours(lab, NOISY)
        case "peers":
            peers(lab, engines, [SRBENCH, *measured])
        case "parts":
            parts(lab)
        case "plot":
            plot(lab, engines, args.results / "solved-against-time.svg")


if __name__ == "__main__":
    main()
