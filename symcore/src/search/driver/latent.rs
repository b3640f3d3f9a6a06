//! Fits to values that were not measured exactly, by turning them into ordinary rows.
//!
//! A formula says what the true values probably are, and is fitted to those, in turn. For limits, that
//! converges to the censored likelihood's maximum. For error bars of inputs it is Britt and Luecke's
//! method, which converges to the orthogonal distance regression.

use std::sync::Arc;

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::observer::Observer;
use super::search::Search;
use crate::data::{DataError, Dataset, Limit, Source, Weighting};
use crate::error::Error;
use crate::front::Member;
use crate::loss::SquaredError;
use crate::noise::Noise;
use crate::outcome::Outcome;
use crate::statistics::{deviation, mean, median};

const MOST_TURNS: usize = 40;
/// The turns end once no constant moves by this share of its standard error.
const SETTLED: f64 = 0.002;
/// By this much, noise that grows must be likelier than even noise.
const NATS_FOR_GROWTH: f64 = 2.0;
/// A row that is further off than this many deviations is stray, and costs no more.
const MOST_DEVIATIONS: f64 = 4.0;
/// The moments of a censored value are taken over this many quantiles.
const QUANTILES: usize = 32;

pub(super) struct Latent<'a> {
    search: Search,
    data: &'a Dataset,
    /// The rows whose target is no limit.
    measured: Vec<usize>,
}

impl<'a> Latent<'a> {
    pub(super) fn new(search: &Search, data: &'a Dataset) -> Result<Self, Error> {
        let measured = Vec::from_iter((0..data.rows()).filter(|&row| data.limit(row).is_none()));
        let has_bars = data.input_error_bars().next().is_some();
        let is_derived = |source: &Source| matches!(source, Source::Derived(_));
        let categories =
            search.settings.prior.template.iter().flat_map(|template| template.categories());
        let mut categories = categories.chain(data.groups().map(str::to_owned));
        let part = data.select(&measured)?;
        let is_hidden =
            |category: String| part.levels_with_rows(&category) != data.levels_with_rows(&category);
        let refusals = [
            (
                categories.any(is_hidden),
                "a group that has nothing else, and so no best constants: leave it out",
            ),
            (
                data.targets().names().len() != 1 || data.classes().is_some(),
                "several targets, or classes",
            ),
            (!search.loss.is_squared_error(), "a loss other than learned or squared"),
            (search.is_shared(), "a checkpoint or ranks"),
            (has_bars && measured.len() < data.rows(), "each other"),
            (has_bars && data.error_bars().is_none(), "a target that has no error bars"),
            (has_bars && data.schema().sources().iter().any(is_derived), "derived inputs"),
        ];
        if let Some((_, what)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Err(DataError::Latent(what).into());
        }
        let mut search = search.clone();
        search.settings.max_seconds = search.settings.max_seconds.map(|all| 0.45 * all);
        Ok(Self { search, data, measured })
    }

    /// A first search takes the measured rows as they are, and a second the rows that it completes.
    pub(super) fn run(&self, observer: &mut dyn Observer) -> Result<Outcome, Error> {
        let as_measured = self.data.completed(self.data.inputs().clone(), self.target())?;
        let first = self.search.run_observed(&as_measured.select(&self.measured)?, observer)?;
        let (_, completed) = self.settled(first.model.fronts()[0].chosen().clone())?;
        let mut outcome = self.search.run_observed(&completed, observer)?;
        outcome.elapsed += first.elapsed;

        let front = &mut outcome.model.fronts_mut()[0];
        let (settled, _) = self.settled(front.chosen().clone())?;
        front.chosen_mut().take_fit(settled);
        for rows in front.rows.iter_mut() {
            rows.stray.retain(|&row| self.data.limit(row).is_none());
            rows.stray_targets = rows.stray.iter().map(|&row| self.target()[row]).collect();
            for (name, ends) in &mut rows.ranges {
                *ends = crate::data::range(self.data.inputs().column(name)?).into();
            }
        }
        Ok(outcome)
    }

    fn target(&self) -> &[f64] {
        &self.data.targets().columns()[0]
    }

    /// The member at the end of the turns, and the rows as it completes them.
    ///
    /// Rows that are completed under one kind of noise go on to confirm it. So even noise is followed to
    /// the end too, and the likelihood of what was really seen decides.
    fn settled(&self, member: Member) -> Result<(Member, Dataset), Error> {
        let own = self.turns(member.clone())?;
        let grows = own.0.noise.is_some_and(|noise| noise.scale > 0.0);
        if !grows || self.measured.len() == self.data.rows() {
            return Ok(own);
        }
        // Weights say that the size of the noise does not follow the value.
        let data = &self.data.clone().with_weights("", vec![1.0; self.data.rows()])?;
        let as_even = Latent { search: self.search.clone(), data, measured: self.measured.clone() };
        let size = member.noise.map(|noise| noise.deviation(median(self.target().iter().copied())));
        let (mut even, completed) =
            as_even.turns(Member { noise: size.map(Noise::even), ..member })?;
        even.noise.iter_mut().for_each(|noise| noise.is_learned = true);
        if self.nats(&own.0)? + NATS_FOR_GROWTH < self.nats(&even)? {
            return Ok(own);
        }
        Ok((
            even,
            self.data.completed(completed.inputs().clone(), &completed.targets().columns()[0])?,
        ))
    }

