//! Variation under a template, which changes one part or one constant and keeps the form.

use rand::RngExt;

use super::Breeder;
use crate::config::Move;
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::search::propose::initialization::Context;
use crate::search::propose::space::Space;
use crate::search::propose::starts::starting_value;
use crate::search::propose::trees::{Shape, random_tree};
use crate::template::{Filling, Form};

impl<'a> Breeder<'a> {
    /// A random candidate, to start from.
    pub(crate) fn draft(&self, form: &'a Form, rng: &mut Rng) -> Option<Expr> {
        let constants = 0..form.constants.len();
        let constants = constants
            .map(|index| starting_value(self.refiner.problem(), form, index, true, rng))
            .collect();
        let part = |part| {
            let within = self.within(form, part);
            within.context.space.algebra.loosened(&within.fresh_part(rng)?)
        };
        let parts = (0..form.parts.len()).map(part).collect::<Option<_>>()?;
        Some(form.fill(&Filling { constants, parts }))
    }

    pub(crate) fn varied_within(
        &self,
        form: &'a Form,
        parent: &Expr,
        rng: &mut Rng,
    ) -> Option<Expr> {
        let mut filling = form.split(parent)?;
        let part = rng.random_range(0..form.parts.len());
        let (within, old) = (self.within(form, part), &filling.parts[part]);
        let new = match self.random_move(rng)? {
            Move::Trim => return self.refiner.trimmed(parent.clone()),
            Move::Graft => {
                let unshared = parent.subtree(parent.root());
                let child = within.graft(&unshared, form.sites(&unshared)?[part], rng)?;
                form.split(&child)?.parts.swap_remove(part)
            }
            // These two solve for the target, which no part is. Their turns go to fresh starts.
            Move::Recast => within.fresh_part(rng)?,
            Move::Exponents => {
                let (mut new, own) = (old.clone(), form.constants.len());
                match rng.random_range(0..(own + old.parameters().len()).max(1)) {
                    index if index < own => {
                        filling.constants[index] =
                            starting_value(self.refiner.problem(), form, index, true, rng)
                    }
                    index => {
                        *new.parameters_mut().get_mut(index - own)? *=
                            rng.random_range(-1.0..1.0_f64).exp()
                    }
                }
                new
            }
            other => within.make(other, old, rng)?,
        };
        filling.parts[part] = within.with_constants(new, rng)?;
        let is_own = |input: &usize| form.parts[part].contains(input);
        filling.parts[part].inputs().iter().all(is_own).then(|| form.fill(&filling))
    }

    /// A breeder that knows only the inputs of one part.
    fn within(&self, form: &'a Form, part: usize) -> Self {
        let space = Space { inputs: &form.parts[part], ..self.context.space };
        let context = Context { space, bank: &self.part_banks[part], ..self.context };
        Self { context, ..*self }
    }

    /// A small expression, of any size from a slight correction to a phase of many turns.
    fn fresh_part(&self, rng: &mut Rng) -> Option<Expr> {
        let shape = match rng.random_range(0..4) {
            0 => self.context.bank.random(rng).map(|item| item.expr.clone())?,
            1 => random_tree(&self.context, Shape::Grow, 2, rng),
            _ => self.context.space.random_input(rng),
        };
        let sign = if rng.random_bool(0.7) { 1.0 } else { -1.0 };
        let size = sign * rng.random_range(-2.0..3.5_f64).exp();
        let term = Expr::parameter(size / self.context.space.magnitude(&shape)?) * shape;
        Some(if rng.random_bool(0.5) { term } else { term + self.context.random_constant(rng) })
    }
}
