//! Lorenz's two-scale system of 1996.

use rand::RngExt;
use rand_distr::StandardNormal;
use symdistill::Rng;

pub const LARGE: usize = 8;
const SMALL_EACH: usize = 32;
const SMALL: usize = LARGE * SMALL_EACH;
const STEP: f64 = 0.001;
const STEPS_PER_SAMPLE: usize = 10;
const SAMPLES: usize = 20_001;

/// The large-scale values X, and then the small-scale ones Y.
type State = [f64; LARGE + SMALL];

/// What the small scales add to the rate of one large-scale value.
fn forcing(state: &State, k: usize) -> f64 {
    -state[LARGE + k * SMALL_EACH..][..SMALL_EACH].iter().sum::<f64>()
}

fn rates(state: &State) -> State {
    let x = |k: usize| state[k % LARGE];
    let y = |i: usize| state[LARGE + i % SMALL];
    std::array::from_fn(|at| match at.checked_sub(LARGE) {
        None => {
            x(at + LARGE - 1) * (x(at + 1) - x(at + LARGE - 2)) - x(at) + 18.0 + forcing(state, at)
        }
        Some(i) => {
            -100.0 * y(i + 1) * (y(i + 2) - y(i + SMALL - 1)) - 10.0 * y(i) + x(i / SMALL_EACH)
        }
    })
}

/// One step of the classic Runge–Kutta method.
fn advanced(state: &State) -> State {
    let along =
        |rate: &State, time: f64| rates(&std::array::from_fn(|at| state[at] + time * rate[at]));
    let first = rates(state);
    let second = along(&first, 0.5 * STEP);
    let third = along(&second, 0.5 * STEP);
    let fourth = along(&third, STEP);
    std::array::from_fn(|at| {
        state[at] + STEP / 6.0 * (first[at] + 2.0 * (second[at] + third[at]) + fourth[at])
    })
}

/// Columns X_k to X_{k+7}, and the forcing of X_k, with a row for each sample and each k.
pub fn simulate(rng: &mut Rng) -> ([Vec<f64>; LARGE], Vec<f64>) {
    let mut state: State = std::array::from_fn(|at| {
        rng.sample::<f64, _>(StandardNormal) * if at < LARGE { 10.0 } else { 1.0 }
    });
    let (mut inputs, mut target) = (<[Vec<f64>; LARGE]>::default(), Vec::new());
    for _ in 0..SAMPLES {
        for k in 0..LARGE {
            (k..).zip(&mut inputs).for_each(|(own, column)| column.push(state[own % LARGE]));
            target.push(forcing(&state, k));
        }
        (0..STEPS_PER_SAMPLE).for_each(|_| state = advanced(&state));
    }
    (inputs, target)
}
