//! Whole searches for hard laws, with the CPU's settings and then the GPU's, all on the CPU.
//!
//! `cargo bench -p benchmarks --bench profile -- [EVERY [ROUNDS]]` takes one law in `EVERY`. Under
//! `perf record`, it shows what the host does with the rest of the time.

use benchmarks::{Fallible, hard, shares};
use symdistill::{Backend, Cpu};

/// The GPU back end's islands and breadth.
const GPU: [usize; 2] = [32, 4];

fn main() -> Fallible<()> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse().ok());
    let [every, rounds] = [15, 8].map(|default| numbers.next().unwrap_or(default));
    let laws = hard::laws(every.max(1))?;
    shares::print(&laws, rounds, Cpu.islands(), Cpu.breadth())?;
    shares::print(&laws, rounds, GPU[0], GPU[1])
}
