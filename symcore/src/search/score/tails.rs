//! Fits each shape of the tails to standardised errors.

use std::f64::consts::{PI, TAU};

use statrs::function::beta::ln_beta;
use statrs::function::gamma::ln_gamma;

use super::growth::Standardised;
use crate::noise::Tails;
use crate::numbers::{sum_of, sum_of_logs};
use crate::statistics::median;

const NATS_FOR_STUDENT: f64 = 3.0;
const NATS_FOR_STRAYS: f64 = 1.0;
/// Before the rows are seen, about one in this many is expected to be stray, if any is.
const ROWS_PER_STRAY: f64 = 20.0;
const PASSES: usize = 6;
pub(super) const DEGREES: [f64; 2] = [2.0, 4.0];
/// The median of the square of a standard Gaussian.
const MEDIAN_SQUARE: f64 = 0.455;

pub(crate) struct TailFit<'a> {
    pub errors: &'a Standardised,
    pub tails: Tails,
    /// That of the Gaussian rows, or the square of the scale of Student's t.
    pub variance: f64,
    /// The negative log-likelihood, with what the growth and the tails cost.
    pub nats: f64,
    pub strays: Vec<usize>,
}

/// Where the fit of a variance starts, and what it may not fall below.
#[derive(Clone, Copy)]
pub(super) struct Core {
    pub start: f64,
    pub least: f64,
}

impl Core {
    pub(super) fn new(errors: &Standardised, least: f64) -> Self {
        Self { start: (median(errors.squares.iter().copied()) / MEDIAN_SQUARE).max(least), least }
    }
}

impl<'a> TailFit<'a> {
    /// Of all shapes. Each suspect comes with its nats as a stray row.
    #[cfg(feature = "dynamics")]
    pub(crate) fn likeliest(
        errors: &'a Standardised,
        suspects: &[(usize, f64)],
        least: f64,
    ) -> Option<Self> {
        let core = Core::new(errors, least);
        let students = DEGREES.map(|degrees| Self::student(errors, degrees, core));
        let all = students.into_iter().chain(Self::strays(errors, suspects, core));
        all.chain([Self::normal(errors, least)])
            .filter(|own| own.nats.is_finite())
            .min_by(|a, b| a.nats.total_cmp(&b.nats))
    }

    /// What its tails cost beyond Gaussian errors whose variances are divided by the [trust](Self::trust).
    #[cfg(feature = "dynamics")]
    pub(crate) fn nats_beyond_weights(&self) -> f64 {
        let each = self.errors.squares.iter().zip(self.trust());
        let gaussian =
            each.map(|(square, trust)| gaussian_nats(1.0, *square, self.variance / trust));
        self.nats - self.errors.nats() - gaussian.sum::<f64>()
    }

    pub(super) fn normal(errors: &'a Standardised, least: f64) -> Self {
        let (rows, sum) = (errors.rows(), sum_of(&errors.squares, |square| square));
        let variance = (sum / rows).max(least);
        let nats = errors.nats() + gaussian_nats(rows, sum, variance);
        Self { errors, tails: Tails::Normal, variance, nats, strays: Vec::new() }
    }

    pub(super) fn student(errors: &'a Standardised, degrees: f64, core: Core) -> Self {
        let refitted = |variance: f64, _| {
            let weighted = |(sum, total): (f64, f64), square: &f64| {
                let weight = (degrees * variance + square).recip();
                (sum + weight * square, total + weight)
            };
            let (sum, total) = errors.squares.iter().fold((0.0, 0.0), weighted);
            (sum / total).max(core.least)
        };
        Self::student_at(errors, degrees, (0..PASSES).fold(core.start, refitted))
    }

    /// With the scale that the geometric mean gives, which is enough to compare growths by.
    pub(super) fn quick_student(errors: &'a Standardised) -> Self {
        Self::student_at(errors, 4.0, 3.0 * (sum_of_logs(&errors.squares) / errors.rows()).exp())
    }

    fn student_at(errors: &'a Standardised, degrees: f64, variance: f64) -> Self {
        let (scale, power) = ((degrees * variance).recip(), 0.5 * (degrees + 1.0));
        let terms = Vec::from_iter(errors.squares.iter().map(|square| 1.0 + square * scale));
        let each = ln_gamma(0.5 * degrees) - ln_gamma(power) + 0.5 * (PI / scale).ln();
        let nats =
            errors.nats() + NATS_FOR_STUDENT + errors.rows() * each + power * sum_of_logs(&terms);
        Self { errors, tails: Tails::Student(degrees), variance, nats, strays: Vec::new() }
    }

    /// Each suspect comes with its nats as a stray row, and is one if that is likelier.
    pub(super) fn strays(
        errors: &'a Standardised,
        suspects: &[(usize, f64)],
        core: Core,
    ) -> Option<Self> {
        let (rows, squares) = (errors.rows(), &errors.squares);
        let (mut variance, mut strays, mut kept) = (core.start, Vec::new(), 0.0);
        for pass in 0..PASSES {
            let odds = (rows - strays.len() as f64 + ROWS_PER_STRAY) / (strays.len() as f64 + 1.0);
            let bar = odds.ln() - 0.5 * (TAU * variance).ln();
            let is_stray =
                |(row, nats): &&(usize, f64)| 0.5 * squares[*row] / variance > nats + bar;
            let next = Vec::from_iter(suspects.iter().filter(is_stray));
            if pass > 0 && next == strays {
                break;
            }
            let mut others = squares.clone();
            next.iter().for_each(|(row, _)| others[*row] = 0.0);
            (kept, strays) = (sum_of(&others, |square| square), next);
            variance = (kept / (rows - strays.len() as f64)).max(core.least);
        }
        let count = Some(strays.len() as f64).filter(|count| (1.0..=rows / 3.0).contains(count))?;
        let which =
            ln_beta(1.0, ROWS_PER_STRAY) - ln_beta(1.0 + count, ROWS_PER_STRAY + rows - count);
        let nats = errors.nats()
            + NATS_FOR_STRAYS
            + which
            + strays.iter().map(|(_, nats)| nats).sum::<f64>()
            + gaussian_nats(rows - count, kept, variance);
        let strays = strays.iter().map(|(row, _)| *row).collect();
        Some(Self { errors, tails: Tails::Stray(count / rows), variance, nats, strays })
    }

    /// What each row counts for: less in a heavy tail, and 0 if it is stray.
    pub(crate) fn trust(&self) -> Vec<f64> {
        let of = |square: &f64| match self.tails {
            Tails::Student(degrees) => (degrees + 1.0) / (degrees + square / self.variance),
            Tails::Normal | Tails::Stray(_) => 1.0,
        };
        let mut trust = Vec::from_iter(self.errors.squares.iter().map(of));
        self.strays.iter().for_each(|&row| trust[row] = 0.0);
        trust
    }

    /// How many Gaussian rows would say as much about the constants.
    pub(super) fn informative_rows(&self) -> f64 {
        match self.tails {
            Tails::Student(degrees) => self.errors.rows() * (degrees + 1.0) / (degrees + 3.0),
            Tails::Normal | Tails::Stray(_) => self.errors.rows() - self.strays.len() as f64,
        }
    }
}

fn gaussian_nats(rows: f64, sum_of_squares: f64, variance: f64) -> f64 {
    0.5 * (rows * (TAU * variance).ln() + sum_of_squares / variance)
}
