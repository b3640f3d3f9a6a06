//! Records as real rigs give them: with a misfit, a hidden state, or too many rows.

use symdistill::dynamics::{Dynamics, Record, Solution, System};
use symdistill::{Search, SquaredError, Verdict, r_squared};

use crate::lab::{constant, noisy, path, rounds, times};

fn pump(t: f64) -> f64 {
    3.0 + 1.5 * (t / 90.0).sin() + (t / 37.0 + 1.0).sin()
}

/// The level `y` of a tank that another one feeds, and a record of it. Both overflow near `brim`.
fn tanks(brim: f64, start: [f64; 2], seed: u64) -> Record {
    let spill = |level: f64| 0.05 * (1.0 + (3.0 * (level - brim)).exp()).ln();
    let rates = |t, [x, y]: [f64; 2]| {
        [0.04 * pump(t) - 0.05 * x.sqrt() - spill(x), 0.06 * x.sqrt() - 0.06 * y.sqrt() - spill(y)]
    };
    let t = times(300, 4.0);
    let [_, y] = path(rates, start, &t);
    let u = Vec::from_iter(t.iter().map(|&t| pump(t)));
    Record::new(("t", t), [("y", noisy(&y, seed, |_| 0.01))]).unwrap().with_input("u", u).unwrap()
}

fn textbook() -> Dynamics {
    Dynamics::new().formula("x", "k4*u - k1*sqrt(x)").formula("y", "k2*sqrt(x) - k3*sqrt(y)")
}

/// That of a simulation of the first state through the whole record.
fn free_r_squared(solution: &Solution, record: &Record) -> f64 {
    let (first, t) = (&solution.trajectories[0].states, record.column("t").unwrap());
    let inputs = symdistill::Table::new([("t", t), ("u", record.column("u").unwrap())]).unwrap();
    let start = first.iter().skip(1).map(|(name, values)| (name, values[0]));
    let path = solution.system.clone().driven_by(&inputs).unwrap().simulate(start, t).unwrap();
    let name = &record.states()[0];
    r_squared(path.column(name).unwrap(), record.column(name).unwrap())
}

#[test]
fn a_model_that_lacks_an_overflow_is_fitted_for_its_free_run() {
    let (record, squared) =
        (tanks(6.5, [5.0, 5.0], 0), Search::new().loss(std::sync::Arc::new(SquaredError)));
    for dynamics in [textbook(), textbook().search(squared)] {
        let solution = dynamics.run(&record).unwrap();
        let (state, free) = (&solution.states[0], free_r_squared(&solution, &record));
        assert!(
            state.drift == 0.0 && free > 0.85 && (state.r_squared - free).abs() < 1e-3,
            "{state:?} {free}"
        );
        assert!(constant(&solution, "k4").value > 0.0);
        let fronts = solution.outcome.model.fronts();
        assert!(fronts.iter().all(|front| front.verdict() == Some(Verdict::Approximation)));
    }
}

#[test]
fn terms_that_cannot_be_exact_still_follow_the_record() {
    let record = tanks(6.5, [5.0, 5.0], 0);
    let linear = symdistill::SparseRegression::new().degree(1);
    let solution = Dynamics::new().order(2).sparse(linear).run(&record).unwrap();
    assert!(free_r_squared(&solution, &record) > 0.8);
}

#[test]
fn the_scale_of_a_hidden_state_is_not_determined_until_its_start_is_given() {
    let record = tanks(100.0, [5.0, 5.0], 0);
    let free = textbook().run(&record).unwrap();
    let has_error = ["k1", "k2", "k3", "k4"].map(|name| constant(&free, name).error.is_some());
    assert_eq!(has_error, [false, false, true, false]);
    let path =
        System::with_intervals(&free.outcome.model, 0.95).unwrap().replay(&record).unwrap().states;
    assert!(path.column("y_high").unwrap()[299] - path.column("y").unwrap()[299] < 0.04);

    let fixed = textbook().run(&record.with_start("x", 5.0)).unwrap();
    for (name, truth) in [("k1", 0.05), ("k2", 0.06), ("k3", 0.06), ("k4", 0.04)] {
        let found = constant(&fixed, name);
        assert!((found.value - truth).abs() < 4.0 * found.error.unwrap(), "{found:?}");
    }
}

