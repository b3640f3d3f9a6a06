//! The loss of an expression on a sample, and its quadratic model around given parameters.

use fearless_simd::{Level, Simd, dispatch};

use super::evaluator::Evaluator;
use crate::block::Block;
use crate::block::{any, dot, fill};
use crate::data::{Poles, Sample, Whitening};
use crate::expr::Expr;
use crate::linear::{Quadratic, Triangle, blocks};
use crate::loss::Loss;

/// The loss as a function of an expression's parameters.
///
/// It is infinite if the expression has no finite value on some row.
pub(crate) struct Objective<'a> {
    evaluator: Evaluator<'a>,
    sample: &'a Sample,
    loss: &'a dyn Loss,
    level: Level,
}

/// The loss of one block as a weighted least-squares problem: a step in the predictions changes it
/// by `|scale·step − residual|² − |residual|²`.
struct Working {
    scale: Block,
    residual: Block,
}

/// The same over a whole sample, column by column.
pub(crate) struct Linearised {
    pub residual: Vec<Block>,
    /// For each parameter, the derivative of the predictions times the scale.
    pub columns: Vec<Vec<Block>>,
}

impl Linearised {
    fn new(parameters: usize) -> Self {
        Self { residual: Vec::new(), columns: vec![Vec::new(); parameters] }
    }

    /// On some of its rows, in their order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let selected = |column: &Vec<Block>| {
            let values: &[f64] = bytemuck::cast_slice(column);
            blocks(rows.iter().map(|&row| values[row]))
        };
        Self {
            residual: selected(&self.residual),
            columns: self.columns.iter().map(selected).collect(),
        }
    }

    fn push(&mut self, residual: &Block, columns: &[Block]) {
        self.residual.push(*residual);
        self.columns.iter_mut().zip(columns).for_each(|(column, block)| column.push(*block));
    }
}

/// Takes the residual and the columns of one block.
type Visit<'a> = &'a mut dyn FnMut(&Block, &[Block]);

impl<'a> Objective<'a> {
    pub(crate) fn new(expr: &'a Expr, sample: &'a Sample, loss: &'a dyn Loss) -> Self {
        let evaluator = Evaluator::new(expr, &sample.inputs).with_poles(sample.poles);
        Self { evaluator, sample, loss, level: Level::new() }
    }

    pub(crate) fn value(&mut self, parameters: &[f64]) -> f64 {
        self.sweep(parameters, None)
    }

    /// The most that rounding in the expression can have lowered the [value](Self::value).
    ///
    /// Where digits cancel, as in `a*(1 - exp(-t/b))` for a huge `b`, a formula is a staircase
    /// whose steps can be made to fit the noise.
    pub(crate) fn rounding(&mut self, parameters: &[f64]) -> f64 {
        let Self { evaluator, sample, loss, .. } = self;
        evaluator.set_parameters(parameters);
        let mut working = Working { scale: Block::ZERO, residual: Block::ZERO };
        let blocks = sample.target.blocks().iter().zip(sample.weights.blocks());
        let of_block = |(block, (targets, weights))| {
            working.any_loss(
                (*loss, sample.poles),
                [evaluator.forward(block), targets, weights],
                true,
            );
            let errors = evaluator.rounding(&working.scale);
            let rows = errors.iter().zip(working.residual.iter());
            rows.map(|(error, residual)| error * (error + 2.0 * residual.abs())).sum::<f64>()
        };
        blocks.enumerate().map(of_block).sum()
    }

    /// Fills `model` with the Gauss–Newton model of the loss, and returns the loss.
    pub(crate) fn model(&mut self, parameters: &[f64], model: &mut Quadratic) -> f64 {
        let level = self.level;
        model.reset(parameters.len());
        let add = &mut |residual: &Block, columns: &[Block]| {
            dispatch!(level, simd => model.add_rows(simd, columns, residual));
        };
        self.sweep(parameters, Some(add))
    }

    /// The same model for the `free` parameters alone, with twice the digits at twice the cost.
    ///
    /// Each is measured in the unit that is given back for it, so that no square overflows.
    pub(crate) fn precise_model(
        &mut self,
        parameters: &[f64],
        free: &[usize],
    ) -> (Triangle, Vec<f64>) {
        // A power of two costs no digits.
        let unit =
            |value: f64| if value.is_normal() { value.abs().log2().floor().exp2() } else { 1.0 };
        let units = Vec::from_iter(free.iter().map(|&index| unit(parameters[index])));
        let mut model = Triangle::new(free.len());
        let add = &mut |residual: &Block, columns: &[Block]| {
            let columns =
                free.iter().zip(&units).map(|(&i, unit)| Block(columns[i].map(|x| x * unit)));
            model.add_rows(&mut Vec::from_iter(columns.chain([*residual])));
        };
        self.sweep(parameters, Some(add));
        (model, units)
    }

