//! Replaces fitted constants by 0, by simple numbers or by one another, where the data allows.

use std::sync::LazyLock;

use super::Refiner;
use crate::expr::{Exact, Node};
use crate::search::score::{Evidence, NATS_PER_CONSTANT, NATS_PER_NODE, Scored, exact_nats};

/// The proposals that are fitted before the rest are given up.
const MOST_ATTEMPTS: usize = 4;
/// Two constants that differ by fewer nats than this, about 2.6 standard errors, may be one.
const WITHIN_ERROR: f64 = 3.5;
/// A constant is redundant if freeing the others widens its variance by this much.
const REDUNDANT_WIDENING: f64 = 1e11;

/// The fractions and multiples of π that are easier to read than their decimals, in increasing
/// order.
static SIMPLE: LazyLock<Vec<Exact>> = LazyLock::new(|| {
    let fractions = (1..=9).flat_map(|p| (1..=8).map(move |q| (p, q, 0)));
    let reciprocals = [9, 10, 12, 16, 20, 24, 32, 100].map(|q| (1, q, 0));
    let with_pi = [1, 2, 3, 4, 6, 8].into_iter().flat_map(|p| {
        [1, 2, 3, 4, 6, 8, 16].into_iter().flat_map(move |q| [(p, q, 1), (p, q, -1)])
    });
    let all = fractions.chain(reciprocals).chain(with_pi).chain([(1, 180, 1), (180, 1, -1)]);
    let mut all: Vec<Exact> =
        all.filter_map(|(p, q, pi_power)| Exact::new(p, q, pi_power)).collect();
    all.sort_by(|a, b| a.value().total_cmp(&b.value()));
    all.dedup();
    all
});

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// Drop terms and round exponents.
    Shape,
    /// Also make coefficients simple.
    Tidy,
}

struct Proposal {
    parameter: usize,
    exact: Exact,
    /// The nats that it is expected to save, by the quadratic model of the loss.
    saving: f64,
}

impl<'a> Refiner<'a> {
    /// Takes one change after another, for as long as they shorten the description.
    ///
    /// The first scale to be pinned makes the others cheap. So a change that fails only by that fee
    /// is followed up too, and the shortest description on the way wins.
    pub(crate) fn snapped(&self, start: Scored, goal: Goal) -> Scored {
        let (mut best, mut current) = (start.clone(), start);
        while let Some(next) = self.improved(&current, goal) {
            if next.length < best.length {
                best = next.clone();
            }
            current = next;
        }
        best
    }

    fn improved(&self, fit: &Scored, goal: Goal) -> Option<Scored> {
        let covariance = covariance(fit);
        let mut changes = self.proposals(fit, &covariance, goal);
        changes.sort_by(|a, b| b.saving.total_cmp(&a.saving));
        let changes =
            changes.iter().take(MOST_ATTEMPTS).map(|own| self.snap(fit, &covariance, own));
        let ties = (goal == Goal::Tidy).then(|| self.ties(fit, &covariance)).into_iter().flatten();
        let mut venture = None;
        for next in changes.chain(ties).take_while(|_| !self.cancel.is_cancelled()) {
            match next.filter(|next| next.expr.parameters().len() < fit.expr.parameters().len()) {
                Some(next) if next.length < fit.length => return Some(next),
                Some(next)
                    if goal == Goal::Tidy
                        && next.length - next.entry_fee < fit.length - fit.entry_fee =>
                {
                    venture.get_or_insert(next);
                }
                _ => {}
            }
        }
        venture
    }

    fn proposals(&self, fit: &Scored, covariance: &[Vec<f64>], goal: Goal) -> Vec<Proposal> {
        // The constants of a template stay as the user named them.
        let (mut proposals, named) = (Vec::new(), self.problem().bounds().len());
        for (site, node) in fit.expr.nodes().iter().enumerate() {
            let parameter = match *node {
                Node::Parameter(index) if index >= named => index,
                _ => continue,
            };
            let estimate = Estimate::new(
                &self.rows.evidence,
                fit,
                parameter,
                covariance[parameter][parameter],
            );
            let is_exponent = fit.expr.is_exponent(site);
            let saving = |exact: Exact| estimate.saving(exact, is_exponent);
            let suits =
                |exact: &Exact| if is_exponent { exact.parts().2 == 0 } else { goal == Goal::Tidy };
            let simple = simple_numbers_near(estimate.value)
                .filter(|exact| suits(exact) && estimate.can_single_out(*exact, is_exponent))
                .max_by(|a, b| saving(*a).total_cmp(&saving(*b)));
            // The best constant is the mean, however near that is to 0.
            let zero = Some(Exact::ZERO).filter(|_| fit.expr.root() > 0 || estimate.value == 0.0);
            let to = |exact| Proposal { parameter, exact, saving: saving(exact) };
            proposals.extend(simple.into_iter().chain(zero).map(to));
        }
        proposals.retain(|proposal| proposal.saving > 0.0);
        proposals
    }

