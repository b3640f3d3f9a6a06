//! The GPU and CPU back ends side by side. It reads no files, so it can be copied to any machine.
//!
//! `cargo build --release -p benchmarks --features cuda` (or `wgpu`) makes `gpu-benchmark`. Its
//! argument scales the work: 1 suits a large GPU, and 0.001 a software renderer.

use std::sync::Arc;

use benchmarks::{FUNCTIONS, NAMES, fastest, random_expr};
use rand::{RngExt, SeedableRng};
use symdistill::init::RampedHalfAndHalf;
use symdistill::{
    Backend, Cancel, Cpu, Dataset, Equation, Expr, Gpu, Grammar, Job, Rng, Search, SquaredError,
    Stop, Table, Task,
};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const NODES: usize = 20;
const CONSTANTS: usize = 4;
const STEPS: usize = 10;
const LAW: &str = "2.5382*X1*cos(X1) + X2^2 - 0.5";

fn dataset(rows: usize, rng: &mut Rng) -> Fallible<Dataset> {
    let inputs = Table::new(
        NAMES.map(|name| (name, Vec::from_iter((0..rows).map(|_| rng.random_range(1.0..5.0))))),
    )?;
    Ok(Dataset::new(inputs.iter(), [("y", Equation::parse("y", LAW, &NAMES)?.predict(&inputs)?)])?)
}

/// The CPU gives up on an expression at its first undefined row, which would flatter it.
fn expressions(count: usize, rng: &mut Rng) -> Vec<Expr> {
    let corners =
        Vec::from_iter((0..32).map(|bits| {
            [0, 1, 2, 3, 4].map(|input| if bits >> input & 1 == 1 { 5.0 } else { 1.0 })
        }));
    let rows =
        [corners, Vec::from_iter((0..500).map(|_| NAMES.map(|_| rng.random_range(1.0..5.0))))]
            .concat();
    let suits = |expr: &Expr| {
        expr.parameters().len() == CONSTANTS
            && rows.iter().all(|row| expr.evaluate(row).abs() < 1e4)
    };
    std::iter::repeat_with(|| random_expr(NODES, &FUNCTIONS, rng))
        .filter(suits)
        .take(count)
        .collect()
}

/// Node-rows a second, and fits a second. Compiling and packing the expressions is timed too.
fn rates(
    backend: &dyn Backend,
    data: &Dataset,
    exprs: &[Expr],
    count: usize,
) -> Fallible<[f64; 2]> {
    let task =
        Task::new(data, "y", Arc::new(SquaredError), Grammar::default().operators().cloned())?;
    let fitter = backend.prepare(&task)?;
    let rate = |count: usize, steps: usize| -> Fallible<f64> {
        let jobs = Vec::from_iter(
            exprs.iter().cycle().take(count).map(|expr| Job::new(expr, task.sample(), steps)),
        );
        // The first run compiles the kernels.
        fitter.fit(&jobs, &Cancel::new())?;
        Ok(count as f64 / fastest(3, || fitter.fit(&jobs, &Cancel::new())))
    };
    Ok([rate(count, 0)? * (NODES * data.rows()) as f64, rate(count.div_ceil(4), STEPS)?])
}

fn main() -> Fallible<()> {
    let scale: f64 = std::env::args().nth(1).map_or(Ok(1.0), |scale| scale.parse())?;
    benchmarks::host::print_rates()?;
    let backends: [Arc<dyn Backend>; 2] = [Arc::new(Gpu::first()?), Arc::new(Cpu)];
    let mut rng = Rng::seed_from_u64(0);
    let exprs = expressions(200, &mut rng);
    println!(
        "{NODES} nodes, {CONSTANTS} constants, at most {STEPS} steps; to solve {LAW} from random trees"
    );
    println!(
        "{:>9} {:>8} {:>9} {:>14} {:>10} {:>10}",
        "rows", "back end", "programs", "node-rows/s", "fits/s", "solved in"
    );
    for (rows, programs) in [(1000, 65_536.0), (100_000, 4096.0), (1_000_000, 1024.0)] {
        let (data, count) = (dataset(rows, &mut rng)?, (scale * programs).ceil() as usize);
        for backend in &backends {
            let [evaluation, fits] = rates(&**backend, &data, &exprs, count)?;
            let islands = ((backend.islands() as f64 * scale) as usize).max(Cpu.islands());
            let search = Search::new().backend(backend.clone()).islands(islands).max_rounds(200);
            let outcome =
                search.initializations([Arc::new(RampedHalfAndHalf::default()) as _]).run(&data)?;
            let time = if outcome.stop == Stop::Exact {
                format!("{:.2} s", outcome.elapsed.as_secs_f64())
            } else {
                "unsolved".to_owned()
            };
            println!(
                "{rows:>9} {:>8} {count:>9} {evaluation:>14.2e} {fits:>10.1} {time:>10}",
                backend.name()
            );
        }
    }
    Ok(())
}
