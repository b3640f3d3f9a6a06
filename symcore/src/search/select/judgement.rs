//! Judges whether the leader is a law, and if not, how much its errors are worth.
//!
//! The score takes errors for noise. Where they are a formula's own, each further term gains by it,
//! and the leader grows to the size limit. An approximation is therefore chosen by other lengths.

use crate::cpu::Objective;
use crate::data::Sample;
use crate::expr::Expr;
use crate::front::Reason;
use crate::search::problem::{independent_rows, replicates};
use crate::search::score::{Family, Pattern, Regions, Rows, Scored, Scorer};

/// A formula is at a cliff if its errors are this many times smaller than those of any that is two
/// nodes shorter, and longer ones gain less than the root of that factor.
const CLIFF: f64 = 3.0;
/// A cliff of this factor counts whatever comes before and after it.
const TOWERING: f64 = 100.0;
/// Without a cliff, a formula of more nodes than this is one of many.
const LONG: usize = 24;
/// A formula is tested only by rows beyond those that set its constants, and needs this many.
const SPARE_ROWS: usize = 3;
/// A computed target may have lost all its digits but these.
const KEPT_DIGITS: f64 = 8.0;
/// Errors that are no rougher than this are smooth, and say little however many rows have them.
const SMOOTH: f64 = 0.03;
/// They still count as this many rows.
const FEWEST_ROWS: f64 = 64.0;

pub(super) struct Judgement {
    pub reason: Reason,
    /// The share of the rows that count towards the errors of constants.
    pub informative: f64,
    /// Set if the leader is an approximation.
    pub approximation: Option<Approximation>,
}

/// How approximations are compared.
pub(super) struct Approximation {
    /// The size of the formula that is close enough. Longer ones gain nothing by being closer.
    pub enough: Option<usize>,
    /// For smooth errors: the share of the rows that count, and the regions that are left out.
    smooth: Option<(f64, Regions)>,
}

/// Where the errors stop falling along a front.
struct Levelling {
    /// The size beyond which a closer fit is worth nothing.
    enough: Option<usize>,
    /// Whether the leader, give or take a constant, is at a cliff.
    is_at_cliff: bool,
    /// Whether a formula of at most half its size is.
    is_past_cliff: bool,
}

impl Judgement {
    /// The `front` runs from the simplest formula up, and has the `leader`.
    pub(super) fn new(scorer: &Scorer, front: &[&Scored], leader: &Scored) -> Self {
        let (problem, rows) = (&scorer.problem, weighed(scorer, leader));
        let settled = |reason| Self { reason, informative: 1.0, approximation: None };
        if let Some(reason) = plain_reason(scorer, leader, &rows) {
            return settled(reason);
        }
        let pattern =
            (!leader.exact).then(|| Pattern::of(problem, formulas(leader), &rows)).flatten();
        let Levelling { enough, is_at_cliff, is_past_cliff } =
            Levelling::new(scorer, front, leader);
        let is_long = problem.form.is_none() && leader.complexity > LONG && !is_at_cliff;
        let is_taught = problem.independent_rows.is_some();
        let name = |input: usize| problem.data.inputs().names()[input].clone();
        let (reason, roughness) = match pattern {
            Some(Pattern::Bias { .. }) if is_taught && (is_at_cliff || is_past_cliff) => {
                (Reason::Cliff, None)
            }
            Some(Pattern::Bias { input, roughness }) => {
                (Reason::Pattern(input.map(name)), Some(roughness))
            }
            _ if is_long => (Reason::NoCliff, None),
            Some(Pattern::Spread { input }) => return settled(Reason::Spread(name(input))),
            Some(Pattern::Wave) => return settled(Reason::Wave),
            None if leader.exact => return settled(Reason::Exact),
            None if exceeds_error_bars(scorer, leader) => return settled(Reason::ErrorBars),
            None if leaves_much(scorer, leader) => return settled(Reason::Unexplained),
            None => return settled(Reason::Noise),
        };

        // A teacher's rows are discounted already, and so are rows whose errors are correlated.
        let roughness =
            roughness.filter(|_| !is_taught && rows.correlated.is_none()).unwrap_or(1.0);
        let (is_smooth, all) = (roughness < SMOOTH, scorer.all.evidence.rows);
        // More rows add nothing to what smooth errors say.
        let counted = if is_smooth { scorer.check.evidence.rows } else { all };
        let share = (independent_rows(counted, roughness).max(FEWEST_ROWS) / all).min(1.0);
        let regions = || {
            Regions::new(&scorer.check.sample, &problem.shifts.written_out(&leader.expr).inputs())
        };
        Self {
            reason,
            // Under a loss that the user chose, the errors of constants are the textbook's.
            informative: if problem.learns_noise { share } else { 1.0 },
            approximation: Some(Approximation {
                enough,
                smooth: is_smooth.then(|| (share, regions())),
            }),
        }
    }
}

