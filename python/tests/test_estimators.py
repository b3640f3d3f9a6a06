"""What the estimators take and give."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import symdistill
from symdistill import SymbolicClassifier, SymbolicRegressor, distill, fit_formula

T = np.linspace(0.1, 3, 40)
NOISE = np.random.default_rng(0).normal(size=40)
X, Y = pd.DataFrame({"t": T}), pd.Series(3 * np.exp(-1.2 * T) + 0.01 * NOISE, name="n")


def test_a_formula_has_the_constants_and_errors_of_least_squares():
    fitted = fit_formula("a*t + b", X, 2 * T + 1 + 0.1 * NOISE, sigma=0.1)
    values, covariance = np.polyfit(T, 2 * T + 1 + 0.1 * NOISE, 1, w=[10] * 40, cov="unscaled")
    constants = pd.DataFrame(fitted.front().constants[0]).set_index("name").loc[["a", "b"]]
    np.testing.assert_allclose(constants.value, values)
    np.testing.assert_allclose(constants.error, np.sqrt(np.diag(covariance)), rtol=1e-6)


def test_a_fit_can_be_read_in_every_way(tmp_path):
    fitted = SymbolicRegressor(rounds=2, islands=2).fit(X, Y)
    function = sympy.lambdify(sympy.Symbol("t"), fitted.sympy())
    np.testing.assert_allclose(function(T), fitted.predict(X), rtol=1e-12)
    np.testing.assert_allclose(function(T), 3 * np.exp(-1.2 * T), atol=0.02)
    front = fitted.front()
    assert list(front[front.chosen].text) == [fitted.export()]
    assert front[front.chosen].weight.sum() + fitted.alternatives().weight.sum() == pytest.approx(1)
    assert fitted.latex().startswith("n = ")
    assert fitted._repr_mimebundle_()["text/latex"] == f"$${fitted.latex()}$$"
    assert fitted.report(tmp_path / "n.html") == (tmp_path / "n.html").read_text()
    assert "Equations for n" in fitted.report()
    assert fitted.choose(1).export() == front.text[0]


def test_tables_are_dictionaries_without_pandas(monkeypatch):
    fitted = fit_formula("a*t/u", {"t": T, "u": 1 + T}, 2 * T / (1 + T))
    assert fitted.predict({"u": [4], "t": [6]}) == pytest.approx(3)
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert fitted.front()["target"] == ["y"]


def test_a_loss_may_be_a_formula():
    y = T * np.tile([1.0, 2.0], 20)
    fitted = fit_formula("a*t", X, y, loss="((prediction - y)/y)^2")
    # (a - 1)² + (a/2 - 1)² is least at 6/5.
    np.testing.assert_allclose(fitted.predict(X), 1.2 * T, rtol=1e-6)


def test_a_frame_may_have_labels_and_dates():
    days = pd.date_range("2024-03-01", periods=40, tz="UTC")
    frame = pd.DataFrame({"day": days, "site": pd.Categorical(["NA", "EU"] * 20)})
    y = 0.5 * np.arange(40) + np.tile([1.0, 4.0], 20)
    with pytest.warns(UserWarning, match="days since 2024-03-01") as notes:
        fitted = fit_formula("a*day + b[site]", frame, y)
    np.testing.assert_allclose(fitted.predict(frame[30:]), y[30:])
    assert notes[0].filename == __file__


def test_every_row_and_column_is_data_whatever_its_name_or_sum():
    frame = pd.DataFrame({"y": [1.0, 2.0, 4.0, 5.0, 12.0], "weights": [1.0, 3.0, 2.0, 1.0, 7.0]})
    fitted = fit_formula("a*y*weights", frame, 2 * frame.y * frame.weights, sample_weight=[1] * 5)
    assert "<dt>Rows</dt><dd>5</dd>" in fitted.report()
    np.testing.assert_allclose(fitted.predict(frame), 2 * frame.y * frame.weights)


def test_classes_keep_their_own_type_and_order():
    y = np.select([T < 1, T < 2], [10, 9], 100)
    fitted = SymbolicClassifier(rounds=1, islands=2).fit(X, y)
    np.testing.assert_array_equal(fitted.predict(X), y)
    np.testing.assert_array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], y)
    assert set(fitted.sympy()) == {"P(9)", "P(10)", "P(100)"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_seconds": -1}, "invalid value '-1' for 'max_seconds'"),
        ({"operators": ["+", "sine"]}, '"sine"'),
        ({"require": "u"}, '"u"'),
        ({"formula": "a*t", "template": "f(t)"}, "'formula' cannot be used with 'template'"),
        ({"operators": ["+", np.sin]}, "is a function, where a name or a formula"),
        ({"smooth_errors": "no"}, "smooth_errors is True or False"),
    ],
)
def test_a_wrong_setting_is_named_and_leaves_no_old_fit(settings, message):
    estimator = fit_formula("a*t", X, Y).set_params(**{"formula": None, **settings})
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="column 't' contains NaN"):
        SymbolicRegressor().fit(X.where(X < 2), Y)
    with pytest.raises(ValueError, match='row 1 of column "sigma"'):
        SymbolicRegressor().fit(X, Y, sigma=np.zeros(40))
    with pytest.raises(TypeError, match="no setting 'ordre'"):
        symdistill.dynamics(X, "t", ordre=2)
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(ValueError, match="model"):
        symdistill.load(tmp_path / "model.json")


def test_ctrl_c_keeps_the_front_that_progress_has_shown(monkeypatch):
    has_progress = threading.Event()

    class Terminal:
        def write(self, text):
            if "round" in text:
                has_progress.set()

        def flush(self):
            pass

    def interrupt():
        has_progress.wait()
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(sys, "stderr", Terminal())
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.warns(UserWarning, match="interrupted"):
        fitted = SymbolicRegressor(rounds=10**6, islands=2, verbose=True).fit(X, Y)
    assert fitted.summary()["stop"] == "cancelled"
    assert fitted.score(X, Y) > 0.9


def test_a_forked_process_can_search_after_its_parent_has():
    estimator = SymbolicRegressor(rounds=1, islands=2).fit(X, Y)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        again = pool.apply_async(estimator.fit, (X, Y)).get(timeout=300)
    assert again.export() == estimator.export()


def test_a_function_or_a_model_can_teach():
    rows = np.random.default_rng(2).uniform(1, 3, (200, 2))
    assert distill(lambda x: x[:, 0] / x[:, 1], rows, rounds=2).export() == "x0/x1"

    teacher = KNeighborsRegressor().fit(rows, rows[:, 0] * rows[:, 1])
    student = distill(teacher, rows, rounds=2, islands=2)
    assert student.predict([[10.0, 10.0]]) == pytest.approx(100, rel=0.05)

    judge = LogisticRegression().fit(rows, np.where(rows[:, 0] > rows[:, 1], "wide", "tall"))
    student = distill(judge, rows, rounds=1, islands=2)
    assert list(student.predict([[9.0, 1.0], [1.0, 9.0]])) == ["wide", "tall"]


def test_a_law_is_told_from_an_approximation_and_from_none():
    x = np.linspace(0.1, 3, 200)
    noise = np.random.default_rng(0).normal(size=200)
    targets = np.column_stack([2 * x + 0.1 * noise, np.i0(x), noise])
    model = SymbolicRegressor(rounds=6).fit(x[:, None], targets)
    assert list(model.verdict().values()) == ["law", "approximation", "none"]
    assert "pattern" in list(model.reason().values())[1]
    chosen = model.choose("100%").front()
    assert max(np.asarray(chosen["complexity"])[np.asarray(chosen["chosen"])]) == 1


def test_a_fit_gives_its_constants_quantities_rivals_and_figure(tmp_path):
    t = np.linspace(0, 10, 40)
    n = 12 * np.exp(-0.3 * t) + 0.1 * NOISE
    settings = {"quantity": {"half": "log(2)/k"}, "rival": ["line"]}
    fitted = fit_formula("A*exp(-k*t)", {"t": t}, n, **settings)
    params = fitted.params_.set_index("name")
    assert list(params.index) == ["A", "k", "half"]
    assert params.low["half"] < np.log(2) / 0.3 < params.high["half"]
    weights = {own["name"]: own["weight"] for own in fitted.summary()["outputs"][0]["rivals"]}
    assert weights == pytest.approx({"formula": 1, "line": 0})
    solved = fitted.solve({"y": [6.0]}, "t")
    assert solved.t_low[0] < np.log(2) / 0.3 < solved.t_high[0]
    assert fitted.plot(tmp_path / "n.svg") == (tmp_path / "n.svg").read_text()
    assert pickle.loads(pickle.dumps(fitted)).plot().startswith("<svg")


def test_texts_with_a_sign_are_limits():
    t = np.linspace(0, 20, 40)
    n = 12 * np.exp(-0.3 * t) * (1 + 0.05 * NOISE)
    shown = np.array([own if own > 0.5 else "<0.5" for own in n], dtype=object)
    with pytest.warns(UserWarning, match="limits"):
        fitted = fit_formula("A*exp(-k*t)", {"t": t}, shown)
    assert fitted.params_.value[1] == pytest.approx(0.3, rel=0.03)
