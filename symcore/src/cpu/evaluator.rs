//! Runs a tape over blocks of rows: forwards for values, backwards for derivatives.

use std::cell::Cell;

use fearless_simd::{Level, dispatch};

use super::kernels;
use super::tape::{Operand, Sources, Step, Tape};
use crate::data::{BLOCK, Block, Column};
use crate::expr::Expr;
use crate::operator::Unary;

thread_local! {
    /// Each thread lends the same memory to one evaluator after another, so it stays in cache.
    static SCRATCH: Cell<Vec<Block>> = const { Cell::new(Vec::new()) };
}

/// Evaluates one expression. Nothing is allocated once it is built.
pub(crate) struct Evaluator<'a> {
    tape: Tape<'a>,
    inputs: &'a [Column],
    /// A value for each step, then an adjoint for each step.
    slots: Vec<Block>,
    /// The block that the slots hold.
    block: Option<usize>,
    has_new_parameters: bool,
    /// The steps that must run again after a kind of change, which is the same for most blocks.
    stale: Vec<usize>,
    stale_after: Option<Sources>,
    level: Level,
}

impl<'a> Evaluator<'a> {
    /// `inputs` must have a column for each input that `expr` uses.
    pub(crate) fn new(expr: &'a Expr, inputs: &'a [Column]) -> Self {
        let tape = Tape::new(expr);
        let (mut slots, stale) = (SCRATCH.take(), Vec::with_capacity(tape.steps.len()));
        if slots.len() < 2 * tape.steps.len() {
            slots.resize(2 * tape.steps.len(), Block::ZERO);
        }
        for (step, slot) in tape.steps.iter().zip(&mut slots) {
            if let Step::Literal(value) = step {
                slot.fill(*value);
            }
        }
        let mut evaluator = Self {
            tape,
            inputs,
            slots,
            block: None,
            has_new_parameters: true,
            stale,
            stale_after: None,
            level: Level::new(),
        };
        evaluator.set_parameters(expr.parameters());
        evaluator
    }

    pub(crate) fn set_parameters(&mut self, parameters: &[f64]) {
        self.has_new_parameters = true;
        for (slot, &value) in self.slots.iter_mut().zip(parameters) {
            slot.fill(value);
        }
    }

    /// Gives a parameter another value on each row, so that it is an input with a derivative.
    #[cfg(feature = "dynamics")]
    pub(crate) fn set_rows_of(&mut self, parameter: usize, values: &[f64; BLOCK]) {
        self.has_new_parameters = true;
        *self.slots[parameter] = *values;
    }

    /// The expression's values on one block of rows.
    #[inline]
    pub(crate) fn forward(&mut self, block: usize) -> &Block {
        let parameters = std::mem::take(&mut self.has_new_parameters);
        let changed =
            self.block.replace(block).map(|held| Sources { rows: held != block, parameters });
        if changed != self.stale_after || self.stale.is_empty() {
            self.stale.clear();
            self.stale.extend(self.tape.affected_by(changed));
            self.stale_after = changed;
        }
        let (tape, inputs, slots) = (&self.tape, self.inputs, &mut self.slots);
        dispatch!(self.level, _ => forward(tape, Rows { inputs, block }, &self.stale, slots));
        Rows { inputs, block }.read(self.tape.result, &self.slots)
    }

    /// The derivative by each parameter, times `seed`, on the block that was last run forwards.
    ///
    /// The blocks after those of the parameters are of no meaning.
    pub(crate) fn backward(&mut self, seed: &Block) -> &mut [Block] {
        let rows = Rows { inputs: self.inputs, block: self.block.unwrap_or(0) };
        let (values, adjoints) = self.slots.split_at_mut(self.tape.steps.len());
        dispatch!(self.level, _ => backward(&self.tape, rows, values, seed, adjoints));
        adjoints
    }
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        SCRATCH.set(std::mem::take(&mut self.slots));
    }
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    inputs: &'a [Column],
    block: usize,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn read(self, operand: Operand, values: &'a [Block]) -> &'a Block {
        match operand {
            Operand::Input(index) => &self.inputs[index].blocks()[self.block],
            Operand::Slot(slot) => &values[slot],
        }
    }
}

