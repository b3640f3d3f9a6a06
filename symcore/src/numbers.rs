//! Plain functions of numbers that several modules need.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The source of all randomness in a search. Its methods come from [`rand::RngExt`].
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The nearest number with this many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.clamp(1, 17) - 1).parse().unwrap_or(value)
}

/// Half the width of the range that holds this share of Student's t, or with no degrees of freedom
/// given, of a Gaussian.
pub(crate) fn half_width(level: f64, degrees: Option<f64>) -> f64 {
    // Beyond this the two agree to four digits, and the inverse of Student's t loses more.
    let degrees = degrees.filter(|degrees| *degrees < 1e4).unwrap_or(f64::INFINITY);
    match StudentsT::new(0.0, 1.0, degrees) {
        Ok(student) if degrees.is_finite() => student.inverse_cdf(0.5 + 0.5 * level),
        _ => Normal::standard().inverse_cdf(0.5 + 0.5 * level),
    }
}

/// Sums and products are taken in this many interleaved runs, so that they vectorise.
const LANES: usize = 8;

/// The sum of a function of each value.
#[inline]
pub(crate) fn sum_of(values: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        sums = std::array::from_fn(|lane| sums[lane] + function(chunk[lane]));
    }
    sums.into_iter().chain(rest.iter().map(|&value| function(value))).sum()
}

/// The sum of the logarithms of positive numbers, with one logarithm for every few.
pub(crate) fn sum_of_logs(values: &[f64]) -> f64 {
    let one_by_one = |values: &[f64]| values.iter().map(|value| value.ln()).sum::<f64>();
    let of_run = |run: &[f64]| {
        let (chunks, rest) = run.as_chunks::<LANES>();
        let mut products = [1.0; LANES];
        for chunk in chunks {
            products = std::array::from_fn(|lane| products[lane] * chunk[lane]);
        }
        match products.iter().all(|product| product.is_normal()) {
            true => one_by_one(&products) + one_by_one(rest),
            false => one_by_one(run),
        }
    };
    values.chunks(16 * LANES).map(of_run).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_widths_are_those_of_the_tables() {
        for (level, degrees, width) in [
            (0.95, Some(1.0), 12.7062),
            (0.95, Some(4.0), 2.7764),
            (0.99, Some(30.0), 2.75),
            (0.95, Some(9000.0), 1.9602),
            (0.95, None, 1.96),
        ] {
            assert!((half_width(level, degrees) - width).abs() < 1e-4, "{degrees:?}");
        }
    }

    #[test]
    fn logarithms_add_up_where_the_product_overflows() {
        assert!((sum_of_logs(&[1e300; 40]) / (12_000.0 * 10f64.ln()) - 1.0).abs() < 1e-14);
    }
}
