//! Where the search starts from.

mod direct;
mod random;

pub use direct::{Products, Sums};
pub use random::{Full, Grow, RampedHalfAndHalf};
pub(crate) use random::{Shape, random_tree};

use std::ops::RangeInclusive;

use rand::RngExt;

use crate::algebra::Algebra;
use crate::solve::bank::Bank;
use crate::{Expr, Grammar, Loss, Rng, Sample};

/// Proposes expressions for an island to start from, and again whenever it starts over.
///
/// The search simplifies them, fits their constants and drops those that break the grammar.
///
/// ```
/// use symcore::init::{Context, Initialization};
/// use symcore::{Expr, Rng};
///
/// struct Linear;
///
/// impl Initialization for Linear {
///     fn name(&self) -> &str { "linear" }
///     fn propose(&self, context: &Context, _: &mut Rng) -> Vec<Expr> {
///         let terms = context.inputs().iter().copied().map(Expr::input);
///         vec![terms.fold(Expr::parameter(1.0), |sum, term| sum + term)]
///     }
/// }
///
/// symcore::register!(initialization: Linear);
/// ```
pub trait Initialization: Send + Sync + 'static {
    /// How it is called in settings.
    fn name(&self) -> &str;

    /// Any number of expressions. Take all randomness from `rng`, so that searches can be repeated.
    fn propose(&self, context: &Context, rng: &mut Rng) -> Vec<Expr>;
}

/// What an [`Initialization`] may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) algebra: Algebra<'a>,
    pub(crate) sample: &'a Sample,
    /// Never empty.
    pub(crate) inputs: &'a [usize],
    pub(crate) bank: &'a Bank,
    pub(crate) loss: &'a dyn Loss,
    pub(crate) constants: &'a RangeInclusive<f64>,
    pub(crate) population: usize,
}

impl Context<'_> {
    /// The rows that the island is working on.
    pub fn sample(&self) -> &Sample {
        self.sample
    }

    /// The numbers of the inputs that formulas may use.
    pub fn inputs(&self) -> &[usize] {
        self.inputs
    }

    /// The operators and limits.
    pub fn grammar(&self) -> &Grammar {
        self.algebra.grammar
    }

    /// The loss.
    pub fn loss(&self) -> &dyn Loss {
        self.loss
    }

    /// How many expressions the island can hold.
    pub fn population(&self) -> usize {
        self.population
    }

    /// A parameter that starts somewhere in the search's range for new constants.
    pub fn random_constant(&self, rng: &mut Rng) -> Expr {
        let (low, high, share) =
            (self.constants.start(), self.constants.end(), rng.random::<f64>());
        Expr::parameter(low * (1.0 - share) + high * share)
    }

    pub(crate) fn random_input(&self, rng: &mut Rng) -> Expr {
        Expr::input(self.inputs[rng.random_range(0..self.inputs.len())])
    }

    pub(crate) fn values(&self, expr: &Expr) -> Vec<f64> {
        crate::cpu::evaluate(expr, &self.sample.inputs, self.sample.rows())
    }

    /// The root mean square of an expression over a few rows, if it is finite and not 0.
    pub(crate) fn magnitude(&self, expr: &Expr) -> Option<f64> {
        let rows = self.sample.rows().min(crate::data::BLOCK);
        let values = crate::cpu::evaluate(expr, &self.sample.inputs, rows);
        let squares: f64 = values.iter().map(|value| value * value).sum();
        Some((squares / rows as f64).sqrt()).filter(|magnitude| magnitude.is_normal())
    }
}
