//! Recovers a damped oscillation whose amplitude differs from site to site, given its outer form.
//!
//! `cargo run --release -p table-examples --example template -- [SEED]`

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use symdistill::{Dataset, Rng, Search, Template};

const SITES: [(&str, f64); 3] = [("north", 1.2), ("east", 2.6), ("south", 0.7)];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(0), |seed| seed.parse())?;
    let mut rng = Rng::seed_from_u64(seed);
    let (mut times, mut sites, mut swings) = (Vec::new(), Vec::new(), Vec::new());
    for (site, amplitude) in SITES.into_iter().cycle().take(600) {
        let (t, noise): (f64, f64) = (rng.random_range(0.0..10.0), rng.sample(StandardNormal));
        times.push(t);
        sites.push(site);
        swings.push(amplitude * (-0.27 * t).exp() * (3.7 * t + 0.9).cos() + 0.02 * noise);
    }
    println!("the law: A[site]*exp(-0.27*t)*cos(3.7*t + 0.9), with A = {SITES:?}");

    let data = Dataset::new([("t", times)], [("x", swings)])?.with_category("site", &sites)?;
    let template = Template::new("A[site]*exp(-f(t))*cos(g(t))").bounds("A", 0.0..=f64::INFINITY);
    let model = Search::new().template(template).seed(seed).max_rounds(15).run(&data)?.model;
    println!("found:   {}", model.equation().rounded(4));
    for constant in model.fronts()[0].chosen().constants.iter() {
        let name = constant.name.as_deref().unwrap_or("");
        println!("{name:>12} {:>8.4} ± {:.4}", constant.value, constant.error.unwrap_or(f64::NAN));
    }
    let constants = &model.fronts()[0].chosen().constants;
    for (site, amplitude) in SITES {
        let found = constants.iter().find(|own| own.name == Some(format!("A[{site}]")));
        assert!(found.is_some_and(|own| (own.value / amplitude - 1.0).abs() < 0.03), "A[{site}]");
    }
    Ok(())
}
