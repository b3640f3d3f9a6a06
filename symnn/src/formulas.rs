//! A distilled block as formulas on the host, to export and to compose.

use symcore::network::Formulas;
use symcore::{Format, Model};

use crate::{Block, Error, Symbolic};

impl<M: Block> Symbolic<M> {
    /// The equations as they are now, in the original units, with any projections.
    ///
    /// Without projections, this is the [export](Model::export) of the model. With them, NumPy and
    /// Rust get the matrices as arrays and a function `forward`, from all inputs to all outputs.
    /// Any other format has a line for each direction, then each equation, then each output.
    ///
    /// [`Format::RustF32`] and [`Format::CF32`] always have a `forward`.
    pub fn export(&self, format: Format) -> Result<String, Error> {
        // A block of which only some outputs are distilled has no `forward`, but has their equations.
        if self.ranks().is_none() && !matches!(format, Format::RustF32 | Format::CF32) {
            return Ok(self.model()?.export(format));
        }
        Ok(self.formulas()?.export(format)?)
    }

    pub(crate) fn formulas(&self) -> Result<Formulas, Error> {
        let equations = self.distilled()?;
        let (active, wiring) = (self.active(equations)?, equations.wiring());
        equations.check_cover(&active)?;
        let maps = equations.projections().map(|(layout, layers)| layers.on_host(layout));
        let fronts = equations.numbers().into_iter().zip(equations.tuned()?);
        let fronts = fronts.filter(|(number, _)| maps.is_some() || active.contains(number));
        let model = Model::new(fronts.map(|(_, own)| own.into_front()).collect())
            .ok_or(Error::NotDistilled)?;
        let ports = self.state.config.ports(wiring.widths);
        let maps = maps.transpose()?.map(|own| own.in_original_units(&ports));
        let outputs = wiring.outputs.iter().copied().filter(|own| active.contains(own)).collect();
        Ok(Formulas::new(&model, maps, outputs, ports)?)
    }
}
