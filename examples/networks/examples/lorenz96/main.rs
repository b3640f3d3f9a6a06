//! Compares the ways to predict the small-scale forcing of the Lorenz-96 system from its eight
//! large-scale values. It takes about three minutes.
//!
//! `cargo run --release -p network-examples --example lorenz96 -- [SEED]`

mod system;

use std::time::{Duration, Instant};

use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use network_examples::{Fallible, Mlp, Options, matrix};
use rand::{RngExt, SeedableRng};
use symdistill::{
    Binary, Dataset, Grammar, Member, Outcome, Pick, Plot, Rng, Search, SparseRegression, Split,
    Teacher, find_steps, r_squared,
};
use symnn::{Block, BlockOutput};

const STEPS: usize = 30_000;

/// It standardises its inputs by their rough mean and deviation.
#[derive(Module, Debug)]
struct Network {
    mlp: Mlp,
}

impl Block for Network {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.mlp.forward((x - 3.5) / 5.0) * 4.0 - 3.5
    }
}

fn train(data: &Dataset, rng: &mut Rng, device: &Device) -> Fallible<Network> {
    let x = matrix(&Vec::from_iter(data.inputs().iter().map(|(_, values)| values)), device);
    let y = matrix(&[data.targets().column("C")?], device);
    let (mut net, mut optimiser) =
        (Network { mlp: Mlp::new(&[8, 16, 16, 1], 0.0, device) }, AdamConfig::new().init());
    for step in 0..STEPS {
        let batch = Vec::from_iter((0..256).map(|_| rng.random_range(0..data.rows() as i32)));
        let batch = Tensor::<1, Int>::from_data(&batch[..], device);
        let loss = (net.forward(x.clone().select(0, batch.clone())) - y.clone().select(0, batch))
            .square()
            .mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &net);
        net = optimiser.step(0.01 * (1.0 - step as f64 / STEPS as f64), net, gradients);
    }
    Ok(net)
}

/// The table and the plot, as they grow.
struct Results {
    test: Dataset,
    plot: Plot,
}

impl Results {
    fn score(&self, predicted: &[f64]) -> Fallible<f64> {
        Ok(r_squared(predicted, self.test.targets().column("C")?))
    }

    fn point(&self, member: &Member) -> Fallible<(f64, f64)> {
        Ok((member.complexity as f64, self.score(&member.equation.predict(self.test.inputs())?)?))
    }

    fn row(method: &str, (size, score): (f64, f64), time: Duration) {
        println!("{method:<44}{size:>6}{score:>9.4}{:>9.2}", time.as_secs_f64());
    }

    fn single(&self, method: &str, outcome: &Outcome) -> Fallible<(f64, f64)> {
        let member = outcome.model.fronts()[0].chosen();
        let method = format!("{method} ({} terms)", member.constants.len());
        self.point(member).inspect(|&point| Self::row(&method, point, outcome.elapsed))
    }

    fn front(&mut self, method: &str, outcome: &Outcome) -> Fallible {
        let front = &outcome.model.fronts()[0];
        for size in [30, 60] {
            let member = front.pick(Pick::AtMost(size))?;
            Self::row(&format!("{method}, within {size}"), self.point(member)?, outcome.elapsed);
            println!("    C = {}", member.equation.rounded(3));
        }
        let points = front.members().iter().filter(|member| (3..=300).contains(&member.complexity));
        let points: Vec<_> = points.map(|member| self.point(member)).collect::<Fallible<_>>()?;
        self.plot =
            self.plot.clone().line(method, points.into_iter().filter(|point| point.1 > 0.78));
        Ok(())
    }
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let mut rng = Rng::seed_from_u64(seed);
    let (inputs, forcing) = system::simulate(&mut rng);
    let all = Dataset::new((0..).map(|k| format!("x{k}")).zip(inputs), [("C", forcing)])?;
    let (data, test) = all.split(0.25, Split::Random(seed))?;
    let mut results = Results { test, plot: Plot::new("nodes", "test R²") };
    println!("{} rows\n{:<44}{:>6}{:>9}{:>9}", all.rows(), "method", "nodes", "test R²", "seconds");

    let stlsq = |threshold| SparseRegression::new().alpha(0.001).threshold(threshold);
    let mut singles = Vec::new();
    for (method, regression) in [
        ("linear", stlsq(0.0).degree(1)),
        ("full quadratic", stlsq(0.0)),
        ("STLSQ at 0.01", stlsq(0.01)),
        ("STLSQ at 0.02", stlsq(0.02)),
    ] {
        singles.push(results.single(method, &regression.run(&data)?.outcome)?);
    }
    results.plot = results.plot.points("polynomials", singles);

    let (start, stepped) = (Instant::now(), SparseRegression::new().product_degree(1));
    let steps = find_steps(&stepped, &data, 4)?;
    let mut outcome =
        steps.iter().fold(stepped, |own, (input, at)| own.step(input, *at)).run(&data)?.outcome;
    outcome.elapsed = start.elapsed();
    results.front("sparse with steps", &outcome)?;
    results.single("sparse with steps, its pick", &outcome)?;

    let start = Instant::now();
    let network = train(&data, &mut rng, &device)?;
    let teacher = BlockOutput::new(&network, 0, &device);
    let predicted = teacher.predict(results.test.inputs()).map_err(|error| error.to_string())?;
    // Each weight is a constant, a product, an operand and a sum.
    Results::row(
        "8-16-16-1 network",
        (4.0 * network.num_params() as f64, results.score(&predicted)?),
        start.elapsed(),
    );

    let grammar = Grammar::default().with(Binary::Min).with(Binary::Max);
    let search = Search::new().grammar(grammar).seed(seed).max_time(Duration::from_secs(60));
    results.front("search on the data", &search.run(&data)?)?;
    results.front(
        "search on the network",
        &search.run(&Dataset::taught(data.inputs(), "C", &teacher)?)?,
    )?;

    let level = results.score(&predicted)?;
    std::fs::write(
        "lorenz96.svg",
        results.plot.line("network", [(0.0, level), (300.0, level)]).svg()?,
    )?;
    println!("wrote lorenz96.svg");
    Ok(())
}
