//! Many formulas, compiled once to be run on a few rows again and again.

use std::fmt;

use fearless_simd::{Level, dispatch};

use super::evaluator::{SCRATCH, run};
use super::tape::{Operand, Step, Tape};
use crate::block::{BLOCK, Block};
use crate::expr::{Expr, Node};

/// Up to this many values of a shape are computed one by one, which is faster than a whole block.
const MOST_SCALARS: usize = 4;

/// Formulas that are ready to run, as a network's layer is. It takes and gives f32, and computes
/// in f64.
///
/// Formulas that differ only in their inputs and constants run side by side, so one row of many
/// formulas is as fast as many rows of one.
///
/// ```
/// use symcore::{Compiled, Expr};
///
/// let formulas = ["2.5*a", "0.5*b", "a + b"].map(|text| Expr::parse(text, &["a", "b"]).unwrap());
/// let columns = [1.0, 2.0, 10.0, 20.0];
/// assert_eq!(Compiled::new(&formulas).run(&columns, 2), [2.5, 5.0, 5.0, 10.0, 11.0, 22.0]);
/// ```
pub struct Compiled {
    shapes: Vec<Shape>,
    formulas: usize,
    level: Level,
}

/// A formula whose inputs and constants are all parameters, and the formulas that have its shape.
struct Shape {
    nodes: Vec<Node>,
    tape: Tape,
    members: Vec<Member>,
}

struct Member {
    place: usize,
    /// One for each parameter of the shape.
    leaves: Vec<Leaf>,
}

#[derive(Clone, Copy)]
enum Leaf {
    Input(usize),
    Constant(f64),
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Compiled({} formulas of {} shapes)", self.formulas, self.shapes.len())
    }
}

impl Compiled {
    /// The formulas number their inputs alike.
    pub fn new(formulas: &[Expr]) -> Self {
        let mut shapes: Vec<Shape> = Vec::new();
        for (place, formula) in formulas.iter().enumerate() {
            let mut leaves = Vec::new();
            let shape = formula.with_leaves(|node| {
                leaves.push(match *node {
                    Node::Input(input) => Leaf::Input(input),
                    Node::Parameter(index) => Leaf::Constant(formula.parameters()[index]),
                    _ => return None,
                });
                Some(Expr::parameter(0.0))
            });
            let known = shapes.iter().position(|own| own.nodes == shape.nodes());
            let known = known.unwrap_or_else(|| {
                let (nodes, tape) = (shape.nodes().to_vec(), Tape::new(&shape));
                shapes.push(Shape { nodes, tape, members: Vec::new() });
                shapes.len() - 1
            });
            shapes[known].members.push(Member { place, leaves });
        }
        Self { shapes, formulas: formulas.len(), level: Level::new() }
    }

    /// From one column of inputs after another, to one of values for each formula. Each has `rows`
    /// entries. A value is NaN where it is not finite, or where its input is not there.
    pub fn run(&self, columns: &[f32], rows: usize) -> Vec<f32> {
        let (mut values, mut slots) = (vec![f32::NAN; self.formulas * rows], SCRATCH.take());
        for shape in &self.shapes {
            slots.resize(slots.len().max(shape.tape.steps.len()), Block::ZERO);
            let mut lanes = Lanes { shape, columns, rows, slots: &mut slots, values: &mut values };
            if shape.members.len() * rows <= MOST_SCALARS {
                lanes.one_by_one();
            } else {
                dispatch!(self.level, _ => lanes.in_blocks(self.level));
            }
        }
        SCRATCH.set(slots);
        values
    }
}

/// The work of one shape: a lane for each row of each member.
struct Lanes<'a> {
    shape: &'a Shape,
    columns: &'a [f32],
    rows: usize,
    slots: &'a mut [Block],
    values: &'a mut [f32],
}

/// Some rows of one member, which lie side by side in a block from its lane `at` on.
#[derive(Clone, Copy, Default)]
struct Stretch {
    member: usize,
    row: usize,
    at: usize,
    length: usize,
}