impl Levelling {
    fn new(scorer: &Scorer, front: &[&Scored], leader: &Scored) -> Self {
        let size_of = |entry: &&Scored| entry.complexity;
        let close_size = front.iter().find(|own| is_close(scorer, own)).map(size_of);
        let cliff_size = front
            .iter()
            .rfind(|own| is_cliff(scorer, front, own, (leader, close_size)))
            .map(size_of);
        let is_at_cliff = cliff_size.is_some_and(|size| leader.complexity <= size + 2);
        let early_cliff = cliff_size.filter(|size| 2 * size <= leader.complexity);
        let enough = early_cliff.or(close_size.filter(|_| !is_at_cliff));
        Self { enough, is_at_cliff, is_past_cliff: early_cliff.is_some() }
    }
}

/// The reason, where it takes no look at the pattern of the errors.
fn plain_reason(scorer: &Scorer, leader: &Scored, rows: &Rows) -> Option<Reason> {
    let (relative, constants) = (&scorer.relative, leader.constants());
    let unexplained =
        relative.evidence.excess(scorer.loss(&leader.expr, relative)) / relative.evidence.spread;
    let digits = -0.5 * unexplained.log10();
    let distinct =
        if rows.groups.is_empty() { replicates(&rows.sample).len() } else { rows.sample.rows() };
    match () {
        () if !beats_a_constant(scorer, leader, rows) => {
            Some(if rows.drift() { Reason::OnlyDrift } else { Reason::Constant })
        }
        () if distinct < constants + SPARE_ROWS => Some(Reason::FewRows),
        // One digit for each constant is what any series gives.
        () => ((leader.exact || digits > KEPT_DIGITS) && digits > constants as f64)
            .then_some(Reason::Exact),
    }
}

impl Approximation {
    /// The description length of a formula, whose errors count as no smaller than `least`.
    pub(super) fn length(&self, scorer: &Scorer, scored: &Scored, least: f64) -> f64 {
        let (others, errors) = (scored.length - scored.errors, scored.errors.max(least));
        let Some((share, regions)) = &self.smooth else { return others + errors };
        let growth = scored
            .family
            .is_none()
            .then(|| regions.growth(&scored.expr, &scorer.check, scorer.problem.loss()));
        let growth = growth.flatten().unwrap_or(1.0);
        let left_out = errors + 0.5 * scorer.all.evidence.rows * growth.ln();
        // Fewer rows also pin each constant down to fewer digits.
        others + share * left_out + 0.5 * scored.expr.parameters().len() as f64 * share.ln()
    }
}

fn formulas(entry: &Scored) -> &[Expr] {
    entry.family.as_ref().map_or(std::slice::from_ref(&entry.expr), |own| &own.formulas)
}

/// The rows of the check under the entry's noise.
fn weighed(scorer: &Scorer, entry: &Scored) -> Rows {
    let check = scorer.check.with_growth(entry.growth);
    let rows = match &entry.family {
        _ if entry.exact => None,
        Some(family) => check.weighed_for(family).map(|rows| rows.correlated_for(family)),
        None => check.weighed_freely(&entry.expr).map(|rows| rows.correlated(&entry.expr)),
    };
    rows.unwrap_or(check)
}

