//! Ridge regression that can take any column in or out, by Goodnight's sweep operator.

use super::normal::Quadratic;
use crate::block::Block;

/// A fit of a target to some of many columns, which knows what each change would do.
#[derive(Clone)]
pub(crate) struct Sweep<'a> {
    columns: &'a [Vec<Block>],
    /// The products of the columns and, last, the target, swept on the columns that are in.
    products: Vec<Vec<f64>>,
    ridges: Vec<f64>,
    pub chosen: Vec<usize>,
    /// `ln det(I + ridge⁻¹·XᵀX)`, over the chosen columns that have a ridge.
    pub log_determinant: f64,
    residual: Vec<f64>,
    leverages: Vec<f64>,
}

/// What taking a column in, or out, would add.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub squares: f64,
    pub log_determinant: f64,
}

impl<'a> Sweep<'a> {
    /// With no column in, and no ridge.
    pub(crate) fn new(columns: &'a [Vec<Block>], target: &[Block]) -> Self {
        let (count, all) = (columns.len(), Quadratic::new(columns, target));
        let residual: Vec<f64> = bytemuck::cast_slice(target).to_vec();
        let row = |i: usize| {
            Vec::from_iter((0..count).map(|j| all.curvature(i, j)).chain([all.descent(i)]))
        };
        let last = (0..count).map(|i| all.descent(i)).chain([residual.iter().map(|y| y * y).sum()]);
        Self {
            columns,
            products: (0..count).map(row).chain([last.collect()]).collect(),
            ridges: vec![0.0; count],
            chosen: Vec::new(),
            log_determinant: 0.0,
            leverages: vec![0.0; residual.len()],
            residual,
        }
    }

    /// Gives each column that is not yet in this ridge.
    pub(crate) fn with_ridge(mut self, ridge: f64) -> Self {
        for column in (0..self.columns.len()).filter(|own| !self.chosen.contains(own)) {
            self.products[column][column] += ridge;
            self.ridges[column] += ridge;
        }
        self
    }

    /// The sum of the squared errors and the penalty.
    pub(crate) fn squares(&self) -> f64 {
        self.products[self.columns.len()][self.columns.len()]
    }

    pub(crate) fn coefficient(&self, column: usize) -> f64 {
        self.products[column][self.columns.len()]
    }

    pub(crate) fn change(&self, column: usize) -> Change {
        // The pivot of a column that is in is negative.
        let (pivot, ridge) = (self.products[column][column], self.ridges[column]);
        Change {
            squares: -self.coefficient(column).powi(2) / pivot,
            log_determinant: if pivot > 0.0 { pivot / ridge } else { -pivot * ridge }.ln(),
        }
    }

    /// The errors and the leverages of the rows after that change.
    pub(crate) fn rows_after(&self, column: usize) -> (Vec<f64>, Vec<f64>) {
        let values = |column: usize| bytemuck::cast_slice::<_, f64>(&self.columns[column]);
        let is_in = self.chosen.contains(&column);
        let mut direction =
            if is_in { vec![0.0; self.residual.len()] } else { values(column).to_vec() };
        for &other in &self.chosen {
            let share = self.products[other][column];
            direction.iter_mut().zip(values(other)).for_each(|(own, x)| *own -= share * x);
        }
        let pivot = self.products[column][column];
        let step = self.coefficient(column) / pivot;
        let rows = direction.iter().zip(&self.residual).zip(&self.leverages);
        rows.map(|((along, error), leverage)| {
            (error - step * along, leverage + along * along / pivot)
        })
        .unzip()
    }

    /// Takes a column in, or out if it is in.
    pub(crate) fn toggle(&mut self, column: usize) {
        (self.residual, self.leverages) = self.rows_after(column);
        if self.ridges[column] > 0.0 {
            self.log_determinant += self.change(column).log_determinant;
        }
        let pivots = self.products[column].clone();
        let pivot = pivots[column];
        for (row, &own) in self.products.iter_mut().zip(&pivots) {
            let share = own / pivot;
            row.iter_mut().zip(&pivots).for_each(|(entry, other)| *entry -= share * other);
            row[column] = own / pivot.abs();
        }
        self.products[column] = pivots.iter().map(|own| own / pivot.abs()).collect();
        self.products[column][column] = -pivot.recip();
        match self.chosen.iter().position(|own| *own == column) {
            Some(place) => _ = self.chosen.remove(place),
            None => self.chosen.push(column),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::blocks;

    #[test]
    fn a_column_that_goes_in_and_out_leaves_the_ridge_fit_of_the_others() {
        let columns =
            [[1.0; 3], [1.0, 0.0, 2.0], [-1.0, 0.0, 1.0]].map(|own| blocks(own.into_iter()));
        let mut sweep = Sweep::new(&columns, &blocks([1.0, 2.0, 6.0].into_iter()));
        sweep.toggle(0);
        sweep = sweep.with_ridge(2.0);
        [1, 2, 1].into_iter().for_each(|column| sweep.toggle(column));
        // The mean is 3, and the slope 5/(2 + 2).
        let found =
            [sweep.coefficient(0), sweep.coefficient(2), sweep.squares(), sweep.log_determinant];
        let rows = [sweep.residual[0], sweep.leverages[0]];
        for (found, expected) in
            found.into_iter().chain(rows).zip([3.0, 1.25, 7.75, 2f64.ln(), -0.75, 7.0 / 12.0])
        {
            assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
        }
    }
}
