"""The estimators behave as scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from symdistill import SymbolicClassifier, SymbolicRegressor

QUICK = {"rounds": 1, "islands": 1, "population": 8, "generations": 1, "operators": "+,-,*"}
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "a weight says how precise a row is, while "
    "repeating a row adds evidence, which pays for a longer equation",
}


@parametrize_with_checks(
    [SymbolicRegressor(**QUICK), SymbolicClassifier(**QUICK)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_the_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier])
def test_a_grid_search_on_two_processes_finds_the_size_that_a_pipeline_needs(kind):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), columns=["a", "b"])
    y = X.a * X.b if kind is SymbolicRegressor else np.where(X.a * X.b > 0, "like", "unlike")
    scaler = StandardScaler(with_mean=False).set_output(transform="pandas")
    pipeline = make_pipeline(scaler, kind(rounds=2, islands=2, threads=1))
    size = f"{kind.__name__.lower()}__max_size"
    search = GridSearchCV(pipeline, {size: [1, 9]}, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {size: 9}
    assert search.best_score_ > 0.9
    assert "a*b" in search.best_estimator_[-1].export()
