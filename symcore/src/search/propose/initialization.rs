//! Where the search starts from.

use std::sync::Arc;

use rand::RngExt;

use super::bank::Bank;
use super::space::Space;
use crate::config::Evolution;
use crate::data::Sample;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::loss::Loss;
use crate::numbers::Rng;
use crate::plugin::{self, Plugin, PluginError};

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

inventory::collect!(Plugin<Arc<dyn Initialization>>);

/// The initialization of this name.
pub fn registered(name: &str) -> Result<Arc<dyn Initialization>, PluginError> {
    let all = plugin::all::<Arc<dyn Initialization>>();
    plugin::find("initialization", name, all, |initialization| initialization.name())
}

/// What an [`Initialization`] may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) space: Space<'a>,
    pub(crate) bank: &'a Bank,
    pub(crate) loss: &'a dyn Loss,
    pub(crate) evolution: &'a Evolution,
}

impl Context<'_> {
    /// The rows that the island is working on.
    pub fn sample(&self) -> &Sample {
        self.space.sample
    }

    /// The numbers of the inputs that formulas may use.
    pub fn inputs(&self) -> &[usize] {
        self.space.inputs
    }

    /// The operators and limits.
    pub fn grammar(&self) -> &Grammar {
        self.space.grammar()
    }

    /// The small expressions that the stock initializations build from, each with its values on the
    /// sample. The grammar admits them, and they are finite and differ there.
    pub fn terms(&self) -> impl Iterator<Item = (&Expr, &[f64])> {
        let rows = self.sample().rows();
        self.bank.all().map(move |item| (&item.expr, &bytemuck::cast_slice(&item.values)[..rows]))
    }

    /// The values of an expression on the sample. `None` if it uses an input that there is not.
    pub fn values(&self, expr: &Expr) -> Option<Vec<f64>> {
        self.sample().has_inputs_of(expr).then(|| self.space.values(expr))
    }

    /// The loss.
    pub fn loss(&self) -> &dyn Loss {
        self.loss
    }

    /// How many expressions the island can hold.
    pub fn population(&self) -> usize {
        self.evolution.population
    }

    /// A parameter that starts somewhere in the search's range for new constants.
    pub fn random_constant(&self, rng: &mut Rng) -> Expr {
        let ([low, high], share) = (self.evolution.constant_range, rng.random::<f64>());
        Expr::parameter(low * (1.0 - share) + high * share)
    }
}
