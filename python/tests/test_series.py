"""Records in time: lags, delays, and a test on another record."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from symdistill import SymbolicRegressor, dynamics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_an_estimator_with_lags_forecasts():
    years = pd.DataFrame({"year": range(2000, 2012), "n": 3 * 1.5 ** np.arange(12) - 2})
    fitted = SymbolicRegressor(formula="a*lag(n) + b").fit(years[["year"]], years.n)
    ahead = fitted.forecast({"year": [2030, 2031, 2032], "n": [2, np.nan, np.nan]})
    np.testing.assert_allclose(ahead[["n", "n_low", "n_high"]][1:], [[4] * 3, [7] * 3], rtol=1e-5)


def test_a_system_with_a_dead_time_is_replayed():
    record = pd.read_csv(Path(__file__).parents[2] / "symdistill/tests/files/heater.csv")
    rate = {"T": "(k*u(t - lag) + room - T)/tau"}
    system = dynamics(record, time="t", formula=rate, from_={"T": 21})
    assert system.params_.set_index("name").value["lag"] == pytest.approx(15, abs=0.15)
    path = system.replay(record, level=0.95)
    assert 0.92 < record["T"].between(path.T_low, path.T_high).mean() < 0.98
