//! Runs a tape over blocks of rows: forwards for values, backwards for derivatives.

use std::cell::Cell;
use std::mem::take;

use fearless_simd::{Level, dispatch};

use super::kernels;
use super::tape::{Operand, Sources, Step, Tape};
use crate::block::{self, Block};
use crate::data::{Column, Poles};
use crate::expr::Expr;
use crate::operator::{Binary, Unary};

thread_local! {
    /// Each thread lends the same memory to one evaluator after another, so it stays in cache.
    pub(super) static SCRATCH: Cell<Vec<Block>> = const { Cell::new(Vec::new()) };
}

/// Evaluates one expression. Nothing is allocated once it is built.
pub(crate) struct Evaluator<'a> {
    tape: Tape,
    inputs: &'a [Column],
    /// A value for each step, then an adjoint for each step.
    slots: Vec<Block>,
    /// The block that the slots hold.
    block: Option<usize>,
    has_new_parameters: bool,
    poles: Poles,
    level: Level,
}

impl<'a> Evaluator<'a> {
    /// `inputs` must have a column for each input that `expr` uses.
    pub(crate) fn new(expr: &'a Expr, inputs: &'a [Column]) -> Self {
        let tape = Tape::new(expr);
        let mut slots = SCRATCH.take();
        if slots.len() < 2 * tape.steps.len() {
            slots.resize(2 * tape.steps.len(), Block::ZERO);
        }
        let (poles, level) = (Poles::Infinite, Level::new());
        let mut evaluator =
            Self { tape, inputs, slots, block: None, has_new_parameters: true, poles, level };
        evaluator.set_parameters(expr.parameters());
        evaluator
    }

    pub(super) fn with_poles(mut self, poles: Poles) -> Self {
        self.poles = poles;
        self
    }

    pub(crate) fn set_parameters(&mut self, parameters: &[f64]) {
        self.has_new_parameters = true;
        dispatch!(self.level, _ => for (slot, &value) in self.slots.iter_mut().zip(parameters) {
            slot.fill(value);
        });
    }

    /// Gives a parameter another value on each row, so that it is an input with a derivative.
    #[cfg(feature = "dynamics")]
    pub(crate) fn set_rows_of(&mut self, parameter: usize, values: &[f64; block::BLOCK]) {
        self.has_new_parameters = true;
        *self.slots[parameter] = *values;
    }

    /// The expression's values on one block of rows.
    pub(crate) fn forward(&mut self, block: usize) -> &Block {
        dispatch!(self.level, _ => self.forward_inlined(block))
    }

    /// The same, for a caller that has dispatched to an instruction set.
    #[inline(always)]
    pub(super) fn forward_inlined(&mut self, block: usize) -> &Block {
        let changed = match (self.block.replace(block), take(&mut self.has_new_parameters)) {
            (None, _) => Sources::ALL,
            (Some(held), parameters) => {
                Sources::ROWS.only_if(held != block) | Sources::PARAMETERS.only_if(parameters)
            }
        };
        let rows = BlockOfInputs { inputs: self.inputs, block };
        forward(self.level, &self.tape, rows, changed, self.poles, &mut self.slots);
        rows.read(self.tape.result, &self.slots)
    }

    /// The derivative by each parameter, times `seed`, on the block that was last run forwards.
    ///
    /// The blocks after those of the parameters are of no meaning.
    pub(crate) fn backward(&mut self, seed: &Block) -> &mut [Block] {
        let rows = BlockOfInputs { inputs: self.inputs, block: self.block.unwrap_or(0) };
        let (values, adjoints) = self.slots.split_at_mut(self.tape.steps.len());
        dispatch!(self.level, _ => backward(self.level, &self.tape, rows, values, seed, adjoints));
        adjoints
    }

    /// A bound on the rounding error, times `seed`, on the block that was last run forwards.
    ///
    /// It is ε·Σ|v·∂f/∂v| over the steps v that depend on a parameter: a running error analysis.
    pub(super) fn rounding(&mut self, seed: &Block) -> Block {
        self.backward(seed);
        let (tape, mut bound) = (&self.tape, Block::ZERO);
        let (values, adjoints) = self.slots.split_at(tape.steps.len());
        for slot in (tape.parameters..values.len()).filter(|&slot| tape.is_active(slot)) {
            for (row, sum) in bound.iter_mut().enumerate() {
                let error = f64::EPSILON * (values[slot][row] * adjoints[slot][row]).abs();
                *sum += if error.is_finite() { error } else { 0.0 };
            }
        }
        bound
    }
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        SCRATCH.set(take(&mut self.slots));
    }
}

#[derive(Clone, Copy)]
struct BlockOfInputs<'a> {
    inputs: &'a [Column],
    block: usize,
}

