//! Blocks in sequence as one formula.

use std::collections::BTreeMap;
use std::sync::Arc;

use symcore::{Equation, Expr, Front};

use crate::equations::Widths;
use crate::{Block, Error, Scale, Symbolic, SymbolicConfig};

/// The most nodes that a composed formula may have.
const MOST_NODES: usize = 100_000;

/// Distilled blocks that feed one another.
#[derive(Clone, Debug)]
pub struct Chain {
    stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
struct Stage {
    /// By output, for those that are not masked. It is never empty.
    fronts: BTreeMap<usize, Front>,
    widths: Widths,
    config: Arc<SymbolicConfig>,
}

impl<M: Block> Symbolic<M> {
    /// This block, with `next` applied to what it gives.
    pub fn then(&self, next: &Symbolic<impl Block>) -> Result<Chain, Error> {
        Chain { stages: vec![self.stage()?] }.then(next)
    }

    fn stage(&self) -> Result<Stage, Error> {
        let equations = self.distilled()?;
        let (active, mut fronts) = (self.active(equations)?, equations.tuned()?);
        equations.check_cover(&active)?;
        fronts.retain(|output, _| active.contains(output));
        Ok(Stage { fronts, widths: equations.found.widths, config: self.state.config.clone() })
    }
}

impl Chain {
    /// With one more block at the end.
    pub fn then(mut self, next: &Symbolic<impl Block>) -> Result<Self, Error> {
        let next = next.stage()?;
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
        for varied in self.stages.iter().flat_map(|stage| stage.fronts.values()) {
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
        let first = self.stages[0].fronts.iter();
        let mut outputs: BTreeMap<usize, Equation> =
            first.map(|(&output, front)| (output, pick(front).clone())).collect();
        for (before, stage) in self.stages.iter().zip(&self.stages[1..]) {
            let argument = |input: usize| match outputs.get(&input) {
                Some(own) => rescaled(
                    own.expr().clone(),
                    before.config.output_scale(input),
                    stage.config.input_scale(input),
                ),
                None => rescaled(Expr::integer(0), Scale::NONE, stage.config.input_scale(input)),
            };
            let arguments: Vec<Expr> = (0..stage.widths.inputs).map(argument).collect();
            let longest = arguments.iter().map(nodes).max().unwrap_or(1);
            let compose = |(&output, front): (&usize, &'a Front)| {
                let outer = pick(front).written_out();
                if nodes(outer.expr()).saturating_mul(longest) > MOST_NODES {
                    return Err(Error::TooLong);
                }
                let formula = outer.expr().composed(&arguments).simplified();
                let composed = outputs.values().next().and_then(|inner| inner.with_expr(formula));
                Ok((output, composed.ok_or(Error::OtherBlock)?.with_target(outer.target())))
            };
            outputs = stage.fronts.iter().map(compose).collect::<Result<_, _>>()?;
        }
        Ok(outputs.into_values().collect())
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

/// At most this many.
fn nodes(expr: &Expr) -> usize {
    2 * expr.operators().count() + 1
}
