"""How a wrapped block travels in a `state_dict`: under its old keys, and a few more."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

VERSION = 1
STATE = "symbolic_state"
OWN_KEYS = (STATE, "symbolic_equations.")
LEVEL = "block."


def packed(state: Mapping[str, Any]) -> Tensor:
    """As bytes, which any store of tensors can hold."""
    text = json.dumps({"version": VERSION, **state})
    return torch.frombuffer(bytearray(zlib.compress(text.encode())), dtype=torch.uint8)


def unpacked(tensor: Tensor) -> dict[str, Any]:
    try:
        state: dict[str, Any] = json.loads(
            zlib.decompress(tensor.cpu().to(torch.uint8).numpy().tobytes())
        )
    except (zlib.error, ValueError):
        raise ValueError("the block's state is damaged") from None
    if state["version"] > VERSION:
        raise ValueError(f"the block's state has the later version {state['version']}")
    return state


def drop_level(entries: dict[str, Any], prefix: str) -> None:
    for key in [key for key in entries if key.startswith(prefix + LEVEL)]:
        entries[prefix + key.removeprefix(prefix + LEVEL)] = entries.pop(key)


def add_level(entries: dict[str, Any], prefix: str) -> None:
    names = [key.removeprefix(prefix) for key in entries if key.startswith(prefix)]
    moved = {name: entries.pop(prefix + name) for name in names if not name.startswith(OWN_KEYS)}
    entries.update({prefix + LEVEL + name: own for name, own in moved.items()})
