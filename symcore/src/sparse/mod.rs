//! Sparse regression: a short sum of terms from a fixed library.

mod factor;
mod select;
mod terms;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use rand::SeedableRng;
use rayon::prelude::*;
use select::Selector;

use crate::data::{DataError, Dataset, Sample};
use crate::equation::Equation;
use crate::error::Error;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::loss::{Loss, SquaredError};
use crate::model::Model;
use crate::numbers::Rng;
use crate::operator::Op;
use crate::outcome::Outcome;
use crate::search::problem::Problem;
use crate::search::propose::{Context, Initialization};
use crate::search::score::Scorer;
use crate::search::select::front_of;
use crate::settings_error::SettingsError;

/// Sequentially thresholded least squares, over polynomials, functions, steps and their products.
///
/// On the active terms it minimises `‖y − Xw‖² + α‖w‖²`, drops those with `|w|` below the
/// threshold, repeats that until nothing changes, and then refits without the penalty. Without a
/// threshold it sweeps them all, which gives a whole front.
///
/// As an [`Initialization`] its name is `sparse`. It then takes its functions from the grammar,
/// and has no steps or further terms.
///
/// ```
/// use symcore::{Dataset, SparseRegression};
///
/// let x: Vec<f64> = (0..30).map(|i| f64::from(i) / 10.0).collect();
/// let y: Vec<f64> = x.iter().map(|x| 2.0 - 0.5 * x * x).collect();
/// let data = Dataset::new([("x", x)], [("y", y)])?;
///
/// let model = SparseRegression::new().degree(3).threshold(0.1).run(&data)?.outcome.model;
/// assert_eq!(model.equation().rounded(6).to_string(), "2.0 - 0.5*x^2");
/// # Ok::<(), symcore::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SparseRegression {
    degree: Option<usize>,
    intercept: bool,
    functions: Vec<Op>,
    steps: Vec<(String, f64)>,
    formulas: Vec<String>,
    product_degree: usize,
    pairs: bool,
    threshold: Option<f64>,
    alpha: Option<f64>,
    normalise: Option<bool>,
    refit: bool,
}

/// What [`SparseRegression`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SparseFit {
    /// One front for each target. Where no term is left, its equation is `0`.
    pub outcome: Outcome,
    /// The terms that were offered.
    pub terms: Vec<Equation>,
    /// Those of them that were left out because they have no finite value on some row.
    pub undefined: Vec<Equation>,
}

impl Default for SparseRegression {
    fn default() -> Self {
        Self {
            degree: None,
            intercept: true,
            functions: Vec::new(),
            steps: Vec::new(),
            formulas: Vec::new(),
            product_degree: 0,
            pairs: false,
            threshold: None,
            alpha: None,
            normalise: None,
            refit: true,
        }
    }
}

impl SparseRegression {
    /// Polynomials, with the threshold swept. There may be at most 2,000 terms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Offers every product of the inputs up to this degree.
    ///
    /// The default is 2, and in a sweep 3 if those products are at most 300 and half of the rows.
    pub fn degree(self, degree: usize) -> Self {
        Self { degree: Some(degree), ..self }
    }

    /// Sets whether a constant term is offered, as it is by default.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Offers an operator applied to each input, or to each pair of inputs.
    pub fn function(mut self, op: impl Into<Op>) -> Self {
        self.functions.push(op.into());
        self
    }

    /// Offers a term that is 1 where the input is above `position`, and otherwise 0.
    pub fn step(mut self, input: &str, position: f64) -> Self {
        self.steps.push((input.to_owned(), position));
        self
    }

    /// Offers a formula over the inputs. Its own numbers are not fitted.
    pub fn term(mut self, formula: &str) -> Self {
        self.formulas.push(formula.to_owned());
        self
    }

    /// Also offers each function, step and formula times every product of the inputs up to this
    /// degree. The default is 0.
    pub fn product_degree(self, product_degree: usize) -> Self {
        Self { product_degree, ..self }
    }

    /// Also offers the product of each two functions, steps and formulas.
    pub fn pairs(self, pairs: bool) -> Self {
        Self { pairs, ..self }
    }

    /// Gives the one model for this threshold, rather than a front.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Sets the ridge penalty. With a threshold the default is 0, and a sweep tries several.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Sets whether the penalty and the threshold apply as if each term's column had length 1.
    /// By default they do in a sweep, and do not with a threshold.
    pub fn normalise(self, normalise: bool) -> Self {
        Self { normalise: Some(normalise), ..self }
    }

    /// Sets whether the terms that stay are fitted again without the penalty, as by default.
    pub fn refit(self, refit: bool) -> Self {
        Self { refit, ..self }
    }

    /// Fits each target of `data`, on rayon's current pool.
    pub fn run(&self, data: &Dataset) -> Result<SparseFit, Error> {
        let start = Instant::now();
        for (setting, value) in [("the threshold", self.threshold), ("alpha", self.alpha)] {
            if let Some(value) = value.filter(|value| !(0.0..f64::INFINITY).contains(value)) {
                return Err(SettingsError::range(setting, value, "finite and not negative").into());
            }
        }
        data.check_for(&SquaredError)?;
        if let Some(groups) = data.groups() {
            return Err(DataError::Groups(groups.to_owned()).into());
        }
        let terms = self.terms(
            &data.usable(),
            data.rows(),
            self.functions.iter(),
            self.named_terms(data)?,
        )?;
        let grammar = Grammar::unlimited(terms.iter().flat_map(Expr::operators));
        let loss: Arc<dyn Loss> = Arc::new(SquaredError);
        let (mut undefined, mut fronts) = (BTreeSet::new(), vec![]);
        for target in data.targets().names() {
            let sample = Sample::whole(data, target, &SquaredError)?;
            let selector = Selector::new(self, &terms, &sample);
            let problem = Problem::new(
                data,
                target,
                &grammar,
                (&loss, false),
                None,
                &mut Rng::seed_from_u64(0),
            )?;
            fronts.push(front_of(&Scorer::new(problem), selector.formulas())?);
            undefined = selector.undefined;
        }
        let named = |term: &Expr| Equation::new("term", term.clone(), data.schema().clone());
        Ok(SparseFit {
            outcome: Outcome::solved(Model::of_one_dataset(fronts), start.elapsed()),
            undefined: undefined.into_iter().map(|term| named(&terms[term])).collect(),
            terms: terms.par_iter().map(named).collect(),
        })
    }
}

impl Initialization for SparseRegression {
    fn name(&self) -> &str {
        "sparse"
    }

    fn propose(&self, context: &Context, _: &mut Rng) -> Vec<Expr> {
        let functions = context.grammar().operators().filter(|op| op.arity().count() == 1);
        let terms = self
            .terms(context.inputs(), context.sample().rows(), functions, Vec::new())
            .unwrap_or_default();
        Selector::new(self, &terms, &context.sample().inside(context.loss().link())).formulas()
    }
}
