//! What one pursuit tries.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::dictionary::Dictionary;
use super::fit::Fit;
use super::goal::Goal;
use super::grow::{MOST_CONSTANTS, Scope};
use crate::algebra::Algebra;
use crate::backend::BackendError;
use crate::cancel::Cancel;
use crate::expr::{Expr, Node};
use crate::numbers::Rng;

/// The chances that it starts from the front, that it goes on with a plain sum, and that it looks
/// for a wave.
const FRONT_CHANCE: f64 = 0.4;
const SUM_CHANCE: f64 = 0.3;
const WAVE_CHANCE: f64 = 0.3;
/// The outer functions that it tries.
const PEELS: usize = 3;
/// A start is given up if it has this many times the error of its guide.
const HOPELESS: f64 = 1.5;
/// The constants of a result that is not exact, which must fit on an island.
const FEW_CONSTANTS: usize = 12;

/// A way to go on from an approximation.
#[derive(Clone, Copy)]
enum Way {
    Grow(Scope),
    Peel,
    Wave,
}

impl Way {
    fn taken<'a>(self, guide: &Fit<'a>, rng: &mut Rng) -> Result<Option<Fit<'a>>, BackendError> {
        let mut fit = guide.clone();
        match self {
            Self::Grow(scope) => fit.grow(scope, 10, rng)?,
            Self::Peel => {
                let Some(peeled) = guide.peeled(rng)? else { return Ok(None) };
                fit = peeled;
                fit.grow(Scope::Inside, 2, rng)?;
                if fit.error < HOPELESS * guide.error {
                    fit.grow(Scope::Anywhere, 6, rng)?;
                }
            }
            Self::Wave => {
                fit.prune(3.0, FEW_CONSTANTS);
                if fit.add_wave(rng)? {
                    fit.descend(5);
                    fit.grow(Scope::Anywhere, 6, rng)?;
                }
            }
        }
        Ok(Some(fit))
    }
}

impl Dictionary {
    /// The closest formula of one pursuit, if `algebra` admits it. The first `turn` is sure to try a
    /// long sum, and the second a wave.
    pub(crate) fn pursue(
        &self,
        (turn, front): (usize, &[&Expr]),
        algebra: Algebra,
        cancel: &Cancel,
        rng: &mut Rng,
    ) -> Result<Option<Expr>, BackendError> {
        let goal = Goal::new(self.sample.target().to_vec(), &self.sample.root_weights, rng);
        let parent = front.choose(rng).filter(|_| turn > 1 && rng.random_bool(FRONT_CHANCE));
        let parent = parent.and_then(|own| self.algebra().loosened(&self.scaled(own)));
        let parent = parent.filter(|own| own.parameters().len() <= MOST_CONSTANTS);
        let is_fresh = parent.is_none();
        let mut guide = Fit::new(self, &goal, parent.unwrap_or(Expr::parameter(0.0)), cancel);
        if is_fresh {
            guide.grow(Scope::Root, 4, rng)?;
        }

        let mut ways = vec![Way::Peel; PEELS];
        if !is_fresh || turn == 0 || rng.random_bool(SUM_CHANCE) {
            ways.push(Way::Grow(if is_fresh && rng.random() {
                Scope::Root
            } else {
                Scope::Anywhere
            }));
        }
        ways.extend((turn == 1 || rng.random_bool(WAVE_CHANCE)).then_some(Way::Wave));
        ways.retain(|_| !guide.is_done());
        // Each way has a stream of its own, so that threads can share a pursuit.
        let ways =
            Vec::from_iter(ways.into_iter().map(|way| (way, Rng::seed_from_u64(rng.random()))));
        let fits = ways.into_par_iter().map(|(way, mut rng)| way.taken(&guide, &mut rng));
        let fits: Vec<_> = fits.collect::<Result<_, _>>()?;
        let mut best = fits.into_iter().flatten().fold(guide, Fit::or_closer);

        match best.is_exact() {
            true => best.prune(10.0, usize::MAX),
            false => best.prune(2.0, FEW_CONSTANTS),
        }
        best.descend(3);
        let formula = self.unscaled(&best.formula);
        // A law may fit within the limit on size only without its coefficients of 1.
        let shortened = || algebra.merged(&with_whole_numbers(&self.algebra().loosened(&formula)?));
        Ok(algebra.loosened(&formula).or_else(shortened))
    }
}

fn with_whole_numbers(formula: &Expr) -> Expr {
    formula.with_leaves(|leaf| {
        let Node::Parameter(index) = leaf else { return None };
        let value = formula.parameters()[*index];
        let whole = value.round() as i16;
        ((value / f64::from(whole) - 1.0).abs() < 1e-7).then(|| Expr::integer(whole))
    })
}
