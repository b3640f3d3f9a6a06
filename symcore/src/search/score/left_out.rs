//! How well a formula predicts regions of rows that it was not fitted to.
//!
//! Where errors are smooth, a row's neighbours give it away, so leaving out one row shows nothing.

use super::rows::Rows;
use crate::cpu::{Linearised, Objective};
use crate::data::Sample;
use crate::expr::Expr;
use crate::linear::{Quadratic, Solver};
use crate::loss::Loss;

/// The rows are halved this often, along one input after another.
const HALVINGS: usize = 4;

/// The places of the rows of each region.
pub(crate) struct Regions(Vec<Vec<usize>>);

impl Regions {
    pub(crate) fn new(sample: &Sample, inputs: &[usize]) -> Self {
        let mut regions = vec![Vec::from_iter(0..sample.rows())];
        for &input in inputs.iter().cycle().take(HALVINGS) {
            let values = &sample.inputs[input];
            // Rows with one value, as those of one experiment have, stay together.
            let halves = |mut region: Vec<usize>| {
                region.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
                let cuts =
                    (1..region.len()).filter(|&cut| values[region[cut - 1]] < values[region[cut]]);
                let cut = cuts.min_by_key(|cut| cut.abs_diff(region.len() / 2));
                let upper = cut.map(|cut| region.split_off(cut));
                [region].into_iter().chain(upper)
            };
            regions = regions.into_iter().flat_map(halves).collect();
        }
        Self(regions)
    }

    /// By what factor the sum of squares grows when each region is predicted by a fit to the others.
    /// That fit is one Gauss–Newton step.
    pub(crate) fn growth(&self, expr: &Expr, rows: &Rows, loss: &dyn Loss) -> Option<f64> {
        let fit = Objective::new(expr, &rows.sample, loss).linearise(expr.parameters())?;
        let within = |region: &Vec<usize>| {
            let Linearised { residual, columns } = fit.select(region);
            Quadratic::new(&columns, &residual)
        };
        let (models, all) =
            (Vec::from_iter(self.0.iter().map(within)), Vec::from_iter(0..fit.columns.len()));
        let rise = |(place, model): (usize, &Quadratic)| {
            let (mut others, mut step) = (Quadratic::zero(all.len()), vec![0.0; all.len()]);
            models
                .iter()
                .enumerate()
                .filter(|own| own.0 != place)
                .for_each(|own| others.add(own.1));
            Solver::default().step(&others, &all, |_| 0.0, &mut step);
            model.at(&step)
        };
        let squares: f64 = fit.residual.iter().flat_map(|block| block.0).map(|own| own * own).sum();
        Some((1.0 + models.iter().enumerate().map(rise).sum::<f64>() / squares).max(1.0))
    }
}
