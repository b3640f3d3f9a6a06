import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "examples" / "data"

# A shell ignores Ctrl-C in a background job, and the tests that press it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def planets():
    return pd.read_csv(DATA / "planets.csv")


@pytest.fixture
def command(tmp_path):
    """Runs the wheel's command in the test's folder, and gives what it prints."""

    def run(*words):
        line = [sys.executable, "-m", "symdistill", *map(str, words)]
        return subprocess.run(
            line, cwd=tmp_path, check=True, stdout=subprocess.PIPE
        ).stdout.decode()

    return run
