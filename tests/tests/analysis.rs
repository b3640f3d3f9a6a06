//! What a paper says of a fit: intervals by profile, quantities, rivals, limits and populations.

use integration_tests::{Rows, assert_near};
use rand::{RngExt, SeedableRng};
use symdistill::*;

register!(curve: "inverse_square = strength/x^2");

fn gaussian(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random_range(-0.5..0.5)).sum()
}

fn fit(formula: &str, data: &Dataset) -> Front {
    Search::new().template(Template::new(formula)).run(data).unwrap().model.fronts()[0].clone()
}

/// Of a curve at these places, with noise of this size.
fn table(x: &[f64], law: impl Fn(usize, f64) -> f64, noise: f64, rng: &mut Rng) -> Dataset {
    let y = x.iter().enumerate().map(|(row, &x)| law(row, x) + noise * gaussian(rng));
    Dataset::new([("x", x)], [("y", Vec::from_iter(y))]).unwrap()
}

fn places(count: u32, step: f64) -> Vec<f64> {
    (0..count).map(|place| f64::from(place) * step).collect()
}

/// The share of 300 simulated tables whose interval holds the truth.
#[track_caller]
fn assert_covers(truth: f64, interval: impl Fn(&mut Rng) -> [f64; 2]) {
    let holds = |&seed: &u64| {
        let [low, high] = interval(&mut Rng::seed_from_u64(seed));
        low <= truth && truth <= high
    };
    let share = (0..300).filter(holds).count() as f64 / 300.0;
    assert!((0.92..=0.98).contains(&share), "{share}");
}

#[test]
fn the_interval_of_a_half_life_holds() {
    assert_covers(2f64.ln() / 0.3, |rng| {
        let data = table(&places(12, 1.0), |_, x| 10.0 * (-0.3 * x).exp(), 0.6, rng);
        let half_life = fit("A*exp(-k*x)", &data).chosen().quantity("half_life", "log(2)/k");
        half_life.unwrap().interval.unwrap()
    });
}

#[test]
fn the_interval_of_a_ratio_between_groups_holds() {
    let (x, labels) =
        ([0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0].repeat(2), [["a"; 8], ["b"; 8]].concat());
    assert_covers(0.4, |rng| {
        let data = table(&x, |row, x| 10.0 * x / ([2.0, 5.0][row / 8] + x), 0.3, rng);
        let front = fit("V*x/(K[g] + x)", &data.with_category("g", &labels).unwrap());
        front.chosen().quantity("ratio", "K[a]/K[b]").unwrap().interval.unwrap()
    });
}

#[test]
fn the_interval_of_an_inverted_dose_holds() {
    let law = |_, x: f64| 10.0 * x / (3.0 + x);
    assert_covers(2.0, |rng| {
        let front = fit("michaelis_menten", &table(&places(14, 0.75), law, 0.2, rng));
        let unknown = Table::new([("y", [law(0, 2.0) + 0.2 * gaussian(rng)])]).unwrap();
        front.solution_intervals("x", &unknown, 0.95).unwrap()[0]
    });
}

#[test]
fn a_curve_is_solved_only_where_it_has_one_solution() {
    let front = fit(
        "a*(x - b)^2",
        &table(&places(11, 1.0), |_, x| 2.0 * (x - 2.0).powi(2), 0.0, &mut Rng::seed_from_u64(0)),
    );
    let targets = Table::new([("y", [50.0, 2.0, -1.0, f64::NAN])]).unwrap();
    let solutions = front.solve("x", &targets).unwrap();
    assert_near(solutions[0], 7.0, 1e-9);
    assert!(solutions[1..].iter().all(|solution| solution.is_nan()), "{solutions:?}");
    assert!(front.solve("z", &targets).is_err());
}

#[test]
fn a_half_life_has_no_end_where_the_rate_may_be_zero() {
    let data = Dataset::new([("x", places(5, 1.0))], [("y", [10.0, 9.0, 10.5, 9.5, 9.2])]).unwrap();
    let member = fit("A*exp(-k*x)", &data).chosen().clone();
    assert!(member.constant("k").unwrap().interval.unwrap()[0] < 0.0);
    assert_eq!(member.quantity("half_life", "log(2)/k").unwrap().interval.unwrap()[1], f64::MAX);
    assert!(member.quantity("typo", "1/K").unwrap_err().to_string().contains("no constant \"K\""));
}

#[test]
fn kinds_of_inhibition_are_told_apart() {
    let kinds = [
        ("competitive", "V*a/(K*(1 + b/Ki) + a)"),
        ("non-competitive", "V*a/((K + a)*(1 + b/Ki))"),
        ("uncompetitive", "V*a/(K + a*(1 + b/Ki))"),
    ];
    let inputs =
        vec![[0.5, 1.0, 2.0, 4.0, 8.0, 16.0].repeat(3), [[0.0; 6], [1.0; 6], [4.0; 6]].concat()];
    for (truth, formula) in kinds {
        let law = formula.replace("Ki", "1.5").replace('K', "2.0").replace('V', "10.0");
        let is_right = |&seed: &u64| {
            let rng = &mut Rng::seed_from_u64(seed);
            let data = Rows::on(&law, inputs.clone()).drawn(|y, _| y + 0.25 * gaussian(rng)).data();
            let rivals = kinds.map(|(name, formula)| (name, Template::new(formula)));
            let rivals = Search::new().compare(&data, "y", rivals).unwrap();
            assert_near(rivals.iter().map(|rival| rival.weight).sum(), 1.0, 1e-12);
            rivals.iter().any(|rival| rival.name == truth && rival.weight > 0.5)
        };
        assert!((0..10).filter(is_right).count() >= 9, "{truth}");
    }
}

