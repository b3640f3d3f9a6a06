//! Finds the system with the shortest description.
//!
//! Rates are proposed in two ways. The [`screen`] chooses sums from a [`library`] of terms, by their
//! effect on the trajectories. The search for equations works on a table of slopes, and can find any
//! shape. The [`explorer`] fits what they propose by shooting, and keeps the best in a [`pool`].

mod explorer;
mod factors;
mod library;
mod middles;
mod pool;
mod screen;
mod shapes;
mod subsets;
mod terms;
mod tidy;

use explorer::Explorer;
use library::Library;
use middles::slopes;
pub(super) use pool::Candidate;
use rayon::prelude::*;
use shapes::Shapes;

use super::budget::{Budget, GRID_SIZES};
use super::error::DynamicsError;
use super::shooting::{Course, Field, Fit, Grid, Shooter};
use super::trajectory::stays_finite;
use crate::cancel::Cancel;
use crate::data::Dataset;
use crate::error::Error;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::outcome::Stop;
use crate::search::driver::Search;
use crate::sparse::SparseRegression;

/// The expansions in a row that may bring nothing before a round ends.
const PATIENCE: usize = 2;
/// With no budget, the rounds in a row that may bring nothing.
const IDLE_ROUNDS: usize = 3;
/// The rounds of a search on slopes, in the first round here and at most.
const FIRST_SEARCH_ROUNDS: usize = 3;
const MOST_SEARCH_ROUNDS: usize = 48;
/// The likeliest systems that are kept, and the simpler ones.
const FINALISTS: [usize; 2] = [6, 6];

pub(super) struct Discovery<'a> {
    pub course: &'a Course<'a>,
    pub search: &'a Search,
    pub sparse: Option<&'a SparseRegression>,
    /// Each with its state.
    pub guesses: Vec<(usize, Expr)>,
    pub budget: &'a Budget<'a>,
}

/// Systems that are fitted to one grid, the likeliest first.
pub(super) struct Found {
    pub grid: Grid,
    pub systems: Vec<Candidate>,
    pub stop: Stop,
    pub rounds: usize,
    /// Whether the clock ended any work midway.
    pub is_cut: bool,
}

