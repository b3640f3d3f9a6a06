"""The Python in the manual runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(monkeypatch):
    """Runs a page's examples in order, and gives their names."""
    monkeypatch.chdir(ROOT)

    def run(page):
        names = {}
        for code in re.findall(r"```python\n(.*?)```", Path(page).read_text(), re.DOTALL):
            exec(code, names)
        return names

    return run


def test_the_examples_run_in_order(run, capsys):
    assert len(run("docs/python.md")["path"]) == 20
    assert r"\text{period} = 365.18" in capsys.readouterr().out


def test_the_tutorial_prunes_a_model_and_gives_its_law(run, capsys):
    names = run("docs/tutorials/pytorch.md")
    assert len(names["blocks"][0].active_outputs) == 2
    assert capsys.readouterr().out.splitlines()[-1] == "2.5*x0^2 - 1.3*sin(x4)"
