//! One target made ready: its rows, its shifts, and what an answer must obey.

mod constraints;
mod neighbours;
mod poles;
mod precision;
mod reduced;
mod repair;
mod sampling;
mod shift;

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::algebra::Algebra;
use crate::backend::{Job, Task};
use crate::config::Prior;
use crate::data::{Dataset, Independence, Sample, Weighting, range};
use crate::error::Error;
use crate::expr::{Expr, Node};
use crate::grammar::Grammar;
use crate::loss::Loss;
use crate::numbers::Rng;
use crate::template::{Form, Template};
use constraints::Constraints;
pub(crate) use neighbours::{FEWEST_INDEPENDENT_ROWS, Neighbours};
pub(crate) use poles::has_pole;
pub(crate) use precision::Precision;
use sampling::representative;
pub(crate) use sampling::{between_rows, few_places, few_rows};
use shift::Shifts;

/// Candidates for the front are compared on about this many rows at most.
const CHECK_ROWS: usize = 4096;
pub(crate) struct Problem<'a> {
    pub data: Dataset,
    pub target: &'a str,
    pub grammar: Grammar,
    pub task: Task,
    /// The inputs that formulas may use, with their shifted copies.
    pub usable: Vec<usize>,
    pub form: Option<Form>,
    pub constraints: Constraints,
    /// The rows that candidates for the front are compared on.
    pub check: Sample,
    /// The size below which a target is more likely a cancellation than a small quantity.
    pub small_target: f64,
    pub shifts: Shifts,
    /// The lowest value of each input.
    pub lowest: Vec<f64>,
    pub precision: Precision,
    /// Whether the user has said how much each row counts.
    pub is_weighted: bool,
    /// How many rows a teacher's are worth.
    pub independent_rows: Option<f64>,
}

impl<'a> Problem<'a> {
    /// Without the [`Constraints`].
    pub(crate) fn new(
        data: &Dataset,
        target: &'a str,
        grammar: &Grammar,
        loss: &Arc<dyn Loss>,
        template: Option<&Template>,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let mut usable = data.usable();
        let grammar = grammar.with_room_for(usable.len());
        // A template says which inputs go where, so it gets no shifted copies.
        let (shifts, extended) =
            Shifts::new(data, if template.is_some() { &[] } else { &usable }, &grammar);
        usable.extend(shifts.copies());
        let form = template.map(|own| Form::new(own, data, loss.link())).transpose()?;
        let operators = grammar.operators().chain(form.iter().flat_map(Form::operators)).cloned();
        let task = Task::new(&extended, target, loss.clone(), operators)?;
        let all = task.sample();
        let check = representative(all, CHECK_ROWS, rng);
        let mut sizes: Vec<f64> =
            check.target().iter().map(|y| y.abs()).filter(|y| *y > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let small = sizes
            .get(sizes.len() / 10)
            .map_or(1.0, |&size| size.max(1e-100 * sizes[sizes.len() - 1]));
        let independent_rows = match data.independence() {
            Independence::Full => None,
            Independence::Smooth => {
                Some(Neighbours::new(&check, &data.usable()).independent_rows(check.target()))
            }
            Independence::Rows(rows) => Some(rows as f64),
        };
        Ok(Self {
            independent_rows,
            is_weighted: *data.weighting() != Weighting::Equal,
            target,
            grammar,
            data: data.clone(),
            usable,
            form,
            constraints: Constraints::default(),
            precision: Precision::of(check.target()),
            check,
            small_target: small,
            shifts,
            lowest: all.inputs().map(|column| range(column).0).collect(),
            task,
        })
    }

    pub(crate) fn constrained(self, prior: &Prior, rng: &mut Rng) -> Result<Self, Error> {
        let (balance, form) =
            (self.data.balance(self.target, self.loss().link())?, self.form.as_ref());
        let constraints =
            Constraints::new(prior, (&self.data, self.target), balance, form, &self.check, rng)?;
        Ok(Self { constraints, ..self })
    }

    pub(crate) fn loss(&self) -> &dyn Loss {
        &**self.task.loss()
    }

    /// Whether there is anything for islands to do.
    pub(crate) fn has_room(&self) -> bool {
        self.form.as_ref().is_none_or(|form| !form.parts.is_empty()) && !self.usable.is_empty()
    }

    pub(crate) fn meets_constraints(&self, expr: &Expr) -> bool {
        self.constraints.broken_by(&self.shifts.written_out(expr)).is_none()
    }

    /// The complexity that the user will see, if the grammar admits the formula.
    pub(crate) fn complexity(&self, expr: &Expr) -> Option<usize> {
        self.complexity_in(&self.grammar, &self.shifts.written_out(expr))
    }

    /// The complexity under a grammar, if that and the template admit the formula.
    pub(crate) fn complexity_in(&self, grammar: &Grammar, expr: &Expr) -> Option<usize> {
        let Some(form) = &self.form else {
            let is_hidden =
                |node: &Node| matches!(node, Node::Input(input) if !self.usable.contains(input));
            let has_hidden =
                self.usable.len() < self.lowest.len() && expr.nodes().iter().any(is_hidden);
            return grammar.complexity(expr).filter(|_| !has_hidden);
        };
        let filling = form.split(expr).filter(|filling| form.fill(filling) == *expr)?;
        let size =
            filling.parts.iter().map(|part| grammar.complexity(part)).sum::<Option<usize>>()?;
        grammar.admits_size(size).then_some(form.size + size)
    }

    /// Changes each searched part of a formula. Without a template, the formula is its only part.
    pub(crate) fn each_part(
        &self,
        expr: &Expr,
        change: impl Fn(&Expr) -> Option<Expr>,
    ) -> Option<Expr> {
        let Some(form) = &self.form else { return change(expr) };
        let mut filling = form.split(expr)?;
        filling.parts = filling.parts.iter().map(change).collect::<Option<_>>()?;
        Some(form.fill(&filling))
    }

    /// The bounds of the template's own constants, which come first in every formula.
    pub(crate) fn bounds(&self) -> &[RangeInclusive<f64>] {
        self.form.as_ref().map_or(&[], |form| &form.bounds)
    }

    pub(crate) fn bounds_of(&self, constant: usize) -> &RangeInclusive<f64> {
        self.bounds().get(constant).unwrap_or(&Job::UNBOUNDED)
    }

    /// Whether a constant with this value is neither at a bound nor the origin of a shift.
    pub(crate) fn is_free(&self, constant: usize, value: f64) -> bool {
        let bounds = self.bounds_of(constant);
        *bounds.start() < value && value < *bounds.end() && !self.shifts.is_origin(value)
    }

    pub(crate) fn algebra(&self) -> Algebra<'_> {
        Algebra { grammar: &self.grammar, lowest: &self.lowest, shares_fitted: true }
    }

    /// With the weights that make squared error relative error, for targets above `small`.
    ///
    /// Other losses have their own idea of scale, and are left alone.
    pub(crate) fn relative(&self, sample: &Sample, small: f64) -> Sample {
        if self.loss().is_squared_error() {
            sample.with_weights(sample.target().iter().map(|y| 1.0 / (1.0 + (y / small).powi(2))))
        } else {
            sample.clone()
        }
    }
}