/// The values are from NumPy's `polyfit` and SciPy's `f.sf`.
#[test]
fn nested_rivals_get_the_textbook_f_test_and_aicc() {
    let y = [1.1, 1.9, 3.4, 4.1, 5.9, 7.0, 9.1, 10.6];
    let data = Dataset::new([("x", places(8, 1.0))], [("y", y)]).unwrap();
    let rivals = ["line", "quadratic", "exponential"].map(|name| (name, Template::new(name)));
    let search = Search::new().loss(std::sync::Arc::new(SquaredError));
    let [line, quadratic, exponential] = &search.compare(&data, "y", rivals).unwrap()[..] else {
        panic!()
    };
    let (smaller, test) = quadratic.nested.clone().unwrap();
    assert_eq!((smaller.as_str(), test.degrees), ("line", [1.0, 5.0]));
    assert_near(test.f, 13.73019, 1e-4);
    assert_near(test.p, 0.0139208, 1e-4);
    assert_near(line.aicc.unwrap(), -3.78951, 1e-4);
    assert!(line.nested.is_none() && exponential.nested.is_none());
}

#[test]
fn limits_leave_the_mean_rate_within_a_hundredth() {
    let x = [0.5, 1.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 16.0, 24.0].map(|x| [x; 6]).concat();
    let rate = |seed: u64| {
        let rng = &mut Rng::seed_from_u64(seed);
        let y = Vec::from_iter(x.iter().map(|x| 11.0 * (0.35 * gaussian(rng) - 0.3 * x).exp()));
        let limits = Vec::from_iter(y.iter().map(|y| (*y < 0.5).then_some(Limit::Below)));
        let shown = Vec::from_iter(y.iter().map(|y| y.max(0.5)));
        let data = Dataset::new([("x", &x)], [("y", shown)]).unwrap().with_limits(&limits).unwrap();
        fit("A*exp(-k*x)", &data).chosen().constant("k").unwrap().clone()
    };
    let rates = Vec::from_iter((0..100).map(rate));
    let mean = statistics::mean(rates.iter().map(|rate| rate.value));
    let holds = |[low, high]: &[f64; 2]| (*low..*high).contains(&0.3);
    let covered = rates.iter().filter_map(|rate| rate.interval).filter(holds).count();
    assert!((mean / 0.3 - 1.0).abs() < 0.01 && covered >= 88, "{mean}, {covered}");
}

#[test]
fn a_search_looks_past_a_ceiling() {
    let rows = Rows::curve("2.3*a", 0.0..10.0, 80).noisy(0.3);
    let limits = Vec::from_iter(rows.target.iter().map(|y| (*y > 15.0).then_some(Limit::Above)));
    let data = rows.drawn(|y, _| y.min(15.0)).data().with_limits(&limits).unwrap();
    let model = Search::new().max_rounds(3).run(&data).unwrap().model;
    assert_near(model.equation().expr().evaluate(&[10.0]), 23.0, 0.02);
}

#[test]
fn noisy_doses_in_molar_units_are_seen_to_follow_hills_curve() {
    let doses =
        Vec::from_iter((0..36).map(|row| 10f64.powf(-9.0 + f64::from(row / 3) * 5.0 / 11.0)));
    let is_hill = |&seed: &u64| {
        let law = |_, x: f64| 96.0 / (1.0 + (4.1e-7 / x).powf(1.34));
        let (data, search) =
            (table(&doses, law, 2.0, &mut Rng::seed_from_u64(seed)), Search::new().max_rounds(3));
        let model = search.run(&data).unwrap().model;
        let curve = search.standard_curve(&data, &model.fronts()[0]).unwrap();
        let is_near = |(name, truth): (&str, f64)| {
            let Some(Constant { value, error: Some(error), interval: Some(_), .. }) =
                curve.member.constant(name)
            else {
                return false;
            };
            (value - truth).abs() < 4.0 * error
        };
        curve.name == "hill"
            && [("plateau", 96.0), ("EC50", 4.1e-7), ("slope", 1.34)].into_iter().all(is_near)
    };
    let missed = Vec::from_iter((0..10).filter(|seed| !is_hill(seed)));
    // With three doses on the slope, `association` now and then fits as well with one constant fewer.
    assert!(missed.len() <= 2, "{missed:?}");
}

