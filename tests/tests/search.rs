//! What a search promises whatever the law: its pick, its losses, its stops and its repeatability.

use std::sync::Arc;
use std::time::Duration;

use integration_tests::{Rows, assert_near, mean_loss, members};
use symdistill::config::Move;
use symdistill::init::{Full, Grow, RampedHalfAndHalf};
use symdistill::{
    Cancel, Dataset, Grammar, Initialization, Outcome, Progress, Search, SquaredError, Stop,
};

fn noisy() -> Dataset {
    Rows::random("2*a*sin(b) + c", vec![-3.0..3.0; 5], 400).noisy(0.2).data()
}

#[track_caller]
fn assert_losses_are_those_of_predict(outcome: &Outcome, data: &Dataset) {
    for member in members(outcome) {
        assert_near(member.loss, mean_loss(&member.equation, data, &SquaredError, |y| y), 1e-9);
    }
    assert!(members(outcome).is_sorted_by(|a, b| a.complexity < b.complexity && a.loss > b.loss));
}

#[test]
fn the_front_is_the_same_on_any_number_of_threads() {
    let run = |threads, seed| {
        Search::new().max_rounds(6).threads(threads).seed(seed).run(&noisy()).unwrap()
    };
    let one = run(1, 7);
    assert_eq!((one.stop, one.rounds), (Stop::Rounds, 6));
    assert_eq!(one.model, run(2, 7).model);
    assert_eq!(one.model, run(8, 7).model);
    assert_ne!(one.model, run(2, 8).model);
    assert_losses_are_those_of_predict(&one, &noisy());
}

#[test]
fn the_pick_is_the_law_without_the_inputs_that_do_not_matter() {
    let outcome = Search::new().max_rounds(10).run(&noisy()).unwrap();
    assert_eq!(outcome.model.equation().to_string(), "2*a*sin(b) + c");
}

#[test]
fn on_pure_noise_the_pick_is_a_constant() {
    for rows in [30, 300] {
        let data = Rows::random("5.3", vec![-3.0..3.0; 3], rows).noisy(1.0).data();
        let outcome = Search::new().max_rounds(15).run(&data).unwrap();
        assert_eq!(
            outcome.model.equation().used_inputs().count(),
            0,
            "{}",
            outcome.model.equation()
        );
    }
}

#[test]
fn a_constant_target_gives_the_constant() {
    for constant in ["0", "3", "-0.123456789", "6.02e23"] {
        let outcome = Search::new().run(&Rows::curve(constant, 0.0..1.0, 7).data()).unwrap();
        assert_eq!(
            (outcome.stop, outcome.model.equation().to_string()),
            (Stop::Exact, constant.into())
        );
    }
}

#[test]
fn listed_losses_are_over_all_rows_of_a_large_table() {
    let data = Rows::curve("4000*a", 0.0..1.0, 50_000).noisy(1.0).data();
    let outcome = Search::new().max_rounds(3).run(&data).unwrap();
    assert_losses_are_those_of_predict(&outcome, &data);
    assert_near(outcome.model.fronts()[0].chosen().loss, 1.0, 0.02);
}

#[test]
fn a_row_that_sampling_skips_is_still_in_the_loss() {
    for stray in [17, 5000, 9999] {
        let mut rows = Rows::curve("a", 0.0..1.0, 10_000);
        rows.target[stray] += 1000.0;
        let outcome = Search::new().max_rounds(2).run(&rows.data()).unwrap();
        assert_eq!(outcome.stop, Stop::Rounds);
        assert_losses_are_those_of_predict(&outcome, &rows.data());
        assert_near(outcome.model.fronts()[0].chosen().loss, 100.0, 0.01);
    }
}

#[test]
fn without_a_budget_it_stalls_and_repeats() {
    let data = Rows::curve("1.7*a", 0.0..5.0, 20).noisy(0.3).data();
    let [first, second] = [1, 2].map(|threads| Search::new().threads(threads).run(&data).unwrap());
    assert_eq!(first.stop, Stop::Stalled);
    assert_eq!((first.rounds, first.model), (second.rounds, second.model));
}

