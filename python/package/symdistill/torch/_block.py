"""A block that can be pruned, and replaced by equations."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

import torch
from torch import Tensor, nn

from .. import _native
from .._model import Model
from .._options import errors_in_keywords, search_words
from .._search import Found, watched
from . import _saving
from ._layout import Layout
from ._recorder import Recorder, Signature, numbers
from ._stand_in import StandIn

MOST_ROWS = 10_000
# Any others that are set on a wrapper are its block's.
OWN_ATTRIBUTES = ("block", "training", "symbolic_equations", "uses_equations")


class Distilled(NamedTuple):
    model: Model
    """A front for each active output, or behind projections for `h0`, `h1` and so on."""
    fidelity: _native.Fidelity
    """Against the network, on a tenth of the rows that the search did not see."""
    verdict: str


def wrap(
    model: nn.Module,
    name: str = "",
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    prune_to: int | None = None,
    steps: int | None = None,
    fraction: float = 0.5,
    schedule: Literal["exponential", "cosine", "linear"] = "exponential",
) -> "Symbolic":
    """Puts a wrapper in the place of the submodule of this name, or else around the model.

    `inputs` and `outputs` name the features. With `prune_to`, the block narrows to that many
    outputs over a `fraction` of the optimiser's `steps`.
    """
    try:
        block = model.get_submodule(name)
    except AttributeError as error:
        raise ValueError(f"the model has no block {name!r}: {error}") from None
    if isinstance(block, Symbolic):
        raise ValueError(f"the block {name!r} is already wrapped")
    if sum(own is block for _, own in model.named_modules(remove_duplicate=False)) > 1:
        raise ValueError(
            f"the block {name!r} is in the model twice: keep one, and call it at each place"
        )
    if (prune_to is None) != (steps is None):
        raise ValueError("pruning needs both prune_to and steps")
    pruning = {
        "target": prune_to,
        "steps": steps,
        "fraction": fraction,
        "schedule": schedule.title(),
    }
    wrapper = Symbolic(
        block,
        model if name else None,
        [list(inputs), list(outputs)],
        None if steps is None else json.dumps(pruning),
    )
    if name:
        parent, _, own = name.rpartition(".")
        setattr(model.get_submodule(parent), own, wrapper)
    return wrapper


class Symbolic(nn.Module):
    """Runs its block's network, or its equations. Make one with `wrap`.

    Where a method takes `data`, that is for the whole model: a batch, an iterable of batches such
    as a `DataLoader`, or a function that runs the model.
    """

    def __init__(
        self, block: nn.Module, model: nn.Module | None, names: list[list[str]], pruning: str | None
    ) -> None:
        super().__init__()
        if pruning:
            _native.Mask(pruning, None)
        self.block, self.training = block, block.training
        self.symbolic_equations: StandIn | None = None
        # In a list, the model does not become a part of its own block.
        self._models, self._signature = [model or self], Signature(block)
        self._names, self._pruning = names, pruning
        self._layout: Layout | None = None
        self._set_mask(None)
        self._has_classes = self.uses_equations = False
        self.register_state_dict_post_hook(_save)
        self.register_load_state_dict_pre_hook(_load)
        self.register_forward_pre_hook(_no_fusing)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self.uses_equations:
            return self._by_equations(self._signature.named(args, kwargs))
        if not self._masked or not self._layout:
            return self.block(*args, **kwargs)
        leading = self._layout.leading(self._signature.named(args, kwargs))
        return self._layout.result(
            self._mask(self._layout.output_rows(self.block(*args, **kwargs))), leading
        )

    def prune(self, data: Any) -> None:
        """Call it after each step of the optimiser. It runs `data` only when outputs are to go."""
        if not self._pruning:
            raise ValueError("the block was wrapped without prune_to")
        mask = _native.Mask(self._pruning, self._progress)
        if not mask.needs_rows():
            return self._set_mask(mask.advanced(None))
        recorder = Recorder(self.block, MOST_ROWS, checks_rows=False)
        self._set_mask(mask.advanced(self._rows(recorder, data)))
        self._layout = recorder.layout

    def distill(
        self,
        data: Any,
        *,
        projection: Literal["automatic", "none", "unmixed"] | tuple[int, int, int] = "automatic",
        fidelity: float | None = None,
        classes: bool = False,
        derive: Mapping[str, str] | None = None,
        margin: float | None = 0.1,
        rows: int = MOST_ROWS,
        verbose: bool | None = None,
        **settings: Any,
    ) -> Distilled:
        """Records up to `rows` rows of the block as the model runs, and finds their equations.

        A wide block gets projections, whose ranks may be given as (inputs, outputs, bypass).
        `classes` says that the outputs are logits. The settings are those of the estimators for the
        operators and the search. Whether the equations are in use does not change.
        """
        options, recorder = search_words(settings), Recorder(self.block, rows)
        derived = [f"{name} = {formula}" for name, formula in (derive or {}).items()]
        wishes = {
            "projection": projection,
            "fidelity": fidelity,
            "classes": classes,
            "margin": margin,
        }
        recording = self._recording(recorder, data, derived, wishes)
        call, probed = _native.Call([]), recorder.ask(recording.probes())
        with errors_in_keywords():
            found = watched(call, lambda: recording.distill(call, options, probed), verbose)
        names = self._feature_names(recorder.layout)
        self._install(StandIn(found.model(), found.projections(), recording.outputs(), names))
        self._layout, self._has_classes = recorder.layout, classes
        measured = self._measure(found.held_out())
        return Distilled(self.model(), measured, found.verdict(measured))

    def fidelity(self, data: Any) -> _native.Fidelity:
        """How the equations, as they are now, agree with the network while the model runs."""
        self._distilled()
        wishes = {
            "projection": "none",
            "fidelity": None,
            "classes": self._has_classes,
            "margin": None,
        }
        return self._measure(self._recording(Recorder(self.block, MOST_ROWS), data, [], wishes))

    def use_equations(self) -> Self:
        """From now on the forward pass runs the equations. Gradients flow through them."""
        self._distilled()
        self.uses_equations = True
        return self

    def use_network(self) -> Self:
        """Goes back. The equations are kept."""
        self.uses_equations = False
        return self

    def choose(self, pick: str | int) -> Self:
        """Takes other members of the fronts, untuned, by a rule such as 9 or "1%"."""
        old = self._distilled()
        self._install(
            StandIn(old.engine.picking(str(pick)), old.projections(), old.outputs, old.names)
        )
        return self

    def model(self) -> Model:
        """The equations as they are now, without any projections."""
        engine = self._distilled().tuned()
        return Model(Found(engine, engine.inputs()))

    def export(self, to: str = "text") -> str:
        """The same with their projections, in a language of `Model.export`."""
        return self._distilled().formulas().export(to).removesuffix("\n")

    @property
    def active_outputs(self) -> list[int] | None:
        """Those that are not masked, once `prune` has been called."""
        return json.loads(self._progress)["active"] if self._progress else None

    @property
    def __wrapped__(self) -> nn.Module:
        return self.block

    def __getattr__(self, name: str) -> Any:
        # The model may read its block's attributes, such as `out_features`.
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_") or "block" not in self.__dict__.get("_modules", {}):
                raise
            return getattr(self.block, name)

    def __setattr__(self, name: str, value: Any) -> None:
        block = self.__dict__.get("_modules", {}).get("block")
        is_own = name.startswith("_") or name in OWN_ATTRIBUTES or hasattr(type(self), name)
        if is_own or not hasattr(block, name):
            super().__setattr__(name, value)
        else:
            setattr(block, name, value)

    def __getitem__(self, key: Any) -> Any:
        block: Any = self.block
        return block[key]

    def _by_equations(self, arguments: dict[str, Any]) -> Any:
        equations, layout = self._distilled(), self._layout
        assert layout, "a block that is distilled has been recorded"
        rows = layout.input_rows(arguments)
        dtype = rows.dtype if rows.is_floating_point() else equations.steps.dtype
        return layout.result(self._mask(equations(rows)).to(dtype), layout.leading(arguments))

    def _mask(self, rows: Tensor) -> Tensor:
        return (
            rows.index_fill(1, torch.tensor(self._masked, device=rows.device), 0)
            if self._masked
            else rows
        )

    def _set_mask(self, progress: str | None) -> None:
        mask = json.loads(progress) if progress else {"importances": [], "active": []}
        self._progress = progress
        self._masked = sorted(set(range(len(mask["importances"]))) - set(mask["active"]))

    def _rows(self, recorder: Recorder, data: Any) -> Any:
        """Those of the network, even if the equations are in use."""
        uses_equations, self.uses_equations = self.uses_equations, False
        try:
            return recorder.run(self._models[0], data)
        finally:
            self.uses_equations = uses_equations

    def _recording(
        self, recorder: Recorder, data: Any, derived: list[str], wishes: dict[str, Any]
    ) -> _native.Recording:
        rows, (width, outputs) = self._rows(recorder, data), recorder.layout.widths
        active = self.active_outputs or range(outputs)
        recording = _native.Recording(self._feature_names(recorder.layout), rows, active, derived)
        # `nn.Linear` keeps a row for each neuron, and others a column.
        weights = (own for own in self.block.parameters() if own.dim() == 2 and width in own.shape)
        first = [numbers(own.T if own.shape[1] == width else own) for own in islice(weights, 1)]
        return recording.wishing({**wishes, "layers": first})

    def _feature_names(self, layout: Layout) -> list[list[str]]:
        each = zip(self._names, "xy", layout.widths, strict=True)
        return [
            names or [f"{letter}{place}" for place in range(width)] for names, letter, width in each
        ]

    def _install(self, equations: StandIn) -> None:
        like = next((own for own in self.block.parameters() if own.is_floating_point()), None)
        if like is not None:
            equations.to(like.device, torch.promote_types(like.dtype, torch.float32))
        self.symbolic_equations = equations.train(self.training)

    def _measure(self, recording: _native.Recording) -> _native.Fidelity:
        equations = self._distilled()
        with torch.no_grad():
            found = self._mask(equations(torch.from_numpy(recording.inputs()).to(equations.steps)))
        return recording.fidelity(numbers(found))

    def _distilled(self) -> StandIn:
        if self.symbolic_equations is None:
            raise ValueError("the block has not been distilled yet")
        return self.symbolic_equations


def _no_fusing(*_: Any) -> None:
    """A transformer layer of PyTorch may use the weights of a part without a hook, and skip it."""


def _save(block: Symbolic, entries: dict[str, Any], prefix: str, _: Any) -> None:
    _saving.drop_level(entries, prefix)
    equations, layout = block.symbolic_equations, block._layout
    state = {
        "names": block._names,
        "pruning": block._pruning,
        "mask": block._progress,
        "layout": layout and asdict(layout),
        "equations": None if equations is None else equations.description(),
        "has_classes": block._has_classes,
        "uses_equations": block.uses_equations,
    }
    entries[prefix + _saving.STATE] = _saving.packed(state)


def _load(block: Symbolic, entries: dict[str, Any], prefix: str, *_: Any) -> None:
    """A checkpoint from before the block was wrapped gives a block without mask or equations."""
    saved = entries.pop(prefix + _saving.STATE, None)
    weights = block.block.state_dict(prefix=prefix).keys()
    is_whole = bool(weights) and weights <= entries.keys()
    if saved is not None:
        state = _saving.unpacked(saved)
        equations = block.symbolic_equations
        if not state["equations"]:
            block.symbolic_equations = None
        # An optimiser may hold the parameters that are there, so they stay if they suit.
        elif equations is None or equations.description() != state["equations"]:
            block._install(StandIn.described(state["equations"]))
        block._names, block._pruning = state["names"], state["pruning"]
        block._layout = state["layout"] and Layout(**state["layout"])
        block._has_classes, block.uses_equations = state["has_classes"], state["uses_equations"]
        block._set_mask(state["mask"])
    elif is_whole:
        block.symbolic_equations, block.uses_equations = None, False
        block._set_mask(None)
    _saving.add_level(entries, prefix)
