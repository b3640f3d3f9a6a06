//! The search for one target, a round at a time.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Search;
use super::hall::Hall;
use super::island::Island;
use super::output::{Output, Standing};
use super::problem::Problem;
use super::shift::Shifts;
use super::stage::{Lens, Stage};
use crate::backend::fit_checked;
use crate::data::BLOCK;
use crate::solve::median;
use crate::{Cancel, Dataset, Error, Expr, Fitter, Front, Job, Member, Rng, Task, cpu};

/// Candidates are fitted until a step promises less than this share of their loss.
const TOLERANCE: f64 = 0.01;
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
    problem: Problem<'a>,
    output: Output<'a>,
    fitter: Box<dyn Fitter>,
    stage: Stage,
    islands: Vec<Island>,
    hall: Hall,
    rng: Rng,
    rounds: usize,
    /// The pick so far, measured on all rows.
    pick: Standing,
    /// The description length when the pick last improved noticeably, and what was spent since.
    mark: f64,
    idle_rounds: usize,
    idle_work: usize,
}

impl<'a> Run<'a> {
    /// Seeds the hall and the islands.
    pub(super) fn start(
        settings: &'a Search,
        data: &'a Dataset,
        target: &'a str,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let (shifts, extended) = Shifts::new(data, &settings.grammar);
        let task = Task::new(
            &extended,
            target,
            settings.loss.clone(),
            settings.grammar.operators().cloned(),
        )?;
        let fitter = settings.backend.prepare(&task)?;
        let mut rng = Rng::seed_from_u64(settings.seed);
        let problem = Problem::new(settings, data, task.sample(), shifts, &mut rng);
        let output = Output { target, inputs: data.inputs().names().into() };

        let mean = settings.loss.link().invert(problem.check.sample.mean(|y| y));
        // Through a link, targets that are all 0 have no finite mean.
        let constant = Expr::parameter(if mean.is_finite() { mean } else { 40f64.copysign(mean) });
        let mut hall = Hall::default();
        hall.seed(
            &problem,
            [constant].into_iter().chain((0..output.inputs.len()).map(Expr::input)).collect(),
        );
        let best = hall.best().ok_or_else(|| Error::NoFormula(target.to_owned()))?;

        let mut run = Self {
            pick: output.standing(&problem, best),
            stage: Stage::new(&problem, BLOCK, problem.small_target, &[], &mut rng),
            islands: (0..settings.islands)
                .map(|index| {
                    Island::new(index, &settings.grammar, Rng::seed_from_u64(rng.random()))
                })
                .collect(),
            problem,
            output,
            fitter,
            hall,
            rng,
            rounds: 0,
            mark: f64::INFINITY,
            idle_rounds: 0,
            idle_work: 0,
        };
        for _ in 0..settings.initializations.len() {
            if run.has_exact() {
                break;
            }
            run.generation(cancel)?;
            run.harvest(cancel);
        }
        Ok(run)
    }

    pub(super) fn round(&mut self, cancel: &Cancel) -> Result<(), Error> {
        if self.rounds > 0 {
            self.restage(cancel)?;
            self.migrate();
        }
        for _ in (0..self.problem.settings.generations).take_while(|_| !cancel.is_cancelled()) {
            self.generation(cancel)?;
        }
        (self.rounds, self.idle_rounds) = (self.rounds + 1, self.idle_rounds + 1);
        self.harvest(cancel);
        self.islands
            .iter_mut()
            .for_each(|island| island.start_over_if_due(&self.problem.settings.grammar));
        Ok(())
    }

    fn generation(&mut self, cancel: &Cancel) -> Result<(), Error> {
        let ask = |island: &mut Island| island.ask(&self.problem, &self.stage, cancel);
        let candidates = self.islands.par_iter_mut().map(ask).collect();
        self.fit(candidates, cancel)
    }

    /// Fits the candidates of all islands as one batch, and tells each island its results.
    fn fit(&mut self, candidates: Vec<Vec<Expr>>, cancel: &Cancel) -> Result<(), Error> {
        let Self { problem, stage, islands, .. } = self;
        let mut jobs = Vec::new();
        for (island, exprs) in islands.iter().zip(&candidates) {
            let (sample, steps) = (&island.rows(stage).sample, problem.settings.fitting_steps);
            let job = |expr| Job { tolerance: TOLERANCE, ..Job::new(expr, sample, steps) };
            jobs.extend(exprs.iter().map(job));
        }
        let bred = problem.settings.population * islands.len();
        self.idle_work +=
            bred * (stage.rows(Lens::Plain).sample.rows().next_multiple_of(BLOCK) + BREEDING_WORK);
        let mut fits = fit_checked(&*self.fitter, &jobs, cancel)?.into_iter();
        let results: Vec<Vec<_>> = candidates
            .into_iter()
            .map(|exprs| exprs.into_iter().zip(&mut fits).collect())
            .collect();
        islands
            .par_iter_mut()
            .zip(results)
            .for_each(|(island, results)| island.tell(problem, stage, results));
        Ok(())
    }

