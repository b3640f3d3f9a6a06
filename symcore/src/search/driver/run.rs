//! The search for one target: its archipelagos of islands, and its hall.

use std::sync::{Arc, OnceLock};

use rand::SeedableRng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::derivatives::check_derivatives;
use super::pursuits::{Pursuits, Round};
use super::search::Search;
use crate::block::BLOCK;
use crate::cancel::Cancel;
use crate::data::{Dataset, Sample};
use crate::error::Error;
use crate::expr::Expr;
use crate::front::{Front, Member};
use crate::noise::Tails;
use crate::numbers::Rng;
use crate::outcome::Refusal;
use crate::search::evolve::{Archipelago, Draw, Island, Minibatch, Report, Turn, finalists};
use crate::search::problem::Problem;
use crate::search::propose::{
    Survey, fitted_family, fitted_form, has_survey, leaves, pruned, renumbered, saturating, survey,
};
use crate::search::refine::Refiner;
use crate::search::score::{Scored, Scorer};
use crate::search::select::{HallOfFame, Trial, provisional, refitted_front, refusal};
use crate::unit::Unit;
use crate::units::Groups;

/// The islands get this many rows, over the fall in the logarithm of the loss for a further node.
const ROWS_TIMES_SLOPE: f64 = 5.0;
const MOST_MINIBATCH_ROWS: usize = 16 * BLOCK;
/// Rounds after which the islands get new rows and a new bank.
const ROUNDS_PER_MINIBATCH: usize = 4;
/// What breeding a candidate costs, in rows of fitting it.
const BREEDING_WORK: usize = 2 * BLOCK;

pub(crate) struct Run<'a> {
    pub(super) search: &'a Search,
    pub(super) scorer: Arc<Scorer<'a>>,
    pub(super) archipelagos: Vec<Archipelago<'a>>,
    pub(super) state: State,
    pursuits: Pursuits,
    /// What this round's survey found.
    surveyed: Vec<Expr>,
    /// The best formula so far, and the same measured on all rows.
    pub(super) pick: Option<(Scored, Member)>,
}

/// All that changes but the islands. Every process has the same.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    #[serde(default)]
    hall: HallOfFame,
    /// Formulas from a checkpoint of an earlier version, and whether each is exact.
    unscored: Vec<(Expr, bool)>,
    rng: Rng,
    rounds: usize,
    /// For each archipelago, how its rows were drawn.
    draws: Vec<Draw>,
    /// For each archipelago, the smallest median error of any island, which bounds the noise.
    noise: Vec<f64>,
    /// The description length when the pick last improved noticeably, and what was spent since.
    mark: f64,
    pub(super) idle_rounds: usize,
    pub(super) idle_work: u64,
}

