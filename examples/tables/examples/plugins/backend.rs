//! A back end that walks the tree row by row, and fits constants by damped Gauss–Newton steps.

use std::sync::Arc;

use symdistill::{Backend, BackendError, Cancel, Expr, Fit, Fitter, Job, Loss, Task, register};

pub struct TreeWalk;

impl Backend for TreeWalk {
    fn name(&self) -> &str {
        "tree-walk"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(Walker { loss: task.loss().clone() }))
    }
}

register!(backend: TreeWalk);

struct Walker {
    loss: Arc<dyn Loss>,
}

impl Fitter for Walker {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        Ok(jobs.iter().map(|job| self.fit_one(job, cancel)).collect())
    }
}

impl Walker {
    fn fit_one(&self, job: &Job, cancel: &Cancel) -> Fit {
        let (mut best, mut loss, mut damping) =
            (job.expr.clone(), self.mean_loss(job.expr, job), 1e-3);
        for _ in 0..job.max_steps {
            if !loss.is_finite() || cancel.is_cancelled() {
                break;
            }
            let mut trial = best.clone();
            for (value, step) in
                trial.parameters_mut().iter_mut().zip(self.step(&best, job, damping))
            {
                *value += step;
            }
            for (value, range) in trial.parameters_mut().iter_mut().zip(job.bounds) {
                *value = value.clamp(*range.start(), *range.end());
            }
            let gain = loss - self.mean_loss(&trial, job);
            if gain.abs() <= job.tolerance * loss {
                break;
            } else if gain > 0.0 {
                (loss, best, damping) = (self.mean_loss(&trial, job), trial, damping / 10.0);
            } else {
                damping *= 10.0;
            }
        }
        Fit { loss, parameters: best.parameters().to_vec() }
    }

    fn mean_loss(&self, expr: &Expr, job: &Job) -> f64 {
        let rows =
            predictions(expr, job).into_iter().zip(job.sample.target()).zip(job.sample.weights());
        let losses = rows.map(|((prediction, &target), weight)| match prediction.is_finite() {
            true => weight * self.loss.value(prediction, target),
            false => f64::INFINITY,
        });
        losses.sum()
    }

    /// Solves the normal equations, with derivatives by finite differences.
    fn step(&self, expr: &Expr, job: &Job, damping: f64) -> Vec<f64> {
        let (values, count) = (predictions(expr, job), expr.parameters().len());
        let derivative = |index: usize| {
            let (mut moved, nudge) =
                (expr.clone(), 1e-7 * expr.parameters()[index].abs().max(1e-3));
            moved.parameters_mut()[index] += nudge;
            predictions(&moved, job).iter().zip(&values).map(|(a, b)| (a - b) / nudge).collect()
        };
        let jacobian: Vec<Vec<f64>> = (0..count).map(derivative).collect();
        let mut system = vec![vec![0.0; count + 1]; count];
        for (row, (&target, weight)) in
            job.sample.target().iter().zip(job.sample.weights()).enumerate()
        {
            let curvature = weight * self.loss.working_weight(values[row], target);
            for (i, equation) in system.iter_mut().enumerate() {
                (0..count)
                    .for_each(|j| equation[j] += curvature * jacobian[i][row] * jacobian[j][row]);
                equation[count] -=
                    weight * self.loss.gradient(values[row], target) * jacobian[i][row];
            }
        }
        (0..count).for_each(|i| system[i][i] *= 1.0 + damping);
        for i in 0..count {
            let pivot: Vec<f64> = system[i].iter().map(|entry| entry / system[i][i]).collect();
            for equation in &mut system {
                let multiple = equation[i];
                equation.iter_mut().zip(&pivot).for_each(|(entry, own)| *entry -= multiple * own);
            }
            system[i] = pivot;
        }
        system
            .iter()
            .map(|equation| if equation[count].is_finite() { equation[count] } else { 0.0 })
            .collect()
    }
}

fn predictions(expr: &Expr, job: &Job) -> Vec<f64> {
    let row = |row: usize| job.sample.inputs().map(|column| column[row]).collect::<Vec<_>>();
    (0..job.sample.rows()).map(|index| expr.evaluate(&row(index))).collect()
}
