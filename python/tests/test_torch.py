"""Equations as modules, and modules as teachers."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from symdistill import SymbolicClassifier, distill, fit_formula, load

T = np.linspace(0, 3, 40)
UNARY = "sqrt exp log sin cos tan tanh asin acos atan abs step bump -".split()
BUMP = ["bump(x) = 1/(0.5 + x^2)"]
BINARY = ["a + b", "a - b", "a*b", "1/(a/b)", "a^b", "log(a)^b", "min(a, b)", "max(log(a), b)"]


@pytest.mark.parametrize("text", [f"exp({name}(1.0*a))" for name in UNARY] + BINARY)
def test_every_primitive_has_the_value_and_the_domain_of_predict(text, tmp_path):
    member = {"equation": text, "complexity": 1, "loss": 1.0, "description_length": 1.0}
    output = {"name": "y", "floor": 0.0, "chosen": 1, "front": [member]}
    file = {"format": "symdistill-model", "version": 2, "inputs": ["a", "b"], "operators": BUMP}
    (tmp_path / "model.json").write_text(json.dumps({**file, "outputs": [output]}))
    model, values = load(tmp_path / "model.json"), [-800.0, -2.0, -0.5, 0.0, 0.5, 1.0, 3.0, 800.0]
    rows = pd.DataFrame([(a, b) for a in values for b in values], columns=["a", "b"])
    found = model.to_torch()(torch.tensor(rows.to_numpy())).detach()
    np.testing.assert_allclose(found, model.predict(rows).y, rtol=1e-12)


def test_constants_are_trained_and_read_back():
    X = pd.DataFrame({"unused": 1 - T, "t": T})
    fitted = fit_formula("sqrt(a*u) + b", X, np.sqrt(5 * T) + 1, derive={"u": "2.5*t"})
    module, x = fitted.to_torch(), torch.tensor(X.to_numpy())
    np.testing.assert_allclose(module(x).detach(), fitted.predict(X), rtol=1e-12)
    assert module(x.float()).dtype == torch.float32

    wanted, optimiser = np.sqrt(7 * T) - 2, torch.optim.LBFGS(module.parameters(), max_iter=100)

    def loss():
        optimiser.zero_grad()
        value = (module(x) - torch.tensor(wanted)).square().mean()
        value.backward()
        return value

    optimiser.step(loss)
    np.testing.assert_allclose(fitted.from_torch(module).predict(X), wanted, atol=1e-3)
    with pytest.raises(ValueError, match="other equations"):
        fit_formula("a*t", X, T).from_torch(module)


def test_a_classifier_gives_the_probabilities_of_its_classes():
    X, y = T[:, None], np.select([T < 1, T < 2], [10, 9], 100)
    fitted = SymbolicClassifier(rounds=1, islands=2).fit(X, y)
    found = fitted.to_torch()(torch.tensor(X)).detach()
    np.testing.assert_allclose(found, fitted.predict_proba(X), atol=1e-12)


def test_a_module_teaches_with_its_dropout_off_and_is_left_as_it_was():
    torch.manual_seed(0)
    teacher = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(2, 2))
    x = torch.rand(100, 2, requires_grad=True)
    student = distill(teacher, x, rounds=2, islands=2)
    assert teacher[0].training
    far = 10 * torch.rand(5, 2)
    torch.testing.assert_close(student.to_torch()(far), teacher.eval()(far), atol=1e-3, rtol=0)


def test_a_module_has_the_shape_of_its_teacher():
    teacher, x = torch.nn.Linear(2, 1), torch.rand(50, 2)
    assert distill(teacher, x, rounds=1).to_torch()(x).shape == (50, 1)
    assert distill(lambda own: own.sum(dim=1), x, rounds=1).to_torch()(x).shape == (50,)


def test_an_infinite_gradient_from_above_passes_through():
    module = fit_formula("sqrt(a*x0)", T[:, None], np.sqrt(5 * T)).to_torch()
    for scale, is_finite in [(1.0, True), (torch.inf, False)]:
        module.zero_grad()
        (scale * module(torch.tensor(T[:, None]))).sum().backward()
        assert module.constants[0].grad.isfinite().all() == is_finite