    /// Offers the islands' leaders to the hall, and notes any progress.
    fn harvest(&mut self, cancel: &Cancel) {
        let leaders = self.islands.iter().flat_map(Island::leaders);
        self.hall.consider(
            &self.problem,
            leaders.map(|leader| leader.expr.clone()).collect(),
            cancel,
        );
        let Some(best) = self.hall.best().filter(|best| best.scored.expr != self.pick.source)
        else {
            return;
        };
        self.pick = self.output.standing(&self.problem, best);
        // A hundredth of a nat for each row is a fall of 2% in squared error.
        let noticeable =
            if best.exact { 1.0 } else { (0.01 * self.problem.check.evidence.rows).max(2.0) };
        if best.scored.length < self.mark - noticeable {
            (self.mark, self.idle_rounds, self.idle_work) = (best.scored.length, 0, 0);
        }
    }

    /// Sends formulas from each island to the next in the ring.
    fn migrate(&mut self) {
        let count = self.problem.settings.migrants;
        let mut migrants: Vec<Vec<Expr>> =
            self.islands.iter_mut().map(|island| island.emigrants(count)).collect();
        migrants.rotate_right(1);
        self.islands
            .iter_mut()
            .zip(migrants)
            .for_each(|(island, migrants)| island.welcome(migrants));
    }

    /// Gives the islands new rows, if they are due or the front calls for more of them.
    fn restage(&mut self, cancel: &Cancel) -> Result<(), Error> {
        let present = self.stage.rows(Lens::Plain).sample.rows();
        let rows = self.rows_needed().min(2 * present).min(self.problem.all.sample.rows());
        if rows <= present && !self.rounds.is_multiple_of(ROUNDS_PER_STAGE) {
            return Ok(());
        }
        // Targets that are not well above the noise must not be magnified.
        let small = self.problem.small_target.max(5.0 * self.typical_error());
        self.stage =
            Stage::new(&self.problem, rows, small, &self.pick.source.inputs(), &mut self.rng);
        let residents = self.islands.iter_mut().map(Island::evacuate).collect();
        self.fit(residents, cancel)
    }

    /// Enough rows to tell what a further term really gains from what it gains by chance.
    ///
    /// While longer formulas still fit much better, a few dozen rows show it. Near the noise, it
    /// takes many.
    fn rows_needed(&self) -> usize {
        let front = self.hall.front(&self.problem);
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

    /// The smallest median error of any island's best formula, which bounds the noise.
    fn typical_error(&self) -> f64 {
        let sample = &self.stage.rows(Lens::Plain).sample;
        let median_error = |island: &Island| {
            let values =
                cpu::evaluate(&island.leaders().last()?.expr, &sample.inputs, sample.rows());
            Some(median(values.iter().zip(sample.target()).map(|(a, b)| (a - b).abs())))
        };
        self.islands.iter().filter_map(median_error).reduce(f64::min).unwrap_or(0.0)
    }

    pub(super) fn best(&self) -> Member {
        self.pick.member.clone()
    }

    pub(super) fn has_exact(&self) -> bool {
        self.pick.exact
    }

    /// Whether the pick is exact, and a shorter exact formula has had time to turn up.
    pub(super) fn is_settled(&self) -> bool {
        let (nodes, constants) =
            (self.pick.source.nodes().len(), self.pick.source.parameters().len());
        // A dozen nodes can hardly be bettered, but a long formula with many constants often can.
        self.pick.exact && self.idle_rounds >= (nodes + 2 * constants).pow(2) / 150
    }

    pub(super) fn is_over(&self) -> bool {
        let has_budget =
            self.problem.settings.rounds.is_some() || self.problem.settings.time.is_some();
        // A small table supports only short formulas, and those are soon tried.
        let patience = STALL_WORK * (self.problem.all.evidence.rows / 500.0).clamp(0.1, 1.0);
        self.is_settled()
            || (!has_budget && self.idle_work as f64 > patience && self.idle_rounds >= 8)
    }

    /// The hall's front, fitted and scored on all rows.
    pub(super) fn front(&self, cancel: &Cancel) -> Result<Front, Error> {
        self.output.front(&self.problem, self.hall.front(&self.problem), cancel)
    }
}
