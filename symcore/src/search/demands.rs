//! What an equation must satisfy beyond the grammar: required inputs, units and a safe margin.
//!
//! Islands may stray from the first two, since the way to a good formula can lead through others.
//! The hall takes only formulas that meet them all.

use rand::RngExt;

use super::finish::divisors;
use super::prior::Prior;
use crate::data::{BLOCK, Column, Source, range};
use crate::expr::Node;
use crate::units::Balance;
use crate::{Dataset, Error, Expr, Link, Op, Rng, SettingsError, Unary, Unit, View, cpu};

const PROBES: usize = 512;

/// Every expression here is in the user's inputs, without shifted copies.
#[derive(Default)]
pub(super) struct Demands {
    /// For each required input, the inputs that count as using it: itself first.
    required: Vec<Vec<usize>>,
    pub balance: Option<Balance>,
    dimensionless: bool,
    /// Points in and around the data. The first half are corners.
    probes: Option<Vec<Column>>,
}

impl Demands {
    /// `allowed` are the inputs that formulas can use.
    pub(super) fn new(
        prior: &Prior,
        data: &Dataset,
        (target, link): (&str, Link),
        allowed: &[usize],
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let users = |name: &String| {
            let input = data.schema().position(name)?;
            let uses = |&other: &usize| {
                let written_out = data.schema().written_out(&Expr::input(other));
                other == input || written_out.inputs().contains(&input)
            };
            let users: Vec<usize> = allowed.iter().copied().filter(uses).collect();
            if users.is_empty() {
                Err(SettingsError::Required(name.clone()).into())
            } else {
                Ok(users)
            }
        };
        let balance = data.balance(target, link)?;
        if prior.dimensionless_constants && balance.is_none() {
            return Err(SettingsError::NoUnits.into());
        }
        Ok(Self {
            required: prior.required.iter().map(users).collect::<Result<_, Error>>()?,
            balance,
            dimensionless: prior.dimensionless_constants,
            probes: prior.margin.map(|margin| probes(data, margin, rng)),
        })
    }

    pub(super) fn are_met_by(&self, expr: &Expr) -> bool {
        self.missing_inputs(expr).next().is_none()
            && (self.balance.is_none() || self.units(expr).is_some())
            && self.is_finite(expr, PROBES)
            && self.probes.as_ref().is_none_or(|probes| {
                divisors(expr).iter().all(|divisor| {
                    let (low, high) = range(&cpu::evaluate(divisor, probes, PROBES));
                    low > 0.0 || high < 0.0
                })
            })
    }

    /// A quick test of the margin, which rules out most formulas that would fail it.
    pub(super) fn seems_finite(&self, expr: &Expr) -> bool {
        self.is_finite(expr, BLOCK)
    }

    fn is_finite(&self, expr: &Expr, points: usize) -> bool {
        self.probes.as_ref().is_none_or(|probes| {
            cpu::evaluate(expr, probes, points).iter().all(|&value| (value as f32).is_finite())
        })
    }

    /// The unit of each fitted constant, if the data has units and the formula obeys them.
    pub(super) fn units(&self, expr: &Expr) -> Option<Vec<Unit>> {
        let units = self.balance.as_ref()?.constants(expr)?;
        (!self.dimensionless || units.iter().all(|unit| unit.is_dimensionless())).then_some(units)
    }

    pub(super) fn missing_inputs(&self, expr: &Expr) -> impl Iterator<Item = usize> {
        let is_used = |&input: &usize| expr.nodes().contains(&Node::Input(input));
        self.required.iter().filter(move |users| !users.iter().any(is_used)).map(|users| users[0])
    }
}

/// With a constant inside each logarithm. Candidates lack one, as it cannot change their fit, but
/// it can cancel the unit of the argument.
pub(super) fn with_scaled_logarithms(expr: &Expr) -> Expr {
    if !expr.operators().any(|op| *op == Op::Unary(Unary::Log)) {
        return expr.clone();
    }
    expr.fold(|view| match view {
        View::Unary(Unary::Log, argument) => (Expr::parameter(1.0) * argument).unary(Unary::Log),
        other => Expr::assemble(other),
    })
}

fn probes(data: &Dataset, margin: f64, rng: &mut Rng) -> Vec<Column> {
    let rows: Vec<usize> = (0..PROBES).map(|_| rng.random_range(0..data.rows())).collect();
    let mut probes: Vec<Column> = Vec::new();
    for (column, source) in data.inputs().columns().iter().zip(data.schema().sources()) {
        let (low, high) = range(column);
        let point = |index: usize| {
            // Just short of the corners, where two inputs of one range would be exactly equal.
            let share = match (index < PROBES / 2, rng.random::<f64>()) {
                (true, share) if share < 0.5 => 0.002 * share,
                (true, share) => 1.0 - 0.002 * (1.0 - share),
                (false, share) => share,
            };
            low + (high - low) * (share * (1.0 + 2.0 * margin) - margin)
        };
        probes.push(match source {
            Source::Column => Column::new(&(0..PROBES).map(point).collect::<Vec<_>>()),
            Source::Derived(formula) => Column::new(&cpu::evaluate(formula, &probes, PROBES)),
            Source::Level { .. } => column.select(&rows),
        });
    }
    probes
}
