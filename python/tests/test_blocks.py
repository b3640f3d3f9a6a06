"""Blocks of a PyTorch model: recorded, pruned, distilled, swapped, tuned and saved."""

import copy
import io

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from symdistill import distill
from symdistill.torch import compose, tune, wrap


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Spring(nn.Module):
    def forward(self, position, stiffness, scale=1.0):
        return -scale * stiffness[..., None] * position, position.square().sum(-1)


class Springs(nn.Module):
    def __init__(self):
        super().__init__()
        self.spring = Spring()

    def forward(self, x, k):
        force, energy = self.spring(x, stiffness=k, scale=2.0)
        return force.sum(-1) + energy


def mlp(*widths, activation=nn.Tanh):
    pairs = zip(widths, widths[1:], strict=False)
    return nn.Sequential(*[own for pair in pairs for own in (nn.Linear(*pair), activation())][:-1])


def reloaded(model, fresh):
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    fresh.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    return fresh


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_a_block_with_two_arguments_and_two_results_is_recorded_from_a_loader_and_swapped():
    model, x, k = Springs(), torch.randn(40, 5, 2), 1 + torch.rand(40, 5)
    loader = DataLoader(TensorDataset(x, k, torch.zeros(40)), batch_size=13)
    block = wrap(model, "spring", inputs=["a", "b", "k"])
    assert block.distill(loader, rounds=3).verdict == "law"
    assert block.export().splitlines() == ["-2*a*k", "-2*b*k", "a^2 + b^2"]

    far, expected = (9 * x[:3, None], k[:3, None]), Springs()(9 * x[:3, None], k[:3, None])
    block.use_equations()
    torch.testing.assert_close(model(*far), expected)
    with pytest.raises(ValueError, match="recorded with scale=2.0"):
        block(x, k, scale=3.0)
    with pytest.raises(ValueError, match="expected 2 features"):
        block(x[..., :1], k, scale=2.0)


@pytest.mark.parametrize(
    "block",
    [
        nn.Conv1d(4, 4, 3, padding=1),
        Function(lambda x: x - x.mean(0)),
        Function(lambda x: x.cumsum(1)),
    ],
)
def test_a_block_that_mixes_rows_is_refused(block):
    with pytest.raises(ValueError, match="mixes rows"):
        wrap(block).distill(torch.randn(6, 4, 3), rounds=1)


def test_pruning_follows_its_schedule_keeps_what_varies_most_and_resumes_from_a_checkpoint():
    def fresh():
        model = nn.Sequential(Function(lambda x: x * torch.arange(32.0)))
        return model, wrap(model, "0", prune_to=2, steps=200)

    (model, block), x, counts = fresh(), torch.randn(50, 1), []
    for step in range(100):
        if step == 30:
            model = reloaded(model, fresh()[0])
            block = model[0]
        block.prune(x)
        counts.append(len(block.active_outputs))
    assert [counts[step - 1] for step in (1, 11, 26, 51, 76, 99)] == [31, 23, 14, 7, 3, 2]
    assert model(torch.ones(1, 1)).tolist() == [[0] * 30 + [30, 31]]


def test_a_wide_block_gets_projections_which_are_tuned_saved_and_exported():
    def fresh():
        return nn.Sequential(mlp(40, 3, 20), nn.Linear(20, 1))

    model, x = fresh(), 3 * torch.randn(1500, 40)
    plain, before = model.state_dict(), model(x)
    block = wrap(model, "0")
    assert block.distill(x, rounds=1).fidelity.r_squared > 0.98
    assert set(plain) < set(model.state_dict())
    block.use_equations()
    first, last = tune(model, x, steps=30)
    assert last < first < 0.05 * before.var() and model[1].weight.grad is None

    other = fresh()
    wrap(other, "0")
    for same in (reloaded(model, other), copy.deepcopy(model)):
        assert same[0].uses_equations and torch.equal(same(x), model(x))
    exported = {}
    exec(block.export("numpy"), exported)
    np.testing.assert_allclose(exported["forward"](x.numpy()), block(x).detach(), atol=1e-4)
    block.use_network()
    assert torch.equal(model(x), before)
    other.load_state_dict(plain)
    assert not other[0].uses_equations and torch.equal(other(x), before)


def test_an_ordinary_optimiser_tunes_a_tiny_constant_safely():
    block, x = wrap(Function(lambda x: 7.3e-9 * x**2)), 1e4 * (1 + torch.rand(200, 1))
    block.distill(x, rounds=2)
    optimiser = torch.optim.Adam(block.use_equations().parameters(), lr=1e-2)
    for _ in range(200):
        optimiser.zero_grad()
        (block(x) - 8e-9 * x**2).square().mean().backward()
        optimiser.step()
    assert block.model().export(digits=2) == "8e-9*x0^2"


def test_logits_are_distilled_for_their_classes():
    block, x = wrap(nn.Linear(2, 3)), 5 * torch.randn(600, 2)
    classes, (model, fidelity, _) = block(x).argmax(1), block.distill(x, classes=True, rounds=2)
    assert fidelity.agreement == 1 and len(model.export().splitlines()) == 2
    assert torch.equal(block.use_equations()(x).argmax(1), classes)
    with pytest.raises(ValueError, match="probabilities"):
        tune(block, x)


