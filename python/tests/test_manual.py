"""The Python in the manual runs."""

import re
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_examples_run_in_order(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL):
        if "import torch" not in code or find_spec("torch"):
            exec(code, names)
    assert r"\text{period} = 365.18" in capsys.readouterr().out
    assert len(names["path"]) == 20
