//! Watching a search.

use std::time::Duration;

use crate::Member;

/// Is told how a search is going. Any closure that takes a [`Progress`] is one.
pub trait Observer {
    /// Called once the islands have been seeded, and after every round.
    fn progress(&mut self, progress: &Progress);
}

impl<F: FnMut(&Progress)> Observer for F {
    fn progress(&mut self, progress: &Progress) {
        self(progress);
    }
}

/// The state of a search between rounds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// How many rounds are complete.
    pub rounds: usize,
    /// The time since the search began.
    pub elapsed: Duration,
    /// For each target that has one yet, the equation with the shortest description so far, and its
    /// loss on all rows. Its score is not known yet, and is 0.
    pub best: &'a [Member],
}