impl<'a> Run<'a> {
    /// Seeds the hall of fame and founds the archipelagos. All targets share the rows of `check`.
    pub(crate) fn start(
        search: &'a Search,
        (data, check): (&Dataset, &OnceLock<Sample>),
        target: &'a str,
        learns_noise: bool,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let Search { settings, grammar, loss, .. } = search;
        let (mut rng, never) = (Rng::seed_from_u64(settings.seed), Cancel::new());
        let template = settings.prior.template.as_ref();
        let data = Self::own_data(search, data, target, cancel)?;
        let mut problem =
            Problem::new(&data, target, grammar, (loss, learns_noise), template, &mut rng)?;
        problem.check.share_inputs(check.get_or_init(|| problem.check.clone()));
        let problem = if search.only_refits { problem } else { problem.allowing_for_no_law() };
        let scorer = Arc::new(Scorer::new(problem.constrained(&settings.prior, &mut rng)?));
        let problem = &scorer.problem;
        check_derivatives(&problem.task)?;
        let refiner = Refiner::new(&scorer, settings.evolution.fitting_steps, &never);

        let guesses = renumbered(problem, &search.guesses)?;
        let loosened = |guess| problem.each_part(guess, |part| problem.algebra().loosened(part));
        let loose: Vec<Expr> = guesses.iter().filter_map(loosened).collect();
        let mut entries = Vec::new();
        let mut seeds = match &problem.form {
            Some(form) if problem.grouping.is_some() => {
                entries.extend(fitted_family(refiner, form, &mut rng)?);
                Vec::new()
            }
            Some(form) => Vec::from_iter(fitted_form(refiner, form, &mut rng)?),
            None => leaves(problem),
        };
        if search.only_refits {
            seeds.extend(pruned(Refiner { cancel, ..refiner }, &guesses, &mut rng));
        }
        if template.is_none() && !search.only_refits {
            let fitted =
                saturating(problem).into_iter().filter_map(|seed| Trial::new(refiner, &seed));
            entries.extend(fitted.flat_map(|trial| trial.refined(refiner)));
        }
        let scale = problem.constraints.groups.as_ref().map(|groups| &groups.scale);
        seeds.extend(scale.and_then(|scale| problem.algebra().loosened(scale)));

        let mut hall = HallOfFame::default();
        let tried = guesses.iter().filter(|_| !problem.constraints.is_empty());
        let tried = tried.filter_map(|guess| Trial::new(refiner, guess));
        hall.remember_refused(tried.filter(|trial| trial.is_refused));
        let seeds = [seeds, guesses, loose.clone()].concat().into_par_iter();
        let trials = seeds.filter_map(|seed| Trial::as_it_is(problem, seed));
        entries.par_extend(trials.flat_map_iter(|trial| trial.refined(refiner)));
        let leader = entries.iter().min_by(|a, b| a.length.total_cmp(&b.length));

        let (mut draws, mut archipelagos) = (Vec::new(), Vec::new());
        for (own, groups) in Self::homes(search, &scorer, &mut rng) {
            let (small, leader) = (own.problem.small_target, leader.map(|own| own.expr.clone()));
            let draw = Draw::new(BLOCK, small, Vec::new(), leader, &mut rng);
            let (minibatch, recipe) = (Minibatch::new(&own, &scorer, &draw), search.recipe());
            let guesses = if groups.is_none() { &loose[..] } else { &[] };
            archipelagos.push(Archipelago::new(recipe, own, groups, minibatch, guesses, &mut rng)?);
            draws.push(draw);
        }
        archipelagos.iter().take(1).try_for_each(Archipelago::check_initializations)?;
        let state = State {
            hall,
            unscored: Vec::new(),
            rng,
            rounds: 0,
            noise: vec![0.0; draws.len()],
            draws,
            mark: f64::INFINITY,
            idle_rounds: 0,
            idle_work: 0,
        };
        let (pursuits, surveyed) = Default::default();
        let mut run = Self { search, scorer, archipelagos, state, pursuits, surveyed, pick: None };
        run.admit(entries);
        Ok(run)
    }

    /// Making every input ready for every target would outlast the time limit by far. So a further
    /// target that starts too late gets only its mean, unless more is demanded of it.
    fn own_data(
        search: &Search,
        data: &Dataset,
        target: &str,
        cancel: &Cancel,
    ) -> Result<Dataset, Error> {
        let (data, prior) = (data.for_target(target), &search.settings.prior);
        let is_further = data.targets().names()[0] != target;
        let is_free = prior.template.is_none()
            && prior.require.is_empty()
            && search.guesses.is_empty()
            && data.units().is_empty();
        if is_further && is_free && cancel.is_cancelled() {
            return Ok(data.with_inputs_for(target, [""; 0])?.for_target(target));
        }
        Ok(data)
    }

