//! Searches with an operator, a loss, an initialization and a back end of its own.
//!
//! `cargo run --release -p table-examples --example plugins`

mod backend;
mod study;

use symdistill::Format;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    symdistill::check_backend(&backend::TreeWalk, 1e-6)?;
    let outcome = study::search()?.run(&study::data()?)?;
    println!("{:?} after {} rounds and {:.0?}\n", outcome.stop, outcome.rounds, outcome.elapsed);
    println!("{}\n", outcome.model.equation().export(Format::Rust));
    println!("{}", outcome.model.equation().export(Format::SymPy));
    let (found, law) =
        (outcome.model.equation().expr().evaluate(&[3.0, 0.0]), 1.3 * 6f64.exp().ln_1p() - 1.0);
    assert!((found - law).abs() < 1e-6, "beyond the rows it gives {found}, and the law {law}");
    Ok(())
}
