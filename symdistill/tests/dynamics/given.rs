//! The fit of a given system.

use symdistill::dynamics::{Dynamics, Record};
use symdistill::{Constant, Tails};

use crate::lab::{constant, noisy, path, predators, times};

#[test]
fn an_epidemic_is_fitted_from_the_infected_alone() {
    let t = times(40, 1.0);
    let rates = |_, [s, i]: [f64; 2]| [-1.2e-5 * s * i, 1.2e-5 * s * i - 0.2 * i];
    let [_, infected] = path(rates, [5e4, 30.0], &t);
    let record = Record::new(("t", t), [("I", noisy(&infected, 0, |x| 0.03 * x))]).unwrap();
    let solution =
        Dynamics::new().formula("S", "-b*S*I").formula("I", "b*S*I - g*I").run(&record).unwrap();
    let start = solution.trajectories[0].states.column("S").unwrap()[0];
    for (found, truth) in [
        (constant(&solution, "b").value, 1.2e-5),
        (constant(&solution, "g").value, 0.2),
        (start, 5e4),
    ] {
        assert!((found / truth - 1.0).abs() < 0.06, "{found} for {truth}");
    }
    assert_eq!(solution.system.states(), ["I", "S"]);
}

#[test]
fn the_intervals_cover_the_truth_about_as_often_as_they_say() {
    let dynamics = Dynamics::new().formula("x", "a*x - b*x*y").formula("y", "c*x*y - d*y");
    let mut errors = Vec::new();
    for seed in 0..25 {
        let solution = dynamics.run(&predators(&times(40, 0.3), seed)).unwrap();
        for (name, truth) in [("a", 1.3), ("b", 0.6), ("c", 0.4), ("d", 0.9)] {
            let Constant { value, error, interval, .. } = constant(&solution, name);
            let [low, high] = interval.unwrap();
            errors.push(((value - truth) / error.unwrap(), (low..high).contains(&truth)));
        }
    }
    let spread = (errors.iter().map(|(own, _)| own * own).sum::<f64>() / 100.0).sqrt();
    assert!((0.7..1.35).contains(&spread), "{spread}");
    assert!(errors.iter().filter(|(_, is_covered)| *is_covered).count() >= 86);
}

#[test]
fn bounds_hold_and_written_numbers_stay() {
    let t = times(30, 0.1);
    let x = Vec::from_iter(t.iter().map(|t| 0.5 * t * t + 2.0 * t));
    let record = Record::new(("t", t), [("x", x)]).unwrap();
    let dynamics = Dynamics::new().formula("x", "1.0*t + v");
    let free = dynamics.run(&record).unwrap();
    assert_eq!(free.outcome.model.equation().rounded(6).to_string(), "1.0*t + 2.0");
    let bounded = dynamics.bounds("v", 0.0..=1.5).run(&record).unwrap();
    assert_eq!(bounded.outcome.model.equation().to_string(), "1.0*t + 1.5");
    assert_eq!(constant(&bounded, "v").error, None);
}

