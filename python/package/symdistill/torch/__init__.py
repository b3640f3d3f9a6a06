"""Prunes a block of a PyTorch model, distils it into equations, and swaps those in."""

from .._native import Fidelity
from ._block import Distilled, Symbolic, wrap
from ._whole import compose, tune

__all__ = ["Distilled", "Fidelity", "Symbolic", "compose", "tune", "wrap"]
