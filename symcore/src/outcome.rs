//! What a search returns.

use std::fmt;
use std::time::Duration;

use crate::equation::Equation;
use crate::model::Model;

/// What a search found, and how it ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// One front for each target.
    pub model: Model,
    /// Why it ended.
    pub stop: Stop,
    /// How many rounds it completed, those before a checkpoint included.
    pub rounds: usize,
    /// Whether that number of rounds gives the same result again, since no work was cut short.
    pub is_repeatable: bool,
    /// How long it took.
    pub elapsed: Duration,
    /// What it cost to share the rounds among a [`Cluster`](crate::Cluster), if there was one.
    pub traffic: Option<Traffic>,
    /// For each target where there was one, a formula that would have been picked but for a
    /// constraint.
    pub refused: Vec<Refusal>,
}

/// A better formula than the pick, which breaks the margin, the units or a shape. It displays as a
/// sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// The formula.
    pub equation: Equation,
    /// The constraint that it breaks, in words.
    pub reason: &'static str,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (target, formula) = (self.equation.target(), self.equation.rounded(5));
        write!(f, "{target} = {formula} fits better, but is refused: {}", self.reason)
    }
}

impl Outcome {
    pub(crate) fn solved(model: Model, elapsed: Duration) -> Self {
        Self {
            model,
            stop: Stop::Solved,
            rounds: 0,
            is_repeatable: true,
            elapsed,
            traffic: None,
            refused: Vec::new(),
        }
    }
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Every target has an equation that fits down to the rounding of the data.
    Exact,
    /// There was nothing to search for, and only constants to fit.
    Solved,
    /// With no budget set, the pick had long stopped improving.
    Stalled,
    /// The budget of rounds was spent.
    Rounds,
    /// The budget of time was spent.
    Time,
    /// The [`Cancel`](crate::Cancel) flag was raised, or an [`Observer`](crate::Observer) asked.
    Cancelled,
    /// It was [interrupted](crate::Error::Interrupted) by an error.
    Failed,
}

/// The parts of the rounds that do not shrink as processes are added.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes that each process received, its own share included.
    pub bytes: usize,
    /// The time that this process spent on work that all of them repeat.
    pub serial: Duration,
}
