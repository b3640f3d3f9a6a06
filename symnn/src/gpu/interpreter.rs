//! The kernel that runs programs over rows.

use cubecl::prelude::*;

use super::layout::{UNITS, code, equation_entries, job, state, tile};
use super::native::{Natives, call};
use super::primitives::{first_slope, is_finite, is_in_domain, is_number, second_slope, value};

/// What a kernel is compiled for. Its arrays are sized for the largest job of a batch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub instructions: usize,
    pub constants: usize,
    pub natives: Natives,
}

/// One workgroup sums the loss and the normal equations of one tile.
///
/// Each unit runs the program on one row, forwards and backwards, and leaves that row of the
/// Jacobian in shared memory. Then each unit adds those 64 rows to its own entries of the equations.
///
/// `page` is column by column, `page_rows` to each. A pick is a row of it and the bits of a weight.
#[cube(launch)]
#[expect(clippy::too_many_arguments, reason = "each is a buffer of its own")]
pub(super) fn sweep(
    page: &[f32],
    picks: &[u32],
    tiles: &[u32],
    jobs: &[u32],
    program: &[u32],
    states: &[f32],
    sums: &mut [f32],
    page_rows: u32,
    first_tile: u32,
    #[comptime] shape: Shape,
) {
    let (unit, task) = (UNIT_POS as usize, (first_tile + CUBE_POS_X) as usize * tile::WORDS);
    let header = tiles[task + tile::JOB] as usize * job::WORDS;
    let (start, own) = (jobs[header + job::START] as usize, jobs[header + job::STATE] as usize);
    let constants = jobs[header + job::CONSTANTS] as usize;
    let count = select(states[own + state::IS_DONE] == 0.0, tiles[task + tile::PICKS] as usize, 0);
    let entries = constants * (constants + 3) / 2;

    let mut values = Array::<f32>::new(comptime!(shape.instructions));
    let mut adjoints = Array::<f32>::new(comptime!(shape.instructions));
    let mut totals =
        Array::<f32>::new(comptime!(equation_entries(shape.constants).div_ceil(UNITS)));
    let mut jacobian = Shared::<[f32]>::new_slice(comptime!((UNITS + 1) * (shape.constants + 1)));
    for index in 0..entries.div_ceil(UNITS) {
        totals[index] = 0.0;
    }
    let mut loss = 0.0f32;
    let mut is_defined = true;

    for round in 0..count.div_ceil(UNITS) {
        // A unit past the last row repeats it, with no weight.
        let place = round * UNITS + unit;
        let pick = 2 * (tiles[task + tile::FIRST_PICK] as usize + place.min(count - 1));
        let (row, weight) =
            (picks[pick] as usize, select(place < count, f32::reinterpret(picks[pick + 1]), 0.0));

        for at in 0..jobs[header + job::LENGTH] as usize {
            let (word, payload) = (program[2 * (start + at)], program[2 * (start + at) + 1]);
            let op = word & 0xff;
            if op == code::COLUMN {
                values[at] = page[payload as usize * page_rows as usize + row];
            } else if op == code::LITERAL {
                values[at] = f32::reinterpret(payload);
            } else if op == code::CONSTANT {
                values[at] = states
                    [own + state::HEAD + payload as usize * state::PER_CONSTANT + state::TRIAL];
            } else {
                let (a, b) = (values[(word >> 8 & 0xfff) as usize], values[(word >> 20) as usize]);
                let mut out = value(op, a, b);
                if op >= code::NATIVE {
                    out = call(op, a, b, 0usize, comptime!(shape.natives.clone()));
                }
                // The derivatives of the loss may be undefined where the loss is not.
                if at <= jobs[header + job::LOSS] as usize {
                    is_defined = is_defined && is_in_domain(op, a, b) && is_number(out);
                }
                values[at] = out;
            }
        }
        let (prediction, own_loss) =
            (jobs[header + job::PREDICTION] as usize, values[jobs[header + job::LOSS] as usize]);
        is_defined = is_defined && is_finite(values[prediction]) && is_finite(own_loss);
        loss += weight * own_loss;

        if constants > 0 {
            // A step in the predictions changes the loss by |scale·step − residual|² − |residual|².
            let scale = f32::sqrt(0.5f32 * weight * values[jobs[header + job::CURVATURE] as usize]);
            let residual =
                -(weight * values[jobs[header + job::GRADIENT] as usize]) / (scale * 2.0);
            let steers = scale > 0.0 && is_finite(scale) && is_finite(residual);
            for at in 0..prediction {
                adjoints[at] = 0.0;
            }
            adjoints[prediction] = select(steers, scale, 0.0);
            for column in 0..constants {
                jacobian[column * (UNITS + 1) + unit] = 0.0;
            }
            jacobian[constants * (UNITS + 1) + unit] = select(steers, residual, 0.0);

            for back in 0..prediction + 1 {
                let at = prediction - back;
                let (word, seed) = (program[2 * (start + at)], adjoints[at]);
                let (op, first, second) =
                    (word & 0xff, (word >> 8 & 0xfff) as usize, (word >> 20) as usize);
                if op == code::CONSTANT {
                    let column = program[2 * (start + at) + 1] as usize;
                    jacobian[column * (UNITS + 1) + unit] += select(is_finite(seed), seed, 0.0);
                } else if op > code::CONSTANT {
                    let (a, b, out) = (values[first], values[second], values[at]);
                    if op < code::NATIVE {
                        adjoints[first] += seed * first_slope(op, a, b, out);
                        adjoints[second] += seed * second_slope(op, a, b, out);
                    } else {
                        adjoints[first] +=
                            seed * call(op, a, b, 1usize, comptime!(shape.natives.clone()));
                        adjoints[second] +=
                            seed * call(op, a, b, 2usize, comptime!(shape.natives.clone()));
                    }
                }
            }
            sync_cube();
            for index in 0..entries.div_ceil(UNITS) {
                let entry = index * UNITS + unit;
                if entry < entries {
                    let i = triangle_row(entry);
                    let j = entry - i * (i + 1) / 2;
                    let mut total = 0.0f32;
                    for other in 0..UNITS {
                        total +=
                            jacobian[i * (UNITS + 1) + other] * jacobian[j * (UNITS + 1) + other];
                    }
                    totals[index] += total;
                }
            }
            sync_cube();
        }
    }

    let out = tiles[task + tile::SUMS] as usize;
    for index in 0..entries.div_ceil(UNITS) {
        if index * UNITS + unit < entries {
            sums[out + 1 + index * UNITS + unit] = totals[index];
        }
    }
    jacobian[unit] = select(is_defined && is_finite(loss), loss, state::UNDEFINED);
    sync_cube();
    if unit == 0 {
        let mut total = 0.0f32;
        for other in 0..UNITS {
            total = add_losses(total, jacobian[other]);
        }
        sums[out] = total;
    }
}

/// Their sum, unless either is undefined.
#[cube]
pub(super) fn add_losses(a: f32, b: f32) -> f32 {
    let is_defined = a.abs() < 0.25 * state::UNDEFINED && b.abs() < 0.25 * state::UNDEFINED;
    select(is_defined, a + b, state::UNDEFINED)
}

/// The row of an entry in a lower triangle. The 2 keeps the root clear of whole numbers.
#[cube]
fn triangle_row(entry: usize) -> usize {
    usize::cast_from((f32::cast_from(8 * entry + 2).sqrt() - 1.0) * 0.5)
}
