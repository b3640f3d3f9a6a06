//! Reads and fits a system whose formulas are given.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::budget::{Budget, GRID_SIZES};
use super::delay::Lag;
use super::discovery::{Candidate, Found};
use super::error::DynamicsError;
use super::free_run;
use super::lags::Delayed;
use super::shooting::{Course, Field, Fit, Shooter};
use super::starts::Starter;
use super::variables::Variables;
use crate::backend::Job;
use crate::expr::{self, Blank, Expr, Node, Parser};
use crate::outcome::Stop;
use crate::search::driver::Search;
use crate::settings_error::SettingsError;

/// Of starting values.
const MOST_BATCHES: usize = 12;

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
    pub(super) fn parse(
        variables: &Variables,
        formulas: &[impl AsRef<str>],
    ) -> Result<Self, DynamicsError> {
        let (mut constants, mut rates) = (Vec::<String>::new(), Vec::new());
        let mut places = vec![Vec::new(); variables.governed().start];
        for text in formulas {
            let (expr, blanks) = Parser::parse_with_blanks(text.as_ref(), &variables.names)
                .map_err(|error| mistake(error.to_string()))?;
            if let Some(blank) = blanks.iter().find(|own| matches!(own, Blank::Part { .. })) {
                return Err(mistake(format!("{:?} is not an operator", blank.name())));
            }
            let is_delay = |name: &&str| variables.lags.iter().any(|own| own.name == *name);
            if let Some(name) = blanks.iter().map(Blank::name).find(is_delay) {
                return Err(mistake(format!(
                    "{name:?} is a delay, and cannot also be a constant of a rate"
                )));
            } else if blanks.iter().any(|own| expr::Lag::named(own.name()).is_some()) {
                return Err(mistake(
                    "lag and diff are for `fit`: write a delayed input as u(t - lag)".to_owned(),
                ));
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
            formulas: formulas.iter().map(|own| own.as_ref().to_owned()).collect(),
        })
    }

    pub(super) fn bounded(
        mut self,
        bounds: &BTreeMap<String, RangeInclusive<f64>>,
        lags: &mut [Lag],
    ) -> Result<Self, DynamicsError> {
        for (name, range) in bounds {
            if let Some(lag) = lags.iter_mut().find(|own| own.name == *name) {
                lag.bounds = range.start().max(0.0)..=*range.end();
                lag.value = *lag.bounds.start();
                if lag.bounds.is_empty() {
                    return Err(mistake(format!(
                        "the bounds of {name:?} leave it no value from 0 up"
                    )));
                }
            } else if !self.constants.iter().any(|own| is_called(own, name)) {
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

    /// `starts` may have values for the constants, the hidden states and the delays.
    pub(super) fn fit<'a>(
        &self,
        (mut course, search, budget): (Course<'a>, &Search, &Budget),
        starts: &BTreeMap<String, f64>,
    ) -> Result<Found<'a>, DynamicsError> {
        for Lag { name, value, bounds } in &mut course.variables.lags {
            *value =
                starts.get(name).map_or(*value, |own| own.max(*bounds.start()).min(*bounds.end()));
        }
        let grid = &course.grid(GRID_SIZES[0]);
        let hidden = (0..course.variables.governed().len()).filter(|&state| grid.is_hidden(state));
        let hidden = Vec::from_iter(hidden);
        let known = self.known(&course.variables, &hidden, starts)?;

        let (cancel, learns_noise) = (budget.within_round(0.8), search.learns_noise);
        let shooter = Shooter { grid, learns_noise, cancel: &cancel };
        let still = shooter.still(&course.variables).ok_or(DynamicsError::NoSystem)?;
        let started = |course: &Course, shooter: Shooter, is_free: bool| {
            let (still, hidden, known) = (still.clone(), hidden.clone(), known.clone());
            let starter = Starter { field: &self.field, shooter, still, hidden, known, is_free };
            starter.best(course, search.settings.seed, MOST_BATCHES)
        };
        let fit = started(&course, shooter, false).ok_or(DynamicsError::NoSystem)?;
        let mut best = Delayed { course, grid: grid.clone(), fit };
        if !best.course.variables.lags.is_empty() {
            best = best.scanned(shooter);
            // The first starts were made at the wrong delays.
            let again = started(&best.course, Shooter { grid: &best.grid, ..shooter }, false);
            if let Some(fit) = again.filter(|own| own.nats() < best.fit.nats() - 1.0) {
                best = Delayed { fit, ..best }.scanned(shooter);
            }
        }
        let plain = Shooter { learns_noise: false, ..shooter };
        let mut is_free = false;
        if free_run::is_wanted(shooter, &best.fit) {
            let on_grid = Shooter { grid: &best.grid, ..plain };
            let all = free_run::fitted(&best.course, on_grid, &best.fit)
                .into_iter()
                .chain(started(&best.course, on_grid, true));
            let free =
                all.reduce(|first, own| if own.nats() < first.nats() - 1.0 { own } else { first });
            if let Some(fit) = free.filter(|own| !learns_noise || free_run::follows(grid, own)) {
                (best, is_free) = (Delayed { fit, ..best }.refined(plain), true);
            }
        }
        let stop = budget.stop(0, 0.8).filter(|stop| *stop != Stop::Rounds).unwrap_or(Stop::Solved);

        let (is_cut, cancel) = (cancel.is_cancelled(), budget.within_round(1.0));
        let shooter = Shooter { grid, learns_noise: learns_noise && !is_free, cancel: &cancel };
        let Delayed { course, grid, fit } = on_more_rows(best, shooter);
        let shooter = Shooter { grid: &grid, ..shooter };
        let mut fit = shooter.finished(fit);
        // Errors that run smoothly are the system's own, and say nothing of how noise grows.
        let Fit { scatter, path, .. } = &fit;
        if scatter.grows() && !scatter.has_drift() && scatter.leaves_smooth_errors(&grid, path) {
            fit = Shooter { learns_noise: false, ..shooter }.finished(fit);
        }
        let systems = vec![Candidate::given(fit, &course.variables)];
        Ok(Found {
            course,
            grid,
            systems,
            stop,
            rounds: 0,
            is_cut: is_cut || cancel.is_cancelled(),
        })
    }

    /// The start of each constant, and then of each hidden state, if the user gave one.
    fn known(
        &self,
        variables: &Variables,
        hidden: &[usize],
        starts: &BTreeMap<String, f64>,
    ) -> Result<Vec<Option<f64>>, DynamicsError> {
        let names =
            self.constants.iter().chain(hidden.iter().map(|&state| &variables.names[state]));
        let is_bad = |(name, value): &(&String, &f64)| {
            let mut all = names.clone().chain(variables.lags.iter().map(|own| &own.name));
            !value.is_finite() || !all.any(|own| is_called(own, name))
        };
        if let Some((name, value)) = starts.iter().find(is_bad) {
            return Err(mistake(format!(
                "it has no constant or hidden state {name:?} to start at {value}"
            )));
        }
        let start = |own: &String| starts.iter().rfind(|(name, _)| is_called(own, name));
        Ok(names.map(|own| start(own).map(|(_, value)| *value)).collect())
    }
}

/// On as much of a long record as constants are fitted to, if it converges there.
fn on_more_rows<'a>(best: Delayed<'a>, shooter: Shooter) -> Delayed<'a> {
    if best.grid.nodes() == best.course.rows() {
        return best;
    }
    let grid = best.course.grid(GRID_SIZES[2]);
    let carried = Shooter { grid: &grid, ..shooter }
        .carried(&best.course.variables, std::slice::from_ref(&best.fit));
    match carried.into_iter().flatten().find(|own| own.has_converged) {
        Some(fit) => Delayed { grid, fit, ..best }.refined(shooter),
        None => best,
    }
}
