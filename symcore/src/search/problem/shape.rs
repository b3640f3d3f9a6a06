//! What the user knows of the shape: that the target rises or falls with an input, or stays in a
//! range. It is proven for the whole box of the inputs, by branch and bound.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::sampling::widened;
use crate::algebra::divided_through;
use crate::config::Prior;
use crate::data::{DataError, Dataset, Inputs, Source, range};
use crate::expr::Expr;
use crate::interval::{Interval, enclosure};
use crate::loss::Link;

/// The boxes that a proof may split, and that a quick look for a breach does.
pub(super) const PROOF_SPLITS: usize = 10_000;
pub(super) const QUICK_SPLITS: usize = 6;

pub(super) struct Shape {
    claims: Vec<Claim>,
    /// The range of each input, with its margin.
    sides: Vec<Interval>,
    inputs: Arc<Inputs>,
}

/// That the value, or the slope along an input, stays within an interval.
#[derive(Clone, Copy)]
struct Claim {
    along: Option<usize>,
    within: Interval,
}

#[derive(PartialEq)]
pub(super) enum Verdict {
    Proven,
    Open,
    Broken,
}

impl Shape {
    /// `None` if the user has said nothing of it. The formulas will be those inside `link`.
    pub(super) fn new(
        prior: &Prior,
        data: &Dataset,
        link: Link,
    ) -> Result<Option<Self>, DataError> {
        let mut claims = Vec::new();
        let rising = Interval::NOT_NEGATIVE;
        for (names, within) in [(&prior.increasing, rising), (&prior.decreasing, -rising)] {
            for name in names {
                claims.push(Claim { along: Some(data.schema().position(name)?), within });
            }
        }
        claims.extend(prior.range.map(|bounds| {
            let (low, high) = bounds.range().into_inner();
            // An end that the link cannot reach is NaN, and no limit.
            let (low, high) = (link.invert(low).max(f64::MIN), link.invert(high).min(f64::MAX));
            Claim { along: None, within: Interval { low, high } }
        }));
        let side = |(_, column): (&str, &[f64])| {
            let (low, high) = range(column);
            let (low, high) = widened((low, high), prior.margin.unwrap_or(0.0));
            Interval { low, high }
        };
        let sides = || data.inputs().iter().map(side).collect();
        Ok((!claims.is_empty()).then(|| Self {
            claims,
            sides: sides(),
            inputs: data.schema().clone(),
        }))
    }

    /// What this many splits for each claim and each label make of a formula.
    pub(super) fn verdict(&self, expr: &Expr, splits: usize) -> Verdict {
        let (written_out, mut verdict) = (self.inputs.written_out(expr), Verdict::Proven);
        for claim in &self.claims {
            let is_derived =
                |input: usize| matches!(self.inputs.sources()[input], Source::Derived(_));
            let expr = if claim.along.is_some_and(is_derived) { expr } else { &written_out };
            let spellings = [expr, &divided_through(expr)];
            for sides in self.boxes(expr) {
                match claim.verdict(spellings, sides, splits) {
                    Verdict::Proven => {}
                    Verdict::Open => verdict = Verdict::Open,
                    Verdict::Broken => return Verdict::Broken,
                }
            }
        }
        verdict
    }

    /// A box for each choice of labels that the formula can tell from the others.
    fn boxes(&self, expr: &Expr) -> Vec<Vec<Interval>> {
        let (mut sides, mut categories) = (self.sides.clone(), BTreeMap::<_, Vec<_>>::new());
        for input in expr.inputs() {
            if let Source::Level { category, .. } = &self.inputs.sources()[input] {
                sides[input] = Interval::ZERO;
                categories.entry(category).or_default().push(input);
            }
        }
        categories.into_iter().fold(vec![sides], |boxes, (category, levels)| {
            let with_label = |sides: &Vec<Interval>, level: usize| {
                let mut sides = sides.clone();
                sides[level] = Interval::ONE;
                sides
            };
            let mut all = Vec::from_iter(
                boxes.iter().flat_map(|sides| levels.iter().map(|&level| with_label(sides, level))),
            );
            if levels.len() < self.inputs.levels(category).count() {
                all.extend(boxes);
            }
            all
        })
    }
}

