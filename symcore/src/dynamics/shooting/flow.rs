//! Integrates from every node to the next, with the derivatives of where that ends.
//!
//! A block of intervals is one system for the integrator, in the share of the way through them. So
//! they are evaluated side by side, as the rows of a table are.

use std::cell::RefCell;

use fearless_simd::{Level, dispatch};
use ivp::dense::StepInterpolant;
use ivp::ivp::FirstOrderSystem;
use ivp::methods::DOPRI5;
use ivp::solout::{ControlFlag, SolOut};
use ivp::status::Status;

use super::field::Field;
use super::grid::Grid;
use crate::block::{BLOCK, Block};
use crate::block::{any, fill};
use crate::cpu::Evaluator;
use crate::expr::{Expr, Node};

/// The error in how much of a state's own disturbance is left at the end of an interval.
const TRANSITION_TOLERANCE: f64 = 0.01;
/// A step that is too long may leave a rate's domain. After this many evaluations outside it, the
/// trajectory itself does.
const MOST_UNDEFINED: usize = 15;
/// The points of an interval at which a push is given: its start, its middle and its end.
pub(crate) const PUSH_POINTS: usize = 3;

/// What to integrate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Span {
    /// The states alone, from each node to the middle of its interval.
    FirstHalf,
    /// The same, backwards from the next node.
    SecondHalf,
    /// The whole interval, with the derivatives by the states and the constants.
    Whole,
    /// And by a push on each state, which is a parabola through three points.
    Pushed,
}

/// For each node and state: where it ends, and then the derivatives of that.
pub(crate) struct Flow {
    states: usize,
    constants: usize,
    width: usize,
    entries: Vec<f64>,
    /// The most steps that a block took.
    pub steps: usize,
}

impl Flow {
    /// From the states of `path`, to within `tolerances` at each node. `None` if a trajectory has no
    /// value, or needs more steps.
    pub(crate) fn new(
        (field, path): (&Field, &[f64]),
        grid: &Grid,
        span: Span,
        (tolerances, most_steps): (&[f64], usize),
    ) -> Option<Self> {
        let (states, constants) = (grid.states, field.constants());
        let width = match span {
            Span::FirstHalf | Span::SecondHalf => 1,
            Span::Whole => 1 + states + constants,
            Span::Pushed => 1 + states + constants + PUSH_POINTS * states,
        };
        let entries = vec![0.0; grid.nodes() * states * width];
        let mut flow = Self { states, constants, width, entries, steps: 0 };
        let opened = Vec::from_iter(field.rates.iter().map(Opened::new));
        let evaluators = opened.iter().map(|rate| Evaluator::new(&rate.expr, &[])).collect();
        let work = RefCell::new(Work { evaluators, calls: 0, undefined: 0 });
        let (level, steps) = (Level::new(), Block::ZERO);
        let mut batch = Batch { field, opened: &opened, grid, span, first: 0, steps, work, level };
        for first in (0..grid.nodes()).step_by(BLOCK) {
            batch.move_to(first);
            let (ends, steps) = batch.solve(path, width, tolerances, most_steps)?;
            flow.steps = flow.steps.max(steps);
            let nodes = flow.entries[first * states * width..].chunks_mut(states * width);
            for (lane, node) in nodes.take(BLOCK).enumerate() {
                node.iter_mut().zip(ends.as_chunks::<BLOCK>().0).for_each(|(a, b)| *a = b[lane]);
            }
        }
        Some(flow)
    }

    #[inline(always)]
    fn row(&self, node: usize, state: usize) -> &[f64] {
        &self.entries[(node * self.states + state) * self.width..][..self.width]
    }

    #[inline(always)]
    pub(crate) fn end(&self, node: usize, state: usize) -> f64 {
        self.row(node, state)[0]
    }

    #[inline(always)]
    pub(crate) fn by_states(&self, node: usize, state: usize) -> &[f64] {
        &self.row(node, state)[1..=self.states]
    }

    #[inline(always)]
    pub(crate) fn by_constants(&self, node: usize, state: usize) -> &[f64] {
        &self.row(node, state)[1 + self.states..][..self.constants]
    }

    pub(crate) fn by_push(&self, node: usize, state: usize, pushed: usize) -> [f64; PUSH_POINTS] {
        self.row(node, state)[1 + self.states + self.constants..].as_chunks().0[pushed]
    }
}

/// A rate whose inputs are further parameters, so that it has derivatives by them too.
struct Opened {
    expr: Expr,
    /// How many parameters it had.
    own: usize,
    inputs: Vec<usize>,
}

impl Opened {
    fn new(rate: &Expr) -> Self {
        let (own, inputs) = (rate.parameters().len(), rate.inputs());
        let open = |node: &Node| match node {
            Node::Input(input) => Node::Parameter(own + inputs.partition_point(|i| i < input)),
            other => other.clone(),
        };
        let table = [rate.parameters(), &vec![0.0; inputs.len()]].concat();
        Self { expr: Expr::from_table(rate.nodes().iter().map(open).collect(), table), own, inputs }
    }
}

/// One block of intervals. Its unknowns are laid out as a node of the flow is, a block for each.
struct Batch<'a> {
    field: &'a Field,
    opened: &'a [Opened],
    grid: &'a Grid,
    span: Span,
    first: usize,
    steps: Block,
    work: RefCell<Work<'a>>,
    level: Level,
}

struct Work<'a> {
    evaluators: Vec<Evaluator<'a>>,
    calls: usize,
    undefined: usize,
}

