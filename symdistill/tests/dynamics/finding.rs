//! The search for a system.

use symdistill::dynamics::{Dynamics, DynamicsError, Record, System};
use symdistill::{Grammar, Model, Pick, Search, SparseRegression, Stop, Unary};

use crate::lab::{assert_rates, noisy, path, predators, rounds, times};

const PREDATORS: [&str; 2] = ["1.3*x - 0.6*x*y", "0.4*x*y - 0.9*y"];

#[test]
fn noisy_rows_give_the_law_and_their_noise_on_any_number_of_threads() {
    let record = predators(&times(80, 0.2), 0);
    let [one, two] = [1, 2].map(|threads| {
        Dynamics::new().search(Search::new().max_rounds(1).threads(threads)).run(&record).unwrap()
    });
    assert_rates(&one, &PREDATORS, 0.02);
    assert_eq!(one.outcome.model, two.outcome.model);
    for state in &one.states {
        assert!((state.noise.deviation(3.0) / 0.06 - 1.0).abs() < 0.25, "{state:?}");
        assert!(state.drift == 0.0 && state.noise.power > 0.0 && state.r_squared > 0.99);
    }
    let saved = Model::from_json(&one.outcome.model.to_json()).unwrap();
    assert_eq!(System::of(&saved).unwrap(), one.system);
}

#[test]
fn uneven_unsorted_times_with_gaps_and_a_typo_give_it_too() {
    let times = Vec::from_iter(times(90, 0.2).iter().map(|t| 1.7e9 + t + 0.08 * (9.0 * t).sin()));
    let whole = predators(&times, 1);
    let [t, mut x, mut y] = ["t", "x", "y"]
        .map(|name| Vec::from_iter((0..90).map(|row| whole.column(name).unwrap()[row * 7 % 90])));
    x.iter_mut().step_by(3).chain(y.iter_mut().step_by(4)).for_each(|value| *value = f64::NAN);
    x[20] *= 10.0;
    let solution = rounds(0).run(&Record::new(("t", t), [("x", x), ("y", y)]).unwrap()).unwrap();
    assert_rates(&solution, &PREDATORS, 0.03);
    assert_eq!(solution.states[0].stray_rows, [20]);
}

#[test]
fn chaos_with_five_percent_of_noise_gives_all_seven_terms_and_no_others() {
    let (t, lorenz) =
        (times(2000, 0.01), ["10.0*y - 10.0*x", "28.0*x - 1.0*y - 1.0*x*z", "1.0*x*y - 2.667*z"]);
    let rates =
        |_, [x, y, z]: [f64; 3]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
    let states = path(rates, [-8.0, 8.0, 27.0], &t).into_iter().zip(0..);
    let states = states.map(|(own, seed)| noisy(&own, seed, |_| 0.43));
    let record = Record::new(("t", t), ["x", "y", "z"].into_iter().zip(states)).unwrap();
    let solution = rounds(0).sparse(SparseRegression::new().degree(2)).run(&record).unwrap();
    assert_rates(&solution, &lorenz, 0.01);
    assert!(solution.states.iter().all(|own| (own.typical_error / 0.43 - 1.0).abs() < 0.1));
}

#[test]
fn positions_alone_give_the_acceleration() {
    let t = times(150, 0.1);
    let [x, _] = path(|_, [x, v]| [v, -3.7 * x.sin() - 0.3 * v], [2.5, 0.0], &t);
    let record = Record::new(("t", t), [("x", noisy(&x, 0, |_| 0.02))]).unwrap();
    let solution = rounds(0).order(2).run(&record).unwrap();
    assert_eq!(solution.outcome.model.equation().target(), "d2x/dt2");
    assert_rates(&solution, &["-3.7*sin(x) - 0.3*x_dot"], 0.02);
}

#[test]
fn runs_share_a_system_that_an_input_drives() {
    let (t, inflow) = (times(50, 0.2), |t: f64| 1.0 + (1.7 * t).sin() * (0.4 * t).cos());
    let level = |start| path(|t, [h]| [1.6 * inflow(t) - 0.7 * h], [start], &t)[0].clone();
    let levels = noisy(&[level(0.0), level(6.0)].concat(), 0, |_| 0.02);
    let record = Record::new(("t", t.repeat(2)), [("h", levels)]).unwrap();
    let record =
        record.with_input("u", Vec::from_iter(t.repeat(2).into_iter().map(inflow))).unwrap();
    let record =
        record.with_runs((0..100).map(|row| if row < 50 { "low" } else { "high" })).unwrap();
    let solution = rounds(0).run(&record).unwrap();
    assert_rates(&solution, &["1.6*u - 0.7*h"], 0.02);
    let high = &solution.trajectories[1];
    assert!(high.run.as_deref() == Some("high") && (high.states.row(0)[1] - 6.0).abs() < 0.05);
}

