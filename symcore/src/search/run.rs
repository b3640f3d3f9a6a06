//! The search for one target: its colonies of islands, its hall, and when it has done enough.

use std::sync::Arc;

use rand::SeedableRng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Search;
use super::colony::{Colony, Report, Turn};
use super::hall::{Entry, Hall, Trial};
use super::island::Island;
use super::output::{Output, Standing};
use super::problem::Problem;
use super::stage::Plan;
use crate::data::BLOCK;
use crate::units::Groups;
use crate::{Cancel, Dataset, Error, Expr, Front, Member, Rng, Unit};

/// The islands get this many rows, over the fall in the logarithm of the loss for a further node.
const ROWS_TIMES_SLOPE: f64 = 5.0;
const MOST_STAGE_ROWS: usize = 16 * BLOCK;
/// Rounds after which the islands get new rows and a new bank.
const ROUNDS_PER_STAGE: usize = 4;
/// What breeding a candidate costs, in rows of fitting it.
const BREEDING_WORK: usize = 2 * BLOCK;
/// The work without progress, in candidates times rows, after which a search has stalled.
const STALL_WORK: f64 = 1e8;

pub(super) struct Run<'a> {
    problem: Arc<Problem<'a>>,
    target: &'a str,
    colonies: Vec<Colony<'a>>,
    state: State,
    /// The pick so far, measured on all rows.
    pick: Option<Standing>,
}

/// All that changes but the islands. Every process has the same.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    hall: Hall,
    rng: Rng,
    rounds: usize,
    /// For each colony, how its rows were drawn.
    plans: Vec<Plan>,
    /// For each colony, the smallest median error of any island, which bounds the noise.
    noise: Vec<f64>,
    /// The description length when the pick last improved noticeably, and what was spent since.
    mark: f64,
    idle_rounds: usize,
    idle_work: u64,
}

impl<'a> Run<'a> {
    /// Seeds the hall and founds the colonies.
    pub(super) fn start(
        settings: &'a Search,
        data: &'a Dataset,
        target: &'a str,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let mut rng = Rng::seed_from_u64(settings.seed);
        let problem =
            Problem::new(settings, data, target, &mut rng)?.with_demands(target, &mut rng)?;
        let guesses = problem.guesses(target)?;
        let loosened = |guess| problem.each_part(guess, |part| problem.algebra().loosened(part));
        let loose: Vec<Expr> = guesses.iter().filter_map(loosened).collect();
        let mut seeds = match &problem.form {
            Some(form) => Vec::from_iter(problem.fitted_form(form, &mut rng)?),
            None => problem.leaves(),
        };
        if settings.only_refits {
            seeds.extend(problem.trimmed(&guesses, &mut rng, cancel));
        }
        let scale = problem.demands.groups.as_ref().map(|groups| &groups.scale);
        seeds.extend(scale.and_then(|scale| problem.algebra().loosened(scale)));
        let problem = Arc::new(problem);
        let homes = Self::homes(&problem, &mut rng);

        let (mut plans, mut colonies) = (Vec::new(), Vec::new());
        for (own, groups) in homes {
            let plan = Plan::new(BLOCK, own.small_target, Vec::new(), &mut rng);
            let guesses = if groups.is_none() { &loose[..] } else { &[] };
            colonies.push(Colony::new(own, groups, &plan, guesses, &mut rng)?);
            plans.push(plan);
        }
        let entries = Hall::seeds(&problem, [seeds, guesses, loose].concat());
        let state = State {
            hall: Hall::default(),
            rng,
            rounds: 0,
            noise: vec![0.0; plans.len()],
            plans,
            mark: f64::INFINITY,
            idle_rounds: 0,
            idle_work: 0,
        };
        let mut run = Self { problem, target, colonies, state, pick: None };
        run.admit(entries);
        Ok(run)
    }

