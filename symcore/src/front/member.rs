//! An equation with its figures.

use serde::{Deserialize, Serialize};

use crate::data::{Inputs, Source};
use crate::equation::Equation;
use crate::expr::{Blank, Expr, Parser};
use crate::noise::Noise;
use crate::template::{Effort, Template};

/// An equation of a [`Front`](crate::Front), with its figures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// The equation, with the loss's link around it if there is one.
    pub equation: Equation,
    /// The sum of the costs of its nodes, the link aside.
    pub complexity: usize,
    /// Its weighted mean loss on all rows.
    pub loss: f64,
    /// The loss that errors as likely as its own would have, if they were even and Gaussian. It is
    /// [`loss`](Self::loss) itself, unless the search learned some other noise.
    pub effective_loss: f64,
    /// The root mean square of its errors over the target's deviation, without any stray rows.
    pub relative_error: Option<f64>,
    /// By how much the logarithm of the effective loss above its floor falls from the member before,
    /// for each unit of complexity. It is 0 for the first member.
    pub score: f64,
    /// The nats needed to state the equation, its constants and its errors, up to a constant that
    /// is the same for the whole front.
    pub description_length: f64,
    /// Its loss on rows that the search did not see, after [`validate`](crate::Model::validate).
    pub held_out_loss: Option<f64>,
    /// Its loss against a teacher, if it was found from one and then fitted to the real targets.
    pub teacher_loss: Option<f64>,
    /// Its fitted constants: those that a template names, and then the others from left to right.
    pub constants: Vec<Constant>,
    /// The equation with each constant's name or symbol in its place, if it has constants.
    pub form: Option<String>,
    /// How the rows scatter about it. It is known only under squared error.
    pub noise: Option<Noise>,
    /// False for a given formula whose constants reached no minimum, so that they and their errors
    /// are not to be trusted.
    pub has_converged: bool,
    /// True for a sum of small effects, in a table that shows no law. The numbers within its terms
    /// are not fitted, and their coefficients may be shrunk towards 0.
    pub is_regression: bool,
    pub(crate) covariance: Option<Covariance>,
}

/// How well the parameters of an equation are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Covariance {
    /// The covariance is `root·rootᵀ`, and this keeps twice its digits. Each parameter has a row,
    /// without its trailing zeros.
    pub root: Vec<Vec<f64>>,
    /// The degrees of freedom with which the size of the noise is known. `None` if it was given.
    pub degrees: Option<f64>,
    /// Where groups differ in their noise: the input of each, and its factor on the deviation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub noise_by_level: Vec<(usize, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wander: Option<Wander>,
    /// For a rate, the noise of measuring its state, if that is all that its trajectories miss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state_noise: Option<Noise>,
}

/// How errors that may be a random walk grow beyond the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wander {
    /// The input that is the time.
    pub time: String,
    /// The multiple of the noise's variance that each unit of it adds.
    pub rate: f64,
    /// The largest standard error of a prediction within the record.
    pub doubt: f64,
}

/// A fitted constant of a [`Member`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Constant {
    /// What a [`Template`](crate::Template) calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What [`Member::form`] calls it if it has no name, such as `c1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The label of the [group](crate::Dataset::with_groups) whose value this is. The name is then
    /// like `c1[north]`, and the symbol `c1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Its value.
    pub value: f64,
    /// Its standard error, if the form of the equation is right. It has none if it is at a bound,
    /// or if the rows cannot tell it from other constants. It is 0 if equal bounds hold it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// The ends of its 95% interval, where it has a standard error. For the pick on few rows it is by
    /// profile, and need not be symmetric. The largest `f64` stands for no end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
    /// Its [`Unit`](crate::Unit), if the data has units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl Member {
    /// For typesetting, where constants vary by group: the equation with an input such as `c1[site]`
    /// in the place of each of those.
    pub fn with_look_ups(&self) -> Option<Equation> {
        self.constants.iter().find(|constant| constant.group.is_some())?;
        self.with_inputs_for_constants(false)
    }

    /// For typesetting: the equation with an input in the place of each constant, under its name.
    pub fn with_names(&self) -> Option<Equation> {
        self.with_inputs_for_constants(true)
    }

    fn with_inputs_for_constants(&self, for_all: bool) -> Option<Equation> {
        let (equation, form) = (&self.equation, self.form.as_ref()?);
        let (expr, blanks) = Parser::parse_with_blanks(form, equation.inputs()).ok()?;
        let mut inputs = Inputs::clone(equation.schema());
        let mut leaves = Vec::from_iter((0..inputs.names().len()).map(Expr::input));
        for blank in blanks {
            let name = match blank {
                Blank::PerLevel { name, category } => format!("{name}[{category}]"),
                _ if for_all => blank.name().to_owned(),
                _ => {
                    leaves.push(Expr::parameter(self.constant(blank.name())?.value));
                    continue;
                }
            };
            leaves.push(Expr::input(inputs.names().len()));
            inputs.push(name, Source::Column);
        }
        let expr = expr.composed(&leaves).with_plain_signs();
        Some(Equation::new(equation.target(), expr, inputs.into()))
    }

    /// The constant with this name or, if it has none, this symbol.
    pub fn constant(&self, name: &str) -> Option<&Constant> {
        self.constants.iter().find(|constant| constant.label() == name)
    }

    /// The number of its constants, less those that equal bounds hold.
    pub(crate) fn free_constants(&self) -> usize {
        self.constants.iter().filter(|constant| constant.error != Some(0.0)).count()
    }

    /// Its form as a given formula, whose fit starts from its constants.
    pub fn template(&self) -> Template {
        let mut template = Template::new(&self.form.clone().unwrap_or(self.equation.to_string()));
        template.effort = Effort::Refit;
        let named = self.constants.iter().filter(|_| self.form.is_some());
        named.fold(template, |template, constant| {
            template.start(constant.label().split('[').next().unwrap_or_default(), constant.value)
        })
    }

    /// Takes the values and errors from a fit of its [template](Self::template).
    pub(crate) fn take_fit(&mut self, fit: Self) {
        if self.constants.len() == fit.constants.len() {
            for (own, new) in self.constants.iter_mut().zip(fit.constants) {
                (own.value, own.error, own.interval) = (new.value, new.error, new.interval);
            }
            (self.equation, self.noise, self.covariance) =
                (fit.equation, fit.noise, fit.covariance);
        }
    }

    pub(crate) fn new(equation: Equation, complexity: usize, loss: f64, length: f64) -> Self {
        Self {
            equation,
            complexity,
            loss,
            effective_loss: loss,
            relative_error: None,
            score: 0.0,
            description_length: length,
            held_out_loss: None,
            teacher_loss: None,
            constants: Vec::new(),
            form: None,
            noise: None,
            has_converged: true,
            is_regression: false,
            covariance: None,
        }
    }
}

impl Constant {
    /// Its name, or else its symbol.
    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.symbol.as_deref()).unwrap_or_default()
    }

    pub(crate) fn bare(value: f64) -> Self {
        Self {
            name: None,
            symbol: None,
            group: None,
            value,
            error: None,
            interval: None,
            unit: None,
        }
    }
}
