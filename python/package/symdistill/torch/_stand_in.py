"""What stands in for a block's network: its equations, and any projections around them."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .. import _native
from ._equations import value
from ._recorder import numbers

LAYERS = ("encoder", "decoder", "bypass")


class StandIn(nn.Module):
    """From `[rows, inputs]` to `[rows, outputs]`.

    A constant may be 7e-9, and an optimiser moves every parameter by about its rate. So the
    parameter is a step from the value that was found, in a unit that changes the equation by about
    its own deviation.
    """

    def __init__(
        self,
        engine: _native.Model,
        projections: dict[str, Any] | None,
        outputs: Sequence[int],
        names: Sequence[Sequence[str]],
    ) -> None:
        super().__init__()
        # This checks that they belong together.
        _native.Formulas(engine, projections, outputs, names)
        self.engine, self.outputs, self.names = engine, list(outputs), [list(own) for own in names]
        self.programs = engine.programs()
        self.found = [constant for _, own in self.programs for constant in own]
        self.units = [unit for own in engine.tuning_units() for unit in own]
        self.steps = nn.Parameter(torch.zeros(len(self.found)))
        self.fixed = projections and {key: projections[key] for key in ("limits", "gains")}
        for layer in LAYERS:
            arrays = projections[layer] if projections else []
            weights = (torch.tensor(own, dtype=torch.get_default_dtype()) for own in arrays)
            self.add_module(layer, nn.ParameterList(map(nn.Parameter, weights)))
        features = engine.inputs() if self._layer("encoder") else names[0]
        self.places = {name: place for place, name in enumerate(features)}

    def forward(self, rows: Tensor) -> Tensor:
        # In half precision, small steps and units would vanish.
        z = x = rows.to(
            torch.promote_types(rows.dtype, torch.promote_types(self.steps.dtype, torch.float32))
        )
        encoder, decoder, bypass = ([own.to(x) for own in self._layer(name)] for name in LAYERS)
        if self.fixed and encoder:
            z = (x @ encoder[0] + encoder[1]).clamp(*x.new_tensor(self.fixed["limits"]).T)
        each = zip(self.programs, self._constants(x), strict=True)
        values = torch.stack([value(steps, own, z, self.places) for (steps, _), own in each], dim=1)
        if not self.fixed:
            zeros = x.new_zeros(len(x), len(self.names[1]))
            return zeros.index_copy(1, torch.tensor(self.outputs, device=x.device), values)
        y = (values * x.new_tensor(self.fixed["gains"])) @ decoder[0] + decoder[1]
        for weight in bypass:
            x = x @ weight
        return y + x if bypass else y

    def tuned(self) -> _native.Model:
        """With the constants as they are now."""
        if not all(own.isfinite().all() for own in self.parameters()):
            raise ValueError("training has left a parameter of the equations that is not finite")
        if not self.steps.any():
            return self.engine
        return self.engine.with_constants(
            [own.tolist() for own in self._constants(torch.zeros(0).double())]
        )

    def projections(self) -> dict[str, Any] | None:
        layers = {name: [numbers(own) for own in self._layer(name)] for name in LAYERS}
        return self.fixed and {**self.fixed, **layers}

    def formulas(self) -> _native.Formulas:
        return _native.Formulas(self.tuned(), self.projections(), self.outputs, self.names)

    def description(self) -> dict[str, Any]:
        """All but the values of its parameters, as plain data."""
        shapes = {name: [list(own.shape) for own in self._layer(name)] for name in LAYERS}
        projections = self.fixed and {**self.fixed, **shapes}
        return {
            "model": self.engine.json(),
            "projections": projections,
            "outputs": self.outputs,
            "names": self.names,
            "units": self.units,
        }

    @staticmethod
    def described(description: Mapping[str, Any]) -> "StandIn":
        """Its parameters are yet to be loaded, and are NaN until then."""
        projections = description["projections"]
        if projections:
            blanks = {
                name: [numbers(torch.zeros(own)) for own in projections[name]] for name in LAYERS
            }
            projections = {**projections, **blanks}
        engine = _native.Model(description["model"])
        stand_in = StandIn(engine, projections, description["outputs"], description["names"])
        stand_in.units = description["units"]
        for own in stand_in.parameters():
            nn.init.constant_(own, torch.nan)
        return stand_in

    def _layer(self, name: str) -> list[Tensor]:
        return list(getattr(self, name))

    def _constants(self, like: Tensor) -> Sequence[Tensor]:
        constants = like.new_tensor(self.found) + like.new_tensor(self.units) * self.steps.to(like)
        return constants.split([len(own) for _, own in self.programs])