impl Lanes<'_> {
    fn one_by_one(&mut self) {
        for member in 0..self.shape.members.len() {
            for row in 0..self.rows {
                let stretch = Stretch { member, row, at: 0, length: 1 };
                self.load(stretch);
                for (slot, (step, _)) in self.shape.tape.steps.iter().enumerate() {
                    let read = |operand: &Operand| self.slots[slot_of(*operand)][0];
                    self.slots[slot][0] = match step {
                        Step::Parameter => continue,
                        Step::Literal(value) => *value,
                        Step::Unary(primitive, a) => primitive.value(read(a)),
                        Step::Binary(primitive, a, b) => primitive.value(read(a), read(b)),
                        Step::Native(operator, operands) => {
                            let (arguments, mut value) =
                                (operands.each_ref().map(|own| [read(own)]), [0.0]);
                            let arguments = arguments.each_ref().map(|own| &own[..]);
                            operator.values(&arguments[..operator.arity().count()], &mut value);
                            value[0]
                        }
                    };
                }
                self.store(stretch);
            }
        }
    }

    #[inline(always)]
    fn in_blocks(&mut self, level: Level) {
        let (mut next, members) = (Stretch::default(), self.shape.members.len());
        let mut stretches = [next; BLOCK];
        while next.member < members {
            let mut count = 0;
            while next.member < members && next.at < BLOCK {
                next.length = (self.rows - next.row).min(BLOCK - next.at);
                self.load(next);
                (stretches[count], count) = (next, count + 1);
                (next.row, next.at) = (next.row + next.length, next.at + next.length);
                if next.row == self.rows {
                    (next.member, next.row) = (next.member + 1, 0);
                }
            }
            // Stale lanes could send the functions down their slow paths.
            if next.at < BLOCK {
                for slot in &mut self.slots[..self.shape.tape.parameters] {
                    let first = slot[0];
                    slot[next.at..].fill(first);
                }
            }
            run(level, &self.shape.tape, self.slots);
            for &stretch in &stretches[..count] {
                self.store(stretch);
            }
            next.at = 0;
        }
    }

    #[inline(always)]
    fn load(&mut self, Stretch { member, row, at, length }: Stretch) {
        for (slot, leaf) in self.slots.iter_mut().zip(&self.shape.members[member].leaves) {
            let lanes = &mut slot[at..at + length];
            match *leaf {
                Leaf::Constant(value) => lanes.fill(value),
                Leaf::Input(input) => match self
                    .columns
                    .get(input * self.rows + row..)
                    .and_then(|own| own.get(..length))
                {
                    Some(given) => {
                        lanes.iter_mut().zip(given).for_each(|(own, x)| *own = f64::from(*x))
                    }
                    None => lanes.fill(f64::NAN),
                },
            }
        }
    }

    #[inline(always)]
    fn store(&mut self, Stretch { member, row, at, length }: Stretch) {
        let found = &self.slots[slot_of(self.shape.tape.result)][at..at + length];
        let first = self.shape.members[member].place * self.rows + row;
        for (value, &found) in self.values[first..first + length].iter_mut().zip(found) {
            *value = if (found as f32).is_finite() { found as f32 } else { f32::NAN };
        }
    }
}

/// A shape has no inputs, so all its operands are slots.
#[inline(always)]
fn slot_of((Operand::Input(index) | Operand::Slot(index)): Operand) -> usize {
    index
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_rows_has_the_values_of_the_formulas() {
        let texts =
            ["2.5*exp(a)", "0.5*exp(b)", "log(a)*b^2", "3", "max(a - 1.5, 0)/b", "1.5*exp(b)"];
        let formulas = Vec::from_iter(
            texts.iter().cycle().take(80).map(|own| Expr::parse(own, &["a", "b"]).unwrap()),
        );
        for (count, rows) in [(6, 0), (6, 1), (80, 1), (6, 3), (80, 7), (6, 64), (80, 131)] {
            let columns =
                Vec::from_iter((0..2 * rows).map(|own| (own * 7 % 11) as f32 * 0.5 - 1.0));
            let values = Compiled::new(&formulas[..count]).run(&columns, rows);
            assert_eq!(values.len(), count * rows);
            for (place, found) in values.into_iter().enumerate() {
                let row = [0, rows].map(|column| f64::from(columns[column + place % rows]));
                let expected = formulas[place / rows].evaluate(&row) as f32;
                assert!(found == expected || found.is_nan() && !expected.is_finite(), "{place}");
            }
        }
    }
}
