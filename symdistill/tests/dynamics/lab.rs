//! Records of known systems, made without the library's integrator.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use symdistill::dynamics::{Dynamics, Record, Solution};
use symdistill::{Constant, Expr, Rng, Search};

pub fn times(count: u32, step: f64) -> Vec<f64> {
    (0..count).map(|row| f64::from(row) * step).collect()
}

/// Each state at each time, by small steps of the classical Runge–Kutta method.
pub fn path<const N: usize>(
    rates: impl Fn(f64, [f64; N]) -> [f64; N],
    mut state: [f64; N],
    times: &[f64],
) -> [Vec<f64>; N] {
    let mut columns = state.map(|value| vec![value]);
    for &[from, to] in times.array_windows() {
        let step = (to - from) / 20.0;
        for time in (0..20).map(|part| from + f64::from(part) * step) {
            let after = |slopes: [f64; N], share: f64| {
                rates(
                    time + share * step,
                    std::array::from_fn(|i| state[i] + share * step * slopes[i]),
                )
            };
            let a = rates(time, state);
            let b = after(a, 0.5);
            let c = after(b, 0.5);
            let d = after(c, 1.0);
            state = std::array::from_fn(|i| {
                state[i] + step * (a[i] + 2.0 * (b[i] + c[i]) + d[i]) / 6.0
            });
        }
        columns.iter_mut().zip(state).for_each(|(column, value)| column.push(value));
    }
    columns
}

/// With Gaussian noise, whose deviation is a function of the value.
pub fn noisy(values: &[f64], seed: u64, deviation: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut rng = Rng::seed_from_u64(seed);
    values.iter().map(|&x| x + deviation(x) * rng.sample::<f64, _>(StandardNormal)).collect()
}

/// Predators `y` and their prey `x`, with noise of 2% of the value.
pub fn predators(times: &[f64], seed: u64) -> Record {
    let [x, y] =
        path(|_, [x, y]| [1.3 * x - 0.6 * x * y, 0.4 * x * y - 0.9 * y], [4.0, 1.0], times);
    let [x, y] = [(x, seed), (y, seed + 1000)].map(|(own, seed)| noisy(&own, seed, |x| 0.02 * x));
    Record::new(("t", times), [("x", x), ("y", y)]).unwrap()
}

pub fn constant<'a>(solution: &'a Solution, name: &str) -> &'a Constant {
    let mut all = solution.likeliest[0].rates.iter().flat_map(|rate| &rate.constants);
    all.find(|own| own.name.as_deref() == Some(name)).unwrap()
}

pub fn rounds(rounds: usize) -> Dynamics {
    Dynamics::new().search(Search::new().max_rounds(rounds))
}

/// That each rate has no more constants than its law, and is within a share of it well beyond the rows.
#[track_caller]
pub fn assert_rates(solution: &Solution, laws: &[&str], share: f64) {
    for (front, law) in solution.outcome.model.fronts().iter().zip(laws) {
        let found = &front.chosen().equation;
        let law = Expr::parse(law, found.inputs()).unwrap();
        assert!(found.expr().parameters().len() <= law.parameters().len(), "{found}");
        let point =
            |row: u32| Vec::from_iter((1..5).map(|i| 6.0 * f64::from(row * 7 + i * i).sin()));
        let squares =
            |of: &dyn Fn(&[f64]) -> f64| (0..30).map(|row| of(&point(row)).powi(2)).sum::<f64>();
        let error = squares(&|x| found.expr().evaluate(x) - law.evaluate(x))
            / squares(&|x| law.evaluate(x));
        assert!(error.sqrt() < share, "{found} is off by {}", error.sqrt());
    }
}
