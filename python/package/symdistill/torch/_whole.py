"""What is done with several blocks at once: tuning a model, and composing its blocks."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, isfinite
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .. import _native
from .._model import Model
from .._options import errors_in_keywords, search_words
from .._search import Found, watched
from ._block import Symbolic
from ._passes import evaluating, passes
from ._recorder import numbers

# Adam's first rate, which falls to 0.
RATE = 3e-3


def tune(
    model: nn.Module, data: Any, steps: int = 100, output: Callable[[Any], Tensor] | None = None
) -> tuple[float, float]:
    """Tunes the swapped blocks, until the model gives what it does with their networks.

    It returns the mean squared difference, before and after. Each step runs all of `data` with
    dropout off. The best step is kept, so the model gets no worse on it, and no other weight
    changes. `output` takes what is to be compared from the model's result.
    """
    blocks = [own for own in model.modules() if isinstance(own, Symbolic) and own.uses_equations]
    if not blocks:
        raise ValueError("no block of the model uses its equations")
    if output is None and any(own._has_classes for own in blocks):
        raise ValueError("swapped logits are shifted, so give an output that makes probabilities")
    parameters = [own for block in blocks for own in block._distilled().parameters()]
    runs, read = list(passes(model, data)), output or _values
    with evaluating(model):
        try:
            for block in blocks:
                block.use_network()
            with torch.no_grad():
                expected = [read(run()) for run in runs]
        finally:
            for block in blocks:
                block.use_equations()
        count = sum(own.numel() for own in expected)

        def loss() -> float:
            total = 0.0
            for run, wanted in zip(runs, expected, strict=True):
                with torch.enable_grad():
                    error = (read(run()).float() - wanted).square().sum() / count
                    if error.requires_grad:
                        error.backward(inputs=parameters)
                total += error.item()
            return total

        return _lowered(loss, parameters, steps)


def _lowered(
    loss: Callable[[], float], parameters: list[nn.Parameter], steps: int
) -> tuple[float, float]:
    """`loss` also adds its gradient to the parameters."""
    optimiser = torch.optim.Adam(parameters, eps=1e-12)
    were_trained = [own.requires_grad for own in parameters]
    best, losses = [own.detach().clone() for own in parameters], list[float]()
    try:
        for own in parameters:
            own.requires_grad_()
        for step in range(steps + 1):
            optimiser.zero_grad()
            if not isfinite(now := loss()):
                break
            if now < min(losses, default=inf):
                best = [own.detach().clone() for own in parameters]
            losses.append(now)
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / max(steps, 1))
            optimiser.step()
    finally:
        optimiser.zero_grad()
        for own, values, was_trained in zip(parameters, best, were_trained, strict=True):
            own.requires_grad_(was_trained).detach().copy_(values)
    if not losses:
        raise ValueError("a model to tune must give finite values")
    return losses[0], min(losses)


def _values(result: Any) -> Tensor:
    """All the floating-point tensors at the top of a result."""
    parts = result.values() if isinstance(result, Mapping) else result
    parts = [parts] if isinstance(parts, Tensor) else parts
    return torch.cat(
        [own.flatten() for own in parts if isinstance(own, Tensor) and own.is_floating_point()]
    )


def compose(blocks: Sequence[Symbolic], X: Any = None, y: Any = None, **settings: Any) -> Model:
    """Distilled blocks, of which each feeds the next, as one formula for each final output.

    With the first block's inputs and the real targets, the formula is fitted and trimmed on those.
    That also tries the other members of each front, since a network's errors can hide which form is
    right.
    """
    if (X is None) != (y is None):
        raise ValueError("a refit needs both X and y")
    formulas, rows = [own._distilled().formulas() for own in blocks], None
    if X is not None:
        inputs, targets = (
            own if isinstance(own, Tensor) else torch.tensor(np.asarray(own)) for own in (X, y)
        )
        inputs = inputs.reshape(-1, inputs.shape[-1])
        rows = [numbers(inputs), numbers(targets.reshape(len(inputs), -1))]
    call, options = _native.Call([]), search_words(settings)
    with errors_in_keywords():
        engine = watched(call, lambda: _native.compose(formulas, rows, call, options), False)
    return Model(Found(engine, engine.inputs()))
