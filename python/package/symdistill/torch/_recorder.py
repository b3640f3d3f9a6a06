"""Collects the rows that go into a module and come out of it."""

from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._columns import Numbers
from ._layout import Arguments, Layout, Setting
from ._passes import POSITIONAL, evaluating, parameters, passes

BATCH_ROWS = 4096
# The rows of a batch that are run again in other company.
RETRIED_ROWS = 8


class Signature:
    """Names the arguments of a module's calls, so that their order and their way do not matter."""

    def __init__(self, module: nn.Module) -> None:
        self.names = [own.name for own in parameters(module) if own.kind in POSITIONAL]
        self.defaults = {
            own.name: own.default
            for own in parameters(module)
            if isinstance(own.default, Setting) and own.kind != own.POSITIONAL_ONLY
        }

    def named(self, args: tuple[Any, ...], kwargs: Arguments) -> dict[str, Any]:
        names = [*self.names, *map(str, range(len(self.names), len(args)))]
        named = {**self.defaults, **dict(zip(names, args, strict=False)), **kwargs}
        return {name: named[name] for name in dict.fromkeys([*names, *named]) if name in named}


class Recorder:
    """Beyond `most` rows, it keeps a uniform sample."""

    layout: Layout

    def __init__(self, module: nn.Module, most: int | None, checks_rows: bool = True) -> None:
        self._module, self._signature, self._most = module, Signature(module), most
        self._is_checked = not checks_rows
        self._kept: list[Tensor] = []
        self._random = torch.Generator().manual_seed(0)

    def run(self, model: nn.Module, data: Any) -> tuple[Numbers, Numbers]:
        """The inputs and the outputs of every call, while the model runs with dropout off."""
        hook = self._module.register_forward_hook(self._add, with_kwargs=True)
        # The module may change its arguments in place.
        before = self._module.register_forward_pre_hook(self._copy, with_kwargs=True)
        try:
            with evaluating(model), torch.no_grad():
                for run in passes(model, data):
                    run()
        finally:
            hook.remove()
            before.remove()
        if not self._kept:
            raise ValueError("the forward pass never gave the block a row")
        rows = self._sample()[:, 1:].numpy()
        inputs, outputs = np.hsplit(rows, [self.layout.widths[0]])
        return inputs, outputs

    def ask(self, rows: Numbers) -> Numbers | None:
        """What the module gives for other rows. Integers cannot be asked about."""
        tensors = [self._arguments[name] for name in self.layout.inputs]
        if not len(rows) or not all(own.is_floating_point() for own in tensors):
            return None
        ones = [1] * (len(self.layout.leading(self._arguments)) - 1)
        with evaluating(self._module), torch.no_grad():
            batches = torch.from_numpy(rows).split(BATCH_ROWS)
            return numbers(torch.cat([self._again(own, [len(own), *ones]) for own in batches]))

    def _copy(self, _: nn.Module, args: tuple[Any, ...], kwargs: Arguments) -> None:
        named = self._signature.named(args, kwargs).items()
        self._arguments = {
            name: own.clone() if isinstance(own, Tensor) else own for name, own in named
        }
        self._positional = len(args)

    def _add(self, _: nn.Module, args: tuple[Any, ...], kwargs: Arguments, result: Any) -> None:
        if not hasattr(self, "layout"):
            self.layout = Layout.of(self._arguments, result)
        x, y = self.layout.input_rows(self._arguments), self.layout.output_rows(result)
        if y.shape != (len(x), self.layout.widths[1]):
            raise ValueError(f"the block turned {len(x)} rows into {tuple(y.shape)} values")
        if not self._is_checked and len(x) > 1:
            self._check(x, y)
        if len(x):
            # The rows with the lowest keys are a uniform sample.
            keys = torch.rand(len(x), 1, generator=self._random, dtype=torch.float64)
            self._kept.append(torch.cat([keys, x.cpu().double(), y.cpu().double()], dim=1))
        if self._most and sum(map(len, self._kept)) > 2 * self._most:
            self._kept = [self._sample()]

    def _sample(self) -> Tensor:
        rows = torch.cat(self._kept)
        return rows[rows[:, 0].argsort()[: self._most].sort().values]

    def _check(self, x: Tensor, y: Tensor) -> None:
        """A few rows must give the same outputs in a batch of this shape with nothing else."""
        few = torch.randperm(len(x), generator=self._random)[: min(RETRIED_ROWS, len(x) // 2)]
        order = few[torch.randint(len(few), (len(x),), generator=self._random)].to(x.device)
        again = self._again(x[order], self.layout.leading(self._arguments)).double()
        # A kernel may round a row differently in another place.
        share, exact = 5e-2 if y.element_size() < 4 else 1e-3, y.double()
        rounding = 16 * torch.finfo(y.dtype).eps * exact.abs().max() if y.is_floating_point() else 0
        if (again - exact[order]).abs().max() > share * (exact - exact[0]).abs().max() + rounding:
            raise ValueError(
                "the block gives a row other outputs among other rows, so it mixes rows (as a "
                "convolution, attention or a mean over the batch does), counts them or is random: "
                "take only a part that handles each row alone"
            )
        self._is_checked = True

    def _again(self, rows: Tensor, leading: Any) -> Tensor:
        arguments = [*self.layout.arguments(rows, leading, self._arguments).items()]
        first, rest = arguments[: self._positional], arguments[self._positional :]
        result = self._module.forward(*(own for _, own in first), **dict(rest))
        return self.layout.output_rows(result).reshape(prod(leading), -1)


def numbers(tensor: Tensor) -> Numbers:
    return tensor.detach().cpu().double().numpy()
