//! Equations that were found elsewhere, or typed.

use symcore::{Equation, Front, Model};

use crate::{Block, Error, Fidelity, Recording, Symbolic};

impl<M: Block> Symbolic<M> {
    /// Takes the fronts of a model for the targets of a recording, as if they had been distilled.
    /// Gives their fidelity on its rows.
    ///
    /// The model may come from a file, from sparse regression or from a refit. Its inputs are
    /// found by name, and so are its targets. If none has the name of an output, they serve in turn.
    pub fn set_model(&mut self, recording: &Recording, model: &Model) -> Result<Fidelity, Error> {
        let names = recording.data().targets().names();
        let named = |name: &String| model.fronts().iter().find(|front| front.target() == name);
        let own = |(name, &output)| named(name).cloned().ok_or(Error::NoEquation { output });
        let fronts = if names.iter().any(|name| named(name).is_some()) {
            names.iter().zip(recording.rows.outputs()).map(own).collect::<Result<_, _>>()?
        } else {
            model.fronts().to_vec()
        };
        self.set_fronts(recording, fronts)
    }

    /// Takes a formula for each target of a recording, such as `1.5*x0*sin(x1)`, just as it is.
    /// Gives their fidelity on its rows.
    ///
    /// Numbers with a point become constants that an optimiser tunes.
    pub fn set_formulas(
        &mut self,
        recording: &Recording,
        formulas: &[impl AsRef<str>],
    ) -> Result<Fidelity, Error> {
        check_count(recording, formulas.len())?;
        let data = recording.data();
        let pairs = data.targets().names().iter().zip(formulas);
        let equations = pairs.map(|(name, text)| Equation::parse_for(name, text.as_ref(), data));
        let fronts = equations.map(|own| own.map(Front::unscored)).collect::<Result<_, _>>()?;
        self.set_fronts(recording, fronts)
    }

    fn set_fronts(&mut self, recording: &Recording, fronts: Vec<Front>) -> Result<Fidelity, Error> {
        self.check_own(recording)?;
        check_count(recording, fronts.len())?;
        self.install(self.equations_for(recording, fronts, None)?, recording)
    }
}

fn check_count(recording: &Recording, found: usize) -> Result<(), Error> {
    let expected = recording.rows.outputs().len();
    if found == expected { Ok(()) } else { Err(Error::Count { expected, found }) }
}