    /// The problems that archipelagos work on: the whole one, and the one in dimensionless groups.
    fn homes(
        search: &Search,
        scorer: &Arc<Scorer<'a>>,
        rng: &mut Rng,
    ) -> Vec<(Arc<Scorer<'a>>, Option<Groups>)> {
        let whole = &scorer.problem;
        let reduced = whole.constraints.groups.as_ref().and_then(|groups| {
            Some((Arc::new(Scorer::new(whole.reduced(groups, rng)?)), Some(groups.clone())))
        });
        // Groups hide the sign of an input that has a unit, and a law may depend on that.
        let is_positive = |&input: &usize| {
            let mut units = whole.constraints.balance.iter().map(|balance| balance.inputs[input]);
            whole.lowest[input] > 0.0 || units.all(Unit::is_dimensionless)
        };
        let groups_suffice = search.settings.prior.dimensionless_constants
            && reduced.is_some()
            && whole.data.usable().iter().all(is_positive);
        let homes = (!groups_suffice).then(|| (scorer.clone(), None)).into_iter().chain(reduced);
        homes.filter(|(own, _)| own.problem.has_room() && !search.only_refits).collect()
    }

    pub(crate) fn refiner<'b>(&'b self, cancel: &'b Cancel) -> Refiner<'b> {
        Refiner::new(&self.scorer, self.search.settings.evolution.fitting_steps, cancel)
    }

    pub(crate) fn state(&self) -> &State {
        &self.state
    }

    /// The islands of each archipelago that this process holds.
    pub(crate) fn islands(&self) -> Vec<Vec<Island>> {
        self.archipelagos.iter().map(|archipelago| archipelago.islands.clone()).collect()
    }

    /// Asks `keep` once for each island, in order.
    pub(crate) fn keep_islands(&mut self, mut keep: impl FnMut() -> bool) {
        self.archipelagos.iter_mut().for_each(|archipelago| archipelago.islands.retain(|_| keep()));
    }

    pub(crate) fn resume(&mut self, mut state: State, islands: Vec<Vec<Island>>) {
        // A given formula has just been fitted again, and earlier releases spelled some otherwise.
        if self.scorer.problem.is_given() {
            return;
        }
        for ((archipelago, draw), islands) in
            self.archipelagos.iter_mut().zip(&state.draws).zip(islands)
        {
            archipelago.set_minibatch(&self.scorer, draw, false);
            archipelago.islands = islands;
            archipelago.islands.sort_by_key(Island::index);
        }
        for (expr, exact) in state.unscored.drain(..) {
            let score = if exact { Scorer::exact } else { Scorer::inexact };
            score(&self.scorer, expr, &self.scorer.check)
                .into_iter()
                .for_each(|own| state.hall.insert(own));
            state.mark = f64::INFINITY;
        }
        self.pick = state.hall.best().and_then(|best| self.picked(best));
        self.state = state;
    }

    pub(crate) fn takes(&self, turn: Turn) -> bool {
        match turn {
            Turn::Opening => !self.has_exact(),
            Turn::Round => !self.is_over(),
        }
    }

    /// Gives the islands new rows, if they are due or the front calls for more of them.
    pub(crate) fn begin(&mut self, turn: Turn, cancel: &Cancel) {
        if turn == Turn::Opening {
            return;
        }
        self.take_survey(cancel);
        let leader = self.pick.as_ref().map(|(pick, _)| pick).filter(|pick| !pick.exact);
        let (needed, state, recipe) = (self.rows_needed(), &mut self.state, self.search.recipe());
        for ((archipelago, draw), noise) in
            self.archipelagos.iter_mut().zip(&mut state.draws).zip(&state.noise)
        {
            let rows =
                needed.min(2 * archipelago.rows()).min(archipelago.scorer.check.sample.rows());
            let is_regular = state.rounds > 0
                && (rows > archipelago.rows() || state.rounds.is_multiple_of(ROUNDS_PER_MINIBATCH));
            // A better leader tells better which rows to trust.
            let has_news = state.idle_rounds == 0
                && self
                    .pick
                    .iter()
                    .any(|(_, own)| own.noise.is_some_and(|noise| noise.tails != Tails::Normal));
            let is_due = is_regular || has_news;
            if is_due {
                // Targets that are not well above the noise must not be magnified.
                let small = archipelago.scorer.problem.small_target.max(5.0 * noise);
                let pick = self.pick.as_ref().filter(|_| !archipelago.is_reduced());
                let favoured = pick.map_or(Vec::new(), |(pick, _)| pick.expr.inputs());
                *draw = Draw::new(
                    rows,
                    small,
                    favoured,
                    leader.map(|own| own.expr.clone()),
                    &mut state.rng,
                );
                archipelago.set_minibatch(&self.scorer, draw, true);
            }
            let bred = recipe.evolution.population * recipe.islands();
            let work = (bred * (archipelago.rows().next_multiple_of(BLOCK) + BREEDING_WORK)) as u64;
            let batches = (recipe.evolution.generations as u64).saturating_add(u64::from(is_due));
            state.idle_work = state.idle_work.saturating_add(work.saturating_mul(batches));
        }
        (state.rounds, state.idle_rounds) = (state.rounds + 1, state.idle_rounds + 1);
    }

