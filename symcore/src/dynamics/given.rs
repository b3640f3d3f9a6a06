//! Reads and fits a system whose formulas are given.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::budget::{Budget, GRID_SIZES};
use super::discovery::{Candidate, Found};
use super::error::DynamicsError;
use super::shooting::{Course, Field, Fit, Shooter};
use super::starts::Starter;
use super::variables::Variables;
use crate::backend::Job;
use crate::expr::{Blank, Expr, Node, Parser};
use crate::outcome::Stop;
use crate::search::driver::Search;
use crate::settings_error::SettingsError;

/// The formulas of all states, with their named constants.
pub(super) struct Given {
    pub field: Field,
    /// One for each run is called like `k[label]`.
    pub constants: Vec<String>,
    /// As they were written, for the governed states.
    pub formulas: Vec<String>,
}

pub(super) fn mistake(text: String) -> DynamicsError {
    SettingsError::Template(text).into()
}

/// `k` names every `k[label]` too.
fn is_called(constant: &str, name: &str) -> bool {
    constant.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

impl Given {
    /// There is a formula for each governed state. A named constant starts as 1.
    pub(super) fn parse(variables: &Variables, formulas: &[&str]) -> Result<Self, DynamicsError> {
        let (mut constants, mut rates) = (Vec::<String>::new(), Vec::new());
        let mut places = vec![Vec::new(); variables.governed().start];
        for text in formulas {
            let (expr, blanks) = Parser::parse_with_blanks(text, &variables.names)
                .map_err(|error| mistake(error.to_string()))?;
            if let Some(blank) = blanks.iter().find(|own| matches!(own, Blank::Part { .. })) {
                return Err(mistake(format!("{:?} is not an operator", blank.name())));
            }
            let mut own = Vec::new();
            let mut named = |name: String, own: &mut Vec<Option<usize>>| {
                let place = constants.iter().take_while(|known| **known != name).count();
                constants.extend((place == constants.len()).then_some(name));
                own.push(Some(place));
                Expr::parameter(1.0)
            };
            rates.push(expr.with_leaves(|leaf| match *leaf {
                Node::Input(input) => {
                    match blanks.get(input.checked_sub(variables.names.len())?)? {
                        Blank::PerLevel { name, category } => {
                            let term = |(input, level): (usize, &String)| {
                                let label = level.strip_prefix(category)?.strip_prefix('=')?;
                                Some(
                                    named(format!("{name}[{label}]"), &mut own)
                                        * Expr::input(input),
                                )
                            };
                            let terms = variables.names.iter().enumerate().filter_map(term);
                            Some(terms.reduce(|sum, term| sum + term).unwrap_or(Expr::integer(0)))
                        }
                        blank => Some(named(blank.name().to_owned(), &mut own)),
                    }
                }
                Node::Parameter(_) => {
                    own.push(None);
                    None
                }
                _ => None,
            }));
            places.push(own);
        }
        let bounds = vec![Job::UNBOUNDED; constants.len()];
        let field = Field { rates: variables.all_rates(rates), places, bounds };
        Ok(Self {
            field,
            constants,
            formulas: formulas.iter().map(|&own| own.to_owned()).collect(),
        })
    }

    pub(super) fn bounded(
        mut self,
        bounds: &BTreeMap<String, RangeInclusive<f64>>,
    ) -> Result<Self, DynamicsError> {
        for (name, range) in bounds {
            if !self.constants.iter().any(|own| is_called(own, name)) {
                return Err(mistake(format!("it has no constant {name:?} to bound")));
            }
            if range.is_empty() || *range.start() == f64::INFINITY || *range.end() == -f64::INFINITY
            {
                return Err(mistake(format!("the bounds of {name:?} leave it no value")));
            }
            let each = self.constants.iter().zip(&mut self.field.bounds);
            each.filter(|(own, _)| is_called(own, name)).for_each(|(_, own)| *own = range.clone());
        }
        Ok(self)
    }

    /// `starts` may have values for the constants and for the hidden states.
    pub(super) fn fit(
        &self,
        (course, search, budget): (&Course, &Search, &Budget),
        starts: &BTreeMap<String, f64>,
    ) -> Result<Found, DynamicsError> {
        let (variables, mut grid) = (&course.variables, course.grid(GRID_SIZES[0]));
        let hidden = (0..variables.governed().len()).filter(|&state| grid.is_hidden(state));
        let hidden = Vec::from_iter(hidden);
        let names =
            self.constants.iter().chain(hidden.iter().map(|&state| &variables.names[state]));
        let is_bad = |(name, value): &(&String, &f64)| {
            !value.is_finite() || !names.clone().any(|own| is_called(own, name))
        };
        if let Some((name, value)) = starts.iter().find(is_bad) {
            return Err(mistake(format!(
                "it has no constant or hidden state {name:?} to start at {value}"
            )));
        }
        let known = Vec::from_iter(names.map(|own| {
            starts.iter().rfind(|(name, _)| is_called(own, name)).map(|(_, value)| *value)
        }));

        let (cancel, learns_noise) = (budget.within_round(0.8), search.learns_noise);
        let shooter = Shooter { grid: &grid, learns_noise, cancel: &cancel };
        let still = shooter.still(variables).ok_or(DynamicsError::NoSystem)?;
        let starter = Starter { field: &self.field, shooter, still, hidden, known };
        let mut fit = starter.best(course, search.settings.seed).ok_or(DynamicsError::NoSystem)?;
        let stop = budget.stop(0, 0.8).filter(|stop| *stop != Stop::Rounds).unwrap_or(Stop::Solved);

        let (is_cut, cancel) = (cancel.is_cancelled(), budget.within_round(1.0));
        if grid.nodes() < course.rows() {
            let larger = course.grid(GRID_SIZES[2]);
            let shooter = Shooter { grid: &larger, learns_noise, cancel: &cancel };
            let carried = shooter.carried(variables, std::slice::from_ref(&fit));
            if let Some(own) = carried.into_iter().flatten().find(|own| own.has_converged) {
                (fit, grid) = (own, larger);
            }
        }
        let shooter = Shooter { grid: &grid, learns_noise, cancel: &cancel };
        let mut fit = shooter.finished(fit);
        // Errors that run smoothly are the system's own, and say nothing of how noise grows.
        let Fit { scatter, path, .. } = &fit;
        if scatter.grows() && !scatter.has_drift() && scatter.leaves_smooth_errors(&grid, path) {
            fit = Shooter { learns_noise: false, ..shooter }.finished(fit);
        }
        let systems = vec![Candidate::given(fit, variables)];
        Ok(Found { grid, systems, stop, rounds: 0, is_cut: is_cut || cancel.is_cancelled() })
    }
}
