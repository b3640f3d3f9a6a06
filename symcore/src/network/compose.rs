//! Blocks in sequence as one formula.

use super::error::BlockError;
use super::formulas::{Formulas, named};
use super::ports::Scale;
use crate::equation::Equation;
use crate::expr::Expr;
use crate::front::Front;

/// Distilled blocks that feed one another.
#[derive(Clone, Debug)]
pub struct Chain {
    stages: Vec<Formulas>,
}

impl From<Formulas> for Chain {
    fn from(first: Formulas) -> Self {
        Self { stages: vec![first] }
    }
}

impl Chain {
    /// With one more block at the end.
    pub fn then(mut self, next: Formulas) -> Result<Self, BlockError> {
        let (expected, found) =
            (next.ports.inputs.len(), self.stages[self.stages.len() - 1].ports.outputs.len());
        if expected != found {
            return Err(BlockError::Width { expected, found });
        }
        self.stages.push(next);
        Ok(self)
    }

    /// For each active output of the last block, the chosen equations as one simplified formula in
    /// the inputs of the first.
    pub fn equations(&self) -> Result<Vec<Equation>, BlockError> {
        self.composed(|front| &front.chosen().equation)
    }

    /// Those, and what they become as one output at a time takes each other member of its front.
    ///
    /// A network's errors can hide which of two similar forms is right, where the real targets
    /// would tell. So hand all of these to [`Search::refit`](crate::Search::refit).
    pub fn candidates(&self) -> Result<Vec<Equation>, BlockError> {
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
    ) -> Result<Vec<Equation>, BlockError> {
        let first = &self.stages[0];
        let inputs = Vec::from_iter((0..first.ports.inputs.len()).map(Expr::input));
        let mut outputs = first.composed(&inputs, &pick)?;
        for (before, stage) in self.stages.iter().zip(&self.stages[1..]) {
            let argument = |input: usize| {
                let to = stage.ports.input_scale(input);
                match outputs.get(&input) {
                    Some(own) => rescaled(own.clone(), before.ports.output_scale(input), to),
                    None => rescaled(Expr::integer(0), Scale::NONE, to),
                }
            };
            outputs = stage
                .composed(&Vec::from_iter((0..stage.ports.inputs.len()).map(argument)), &pick)?;
        }
        let (names, last) = (first.ports.input_names(), &self.stages[self.stages.len() - 1]);
        outputs
            .into_iter()
            .map(|(own, expr)| named(&last.ports.output_name(own), expr, &names))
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