    /// Under a template there is none, since its candidates would not have the form.
    fn take_survey(&mut self, cancel: &Cancel) {
        let is_due = has_survey(self.state.rounds) && self.scorer.problem.form.is_none();
        let Some((pick, _)) = self.pick.as_ref().filter(|(pick, _)| is_due && !pick.exact) else {
            return;
        };
        let refiner =
            Refiner::new(&self.scorer, self.search.settings.evolution.fitting_steps, cancel);
        let front = Vec::from_iter(self.state.hall.front().into_iter().map(|own| &own.expr));
        let Survey { candidates, regression } =
            survey(refiner, pick, &front, self.state.rounds, &mut self.state.rng);
        // From a regression, islands find the terms that its errors call for.
        let seeds = Vec::from_iter(
            candidates.iter().chain(regression.iter().map(|own| &own.expr)).cloned(),
        );
        self.archipelagos
            .iter_mut()
            .filter(|own| !own.is_reduced())
            .for_each(|own| own.seed(&seeds));
        self.surveyed = candidates;
        self.admit(Vec::from_iter(regression));
    }

    /// Enough rows to tell what a further term really gains from what it gains by chance.
    ///
    /// While longer formulas still fit much better, a few dozen rows show it. Near the noise, it
    /// takes many.
    fn rows_needed(&self) -> usize {
        let front = self.state.hall.front();
        let excess = |own: &Scored| {
            self.scorer.check.evidence.excess(own.effective_loss.unwrap_or(own.loss))
        };
        let Some(last) = front.last().filter(|last| !last.exact) else { return BLOCK };
        let earlier = front.iter().rfind(|entry| 3 * entry.complexity <= 2 * last.complexity);
        let Some(earlier) = earlier else { return MOST_MINIBATCH_ROWS };
        let fall = (excess(earlier) / excess(last)).ln();
        let slope = fall / (last.complexity - earlier.complexity) as f64;
        ((ROWS_TIMES_SLOPE / slope.max(1e-6)) as usize)
            .next_power_of_two()
            .clamp(BLOCK, MOST_MINIBATCH_ROWS)
    }

    /// Evolves the islands that this process holds, and meanwhile takes their pursuits.
    pub(crate) fn evolve(&mut self, turn: Turn, cancel: &Cancel) -> Result<Vec<Report>, Error> {
        let is_due =
            Pursuits::are_due(&self.scorer.problem, self.state.rounds, || self.answer().is_some());
        let Self { search, scorer, archipelagos, state, pursuits, .. } = self;
        let home = archipelagos.first().filter(|own| is_due && !own.is_reduced());
        let front = state.hall.front();
        let parents = front[front.len() / 3..].iter().copied().chain(state.hall.best());
        let round = Round {
            number: state.rounds,
            islands: home.iter().flat_map(|own| &own.islands).map(Island::index).collect(),
            parents: parents.map(|own| &own.expr).collect(),
        };
        let evolve = |(index, own): (usize, &mut Archipelago)| {
            own.evolve((&scorer.problem, index), turn, cancel)
        };
        let (reports, found) = rayon::join(
            || archipelagos.par_iter_mut().enumerate().map(evolve).collect::<Result<Vec<_>, _>>(),
            || pursuits.take((search, &scorer.problem), round, cancel),
        );
        let mut reports = Vec::from_iter(reports?.into_iter().flatten());
        for (island, formula) in found? {
            let report = reports.iter_mut().find(|own| own.island == island);
            report.into_iter().for_each(|own| own.pursued = Some(formula.clone()));
        }
        Ok(reports)
    }

