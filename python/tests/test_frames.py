"""Columns as the libraries hand them over are read as the command reads a file's."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from symdistill import SymbolicClassifier, SymbolicRegressor, dynamics, fit_formula, load

X = np.arange(1.0, 13.0)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def slope(fitted):
    return fitted.summary()["outputs"][0]["best"]["constants"][0]["value"]


def test_predictions_keep_the_index_of_a_shuffled_frame(tmp_path):
    frame = pd.DataFrame({"x": X, "y": 2.5 * X + 1e-3 * np.sin(X**3)})
    fit_formula("a*x", frame[["x"]], frame.y).save(tmp_path / "model.json")
    model, shuffled = load(tmp_path / "model.json"), frame.sample(frac=1, random_state=0)
    shuffled["found"] = model.predict(shuffled).y
    shuffled["low"] = model.predict_interval(shuffled).y_low
    np.testing.assert_allclose(shuffled[["found", "low"]].T, [2.5 * shuffled.x] * 2, atol=0.01)


def test_no_column_of_a_frame_is_taken_for_a_row_number():
    frame = pd.DataFrame({"id": X, "z": 3 + np.sin(X)})
    assert SymbolicRegressor().fit(frame, 2 * frame.id * frame.z).export() == "2*id*z"


@pytest.mark.parametrize("kind", ["m8[ns]", "m8[s]", object])
def test_a_target_of_durations_is_in_seconds_and_may_have_gaps(kind):
    y = pd.Series(pd.to_timedelta(90 * X, unit="s")).where(X != 4).astype(kind)
    fitted = fit_formula("a*x0", X[:, None], y)
    assert (slope(fitted), fitted.score(X[:, None], y)) == pytest.approx((90, 1))


def test_a_target_of_dates_is_counted_from_the_first():
    y = np.datetime64("2024-03-01") + (3 * X).astype("m8[D]")
    with pytest.warns(UserWarning, match="days since 2024-03-04"):
        fitted = fit_formula("a*(x0 - 1)", X[:, None], y)
    assert (slope(fitted), fitted.score(X[5:, None], y[5:])) == pytest.approx((3, 1))


def test_masked_cells_are_missing():
    x, y = np.where(X == 3, -999, X), np.where(X == 5, 1e6, 2.5 * X)
    masked = np.ma.masked_equal(x[:, None], -999)
    with pytest.warns(UserWarning, match="2 row"):
        fitted = fit_formula("a*x0", masked, np.ma.masked_equal(y, 1e6), loss="squared")
    np.testing.assert_allclose(fitted.predict(masked), np.where(X == 3, np.nan, 2.5 * X))


def test_long_ids_of_groups_stay_apart():
    ids = 2**60 + np.arange(12) % 2
    fitted = fit_formula("a*x0", X[:, None], np.where(ids % 2, 5.0, 2.0) * X, groups=ids)
    np.testing.assert_allclose(fitted.predict([[1.0], [1.0]], groups=ids[:2]), [2, 5])


@pytest.mark.parametrize(
    "frame", [pa.table, pa.record_batch, lambda own: pd.DataFrame(own).convert_dtypes(), dict]
)
def test_nulls_leave_their_rows_out(frame):
    gap = pd.NA if frame is dict else None
    table = frame({"x": [gap, *X[1:]], "g": ["a", "b"] * 5 + ["a", gap]})
    y = np.where(np.arange(12) % 2, 5.0, 2.0) * X
    found = fit_formula("a[g]*x", table, y).predict(table)
    np.testing.assert_allclose(found, [np.nan, *y[1:-1], np.nan])


def test_a_missing_label_is_no_class():
    labels = pd.Series([pd.NA, *["low"] * 5, *["high"] * 6], dtype="string")
    fitted = SymbolicClassifier(rounds=1).fit(X[:, None], labels)
    assert list(fitted.classes_) == ["high", "low"]


def test_a_system_of_dates_is_simulated_at_dates():
    days = pd.date_range("2024-03-01", periods=12)
    record = pd.DataFrame({"day": days, "u": 1.0, "x": 2 + 8 * 0.5 ** (X - 1)})
    system = dynamics(record, time="day", formula={"x": "k*(2*u - x)"})
    for times in (days[[2, 4]], [dt.date(2024, 3, 3), dt.date(2024, 3, 5)], [2, 4]):
        path = system.simulate({"x": 6}, times, inputs=record)
        assert list(path.day) == list(times)
        np.testing.assert_allclose(path.x, [6, 3], rtol=1e-3)
    with pytest.raises(ValueError, match="durations"):
        system.simulate({"x": 6, "u": 1}, days - days[0])
