"""Python and the command are one program."""

import ast
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DATA

import symdistill
from symdistill import SymbolicClassifier, SymbolicRegressor


def rows():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"t": rng.uniform(0.5, 4, 60), "flow rate": rng.uniform(1, 2, 60)})
    frame["site"] = np.tile(["north", "south"], 30)
    frame["error"] = rng.uniform(0.01, 0.03, 60)
    height = np.where(frame.site == "north", 2.0, 3.5)
    frame["v"] = height * np.exp(-0.7 * frame.t) + frame.error * rng.normal(size=60)
    frame["phase"] = np.select([frame.t < 1.5, frame.t < 3], ["early", "middle"], "late")
    return frame


def test_both_find_keplers_law(planets, command):
    printed = json.loads(command("fit", DATA / "planets.csv", "--target", "period", "--json"))
    law = SymbolicRegressor().fit(planets[["distance", "eccentricity"]], planets.period)
    assert law.export() == printed["outputs"][0]["best"]["text"]
    far = pd.DataFrame({"distance": [100.0], "eccentricity": [0.3]})
    assert law.predict(far) == pytest.approx(365_250, rel=1e-3)


def test_the_same_rows_seed_and_rounds_give_the_same_model_file(tmp_path, command):
    frame = rows()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    line = (
        "fit rows.csv --target v --sigma error --by site --seed 5 --rounds 2 --islands 2 "
        "--operators +,*,exp --define bump(x)=1/(1+x^2) --cost exp=2 --nest exp:exp=0 "
        "--range=-1,inf --validate 0.2 --output command.json --json"
    )
    printed = json.loads(command(*line.split()))
    estimator = SymbolicRegressor(
        random_state=5,
        rounds=2,
        islands=2,
        operators=["+", "*", "exp"],
        define={"bump(x)": "1/(1+x^2)"},
        cost={"exp": 2},
        nest={("exp", "exp"): 0},
        range=(-1, np.inf),
        validate=0.2,
    )
    X = frame[["t", "flow rate"]]
    estimator.fit(X, frame.v, sigma=frame.error, groups=frame.site)
    estimator.save(tmp_path / "python.json")
    ours, theirs = ((tmp_path / name).read_text() for name in ("python.json", "command.json"))
    assert ours == theirs

    front = printed["outputs"][0]["front"]
    assert len(front) > 2
    assert list(estimator.front().loss) == [member["loss"] for member in front]
    text = command("predict", "command.json", "rows.csv", "--interval", 0.9)
    expected = pd.read_csv(io.StringIO(text), dtype=str).map(float)
    low, high = estimator.predict_interval(X, 0.9, groups=frame.site)
    found = np.column_stack([estimator.predict(X, groups=frame.site), low, high])
    np.testing.assert_array_equal(found, expected)
    loaded = symdistill.load(tmp_path / "command.json")
    pd.testing.assert_frame_equal(
        loaded.predict(frame).join(loaded.predict_interval(frame, 0.9)), expected
    )


def test_the_command_reads_a_pickled_classifier(tmp_path, command):
    frame = rows()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    fitted = SymbolicClassifier(rounds=1, islands=2).fit(frame[["t"]], frame.phase)
    pickle.loads(pickle.dumps(fitted)).save(tmp_path / "model.json")
    printed = pd.read_csv(io.StringIO(command("predict", "model.json", "rows.csv")))
    assert list(printed.phase) == list(fitted.predict(frame[["t"]])) == list(frame.phase)
    np.testing.assert_allclose(printed.iloc[:, 1:], fitted.predict_proba(frame[["t"]]), atol=1e-15)


def test_dynamics_fits_and_simulates_a_given_system(tmp_path, command):
    t = np.linspace(0, 4, 30)
    frame = pd.DataFrame({"t": t, "n": 5 * np.exp(-0.8 * t) + 0.01 * np.cos(37 * t)})
    frame.loc[7, "n"] = np.nan
    frame.to_csv(tmp_path / "decay.csv", index=False)
    printed = json.loads(command(*"dynamics decay.csv --time t --formula n=-k*n --json".split()))
    model = symdistill.dynamics(frame, "t", formula={"n": "-k*n"})
    assert model.summary()["outputs"] == printed["outputs"]
    path = model.simulate({"n": 1.0}, [0, 1, 2])
    np.testing.assert_allclose(path.n, np.exp(-0.8 * path.t), rtol=0.01)
    assert repr(model).startswith("dn/dt = -0.")


def test_the_command_starts_without_numpy_and_gives_its_exit_code():
    line = [sys.executable, "-X", "importtime", "-m", "symdistill", "fit", "none.csv", "--target=y"]
    ended = subprocess.run(line, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "error: none.csv" in ended.stderr
    assert "numpy" not in ended.stderr


def test_the_stub_has_a_type_for_each_option_of_the_command():
    stub = ast.parse(Path(symdistill.__file__).with_name("_settings.pyi").read_text())
    typed = {field.target.id for field in stub.body[-1].body}
    assert typed == set(SymbolicRegressor().get_params()), "bring _settings.pyi up to date"