#[test]
fn a_cancelled_search_returns_its_front_and_the_next_one_works() {
    let (cancel, mut seen) = (Cancel::new(), Vec::new());
    let mut observer = |progress: &Progress| {
        seen.push((progress.rounds, progress.best[0].loss));
        if progress.rounds == 2 {
            cancel.cancel();
        }
    };
    let outcome =
        Search::new().cancel(cancel.clone()).run_observed(&noisy(), &mut observer).unwrap();
    assert_eq!((outcome.stop, outcome.rounds), (Stop::Cancelled, 2));
    assert_eq!(seen.iter().map(|(rounds, _)| *rounds).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(seen[2].1, outcome.model.fronts()[0].chosen().loss);
    assert_eq!(Search::new().max_rounds(1).run(&noisy()).unwrap().stop, Stop::Rounds);
}

#[test]
fn a_time_limit_does_not_wait_for_the_round() {
    for limit in [0, 100] {
        let search = Search::new().generations(usize::MAX).max_time(Duration::from_millis(limit));
        let outcome = search.run(&noisy()).unwrap();
        assert_eq!((outcome.stop, outcome.rounds), (Stop::Time, 0));
        assert_losses_are_those_of_predict(&outcome, &noisy());
    }
}

#[test]
fn each_target_gets_a_front() {
    let a = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let data =
        Dataset::new([("a", a)], [("twice", a.map(|a| 2.0 * a)), ("root", a.map(f64::sqrt))])
            .unwrap();
    let model = Search::new().run(&data).unwrap().model;
    let fronts = model
        .fronts()
        .iter()
        .map(|front| format!("{} = {}", front.target(), front.chosen().equation));
    assert_eq!(fronts.collect::<Vec<_>>(), ["twice = 2*a", "root = sqrt(a)"]);
}

#[test]
fn evolution_alone_recovers_a_law_from_each_kind_of_random_tree() {
    let x = (0..25).map(|i| -5.0 + 10.0 * f64::from(i) / 24.0).collect();
    let data = Rows::on("2.5382*a*cos(a) + a^2 - 0.5", vec![x]).data();
    let starts: [Arc<dyn Initialization>; 3] = [
        Arc::new(Grow { depth: 1..=1 }),
        Arc::new(Full { depth: 2..=2 }),
        Arc::new(RampedHalfAndHalf::default()),
    ];
    for start in starts {
        let outcome = Search::new().initializations([start]).max_rounds(30).run(&data).unwrap();
        assert_eq!(outcome.model.equation().to_string(), "a*(a + 2.5382*cos(a)) - 1/2");
    }
}

#[test]
fn the_classic_moves_suffice_for_a_small_law() {
    let classic = [Move::Crossover, Move::Subtree, Move::Hoist, Move::Point];
    let search = Move::ALL
        .into_iter()
        .fold(Search::new(), |search, of| search.weight(of, f64::from(classic.contains(&of))));
    let data = Rows::random("a*b + sin(a)", [-3.0..3.0, -3.0..3.0], 60).data();
    let outcome =
        search.initializations([Arc::new(Grow::default()) as _]).max_rounds(60).run(&data).unwrap();
    assert_eq!(outcome.model.equation().to_string(), "a*b + sin(a)");
}

#[test]
fn a_row_that_sampling_skips_still_bounds_the_domain() {
    let mut rows = Rows::curve("sqrt(a)", 0.5..9.0, 50_000);
    (rows.inputs[0][777], rows.target[777]) = (-1.0, 1.0);
    let outcome = Search::new().max_rounds(8).run(&rows.data()).unwrap();
    assert_losses_are_those_of_predict(&outcome, &rows.data());
    assert!(outcome.model.fronts()[0].chosen().loss < 1e-4);
}

#[test]
fn the_pick_has_no_pole_beside_a_stray_row() {
    let mut rows = Rows::curve("3*a", 0.0..9.0, 200).noisy(0.1);
    rows.target[50] += 60.0;
    let grammar = Grammar::named(["+", "-", "*", "/"]).unwrap();
    let model = Search::new().grammar(grammar).max_rounds(30).run(&rows.data()).unwrap().model;
    let near = (-1000..=1000).map(|step| rows.inputs[0][50] + 1e-5 * f64::from(step));
    assert!(
        near.map(|a| model.equation().expr().evaluate(&[a])).all(|y| y.abs() < 150.0),
        "{}",
        model.equation()
    );
}

#[test]
fn whole_numbers_are_not_taken_to_be_rounded() {
    let data = Rows::on("a^3 + 1", vec![(1..=100).map(f64::from).collect()]).data();
    assert_eq!(Search::new().run(&data).unwrap().model.equation().to_string(), "a^3 + 1");
}

#[test]
fn a_small_noisy_table_gives_its_least_squares_line() {
    let y = [2.0, 2.0, 2.5, 2.6, 3.2, 3.3, 3.7, 4.1];
    let data = Dataset::new([("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])], [("y", y)]).unwrap();
    let outcome = Search::new()
        .grammar(Grammar::named(["+", "*"]).unwrap())
        .max_rounds(5)
        .run(&data)
        .unwrap();
    assert_eq!(outcome.model.equation().rounded(3).to_string(), "0.312*x + 1.52");
    assert_near(members(&outcome)[0].equation.expr().evaluate(&[]), 2.925, 1e-12);
}

#[test]
fn noisy_growth_over_the_years_is_an_exponential() {
    let years = (1990..=2020).map(f64::from).collect();
    let data = Rows::on("67.4*exp(0.08*(a - 2000))", vec![years]).noisy(0.5).data();
    let model = Search::new().max_rounds(15).run(&data).unwrap().model;
    assert_near(model.equation().expr().evaluate(&[2050.0]), 3679.9, 0.02);
}