    /// The negative logarithm of the censored likelihood.
    fn nats(&self, member: &Member) -> Result<f64, Error> {
        let scatters = self.scatters(member.noise, &member.equation.predict(self.data.inputs())?);
        let rows = scatters.iter().zip(self.target()).enumerate();
        Ok(rows.map(|(row, (scatter, &y))| scatter.nats(y, self.data.limit(row))).sum())
    }

    fn turns(&self, mut member: Member) -> Result<(Member, Dataset), Error> {
        let mut turns = 1..MOST_TURNS;
        loop {
            let (next, completed) = match self.measured.len() < self.data.rows() {
                true => self.turn_for_limits(&member)?,
                false => self.turn_for_error_bars(&member)?,
            };
            let mut pairs = member.constants.iter().zip(&next.constants);
            let is_settled = pairs.all(|(old, new)| {
                new.error.is_none_or(|error| (new.value - old.value).abs() <= SETTLED * error)
            });
            member = next;
            if is_settled || turns.next().is_none() {
                return Ok((member, completed));
            }
        }
    }

    /// Each input moves to its likeliest true value x̂. Near that, `y − f′(x̂)·(x − x̂)` scatters about
    /// `f(x̂)` with the variance `σy² + f′²·σx²`.
    fn turn_for_error_bars(&self, member: &Member) -> Result<(Member, Dataset), Error> {
        let (equation, given, rows) = (&member.equation, self.data.inputs(), 0..self.data.rows());
        let (mut adjusted, mut target, mut variances) = (given.clone(), Vec::new(), Vec::new());
        for is_last in [false, false, false, true] {
            target = self.target().to_vec();
            variances = self.data.error_bars().into_iter().flatten().map(|own| own * own).collect();
            let mut pulls = Vec::new();
            for (name, bars) in self.data.input_error_bars() {
                let (measured, now) = (given.column(name)?, adjusted.column(name)?);
                let [below, above] = [-1e-4, 1e-4].map(|step| {
                    let moved = Vec::from_iter(now.iter().zip(bars).map(|(x, bar)| x + step * bar));
                    equation.predict(&adjusted.with_column(name, &moved))
                });
                // The slope times the error bar.
                let rises = above?.into_iter().zip(below?).map(|(a, b)| (a - b) / 2e-4);
                let rises =
                    Vec::from_iter(rises.map(|own| if own.is_finite() { own } else { 0.0 }));
                for row in rows.clone().filter(|&row| bars[row] > 0.0) {
                    target[row] -= rises[row] * (measured[row] - now[row]) / bars[row];
                    variances[row] += rises[row].powi(2);
                }
                pulls.push((name, bars, rises));
            }
            let values = equation.predict(&adjusted)?;
            for (name, bars, rises) in pulls.into_iter().filter(|_| !is_last) {
                let shift = |row: usize| {
                    rises[row] * bars[row] * (target[row] - values[row]) / variances[row]
                };
                let (measured, now) = (given.column(name)?, adjusted.column(name)?);
                let moved = Vec::from_iter(rows.clone().map(|row| measured[row] + shift(row)));
                let defined = equation.predict(&adjusted.with_column(name, &moved))?;
                let kept = rows
                    .clone()
                    .map(|row| if defined[row].is_nan() { now[row] } else { moved[row] });
                adjusted = adjusted.with_column(name, &Vec::from_iter(kept));
            }
        }
        let sigma = Vec::from_iter(variances.into_iter().map(f64::sqrt));
        let completed = self.data.completed(adjusted, &target)?.with_error_bars("", sigma)?;
        Ok((self.search.fit_aside(member.template(), &completed)?.chosen().clone(), completed))
    }

