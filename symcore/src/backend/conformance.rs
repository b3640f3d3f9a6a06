//! One suite of checks for every back end.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Backend, BackendError, Fit, Job, Task};
use crate::cancel::Cancel;
use crate::data::Dataset;
use crate::expr::Expr;
use crate::loss::{Loss, SquaredError};
use crate::operator::{Binary, Formula, Op, Unary};

/// A check that a back end did not pass.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Nonconformance {
    /// It gave a wrong answer.
    #[error("{check}: expected {expected}, found {found}")]
    Wrong {
        /// What was checked.
        check: String,
        /// The right value.
        expected: f64,
        /// The back end's value.
        found: f64,
    },
    /// It returned an error.
    #[error(transparent)]
    Failed(#[from] BackendError),
}

/// Checks that a back end means by every primitive what the rest of the library does, drops what is
/// undefined, fits constants under weights, bounds and a loss other than squared error, and screens.
///
/// `tolerance` is the relative error to allow: about 1e-8 for f64, and 1e-3 for f32.
///
/// ```
/// symcore::check_backend(&symcore::Cpu, 1e-8)?;
/// # Ok::<(), symcore::Nonconformance>(())
/// ```
pub fn check_backend(backend: &dyn Backend, tolerance: f64) -> Result<(), Nonconformance> {
    let suite = Suite::new(backend, tolerance);
    suite.values()?;
    suite.domains()?;
    suite.fits()?;
    super::screening_checks::check(backend, tolerance)
}

/// Not a whole number of vectors or workgroups.
const ROWS: usize = 101;
const LAW: &str = "1.5*exp(-0.75*a) + 0.25*b";

struct Suite<'a> {
    backend: &'a dyn Backend,
    tolerance: f64,
    rows: Vec<[f64; 2]>,
    weights: Vec<f64>,
    operators: Vec<Op>,
}

fn parse(text: &str) -> Expr {
    Expr::parse(text, &["a", "b"]).expect("the suite's formulas are valid")
}

impl<'a> Suite<'a> {
    fn new(backend: &'a dyn Backend, tolerance: f64) -> Self {
        let spread = |row: usize, stride: usize| 0.05 + 0.9 * (row * stride % ROWS) as f64 / 100.0;
        let formula: Formula = "mix(a, b) = a*a - 0.5*b".parse().expect("the definition is valid");
        let primitives = Unary::ALL.map(Op::from).into_iter().chain(Binary::ALL.map(Op::from));
        Self {
            backend,
            tolerance,
            rows: (0..ROWS).map(|row| [spread(row, 1), spread(row, 37)]).collect(),
            weights: (0..ROWS).map(|row| 1.0 + (row % 3) as f64).collect(),
            operators: primitives.chain([formula.into()]).collect(),
        }
    }

    fn values(&self) -> Result<(), Nonconformance> {
        let calls = self.operators.iter().filter_map(|op| {
            Expr::apply(op, ["a", "b"].map(parse).into_iter().take(op.arity().count()))
        });
        let others =
            ["3", "b", "exp(1) + 1.5*a", "(a - 2)^3", "b^(-3/2)", "step(a - b)", "(a - a)^0"];
        let exprs: Vec<Expr> = calls.chain(others.map(parse)).collect();
        let law = parse(LAW);
        for (expr, fit) in exprs.iter().zip(self.run(Arc::new(SquaredError), &exprs, 0, &[])?) {
            let squares =
                self.rows.iter().map(|row| (expr.evaluate(row) - law.evaluate(row)).powi(2));
            let total: f64 =
                squares.zip(&self.weights).map(|(square, weight)| square * weight).sum();
            self.compare("loss", expr, total / self.weights.iter().sum::<f64>(), fit.loss)?;
        }
        Ok(())
    }

    fn domains(&self) -> Result<(), Nonconformance> {
        let undefined = [
            "log(a - 0.5)",
            "log(a - a)",
            "sqrt(a - 0.5)",
            "1/(a - a)",
            "(a - 0.5)^1.5",
            "asin(2*a)",
            "min(sqrt(-a), 1)",
            "max(1, sqrt(-a))",
            "step(sqrt(-a))",
            "sqrt(-a)^0",
            "exp(1000*a)",
        ];
        let exprs = undefined.map(parse);
        for loss in [Arc::new(SquaredError) as Arc<dyn Loss>, Arc::new(Forgiving)] {
            for (expr, fit) in exprs.iter().zip(self.run(loss, &exprs, 0, &[])?) {
                self.compare("loss", expr, f64::INFINITY, fit.loss)?;
            }
        }
        Ok(())
    }

    fn fits(&self) -> Result<(), Nonconformance> {
        let start = [parse("1.0*exp(-0.25*a) + 1.0*b")];
        for loss in [Arc::new(SquaredError) as Arc<dyn Loss>, Arc::new(Forgiving)] {
            let fits = self.run(loss, &start, 200, &[])?;
            for (&expected, &found) in parse(LAW).parameters().iter().zip(&fits[0].parameters) {
                self.compare("a parameter", &start[0], expected, found)?;
            }
        }
        let fits = self.run(Arc::new(SquaredError), &start, 200, &[Job::UNBOUNDED, -0.5..=0.0])?;
        self.compare("the bounded parameter", &start[0], -0.5, fits[0].parameters[1])
    }

    fn run(
        &self,
        loss: Arc<dyn Loss>,
        exprs: &[Expr],
        max_steps: usize,
        bounds: &[RangeInclusive<f64>],
    ) -> Result<Vec<Fit>, BackendError> {
        let column =
            |expr: Expr| self.rows.iter().map(|row| expr.evaluate(row)).collect::<Vec<_>>();
        let inputs = ["a", "b"].map(|name| (name, column(parse(name))));
        let task = Dataset::new(inputs, [("y", column(parse(LAW)))])
            .and_then(|data| data.with_weights("weights", &self.weights))
            .and_then(|data| Task::new(&data, "y", loss, self.operators.clone()))
            .expect("the suite's data is valid");
        let job = |expr| Job { bounds, ..Job::new(expr, task.sample(), max_steps) };
        let jobs: Vec<Job> = exprs.iter().map(job).collect();
        super::fit_checked(&*self.backend.prepare(&task)?, &jobs, &Cancel::new())
    }

    fn compare(
        &self,
        what: &str,
        of: &Expr,
        expected: f64,
        found: f64,
    ) -> Result<(), Nonconformance> {
        if found == expected || (found / expected - 1.0).abs() <= self.tolerance {
            return Ok(());
        }
        let check = format!("{what} of {}", of.text(&["a", "b"]));
        Err(Nonconformance::Wrong { check, expected, found })
    }
}

/// A smooth robust loss that would give a finite value for a NaN, if it were ever shown one.
struct Forgiving;

impl Loss for Forgiving {
    fn name(&self) -> &str {
        "forgiving"
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).powi(2).ln_1p().min(1e3)
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        2.0 * (prediction - target) / (1.0 + (prediction - target).powi(2))
    }

    fn formula(&self) -> Option<Expr> {
        Some(parse("min(log(1 + (a - b)^2), 1000)"))
    }
}