impl<'a> BlockOfInputs<'a> {
    #[inline(always)]
    fn read(self, operand: Operand, values: &'a [Block]) -> &'a Block {
        match operand {
            Operand::Input(index) => &self.inputs[index].blocks()[self.block],
            Operand::Slot(slot) => &values[slot],
        }
    }
}

/// Runs a tape without inputs, whose parameters are in the first of `values`.
#[inline(always)]
pub(super) fn run(level: Level, tape: &Tape, values: &mut [Block]) {
    forward(
        level,
        tape,
        BlockOfInputs { inputs: &[], block: 0 },
        Sources::ALL,
        Poles::Infinite,
        values,
    );
}

#[inline(always)]
fn forward(
    level: Level,
    tape: &Tape,
    rows: BlockOfInputs,
    changed: Sources,
    poles: Poles,
    values: &mut [Block],
) {
    let has_no_poles = poles == Poles::Undefined;
    for (slot, (step, sources)) in tape.steps.iter().enumerate().skip(tape.parameters) {
        if !sources.overlaps(changed) {
            continue;
        }
        let (earlier, later) = values.split_at_mut(slot);
        let (read, out) = (|operand: &Operand| rows.read(*operand, earlier), &mut later[0]);
        match step {
            Step::Parameter => {}
            Step::Literal(value) => out.fill(*value),
            Step::Unary(primitive, a) => {
                let a = read(a);
                kernels::unary(level, *primitive, a, out);
                if has_no_poles && *primitive == Unary::Log {
                    kernels::undefine(out, |row| a[row] == 0.0);
                }
            }
            Step::Binary(primitive, a, b) => {
                let (a, b) = (read(a), read(b));
                kernels::binary(level, *primitive, a, b, out);
                match primitive {
                    Binary::Div if has_no_poles => kernels::undefine(out, |row| b[row] == 0.0),
                    Binary::Pow if has_no_poles => {
                        kernels::undefine(out, |row| (a[row] == 0.0) & (b[row] < 0.0));
                    }
                    _ => {}
                }
            }
            Step::Native(operator, operands) => {
                let arguments = operands.each_ref().map(|operand| &read(operand)[..]);
                operator.values(&arguments[..operator.arity().count()], &mut out[..]);
            }
        }
    }
}

#[inline(always)]
fn backward(
    level: Level,
    tape: &Tape,
    rows: BlockOfInputs,
    values: &[Block],
    seed: &Block,
    adjoints: &mut [Block],
) {
    let Some(result) = tape.active_slot(tape.result) else {
        return adjoints[..tape.steps.len()].fill(Block::ZERO);
    };
    for slot in (0..tape.steps.len()).filter(|&slot| tape.is_active(slot)) {
        block::fill(&mut adjoints[slot], |_| 0.0);
    }
    adjoints[result] = *seed;
    let read = |operand: &Operand| rows.read(*operand, values);
    for slot in (tape.parameters..result + 1).rev().filter(|&slot| tape.is_active(slot)) {
        let (earlier, later) = adjoints.split_at_mut(slot);
        let (seed, out) = (&later[0], &values[slot]);
        match &tape.steps[slot].0 {
            Step::Parameter | Step::Literal(_) => {}
            Step::Unary(primitive, a) => {
                if let Some(to) = tape.active_slot(*a) {
                    kernels::unary_back(level, *primitive, [read(a), out], seed, &mut earlier[to]);
                }
            }
            Step::Binary(primitive, a, b) => {
                let blocks = [read(a), read(b), out];
                for (operand, first) in [(a, true), (b, false)] {
                    if let Some(to) = tape.active_slot(*operand) {
                        kernels::binary_back(
                            level,
                            *primitive,
                            first,
                            blocks,
                            seed,
                            &mut earlier[to],
                        );
                    }
                }
            }
            Step::Native(operator, operands) => {
                let ([a, b], count) = (operands.each_ref().map(read), operator.arity().count());
                for (index, operand) in operands[..count].iter().enumerate() {
                    if let Some(to) = tape.active_slot(*operand) {
                        kernels::chain(&mut earlier[to], seed, |row| {
                            operator.derivative(&[a[row], b[row]][..count], index)
                        });
                    }
                }
            }
        }
    }
}

/// `ln |value|` for each row, unless one of them is 0.
pub(crate) fn log_of_size(values: &Block) -> Option<Block> {
    let level = Level::new();
    dispatch!(level, _ => {
        let [mut sizes, mut logs] = [Block::ZERO; 2];
        kernels::unary(level, Unary::Abs, values, &mut sizes);
        kernels::unary(level, Unary::Log, &sizes, &mut logs);
        (!block::any(|row| !logs[row].is_finite())).then_some(logs)
    })
}
