//! The terms that a pursuit chooses from, and the rows that it works on.

use rayon::prelude::*;

use super::enumeration::{Item, Kind, enumerated};
use super::terms::price;
use super::waves::Waves;
use crate::algebra::Algebra;
use crate::backend::{Backend, BackendError, Columns, Screener};
use crate::block::{BLOCK, Block};
use crate::cpu::{Evaluator, log_of_size};
use crate::data::{Column, Sample};
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::search::propose::NEAR_ONE;
use crate::statistics::median;

/// The terms of one core. They grow as the root of a back end's breadth.
const TERMS: usize = 6000;
const MOST_BREADTH: usize = 256;

#[derive(Clone)]
pub(super) struct Term {
    pub expr: Expr,
    /// What the enumeration charged for it.
    pub cost: usize,
    pub price: f64,
    pub is_monomial: bool,
}

impl Term {
    /// One that was not enumerated.
    pub(super) fn new(price: f64, expr: Expr) -> Self {
        Self { expr, cost: 0, price, is_monomial: false }
    }
}

pub(crate) struct Dictionary {
    /// A whole number of blocks. Each input is divided by its scale.
    pub(super) sample: Sample,
    scales: Vec<f64>,
    /// The user's operators, with no limit on size.
    pub(super) grammar: Grammar,
    lowest: Vec<f64>,
    /// Each input that is never 0, and the logarithms of its sizes.
    pub(super) logarithms: Vec<(usize, Vec<Block>)>,
    /// 1, and then the enumerated terms that are finite on every row.
    pub(super) terms: Vec<Term>,
    /// Holds their values.
    pub(super) screener: Box<dyn Screener>,
    pub(super) waves: Option<Waves>,
    pub(super) breadth: usize,
}

impl Dictionary {
    pub(crate) fn new(
        mut sample: Sample,
        inputs: &[usize],
        algebra: Algebra,
        backend: &dyn Backend,
    ) -> Result<Self, BackendError> {
        // Sums and functions without constants mean something only for values of about 1.
        let mut scales = vec![1.0; sample.inputs.len()];
        for &input in inputs {
            let column = &mut sample.inputs[input];
            let size = usual_size(column);
            if size.is_normal() && !NEAR_ONE.contains(&size) {
                *column = Column::new(&Vec::from_iter(column.iter().map(|value| value / size)));
                scales[input] = size;
            }
        }
        let grammar = Grammar::new(algebra.grammar.operators().cloned()).max_size(usize::MAX);
        let breadth = backend.breadth().clamp(1, MOST_BREADTH);
        let items = enumerated(&sample, inputs, &grammar, TERMS * breadth.isqrt());
        let one = Term { expr: Expr::integer(1), cost: 0, price: 0.0, is_monomial: true };
        let term = |item: &Item| Term {
            expr: item.expr.clone(),
            cost: item.cost,
            price: price(&item.expr),
            is_monomial: item.kind == Kind::Monomial,
        };
        let terms = items.iter().filter(|item| item.kind != Kind::Sum).map(term);
        let (terms, bank) =
            tabulated([one].into_iter().chain(terms).collect(), |own| &own.expr, &sample);
        let logarithm = |&input: &usize| {
            Some((
                input,
                sample.inputs[input].blocks().iter().map(log_of_size).collect::<Option<_>>()?,
            ))
        };
        Ok(Self {
            logarithms: inputs.iter().filter_map(logarithm).collect(),
            waves: Waves::new(&items, &sample, &grammar, backend, breadth)?,
            screener: backend.screener(bank)?,
            lowest: algebra.lowest.iter().zip(&scales).map(|(low, scale)| low / scale).collect(),
            sample,
            scales,
            grammar,
            terms,
            breadth,
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.sample.rows()
    }

    pub(super) fn algebra(&self) -> Algebra<'_> {
        Algebra { grammar: &self.grammar, lowest: &self.lowest, shares_fitted: false }
    }

    /// The terms of at most this cost.
    pub(super) fn up_to(&self, cost: usize) -> &[Term] {
        &self.terms[..self.terms.partition_point(|term| term.cost <= cost)]
    }

    pub(super) fn values(&self, expr: &Expr) -> Vec<Block> {
        values(expr, &self.sample)
    }

    /// A formula of the table's inputs, in the scaled ones.
    pub(super) fn scaled(&self, expr: &Expr) -> Expr {
        self.rescaled(expr, |scale| scale)
    }

    pub(super) fn unscaled(&self, expr: &Expr) -> Expr {
        self.rescaled(expr, f64::recip)
    }

    fn rescaled(&self, expr: &Expr, factor: impl Fn(f64) -> f64) -> Expr {
        let input = |(input, &scale): (usize, &f64)| match scale {
            1.0 => Expr::input(input),
            _ => Expr::parameter(factor(scale)) * Expr::input(input),
        };
        expr.composed(&Vec::from_iter(self.scales.iter().enumerate().map(input)))
    }
}

pub(super) fn values(expr: &Expr, sample: &Sample) -> Vec<Block> {
    let mut evaluator = Evaluator::new(expr, &sample.inputs);
    (0..sample.rows() / BLOCK).map(|block| *evaluator.forward(block)).collect()
}

/// The median size of the values that are not 0.
pub(super) fn usual_size(values: &[f64]) -> f64 {
    median(values.iter().map(|own| own.abs()).filter(|size| *size > 0.0))
}

pub(super) fn flat(blocks: &[Block]) -> &[f64] {
    bytemuck::cast_slice(blocks)
}

/// The items whose expressions are finite on the sample, and their values.
pub(super) fn tabulated<T: Send>(
    items: Vec<T>,
    expr: impl Fn(&T) -> &Expr + Sync,
    sample: &Sample,
) -> (Vec<T>, Columns) {
    let part = |mut items: Vec<T>| {
        let mut columns = Columns::new(sample.rows());
        items.retain(|item| {
            let values = values(expr(item), sample);
            let is_finite = flat(&values).iter().fold(true, |all, own| all & own.is_finite());
            is_finite.then(|| columns.push(flat(&values))).is_some()
        });
        (items, columns)
    };
    let (mut kept, mut all) = (Vec::new(), Columns::new(sample.rows()));
    for (items, columns) in Vec::from_par_iter(items.into_par_iter().chunks(256).map(part)) {
        kept.extend(items);
        all.append(&columns);
    }
    (kept, all)
}
