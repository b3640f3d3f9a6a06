"""Reads a suite file and makes each problem's training and test rows."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sympy
from scipy.integrate import solve_ivp

ROWS = 1000
ERRORS = ("even", "relative", "counting", "heavy", "wild")
SUITES = Path(__file__).parent.parent / "suites"

# For each of Strogatz's systems, the ranges that its trajectories start in.
STARTS = {
    "bacres": ((3, 10), (9, 14)),
    "barmag": ((4, 4.8), (0.2, 5)),
    "glider": ((2, 6), (-1.5, 2)),
    "lv": ((1, 8), (1, 3)),
    "predprey": ((4, 7), (8, 12)),
    "shearflow": ((-3, 3), (-1.5, 1.5)),
    "vdp": ((0, 1), (0, 1)),
}


@dataclass
class Problem:
    """Columns are shuffled and called x0, x1, ..., so names give nothing away."""

    name: str
    truth: sympy.Expr | None  # None for measured data
    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray  # free of added noise

    @property
    def symbols(self) -> list[sympy.Symbol]:
        return [sympy.Symbol(f"x{i}") for i in range(self.x_train.shape[1])]


def read_suite(path: Path) -> list[dict[str, str]]:
    """A .tsv file of laws, or a folder of measured tables whose last column is the target."""
    if path.is_dir():
        tables = sorted(path.glob("*.csv"))
        return [{"name": table.stem, "formula": "", "inputs": str(table)} for table in tables]
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def evaluate(formula: sympy.Expr, symbols: list[sympy.Symbol], x: np.ndarray) -> np.ndarray:
    """The formula's value on each row; NaN where it has no real value."""
    with np.errstate(all="ignore"):
        y = np.broadcast_to(sympy.lambdify(symbols, formula)(*x.T), len(x))
    return np.where(np.isreal(y), np.real(y), np.nan).astype(float)


def _sample(spec: str, rng: np.random.Generator, n: int) -> np.ndarray:
    """Draws from `name:low:high[:log][:int][:signed][:negative]`."""
    _, low, high, *flags = spec.split(":")
    if "log" in flags:
        values = np.exp(rng.uniform(np.log(float(low)), np.log(float(high)), n))
    else:
        values = rng.uniform(float(low), float(high), n)
    if "int" in flags:
        values = np.floor(values)
    if "signed" in flags:
        values *= rng.choice([-1, 1], n)
    return -values if "negative" in flags else values


def _trajectories(system: str, rng: np.random.Generator) -> np.ndarray:
    """Four trajectories of 100 points, 0.1 apart, under the system's two laws."""
    laws = {row["name"]: row["formula"] for row in read_suite(SUITES / "srbench.tsv")}
    rates = [sympy.sympify(laws[f"strogatz_{system}{part}"]) for part in (1, 2)]
    field = sympy.lambdify(["t", sympy.symbols("x y")], rates)
    times = np.arange(100) / 10
    starts = [[rng.uniform(*limits) for limits in STARTS[system]] for _ in range(4)]
    paths = [solve_ivp(field, (0, 10), start, t_eval=times, rtol=1e-8).y.T for start in starts]
    return np.vstack(paths)


def _errors(y: np.ndarray, kind: str, noise: float, rng: np.random.Generator) -> np.ndarray:
    """Even noise is Gaussian, its deviation `noise` times the target's RMS, as in SRBench."""
    rms = np.sqrt(np.mean(y**2))
    size = np.full(len(y), noise * rms)
    match kind:
        case "relative":
            size = noise * np.abs(y)
        case "counting":
            size = noise * np.sqrt(rms * np.abs(y))
        case "heavy":
            size /= np.sqrt(rng.chisquare(2, len(y)) / 2)
        case "wild":
            size[rng.random(len(y)) < 0.05] = 3 * rms
    return np.asarray(size * rng.standard_normal(len(y)))


def make(row: dict[str, str], noise: float, seed: int, errors: str, rows: int) -> Problem:
    """A law gets at most `rows` training rows, with errors of one of the kinds in `ERRORS`."""
    rng = np.random.default_rng([seed, zlib.crc32(row["name"].encode())])
    if not row["formula"]:
        x = rng.permutation(np.genfromtxt(row["inputs"], delimiter=",", skip_header=1))
        cut = len(x) * 3 // 4
        return Problem(row["name"], None, x[:cut, :-1], x[:cut, -1], x[cut:, :-1], x[cut:, -1])

    if row["inputs"].startswith("@"):
        names = ["x", "y"]
        x = rng.permutation(_trajectories(row["inputs"][1:], rng))
    else:
        specs = row["inputs"].split()
        names = [spec.split(":")[0] for spec in specs]
        x = np.column_stack([_sample(spec, rng, 8 * ROWS) for spec in specs])

    order = rng.permutation(len(names))
    x = x[:, order]
    symbols = [sympy.Symbol(f"x{i}") for i in range(len(names))]
    truth = sympy.sympify(
        row["formula"], locals={names[j]: symbols[i] for i, j in enumerate(order)}
    )
    y = evaluate(truth, symbols, x)
    usable = np.isfinite(y) & (np.abs(y) < 1e150)
    x, y = x[usable][: 2 * ROWS], y[usable][: 2 * ROWS]
    cut = ROWS if len(x) == 2 * ROWS else len(x) * 3 // 4
    kept = min(cut, rows)
    y_train = y[:kept] + _errors(y[:kept], errors, noise, rng)
    return Problem(row["name"], truth, x[:kept], y_train, x[cut:], y[cut:])
