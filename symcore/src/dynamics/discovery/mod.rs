//! Finds the system with the shortest description.
//!
//! Rates are proposed in two ways. The [`screen`] chooses sums from a [`library`] of terms, by their
//! effect on the trajectories. The search for equations works on a table of slopes, and can find any
//! shape. The [`explorer`] fits what they propose by shooting, and keeps the best in a [`pool`].

mod explorer;
mod factors;
mod for_simulating;
mod layout;
mod library;
mod middles;
mod pool;
mod screen;
mod shapes;
mod subsets;
mod terms;
mod tidy;

use explorer::Explorer;
pub(super) use layout::best_layout;
use library::Library;
use middles::slopes;
pub(super) use pool::Candidate;
use rayon::prelude::*;
use shapes::Shapes;

use super::budget::{Budget, GRID_SIZES};
use super::error::DynamicsError;
use super::lags::Delayed;
use super::shooting::{Course, Effort, Field, Fit, Grid, Shooter};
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
/// The share of the time for the search, where no more rows are to be fitted after it.
const SEARCHING_SHARE: f64 = 0.93;
/// The share of the time for the search, if its leader needs drift. The rest is for free runs.
const DRIFTING_SHARE: f64 = 0.45;

#[derive(Clone)]
pub(super) struct Discovery<'a> {
    pub course: Course<'a>,
    /// Systems to start from, on the first grid. Any hidden states get their first course from these.
    pub seeds: Vec<Fit>,
    pub search: &'a Search,
    pub sparse: Option<&'a SparseRegression>,
    /// Each with its state.
    pub guesses: Vec<(usize, Expr)>,
    pub budget: &'a Budget<'a>,
}

/// Systems that are fitted to one grid, the likeliest first.
pub(super) struct Found<'a> {
    /// With the delays that they have.
    pub course: Course<'a>,
    pub grid: Grid,
    pub systems: Vec<Candidate>,
    pub stop: Stop,
    pub rounds: usize,
    /// Whether the clock ended any work midway.
    pub is_cut: bool,
}

impl<'a> Discovery<'a> {
    /// `report` is told the number of rounds and the leader after each.
    pub(super) fn run(
        &self,
        report: &mut dyn FnMut(usize, &Grid, &Candidate) -> bool,
    ) -> Result<Found<'a>, DynamicsError> {
        let (course, budget, variables) = (&self.course, self.budget, &self.course.variables);
        let grid = course.grid(GRID_SIZES[0]);
        let is_whole = grid.nodes() == course.rows();
        let searching = if is_whole { SEARCHING_SHARE } else { 0.6 };
        let (base, first_slopes) = self.base(&grid)?;
        let (shapes, library) = budget.install(|| self.vocabulary(&first_slopes))?;

        let cancel = budget.within_round(searching);
        let shooter = self.shooter(&grid, &cancel);
        let mut explorer = Explorer::new(shooter, variables, &shapes, &library, [base.clone()]);
        budget.install(|| self.open(&mut explorer, &base));
        let (mut rounds, mut idle, mut may_run_freely) = (0, 0, true);
        let stop = loop {
            let leader = explorer.pool.0.first().ok_or(DynamicsError::NoSystem)?;
            let is_exact = (0..grid.states).all(|state| leader.fit.scatter.is_exact(state));
            let is_stopped = !report(rounds, &grid, leader);
            let share = if may_run_freely && leader.fit.scatter.has_drift() {
                DRIFTING_SHARE
            } else {
                searching
            };
            let stop = match budget.stop(rounds, share) {
                _ if is_exact && (idle > 0 || self.sparse.is_some()) => break Stop::Exact,
                _ if is_stopped => break Stop::Cancelled,
                None if self.sparse.is_some() => Some(Stop::Solved),
                None if idle >= IDLE_ROUNDS && budget.is_open() => Some(Stop::Stalled),
                stop => stop,
            };
            if let Some(stop) = stop {
                let free = may_run_freely.then(|| budget.install(|| self.free_runs(&explorer)));
                if let Some(pool) = free.transpose()?.flatten() {
                    explorer.pool = pool;
                } else if std::mem::take(&mut may_run_freely) && stop == Stop::Time {
                    continue;
                }
                break stop;
            }
            let lead = leader.length();
            budget.install(|| self.round(&mut explorer, rounds, share))?;
            idle = if explorer.pool.lead() < lead - 1.0 { 0 } else { idle + 1 };
            rounds += usize::from(!cancel.is_cancelled());
        };

