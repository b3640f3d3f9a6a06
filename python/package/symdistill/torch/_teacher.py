"""A whole module as the teacher of an estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._columns import Numbers, has_names
from .._search import warn
from ._recorder import BATCH_ROWS, Recorder

# Beyond these, a block gets projections.
WIDE = (32, 16)


def taught(module: nn.Module, X: Any) -> tuple[Any, Numbers]:
    """The rows as an estimator takes them, and the module's values on those."""
    is_table = has_names(X) and not isinstance(X, Mapping)
    is_list = isinstance(X, list) and not isinstance(X[0], Tensor | tuple | Mapping)
    data = torch.tensor(np.asarray(X)) if is_table or is_list or isinstance(X, np.ndarray) else X
    if isinstance(data, Tensor):
        # Whole numbers are indices only to a module that looks them up.
        looks_up = any(isinstance(own, nn.Embedding | nn.EmbeddingBag) for own in module.modules())
        data = list(
            (data if looks_up or data.is_floating_point() else data.double()).split(BATCH_ROWS)
        )
    recorder = Recorder(module, most=None)
    inputs, outputs = recorder.run(module, data)
    if inputs.shape[1] > WIDE[0] or outputs.shape[1] > WIDE[1]:
        warn(["a module this wide needs projections, which symdistill.torch.wrap gives it"])
    return X if is_table else inputs, outputs[:, 0] if recorder.layout.outputs == [0] else outputs