impl Batch<'_> {
    fn move_to(&mut self, first: usize) {
        let steps = &self.grid.steps[first..];
        fill(&mut self.steps, |lane| steps.get(lane).copied().unwrap_or(0.0));
        self.first = first;
        (self.work.get_mut().calls, self.work.get_mut().undefined) = (0, 0);
    }

    /// Lanes beyond the last node repeat it, and go nowhere.
    #[inline(always)]
    fn node(&self, lane: usize) -> usize {
        (self.first + lane).min(self.grid.nodes() - 1)
    }

    fn solve(
        &self,
        path: &[f64],
        width: usize,
        tolerances: &[f64],
        most_steps: usize,
    ) -> Option<(Vec<f64>, usize)> {
        let (states, is_backwards) = (self.grid.states, self.span == Span::SecondHalf);
        let count = states * width * BLOCK;
        let (mut start, mut allowed) = (vec![0.0; count], vec![f64::INFINITY; count]);
        // The integrator takes the root of the mean square, in which one lane's error would be lost.
        let share = (count as f64).sqrt().recip();
        for (state, lane) in (0..states).flat_map(|state| (0..BLOCK).map(move |l| (state, l))) {
            let (node, at) = (self.node(lane), state * width * BLOCK + lane);
            let next = node + usize::from(self.steps[lane] > 0.0);
            start[at] = path[if is_backwards { next } else { node } * states + state];
            allowed[at] = share * tolerances[node * states + state];
            if width > 1 {
                let own = at + (1 + state) * BLOCK;
                (start[own], allowed[own]) = (1.0, share * TRANSITION_TOLERANCE);
            }
        }
        let (from, to) = (f64::from(is_backwards), if width == 1 { 0.5 } else { 1.0 });
        let solver = DOPRI5::builder()
            .first_step(to)
            .max_steps(most_steps)
            .stiff_test(usize::MAX)
            .dense_output(false);
        let mut end = End(Vec::new());
        let (relative, absolute) = (1e-14.into(), allowed.into());
        let result =
            solver.build().solve(self, from, &start, to, relative, absolute, Some(&mut end));
        let result = result.ok().filter(|result| result.status == Status::Success)?;
        let is_defined = self.work.borrow().undefined <= MOST_UNDEFINED;
        is_defined.then_some((end.0, result.steps.total))
    }

    #[inline(always)]
    fn slopes(&self, work: &mut Work, share: f64, all: &[[f64; BLOCK]], out: &mut [[f64; BLOCK]]) {
        let (states, steps) = (self.grid.states, &self.steps);
        let width = all.len() / states;
        let mut forcing = Block::ZERO;
        for (state, out) in out.chunks_mut(width).enumerate() {
            let (Opened { own, inputs, .. }, evaluator) =
                (&self.opened[state], &mut work.evaluators[state]);
            for (parameter, &input) in (*own..).zip(inputs) {
                if let Some(which) = input.checked_sub(states) {
                    fill(&mut forcing, |lane| self.grid.forcing(which, self.node(lane), share));
                }
                evaluator.set_rows_of(parameter, all.get(input * width).unwrap_or(&forcing));
            }
            let rates = evaluator.forward(0);
            out[0] = std::array::from_fn(|lane| rates[lane] * steps[lane]);
            if any(|lane| !out[0][lane].is_finite()) {
                work.undefined += if work.calls == 0 { 1 + MOST_UNDEFINED } else { 1 };
            }
            let out = &mut out[1..];
            if out.is_empty() {
                continue;
            }
            out.fill([0.0; BLOCK]);
            let partials = &mut evaluator.backward(steps)[..own + inputs.len()];
            // At the edge of a domain there is a value but no slope.
            for partial in partials.iter_mut().flat_map(|block| &mut block.0) {
                *partial = if partial.is_finite() { *partial } else { 0.0 };
            }
            for (partial, &input) in partials[*own..].iter().zip(inputs).filter(|x| *x.1 < states) {
                for (out, from) in out.iter_mut().zip(&all[input * width + 1..]) {
                    (0..BLOCK).for_each(|lane| out[lane] += partial[lane] * from[lane]);
                }
            }
            let mut add = |column: usize, factor: f64, values: &Block| {
                (0..BLOCK).for_each(|lane| out[states + column][lane] += factor * values[lane]);
            };
            for (partial, place) in partials.iter().zip(&self.field.places[state]) {
                place.iter().for_each(|&constant| add(constant, 1.0, partial));
            }
            if self.span == Span::Pushed {
                let (rest, first) = (1.0 - share, self.field.constants() + PUSH_POINTS * state);
                let parabolas = [rest * (rest - share), 4.0 * share * rest, share * (share - rest)];
                (first..).zip(parabolas).for_each(|(column, height)| add(column, height, steps));
            }
        }
        work.calls += 1;
    }
}

impl FirstOrderSystem for Batch<'_> {
    fn derivative(&self, share: f64, unknowns: &[f64], slopes: &mut [f64]) {
        let work = &mut *self.work.borrow_mut();
        // With no slopes the integrator is soon done.
        if work.undefined > MOST_UNDEFINED {
            return slopes.fill(0.0);
        }
        let (all, out) = (unknowns.as_chunks().0, slopes.as_chunks_mut().0);
        dispatch!(self.level, _ => self.slopes(work, share, all, out));
    }
}

/// Keeps the unknowns after the last step, which the integrator does not return.
struct End(Vec<f64>);

impl SolOut for End {
    fn solout(
        &mut self,
        _: f64,
        _: &mut f64,
        unknowns: &mut [f64],
        _: Option<&StepInterpolant<'_>>,
    ) -> ControlFlag {
        self.0.clear();
        self.0.extend_from_slice(unknowns);
        ControlFlag::Continue
    }
}
