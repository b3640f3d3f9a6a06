//! What the tests share: data made from a formula, and checks on what a search returns.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use symdistill::{Dataset, Equation, Expr, Loss, Member, Outcome, Rng};

/// The names of the inputs, in order.
pub const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// Reads a formula over [`NAMES`].
pub fn parse(text: &str) -> Expr {
    Expr::parse(text, &NAMES).unwrap()
}

/// Inputs and a target, still open to changes.
pub struct Rows {
    /// One column for each input.
    pub inputs: Vec<Vec<f64>>,
    /// The target.
    pub target: Vec<f64>,
    rng: Rng,
}

impl Rows {
    /// The values of `law` on the given columns.
    pub fn on(law: &str, inputs: Vec<Vec<f64>>) -> Self {
        let law = parse(law);
        let row = |row: usize| inputs.iter().map(|column| column[row]).collect::<Vec<_>>();
        let target = (0..inputs[0].len()).map(|index| law.evaluate(&row(index))).collect();
        Self { inputs, target, rng: Rng::seed_from_u64(1) }
    }

    /// The values of `law` on inputs drawn evenly from `ranges`.
    pub fn random(law: &str, ranges: impl IntoIterator<Item = Range<f64>>, rows: usize) -> Self {
        let mut rng = Rng::seed_from_u64(0);
        let column =
            |range: Range<f64>| (0..rows).map(|_| rng.random_range(range.clone())).collect();
        Self::on(law, ranges.into_iter().map(column).collect())
    }

    /// The values of `law` on one input drawn evenly from `range`.
    pub fn curve(law: &str, range: Range<f64>, rows: usize) -> Self {
        Self::random(law, [range], rows)
    }

    /// Replaces each target by a random function of it.
    pub fn drawn(mut self, mut draw: impl FnMut(f64, &mut Rng) -> f64) -> Self {
        self.target.iter_mut().for_each(|y| *y = draw(*y, &mut self.rng));
        self
    }

    /// Adds nearly Gaussian noise of this standard deviation.
    pub fn noisy(self, deviation: f64) -> Self {
        self.drawn(|y, rng| {
            y + deviation * (0..12).map(|_| rng.random_range(-0.5..0.5)).sum::<f64>()
        })
    }

    /// With inputs called [`NAMES`] and the target `y`.
    pub fn data(&self) -> Dataset {
        Dataset::new(NAMES.into_iter().zip(&self.inputs), [("y", &self.target)]).unwrap()
    }
}

/// The front of the first target.
pub fn members(outcome: &Outcome) -> &[Member] {
    outcome.model.fronts()[0].members()
}

/// The mean loss of an equation's predictions, with `unlink` taking them to the loss's own scale.
pub fn mean_loss(
    equation: &Equation,
    data: &Dataset,
    loss: &dyn Loss,
    unlink: fn(f64) -> f64,
) -> f64 {
    let predictions = equation.predict(data.inputs()).unwrap();
    let rows = predictions.iter().zip(data.targets().column(equation.target()).unwrap());
    rows.map(|(&prediction, &y)| loss.value(unlink(prediction), y)).sum::<f64>()
        / data.rows() as f64
}

/// Asserts that `found` is within a relative `tolerance` of `expected`.
#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{found:e} is not {expected:e}"
    );
}

/// A file of reference values, each of which names the library that made it.
pub fn reference(name: &str) -> serde_json::Value {
    let path = format!("{}/files/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// A list of numbers.
pub fn numbers(list: &serde_json::Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// The columns of a list of rows, called `x0`, `x1`, ...
pub fn columns(rows: &serde_json::Value) -> Vec<(String, Vec<f64>)> {
    let rows: Vec<Vec<f64>> = serde_json::from_value(rows.clone()).unwrap();
    (0..rows[0].len())
        .map(|at| (format!("x{at}"), rows.iter().map(|row| row[at]).collect()))
        .collect()
}

/// What a program prints, which must succeed.
pub fn output_of(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