#[test]
fn a_curve_of_your_own_is_fitted_and_recognised_by_name() {
    let data = Rows::curve("7.3/a^2", 1.0..5.0, 40).noisy(0.02).data();
    assert_near(
        fit("inverse_square", &data).chosen().constant("strength").unwrap().value,
        7.3,
        0.01,
    );
    let search = Search::new().max_rounds(3);
    let curve =
        search.standard_curve(&data, &search.run(&data).unwrap().model.fronts()[0]).unwrap();
    assert_eq!((curve.name, curve.is_the_pick), ("inverse_square", true));
}

#[test]
fn a_new_label_gets_the_mean_of_the_groups_and_their_spread() {
    let slopes = [1.0, 2.0, 3.0, 4.0, 5.0];
    let data = table(
        &places(6, 1.0).repeat(5),
        |row, x| slopes[row / 6] * x,
        1e-3,
        &mut Rng::seed_from_u64(0),
    );
    let labels = ["a", "b", "c", "d", "e"].map(|label| [label; 6]).concat();
    let front = fit("m[g]*x", &data.with_category("g", &labels).unwrap());
    let population = &front.chosen().populations()[0];
    assert_near(population.mean, 3.0, 1e-3);
    assert_near(population.spread, 2.5f64.sqrt(), 1e-3);

    let rows = Table::new([("x", [2.0; 3])]).unwrap().with_labels("g", &["b", "new", ""]).unwrap();
    let values = front.predict(&rows).unwrap();
    assert!((values[0] - 4.0).abs() < 0.01 && (values[1] - 6.0).abs() < 0.01 && values[2].is_nan());
    // Student's t for 4 degrees of freedom is 2.776, and one more draw has the variance 10·(1 + 1/5).
    assert_near(front.intervals(&rows, 0.95).unwrap()[1][1], 6.0 + 2.7764 * 12f64.sqrt(), 1e-3);
}

#[test]
fn swapped_rates_are_listed_and_a_start_chooses_between_them() {
    let law = |_, x: f64| 9.0 * 1.5 / 1.3 * ((-0.2 * x).exp() - (-1.5 * x).exp());
    let data = table(&places(20, 0.6), law, 0.05, &mut Rng::seed_from_u64(0));
    for (start, other) in [(1.5, 0.2), (0.2, 1.5)] {
        let template = Template::new("C*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))");
        let search = Search::new().template(template.start("ka", start).start("ke", other));
        let member = search.run(&data).unwrap().model.fronts()[0].chosen().clone();
        let [swapped] = &search.other_minima(&data, &member)[..] else { panic!() };
        assert_near(member.constant("ka").unwrap().value, start, 0.1);
        assert_near(swapped.constant("ka").unwrap().value, other, 0.1);
    }
}

#[test]
fn a_floor_that_hides_half_the_rows_does_not_pass_for_growing_noise() {
    let x = places(60, 10.0 / 60.0);
    let slope = |seed: u64| {
        let rng = &mut Rng::seed_from_u64(seed);
        let y = Vec::from_iter(x.iter().map(|x| x + 2.0 * gaussian(rng)));
        let limits = Vec::from_iter(y.iter().map(|y| (*y < 5.0).then_some(Limit::Below)));
        let shown = Vec::from_iter(y.iter().map(|y| y.max(5.0)));
        let data = Dataset::new([("x", &x)], [("y", shown)]).unwrap().with_limits(&limits).unwrap();
        fit("line", &data).chosen().constant("slope").unwrap().clone()
    };
    let slopes = Vec::from_iter((0..100).map(slope));
    let mean = statistics::mean(slopes.iter().map(|slope| slope.value));
    let covered = slopes
        .iter()
        .filter_map(|slope| slope.interval)
        .filter(|ends| ends[0] < 1.0 && 1.0 < ends[1])
        .count();
    assert!((mean - 1.0).abs() < 0.05 && covered >= 85, "{mean}, {covered}");
}

#[test]
fn a_constant_that_is_held_is_as_a_number_in_the_formula() {
    let data = table(
        &places(12, 1.0),
        |_, x| 9.0 * (-0.3 * x).exp() + 1.0,
        0.1,
        &mut Rng::seed_from_u64(0),
    );
    let search = Search::new().template(Template::new("decay").bounds("baseline", 1.0..=1.0));
    let (held, written) =
        (search.run(&data).unwrap().model.fronts()[0].clone(), fit("A*exp(-k*x) + 1", &data));
    assert_eq!(held.goodness(&data).unwrap().degrees_of_freedom, 10);
    let [found, expected] = [(held, "A + baseline"), (written, "A + 1")]
        .map(|(front, formula)| front.chosen().quantity("top", formula).unwrap().interval.unwrap());
    (0..2).for_each(|end| assert_near(found[end], expected[end], 1e-3));
}

#[test]
fn a_quantity_may_have_its_least_value_inside_the_ellipsoid() {
    let data = Dataset::new([("x", places(5, 1.0))], [("y", [10.0, 9.0, 10.5, 9.5, 9.2])]).unwrap();
    let size = fit("line", &data).chosen().quantity("size", "abs(slope)*intercept").unwrap();
    assert!((0.0..0.1).contains(&size.interval.unwrap()[0]), "{size:?}");
}
