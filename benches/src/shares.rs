//! How much of a search's time is inside the back end, which bounds what another can gain.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use symdistill::screening::{Columns, Hit, Query, Screener};
use symdistill::{
    Backend, BackendError, Cancel, Cpu, Dataset, Fit, Fitter, Job, Search, Stop, Task,
};

use crate::Fallible;

/// The CPU back end, with any back end's settings, and a clock for each of its two jobs.
#[derive(Default)]
struct Timed {
    islands: usize,
    breadth: usize,
    fitting: Arc<AtomicU64>,
    screening: Arc<AtomicU64>,
}

/// A fitter or a screener, and its nanoseconds.
struct Clocked<T>(T, Arc<AtomicU64>);

impl<T> Clocked<T> {
    fn time<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        let start = Instant::now();
        let result = work(&self.0);
        self.1.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }
}

impl Backend for Timed {
    fn name(&self) -> &str {
        "timed"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(Clocked(Cpu.prepare(task)?, self.fitting.clone())))
    }

    fn islands(&self) -> usize {
        self.islands
    }

    fn screener(&self, bank: Columns) -> Result<Box<dyn Screener>, BackendError> {
        Ok(Box::new(Clocked(Cpu.screener(bank)?, self.screening.clone())))
    }

    fn breadth(&self) -> usize {
        self.breadth
    }
}

impl Fitter for Clocked<Box<dyn Fitter>> {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        self.time(|fitter| fitter.fit(jobs, cancel))
    }
}

impl Screener for Clocked<Box<dyn Screener>> {
    fn screen(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>, BackendError> {
        self.time(|screener| screener.screen(queries))
    }
}

/// Searches for each law on one thread, and prints a row of what was solved and where the time went.
pub fn print(laws: &[Dataset], rounds: usize, islands: usize, breadth: usize) -> Fallible<()> {
    let backend = Arc::new(Timed { islands, breadth, ..Timed::default() });
    let search = Search::new().backend(backend.clone()).threads(1).max_rounds(rounds);
    let (mut exact, mut seconds) = (0, 0.0);
    for data in laws {
        let outcome = search.run(data)?;
        exact += usize::from(outcome.stop == Stop::Exact);
        seconds += outcome.elapsed.as_secs_f64();
    }
    let [fitting, screening] =
        [&backend.fitting, &backend.screening].map(|own| 1e-7 * own.load(Relaxed) as f64 / seconds);
    println!(
        "{islands} islands, breadth {breadth}: {exact} of {} exact in {rounds} rounds and {seconds:.1} s, \
         {fitting:.0}% fitting, {screening:.0}% screening",
        laws.len(),
    );
    Ok(())
}
