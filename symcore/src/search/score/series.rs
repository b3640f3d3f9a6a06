//! Fits a [`Kernel`] to errors in the order of one axis.
//!
//! It goes by the restricted likelihood, `(n − k)/2·ln|L⁻¹r|² + ½·ln det(L·Lᵀ) + ½·ln det(Jᵀ·L⁻ᵀ·L⁻¹·J)`
//! with the constants fitted anew, which allows for the slow errors that they have absorbed.

use super::evidence::Evidence;
use crate::block::{BLOCK, Block};
use crate::cpu::Linearised;
use crate::data::{Kernel, Step, Whitening};
use crate::linear::{Quadratic, Solver};
use crate::numbers::sum_of;
use crate::statistics::median;

/// Of a long record, this many blocks of successive rows are used, spread evenly over it.
const MOST_BLOCKS: usize = 32;
/// A longer drift could carry the formula away from all the rows.
const MOST_OF_SPAN: f64 = 0.25;

pub(super) struct Series {
    parts: Vec<Part>,
    /// For the rows that are used, less the constants.
    evidence: Evidence,
    /// Turns their sum of squares into an unbiased mean loss.
    scale: f64,
    /// The median of the gaps that are neither 0 nor infinite.
    pub typical_gap: f64,
    /// The length of the longest part, and of all together.
    span: f64,
    pub total: f64,
    /// The share of the errors that is the rounding of the target.
    least_white: f64,
}

struct Part {
    steps: Vec<Step>,
    /// The errors, and then the Jacobian.
    columns: Vec<Vec<Block>>,
    /// The squared length of each column of the Jacobian.
    curvatures: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct KernelFit {
    pub kernel: Kernel,
    /// The negative logarithm of the restricted likelihood.
    pub nats: f64,
    pub variance: f64,
}

impl Series {
    /// `None` if the errors are hardly more than rounding, or there are no rows to spare.
    pub(super) fn new(
        steps: &[Vec<Step>],
        linearised: &[Linearised],
        evidence: &Evidence,
    ) -> Option<Self> {
        let count: usize = steps.iter().map(Vec::len).sum();
        let (period, mut counter) = (count.div_ceil(MOST_BLOCKS).max(BLOCK), 0..);
        let mut is_used = || counter.next().is_some_and(|row: usize| row % period < BLOCK);
        let parts =
            steps.iter().zip(linearised).map(|(steps, own)| Part::new(steps, own, &mut is_used));
        let parts = Vec::from_iter(parts.filter(|part| !part.steps.is_empty()));

        let gaps = |steps: &[Step]| {
            Vec::from_iter(steps.iter().map(|own| own.gap).filter(|gap| gap.is_normal()))
        };
        let used_gaps = Vec::from_iter(parts.iter().flat_map(|part| gaps(&part.steps)));
        let typical_gap = if used_gaps.is_empty() { 1.0 } else { median(used_gaps) };
        let spans = Vec::from_iter(steps.iter().map(|own| gaps(own).iter().sum::<f64>()));

        let sum = |of: fn(&Part) -> f64| parts.iter().map(of).sum::<f64>();
        let share = sum(|part| part.steps.len() as f64) / count as f64;
        let rows = share * evidence.rows - sum(|part| part.curvatures.len() as f64);
        let scale = evidence.rows / rows;
        let rounding = evidence.resolution.max(evidence.steps);
        let least_white = rounding / (scale * sum(|part| squares(&part.columns[0])));
        (rows >= 1.0 && least_white < 0.5).then(|| Self {
            evidence: Evidence { rows, offset: 0.0, ..*evidence },
            span: spans.iter().copied().fold(typical_gap, f64::max),
            total: spans.iter().sum(),
            least_white: least_white.max(1e-9),
            parts,
            scale,
            typical_gap,
        })
    }

    /// The nats without any correlation.
    pub(super) fn independent(&self) -> f64 {
        self.under(Kernel { white: 1.0, length: self.span, is_smooth: false }).nats
    }

    /// The likeliest Ornstein–Uhlenbeck kernel.
    pub(super) fn rough(&self) -> KernelFit {
        let longest = self.typical_gap.max(MOST_OF_SPAN * self.span);
        self.likeliest([self.typical_gap, longest], false, f64::NEG_INFINITY)
    }

