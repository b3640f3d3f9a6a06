//! The formulas that the hall starts with, however soon the search is cut short.

use std::f64::consts::LN_10;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::archive::{Recent, shape_hash};
use super::finish::Finisher;
use super::problem::{Problem, Rows};
use super::sampling;
use crate::algebra::Algebra;
use crate::data::range;
use crate::template::{Filling, Form};
use crate::{Cancel, DataError, Equation, Error, Expr, Grammar, Job, Link, Rng, SettingsError};

/// The starting values that are tried for a template's constants, and those that are followed up.
const STARTS: usize = 400;
const FINALISTS: usize = 12;
const FEW_ROWS: usize = 512;

impl Problem<'_> {
    /// The mean, and each input alone.
    pub(super) fn leaves(&self) -> Vec<Expr> {
        let mean = self.settings.loss.link().invert(self.check.sample.mean(|y| y));
        // Through a link, targets that are all 0 have no finite mean.
        let constant = Expr::parameter(if mean.is_finite() { mean } else { 40f64.copysign(mean) });
        [constant].into_iter().chain(self.data.usable().into_iter().map(Expr::input)).collect()
    }

    /// The user's guesses for this target, in the inputs of the data and inside the link.
    pub(super) fn guesses(&self, target: &str) -> Result<Vec<Expr>, DataError> {
        let is_only_target = self.data.targets().names().len() == 1;
        let renumbered = |guess: &Equation| {
            let mut inputs = vec![Expr::integer(0); guess.inputs().len()];
            for input in guess.expr().inputs() {
                inputs[input] = Expr::input(self.data.schema().position(&guess.inputs()[input])?);
            }
            Ok(self.settings.loss.link().inside(guess.expr().composed(&inputs)))
        };
        let guesses = self.settings.prior.guesses.iter();
        guesses
            .filter(|guess| is_only_target || guess.target() == target)
            .map(|guess| renumbered(guess).or_else(|_: DataError| renumbered(&guess.written_out())))
            .collect()
    }

    /// What is left of the formulas as the part that matters least is cut away, again and again.
    pub(super) fn trimmed(&self, formulas: &[Expr], rng: &mut Rng, cancel: &Cancel) -> Vec<Expr> {
        let rows = self.few_rows(rng);
        let finisher = Finisher::thorough(self, &rows, cancel).capped(self.settings.fitting_steps);
        // A formula may be beyond the limits until enough of it has gone.
        let grammar = Grammar::new(self.settings.grammar.operators().cloned()).max_size(usize::MAX);
        let algebra = Algebra { grammar: &grammar, ..self.algebra() };
        let fitted = |expr: &Expr, shorter_than: usize| {
            let loose = [algebra.loosened(expr), algebra.merged(expr)].into_iter().flatten();
            let (expr, loss) =
                finisher.fitted(loose.into_iter().find(|e| e.nodes().len() < shorter_than)?);
            let nats = rows.evidence.errors(rows.evidence.excess(loss));
            loss.is_finite().then(|| (nats + self.structure(&expr, expr.nodes().len()), expr))
        };
        let (mut found, mut seen) = (Vec::new(), Recent::default());
        for formula in formulas {
            let mut next = fitted(formula, usize::MAX);
            while let Some((_, expr)) = next.filter(|(_, expr)| seen.insert(shape_hash(expr, 2))) {
                let sites = (0..=expr.root()).into_par_iter().filter(|_| !cancel.is_cancelled());
                let cuts = sites.flat_map_iter(|site| {
                    let (expr, constant) = (&expr, Expr::parameter(1.0));
                    let parts = expr.arguments(site).into_iter().map(|part| expr.subtree(part));
                    parts.chain([constant]).map(move |part| expr.replaced(site, &part))
                });
                let cuts: Vec<_> =
                    cuts.filter_map(|cut| fitted(&cut, expr.nodes().len())).collect();
                next = cuts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
                found.push(expr);
            }
        }
        found
    }

    /// The template with a constant for each part, fitted from many starting values.
    pub(super) fn fitted_form(&self, form: &Form, rng: &mut Rng) -> Result<Option<Expr>, Error> {
        let parts = vec![Expr::parameter(1.0); form.parts.len()];
        let filled = |constants| form.fill(&Filling { constants, parts: parts.clone() });
        let first = filled(form.constants.iter().map(|c| c.start.unwrap_or(1.0)).collect());
        let is_open = form.constants.iter().any(|constant| constant.start.is_none());
        let drawn =
            |_| filled((0..form.constants.len()).map(|i| self.drawn(form, i, rng)).collect());
        let others = (1..if is_open { STARTS } else { 0 }).map(drawn);
        let starts: Vec<Expr> = [first].into_iter().chain(others).collect();

        let never = Cancel::new();
        let ranked = |mut fits: Vec<(Expr, f64)>, rows: &Rows| {
            // Signs and whole periods give many equal fits, and the plainest should win.
            let merit = |(expr, loss): &(Expr, f64)| {
                let values = expr.parameters().iter();
                let awkward: f64 = values.map(|v| v.abs().ln_1p() + f64::from(*v < 0.0)).sum();
                rows.evidence.errors(rows.evidence.excess(*loss)) + 1e-3 * awkward
            };
            fits.retain(|(_, loss)| loss.is_finite());
            fits.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
            Vec::from_iter(fits.into_iter().take(FINALISTS).map(|(expr, _)| expr))
        };
        let few = self.few_rows(rng);
        let quick = Finisher { problem: self, rows: &few, max_steps: 40, cancel: &never };
        let finalists =
            ranked(starts.into_par_iter().map(|expr| quick.fitted(expr)).collect(), &few);
        let slow = Finisher { rows: &self.check, max_steps: 500, ..quick };
        let fits = finalists.into_par_iter().map(|expr| slow.polished(slow.fitted(expr).0));
        let best = ranked(fits.collect(), &self.check).into_iter().next();

        let flaw = match (&best, self.settings.loss.link()) {
            _ if !form.parts.is_empty() => None,
            (Some(best), _) => self.demands.broken_by(best),
            (None, Link::Identity) => Some("it has no value on some row, from any starting values"),
            (None, Link::Exp) => Some("under this loss it must give a positive rate on every row"),
            (None, Link::Sigmoid) => {
                Some("under this loss it must give a probability on every row")
            }
        };
        flaw.map_or(Ok(best), |flaw| Err(SettingsError::Template(flaw.to_owned()).into()))
    }

    /// A starting value for a constant of the template. It is on the scale of the data, or of its
    /// reciprocal, since most constants are positions, sizes or rates.
    pub(super) fn drawn(&self, form: &Form, constant: usize, rng: &mut Rng) -> f64 {
        let bounds = &form.bounds[constant];
        let (low, high) = (*bounds.start(), *bounds.end());
        if let Some(start) = form.constants[constant].start {
            return start;
        }
        if *bounds != Job::UNBOUNDED && (high - low).is_finite() && rng.random_bool(0.5) {
            return low + (high - low) * rng.random::<f64>();
        }
        let sample = &self.check.sample;
        let input = form.inputs().choose(rng).map(|&input| &*sample.inputs[input]);
        let column = input.filter(|_| rng.random_bool(0.8)).unwrap_or(sample.target());
        let (least, most) = range(column);
        let somewhere = column[rng.random_range(0..column.len())];
        let scatter = (LN_10 * rng.random_range(-1.0..1.0_f64)).exp();
        let sign = if rng.random_bool(0.75) { 1.0 } else { -1.0 };
        let value = match rng.random_range(0..6) {
            0 => somewhere,
            1 => sign * scatter,
            2 => sign * scatter * (most - least),
            3 => sign * scatter / somewhere,
            _ => sign * scatter * 6.0 / (most - least),
        };
        if value.is_finite() { value } else { 1.0 }.clamp(low, high)
    }

    fn few_rows(&self, rng: &mut Rng) -> Rows {
        self.rows(sampling::few(&self.check.sample, FEW_ROWS, rng))
    }
}