#[inline(always)]
fn forward(tape: &Tape, rows: Rows, slots: &[usize], values: &mut [Block]) {
    for &slot in slots {
        let (earlier, later) = values.split_at_mut(slot);
        let (read, out) = (|operand: &Operand| rows.read(*operand, earlier), &mut later[0]);
        match &tape.steps[slot] {
            Step::Parameter | Step::Literal(_) => {}
            Step::Unary(primitive, a) => kernels::unary(*primitive, read(a), out),
            Step::Binary(primitive, a, b) => kernels::binary(*primitive, read(a), read(b), out),
            Step::Native(operator, operands) => {
                let ends = [&read(&operands[0])[..], &read(&operands[operands.len() - 1])[..]];
                operator.values(&ends[..operands.len()], &mut out[..]);
            }
        }
    }
}

#[inline(always)]
fn backward(tape: &Tape, rows: Rows, values: &[Block], seed: &Block, adjoints: &mut [Block]) {
    let Some(result) = tape.active_slot(tape.result) else {
        return adjoints[..tape.steps.len()].fill(Block::ZERO);
    };
    for (adjoint, _) in adjoints.iter_mut().zip(&tape.sources).filter(|(_, of)| of.parameters) {
        kernels::fill(adjoint, |_| 0.0);
    }
    adjoints[result] = *seed;
    let read = |operand: &Operand| rows.read(*operand, values);
    for slot in (0..=result).rev().filter(|&slot| tape.sources[slot].parameters) {
        let (earlier, later) = adjoints.split_at_mut(slot);
        let (seed, out) = (&later[0], &values[slot]);
        match &tape.steps[slot] {
            Step::Parameter | Step::Literal(_) => {}
            Step::Unary(primitive, a) => {
                if let Some(to) = tape.active_slot(*a) {
                    kernels::unary_back(*primitive, read(a), out, seed, &mut earlier[to]);
                }
            }
            Step::Binary(primitive, a, b) => {
                let blocks = [read(a), read(b), out];
                for (operand, first) in [(a, true), (b, false)] {
                    if let Some(to) = tape.active_slot(*operand) {
                        kernels::binary_back(*primitive, first, blocks, seed, &mut earlier[to]);
                    }
                }
            }
            Step::Native(operator, operands) => {
                let (a, b) = (read(&operands[0]), read(&operands[operands.len() - 1]));
                for (index, operand) in operands.iter().enumerate() {
                    if let Some(to) = tape.active_slot(*operand) {
                        kernels::chain(&mut earlier[to], seed, |row| {
                            operator.derivative(&[a[row], b[row]][..operands.len()], index)
                        });
                    }
                }
            }
        }
    }
}

/// The expression's value on each of `rows` rows.
pub(crate) fn evaluate(expr: &Expr, inputs: &[Column], rows: usize) -> Vec<f64> {
    let mut evaluator = Evaluator::new(expr, inputs);
    let mut values = Vec::with_capacity(rows.next_multiple_of(BLOCK));
    for block in 0..rows.div_ceil(BLOCK) {
        values.extend_from_slice(&evaluator.forward(block)[..]);
    }
    values.truncate(rows);
    values
}

/// `ln |value|` for each row, unless one of them is 0.
pub(crate) fn log_of_size(values: &Block) -> Option<Block> {
    let (sizes, mut logs) = (Block(values.map(f64::abs)), Block::ZERO);
    dispatch!(Level::new(), _ => kernels::unary(Unary::Log, &sizes, &mut logs));
    logs.iter().all(|log| log.is_finite()).then_some(logs)
}