    /// The likeliest one that outlasts the record, as a random walk does.
    pub(super) fn walk(&self) -> KernelFit {
        self.likeliest([self.span; 2], false, f64::NEG_INFINITY)
    }

    /// Whether some smooth kernel has fewer nats than these.
    pub(super) fn is_smooth_below(&self, nats: f64) -> bool {
        self.likeliest([self.typical_gap, self.span], true, nats).nats < nats
    }

    fn under(&self, kernel: Kernel) -> KernelFit {
        let (mut sum, mut log_determinant) = (0.0, 0.0);
        for Part { steps, columns, curvatures } in &self.parts {
            let (whitening, mut columns) = (Whitening::new(steps, kernel), columns.clone());
            whitening.apply(&mut Vec::from_iter(
                columns.iter_mut().map(|own| bytemuck::cast_slice_mut(own)),
            ));
            let (model, all) =
                (Quadratic::new(&columns[1..], &columns[0]), Vec::from_iter(0..curvatures.len()));
            sum += squares(&columns[0])
                - Solver::default().step(&model, &all, |_| 0.0, &mut vec![0.0; all.len()]);
            // Each constant has a wide prior, which is the same under every kernel.
            let narrowing =
                |&i: &usize| 1e8 * model.curvature(i, i) / curvatures[i].max(f64::MIN_POSITIVE);
            log_determinant +=
                whitening.log_determinant + Evidence::volume(&model, all.iter().map(narrowing));
        }
        // Rounding is a part of each error's own share, however well the row before predicts it.
        let variance =
            self.evidence.excess(self.scale * sum).max(self.evidence.steps / kernel.white);
        KernelFit { kernel, nats: self.evidence.errors(variance) + 0.5 * log_determinant, variance }
    }

    /// A compass search in the logarithms of the length and of the odds of white noise. It ends
    /// early below `enough` nats.
    fn likeliest(&self, lengths: [f64; 2], is_smooth: bool, enough: f64) -> KernelFit {
        let [shortest, longest] = lengths.map(f64::ln);
        let tried = |[length, odds]: [f64; 2]| {
            let point = [length.clamp(shortest, longest), odds.max(self.least_white.ln())];
            let white = (1.0 + (-point[1]).exp()).recip();
            (self.under(Kernel { white, length: point[0].exp(), is_smooth }), point)
        };
        let mut best = tried([0.5 * (shortest + longest), -2.0]);
        // A longer drift with less white noise moves as far between two rows, hence the diagonals.
        let mut ways =
            vec![[0.0, -2.0], [0.0, 2.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 0.0], [-1.0, 0.0]];
        ways.truncate(if shortest < longest { 6 } else { 2 });
        for size in [0.8, 0.25] {
            while best.0.nats >= enough {
                let moved = |way: &[f64; 2]| tried([0, 1].map(|i| best.1[i] + size * way[i]));
                let mut attempts = ways.iter().map(moved).enumerate();
                let Some((place, better)) =
                    attempts.find(|(_, own)| own.0.nats < best.0.nats - 0.05)
                else {
                    break;
                };
                best = better;
                ways[..=place].rotate_right(1);
            }
        }
        best.0
    }
}

impl Part {
    /// The gap of a row that is not used goes to the next.
    fn new(steps: &[Step], linearised: &Linearised, mut is_used: impl FnMut() -> bool) -> Self {
        let (mut places, mut used, mut skipped) = (Vec::new(), Vec::new(), 0.0);
        for step in steps {
            skipped += step.gap;
            if is_used() {
                used.push(Step { place: places.len(), gap: std::mem::take(&mut skipped) });
                places.push(step.place);
            }
        }
        let Linearised { residual, columns } = linearised.select(&places);
        let columns = [vec![residual], columns].concat();
        let curvatures = columns[1..].iter().map(|own| squares(own)).collect();
        Self { steps: used, columns, curvatures }
    }
}

fn squares(column: &[Block]) -> f64 {
    sum_of(bytemuck::cast_slice(column), |value| value * value)
}
