"""Runs a model on whatever holds its data, and leaves it as it was."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Pass = Callable[[], Any]
POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def passes(model: nn.Module, data: Any) -> Iterator[Pass]:
    """A function for each batch, which runs the model on it.

    `data` is a batch, an iterable of batches, or a function that runs the model itself. A batch is
    a tensor, a tuple of arguments or a dictionary of them. What `forward` does not need, such as
    the labels of a `DataLoader`, is left out.
    """
    if isinstance(data, Tensor | np.ndarray | tuple | Mapping):
        data = [data]
    elif callable(data):
        return iter([data])
    elif not isinstance(data, Iterable):
        raise ValueError(f"a {type(data).__name__} is no batch, iterable of batches or function")
    return (_pass(model, batch) for batch in data)


def parameters(module: nn.Module) -> list[inspect.Parameter]:
    """Those of its `forward`, or of the block's that it wraps."""
    return [*inspect.signature(getattr(module, "__wrapped__", module).forward).parameters.values()]


def _pass(model: nn.Module, batch: Any) -> Pass:
    known = parameters(model)
    if isinstance(batch, Mapping):
        takes_all = any(own.kind == own.VAR_KEYWORD for own in known)
        names = [name for name in batch if takes_all or any(own.name == name for own in known)]
        return partial(model, **{name: placed(batch[name], model) for name in names})
    arguments = batch if isinstance(batch, tuple | list) else [batch]
    # A `DataLoader` gives lists. A tuple was written out, and so is all meant.
    if isinstance(batch, list) and all(own.kind != own.VAR_POSITIONAL for own in known):
        needed = sum(own.kind in POSITIONAL and own.default is own.empty for own in known)
        arguments = batch[: max(needed, 1)]
    return partial(model, *(placed(own, model) for own in arguments))


def placed(value: Any, model: nn.Module) -> Any:
    """A tensor or an array on the model's device, and in its precision unless it has integers."""
    value = torch.tensor(value) if isinstance(value, np.ndarray) else value
    weights = (own for own in (*model.parameters(), *model.buffers()) if own.is_floating_point())
    if not isinstance(value, Tensor) or (like := next(weights, None)) is None:
        return value
    return value.to(like) if value.is_floating_point() else value.to(like.device)


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """With dropout off. Modes are restored by `train`, which may do more than set a flag."""
    modes = [(own, own.training) for own in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for own, is_training in modes:
            if own.training != is_training:
                own.train(is_training)
