//! Fits an expression's parameters: reweighted Levenberg–Marquardt with variable projection.

use super::objective::Objective;
use crate::backend::{Fit, Job};
use crate::cancel::Cancel;
use crate::linear::{Quadratic, Solver};
use crate::loss::Loss;

const FIRST_DAMPING: f64 = 1e-4;
/// Rejected steps in a row after which the fit is given up.
const MAX_REJECTIONS: usize = 4;

/// Parameters at which the loss has been modelled.
#[derive(Default)]
struct Point {
    parameters: Vec<f64>,
    model: Quadratic,
    loss: f64,
    /// The loss once the linear parameters are solved for. Steps are judged by this.
    projected: f64,
}

struct Descent<'a> {
    job: &'a Job<'a>,
    objective: Objective<'a>,
    /// The parameters in which the loss is exactly quadratic.
    linear: Vec<usize>,
    solver: Solver,
    scratch: Vec<f64>,
}

pub(crate) fn fit(job: &Job, loss: &dyn Loss, cancel: &Cancel) -> Fit {
    let mut objective = Objective::new(job.expr, job.sample, loss);
    let parameters = job.expr.parameters().to_vec();
    if parameters.is_empty() || job.max_steps == 0 {
        return Fit { loss: objective.value(&parameters), parameters };
    }
    let (mut linear, mut floor) = (Vec::new(), 0.0);
    if loss.is_squared_error() {
        linear = job.expr.linear_parameters();
        linear.retain(|&index| job.bounds.get(index).is_none_or(|range| *range == Job::UNBOUNDED));
    } else {
        floor = job.sample.mean(|target| loss.floor(target));
    }
    let descent =
        Descent { job, objective, linear, solver: Solver::default(), scratch: Vec::new() };
    descent.run(Point { parameters, ..Point::default() }, floor, cancel)
}

impl Descent<'_> {
    fn run(mut self, mut best: Point, floor: f64, cancel: &Cancel) -> Fit {
        self.visit(&mut best);
        if !best.loss.is_finite() {
            return Fit { loss: f64::INFINITY, parameters: best.parameters };
        }
        let all_linear = self.linear.len() == best.parameters.len();
        let mut trial = Point::default();
        let (mut damping, mut rejections) = (FIRST_DAMPING, 0);
        let mut free = Vec::new();
        for _ in 0..self.job.max_steps {
            // Far from their best values, the linear parameters distort the other derivatives, and
            // rounding spoils their solution. Solving again cures both.
            let project = best.projected < 0.5 * best.loss && !self.linear.is_empty();
            if rejections == MAX_REJECTIONS || (all_linear && !project) || cancel.is_cancelled() {
                break;
            }
            self.choose_free(&best, project, &mut free);
            trial.parameters.clone_from(&best.parameters);
            let damp = |index| if self.linear.contains(&index) { 0.0 } else { damping };
            let fall = self.solver.step(&best.model, &free, damp, &mut trial.parameters);
            let negligible = self.job.tolerance * (best.projected - floor);
            if !project && fall - (best.loss - best.projected) <= negligible {
                break;
            }
            self.visit(&mut trial);
            if project {
                if trial.loss >= best.loss {
                    break;
                }
                std::mem::swap(&mut best, &mut trial);
            } else if trial.projected < best.projected {
                std::mem::swap(&mut best, &mut trial);
                (damping, rejections) = (damping * 0.1, 0);
            } else {
                (damping, rejections) = ((damping * 30.0).max(FIRST_DAMPING), rejections + 1);
            }
        }
        self.finish(best)
    }

    /// The parameters that the next step moves: the linear ones first, and none that would only
    /// press against its bound.
    fn choose_free(&self, at: &Point, only_linear: bool, free: &mut Vec<usize>) {
        free.clone_from(&self.linear);
        if only_linear {
            return;
        }
        let pressed = |index: usize| {
            let (value, rising) = (at.parameters[index], at.model.descent(index) > 0.0);
            let range = self.job.bounds.get(index);
            range.is_some_and(|range| value == if rising { *range.end() } else { *range.start() })
        };
        free.extend((0..at.parameters.len()).filter(|i| !self.linear.contains(i) && !pressed(*i)));
    }

    fn visit(&mut self, point: &mut Point) {
        for (value, range) in point.parameters.iter_mut().zip(self.job.bounds) {
            *value = value.max(*range.start()).min(*range.end());
        }
        point.loss = if point.parameters.iter().all(|value| value.is_finite()) {
            self.objective.model(&point.parameters, &mut point.model)
        } else {
            f64::INFINITY
        };
        point.projected = point.loss;
        if point.loss.is_finite() && !self.linear.is_empty() {
            // The subtraction cannot resolve a loss much below the one it starts from.
            point.projected = (point.loss - self.project(point)).max(1e-13 * point.loss);
        }
    }

    /// Leaves in `scratch` the point's parameters with the linear ones solved for.
    fn project(&mut self, point: &Point) -> f64 {
        self.scratch.clone_from(&point.parameters);
        self.solver.step(&point.model, &self.linear, |_| 0.0, &mut self.scratch)
    }

    fn finish(mut self, best: Point) -> Fit {
        if best.projected < best.loss {
            self.project(&best);
            let loss = self.objective.value(&self.scratch);
            if loss < best.loss && self.scratch.iter().all(|value| value.is_finite()) {
                return Fit { loss, parameters: self.scratch };
            }
        }
        Fit { loss: best.loss, parameters: best.parameters }
    }
}