#[test]
fn a_dose_is_given_before_the_first_measurement() {
    let t = [0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 24.0];
    let c =
        t.map(|t: f64| 100.0 / 8.0 * 1.1 / (1.1 - 0.15) * ((-0.15 * t).exp() - (-1.1 * t).exp()));
    let record = Record::new(("t", t), [("c", c)]).unwrap();
    let record = record.with_start("t", 0.0).with_start("gut", 100.0).with_start("c", 0.0);
    let dynamics = Dynamics::new().formula("gut", "-ka*gut").formula("c", "ka*gut/V - ke*c");
    let solution = dynamics.bounds("ke", 0.0..=0.5).run(&record).unwrap();
    assert!((constant(&solution, "V").value - 8.0).abs() < 1e-3);
    assert!(
        Dynamics::new().run(&record).unwrap_err().to_string().contains("no state or input \"gut\"")
    );
}

#[test]
fn a_search_adds_a_hidden_state_only_where_one_is_needed() {
    let t = times(200, 4.0);
    let u = Vec::from_iter(t.iter().map(|&t| pump(3.0 * t)));
    let [x, y] = path(|t, [x, y]| [(pump(3.0 * t) - x) / 40.0, (x - y) / 60.0], [1.0, 4.0], &t);
    for (values, states) in [(x, &["y"][..]), (y, &["y", "h1"])] {
        let record = Record::new(("t", &t[..]), [("y", noisy(&values, 0, |_| 0.002))]).unwrap();
        let record = record.with_input("u", &u[..]).unwrap();
        let solution = rounds(0).hidden(1).run(&record).unwrap();
        assert_eq!(solution.system.states(), states);
        assert!(free_r_squared(&solution, &record) > 0.9995);
    }
}

#[test]
fn a_long_record_gets_the_error_of_a_free_run() {
    // The spring stiffens, which a linear one can hide within a short stretch.
    let t = times(25_000, 0.2);
    let force = |t: f64| 0.1 * (0.9 * t).sin() + 0.1 * (1.13 * t).sin();
    let [x, _] =
        path(|t, [x, v]| [v, force(t) - x - 0.002 * x.powi(3) - 0.002 * v], [1.0, 0.0], &t);
    let u = Vec::from_iter(t.iter().map(|&t| force(t)));
    let record =
        Record::new(("t", t), [("x", noisy(&x, 0, |_| 0.01))]).unwrap().with_input("u", u).unwrap();
    let linear = Dynamics::new().order(2).sparse(symdistill::SparseRegression::new().degree(1));
    let solution = linear.run(&record).unwrap();
    assert!(solution.trajectories.len() > 1);
    let (shown, free) = (solution.states[0].r_squared, free_r_squared(&solution, &record));
    assert!((shown - free).abs() < 0.05, "{shown} for {free}");
}

#[test]
fn a_system_is_tested_on_another_record_from_its_first_rows() {
    let solution = textbook().run(&tanks(100.0, [5.0, 5.0], 0).with_start("x", 5.0)).unwrap();
    let other = tanks(100.0, [2.0, 8.0], 1);
    let [t, u, y] = ["t", "u", "y"].map(|name| other.column(name).unwrap());
    let known = [&y[..60], &[f64::NAN; 240]].concat();
    let record = Record::new(("t", t), [("y", known)]).unwrap().with_input("u", u).unwrap();
    let replay =
        System::with_intervals(&solution.outcome.model, 0.95).unwrap().replay(&record).unwrap();
    assert!(
        replay.errors[0].values == 60 && (0.007..0.015).contains(&replay.errors[0].typical_error)
    );

    let [x, low, high] = ["x", "y_low", "y_high"].map(|name| replay.states.column(name).unwrap());
    let held = (0..300).filter(|&row| (low[row]..high[row]).contains(&y[row])).count();
    assert!((x[0] - 2.0).abs() < 0.1 && (270..300).contains(&held), "{} {held}", x[0]);
}

#[test]
fn a_dose_of_about_a_turn_is_not_taken_for_an_angle() {
    let t = times(120, 0.1);
    let c = Vec::from_iter(t.iter().map(|t| 6.2 * (-1.5 * (t % 4.0)).exp()));
    let solution =
        Dynamics::new().formula("c", "-k*c").run(&Record::new(("t", t), [("c", c)]).unwrap());
    assert_eq!(solution.unwrap().states[0].turn, None);
}
