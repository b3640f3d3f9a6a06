//! Plain functions of numbers that several modules need.

/// The source of all randomness in a search. Its methods come from [`rand::RngExt`].
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The nearest number with this many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.clamp(1, 17) - 1).parse().unwrap_or(value)
}

/// The median of at least one value.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