    fn snap(&self, fit: &Scored, covariance: &[Vec<f64>], proposal: &Proposal) -> Option<Scored> {
        let (&Proposal { parameter, exact, .. }, mut expr) = (proposal, fit.expr.clone());
        // The other constants move to make up for it, unless that is too far to trust.
        let (values, column) = (expr.parameters_mut(), &covariance[parameter]);
        let step = (exact.value() - values[parameter]) / column[parameter];
        let linear = fit.expr.linear_parameters();
        let is_safe = |i: usize| {
            i == parameter
                || linear.contains(&i)
                || (step * column[i]).abs() <= 0.5 * values[i].abs()
        };
        if step.is_finite() && (0..values.len()).all(is_safe) {
            values.iter_mut().zip(column).for_each(|(value, entry)| *value += step * entry);
        }
        let leaf = |leaf: &Node| (*leaf == Node::Parameter(parameter)).then(|| exact.into());
        let problem = self.problem();
        let changed =
            problem.each_part(&expr.with_leaves(leaf), |part| problem.algebra().merged(part))?;
        self.refitted(changed)
    }

    /// The formula with the two constants of the most alike size made one, if brackets can share it.
    pub(crate) fn tied(&self, fit: &Scored) -> Option<Scored> {
        self.ties(fit, &covariance(fit)).flatten().next()
    }

    /// An attempt at that for each of the few likeliest pairs.
    fn ties<'b>(
        &'b self,
        fit: &'b Scored,
        covariance: &[Vec<f64>],
    ) -> impl Iterator<Item = Option<Scored>> + use<'a, 'b> {
        let (problem, values) = (self.problem(), fit.expr.parameters());
        let (named, mut pairs) = (problem.bounds().len(), Vec::new());
        for (a, b) in (named..values.len()).flat_map(|a| (named..a).map(move |b| (a, b))) {
            let sign = (values[a] * values[b]).signum();
            let (gap, variance) = (
                values[a] - sign * values[b],
                covariance[a][a] + covariance[b][b] - 2.0 * sign * covariance[a][b],
            );
            let error = worsening(&self.rows.evidence, fit.loss, gap, variance);
            if (gap / values[b]).abs() < 0.5 && error < WITHIN_ERROR {
                pairs.push(((gap / values[b]).abs(), a, sign * values[b]));
            }
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs.into_iter().take(MOST_ATTEMPTS).map(move |(_, parameter, value)| {
            let mut expr = fit.expr.clone();
            expr.parameters_mut()[parameter] = value;
            let shared = problem.each_part(&expr, |part| problem.algebra().shortest(part, 2))?;
            (shared.parameters().len() < values.len()).then(|| self.refitted(shared))?
        })
    }
}

/// The inverse of the curvature of the loss.
fn covariance(fit: &Scored) -> Vec<Vec<f64>> {
    fit.model.inverse(&Vec::from_iter(0..fit.expr.parameters().len()))
}

/// The nats by which a fit worsens when a constant of this variance is shifted.
fn worsening(evidence: &Evidence, loss: f64, shift: f64, variance: f64) -> f64 {
    let nats = |loss: f64| evidence.errors(evidence.excess(loss));
    nats(loss + shift * (shift / variance)) - nats(loss)
}

/// What the quadratic model of the loss says about one parameter.
struct Estimate<'a> {
    evidence: &'a Evidence,
    loss: f64,
    value: f64,
    /// A shift of the parameter, with the others free, raises the loss by its square over this.
    variance: f64,
    /// The nats to state it.
    length: f64,
    is_redundant: bool,
    /// Whether it cancels out altogether.
    is_idle: bool,
}