    /// The problems that colonies work on: the whole one, and the one in dimensionless groups.
    fn homes(whole: &Arc<Problem<'a>>, rng: &mut Rng) -> Vec<(Arc<Problem<'a>>, Option<Groups>)> {
        let reduced = whole.demands.groups.as_ref().and_then(|groups| {
            Some((Arc::new(Colony::reduced(whole, groups, rng)?), Some(groups.clone())))
        });
        // Groups hide the sign of an input that has a unit, and a law may depend on that.
        let is_positive = |&input: &usize| {
            let mut units = whole.demands.balance.iter().map(|balance| balance.inputs[input]);
            whole.lowest[input] > 0.0 || units.all(Unit::is_dimensionless)
        };
        let groups_suffice = whole.settings.prior.dimensionless_constants
            && reduced.is_some()
            && whole.data.usable().iter().all(is_positive);
        let homes = (!groups_suffice).then(|| (whole.clone(), None)).into_iter().chain(reduced);
        homes.filter(|(own, _)| own.can_search()).collect()
    }

    pub(super) fn problem(&self) -> &Problem<'a> {
        &self.problem
    }

    pub(super) fn state(&self) -> &State {
        &self.state
    }

    /// The islands of each colony that this process holds.
    pub(super) fn islands(&self) -> Vec<Vec<Island>> {
        self.colonies.iter().map(|colony| colony.islands.clone()).collect()
    }

    /// Asks `keep` once for each island, in order.
    pub(super) fn keep_islands(&mut self, mut keep: impl FnMut() -> bool) {
        self.colonies.iter_mut().for_each(|colony| colony.islands.retain(|_| keep()));
    }

    pub(super) fn resume(&mut self, state: State, islands: Vec<Vec<Island>>) {
        for ((colony, plan), islands) in self.colonies.iter_mut().zip(&state.plans).zip(islands) {
            colony.set_stage(plan, false);
            colony.islands = islands;
            colony.islands.sort_by_key(Island::index);
        }
        self.pick = state.hall.best().map(|best| self.output().standing(best));
        self.state = state;
    }

    pub(super) fn takes(&self, turn: Turn) -> bool {
        match turn {
            Turn::Opening => !self.has_exact(),
            Turn::Round => !self.is_over(),
        }
    }

    /// Gives the islands new rows, if they are due or the front calls for more of them.
    pub(super) fn begin(&mut self, turn: Turn) {
        if turn == Turn::Opening {
            return;
        }
        let (needed, state, settings) =
            (self.rows_needed(), &mut self.state, self.problem.settings);
        for ((colony, plan), noise) in
            self.colonies.iter_mut().zip(&mut state.plans).zip(&state.noise)
        {
            let rows = needed.min(2 * colony.rows()).min(colony.problem.check.sample.rows());
            let is_due = rows > colony.rows() || state.rounds.is_multiple_of(ROUNDS_PER_STAGE);
            if is_due && state.rounds > 0 {
                // Targets that are not well above the noise must not be magnified.
                let small = colony.problem.small_target.max(5.0 * noise);
                let pick = self.pick.as_ref().filter(|_| !colony.is_reduced());
                let favoured = pick.map_or(Vec::new(), |pick| pick.source.inputs());
                *plan = Plan::new(rows, small, favoured, &mut state.rng);
                colony.set_stage(plan, true);
            }
            let bred = settings.population * settings.island_count();
            let work = (bred * (colony.rows().next_multiple_of(BLOCK) + BREEDING_WORK)) as u64;
            let batches = (settings.generations as u64).saturating_add(u64::from(is_due));
            state.idle_work = state.idle_work.saturating_add(work.saturating_mul(batches));
        }
        (state.rounds, state.idle_rounds) = (state.rounds + 1, state.idle_rounds + 1);
    }

    /// Enough rows to tell what a further term really gains from what it gains by chance.
    ///
    /// While longer formulas still fit much better, a few dozen rows show it. Near the noise, it
    /// takes many.
    fn rows_needed(&self) -> usize {
        let front = self.state.hall.front(&self.problem);
        let evidence = &self.problem.check.evidence;
        let Some(last) = front.last().filter(|last| !last.exact) else { return BLOCK };
        let earlier =
            front.iter().rfind(|entry| 3 * entry.scored.complexity <= 2 * last.scored.complexity);
        let Some(earlier) = earlier else { return MOST_STAGE_ROWS };
        let fall = (evidence.excess(earlier.scored.loss) / evidence.excess(last.scored.loss)).ln();
        let slope = fall / (last.scored.complexity - earlier.scored.complexity) as f64;
        ((ROWS_TIMES_SLOPE / slope.max(1e-6)) as usize)
            .next_power_of_two()
            .clamp(BLOCK, MOST_STAGE_ROWS)
    }

    /// Evolves the islands that this process holds.
    pub(super) fn evolve(&mut self, turn: Turn, cancel: &Cancel) -> Result<Vec<Report>, Error> {
        let colonies = self.colonies.par_iter_mut().enumerate();
        let reports =
            colonies.map(|(index, colony)| colony.evolve((&self.problem, index), turn, cancel));
        Ok(reports.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// Takes the reports of all islands, and gives the leaders that the hall has not seen.
    pub(super) fn receive(&mut self, turn: Turn, mut reports: Vec<Report>) -> Vec<Expr> {
        reports.sort_by_key(|report| (report.colony, report.island));
        for own in reports.chunk_by(|a, b| a.colony == b.colony).filter(|_| turn == Turn::Round) {
            let errors = own.iter().filter_map(|report| report.error);
            self.state.noise[own[0].colony] = errors.reduce(f64::min).unwrap_or(0.0);
            self.colonies[own[0].colony].welcome(own);
        }
        self.state.hall.unseen(reports.into_iter().flat_map(|report| report.leaders))
    }

    pub(super) fn promising(&mut self, trials: Vec<Trial>) -> Vec<Trial> {
        self.state.hall.promising(&self.problem, trials)
    }

    /// Offers entries to the hall, and notes any progress.
    pub(super) fn admit(&mut self, entries: Vec<Entry>) {
        entries.into_iter().for_each(|entry| self.state.hall.insert(entry));
        let is_new =
            |best: &&Entry| self.pick.as_ref().is_none_or(|pick| pick.source != best.scored.expr);
        let Some(best) = self.state.hall.best().filter(is_new) else { return };
        self.pick = Some(self.output().standing(best));
        // A hundredth of a nat for each row is a fall of 2% in squared error.
        let noticeable =
            if best.exact { 1.0 } else { (0.01 * self.problem.check.evidence.rows).max(2.0) };
        let (length, state) = (best.scored.length, &mut self.state);
        if length < state.mark - noticeable {
            (state.mark, state.idle_rounds, state.idle_work) = (length, 0, 0);
        }
    }

    pub(super) fn best(&self) -> Option<Member> {
        self.pick.as_ref().map(|pick| pick.member.clone())
    }

    pub(super) fn has_exact(&self) -> bool {
        self.pick.as_ref().is_some_and(|pick| pick.exact)
    }

    pub(super) fn has_nothing_to_search(&self) -> bool {
        self.colonies.is_empty()
    }

    /// Whether the pick is exact, and a shorter exact formula has had time to turn up.
    pub(super) fn is_settled(&self) -> bool {
        // A dozen nodes can hardly be bettered, but a long formula with many constants often can.
        let wait = |expr: &Expr| (expr.nodes().len() + 2 * expr.parameters().len()).pow(2) / 150;
        self.pick
            .as_ref()
            .is_some_and(|pick| pick.exact && self.state.idle_rounds >= wait(&pick.source))
    }

    pub(super) fn is_over(&self) -> bool {
        let Search { rounds, time, .. } = self.problem.settings;
        // A small table supports only short formulas, and those are soon tried.
        let patience = STALL_WORK * (self.problem.all.evidence.rows / 500.0).clamp(0.1, 1.0);
        let has_stalled = self.state.idle_work as f64 > patience && self.state.idle_rounds >= 8;
        self.has_nothing_to_search()
            || self.is_settled()
            || (has_stalled && rounds.is_none() && time.is_none())
    }

    /// The hall's front, fitted and scored on all rows.
    pub(super) fn front(&self, cancel: &Cancel) -> Result<Front, Error> {
        self.output().front(self.state.hall.front(&self.problem), cancel)
    }

    fn output(&self) -> Output<'_> {
        Output { problem: &self.problem, target: self.target }
    }
}
