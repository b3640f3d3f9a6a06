//! The fit of a given system.

use symdistill::Constant;
use symdistill::dynamics::{Dynamics, Record, Solution};

use crate::lab::{noisy, path, predators, times};

fn constant<'a>(solution: &'a Solution, name: &str) -> &'a Constant {
    let mut all = solution.likeliest[0].rates.iter().flat_map(|rate| &rate.constants);
    all.find(|own| own.name.as_deref() == Some(name)).unwrap()
}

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
