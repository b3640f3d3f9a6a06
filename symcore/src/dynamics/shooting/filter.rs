//! Joins the intervals up: a Kalman filter and smoother for the departure from a path.
//!
//! Near the path, a departure `δ` goes on as `δ' = Φ·δ + gap + drift`, where the gap is how far the
//! flow from one node misses the next. That eliminates the states at all nodes in one pass, and stays
//! stable where the system is chaotic.

use fearless_simd::{Level, dispatch};

use super::flow::Flow;
use super::grid::Grid;
use super::noise::LeftOut;
use super::scatter::Scatter;
use crate::block::{BLOCK, Block};
use crate::linear::inner;
use crate::numbers::sum_of_logs;

/// Compiles a body for each of the usual numbers of states, so that its small loops unroll.
macro_rules! unrolled {
    ($count:expr, $states:ident => $body:expr) => {
        match $count {
            1 => {
                let $states = 1;
                $body
            }
            2 => {
                let $states = 2;
                $body
            }
            3 => {
                let $states = 3;
                $body
            }
            $states => $body,
        }
    };
}

/// The part of the filter that does not depend on the values.
pub(crate) struct Filter {
    /// For each node and state, how its innovation corrects all states.
    gains: Vec<f64>,
    /// And one over the deviation of that innovation, or 0 if it was not measured.
    weights: Vec<f64>,
    /// For each node, the covariance of the states once its values are known.
    covariances: Vec<f64>,
    /// Of the covariance of all values.
    pub log_determinant: f64,
}

/// What all rows together say.
pub(crate) struct Smoothed {
    pub path: Vec<f64>,
    pub left_out: LeftOut,
}

impl Filter {
    pub(crate) fn new(grid: &Grid, flow: &Flow, scatter: &Scatter) -> Self {
        unrolled!(grid.states, d => Self::sized(d, grid, flow, scatter))
    }

    #[inline(always)]
    fn sized(d: usize, grid: &Grid, flow: &Flow, scatter: &Scatter) -> Self {
        let count = grid.values.len();
        let (mut gains, mut weights) = (vec![0.0; count * d], vec![0.0; count]);
        let (mut covariances, mut variances) =
            (Vec::with_capacity(count * d), Vec::with_capacity(count));
        let (mut covariance, mut half, mut column) =
            (vec![0.0; d * d], vec![0.0; d * d], vec![0.0; d]);
        for node in 0..grid.nodes() {
            if node == 0 || grid.steps[node - 1] == 0.0 {
                covariance.fill(0.0);
                for k in (0..d).filter(|k| !grid.is_fixed(node * d + k)) {
                    covariance[k * d + k] = (scatter.start_width * scatter.scales[k]).powi(2);
                }
            }
            for k in (0..d).filter(|k| !grid.values[node * d + k].is_nan()) {
                let (place, gain) = (node * d + k, &mut gains[(node * d + k) * d..][..d]);
                let noise = scatter.variance(place);
                let variance = covariance[k * d + k].max(0.0) + noise;
                let precision = variance.recip();
                column.copy_from_slice(&covariance[k * d..][..d]);
                for i in 0..d {
                    gain[i] = column[i] * precision;
                    (0..d).for_each(|j| covariance[i * d + j] -= gain[i] * column[j]);
                }
                // The subtraction would lose all digits of these.
                for i in 0..d {
                    (covariance[i * d + k], covariance[k * d + i]) =
                        (gain[i] * noise, gain[i] * noise);
                }
                weights[place] = precision.sqrt();
                variances.push(variance);
            }
            covariances.extend_from_slice(&covariance);
            for i in 0..d {
                let row = &flow.by_states(node, i)[..d];
                (0..d).for_each(|j| half[i * d + j] = inner(row, &covariance[j * d..][..d]));
            }
            for i in 0..d {
                for j in 0..=i {
                    let entry = inner(&half[i * d..][..d], &flow.by_states(node, j)[..d]);
                    (covariance[i * d + j], covariance[j * d + i]) = (entry, entry);
                }
                covariance[i * d + i] += scatter.wander(grid, node, i);
            }
        }
        Self { gains, weights, covariances, log_determinant: sum_of_logs(&variances) }
    }

    /// Turns causes into their effects on the values, made independent and of variance 1.
    ///
    /// `push` gets a node, each state's departure under each cause there, and the same at the next
    /// node, to which it adds what the causes do in between. With a path, the first column also has
    /// the values less that path.
    pub(crate) fn whiten(
        &self,
        system: (&Grid, &Flow),
        path: Option<&[f64]>,
        width: usize,
        push: impl FnMut(usize, &[f64], &mut [f64]),
    ) -> Vec<Vec<Block>> {
        dispatch!(Level::new(), _ => self.innovations(system, path, width, push))
    }