    /// The noise is learned from rows in which each limit is replaced by a quantile of what it hides.
    /// The constants then take a Newton step, in which a limit counts for only what it tells.
    fn turn_for_limits(&self, member: &Member) -> Result<(Member, Dataset), Error> {
        let (data, values) = (self.data, member.equation.predict(self.data.inputs())?);
        let censored = || (0..data.rows()).filter_map(|row| Some((row, data.limit(row)?)));
        let mut filled = self.target().to_vec();
        let scatters = self.scatters(member.noise, &values);
        for (count, (row, limit)) in (1..).zip(censored()) {
            // Multiples of the golden ratio spread evenly.
            let share = (f64::from(count) * 0.618_033_988_75).fract();
            filled[row] = scatters[row].quantile(Some((limit, filled[row])), share);
        }
        let completed = data.completed(data.inputs().clone(), &filled)?;
        let front = self.search.fit_aside(member.template(), &completed)?;

        let scatters = self.scatters(front.chosen().noise, &values);
        let mut working = self.target().to_vec();
        let mut sigma = Vec::from_iter(scatters.iter().map(|scatter| scatter.deviation));
        for (row, limit) in censored() {
            let (shift, share) = scatters[row].information((limit, working[row]));
            (working[row], sigma[row]) =
                (scatters[row].value + shift / share, sigma[row] / share.sqrt());
        }
        let counted = data.counted_rows().into_iter();
        let kept = Vec::from_iter(counted.filter(|row| !front.stray_rows().contains(row)));
        let rows = data.completed(data.inputs().clone(), &working)?.with_error_bars("", sigma)?;
        let least_squares = self.search.clone().loss(Arc::new(SquaredError));
        let stepped = least_squares.fit_aside(member.template(), &rows.select(&kept)?)?;
        Ok((Member { noise: front.chosen().noise, ..stepped.chosen().clone() }, completed))
    }

    /// How each row scatters about these values.
    fn scatters(&self, noise: Option<Noise>, values: &[f64]) -> Vec<Scatter> {
        let (target, noise) = (self.target(), noise.unwrap_or(Noise::even(0.0)));
        let (least, is_positive) =
            (1e-9 * deviation(target.iter().copied()), target.iter().all(|y| *y > 0.0));
        let usual_weight = self.data.weights().map_or(1.0, |all| median(all.iter().copied()));
        let scatter = |(row, &value): (usize, &f64)| {
            let value = if value.is_nan() { target[row] } else { value };
            let deviation = match self.data.weighting() {
                Weighting::Equal => noise.deviation(value),
                Weighting::Weights(all) if all[row] == 0.0 => noise.floor,
                Weighting::Weights(all) => noise.floor * (usual_weight / all[row]).sqrt(),
                Weighting::ErrorBars(sigma) => sigma[row],
            };
            let is_skewed = is_positive && noise.power == 1.0 && value > deviation;
            Scatter { value, deviation: deviation.max(least), is_skewed }
        };
        values.iter().enumerate().map(scatter).collect()
    }
}

/// The distribution of one row: Gaussian, or log-normal if it is skewed.
struct Scatter {
    value: f64,
    deviation: f64,
    is_skewed: bool,
}

/// The sign that makes the values beyond a limit the low ones.
fn side(limit: Limit) -> f64 {
    if limit == Limit::Below { 1.0 } else { -1.0 }
}

impl Scatter {
    /// The deviation of the logarithm, if it is skewed.
    fn spread(&self) -> f64 {
        (self.deviation / self.value).powi(2).ln_1p().sqrt()
    }

    /// The standard normal value that corresponds to `y`.
    fn standard(&self, y: f64) -> f64 {
        match self.is_skewed {
            true => (y / self.value).ln() / self.spread() + 0.5 * self.spread(),
            false => (y - self.value) / self.deviation,
        }
    }

    /// The negative logarithm of the density at `y`, or of the chance beyond it.
    fn nats(&self, y: f64, limit: Option<Limit>) -> f64 {
        let (normal, z) =
            (Normal::standard(), self.standard(y).clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS));
        let scale = if self.is_skewed { y * self.spread() } else { self.deviation };
        limit.map_or(scale.ln() - normal.ln_pdf(z), |limit| -normal.cdf(side(limit) * z).ln())
    }

    /// The value that has this share of the distribution, or of its part beyond a limit, further out.
    fn quantile(&self, beyond: Option<(Limit, f64)>, share: f64) -> f64 {
        let Self { value, deviation, is_skewed } = *self;
        let spread = self.spread();
        let (side, mass) = beyond.map_or((1.0, 1.0), |(limit, at)| {
            (side(limit), Normal::standard().cdf(side(limit) * self.standard(at)))
        });
        match (beyond, side * Normal::standard().inverse_cdf((share * mass).clamp(1e-300, 1.0))) {
            (Some((_, at)), _) if mass < 1e-200 => at,
            (_, z) if is_skewed => value * (spread * (z - 0.5 * spread)).exp(),
            (_, z) => value + deviation * z,
        }
    }

    /// By how much a limit moves the expected value, and its share of a measurement's information,
    /// which is one less the share of the variance that it leaves.
    fn information(&self, limit: (Limit, f64)) -> (f64, f64) {
        let [whole, part] = [None, Some(limit)].map(|beyond| {
            let shares = (0..QUANTILES).map(|place| (place as f64 + 0.5) / QUANTILES as f64);
            let values = shares.map(move |share| self.quantile(beyond, share));
            (mean(values.clone()), deviation(values))
        });
        let shift = part.0 - whole.0;
        // A long tail may leave more variance than there was, and yet the limit tells something.
        let least = (0.5 * shift / self.deviation).powi(2).clamp(1e-8, 1.0);
        (shift, (1.0 - (part.1 / whole.1).powi(2)).max(least))
    }
}
