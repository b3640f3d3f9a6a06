//! Waves and peaks in a formula's errors.
//!
//! Fitting finds a frequency only from within half a cycle over the whole range, and a peak only
//! from within its width. So these are read from the errors, where chance would seldom hit them.

use std::f64::consts::{PI, TAU};

use crate::data::range;
use crate::statistics::median;

/// The frequencies that are tried for each further cycle over the range.
const STEPS_PER_CYCLE: usize = 4;

/// `amplitude·cos(frequency·(x − origin) − phase)`
pub(super) struct Wave {
    pub frequency: f64,
    pub origin: f64,
    pub phase: f64,
    pub amplitude: f64,
    /// The share of the squared errors that it explains.
    pub share: f64,
}

/// A peak or a dip.
pub(super) struct Bump {
    pub centre: f64,
    /// Half its width at half its height.
    pub width: f64,
    pub height: f64,
    /// Its height over the typical error.
    pub prominence: f64,
}

/// The peaks of the periodogram, the highest first, up to this many cycles over the range of `x`.
pub(super) fn waves(x: &[f64], errors: &[f64], weights: &[f64], cycles: usize) -> Vec<Wave> {
    let (low, high) = range(x);
    let (origin, step) = (0.5 * (low + high), TAU / STEPS_PER_CYCLE as f64 / (high - low));
    let mean: f64 = errors.iter().zip(weights).map(|(error, weight)| error * weight).sum();
    let total: f64 =
        errors.iter().zip(weights).map(|(e, weight)| weight * (e - mean).powi(2)).sum();
    // Each row is a complex number, which one step in frequency turns by an angle of its own.
    let turns = Vec::from_iter(x.iter().map(|x| (step * (x - origin)).sin_cos()));
    let mut rows =
        Vec::from_iter(errors.iter().zip(weights).map(|(e, weight)| (weight * (e - mean), 0.0)));
    let wave = |steps: usize| {
        let (mut real, mut imaginary) = (0.0, 0.0);
        for (row, (sin, cos)) in rows.iter_mut().zip(&turns) {
            *row = (row.0 * cos - row.1 * sin, row.0 * sin + row.1 * cos);
            (real, imaginary) = (real + row.0, imaginary + row.1);
        }
        let amplitude = 2.0 * f64::hypot(real, imaginary);
        let (frequency, share) = (step * steps as f64, 0.5 * amplitude * amplitude / total);
        Wave { frequency, origin, phase: f64::atan2(imaginary, real), amplitude, share }
    };
    // Evenly spaced rows cannot tell a frequency above this from one below it.
    let highest = PI * (x.len() - 1) as f64 / (high - low);
    let all = (1..=STEPS_PER_CYCLE * cycles.min(x.len()))
        .map(wave)
        .take_while(|own| own.frequency <= highest && own.share.is_finite());
    let all = Vec::from_iter(all);
    let is_peak = Vec::from_iter((0..all.len()).map(|i| {
        all[i.saturating_sub(1)..all.len().min(i + 2)].iter().all(|own| own.share <= all[i].share)
    }));
    let mut peaks =
        Vec::from_iter(all.into_iter().zip(is_peak).filter_map(|(own, is)| is.then_some(own)));
    peaks.sort_by(|a, b| b.share.total_cmp(&a.share));
    peaks
}

/// The furthest that three rows in a row stand out from the rest.
pub(super) fn bump(x: &[f64], errors: &[f64]) -> Option<Bump> {
    let mut order = Vec::from_iter(0..x.len());
    order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
    let base = median(errors.iter().copied());
    let smoothed = order
        .windows(3)
        .map(|rows| (x[rows[1]], median(rows.iter().map(|&row| errors[row])) - base));
    let smoothed = Vec::from_iter(smoothed);
    let top =
        (0..smoothed.len()).max_by(|&a, &b| smoothed[a].1.abs().total_cmp(&smoothed[b].1.abs()))?;
    let height = smoothed[top].1;
    let is_low = |(_, error): &&(f64, f64)| error / height < 0.5;
    let left = smoothed[..top].iter().rfind(is_low).unwrap_or(&smoothed[0]).0;
    let right = smoothed[top..].iter().find(is_low).or(smoothed.last())?.0;
    let prominence = height.abs() / median(errors.iter().map(|error| (error - base).abs()));
    (right > left).then_some(Bump {
        centre: 0.5 * (left + right),
        width: 0.5 * (right - left),
        height,
        prominence,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_is_found_on_uneven_points() {
        let x = Vec::from_iter((0..400).map(|i| 10.0 * (0.618_034 * f64::from(i * i)).fract()));
        let y = Vec::from_iter(x.iter().map(|x| 3.0 * (41.3 * x).sin() + 7.0));
        let wave = &waves(&x, &y, &[1.0 / 400.0; 400], 200)[0];
        assert!((wave.frequency - 41.3).abs() < 0.1 && (wave.amplitude - 3.0).abs() < 0.3);
        let at = |x: f64| wave.amplitude * (wave.frequency * (x - wave.origin) - wave.phase).cos();
        assert!((at(5.0) - 3.0 * (41.3f64 * 5.0).sin()).abs() < 0.4);
    }

    #[test]
    fn a_dip_is_found_and_a_lone_row_is_not() {
        let x = Vec::from_iter((0..100).map(f64::from));
        let mut y =
            Vec::from_iter(x.iter().map(|x| 5.0 - 2.0 / (1.0 + ((x - 30.0) / 4.0).powi(2))));
        y[80] = 100.0;
        let Bump { centre, width, height, .. } = bump(&x, &y).unwrap();
        assert!(centre == 30.0 && (width - 4.5).abs() <= 0.5 && (height + 1.85).abs() < 0.1);
    }
}
