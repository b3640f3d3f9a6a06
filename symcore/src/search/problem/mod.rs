//! One target made ready: its rows, its shifts, and what an answer must obey.

mod constraints;
mod grouping;
mod neighbours;
mod order;
mod poles;
mod precision;
mod reduced;
mod repair;
mod sampling;
mod screening;
mod shape;
mod shift;

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::algebra::Algebra;
use crate::backend::{Job, Task};
use crate::config::Prior;
use crate::data::{Dataset, Independence, Sample, range};
use crate::error::Error;
use crate::expr::{Expr, Node};
use crate::grammar::Grammar;
use crate::loss::Loss;
use crate::numbers::Rng;
use crate::template::{Form, Template};
use constraints::Constraints;
pub(crate) use grouping::{Group, Grouping};
pub(crate) use neighbours::{FEWEST_INDEPENDENT_ROWS, Neighbours, independent_rows};
pub(crate) use order::{Axis, has_history, replicates, time_input};
pub(crate) use poles::has_pole;
pub(crate) use precision::Precision;
use sampling::representative;
pub(crate) use sampling::{between_rows, few_places, few_rows};
use screening::screened;
use shift::Shifts;

/// Candidates for the front are compared on about this many rows at most.
const CHECK_ROWS: usize = 4096;
/// A target below this share of the largest counts as that large, so that f64 holds the square of
/// any ratio between two.
pub(crate) const LEAST_SHARE: f64 = 1e-100;
/// What a term in one input takes in a sum, if it is straight and if it is not.
const NODES_PER_LINE: usize = 4;
const NODES_PER_BEND: usize = 10;

pub(crate) struct Problem<'a> {
    pub data: Dataset,
    pub target: &'a str,
    pub grammar: Grammar,
    pub task: Task,
    /// The part of it that islands breed in. Only a sum of effects needs more room.
    pub island_grammar: Grammar,
    /// The inputs that candidates are made of, with their shifted copies.
    pub usable: Vec<usize>,
    /// How many inputs and copies a formula may use. A guess is not held to the usable ones.
    pub choices: usize,
    is_allowed: Vec<bool>,
    pub form: Option<Form>,
    pub grouping: Option<Grouping>,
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
    /// Then the loss is squared error. A teacher has no noise to learn.
    pub learns_noise: bool,
    /// How many rows a teacher's are worth.
    pub independent_rows: Option<f64>,
    /// Whether a regression may be the best that there is to find.
    pub may_have_no_law: bool,
}

impl<'a> Problem<'a> {
    /// Without the [`Constraints`].
    pub(crate) fn new(
        data: &Dataset,
        target: &'a str,
        grammar: &Grammar,
        (loss, learns_noise): (&Arc<dyn Loss>, bool),
        template: Option<&Template>,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let grouping = Grouping::new(data, template)?;
        let data =
            &grouping.iter().fold(data.clone(), |data, own| data.hiding_levels(&own.category));
        let mut usable = screened(data, data.targets().find(target)?);
        let [island_grammar, grammar] = [NODES_PER_LINE, NODES_PER_BEND]
            .map(|nodes| grammar.with_room_for(nodes * usable.len()));
        // A template says which inputs go where, so it gets no shifted copies.
        let (shifts, extended) =
            Shifts::new(data, if template.is_some() { &[] } else { &usable }, &grammar);
        usable.extend(shifts.copies());
        let mut is_allowed = vec![false; shifts.copies().end];
        data.usable().into_iter().chain(shifts.copies()).for_each(|input| is_allowed[input] = true);
        let groups = grouping.as_ref().map(|own| own.category.as_str());
        let form = template.map(|own| Form::new(own, data, loss.link(), groups)).transpose()?;
        let operators = grammar.operators().chain(form.iter().flat_map(Form::operators)).cloned();
        let mut task = Task::new(&extended, target, loss.clone(), operators)?;
        if form.is_some() {
            task.allow_limits();
        }
        let learns_noise = learns_noise && data.independence() == Independence::Full;
        if learns_noise && let Some(distinct) = order::without_copies(task.sample()) {
            task = task.on(distinct);
        }
        let all = task.sample();
        let check = match &grouping {
            None => representative(all, CHECK_ROWS, rng),
            Some(_) if form.as_ref().is_some_and(|own| own.parts.is_empty()) => all.clone(),
            Some(grouping) => representative(&grouping.few_groups(all, rng), CHECK_ROWS, rng),
        };
        let mut sizes: Vec<f64> =
            check.target().iter().map(|y| y.abs()).filter(|y| *y > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let small = sizes
            .get(sizes.len() / 10)
            .map_or(1.0, |&size| size.max(LEAST_SHARE * sizes[sizes.len() - 1]));
        let independent_rows = match data.independence() {
            Independence::Full => None,
            Independence::Smooth => {
                let roughness = Neighbours::new(&check, &data.usable()).roughness(check.target());
                Some(
                    independent_rows(check.rows() as f64, roughness)
                        .max(FEWEST_INDEPENDENT_ROWS as f64),
                )
            }
            Independence::Rows(rows) => Some(rows as f64),
        };
        Ok(Self {
            independent_rows,
            may_have_no_law: false,
            learns_noise,
            is_weighted: !data.is_unweighted(),
            target,
            grammar,
            island_grammar,
            data: data.clone(),
            usable,
            choices: is_allowed.iter().filter(|is| **is).count(),
            is_allowed,
            form,
            grouping,
            constraints: Constraints::default(),
            precision: Precision::of(check.target()),
            check,
            small_target: small,
            shifts,
            lowest: all
                .inputs
                .iter()
                .map(|own| own.level().map_or_else(|| range(own).0, |_| 0.0))
                .collect(),
            task,
        })
    }

    pub(crate) fn constrained(self, prior: &Prior, rng: &mut Rng) -> Result<Self, Error> {
        let (link, form) = (self.loss().link(), self.form.as_ref());
        // A formula with a constant for each label uses those labels, though not as inputs.
        let given = self.grouping.as_ref().filter(|own| !own.is_open).map(|own| &own.category);
        let prior = &mut prior.clone();
        prior.require.retain(|name| Some(name) != given);
        let constraints =
            Constraints::new(prior, (&self.data, self.target, link), form, &self.check, rng)?;
        Ok(Self { constraints, ..self })
    }

    /// For a search of measurements, unless the user has given them a form. With fewer than three
    /// inputs, the rows show the whole shape of the target.
    pub(crate) fn allowing_for_no_law(self) -> Self {
        let is_free = self.form.is_none() && self.grouping.is_none();
        let may_have_no_law =
            is_free && self.independent_rows.is_none() && self.data.usable().len() >= 3;
        Self { may_have_no_law, ..self }
    }

    pub(crate) fn loss(&self) -> &dyn Loss {
        &**self.task.loss()
    }

    /// Whether the user gave the whole formula, so that only its constants are unknown.
    pub(crate) fn is_given(&self) -> bool {
        self.form.as_ref().is_some_and(|form| form.parts.is_empty())
    }

    /// Whether there is anything for islands to do.
    pub(crate) fn has_room(&self) -> bool {
        !self.is_given() && !self.usable.is_empty()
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
            let is_hidden = |node: &Node| matches!(node, Node::Input(input) if self.is_allowed.get(*input) != Some(&true));
            return grammar.complexity(expr).filter(|_| !expr.nodes().iter().any(is_hidden));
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
