//! With 3% of the targets wildly wrong, least squares misses a law that the default search recovers.
//!
//! `cargo run --release -p table-examples --example outliers -- [SEED]`

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use symdistill::{
    Dataset, Equation, Forest, Outcome, OutlierFilter, Rng, Search, Table, r_squared, registry,
};

const ROWS: usize = 2000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(0), |seed| seed.parse())?;
    let mut rng = Rng::seed_from_u64(seed);
    let mut table = || {
        Table::new(
            ["a", "b"]
                .map(|name| (name, Vec::from_iter((0..ROWS).map(|_| rng.random_range(0.0..3.0))))),
        )
    };
    let (inputs, unseen) = (table()?, table()?);
    let law = Equation::parse("y", "1.7*a*exp(-0.8*b) + 0.6*sin(2.3*b)", &["a", "b"])?;
    let measured = |y: f64| match rng.random_bool(0.03) {
        true => y + rng.random_range(-20.0..60.0),
        false => y + 0.05 * rng.sample::<f64, _>(StandardNormal),
    };
    let data = Dataset::new(
        inputs.iter(),
        [("y", Vec::from_iter(law.predict(&inputs)?.into_iter().map(measured)))],
    )?;

    let truth = law.predict(&unseen)?;
    let show = |method: &str, outcome: Outcome| {
        let equation = outcome.model.equation();
        let fit = equation.predict(&unseen).map(|predicted| r_squared(&predicted, &truth));
        fit.map(|fit| println!("{method:<22}{fit:>9.5}  {}", equation.rounded(3)))
    };
    let search = Search::new().seed(seed).max_rounds(20);
    let cleaned = OutlierFilter::new().run(&data)?;
    println!("{} of {ROWS} rows are removed as outliers\n", cleaned.removed().len());
    println!("{:<22}{:>9}  {law}", "against the law", "R²");
    let learned = search.run(&data)?;
    let strays = learned.model.fronts()[0].stray_rows().len();
    show("the default", learned)?;
    let search = search.loss(registry::loss("squared")?);
    show("least squares", search.run(&data)?)?;
    show("Huber loss", search.clone().loss(registry::loss("huber(0.1)")?).run(&data)?)?;
    show("outlier removal alone", search.run(cleaned.data())?)?;
    show("forest distillation", cleaned.fit_forest(&Forest::new().seed(seed))?.distill(&search)?)?;
    println!("\nThe default set {strays} rows aside.");
    Ok(())
}