impl Claim {
    fn verdict(self, spellings: [&Expr; 2], whole: Vec<Interval>, splits: usize) -> Verdict {
        let inputs = spellings[0].inputs();
        let mut open = vec![(self.doubt(spellings, &whole), whole.clone())];
        for _ in 0..=splits {
            open.retain(|(doubt, _)| *doubt > 0.0);
            let Some((_, sides)) = open.pop() else { return Verdict::Proven };
            let middle = Vec::from_iter(sides.iter().map(|side| Interval::point(side.middle())));
            if self.doubt(spellings, &middle) > 0.0 {
                return Verdict::Broken;
            }
            let split = |&input: &usize| {
                let (Interval { low, high }, middle) = (sides[input], sides[input].middle());
                let halves =
                    [Interval { low, high: middle }, Interval { low: middle, high }].map(|half| {
                        let mut sides = sides.clone();
                        sides[input] = half;
                        (self.doubt(spellings, &sides), sides)
                    });
                // Weighing by the width keeps a side that helps only a little from being cut for ever.
                let width = (high - low) / (whole[input].high - whole[input].low);
                let doubt = (halves[0].0 + halves[1].0).min(1e200);
                (low < middle && middle < high).then(|| (doubt / width.powf(0.25), halves))
            };
            let best = inputs.iter().filter_map(split).min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, mut halves)) = best else { return Verdict::Broken };
            // The more doubtful half comes first, since a breach ends the work.
            halves.sort_by(|a, b| a.0.total_cmp(&b.0));
            open.extend(halves);
        }
        Verdict::Open
    }

    /// How far the bounds over a box reach beyond the claim, in the spelling that has tighter ones.
    fn doubt(self, [given, other]: [&Expr; 2], sides: &[Interval]) -> f64 {
        let doubt = |expr: &Expr| {
            let bounds = enclosure(expr, sides, self.along)?;
            Some(if self.along.is_some() { bounds.slope } else { bounds.value }.beyond(self.within))
        };
        // The other may have a value where the given one has none.
        doubt(given).map_or(f64::INFINITY, |own| doubt(other).map_or(own, |other| own.min(other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `x` from 0 to 100, and `z` from 1 to 2.
    fn is_proven(formula: &str, prior: &Prior) -> bool {
        let data =
            Dataset::new([("x", [0.0, 100.0]), ("z", [1.0, 2.0])], [("y", [0.0; 2])]).unwrap();
        let shape = Shape::new(prior, &data, Link::Identity).unwrap().unwrap();
        shape.verdict(&Expr::parse(formula, &["x", "z"]).unwrap(), PROOF_SPLITS) == Verdict::Proven
    }

    #[test]
    fn a_rise_is_proven_and_the_slightest_dip_is_found() {
        let prior = Prior { increasing: vec!["x".into()], ..Prior::default() };
        for formula in [
            "3.1*x/(0.5 + x)",
            "z*x/(z + x)",
            "7.0*x^2.5/(0.001 + x^2.5) + 1.0",
            "sqrt(x) - z",
            "x + 0.9*sin(x)",
            "z",
            "x^3",
            "step(x - 5)",
        ] {
            assert!(is_proven(formula, &prior), "{formula}");
        }
        for formula in [
            "x + 1.01*sin(x)",
            "x + 0.01*exp(-(1e3*(x - 37.3))^2)",
            "-1/(x - 31.7)",
            "x*(z - 1.001)",
            "log(x)",
        ] {
            assert!(!is_proven(formula, &prior), "{formula}");
        }
    }

    #[test]
    fn a_range_may_be_reached_but_not_left_even_in_the_margin() {
        let prior = Prior { range: Some((0.0..=10.0).into()), ..Prior::default() };
        assert!(is_proven("10*x/(5 + x)", &prior) && is_proven("5*z", &prior));
        assert!(!is_proven("10.6*x/(5 + x)", &prior));
        assert!(!is_proven("5*z", &Prior { margin: Some(0.01), ..prior }));
    }
}
