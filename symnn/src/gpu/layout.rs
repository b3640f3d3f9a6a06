//! The words that the host and the kernels exchange.

/// The units of a workgroup, each of which takes one row at a time.
pub(super) const UNITS: usize = 64;
/// A program's further constants keep their starting values. Shared memory holds no more.
pub(super) const MOST_FITTED: usize = 48;

/// An instruction is two words: `code | a << 8 | b << 20`, and a payload. Its operands `a` and `b`
/// are the results of the instructions with those numbers.
pub(super) mod code {
    pub const MOST_INSTRUCTIONS: usize = 1 << 12;

    /// The payload is a column. The target is the last one.
    pub const COLUMN: u32 = 0;
    /// The payload is the bits of an f32.
    pub const LITERAL: u32 = 1;
    /// The payload is the number of a fitted constant.
    pub const CONSTANT: u32 = 2;
    pub const ADD: u32 = 3;
    pub const SUB: u32 = 4;
    pub const MUL: u32 = 5;
    pub const DIV: u32 = 6;
    pub const POW: u32 = 7;
    pub const MIN: u32 = 8;
    pub const MAX: u32 = 9;
    pub const NEG: u32 = 10;
    pub const SQRT: u32 = 11;
    pub const EXP: u32 = 12;
    pub const LOG: u32 = 13;
    pub const SIN: u32 = 14;
    pub const COS: u32 = 15;
    pub const TAN: u32 = 16;
    pub const TANH: u32 = 17;
    pub const ASIN: u32 = 18;
    pub const ACOS: u32 = 19;
    pub const ATAN: u32 = 20;
    pub const ABS: u32 = 21;
    pub const STEP: u32 = 22;
    /// The first native operator. The others follow.
    pub const NATIVE: u32 = 23;
}

/// The words that describe one job.
pub(super) mod job {
    /// Its first instruction, and how many it has.
    pub const START: usize = 0;
    pub const LENGTH: usize = 1;
    /// The instructions that give the prediction, the loss, and its first two derivatives.
    pub const PREDICTION: usize = 2;
    pub const LOSS: usize = 3;
    pub const GRADIENT: usize = 4;
    pub const CURVATURE: usize = 5;
    /// How many constants are fitted, and the most steps for that.
    pub const CONSTANTS: usize = 6;
    pub const STEPS: usize = 7;
    /// Where its state starts.
    pub const STATE: usize = 8;
    /// Where the sums of its first tile start, and how many tiles it has.
    pub const SUMS: usize = 9;
    pub const TILES: usize = 10;
    pub const WORDS: usize = 11;
}

/// The floats that are the state of one fit.
pub(super) mod state {
    /// At the best constants so far, or [`UNDEFINED`].
    pub const LOSS: usize = 0;
    pub const IS_DONE: usize = 1;
    pub const DAMPING: usize = 2;
    pub const REJECTIONS: usize = 3;
    pub const TOLERANCE: usize = 4;
    pub const FLOOR: usize = 5;
    /// Then come these for each constant, and last the normal equations at the best constants.
    pub const HEAD: usize = 6;
    pub const TRIAL: usize = 0;
    pub const BEST: usize = 1;
    pub const LOWEST: usize = 2;
    pub const HIGHEST: usize = 3;
    pub const IS_LINEAR: usize = 4;
    pub const PER_CONSTANT: usize = 5;

    /// Drivers may assume that there are no infinities, so this stands for one.
    pub const UNDEFINED: f32 = 3e38;
}

/// The words that describe one workgroup's task: a job on a run of picked rows.
pub(super) mod tile {
    pub const JOB: usize = 0;
    pub const FIRST_PICK: usize = 1;
    pub const PICKS: usize = 2;
    /// Where its sums go: the loss, and then the normal equations.
    pub const SUMS: usize = 3;
    pub const WORDS: usize = 4;
}

/// The normal equations are the lower triangle of `[J r]ᵀ[J r]`, row by row, less its last entry.
pub(super) const fn equation_entries(constants: usize) -> usize {
    constants * (constants + 3) / 2
}
