//! What pruning adds to training, and what swapping saves in the forward pass.
//!
//! `cargo bench -p network-examples`

use std::hint::black_box;
use std::time::{Duration, Instant};

use burn::prelude::*;
use network_examples::Fallible;
use network_examples::two_blocks::{Net, Rows};

const EPOCHS: usize = 10;

fn main() -> Fallible {
    let device = Device::flex().autodiff();
    device.seed(0);
    let (rows, mut network) = (Rows::new(&device), Net::new(EPOCHS, &device));
    let mut fastest = [Duration::MAX; 2];
    for prunes in [false, true].repeat(3) {
        let start = Instant::now();
        let after_step = |net: &mut Net, _| {
            if prunes {
                net.prune(&rows)?;
            }
            Ok(())
        };
        network = Net::new(EPOCHS, &device).train_on(&rows, EPOCHS, 0, after_step)?;
        fastest[usize::from(prunes)] = fastest[usize::from(prunes)].min(start.elapsed());
    }
    let [plain, pruned] = fastest;
    let added = 100.0 * (pruned.div_duration_f64(plain) - 1.0);
    println!("{EPOCHS} epochs: {plain:.2?} without pruning, {pruned:.2?} with it, {added:+.1}%");

    let (network, x) = (network.valid(), rows.x.clone().without_autodiff());
    let mut swapped = network.clone();
    swapped.swap(&rows, 0)?;
    let [slow, fast] = [&network, &swapped].map(|net| {
        let timed = |_| {
            let start = Instant::now();
            black_box(net.forward(x.clone()).into_data());
            start.elapsed()
        };
        (0..100).map(timed).min().unwrap_or_default()
    });
    println!(
        "10,000 rows: {slow:.2?} through the network, {fast:.2?} swapped, ratio {:.0}",
        slow.div_duration_f64(fast)
    );
    Ok(())
}
