//! What an equation must satisfy beyond the grammar: required inputs, units, a shape and a safe
//! margin.
//!
//! Islands may stray from the first two, since the way to a good formula can lead through others.
//! The hall takes only formulas that meet them all.

use rand::RngExt;

use super::poles::divisors;
use super::sampling::widened;
use super::shape::{PROOF_SPLITS, QUICK_SPLITS, Shape, Verdict};
use crate::block::BLOCK;
use crate::config::Prior;
use crate::cpu;
use crate::data::{Column, Dataset, Sample, Source, range};
use crate::error::Error;
use crate::expr::{Expr, Node};
use crate::loss::Link;
use crate::numbers::Rng;
use crate::settings_error::SettingsError;
use crate::template::Form;
use crate::unit::Unit;
use crate::units::{Balance, Groups};

const PROBES: usize = 512;

/// Every expression here is in the user's inputs, without shifted copies.
#[derive(Default)]
pub(crate) struct Constraints {
    /// For each required input, the inputs that count as using it.
    required: Vec<Vec<usize>>,
    pub balance: Option<Balance>,
    /// Set if the inputs can make the target's unit, and there is no template.
    pub groups: Option<Groups>,
    pub dimensionless: bool,
    /// Points in and around the data. The first half are corners.
    probes: Option<Vec<Column>>,
    shape: Option<Shape>,
}

impl Constraints {
    pub(crate) fn new(
        prior: &Prior,
        (data, target, link): (&Dataset, &str, Link),
        form: Option<&Form>,
        check: &Sample,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let balance = data.balance(target, link)?;
        let allowed = form.map_or_else(|| data.usable(), Form::inputs);
        let users = |name: &String| {
            let mut own = Vec::from_iter(data.schema().levels(name).map(|(input, _)| input));
            if own.is_empty() {
                own.push(data.schema().position(name)?);
            }
            let uses = |other: &usize| {
                let sources = data.schema().written_out(&Expr::input(*other)).inputs();
                own.contains(other) || sources.iter().any(|source| own.contains(source))
            };
            let users: Vec<usize> = allowed.iter().copied().filter(uses).collect();
            if users.is_empty() {
                Err(SettingsError::Required(name.clone()).into())
            } else {
                Ok(users)
            }
        };
        if prior.dimensionless_constants && balance.is_none() {
            return Err(SettingsError::NoUnits.into());
        }
        let searched = balance.as_ref().filter(|_| form.is_none());
        let groups = searched.and_then(|balance| Groups::new(balance, &allowed, check, rng));
        if prior.dimensionless_constants && searched.is_some() && groups.is_none() {
            return Err(SettingsError::Unreachable(target.to_owned()).into());
        }
        Ok(Self {
            groups,
            required: prior.require.iter().map(users).collect::<Result<_, Error>>()?,
            balance,
            dimensionless: prior.dimensionless_constants,
            probes: prior.margin.map(|margin| probes(data, margin, rng)),
            shape: Shape::new(prior, data, link)?,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.required.is_empty()
            && self.balance.is_none()
            && self.probes.is_none()
            && self.shape.is_none()
    }

    /// The constraint that a formula fails, in words.
    pub(crate) fn broken_by(&self, expr: &Expr) -> Option<&'static str> {
        let keeps_sign = |probes: &[Column], divisor: &Expr| {
            let (low, high) = range(&cpu::evaluate(divisor, probes, PROBES));
            low > 0.0 || high < 0.0
        };
        let has_pole = |probes: &Vec<Column>| !divisors(expr).iter().all(|d| keeps_sign(probes, d));
        if self.missing_inputs(expr).next().is_some() {
            Some("it lacks a required input")
        } else if self.balance.is_some() && self.units(expr).is_none() {
            Some("its units do not agree")
        } else if !self.is_finite(expr, PROBES)
            || self.hides_overflow(expr)
            || self.probes.as_ref().is_some_and(has_pole)
        {
            Some("once fitted, it is not finite everywhere within the margin")
        } else if self.verdict(expr, PROOF_SPLITS) != Verdict::Proven {
            Some("once fitted, it cannot be shown to have the required shape everywhere")
        } else {
            None
        }
    }

    /// A quick test of the margin and the shape, which rules out most formulas that would fail them.
    pub(crate) fn seems_sound(&self, expr: &Expr) -> bool {
        self.is_finite(expr, BLOCK) && self.verdict(expr, QUICK_SPLITS) != Verdict::Broken
    }

    fn verdict(&self, expr: &Expr, splits: usize) -> Verdict {
        self.shape.as_ref().map_or(Verdict::Proven, |shape| shape.verdict(expr, splits))
    }

    fn is_finite(&self, expr: &Expr, points: usize) -> bool {
        self.probes.as_ref().is_none_or(|probes| {
            cpu::evaluate(expr, probes, points).iter().all(|&value| (value as f32).is_finite())
        })
    }

    /// Whether a constant that is too small for f32 offsets a part that is too large.
    fn hides_overflow(&self, expr: &Expr) -> bool {
        expr.parameters().iter().any(|&own| own != 0.0 && own.abs() < f32::MIN_POSITIVE.into())
            && (0..expr.nodes().len()).any(|site| !self.is_finite(&expr.subtree(site), PROBES))
    }

    /// The unit of each fitted constant, if the data has units and the formula obeys them.
    pub(crate) fn units(&self, expr: &Expr) -> Option<Vec<Unit>> {
        let units = self.balance.as_ref()?.constants(expr)?;
        (!self.dimensionless || units.iter().all(|unit| unit.is_dimensionless())).then_some(units)
    }

    pub(super) fn missing_inputs(&self, expr: &Expr) -> impl Iterator<Item = usize> {
        let is_used = |&input: &usize| expr.nodes().contains(&Node::Input(input));
        self.required.iter().filter(move |users| !users.iter().any(is_used)).map(|users| users[0])
    }
}

fn probes(data: &Dataset, margin: f64, rng: &mut Rng) -> Vec<Column> {
    let rows: Vec<usize> = (0..PROBES).map(|_| rng.random_range(0..data.rows())).collect();
    let mut probes: Vec<Column> = Vec::new();
    for (column, source) in data.inputs().columns().iter().zip(data.schema().sources()) {
        let (from, to) = widened(range(column), margin);
        let point = |index: usize| {
            // Just short of the corners, where two inputs of one range would be exactly equal.
            let share = match (index < PROBES / 2, rng.random::<f64>()) {
                (true, share) if share < 0.5 => 0.002 * share,
                (true, share) => 1.0 - 0.002 * (1.0 - share),
                (false, share) => share,
            };
            from + (to - from) * share
        };
        probes.push(match source {
            Source::Column => Column::new(&(0..PROBES).map(point).collect::<Vec<_>>()),
            Source::Derived(formula) => Column::new(&cpu::evaluate(formula, &probes, PROBES)),
            Source::Level { .. } => column.select(&rows),
        });
    }
    probes
}
