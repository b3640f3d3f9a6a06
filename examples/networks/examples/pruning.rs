//! Prunes a block from 32 outputs to 2 while it trains, distils it and the block after it, swaps
//! both, and composes them into the law.
//!
//! `cargo run --release -p network-examples --example pruning -- [SEED]`

use std::time::Instant;

use burn::prelude::*;
use network_examples::two_blocks::{Net, Rows, law};
use network_examples::{Fallible, Options, columns, r_squared};
use symdistill::{Dataset, Plot, Search};

const EPOCHS: usize = 100;

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let (rows, mut active, mut losses) = (Rows::new(&device), Vec::new(), Vec::new());
    let network = Net::new(EPOCHS, &device).train_on(&rows, EPOCHS, seed, |net, loss| {
        net.prune(&rows)?;
        active.push(net.f.active_outputs().map_or(0, <[usize]>::len) as f64);
        losses.push(loss);
        Ok(())
    })?;
    plot(&active, &losses)?;

    let (mut swapped, start) = (network.valid(), Instant::now());
    swapped.swap(&rows, seed)?;
    println!("distilled both blocks in {:.1?}:", start.elapsed());
    for front in swapped.f.model()?.fronts().iter().chain(swapped.g.model()?.fronts()) {
        println!("  {} = {}", front.target(), front.chosen().equation.rounded(4));
    }

    let unseen = Rows::new(&device).x;
    let pass = |net: &Net| net.forward(unseen.clone());
    println!(
        "\non new rows, against the network:\n{}",
        symnn::compare(&network, &swapped, |net| &mut net.f, pass)?
    );
    for (name, net) in [("network", &network.valid()), ("swapped", &swapped)] {
        println!("{name} against the law: R² = {:.5}", r_squared(pass(net), law(unseen.clone()))?);
    }

    let chain = swapped.f.then(&swapped.g)?;
    let composed = chain.equations()?;
    println!("\ncomposed: y = {}", composed[0].rounded(4));
    let data = Dataset::new(
        composed[0].inputs().iter().zip(columns(&rows.x)?),
        [("y", &columns(&rows.y)?[0])],
    )?;
    println!(
        "refitted: y = {}",
        Search::new().refit(&data, chain.candidates()?)?.model.equation().rounded(4)
    );
    Ok(())
}

/// Writes the mean of each hundred steps.
fn plot(active: &[f64], losses: &[f64]) -> Fallible {
    let smoothed = |values: &[f64]| {
        let mean = |(index, run): (usize, &[f64])| {
            (100.0 * index as f64, run.iter().sum::<f64>() / run.len() as f64)
        };
        Vec::from_iter(values.chunks(100).enumerate().map(mean))
    };
    for (name, plot) in [
        ("pruning-outputs.svg", Plot::new("step", "active outputs").line("", smoothed(active))),
        (
            "pruning-loss.svg",
            Plot::new("step", "training loss").logarithmic().line("", smoothed(losses)),
        ),
    ] {
        std::fs::write(name, plot.svg()?)?;
        println!("wrote {name}");
    }
    Ok(())
}
