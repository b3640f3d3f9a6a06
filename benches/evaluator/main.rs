//! Node-rows a second and fits a second on one thread, beside a plain scalar tree walk, and the
//! rate at which the host breeds candidates.
//!
//! `cargo bench -p benchmarks [-- --save FILE]`. The file has the rows and expressions, for a peer.

mod scalar;

use std::hint::black_box;
use std::sync::Arc;

use benchmarks::{FUNCTIONS, NAMES, fastest, random_expr};
use fearless_simd::{Level, dispatch};
use rand::{RngExt, SeedableRng};
use scalar::Tree;
use serde_json::json;
use symdistill::{
    Backend, Cancel, Cpu, Dataset, Expr, Fitter, Grammar, Job, Rng, SquaredError, Task,
};

const ROWS: usize = 1000;
const NODES: usize = 21;
const EXPRESSIONS: usize = 500;
const STEPS: usize = 10;

/// Rows a second of `c[i] = a[i] + b[i]` over a block in L1.
fn ceiling() -> f64 {
    #[repr(align(64))]
    struct Block([f64; 512]);
    let [a, b, mut c] = [1.0, 2.0, 0.0].map(|value| Block([value; 512]));
    let seconds = fastest(1000, || {
        dispatch!(Level::new(), _ => for _ in 0..10_000 {
            let (a, b, c) = black_box((&a, &b, &mut c));
            for i in 0..512 {
                c.0[i] = a.0[i] + b.0[i];
            }
        })
    });
    512.0 * 10_000.0 / seconds
}

fn prepare(columns: &[Vec<f64>], target: &[f64]) -> (Task, Box<dyn Fitter>) {
    let data = Dataset::new(NAMES.into_iter().zip(columns), [("y", target)]).unwrap();
    let operators = Grammar::default().operators().cloned().collect::<Vec<_>>();
    let task = Task::new(&data, "y", Arc::new(SquaredError), operators).unwrap();
    let fitter = Cpu.prepare(&task).unwrap();
    (task, fitter)
}

/// Compiling the expression and summing its loss are part of what is timed.
fn evaluation(exprs: &[Expr], columns: &[Vec<f64>], rows: &[[f64; 5]]) -> [f64; 2] {
    let (task, fitter) = prepare(columns, &columns[0]);
    let jobs: Vec<Job> = exprs.iter().map(|expr| Job::new(expr, task.sample(), 0)).collect();
    let ours = fastest(600, || fitter.fit(&jobs, &Cancel::new()));
    let mut trees: Vec<Tree> = exprs.iter().map(Tree::new).collect();
    let walk =
        fastest(3, || trees.iter_mut().map(|tree| tree.loss(rows, &columns[0])).sum::<f64>());
    [ours, walk].map(|seconds| (NODES * ROWS * exprs.len()) as f64 / seconds)
}

/// Each expression is fitted to its own values, from constants that are 10% off. Gives the fits a
/// second, and the share of them that end a million times closer than they began.
fn fitting(exprs: &[Expr], columns: &[Vec<f64>], rows: &[[f64; 5]]) -> [(f64, f64); 2] {
    let mut totals = [(0.0, 0.0); 2];
    let exprs: Vec<&Expr> = exprs.iter().filter(|expr| expr.parameters().len() >= 2).collect();
    for &expr in &exprs {
        let target: Vec<f64> = rows.iter().map(|row| expr.evaluate(row)).collect();
        let mut start = expr.clone();
        start.parameters_mut().iter_mut().for_each(|value| *value *= 1.1);
        let ((task, fitter), before) =
            (prepare(columns, &target), Tree::new(&start).loss(rows, &target));
        let ours = || {
            fitter.fit(&[Job::new(&start, task.sample(), STEPS)], &Cancel::new()).unwrap()[0].loss
        };
        let walk = || Tree::new(&start).fit(rows, &target, STEPS);
        for ((seconds, close), fit) in totals.iter_mut().zip([&ours as &dyn Fn() -> f64, &walk]) {
            *seconds += fastest(2, fit);
            *close += f64::from(fit() <= 1e-12 * before);
        }
    }
    totals.map(|(seconds, close)| (exprs.len() as f64 / seconds, close / exprs.len() as f64))
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let mut rng = Rng::seed_from_u64(0);
    let rows: Vec<[f64; 5]> =
        (0..ROWS).map(|_| NAMES.map(|_| rng.random_range(1.0..5.0))).collect();
    let columns: Vec<Vec<f64>> =
        (0..5).map(|input| rows.iter().map(|row| row[input]).collect()).collect();
    let mut saved = json!({"nodes": NODES, "columns": columns});

    let ceiling = ceiling();
    println!(
        "ceiling: {ceiling:.2e} additions/s, or {:.2e} node-rows/s at 10 to 21 nodes",
        2.1 * ceiling
    );
    for (label, functions) in [("arithmetic", &[][..]), ("functions", &FUNCTIONS)] {
        // The back end gives up on an expression at its first undefined row, which would flatter
        // it.
        let is_defined = |expr: &Expr| rows.iter().all(|row| expr.evaluate(row).abs() < 1e30);
        let random = std::iter::repeat_with(|| random_expr(NODES, functions, &mut rng));
        let exprs: Vec<Expr> = random.filter(is_defined).take(EXPRESSIONS).collect();

        let [ours, walk] = evaluation(&exprs, &columns, &rows);
        println!("{label}: {ours:.2e} node-rows/s, tree walk {walk:.2e}, ratio {:.0}", ours / walk);
        let expressions: Vec<String> = exprs.iter().map(|expr| expr.text(&NAMES)).collect();
        let first: Vec<f64> = exprs.iter().map(|expr| expr.evaluate(&rows[0])).collect();
        saved["cases"][label] =
            json!({"rate": ours, "expressions": expressions, "first_values": first});

        let [(ours, our_share), (walk, walk_share)] = fitting(&exprs, &columns, &rows);
        println!(
            "{label}: {ours:.0} fits/s ({:.0}% converge), tree walk {walk:.0} ({:.0}%), ratio {:.0}",
            100.0 * our_share,
            100.0 * walk_share,
            ours / walk,
        );
    }
    if let Some(path) = std::env::args().skip_while(|argument| argument != "--save").nth(1) {
        std::fs::write(path, saved.to_string()).unwrap();
    }
}