    pub(crate) fn linearise(&mut self, parameters: &[f64]) -> Option<Linearised> {
        let mut all = Linearised::new(parameters.len());
        let keep = &mut |residual: &Block, columns: &[Block]| all.push(residual, columns);
        self.sweep(parameters, Some(keep)).is_finite().then_some(all)
    }

    /// Sums the loss over the blocks, and hands `visit` the least-squares problem of each.
    fn sweep(&mut self, parameters: &[f64], visit: Option<Visit>) -> f64 {
        self.evaluator.set_parameters(parameters);
        match &self.sample.whitening {
            None => dispatch!(self.level, simd => self.sum_blocks(simd, parameters.len(), visit)),
            Some(whitening) => self.sum_whitened(whitening, parameters.len(), visit),
        }
    }

    /// Generalised least squares: the same, once the errors and the Jacobian are whitened.
    fn sum_whitened(
        &mut self,
        whitening: &Whitening,
        parameters: usize,
        visit: Option<Visit>,
    ) -> f64 {
        let mut all = Linearised::new(if visit.is_some() { parameters } else { 0 });
        let (count, keep) =
            (all.columns.len(), &mut |own: &Block, columns: &[Block]| all.push(own, columns));
        if !dispatch!(self.level, simd => self.sum_blocks(simd, count, Some(keep))).is_finite() {
            return f64::INFINITY;
        }
        let columns = all.columns.iter_mut().chain([&mut all.residual]);
        whitening.apply(&mut Vec::from_iter(columns.map(|own| bytemuck::cast_slice_mut(own))));
        if let Some(visit) = visit {
            for (block, residual) in all.residual.iter().enumerate() {
                visit(residual, &Vec::from_iter(all.columns.iter().map(|column| column[block])));
            }
        }
        dispatch!(self.level, simd => dot(simd, &all.residual, &all.residual))
    }

    #[inline(always)]
    fn sum_blocks<S: Simd>(&mut self, simd: S, parameters: usize, mut visit: Option<Visit>) -> f64 {
        let Self { evaluator, sample, loss, .. } = self;
        let mut working = Working { scale: Block::ZERO, residual: Block::ZERO };
        let (mut total, is_squared_error) = (0.0, loss.is_squared_error());
        let blocks = sample.target.blocks().iter().zip(sample.weights.blocks());
        for (block, (targets, weights)) in blocks.enumerate() {
            let predictions = evaluator.forward_inlined(block);
            let scale = if is_squared_error {
                let scale = &sample.root_weights.blocks()[block];
                total += working.squared_error(simd, [predictions, targets, scale]);
                scale
            } else {
                total += working.any_loss(
                    (*loss, sample.poles),
                    [predictions, targets, weights],
                    visit.is_some(),
                );
                &working.scale
            };
            if !total.is_finite() {
                return f64::INFINITY;
            }
            if let Some(visit) = &mut visit {
                let columns: &mut [Block] = if parameters > 0 {
                    &mut evaluator.backward(scale)[..parameters]
                } else {
                    &mut []
                };
                zero_where_undefined(columns);
                visit(&working.residual, columns);
            }
        }
        total
    }
}

impl Working {
    /// Here the scale is just the root of the weights.
    #[inline(always)]
    fn squared_error<S: Simd>(&mut self, simd: S, rows: [&Block; 3]) -> f64 {
        let [predictions, targets, scale] = rows;
        fill(&mut self.residual, |row| scale[row] * (targets[row] - predictions[row]));
        let residual = std::slice::from_ref(&self.residual);
        dot(simd, residual, residual)
    }

    fn any_loss(
        &mut self,
        (loss, poles): (&dyn Loss, Poles),
        rows: [&Block; 3],
        with_model: bool,
    ) -> f64 {
        let [predictions, targets, weights] = rows;
        let mut predictions = *predictions;
        if any(|row| !predictions[row].is_finite()) {
            for (value, &target) in predictions.iter_mut().zip(targets.iter()) {
                *value = loss.link().saturated(*value, target);
            }
            if poles == Poles::Undefined || any(|row| !predictions[row].is_finite()) {
                return f64::INFINITY;
            }
        }
        let mut total = 0.0;
        for (row, &weight) in weights.iter().enumerate() {
            let (prediction, target) = (predictions[row], targets[row]);
            (self.scale[row], self.residual[row]) = (0.0, 0.0);
            if weight == 0.0 {
                continue;
            }
            total += weight * loss.value(prediction, target);
            if with_model {
                let scale = (0.5 * weight * loss.working_weight(prediction, target)).sqrt();
                let residual = -0.5 * weight * loss.gradient(prediction, target) / scale;
                if scale.is_finite() && residual.is_finite() {
                    (self.scale[row], self.residual[row]) = (scale, residual);
                }
            }
        }
        total
    }
}

/// A row at the edge of a domain, such as `sqrt(c*x)` at 0, has a value but no derivative. It
/// should not stop the other rows from steering the fit.
#[inline(always)]
fn zero_where_undefined(columns: &mut [Block]) {
    for column in columns {
        if any(|row| !column[row].is_finite()) {
            column.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
        }
    }
}
