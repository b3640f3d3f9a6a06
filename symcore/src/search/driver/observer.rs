//! Watching a search.

use std::time::Duration;

use crate::cancel::Cancel;
use crate::front::Member;

/// Is told how a search is going, and may [stop](Progress::stop) it. Any closure that takes a [`Progress`] is one.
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
    pub(crate) is_stopped: &'a Cancel,
}

impl Progress<'_> {
    /// Ends the search before its next round, with the front so far.
    pub fn stop(&self) {
        self.is_stopped.cancel();
    }
}