        let mut is_cut = cancel.is_cancelled();
        let cancel =
            if stop == Stop::Cancelled { cancel.clone() } else { budget.within_round(1.0) };
        let pool = explorer.pool;
        budget.install(|| {
            let is_sound = |own: &Candidate| stays_finite(course, &grid, &own.fit);
            let fits =
                Vec::from_iter(pool.finalists(FINALISTS, is_sound).into_iter().map(|own| own.fit));
            // More rows say no more about a misfit.
            let is_free = fits.first().is_some_and(|own| own.scatter.is_of_free_run());
            let (grid, fits) = match is_free {
                true => (grid, fits),
                false => self.on_more_rows((grid, fits), (&shapes, &library), &cancel, &mut is_cut),
            };
            let shooter = Shooter {
                learns_noise: self.search.learns_noise && !is_free,
                ..self.shooter(&grid, &cancel)
            };
            let (course, grid, fits) = &with_last_lags(course, shooter, fits);
            let shooter = Shooter { grid, ..shooter };
            let finished =
                fits.par_iter().map(|fit| with_plain_signs(shooter.finished(fit.clone()), &shapes));
            let mut systems =
                Vec::from_par_iter(finished.filter_map(|own| Candidate::new(&shapes, own)));
            systems.retain(|own| !own.cost.is_breach);
            systems.sort_by(|a, b| a.length().total_cmp(&b.length()));
            let (course, grid, is_cut) =
                (course.clone(), grid.clone(), is_cut || cancel.is_cancelled());
            Ok(Found { course, grid, systems, stop, rounds, is_cut })
        })
    }

    /// The leader before the first round, within this share of the time.
    fn opening(&self, share: f64) -> Result<Option<Candidate>, DynamicsError> {
        let (grid, cancel) = (self.course.grid(GRID_SIZES[0]), self.budget.within_round(share));
        let (base, slopes) = self.base(&grid)?;
        let (shapes, library) = self.vocabulary(&slopes)?;
        let shooter = self.shooter(&grid, &cancel);
        let mut explorer =
            Explorer::new(shooter, &self.course.variables, &shapes, &library, [base.clone()]);
        self.open(&mut explorer, &base);
        Ok(explorer.pool.0.into_iter().next())
    }

    /// The system that all others descend from, and the slopes along its path.
    fn base(&self, grid: &Grid) -> Result<(Fit, Vec<Dataset>), DynamicsError> {
        let (never, has_hidden) = (Cancel::new(), self.has_hidden(grid));
        let shooter = self.shooter(grid, &never);
        let seed = self.seeds.first().filter(|_| has_hidden).cloned();
        let base = seed
            .or_else(|| shooter.still(&self.course.variables))
            .ok_or(DynamicsError::NoSystem)?;
        let slopes = slopes(shooter, &self.course, &base)?;
        Ok((base, slopes))
    }

    fn has_hidden(&self, grid: &Grid) -> bool {
        (0..self.course.variables.governed().len()).any(|state| grid.is_hidden(state))
    }

    fn shooter<'b>(&self, grid: &'b Grid, cancel: &'b Cancel) -> Shooter<'b> {
        Shooter { grid, learns_noise: self.search.learns_noise, cancel }
    }

    fn vocabulary<'b>(&self, slopes: &'b [Dataset]) -> Result<(Shapes<'b>, Library), Error> {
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
        for seed in &self.seeds {
            explorer.offer(seed, f64::INFINITY, vec![seed.field.clone()]);
        }
        // With all its coefficients at 0, a dense system says nothing of a hidden state.
        if !self.has_hidden(explorer.shooter.grid) {
            explorer.prune_dense(still);
        }
        explorer.climb(PATIENCE);
    }

    /// Searches the leader's slopes for other rates, and climbs from whatever is new.
    fn round(&self, explorer: &mut Explorer, round: usize, share: f64) -> Result<(), Error> {
        let Some(leader) = explorer.pool.0.first().cloned() else { return Ok(()) };
        let tables = slopes(explorer.shooter, &self.course, &leader.fit)?;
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
        explorer.mirror();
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
        let (course, variables) = (&self.course, &self.course.variables);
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

/// The systems under the delays that suit the first of them best.
fn with_last_lags<'a>(
    course: &Course<'a>,
    shooter: Shooter,
    fits: Vec<Fit>,
) -> (Course<'a>, Grid, Vec<Fit>) {
    let (course, grid) = (course.clone(), shooter.grid.clone());
    let Some(fit) = fits.first().filter(|_| !course.variables.lags.is_empty()).cloned() else {
        return (course, grid, fits);
    };
    let Delayed { course, grid, fit } = Delayed { course, grid, fit }.refined(shooter);
    let shooter = Shooter { grid: &grid, ..shooter };
    let others =
        fits[1..].iter().filter_map(|own| shooter.refitted(own.field.clone(), own, Effort::FAIR));
    let fits = [fit].into_iter().chain(others.map(|own| own.fit)).collect();
    (course, grid, fits)
}

/// Fitting may have turned a sign. The model of the fit is then out of date.
fn with_plain_signs(fit: Fit, shapes: &Shapes) -> Fit {
    let rates = Vec::from_iter(fit.field.rates.iter().map(Expr::with_plain_signs));
    if shapes.cost(&rates).is_some() { Fit { field: Field::new(rates), ..fit } } else { fit }
}
