//! What the benchmarks share: random expressions, timing, hard laws, and where a search's time goes.

pub mod hard;
pub mod shares;

use std::hint::black_box;
use std::time::Instant;

use rand::RngExt;
use rand::seq::IndexedRandom;
use symdistill::{Binary, Expr, Rng, Unary};

/// That of the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A result with any error.
pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// The inputs.
pub const NAMES: [&str; 5] = ["X1", "X2", "X3", "X4", "X5"];
/// The functions of the default grammar.
pub const FUNCTIONS: [Unary; 5] = [Unary::Sqrt, Unary::Exp, Unary::Log, Unary::Sin, Unary::Cos];

/// Each inner node takes any operator that leaves room for the rest, with equal chances.
pub fn random_expr(nodes: usize, functions: &[Unary], rng: &mut Rng) -> Expr {
    if nodes == 1 {
        return match rng.random_bool(0.3) {
            true => Expr::parameter(rng.random_range(0.5..2.0)),
            false => Expr::input(rng.random_range(0..NAMES.len())),
        };
    }
    if let Some(&function) =
        functions.get(rng.random_range(0..functions.len() + 4 * usize::from(nodes > 2)))
    {
        return random_expr(nodes - 1, functions, rng).unary(function);
    }
    // Without functions, every subtree has an odd number of nodes.
    let left = rng.random_range(1..nodes - 1);
    let left = if functions.is_empty() { (left - 1) | 1 } else { left };
    let primitive = *[Binary::Add, Binary::Sub, Binary::Mul, Binary::Div].choose(rng).unwrap();
    random_expr(left, functions, rng)
        .binary(primitive, random_expr(nodes - 1 - left, functions, rng))
}

/// The seconds of the fastest of several runs.
pub fn fastest<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(timed).fold(f64::INFINITY, f64::min)
}
