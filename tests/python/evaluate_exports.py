"""Evaluates exported equations in their own language, and prints one value a line.

Usage: evaluate_exports.py sympy|lambdify|numpy|excel CASES.json
"""

import json
import sys
from pathlib import Path
from typing import Any

import ironcalc
import sympy


def with_sympy(code: str, names: list[str], row: list[float]) -> float:
    values = {sympy.Symbol(name): sympy.Rational(x) for name, x in zip(names, row, strict=True)}
    return float(sympy.sympify(code).subs(values).evalf(30))


def with_lambdify(code: str, names: list[str], row: list[float]) -> float:
    symbols = [sympy.Symbol(name) for name in names]
    return float(sympy.lambdify(symbols, sympy.sympify(code), "numpy")(*row))


def with_numpy(code: str, _names: list[str], row: list[float]) -> float:
    module: dict[str, Any] = {}
    exec(code, module)
    *_, function = module.values()
    return float(function(*row))


def with_excel(code: str, cells: list[str], row: list[float]) -> float:
    book = ironcalc.create("book", "en", "UTC")
    for cell, value in zip(cells, row, strict=True):
        book.set_user_input(0, 2, ironcalc.column_number_from_name(cell.rstrip("2")), str(value))
    book.set_user_input(0, 1, 1, code)
    book.evaluate()
    return float(str(book.get_cell_value(0, 1, 1)).replace("#N/A", "nan"))


def main() -> None:
    language, cases = sys.argv[1:]
    evaluate = {
        "sympy": with_sympy,
        "lambdify": with_lambdify,
        "numpy": with_numpy,
        "excel": with_excel,
    }[language]
    for case in json.loads(Path(cases).read_text(encoding="utf-8")):
        for row in case["rows"]:
            print(evaluate(case["code"], case["names"], row))


if __name__ == "__main__":
    main()
