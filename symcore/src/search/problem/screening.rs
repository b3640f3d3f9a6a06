//! Narrows thousands of inputs down to those worth breeding from.
//!
//! This is iterated sure independence screening (Fan and Lv 2008): take the inputs that explain
//! most alone, fit the best, and ask the same of what is left.

use rayon::prelude::*;

use crate::block::Block;
use crate::data::Dataset;
use crate::linear::{Screen, blocks, times};

/// More inputs than this would not fit in the longest formula.
const MOST_INPUTS: usize = 256;
const PASSES: usize = 8;
const MOST_ROWS: usize = 512;

/// The inputs that candidates for `target` are made of, in the order of the data.
pub(super) fn screened(data: &Dataset, target: &[f64]) -> Vec<usize> {
    let mut open = data.usable();
    if open.len() <= MOST_INPUTS {
        return open;
    }
    let counted = data.counted_rows();
    let rows = Vec::from_iter(counted.iter().step_by(counted.len().div_ceil(MOST_ROWS)).copied());
    let centred = |column: &[f64]| {
        let mean = rows.iter().map(|&row| column[row]).sum::<f64>() / rows.len() as f64;
        blocks(rows.iter().map(|&row| column[row] - mean))
    };
    // The square shows an effect that rises and falls again.
    let effects = |input: usize| -> [Vec<Block>; 2] {
        let line = centred(&data.inputs().columns()[input]);
        [times(&line, &line), line]
    };
    let ones = blocks(rows.iter().map(|_| 1.0));
    let (mut screen, mut kept) = (Screen::new(centred(target), [ones.clone()]), Vec::new());
    for _ in 0..PASSES {
        let fall = |&input: &usize| {
            let effects = effects(input);
            let best = screen.best(&ones, effects.iter().map(|own| ((), &own[..])));
            (best.map_or(0.0, |(_, gain)| gain.fall), input)
        };
        let mut ranked = Vec::from_par_iter(open.par_iter().map(fall));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        open = ranked.into_iter().map(|(_, input)| input).collect();
        effects(open[0]).into_iter().for_each(|column| screen.include(column));
        kept.extend(open.drain(..MOST_INPUTS / PASSES));
    }
    kept.sort_unstable();
    kept
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::numbers::Rng;

    #[test]
    fn a_faint_input_behind_a_strong_one_and_a_parabola_are_kept() {
        let mut rng = Rng::seed_from_u64(0);
        let column = |_| Vec::from_iter((0..60).map(|_| rng.random_range(-1.0..1.0_f64)));
        let x = Vec::from_iter((0..3000).map(column));
        let y = (0..60).map(|row| 100.0 * x[700][row] + 9.0 * x[2900][row].powi(2) + x[5][row]);
        let y = Vec::from_iter(y);
        let inputs = x.iter().enumerate().map(|(input, column)| (input.to_string(), column));
        let kept = screened(&Dataset::new(inputs, [("y", &y)]).unwrap(), &y);
        assert_eq!(kept.len(), MOST_INPUTS);
        assert!([5, 700, 2900].iter().all(|input| kept.contains(input)));
    }
}
