"""Equations as a PyTorch module, and a PyTorch module as a teacher."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Steps = list[tuple[str, Any]]

BATCH_ROWS = 4096

# The other primitives have their name and their domain in PyTorch too.
PRIMITIVES: dict[str, Callable[..., Tensor]] = {
    "+": torch.add,
    "-": torch.sub,
    "*": torch.mul,
    "/": torch.div,
    "^": lambda a, b: (a**b).masked_fill(a.isnan() | b.isnan(), torch.nan),
    "step": lambda a: (a > 0).to(a.dtype).masked_fill(a.isnan(), torch.nan),
    "min": torch.minimum,
    "max": torch.maximum,
}


class SymbolicModule(nn.Module):
    """Takes `[..., features]`, and gives `[..., outputs]`, or `[...]` for a target that was flat.

    A classifier's outputs are the probabilities of its classes. It computes in the type of its
    `constants`, which starts as `float64`, and answers in that of a floating-point input.
    """

    def __init__(
        self,
        programs: Sequence[tuple[Steps, list[float]]],
        features: Sequence[str],
        chain: list[int] | None,
        is_column: bool,
    ) -> None:
        super().__init__()
        self.steps, self.features, self.chain = [own for own, _ in programs], list(features), chain
        self.is_column = is_column
        values = (torch.tensor(own, dtype=torch.float64) for _, own in programs)
        self.constants = nn.ParameterList(map(nn.Parameter, values))

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1:] != (len(self.features),):
            raise ValueError(f"expected a column for each of {self.features}, not {tuple(x.shape)}")
        pairs = zip(self.steps, self.constants, strict=True)
        y = torch.stack([self._value(steps, own, x.to(own.dtype)) for steps, own in pairs], dim=-1)
        if self.chain is not None:
            # Each front gives the chance of its class, if the row is of no earlier one.
            one = torch.ones_like(y[..., :1])
            reached = torch.cat([one, 1 - y], dim=-1).cumprod(dim=-1)
            y = torch.cat([reached * torch.cat([y, one], dim=-1), 0 * one], dim=-1)[..., self.chain]
        y = y if self.is_column else y.squeeze(-1)
        return y.to(x.dtype if x.is_floating_point() else y.dtype)

    def _value(self, steps: Steps, constants: Tensor, x: Tensor) -> Tensor:
        stack: list[Tensor] = []
        guard = _SlopeGuard()
        for step, detail in steps:
            if step == "column":
                value = x[..., self.features.index(detail)]
            elif step == "number":
                value = x.new_full(x.shape[:-1], detail)
            elif step == "constant":
                value = constants[detail].expand(x.shape[:-1])
            else:
                value = (PRIMITIVES.get(step) or getattr(torch, step))(*stack[-detail:])
                del stack[-detail:]
            if value.requires_grad:
                value.register_hook(guard.within)
            stack.append(value)
        result = stack[0].masked_fill(stack[0].isinf(), torch.nan)
        if result.requires_grad:
            result.register_hook(guard.from_above)
        return result


class _SlopeGuard:
    """A row without a finite slope, as at `sqrt(0)`, must not spoil that of the others.

    A gradient that is not finite when it arrives passes through, for a loss scaler to see.
    """

    arrived_finite: Tensor

    def from_above(self, gradient: Tensor) -> None:
        self.arrived_finite = gradient.isfinite()

    def within(self, gradient: Tensor) -> Tensor:
        return gradient.where(gradient.isfinite() | ~self.arrived_finite, 0.0)


def outputs(module: nn.Module, X: Any) -> Tensor:
    """The module's values with dropout off, on its own device and in its own precision."""
    rows = X if isinstance(X, Tensor) else torch.tensor(np.asarray(X, dtype=np.float64))
    weights = (own for own in (*module.parameters(), *module.buffers()) if own.is_floating_point())
    like, modes = next(weights, rows), [(own, own.training) for own in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            return torch.cat([module(batch.to(like)).cpu() for batch in rows.split(BATCH_ROWS)])
    finally:
        for own, is_training in modes:
            own.training = is_training