    /// Takes the reports of all islands, and gives the leaders that the hall has not seen.
    pub(crate) fn receive(&mut self, turn: Turn, mut reports: Vec<Report>) -> Vec<Expr> {
        reports.sort_by_key(|report| (report.archipelago, report.island));
        let (mut urgent, mut others) = (Vec::new(), Vec::new());
        for own in reports.chunk_by_mut(|a, b| a.archipelago == b.archipelago) {
            if turn == Turn::Round {
                let errors = own.iter().filter_map(|report| report.error);
                self.state.noise[own[0].archipelago] = errors.reduce(f64::min).unwrap_or(0.0);
                self.archipelagos[own[0].archipelago].immigrate(own);
            }
            urgent.extend(own.iter_mut().filter_map(|own| own.pursued.take()));
            let leaders = own.iter_mut().flat_map(|own| own.leaders.drain(..));
            // A formula that may yet fail a constraint must not keep others out.
            let [best, rest] = match self.scorer.problem.constraints.is_empty() {
                true => finalists(leaders.collect()),
                false => [leaders.map(|leader| leader.expr).collect(), Vec::new()],
            };
            urgent.extend(best);
            others.extend(rest);
        }
        urgent.append(&mut self.surveyed);
        urgent.extend(self.pick_with_constant_term());
        self.state.hall.due(urgent, others)
    }

    /// A term that the islands' few rows cannot show may be plain on many, and this is the commonest.
    fn pick_with_constant_term(&self) -> Option<Expr> {
        let problem = &self.scorer.problem;
        let is_open = |pick: &Scored| !pick.exact && !pick.is_regression && problem.form.is_none();
        let (pick, _) = self.pick.as_ref().filter(|(pick, _)| is_open(pick))?;
        let term = Expr::parameter(1e-6 * problem.small_target);
        problem.algebra().loosened(&(pick.expr.clone() + term))
    }

    /// The leaders that would have had their trial after another turn.
    pub(crate) fn waiting(&mut self) -> Vec<Expr> {
        self.state.hall.waiting()
    }

    pub(crate) fn promising(&mut self, trials: Vec<Trial>) -> Vec<Trial> {
        self.state.hall.promising(trials)
    }

    /// Offers entries to the hall, and notes any progress.
    pub(crate) fn admit(&mut self, entries: Vec<Scored>) {
        entries.into_iter().for_each(|entry| self.state.hall.insert(entry));
        let is_new =
            |best: &&Scored| self.pick.as_ref().is_none_or(|(pick, _)| pick.expr != best.expr);
        let Some(best) = self.state.hall.best().filter(is_new) else { return };
        self.pick = self.picked(best).or(self.pick.take());
        // A hundredth of a nat for each row is a fall of 2% in squared error.
        let noticeable =
            if best.exact { 1.0 } else { (0.01 * self.scorer.check.evidence.rows).max(2.0) };
        let (length, state) = (best.length, &mut self.state);
        if length < state.mark - noticeable {
            (state.mark, state.idle_rounds, state.idle_work) = (length, 0, 0);
        }
    }

    fn picked(&self, best: &Scored) -> Option<(Scored, Member)> {
        Some((best.clone(), provisional(self.refiner(&Cancel::new()), best)?))
    }

    pub(crate) fn best(&self) -> Option<Member> {
        self.pick.as_ref().map(|(_, member)| member.clone())
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        refusal(self.refiner(&Cancel::new()), &self.state.hall)
    }

    /// The hall's front, fitted and scored on all rows.
    pub(crate) fn front(&self, cancel: &Cancel) -> Result<Front, Error> {
        refitted_front(self.refiner(cancel), &self.state.hall)
    }
}
