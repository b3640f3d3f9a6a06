//! Blocks in sequence as one formula.

use symcore::{Equation, Expr, Front};

use crate::formulas::{Formulas, named};
use crate::{Block, Error, Scale, Symbolic};

/// Distilled blocks that feed one another.
#[derive(Clone, Debug)]
pub struct Chain {
    stages: Vec<Formulas>,
}

impl<M: Block> Symbolic<M> {
    /// This block, with `next` applied to what it gives.
    pub fn then(&self, next: &Symbolic<impl Block>) -> Result<Chain, Error> {
        Chain { stages: vec![self.formulas()?] }.then(next)
    }
}

impl Chain {
    /// With one more block at the end.
    pub fn then(mut self, next: &Symbolic<impl Block>) -> Result<Self, Error> {
        let next = next.formulas()?;
        let (expected, found) =
            (next.widths.inputs, self.stages[self.stages.len() - 1].widths.outputs);
        if expected != found {
            return Err(Error::Width { expected, found });
        }
        self.stages.push(next);
        Ok(self)
    }

    /// For each active output of the last block, the chosen equations as one simplified formula in
    /// the inputs of the first.
    pub fn equations(&self) -> Result<Vec<Equation>, Error> {
        self.composed(|front| &front.chosen().equation)
    }

    /// Those, and what they become as one output at a time takes each other member of its front.
    ///
    /// A network's errors can hide which of two similar forms is right, where the real targets
    /// would tell. So hand all of these to [`Search::refit`](symcore::Search::refit).
    pub fn candidates(&self) -> Result<Vec<Equation>, Error> {
        let mut all = self.equations()?;
        for varied in self.stages.iter().flat_map(|stage| &stage.fronts) {
            for member in varied.members().iter().filter(|member| *member != varied.chosen()) {
                all.extend(self.composed(|front| {
                    if std::ptr::eq(front, varied) {
                        &member.equation
                    } else {
                        &front.chosen().equation
                    }
                })?);
            }
        }
        Ok(all)
    }

    fn composed<'a>(
        &'a self,
        pick: impl Fn(&'a Front) -> &'a Equation,
    ) -> Result<Vec<Equation>, Error> {
        let first = &self.stages[0];
        let inputs = Vec::from_iter((0..first.widths.inputs).map(Expr::input));
        let mut outputs = first.composed(&inputs, &pick)?;
        for (before, stage) in self.stages.iter().zip(&self.stages[1..]) {
            let argument = |input: usize| {
                let to = stage.config.input_scale(input);
                match outputs.get(&input) {
                    Some(own) => rescaled(own.clone(), before.config.output_scale(input), to),
                    None => rescaled(Expr::integer(0), Scale::NONE, to),
                }
            };
            outputs =
                stage.composed(&Vec::from_iter((0..stage.widths.inputs).map(argument)), &pick)?;
        }
        let (names, last) = (first.input_names(), &self.stages[self.stages.len() - 1]);
        outputs
            .into_iter()
            .map(|(own, expr)| named(&last.config.output_name(own), expr, &names))
            .collect()
    }
}

/// From the original units of one block's output to those of the next one's input.
fn rescaled(value: Expr, from: Scale, to: Scale) -> Expr {
    if from == to {
        return value;
    }
    let slope = to.deviation / from.deviation;
    Expr::parameter(slope) * value + Expr::parameter(to.mean - slope * from.mean)
}
