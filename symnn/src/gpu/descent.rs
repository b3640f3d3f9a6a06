//! The kernel that takes one Levenberg–Marquardt step for each job.

use cubecl::prelude::*;

use super::interpreter::add_losses;
use super::layout::{equation_entries, job, state};
use super::primitives::is_finite;

/// Rejected steps in a row after which a fit is given up.
const MOST_REJECTIONS: f32 = 4.0;
/// The least damping that keeps a factorisation in f32 sound.
const LEAST_DAMPING: f32 = 1e-6;

/// One unit judges a job's trial by the sums of its tiles, and proposes the next one.
#[cube(launch)]
pub(super) fn descend(
    jobs: &[u32],
    sums: &[f32],
    states: &mut [f32],
    count: u32,
    step: u32,
    #[comptime] most_constants: usize,
) {
    let header = ABSOLUTE_POS * job::WORDS;
    if ABSOLUTE_POS >= count as usize {
        terminate!();
    }
    let (own, constants) =
        (jobs[header + job::STATE] as usize, jobs[header + job::CONSTANTS] as usize);
    if states[own + state::IS_DONE] != 0.0 {
        terminate!();
    }
    let (first, tiles) = (jobs[header + job::SUMS] as usize, jobs[header + job::TILES] as usize);
    let (entries, equations) = (constants * (constants + 3) / 2, slot(own, constants, 0));
    let mut loss = 0.0f32;
    for tile in 0..tiles {
        loss = add_losses(loss, sums[first + tile * (entries + 1)]);
    }

    if loss < states[own + state::LOSS] {
        states[own + state::LOSS] = loss;
        states[own + state::DAMPING] = (0.1 * states[own + state::DAMPING]).max(LEAST_DAMPING);
        states[own + state::REJECTIONS] = 0.0;
        for constant in 0..constants {
            states[slot(own, constant, state::BEST)] = states[slot(own, constant, state::TRIAL)];
        }
        for entry in 0..entries {
            let mut total = 0.0f32;
            for tile in 0..tiles {
                total += sums[first + tile * (entries + 1) + 1 + entry];
            }
            states[equations + entry] = total;
        }
    } else {
        states[own + state::DAMPING] = (30.0 * states[own + state::DAMPING]).max(1e-3);
        states[own + state::REJECTIONS] += 1.0;
    }

    let best = states[own + state::LOSS];
    let mut goes_on = step < jobs[header + job::STEPS]
        && best < state::UNDEFINED
        && states[own + state::REJECTIONS] < MOST_REJECTIONS;
    if goes_on {
        // Far from their best values, the linear constants distort the others' derivatives.
        let excess = best - states[own + state::FLOOR];
        let mut fall = 0.0f32;
        if states[own + state::REJECTIONS] == 0.0 {
            fall = propose(states, own, constants, true, most_constants);
        }
        if fall <= 0.5 * excess {
            fall = propose(states, own, constants, false, most_constants);
        }
        goes_on = is_finite(fall) && fall > states[own + state::TOLERANCE] * excess;
    }
    states[own + state::IS_DONE] = select(goes_on, 0.0, 1.0);
}

#[cube]
fn slot(own: usize, constant: usize, field: usize) -> usize {
    own + state::HEAD + constant * state::PER_CONSTANT + field
}

#[cube]
fn entry(i: usize, j: usize) -> usize {
    i * (i + 1) / 2 + j
}

/// Sets the trial by a Cholesky solve, scaled to a unit diagonal, and gives the fall in the loss
/// that it promises. A constant that is redundant, or would press against its bound, stays.
#[cube]
fn propose(
    states: &mut [f32],
    own: usize,
    constants: usize,
    only_linear: bool,
    #[comptime] most: usize,
) -> f32 {
    let equations = slot(own, constants, 0);
    let mut lower = Array::<f32>::new(comptime!(equation_entries(most)));
    let mut scales = Array::<f32>::new(most);
    let mut steps = Array::<f32>::new(most);
    let mut fall = 0.0f32;
    for i in 0..constants {
        let (diagonal, descent) =
            (states[equations + entry(i, i)], states[equations + entry(constants, i)]);
        let (value, is_linear) =
            (states[slot(own, i, state::BEST)], states[slot(own, i, state::IS_LINEAR)] != 0.0);
        let bound = select(
            descent > 0.0,
            states[slot(own, i, state::HIGHEST)],
            states[slot(own, i, state::LOWEST)],
        );
        let is_free = diagonal > 1e-36
            && is_finite(diagonal)
            && value != bound
            && (is_linear || !only_linear);
        scales[i] = select(is_free, 1.0 / diagonal.sqrt(), 0.0);

        let mut pivot = 1.0 + select(is_linear, LEAST_DAMPING, states[own + state::DAMPING]);
        let mut rest = select(is_free, descent * scales[i], 0.0);
        for j in 0..i {
            let mut sum = select(
                is_free && scales[j] > 0.0,
                states[equations + entry(i, j)] * scales[i] * scales[j],
                0.0,
            );
            for k in 0..j {
                sum -= lower[entry(i, k)] * lower[entry(j, k)];
            }
            let factor = sum * lower[entry(j, j)];
            lower[entry(i, j)] = factor;
            pivot -= factor * factor;
            rest -= factor * steps[j];
        }
        // The diagonal holds reciprocals.
        lower[entry(i, i)] = select(is_free && pivot > LEAST_DAMPING, 1.0 / pivot.sqrt(), 0.0);
        steps[i] = rest * lower[entry(i, i)];
        fall += steps[i] * steps[i];
    }
    for back in 0..constants {
        let i = constants - 1 - back;
        let solved = steps[i] * lower[entry(i, i)];
        for j in 0..i {
            steps[j] -= solved * lower[entry(i, j)];
        }
        let moved = states[slot(own, i, state::BEST)] + solved * scales[i];
        states[slot(own, i, state::TRIAL)] =
            moved.clamp(states[slot(own, i, state::LOWEST)], states[slot(own, i, state::HIGHEST)]);
    }
    fall
}
