//! Formulas in the past of a series, and their forecasts.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use symdistill::series::Sequence;
use symdistill::{Dataset, Expr, Model, Rng, Search, Table, Template};

/// `next` gets the last two values, the latest first, and a standard normal.
fn series(rows: usize, seed: u64, next: impl Fn([f64; 2], f64) -> f64) -> Vec<f64> {
    let (mut rng, mut last) = (Rng::seed_from_u64(seed), [0.2, 0.1]);
    let step = |_| {
        last = [next(last, rng.sample(StandardNormal)), last[0]];
        last[0]
    };
    Vec::from_iter((0..50 + rows).map(step)).split_off(50)
}

fn lagged(y: &[f64], lags: usize) -> Dataset {
    let table = Table::new([("y", y)]).unwrap();
    Sequence::new(&table, None, None).unwrap().dataset(&table, &["y"], lags).unwrap()
}

fn autoregression([a, b]: [f64; 2], z: f64) -> f64 {
    3.0 + 1.2 * a - 0.5 * b + z
}

#[test]
fn lag_and_diff_shift_every_column_within_them() {
    let names = ["x", "lag(x, 1)", "lag(x, 2)", "lag(x, 3)"];
    let text = |text| Expr::parse(text, &names).map(|expr| expr.text(&names));
    assert_eq!(text("diff(lag(log(x), 2))").unwrap(), "log(lag(x, 2)) - log(lag(x, 3))");
    assert_eq!(text("diff(diff(x))").unwrap(), "x - lag(x, 1) - (lag(x, 1) - lag(x, 2))");
    assert!(text("lag(x, 4)").is_err() && text("lag(x, 1.5)").is_err() && text("lag(x").is_err());
}

#[test]
fn the_maps_of_henon_and_ricker_are_found() {
    let henon: fn([f64; 2], f64) -> f64 = |[a, b], z| 1.0 - 1.4 * a * a + 0.3 * b + 0.002 * z;
    let ricker: fn([f64; 2], f64) -> f64 =
        |[a, _], z| a * (2.8 * (1.0 - a)).exp() * (1.0 + 0.003 * z);
    for map in [henon, ricker] {
        let model =
            Search::new().max_rounds(5).run(&lagged(&series(200, 0, map), 3)).unwrap().model;
        let (found, far) = (model.equation(), [-1.5, 3.0, 7.0]);
        assert!(
            (found.expr().evaluate(&far) / map([far[0], far[1]], 0.0) - 1.0).abs() < 0.02,
            "{found}"
        );
    }
}

#[test]
fn an_autoregression_has_its_two_lags_and_no_drift() {
    let model =
        Search::new().max_rounds(3).run(&lagged(&series(200, 0, autoregression), 3)).unwrap().model;
    assert_eq!(Vec::from_iter(model.equation().used_inputs()), ["lag(y, 1)", "lag(y, 2)"]);
    assert_eq!(model.fronts()[0].chosen().noise.unwrap().correlation, None);
}

#[test]
fn a_band_ten_steps_ahead_widens_and_holds_its_share() {
    let search = Search::new().template(Template::new("c + a*lag(y) + b*lag(y, 2)"));
    let mut held = 0;
    for seed in 0..100 {
        let y = series(210, seed, autoregression);
        let model = search.run(&lagged(&y[..200], 2)).unwrap().model;
        let model = Model::from_json(&model.to_json()).unwrap();
        let next = Table::new([("y", [&y[198..200], &[f64::NAN; 10]].concat())]).unwrap();
        let bands = model.intervals(&next, 0.95).unwrap().remove(0).split_off(2);
        held +=
            bands.iter().zip(&y[200..]).filter(|([low, high], y)| (low..high).contains(y)).count();
        // In the long run this process has 1.92 times the deviation of its steps.
        let [first, last] = [bands[0], bands[9]].map(|[low, high]| high - low);
        assert!((1.5..2.6).contains(&(last / first)), "{first} {last}");
    }
    assert!((920..=980).contains(&held), "{held}");
}