def test_a_bottleneck_is_unmixed():
    def mixed(x):
        return torch.stack([x[:, 0] * x[:, 1], x[:, 2].sin()], 1) @ torch.tensor(
            [[2.1, -0.7], [0.6, 1.3]]
        )

    block = wrap(Function(mixed))
    model, fidelity, _ = block.distill(2 * torch.randn(300, 3), projection="unmixed", rounds=5)
    assert fidelity.r_squared > 0.9999
    assert sorted(len(own.free_symbols) for own in model.sympy().values()) == [1, 2]


def test_blocks_compose():
    model = nn.Sequential(Function(lambda x: x.exp()), Function(lambda x: 3 * x * x))
    blocks, x = [wrap(model, name) for name in "01"], torch.rand(100, 1)
    for block in blocks:
        block.distill(x, rounds=2)
    assert compose(blocks).export() == "3*exp(2*x0)"
    assert compose(blocks, x, 2.71 * (2 * x).exp()).export(digits=5) == "2.71*exp(2*x0)"


def test_mistakes_are_named():
    layer = nn.Linear(2, 2)
    for attempt, words in [
        (lambda: wrap(mlp(2, 2), "head"), "no block 'head'"),
        (lambda: wrap(nn.Sequential(layer, layer), "0"), "in the model twice"),
        (lambda: wrap(layer).use_equations(), "not been distilled"),
        (lambda: wrap(layer).distill([]), "never gave the block a row"),
        (lambda: wrap(layer, prune_to=3, steps=9).prune(torch.ones(4, 2)), "cannot prune to 3"),
        (lambda: wrap(layer, inputs=["a"]).distill(torch.ones(4, 2)), "expected 1 features"),
        (lambda: wrap(Function(lambda x: x[:2])).distill(torch.ones(4, 2)), "a row for each row"),
    ]:
        with pytest.raises(ValueError, match=words):
            attempt()


def test_a_teacher_may_look_up_integers_give_a_tuple_or_end_in_a_squeeze():
    table = nn.Embedding.from_pretrained(torch.arange(50.0)[:, None] ** 2)
    assert distill(table, torch.arange(50), rounds=1).export() == "x0^2"
    x = torch.rand(4097, 2)
    assert distill(Function(lambda x: (x[:, 0], 2 * x[:, 1:])), x, rounds=1).export() == "x0\n2*x1"
    squeezed = distill(Function(lambda x: x.prod(1, keepdim=True).squeeze()), x, rounds=1)
    assert squeezed.export() == "x0*x1" and squeezed.to_torch()(x).shape == (4097,)
    assert (
        distill(Springs(), (torch.randn(30, 3, 1), torch.rand(30, 3)), rounds=3).verdict() == "law"
    )
    with pytest.warns(UserWarning, match="needs projections"):
        distill(nn.Linear(33, 1), torch.rand(40, 33), rounds=0)


def test_a_mode_is_restored_through_the_modules_own_train():
    class Merging(nn.Linear):
        def train(self, mode=True):
            self.is_merged = not mode
            return super().train(mode)

    model = nn.Sequential(Merging(1, 1), nn.Dropout().eval())
    distill(model, torch.rand(20, 1), rounds=0)
    assert not model[0].is_merged and model.training and not model[1].training


def test_a_transformer_layer_runs_the_equations_when_it_is_served():
    layer = nn.TransformerEncoderLayer(4, 2, 2, batch_first=True).eval()
    x = torch.randn(20, 10, 4)
    block = wrap(layer, "linear2")
    block.distill(x, rounds=1)
    block.use_equations()
    with torch.no_grad():
        block.symbolic_equations.steps += 1
        served = layer(x)
    assert torch.allclose(served, layer(x), atol=1e-5)


def test_a_partial_load_keeps_the_equations_and_attributes_reach_the_block():
    model = nn.Sequential(nn.Sequential(nn.Linear(2, 2)), nn.Linear(2, 1))
    body, head = wrap(model, "0"), wrap(model, "1")
    head.distill(torch.randn(100, 2), rounds=1)
    head.use_equations()
    model.load_state_dict({"1.bias": torch.zeros(1)}, strict=False)
    assert head.uses_equations and head.bias.item() == 0

    head.weight = tied = nn.Parameter(torch.ones(1, 2))
    assert head.block.weight is tied and body[0] is body.block[0]


def test_an_argument_that_had_its_default_cannot_change_after_the_swap():
    block, (x, k) = wrap(Spring()), (torch.rand(100, 1), torch.rand(100))
    block.distill((x, k), rounds=1)
    block.use_equations()
    assert torch.allclose(block(x, k, scale=1.0)[0], -k[:, None] * x, atol=1e-5)
    with pytest.raises(ValueError, match="recorded with scale=1.0"):
        block(x, k, scale=3.0)


def test_an_offset_does_not_hide_that_a_block_mixes_rows():
    with pytest.raises(ValueError, match="mixes rows"):
        wrap(Function(lambda x: x - x.mean(0) + 1000)).distill(torch.rand(100, 1), rounds=1)