#[test]
fn mistaken_formulas_are_named() {
    let record = predators(&times(10, 0.3), 0);
    let both = || Dynamics::new().formula("x", "a*x").formula("y", "b*y");
    for (dynamics, words) in [
        (Dynamics::new().formula("x", "a*x"), "the state \"y\" has no formula"),
        (both().formula("x", "x"), "the state \"x\" has two formulas"),
        (both().formula("z", "f(x)"), "\"f\" is not an operator"),
        (both().start("q", 1.0), "no constant or hidden state \"q\""),
    ] {
        let message = dynamics.run(&record).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

const STEP: f64 = 0.15;

/// Decays to 1 at these rates, in runs called a, b and c. The error of each row is `error(row, z)`,
/// for a standard normal z.
fn decays(rates: [f64; 3], error: impl Fn(usize, f64) -> f64) -> Record {
    let run = |(rate, start): (f64, f64)| {
        times(40, STEP).into_iter().map(move |t| 1.0 + start * (-rate * t).exp())
    };
    let clean = rates.into_iter().zip([4.0, 2.0, 7.0]).flat_map(run);
    let normals = noisy(&[0.0; 120], 1, |_| 1.0);
    let x = Vec::from_iter(clean.enumerate().map(|(row, x)| x + error(row, normals[row])));
    let labels = ["a", "b", "c"].map(|label| [label; 40]).concat();
    Record::new(("t", times(40, STEP).repeat(3)), [("x", x)]).unwrap().with_runs(&labels).unwrap()
}

fn decay() -> Dynamics {
    Dynamics::new().formula("x", "k*(c - x)")
}

#[test]
fn error_bars_and_weights_favour_the_precise_rows() {
    let sigma = [0.3, 0.003].repeat(60);
    let record = decays([0.7; 3], |row, z| sigma[row] * z);
    let weights = Vec::from_iter(sigma.iter().map(|own| own.powi(-2)));
    for record in
        [record.clone().with_error_bars("x", "s", &sigma), record.with_weights("w", &weights)]
    {
        let solution = decay().run(&record.unwrap()).unwrap();
        let Constant { value, error, .. } = constant(&solution, "k");
        assert!(
            (value - 0.7).abs() < 3.0 * error.unwrap() && error.unwrap() < 1e-3,
            "{value} {error:?}"
        );
    }
}

#[test]
fn error_bars_are_believed_where_the_rows_scatter_less() {
    let error = |sigma: f64| {
        let record = decays([0.7; 3], |_, z| 0.01 * z).with_error_bars("x", "s", &[sigma; 120]);
        constant(&decay().run(&record.unwrap()).unwrap(), "k").error.unwrap()
    };
    assert!((error(0.2) / error(0.1) - 2.0).abs() < 0.02);
}

#[test]
fn errors_far_beyond_the_error_bars_are_no_law() {
    let record = decays([0.7; 3], |_, z| 0.01 * z).with_error_bars("x", "s", &[0.001; 120]);
    let model = decay().run(&record.unwrap()).unwrap().outcome.model;
    assert_eq!(model.fronts()[0].reason(), Some(&symdistill::Reason::ErrorBars));
}

#[test]
fn heavy_tails_are_learned() {
    // A normal over the size of another has Cauchy's distribution.
    let divisors = noisy(&[0.0; 120], 2, |_| 1.0);
    let solution = decay().run(&decays([0.7; 3], |row, z| 0.01 * z / divisors[row])).unwrap();
    assert!(matches!(solution.states[0].noise.tails, Tails::Student(..=3.0)));
    assert!((constant(&solution, "k").value - 0.7).abs() < 0.005);
}

#[test]
fn a_constant_varies_by_run() {
    let record = decays([0.4, 0.7, 1.1], |_, z| 0.01 * z);
    let solution = Dynamics::new().formula("x", "k[run]*(c - x)").run(&record).unwrap();
    for (name, truth) in [("k[a]", 0.4), ("k[b]", 0.7), ("k[c]", 1.1), ("c", 1.0)] {
        assert!((constant(&solution, name).value - truth).abs() < 0.01, "{name}");
    }
    let path = solution.system.of_run("run", "b").unwrap().simulate([("x", 2.0)], &[0.0, 1.0]);
    assert!((path.unwrap().column("x").unwrap()[1] - 1.0 - f64::exp(-0.7)).abs() < 0.005);
}

#[test]
fn held_out_runs_expose_a_rate_that_does_not_carry_over() {
    let error = |rates| {
        let (kept, held) = decays(rates, |_, z| 0.01 * z).split(0.3, 0).unwrap();
        let solution = decay().held_out(held).run(&kept).unwrap();
        assert_eq!(solution.trajectories.len(), 2);
        solution.likeliest[0].rates[0].held_out_loss.unwrap().sqrt()
    };
    assert!((0.007..0.013).contains(&error([0.7; 3])));
    assert!(error([0.2, 0.7, 2.0]) > 0.1);

    // Without noise, a path could stay on the rows while no trajectory does.
    let (kept, held) = decays([0.2, 0.2, 0.2], |_, _| 0.0).split(0.3, 0).unwrap();
    let (_, other) = decays([0.6, 0.6, 0.6], |_, _| 0.0).split(0.3, 0).unwrap();
    let loss = |held| {
        decay().held_out(held).run(&kept).unwrap().likeliest[0].rates[0].held_out_loss.unwrap()
    };
    assert!(loss(held) < 1e-8 && loss(other) > 0.01);
}

#[test]
fn a_band_follows_noise_that_grows_with_the_value() {
    let t = times(100, 0.05);
    let x = noisy(&Vec::from_iter(t.iter().map(|t| 100.0 * (-t).exp())), 0, |x| 0.05 * x);
    let solution =
        Dynamics::new().formula("x", "-k*x").run(&Record::new(("t", &t[..]), [("x", x)]).unwrap());
    let system =
        symdistill::dynamics::System::with_intervals(&solution.unwrap().outcome.model, 0.95)
            .unwrap();
    let path = system.simulate([("x", 100.0)], &t).unwrap();
    let shares = path
        .column("x_high")
        .unwrap()
        .iter()
        .zip(path.column("x").unwrap())
        .map(|(high, x)| high / x);
    assert!(shares.into_iter().all(|share| (1.08..1.13).contains(&share)));
}
