"""From the tensors that a block takes and gives to plain rows, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import torch
from torch import Tensor

Arguments = Mapping[str, Any]
"""Those of one call, by the names of the parameters."""

Setting = int | float | str | None
CONTAINERS = {"tuple": tuple, "list": list}


@dataclass(frozen=True)
class Layout:
    """Each tensor has the same leading dimensions, and then its features.

    A width of 0 is one value for each row, without a dimension of its own.
    """

    inputs: dict[str, int]
    settings: dict[str, Any]
    """The arguments that are plain values, which the equations take for granted."""
    outputs: list[int]
    container: str | None

    @staticmethod
    def of(arguments: Arguments, result: Any) -> "Layout":
        tensors = {name: own for name, own in arguments.items() if isinstance(own, Tensor)}
        container = next((name for name, kind in CONTAINERS.items() if type(result) is kind), None)
        results = list(result) if container else [result]
        if not tensors or not results or not all(isinstance(own, Tensor) for own in results):
            raise ValueError("a block must take tensors, and give a tensor or a tuple of them")
        for name, own in arguments.items():
            if not isinstance(own, Tensor | Setting):
                raise ValueError(f"the argument {name!r} is a {type(own).__name__}, and no tensor")
        shapes = [own.shape for own in (*tensors.values(), *results)]
        rank = max(map(len, shapes))
        is_flat = rank <= 1 and len({prod(shape) for shape in shapes}) == 1
        widths = [0 if is_flat or len(shape) < rank else shape[-1] for shape in shapes]
        settings = {name: own for name, own in arguments.items() if name not in tensors}
        layout = Layout(
            dict(zip(tensors, widths, strict=False)), settings, widths[len(tensors) :], container
        )
        rows = prod(layout.leading(arguments))
        if any(
            own.numel() != rows * max(width, 1)
            for own, width in zip(results, layout.outputs, strict=True)
        ):
            raise ValueError(
                f"the block turns {[tuple(own) for own in shapes[: len(tensors)]]} into "
                f"{[tuple(own.shape) for own in results]}, but must give a row for each row"
            )
        return layout

    @property
    def widths(self) -> tuple[int, int]:
        """The features that go in, and those that come out."""
        return sum(_features(list(self.inputs.values()))), sum(_features(self.outputs))

    def leading(self, arguments: Arguments) -> torch.Size:
        """The dimensions that count the rows of a call, which must be like the recorded one."""
        tensors = [name for name, own in arguments.items() if isinstance(own, Tensor)]
        if set(tensors) != set(self.inputs):
            raise ValueError(f"expected the tensors {list(self.inputs)}, not {tensors}")
        for name in (self.settings.keys() | arguments.keys()) - self.inputs.keys():
            if arguments.get(name) != (recorded := self.settings.get(name)):
                raise ValueError(f"the block was recorded with {name}={recorded!r}")
        shapes = []
        for name, width in self.inputs.items():
            shape = arguments[name].shape
            if width and shape[-1:] != (width,):
                raise ValueError(f"expected {width} features in {name!r}, not {tuple(shape)}")
            shapes.append(shape[:-1] if width else shape)
        try:
            return shapes[0] if len(shapes) == 1 else torch.broadcast_shapes(*shapes)
        except RuntimeError:
            raise ValueError(f"the rows of {tensors} do not go together: {shapes}") from None

    def input_rows(self, arguments: Arguments) -> Tensor:
        leading = self.leading(arguments)
        each = ((arguments[name], width) for name, width in self.inputs.items())
        return _joined(
            [(own if width else own[..., None]).expand(*leading, -1) for own, width in each]
        )

    def output_rows(self, result: Any) -> Tensor:
        each = zip(result if self.container else [result], self.outputs, strict=True)
        return _joined([own if width else own[..., None] for own, width in each])

    def arguments(self, rows: Tensor, leading: Sequence[int], like: Arguments) -> dict[str, Any]:
        """The call `like`, on other rows."""
        tensors = zip(self.inputs, _parted(rows, leading, list(self.inputs.values())), strict=True)
        return {**like, **{name: own.to(like[name]) for name, own in tensors}}

    def result(self, rows: Tensor, leading: Sequence[int]) -> Any:
        tensors = _parted(rows, leading, self.outputs)
        return CONTAINERS[self.container](tensors) if self.container else tensors[0]


def _features(widths: Sequence[int]) -> list[int]:
    return [max(width, 1) for width in widths]


def _joined(tensors: list[Tensor]) -> Tensor:
    rows = [own.reshape(-1, own.shape[-1]) for own in tensors]
    return rows[0] if len(rows) == 1 else torch.cat(rows, dim=1)


def _parted(rows: Tensor, leading: Sequence[int], widths: Sequence[int]) -> list[Tensor]:
    pairs = zip(rows.split(_features(widths), dim=1), widths, strict=True)
    return [own.reshape((*leading, width) if width else tuple(leading)) for own, width in pairs]
