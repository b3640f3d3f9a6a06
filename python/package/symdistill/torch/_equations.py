"""Equations as tensor operations."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

Steps = list[tuple[str, Any]]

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
        places = {name: place for place, name in enumerate(self.features)}
        y = torch.stack(
            [value(steps, own, x.to(own.dtype), places) for steps, own in pairs], dim=-1
        )
        if self.chain is not None:
            # Each front gives the chance of its class, if the row is of no earlier one.
            one = torch.ones_like(y[..., :1])
            reached = torch.cat([one, 1 - y], dim=-1).cumprod(dim=-1)
            y = torch.cat([reached * torch.cat([y, one], dim=-1), 0 * one], dim=-1)[..., self.chain]
        y = y if self.is_column else y.squeeze(-1)
        return y.to(x.dtype if x.is_floating_point() else y.dtype)


def value(steps: Steps, constants: Tensor, x: Tensor, places: Mapping[str, int]) -> Tensor:
    """One equation on `[..., features]`, where `places` has the feature of each name."""
    stack: list[Tensor] = []
    guard = _SlopeGuard()
    for step, detail in steps:
        if step == "column":
            node = x[..., places[detail]]
        elif step == "number":
            node = x.new_full(x.shape[:-1], detail)
        elif step == "constant":
            node = constants[detail].expand(x.shape[:-1])
        else:
            node = (PRIMITIVES.get(step) or getattr(torch, step))(*stack[-detail:])
            del stack[-detail:]
        if node.requires_grad:
            node.register_hook(guard.within)
        stack.append(node)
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