impl<'a> Estimate<'a> {
    fn new(evidence: &'a Evidence, fit: &Scored, parameter: usize, variance: f64) -> Self {
        let (value, curvature) =
            (fit.expr.parameters()[parameter], fit.model.curvature(parameter, parameter));
        let widening = variance * curvature;
        let is_redundant = !(0.5..REDUNDANT_WIDENING).contains(&widening);
        let reach = evidence.reach(&fit.expr, &fit.model, parameter)
            * evidence.information(fit.loss, fit.expr.parameters().len());
        // Alone it is known far better than beside the others, and dropping it frees them as well.
        let digits = 0.5 * (reach / if is_redundant { 1.0 } else { widening.sqrt() }).ln_1p();
        Self {
            evidence,
            loss: fit.loss,
            value,
            variance,
            length: NATS_PER_CONSTANT + digits,
            is_idle: curvature == 0.0,
            is_redundant,
        }
    }

    /// Near a loosely known coefficient there is always some simple number. So it must be known to
    /// 5% to be called 1, and better still to be called anything rarer.
    fn can_single_out(&self, exact: Exact, is_exponent: bool) -> bool {
        if self.is_redundant {
            return exact.value().abs() == 1.0 && !self.is_idle;
        }
        let error = (self.variance / (2.0 * self.evidence.nats_per_loss(self.loss))).sqrt();
        is_exponent || (self.value.abs() / error).ln() > exact_nats(exact, false).max(3.0)
    }

    fn saving(&self, exact: Exact, is_exponent: bool) -> f64 {
        // A 0 takes its term with it, and a 1 its power. Where the other constants can
        // make up for a change of scale, they seldom can for a 0, so the 1 is tried first.
        let (nodes, if_redundant) = match exact.value().abs() {
            0.0 => (3.0, 4.0 * NATS_PER_NODE),
            1.0 => (if is_exponent { 2.0 } else { 0.0 }, 0.0),
            _ => (0.0, 0.0),
        };
        let error = if self.is_redundant {
            if_redundant
        } else {
            worsening(self.evidence, self.loss, self.value - exact.value(), self.variance)
        };
        self.length + NATS_PER_NODE * nodes - exact_nats(exact, is_exponent) - error
    }
}

fn simple_numbers_near(value: f64) -> impl Iterator<Item = Exact> {
    let size = value.abs();
    let place = SIMPLE.partition_point(|exact| exact.value() < size);
    let neighbours = &SIMPLE[place.saturating_sub(8)..(place + 8).min(SIMPLE.len())];
    let whole = Exact::new(size.round().clamp(1.0, 1e6) as i64, 1, 0);
    let sizes = neighbours.iter().copied().chain(whole).chain([Exact::ONE]);
    sizes.map(move |exact| if value < 0.0 { exact.negated() } else { exact })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cancel::Cancel;
    use crate::search::score::fixture::{noisy, parse, text};

    /// What `start` becomes on 100 rows of `law`, with noise of this deviation.
    fn snapped(law: &str, deviation: f64, start: &str) -> String {
        let (scorer, never) = (noisy(law, 100, deviation), Cancel::new());
        let refiner = Refiner::new(&scorer, 10, &never);
        text(
            &refiner
                .snapped(refiner.scored(refiner.fitted(parse(start)).0).unwrap(), Goal::Tidy)
                .expr,
        )
    }

    #[test]
    fn idle_terms_go_and_real_ones_stay() {
        assert_eq!(snapped("2.7*x", 0.1, "2.5*x + 0.1*z"), "2.7*x");
        assert_eq!(snapped("2.7*x + 0.23*z", 0.01, "2.5*x + 0.1*z"), "2.7*x + 0.23*z");
    }

    #[test]
    fn a_number_is_exact_only_where_the_rows_single_it_out() {
        assert_eq!(snapped("pi*x", 1e-5, "3.0*x"), "pi*x");
        assert_eq!(snapped("pi*x", 0.3, "3.0*x"), "3.1*x");
        assert_eq!(snapped("3.1415*x", 1e-5, "3.0*x"), "3.1*x");
    }

    #[test]
    fn an_exponent_needs_less_than_a_coefficient() {
        assert_eq!(snapped("2*x^2", 1.0, "2.1*x^2.1"), "2.0*x^2");
    }

    #[test]
    fn scales_that_are_pinned_together_share_the_fee() {
        assert_eq!(snapped("x + z + x^2", 0.3, "1.1*x + 1.1*z + 1.1*x^2"), "x*(x + 1) + z");
    }

    #[test]
    fn equal_constants_become_one() {
        assert_eq!(
            snapped("7.3*(1 - exp(-0.61*x))", 0.01, "7.0 - 7.5*exp(-0.5*x)"),
            "7.3*(1 - exp(-0.61*x))"
        );
    }
}
