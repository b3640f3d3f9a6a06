//! Simulations, against closed forms and published values.

use symdistill::dynamics::{Breakdown, DynamicsError, System};
use symdistill::{Equation, Table};

fn system(rates: &[(&str, &str)], names: &[&str]) -> System {
    let rates = rates.iter().map(|(target, text)| Equation::parse(target, text, names).unwrap());
    System::new(&Vec::from_iter(rates)).unwrap()
}

#[test]
fn robertsons_stiff_reactions_reach_the_reference_values() {
    let rates = [
        ("da/dt", "-0.04*a + 1e4*b*c"),
        ("db/dt", "0.04*a - 1e4*b*c - 3e7*b^2"),
        ("dc/dt", "3e7*b^2"),
    ];
    let start = [("a", 1.0), ("b", 0.0), ("c", 0.0)];
    let path = system(&rates, &["a", "b", "c"]).simulate(start, &[0.0, 40.0, 1e11]).unwrap();
    // From SciPy's Radau, with a relative tolerance of 1e-12.
    for (row, state, expected) in
        [(1, 1, 0.715_827_07), (1, 2, 9.185_534_8e-6), (2, 1, 2.083_340_1e-8)]
    {
        assert!((path.row(row)[state] / expected - 1.0).abs() < 1e-6, "{:?}", path.row(row));
    }
}

#[test]
fn it_goes_backwards_and_on_any_scale() {
    let decay = system(&[("dn/dt", "-1e-5*n")], &["n"]);
    for size in [1e-20, 1.0, 1e20] {
        let path = decay.simulate([("n", size)], &[1.7e9, 1.7e9 - 1e5, 1.7e9 - 3e5]).unwrap();
        assert!((path.column("n").unwrap()[2] / (size * 3f64.exp()) - 1.0).abs() < 1e-8);
    }
}

#[test]
fn a_blow_up_says_when_and_keeps_the_rows_before() {
    let halt = |rate: &str| match system(&[("dx/dt", rate)], &["x"])
        .simulate([("x", 0.25)], &[0.0, 0.5, 9.0])
    {
        Err(DynamicsError::BlowUp { breakdown, time, so_far, .. }) => {
            (breakdown, time, so_far.rows())
        }
        other => panic!("{other:?}"),
    };
    for (rate, breakdown, time) in
        [("x^2", Breakdown::Unbounded, 4.0), ("-1/(32*x)", Breakdown::Undefined, 1.0)]
    {
        let found = halt(rate);
        assert!(found.0 == breakdown && (found.1 - time).abs() < 1e-4 && found.2 == 2, "{found:?}");
    }
    assert_eq!(halt("log(-x)"), (Breakdown::Undefined, 0.0, 1));
}

#[test]
fn an_input_is_constant_or_follows_a_table_and_no_pulse_is_missed() {
    let tank = system(&[("dh/dt", "u")], &["h", "u"]);
    let end = |tank: &System, from: &[(&str, f64)], to| {
        tank.simulate(from.iter().copied(), &[0.0, to]).map(|path| path.row(1)[1])
    };
    assert!((end(&tank, &[("h", 1.0), ("u", 2.0)], 3.0).unwrap() - 7.0).abs() < 1e-9);
    assert!(
        matches!(end(&tank, &[("h", 1.0)], 3.0), Err(DynamicsError::NoStart(name)) if name == "u")
    );

    let t = Vec::from_iter((0..=1000).map(f64::from));
    let u = Vec::from_iter(t.iter().map(|t| f64::from(*t == 700.0)));
    let tank = tank.driven_by(&Table::new([("t", t), ("u", u)]).unwrap()).unwrap();
    assert!((end(&tank, &[("h", 1.0)], 1000.0).unwrap() - 2.0).abs() < 1e-6);
    assert!(matches!(end(&tank, &[("h", 1.0)], 1001.0), Err(DynamicsError::InputEnds { .. })));
}

#[test]
fn a_short_dose_is_not_stepped_over() {
    let tank = system(&[("dx/dt", "u - x")], &["x", "u"]);
    // Switched within a millisecond, and at once.
    for delay in [1e-3, 0.0] {
        let t = [0.0, 12.0, 12.0 + delay, 13.0, 13.0 + delay, 1000.0];
        let dose = Table::new([("t", t), ("u", [0.0, 0.0, 1.0, 1.0, 0.0, 0.0])]).unwrap();
        let driven = tank.clone().driven_by(&dose).unwrap();
        let path = driven.simulate([("x", 0.0)], &[0.0, 13.0, 1000.0]).unwrap();
        assert!((path.column("x").unwrap()[1] - (1.0 - (-1f64).exp())).abs() < 1e-7 + delay);
    }
}

#[test]
fn nor_is_a_pulse_in_a_formula() {
    let root = std::f64::consts::PI.sqrt();
    for (rate, end, total) in [
        ("exp(-(t - 50)^2)", 100.0, root),
        ("exp(-(t + 37.1)^2*1e4)", -1e4, -0.01 * root),
        ("0.001*t + exp(-(t - 71.3)^2*100)", 100.0, 5.0 + 0.1 * root),
        ("exp(-(t - 50)^2 + 1e-9*x)", 1000.0, root),
        ("5*step(t - 12) - 5*step(t - 13)", 30.0, 5.0),
        ("step(t - 12)*step(12.5 - t)", 1000.0, 0.5),
    ] {
        let path = system(&[("dx/dt", rate)], &["x", "t"]).simulate([("x", 0.0)], &[0.0, end]);
        let found = path.unwrap().column("x").unwrap()[1];
        assert!((found / total - 1.0).abs() < 1e-6, "{rate}: {found}");
    }
}
