//! The GPU and CPU back ends side by side. It reads no files, so it can be copied to any machine.
//!
//! `cargo build --release -p benchmarks --features cuda` (or `wgpu`) makes `gpu-benchmark`. It
//! takes `[EVERY [SECONDS]]`: one hard law in `EVERY` gets that time on each back end.

use std::sync::Arc;
use std::time::Duration;

use benchmarks::{FUNCTIONS, Fallible, NAMES, fastest, hard, random_expr};
use rand::{RngExt, SeedableRng};
use symdistill::{
    Backend, BackendError, Cancel, Cpu, Dataset, Equation, Error, Expr, Gpu, Grammar, Job, Rng,
    Search, SquaredError, Stop, Table, Task,
};

const ROWS: usize = 1000;
const PROGRAMS: usize = 16_384;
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

/// The seconds that each law took, if it was found exactly.
fn solved(search: &Search, laws: &[Dataset]) -> Fallible<Vec<f64>> {
    let (mut seconds, mut rounds) = (Vec::new(), Vec::new());
    for data in laws {
        match search.run(data) {
            Ok(outcome) if outcome.stop == Stop::Exact => {
                seconds.push(outcome.elapsed.as_secs_f64())
            }
            Ok(outcome) => rounds.push(outcome.rounds),
            Err(Error::Backend(BackendError::Range { .. })) => println!("  a law is beyond f32"),
            Err(error) => return Err(error.into()),
        }
    }
    println!(
        "  the misses had {} rounds on average",
        rounds.iter().sum::<usize>() / rounds.len().max(1)
    );
    Ok(seconds)
}

fn main() -> Fallible<()> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<f64>().ok());
    let [every, limit] = [4.0, 5.0].map(|default| numbers.next().unwrap_or(default));
    let backends: [Arc<dyn Backend>; 2] = [Arc::new(Gpu::first()?), Arc::new(Cpu)];
    let mut rng = Rng::seed_from_u64(0);
    let (exprs, data) = (expressions(200, &mut rng), dataset(ROWS, &mut rng)?);
    let laws = hard::laws((every as usize).max(1))?;
    for backend in backends {
        let [evaluation, fits] = rates(&*backend, &data, &exprs, PROGRAMS)?;
        println!("{}: {evaluation:.2e} node-rows/s, {fits:.0} fits/s", backend.name());
        let seconds = solved(
            &Search::new().backend(backend).max_time(Duration::from_secs_f64(limit)),
            &laws,
        )?;
        for limit in [limit / 10.0, limit] {
            let count = seconds.iter().filter(|own| **own <= limit * 1.05).count();
            println!("  {count} of {} laws exact in {limit} s", laws.len());
        }
    }
    Ok(())
}
