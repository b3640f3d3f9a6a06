//! Judges whether the leader is a law, and if not, how much its errors are worth.
//!
//! The score takes errors for noise. Where they are a formula's own, each further term gains by it,
//! and the leader grows to the size limit. An approximation is therefore chosen by other lengths.

use crate::expr::Expr;
use crate::front::Reason;
use crate::noise::Correlation;
use crate::search::problem::independent_rows;
use crate::search::score::{Pattern, Regions, Rows, Scored, Scorer};

/// A formula is at a cliff if its errors are this many times smaller than those of any that is two
/// nodes shorter, and longer ones gain less than the root of that factor.
const CLIFF: f64 = 3.0;
/// A cliff of this factor counts whatever comes before and after it.
const TOWERING: f64 = 100.0;
/// Without a cliff, a formula of more nodes than this is one of many.
const LONG: usize = 24;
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

impl Judgement {
    /// The `front` runs from the simplest formula up, and has the `leader`.
    pub(super) fn new(scorer: &Scorer, front: &[&Scored], leader: &Scored) -> Self {
        let (problem, rows) = (&scorer.problem, weighed(scorer, leader));
        let settled = |reason| Self { reason, informative: 1.0, approximation: None };
        if !beats_a_constant(scorer, leader, &rows) {
            let drifts = rows
                .correlated
                .iter()
                .any(|own| matches!(own.correlation, Correlation::Drift { .. }));
            return settled(if drifts { Reason::OnlyDrift } else { Reason::Constant });
        }
        // One digit for each constant is what any series gives.
        let digits = -0.5
            * (scorer.relative.evidence.excess(scorer.loss(&leader.expr, &scorer.relative))
                / scorer.relative.evidence.spread)
                .log10();
        if (leader.exact || digits > KEPT_DIGITS) && digits > leader.expr.parameters().len() as f64
        {
            return settled(Reason::Exact);
        }
        let pattern =
            (!leader.exact).then(|| Pattern::of(problem, formulas(leader), &rows)).flatten();
        let close = front.iter().find(|own| is_close(scorer, own)).map(|own| own.complexity);
        let cliff = front.iter().rev().find(|own| is_cliff(scorer, front, own, (leader, close)));
        // A further constant or two may belong to the law, but not as many nodes again.
        let is_near = cliff.is_some_and(|own| leader.complexity <= own.complexity + 2);
        let far = cliff.map(|own| own.complexity).filter(|size| 2 * size <= leader.complexity);
        let is_long = problem.form.is_none() && leader.complexity > LONG && !is_near;

        let (is_taught, name) = (problem.independent_rows.is_some(), |input: usize| {
            problem.data.inputs().names()[input].clone()
        });
        let (reason, roughness) = match pattern {
            Some(Pattern::Bias { .. }) if is_taught && (is_near || far.is_some()) => {
                (Reason::Cliff, None)
            }
            Some(Pattern::Bias { input, roughness }) => {
                (Reason::Pattern(input.map(name)), Some(roughness))
            }
            _ if leader.is_regression => return settled(Reason::Regression),
            _ if is_long => (Reason::NoCliff, None),
            Some(Pattern::Spread { input }) => return settled(Reason::Spread(name(input))),
            Some(Pattern::Wave) => return settled(Reason::Wave),
            None if leader.exact => return settled(Reason::Exact),
            None if leaves_much(scorer, leader) => return settled(Reason::Unexplained),
            None => return settled(Reason::Noise),
        };

        // A teacher's rows are discounted already, and so are rows whose errors are correlated.
        let roughness = roughness.filter(|_| !is_taught && rows.correlated.is_none());
        let worth = |roughness| {
            independent_rows(scorer.check.evidence.rows, roughness).max(FEWEST_ROWS)
                / scorer.all.evidence.rows
        };
        let share = roughness.map_or(1.0, worth).min(1.0);
        let regions = || {
            Regions::new(&scorer.check.sample, &problem.shifts.written_out(&leader.expr).inputs())
        };
        let smooth = roughness.is_some_and(|own| own < SMOOTH).then(|| (share, regions()));
        Self {
            reason,
            // Under a loss that the user chose, the errors of constants are the textbook's.
            informative: if problem.learns_noise { share } else { 1.0 },
            approximation: Some(Approximation {
                enough: far.or(close.filter(|_| !is_near)),
                smooth,
            }),
        }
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

/// A search has compared them already. A given formula is held to Schwarz's criterion.
fn beats_a_constant(scorer: &Scorer, leader: &Scored, rows: &Rows) -> bool {
    let (problem, check) = (&scorer.problem, &scorer.check);
    let varies = leader.family.as_ref().is_some_and(|own| !own.own.is_empty());
    if varies || problem.form.is_none() || leader.exact {
        return varies || !leader.expr.inputs().is_empty();
    }
    let mean = Expr::parameter(problem.loss().link().invert(check.sample.mean(|y| y)));
    let nats = |expr: &Expr, rows: &Rows| {
        let errors = rows.evidence.errors(rows.evidence.excess(scorer.loss(expr, rows)));
        errors + 0.5 * expr.parameters().len() as f64 * check.evidence.rows.ln()
    };
    let plain = check.without_groups(problem).weighed(&mean).map(|own| own.correlated(&mean));
    plain.is_none_or(|plain| nats(&leader.expr, rows) < nats(&mean, &plain))
}

/// In three inputs or more, no row is near another, and only large patterns show.
fn leaves_much(scorer: &Scorer, leader: &Scored) -> bool {
    let Rows { evidence, .. } = &scorer.check;
    leader.expr.inputs().len() >= 3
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
