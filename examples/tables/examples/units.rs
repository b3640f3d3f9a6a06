//! Recovers a law of seven variables with the help of their units: the speed of a ball that has
//! fallen from a height and compressed a spring, while friction takes some of its energy.
//!
//! `cargo run --release -p table-examples --example units -- [SEED]`

use rand::{RngExt, SeedableRng};
use symdistill::{Dataset, Equation, Rng, Search, Stop, Table};

/// Each input's name, unit and range.
const INPUTS: [(&str, &str, f64, f64); 7] = [
    ("m", "kg", 2.0, 6.0),
    ("g", "m/s^2", 5.0, 15.0),
    ("h", "m", 3.0, 9.0),
    ("k", "N/m", 5.0, 40.0),
    ("x", "m", 0.2, 0.9),
    ("F", "N", 0.5, 4.0),
    ("d", "m", 0.5, 3.0),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(0), |seed| seed.parse())?;
    let mut rng = Rng::seed_from_u64(seed);
    let inputs = Table::new(INPUTS.map(|(name, _, low, high)| {
        (name, Vec::from_iter((0..500).map(|_| rng.random_range(low..high))))
    }))?;
    let law = Equation::parse("v", "sqrt(2*g*h - (k*x^2 + 2*F*d)/m)", inputs.names())?;

    let mut data = Dataset::new(inputs.iter(), [("v", law.predict(&inputs)?)])?
        .with_unit("v", "m/s".parse()?)?;
    for (name, unit, ..) in INPUTS {
        data = data.with_unit(name, unit.parse()?)?;
    }
    let outcome = Search::new().dimensionless_constants(true).seed(seed).run(&data)?;
    println!("{:?} after {} rounds and {:.0?}", outcome.stop, outcome.rounds, outcome.elapsed);
    println!("the law: v = {law}\nfound:   v = {}", outcome.model.equation().rounded(6));
    assert_eq!(outcome.stop, Stop::Exact);
    Ok(())
}
