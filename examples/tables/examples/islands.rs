//! Evolves 2.5382·x·cos x + x² − 0.5 from 25 points, starting from trees of depth 1.
//!
//! `cargo run --release -p table-examples --example islands -- [SEED]`

use std::sync::Arc;

use symdistill::init::Grow;
use symdistill::{Dataset, Format, Search};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(0), |seed| seed.parse())?;
    let x: Vec<f64> = (0..25).map(|i| -5.0 + 10.0 * f64::from(i) / 24.0).collect();
    let y: Vec<f64> = x.iter().map(|x| 2.5382 * x * x.cos() + x * x - 0.5).collect();

    // Random trees take the place of the direct solvers, so evolution has to do all the work.
    let search = Search::new().initializations([Arc::new(Grow { depth: 1..=1 }) as _]).seed(seed);
    let outcome = search.run(&Dataset::new([("x0", x)], [("y", y)])?)?;

    for member in outcome.model.fronts()[0].members() {
        println!("{:>3} {:>10.3e}  {}", member.complexity, member.loss, member.equation.rounded(5));
    }
    println!("{:?} after {} rounds and {:.0?}", outcome.stop, outcome.rounds, outcome.elapsed);
    println!("{}", outcome.model.equation().export(Format::SymPy));
    assert_eq!(outcome.model.equation().to_string(), "x0*(x0 + 2.5382*cos(x0)) - 1/2");
    Ok(())
}