#[test]
fn clean_rows_give_a_saturation_exactly() {
    let t = times(60, 0.2);
    let [s] = path(|_, [s]| [0.3 - 1.9 * s / (7.3 + s)], [15.0], &t);
    let solution = rounds(4).run(&Record::new(("t", t), [("s", s)]).unwrap()).unwrap();
    assert_eq!(solution.outcome.stop, Stop::Exact);
    assert_rates(&solution, &["0.3 - 1.9*s/(7.3 + s)"], 1e-4);
}

#[test]
fn the_grammar_the_units_and_the_pick_are_obeyed() {
    let t = times(60, 0.1);
    let [x] = path(|_, [x]| [0.3 - 1.4 * x.sin()], [3.0 - 0.3], &t);
    let record = Record::new(("t", t), [("x", noisy(&x, 0, |_| 0.002))]).unwrap();
    let has_sine = |dynamics: Dynamics| {
        let model = dynamics.run(&record).unwrap().outcome.model;
        model.equation().expr().operators().any(|op| *op == Unary::Sin.into())
    };
    let plain = Search::new().max_rounds(0).grammar(Grammar::named(["+", "-", "*"]).unwrap());
    assert!(has_sine(rounds(0)) && !has_sine(Dynamics::new().search(plain)));
    assert!(rounds(0).pick(Pick::AtMost(3)).run(&record).unwrap().likeliest[0].complexity <= 3);

    let units =
        [("t", "s"), ("x", "kg"), ("y", "m")].map(|(name, own)| (name, own.parse().unwrap()));
    let with_unit = |record: Record, (name, unit)| record.with_unit(name, unit).unwrap();
    let record = units.into_iter().fold(predators(&times(80, 0.2), 0), with_unit);
    let constants = &rounds(0).run(&record).unwrap().likeliest[0].rates[0].constants;
    let mut units = Vec::from_iter(constants.iter().map(|own| own.unit.as_deref().unwrap()));
    units.sort_unstable();
    assert_eq!(units, ["1/(m*s)", "1/s"]);
}

#[test]
fn the_pick_does_not_blow_up_where_the_closest_rates_would() {
    // The rows climb as x' = x² does, and are knocked back just before that blows up.
    let t = times(120, 0.05);
    let x = Vec::from_iter(t.iter().map(|t| 1.0 / (2.2 - t % 2.0)));
    let solution =
        rounds(0).guess("x", "a*x^2").run(&Record::new(("t", &t[..]), [("x", x)]).unwrap());
    let solution = solution.unwrap();
    let start = solution.trajectories[0].states.row(0)[1];
    assert!(solution.system.simulate([("x", start)], &t).is_ok());
}

#[test]
fn a_bad_record_names_its_fault() {
    let fault = |t: &[f64], runs: &str| {
        let record = Record::new(("t", t), [("x", vec![1.0; t.len()])]).unwrap();
        rounds(0).run(&record.with_runs(runs.split(' ')).unwrap()).unwrap_err()
    };
    let short = fault(&[0.0, 1.0, 2.0, 0.0, 1.0], "a a a b b");
    assert!(matches!(short, DynamicsError::ShortRun { run: Some(run), rows: 2, .. } if run == "b"));
}

#[test]
fn rows_at_one_time_are_replicates_unless_they_are_two_trajectories() {
    let t = Vec::from_iter(times(20, 0.25).into_iter().flat_map(|t| [t, t]));
    let rate = |second_start: f64| {
        let value = |(row, t): (usize, &f64)| {
            [3.0, second_start][row % 2] * (-0.7 * t).exp() + 0.02 * (row.pow(3) as f64).sin()
        };
        let record =
            Record::new(("t", &t[..]), [("x", Vec::from_iter(t.iter().enumerate().map(value)))]);
        let solution = rounds(0).formula("x", "-k*x").run(&record.unwrap())?;
        Ok(solution.outcome.model.fronts()[0].chosen().constants[0].value)
    };
    assert!((rate(3.0).unwrap() - 0.7).abs() < 0.01);
    assert!(matches!(rate(4.0), Err(DynamicsError::RepeatedTime { rows: [0, 1], .. })));
}
