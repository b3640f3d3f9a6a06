//! The options that say what the user already knows of a system.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use symcore::dynamics::Dynamics;
use symcore::{Model, Prior, Search, Unit};

use crate::command::failure::Failure;
use crate::command::options::{Override, Set, assignment, bounds, unit};

#[derive(clap::Args)]
#[command(next_help_heading = "Prior knowledge")]
pub struct Knowledge {
    /// The rate of a state, such as 'I=b*S*I - g*I'. Give one for each state, and there is no search
    ///
    /// A name that is not a column or a state is a constant, the same one in all formulas. A state
    /// that is not a column is hidden, and 'u(t - lag)' is an input after a delay.
    #[arg(long, value_name = "STATE=FORMULA", value_parser = assignment::<String>)]
    formula: Vec<(String, String)>,
    /// What every run is known to start from, such as t=0,gut=100 [default: starting values are fitted]
    #[arg(long, value_name = "NAME=X", value_delimiter = ',', value_parser = assignment::<String>)]
    pub from: Vec<(String, String)>,
    /// The starting value of a constant or a hidden state, such as b=0.1 [default: many are tried]
    #[arg(long, value_name = "NAME=X", value_parser = assignment::<f64>, requires = "formula")]
    start: Vec<(String, f64)>,
    /// The bounds of a constant, such as b=0,1 or b=0,inf
    #[arg(long, value_name = "NAME=LOW,HIGH", value_parser = bounds, requires = "formula")]
    bound: Vec<(String, RangeInclusive<f64>)>,
    /// Start the search from this rate of a state too; it may have named constants
    #[arg(long, value_name = "STATE=FORMULA", value_parser = assignment::<String>, conflicts_with = "formula")]
    guess: Vec<(String, String)>,
    /// Start the search from the rates of a saved model too
    #[arg(long, value_name = "MODEL", conflicts_with = "formula")]
    guesses_from: Option<PathBuf>,
    /// A state or an input that every rate must use
    #[arg(long, value_name = "NAME", conflicts_with = "formula")]
    require: Vec<String>,
    /// The SI unit of a column, such as x=m; the time and every state and input then need one
    #[arg(long, value_name = "NAME=UNIT", value_parser = unit)]
    pub unit: Vec<(String, Unit)>,
    /// Allow only constants that are pure numbers
    #[arg(long, requires = "unit", conflicts_with = "formula")]
    dimensionless_constants: bool,
    /// Return only rates that stay finite this share of each state's range beyond its ends
    #[arg(long, value_name = "SHARE", conflicts_with = "formula")]
    margin: Option<f64>,
}

impl Knowledge {
    pub fn apply(&self, prior: &mut Prior) {
        if !self.require.is_empty() {
            prior.require = self.require.iter().map(|input| input.trim().to_owned()).collect();
        }
        prior.dimensionless_constants |= self.dimensionless_constants;
        prior.margin.take_from(&self.margin);
    }

    pub fn with_saved_guesses(&self, search: Search) -> Result<Search, Failure> {
        let model = self.guesses_from.as_ref().map(Model::load).transpose()?;
        Ok(search.set(model, |search, model| {
            let chosen = model.fronts().iter().map(|front| &front.chosen().equation);
            search.guesses(chosen.chain(model.equations()).cloned())
        }))
    }

    /// Each with its state.
    pub fn formulas(&self, time: &str) -> Vec<(&str, &str)> {
        self.formula.iter().map(|(left, formula)| (state(left, time), formula.as_str())).collect()
    }

    pub fn given(&self, dynamics: Dynamics, time: &str) -> Dynamics {
        dynamics
            .set(self.formulas(time), |own, (state, formula)| own.formula(state, formula))
            .set(&self.guess, |own, (left, formula)| own.guess(state(left, time), formula))
            .set(&self.start, |own, (name, value)| own.start(name, *value))
            .set(&self.bound, |own, (name, range)| own.bounds(name, range.clone()))
    }
}

/// The left side of a formula may be `x`, `x'`, `dx/dt`, or the same of order 2.
fn state<'a>(left: &'a str, time: &str) -> &'a str {
    let between = |prefix: &str, suffix: String| left.strip_prefix(prefix)?.strip_suffix(&suffix);
    let name = between("d2", format!("/d{time}2")).or_else(|| between("d", format!("/d{time}")));
    name.unwrap_or(left.trim_end_matches('\''))
}
