//! The processes of an MPI job.

use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::traits::{Communicator, CommunicatorCollectives};
use mpi::{Count, Threading};
use symcore::Cluster;

/// All the processes that `mpirun` or `srun` started, as a [`Cluster`]. Dropping it ends MPI,
/// and dropping it in a panic ends the whole job.
///
/// Run the search on the thread that made it.
pub struct World(Universe);

impl World {
    /// Starts MPI. It gives `None` if that has been done before.
    pub fn start() -> Option<Self> {
        mpi::initialize_with_threading(Threading::Funneled).map(|(universe, _)| Self(universe))
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // `MPI_Finalize` would wait for the other ranks, which wait for this one.
        if std::thread::panicking() {
            self.0.world().abort(101);
        }
    }
}

impl Cluster for World {
    fn rank(&self) -> usize {
        self.0.world().rank() as usize
    }

    fn size(&self) -> usize {
        self.0.world().size() as usize
    }

    fn all_gather(&self, message: &[u8]) -> Vec<Vec<u8>> {
        let (world, mut lengths) = (self.0.world(), vec![0u64; self.size()]);
        world.all_gather_into(&(message.len() as u64), &mut lengths[..]);
        // MPI counts in 32 bits, so long messages go in pieces.
        let (mut messages, piece) = (vec![Vec::new(); lengths.len()], (1 << 30) / lengths.len());
        for start in (0..lengths.iter().copied().max().unwrap_or(0) as usize).step_by(piece) {
            let part = |length: usize| start.min(length)..length.min(start + piece);
            let counts: Vec<Count> =
                lengths.iter().map(|&own| part(own as usize).len() as Count).collect();
            let offsets: Vec<Count> = counts
                .iter()
                .scan(0, |next, count| Some(std::mem::replace(next, *next + count)))
                .collect();
            let mut all = vec![0u8; counts.iter().sum::<Count>() as usize];
            let mut places = PartitionMut::new(&mut all[..], &counts[..], &offsets[..]);
            world.all_gather_varcount_into(&message[part(message.len())], &mut places);
            for ((message, offset), count) in messages.iter_mut().zip(offsets).zip(counts) {
                message.extend(&all[offset as usize..][..count as usize]);
            }
        }
        messages
    }
}