impl Discovery<'_> {
    /// `report` is told the number of rounds and the leader after each.
    pub(super) fn run(
        &self,
        report: &mut dyn FnMut(usize, &Grid, &Candidate) -> bool,
    ) -> Result<Found, DynamicsError> {
        let (course, budget, variables) = (self.course, self.budget, &self.course.variables);
        let (grid, never) = (course.grid(GRID_SIZES[0]), Cancel::new());
        let is_whole = grid.nodes() == course.rows();
        let searching = if is_whole { 0.93 } else { 0.6 };
        let still = self.shooter(&grid, &never).still(variables).ok_or(DynamicsError::NoSystem)?;
        let first_slopes = slopes(self.shooter(&grid, &never), course, &still)?;
        let (shapes, library) = budget.install(|| self.vocabulary(&first_slopes))?;

        let cancel = budget.within_round(searching);
        let shooter = self.shooter(&grid, &cancel);
        let mut explorer = Explorer::new(shooter, variables, &shapes, &library, [still.clone()]);
        budget.install(|| self.open(&mut explorer, &still));
        let (mut rounds, mut idle) = (0, 0);
        let stop = loop {
            let leader = explorer.pool.0.first().ok_or(DynamicsError::NoSystem)?;
            let is_exact = (0..grid.states).all(|state| leader.fit.scatter.is_exact(state));
            let is_stopped = !report(rounds, &grid, leader);
            match budget.stop(rounds, searching) {
                _ if is_exact && (idle > 0 || self.sparse.is_some()) => break Stop::Exact,
                _ if is_stopped => break Stop::Cancelled,
                Some(stop) => break stop,
                None if self.sparse.is_some() => break Stop::Solved,
                None if idle >= IDLE_ROUNDS && budget.is_open() => break Stop::Stalled,
                None => {}
            }
            let lead = leader.length();
            budget.install(|| self.round(&mut explorer, rounds, searching))?;
            idle = if explorer.pool.lead() < lead - 1.0 { 0 } else { idle + 1 };
            rounds += usize::from(!cancel.is_cancelled());
        };

        let mut is_cut = cancel.is_cancelled();
        let cancel =
            if stop == Stop::Cancelled { cancel.clone() } else { budget.within_round(1.0) };
        let pool = explorer.pool;
        budget.install(|| {
            let is_sound = |own: &Candidate| stays_finite(course, &grid, &own.fit);
            let fits = pool.finalists(FINALISTS, is_sound).into_iter().map(|own| own.fit).collect();
            let (grid, fits) =
                self.on_more_rows((grid, fits), (&shapes, &library), &cancel, &mut is_cut);
            let shooter = self.shooter(&grid, &cancel);
            let finished =
                fits.into_par_iter().map(|fit| with_plain_signs(shooter.finished(fit), &shapes));
            let mut systems =
                Vec::from_par_iter(finished.filter_map(|own| Candidate::new(&shapes, own)));
            systems.retain(|own| !own.cost.is_breach);
            systems.sort_by(|a, b| a.length().total_cmp(&b.length()));
            Ok(Found { grid, systems, stop, rounds, is_cut: is_cut || cancel.is_cancelled() })
        })
    }

    fn shooter<'a>(&self, grid: &'a Grid, cancel: &'a Cancel) -> Shooter<'a> {
        Shooter { grid, learns_noise: self.search.learns_noise, cancel }
    }

    fn vocabulary<'a>(&self, slopes: &'a [Dataset]) -> Result<(Shapes<'a>, Library), Error> {
        let (search, all) = (self.search, (slopes, self.course.variables.governed().start));
        let Some(regression) = self.sparse else {
            let shapes = Shapes::new(search, &search.grammar, all, false)?;
            let library = Library::new(&shapes, &search.grammar, slopes, self.course.record.time());
            return Ok((shapes, library));
        };
        let terms = regression.run(&slopes[0])?.terms;
        let terms = Vec::from_iter(terms.iter().map(|term| term.expr().clone()));
        let operators = terms.iter().flat_map(Expr::operators).cloned();
        let shapes =
            Shapes::new(search, &operators.fold(search.grammar.clone(), Grammar::with), all, true)?;
        let library = Library::given(&shapes, terms);
        Ok((shapes, library))
    }

    /// What comes before the first round.
    fn open(&self, explorer: &mut Explorer, still: &Fit) {
        let guessed =
            |field: Field, (state, rate): &(usize, Expr)| field.with_rate(*state, rate.clone());
        if !self.guesses.is_empty() {
            let all = self.guesses.iter().rev().fold(still.field.clone(), guessed);
            explorer.offer(still, f64::INFINITY, vec![all]);
            explorer.replace_rates(still, explorer.pool.lead(), self.guesses.clone());
        }
        explorer.prune_dense(still);
        explorer.climb(PATIENCE);
    }

    /// Searches the leader's slopes for other rates, and climbs from whatever is new.
    fn round(&self, explorer: &mut Explorer, round: usize, share: f64) -> Result<(), Error> {
        let Some(leader) = explorer.pool.0.first().cloned() else { return Ok(()) };
        let tables = slopes(explorer.shooter, self.course, &leader.fit)?;
        let rounds = (FIRST_SEARCH_ROUNDS << round.min(8)).min(MOST_SEARCH_ROUNDS);
        let mut rates = self.guesses.clone();
        for (state, data) in self.course.variables.governed().zip(&tables) {
            let Some(search) = self.budget.search(round, rounds, share, tables.len()) else {
                break;
            };
            let model = match search.run(data) {
                Err(Error::NoFormula(_)) => continue,
                outcome => outcome?.model,
            };
            let mut members = Vec::from_iter(model.fronts().iter().flat_map(|front| front.all()));
            members.sort_by(|a, b| a.description_length.total_cmp(&b.description_length));
            rates.extend(
                members
                    .into_iter()
                    .take(explorer.tries())
                    .map(|member| (state, member.equation.expr().clone())),
            );
        }
        explorer.replace_rates(&leader.fit, leader.length(), rates);
        explorer.climb(PATIENCE);
        Ok(())
    }

    /// Takes the systems to ever more of a long record, as far as the time allows. More rows may show
    /// weaker terms, so on the second grid it climbs again.
    fn on_more_rows(
        &self,
        (mut grid, mut fits): (Grid, Vec<Fit>),
        (shapes, library): (&Shapes, &Library),
        cancel: &Cancel,
        is_cut: &mut bool,
    ) -> (Grid, Vec<Fit>) {
        let (course, variables) = (self.course, &self.course.variables);
        for &size in &GRID_SIZES[1..] {
            if grid.nodes() == course.rows() || cancel.is_cancelled() {
                break;
            }
            let larger = course.grid(size);
            let Some(mut carried) = self.shooter(&larger, cancel).carried(variables, &fits) else {
                break;
            };
            if size == GRID_SIZES[1] {
                let cancel = self.budget.within_round(0.85);
                let shooter = self.shooter(&larger, &cancel);
                let mut explorer = Explorer::new(shooter, variables, shapes, library, carried);
                explorer.climb(1);
                *is_cut |= cancel.is_cancelled();
                let is_sound = |own: &Candidate| stays_finite(course, &larger, &own.fit);
                carried = explorer
                    .pool
                    .finalists([4, 3], is_sound)
                    .into_iter()
                    .map(|own| own.fit)
                    .collect();
            }
            (grid, fits) = (larger, carried);
        }
        (grid, fits)
    }
}

/// Fitting may have turned a sign. The model of the fit is then out of date.
fn with_plain_signs(fit: Fit, shapes: &Shapes) -> Fit {
    let rates = Vec::from_iter(fit.field.rates.iter().map(Expr::with_plain_signs));
    if shapes.cost(&rates).is_some() { Fit { field: Field::new(rates), ..fit } } else { fit }
}
