#!/usr/bin/env python3
"""Times the evaluator against Operon's, and the command as threads, rows and columns grow."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent


def against_operon() -> None:
    """Runs the Rust benchmark, then has Operon evaluate the same expressions on the same rows."""
    import pyoperon

    with tempfile.TemporaryDirectory() as folder:
        cases = Path(folder, "cases.json")
        command = ["cargo", "bench", "-q", "-p", "benchmarks", "--bench", "evaluator", "--"]
        command += ["--save", str(cases)]
        subprocess.run(command, cwd=ROOT, check=True)
        saved = json.loads(cases.read_text())
    # Operon works in f32, on a view of this array.
    values = np.asfortranarray(np.array(saved["columns"], dtype=np.float32).T)
    data = pyoperon.Dataset(values)
    names = {variable.Name: variable.Hash for variable in data.Variables}
    rows, table = pyoperon.Range(0, data.Rows), pyoperon.DispatchTable()
    for label, case in saved["cases"].items():
        spaced = [re.sub(r"([*/()])", r" \1 ", text) for text in case["expressions"]]
        trees = [pyoperon.InfixParser.Parse(text, names) for text in spaced]
        firsts = [pyoperon.Evaluate(table, tree, data, rows)[0] for tree in trees]
        assert np.isclose(firsts, case["first_values"], rtol=1e-2).mean() > 0.9
        passes = []
        for _ in range(200):
            start = time.perf_counter()
            for tree in trees:
                pyoperon.Evaluate(table, tree, data, rows)
            passes.append(time.perf_counter() - start)
        rate = saved["nodes"] * len(trees) * data.Rows / min(passes)
        print(f"{label}: Operon {rate:.2e} node-rows/s, ratio {case['rate'] / rate:.1f}")


def write_table(path: Path, rows: int, columns: int, noise: float) -> Path:
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 4, (rows, columns))
    a, b, c = x[:, 0], x[:, columns // 2], x[:, -1]
    y = a * np.sin(1.7 * b) + 2.3 / c + noise * rng.standard_normal(rows)
    header = ",".join([*(f"x{i}" for i in range(columns)), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.17g", ",", header=header, comments="")
    return path


def fit(program: str, table: Path, options: str) -> tuple[float, float, str]:
    """The seconds and peak megabytes of the whole process, and how the search stopped."""
    command = [program, "fit", str(table), "--target", "y", "--json", *options.split()]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        stop = json.load(process.stdout)["stop"]
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss / 1024, stop


def median_seconds(program: str, table: Path, options: str, runs: int = 3) -> float:
    return statistics.median(fit(program, table, options)[0] for _ in range(runs))


def scaling(program: str, folder: Path) -> None:
    easy = folder / "easy.csv"
    x = np.random.default_rng(0).uniform(1, 5, (1000, 3))
    rows = np.column_stack([x, 0.37 * x[:, 0] * x[:, 1] ** 2 / x[:, 2]])
    np.savetxt(easy, rows, "%.17g", ",", header="a,b,c,y", comments="")
    print(f"easy law, one thread: {1000 * median_seconds(program, easy, '--threads 1', 21):.0f} ms")

    noisy = write_table(folder / "noisy.csv", 1000, 5, 0.05)
    one, two = (median_seconds(program, noisy, f"--rounds 30 --threads {n}", 5) for n in (1, 2))
    print(f"30 rounds: {one:.2f} s on one thread, {two:.2f} s on two, ratio {one / two:.2f}")
    seconds, _, stop = fit(program, noisy, "")
    print(f"1,000 noisy rows without a budget: {stop} after {seconds:.1f} s")

    seconds, _, stop = fit(program, write_table(folder / "wide.csv", 1000, 100, 0), "--threads 1")
    print(f"3 columns of 100, one thread: {stop} after {seconds:.1f} s")

    small, large = (write_table(folder / f"{n}.csv", n, 5, 0.05) for n in (10_000, 1_000_000))
    for rounds in (1, 10):
        few, many = (median_seconds(program, t, f"--rounds {rounds}") for t in (small, large))
        print(f"{rounds} round(s): 10⁴ rows {few:.2f} s, 10⁶ {many:.2f} s, ratio {many / few:.1f}")
    reading = median_seconds(program, large, "--max-seconds 0")
    limited = median_seconds(program, large, "--max-seconds 1")
    print(f"10⁶ rows: {reading:.2f} s with a limit of 0, {limited:.2f} s with a limit of 1 s")
    print(f"10⁶ rows, 48 MB as f64: at most {fit(program, large, '--rounds 10')[1]:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of symdistill")
    program = parser.parse_args().program
    against_operon()
    with tempfile.TemporaryDirectory() as folder:
        scaling(program, Path(folder))


if __name__ == "__main__":
    main()
