//! How fast the host breeds and judges candidates, which bounds what any back end can gain.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use symdistill::{
    Backend, BackendError, Cancel, Cpu, Dataset, Error, Fit, Fitter, Job, Rng, Search, Task,
};

use crate::NAMES;

const ROWS: usize = 1000;
const ROUNDS: usize = 16;

#[derive(Default)]
struct Tally {
    jobs: AtomicU64,
    nanoseconds: AtomicU64,
}

/// The CPU back end, or its fitter, with a tally of its work.
struct Timed<T>(T, Arc<Tally>);

impl Backend for Timed<Cpu> {
    fn name(&self) -> &str {
        "timed"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(Timed(self.0.prepare(task)?, self.1.clone())))
    }
}

impl Fitter for Timed<Box<dyn Fitter>> {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        let (start, Self(fitter, tally)) = (Instant::now(), self);
        let fits = fitter.fit(jobs, cancel);
        tally.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        tally.jobs.fetch_add(jobs.len() as u64, Relaxed);
        fits
    }
}

/// Times whole searches on one thread, and prints the rates of the host and of the CPU back end.
pub fn print_rates() -> Result<(), Error> {
    let mut rng = Rng::seed_from_u64(0);
    let columns = NAMES.map(|_| Vec::from_iter((0..ROWS).map(|_| rng.random_range(1.0..5.0_f64))));
    let [a, b, c, d, e] = &columns;
    // The default operators cannot say this, so the search never ends early.
    let law = |row: usize| a[row] * (b[row] * c[row] / d[row]).atan() + e[row].cbrt().tanh();
    for noise in [0.0, 0.05] {
        let y = Vec::from_iter((0..ROWS).map(|row| law(row) + noise * rng.random_range(-1.7..1.7)));
        let data = Dataset::new(NAMES.into_iter().zip(&columns), [("y", y)])?;
        for islands in [Cpu.islands(), 128] {
            let tally = Arc::new(Tally::default());
            let search = Search::new().backend(Arc::new(Timed(Cpu, tally.clone()))).threads(1);
            let all = search.islands(islands).max_rounds(ROUNDS).run(&data)?.elapsed.as_secs_f64();
            let (jobs, fitting) =
                (tally.jobs.load(Relaxed) as f64, 1e-9 * tally.nanoseconds.load(Relaxed) as f64);
            println!(
                "noise {noise}, {islands} islands: one core breeds and judges {:.0} candidates/s, or \
                 fits {:.0}; a back end that took no time would gain {:.2} times",
                jobs / (all - fitting),
                jobs / fitting,
                all / (all - fitting),
            );
        }
    }
    Ok(())
}