/// Or a constant for each group. A search has compared them already, and a given formula is held
/// to Schwarz's criterion.
fn beats_a_constant(scorer: &Scorer, leader: &Scored, rows: &Rows) -> bool {
    let (problem, check) = (&scorer.problem, &scorer.check);
    if leader.expr.inputs().is_empty() {
        return leader.constants() > 1 && !rows.drift();
    } else if problem.form.is_none() || leader.exact {
        return true;
    }
    let mean = |sample: &Sample| {
        Expr::parameter(problem.loss().link().invert(sample.mean(|y| y) / sample.mean(|_| 1.0)))
    };
    let means = Family { formulas: check.parts().into_iter().map(mean).collect(), own: vec![0] };
    let plain = match leader.family {
        Some(_) => check.weighed_for(&means).map(|own| own.correlated_for(&means)),
        None => check.weighed(means.first()).map(|own| own.correlated(means.first())),
    };
    let nats = |formulas: &[Expr], constants: usize, rows: &Rows| {
        let each = formulas.iter().zip(rows.parts());
        let losses = each.map(|(expr, part)| {
            Objective::new(expr, part, problem.loss()).value(expr.parameters())
        });
        rows.evidence.errors(rows.evidence.excess(losses.sum()))
            + 0.5 * constants as f64 * check.evidence.rows.ln()
    };
    plain.is_none_or(|plain| {
        nats(formulas(leader), leader.constants(), rows)
            < nats(&means.formulas, means.formulas.len(), &plain)
    })
}

/// Whether its errors are over twice what the error bars promise.
fn exceeds_error_bars(scorer: &Scorer, leader: &Scored) -> bool {
    let loss = leader.effective_loss.unwrap_or(leader.loss);
    scorer.check.evidence.expected.is_some_and(|expected| loss > 4.0 * expected)
}

/// In three inputs or more, no row is near another, and only large patterns show. Error bars tell
/// how much is noise.
fn leaves_much(scorer: &Scorer, leader: &Scored) -> bool {
    let Rows { evidence, .. } = &scorer.check;
    leader.expr.inputs().len() >= 3
        && evidence.expected.is_none()
        && scorer.lawlessness(evidence, scorer.loss(&leader.expr, &scorer.check)) == 1.0
}

/// Whether its errors are too small to see in a plot, in the smallest rows too.
fn is_close(scorer: &Scorer, entry: &Scored) -> bool {
    let is_close_on = |rows: &Rows| rows.evidence.is_nearly_exact(scorer.loss(&entry.expr, rows));
    entry.family.is_none() && is_close_on(&scorer.check) && is_close_on(&scorer.relative)
}

/// `close` is the size of the first formula that [is close](is_close).
fn is_cliff(
    scorer: &Scorer,
    front: &[&Scored],
    entry: &Scored,
    (leader, close): (&Scored, Option<usize>),
) -> bool {
    let (evidence, size) = (&scorer.check.evidence, entry.complexity);
    // The logarithm of the size of the errors, for the closest formula up to a size.
    let level = |most: usize| {
        let within = front.iter().filter(|own| own.complexity <= most.max(1));
        within.map(|own| own.errors / evidence.rows).reduce(f64::min).unwrap_or(f64::NAN)
    };
    let own = entry.errors / evidence.rows;
    let (fall, later) =
        (level(size.saturating_sub(2)) - own, own - level(leader.complexity.max(2 * size)));
    // Once its errors are invisible, a series converges in small leaps too.
    let is_steep = close.is_none_or(|close| size <= close) && fall > CLIFF.ln().max(2.0 * later);
    size <= leader.complexity
        && evidence.is_lawful(entry.effective_loss.unwrap_or(entry.loss))
        && (is_steep || fall > TOWERING.ln())
}