    #[inline(always)]
    fn innovations(
        &self,
        (grid, flow): (&Grid, &Flow),
        path: Option<&[f64]>,
        width: usize,
        mut push: impl FnMut(usize, &[f64], &mut [f64]),
    ) -> Vec<Vec<Block>> {
        let d = grid.states;
        let mut columns = vec![vec![Block::ZERO; grid.values.len().div_ceil(BLOCK)]; width];
        let (mut now, mut next) = (vec![0.0; d * width], vec![0.0; d * width]);
        let mut innovation = vec![0.0; width];
        for node in 0..grid.nodes() {
            for place in (node * d..(node + 1) * d).filter(|&place| self.weights[place] > 0.0) {
                innovation.copy_from_slice(&now[(place - node * d) * width..][..width]);
                innovation[0] += path.map_or(0.0, |path| grid.values[place] - path[place]);
                for (column, value) in columns.iter_mut().zip(&innovation) {
                    column[place / BLOCK][place % BLOCK] = value * self.weights[place];
                }
                for (row, gain) in now.chunks_exact_mut(width).zip(&self.gains[place * d..]) {
                    add_multiple(row, -gain, &innovation);
                }
            }
            next.fill(0.0);
            for (state, row) in next.chunks_exact_mut(width).enumerate() {
                for (from, &factor) in now.chunks_exact(width).zip(flow.by_states(node, state)) {
                    add_multiple(row, factor, from);
                }
            }
            push(node, &now, &mut next);
            if grid.steps[node] == 0.0 {
                next.fill(0.0);
            }
            std::mem::swap(&mut now, &mut next);
        }
        columns
    }

    /// The likeliest path once the constants have moved by `step`.
    pub(crate) fn smooth(
        &self,
        (grid, flow): (&Grid, &Flow),
        path: &[f64],
        scatter: &Scatter,
        step: &[f64],
    ) -> Smoothed {
        let mut filtered = path.to_vec();
        let innovations = self.whiten((grid, flow), Some(path), 1, |node, now, next| {
            for state in 0..grid.states {
                filtered[node * grid.states + state] -= now[state];
                next[state] -= gap(grid, flow, path, node, state)
                    + inner(flow.by_constants(node, state), step);
            }
        });
        let innovations = bytemuck::cast_slice(&innovations[0]);
        unrolled!(grid.states, d => self.backwards(d, (grid, flow), scatter, filtered, innovations))
    }

    /// Durbin and Koopman's smoother. `score` (their r) is the gradient of the later rows'
    /// log-likelihood by the states, and `information` (their N) is its covariance.
    #[inline(always)]
    fn backwards(
        &self,
        d: usize,
        (grid, flow): (&Grid, &Flow),
        scatter: &Scatter,
        mut path: Vec<f64>,
        innovations: &[f64],
    ) -> Smoothed {
        let mut left_out = LeftOut::new(grid);
        let (mut score, mut information) = (vec![0.0; d], vec![0.0; d * d]);
        let (mut work, mut half) = (vec![0.0; d], vec![0.0; d * d]);
        for node in (0..grid.nodes()).rev() {
            if grid.steps[node] == 0.0 {
                score.fill(0.0);
                information.fill(0.0);
            }
            let transition = |i: usize, j: usize| flow.by_states(node, i)[j];
            for i in 0..d {
                let drift = scatter.drifts[i] * grid.steps[node];
                left_out.drift_used[i] += drift * score[i] * score[i];
                left_out.drift_offered[i] += drift * information[i * d + i];
                work[i] = (0..d).map(|k| transition(k, i) * score[k]).sum();
                for j in 0..d {
                    half[i * d + j] =
                        (0..d).map(|k| transition(k, i) * information[k * d + j]).sum();
                }
            }
            score.copy_from_slice(&work);
            for i in 0..d {
                path[node * d + i] += inner(&self.covariances[(node * d + i) * d..][..d], &score);
                for j in 0..d {
                    information[i * d + j] =
                        (0..d).map(|k| half[i * d + k] * transition(k, j)).sum();
                }
            }
            for k in (0..d).rev().filter(|k| self.weights[node * d + k] > 0.0) {
                let place = node * d + k;
                let (gain, weight) = (&self.gains[place * d..][..d], self.weights[place]);
                (0..d).for_each(|i| work[i] = inner(&information[i * d..][..d], gain));
                let own = innovations[place] * weight - inner(gain, &score);
                let precision = weight * weight + inner(gain, &work).max(0.0);
                score[k] += own;
                for i in 0..d {
                    information[k * d + i] -= work[i];
                    information[i * d + k] -= work[i];
                }
                information[k * d + k] += precision;
                left_out.errors[place] = own / precision;
                left_out.doubts[place] = (precision.recip() - scatter.variance(place)).max(0.0);
            }
        }
        Smoothed { path, left_out }
    }
}

/// By how much the flow from a node overshoots the path at the next.
#[inline(always)]
pub(crate) fn gap(grid: &Grid, flow: &Flow, path: &[f64], node: usize, state: usize) -> f64 {
    let next = node + usize::from(grid.steps[node] > 0.0);
    flow.end(node, state) - path[next * grid.states + state]
}

#[inline(always)]
pub(crate) fn add_multiple(to: &mut [f64], factor: f64, of: &[f64]) {
    to.iter_mut().zip(of).for_each(|(to, of)| *to += factor * of);
}
