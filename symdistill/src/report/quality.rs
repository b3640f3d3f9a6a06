//! How well the chosen equation fits, and what its errors are like, in words.

use symcore::analysis::Goodness;
use symcore::{Correlation, DataError, Dataset, Front, Member, Model, Noise, Tails};

use super::analysis::f_test;
use super::readable::{grouped_form, number};
use crate::statistics::r_squared;

/// The stray rows that are named for people.
const MOST_NAMED: usize = 20;
/// A correlation between two constants is mentioned from this size on, among at most so many.
const STRONG: f64 = 0.95;
const MOST_CORRELATED: usize = 12;
pub(super) const UNCONVERGED: &str = "The fit reached no minimum. Its constants and their errors are \
    not to be trusted: try starting values or bounds.";

pub(crate) struct Quality {
    /// On the rows that count and were not set aside, without their weights.
    pub r_squared: f64,
    /// The size of the noise at the median value, or else the root mean square of the errors.
    pub typical_error: f64,
    /// The size of the smallest value.
    smallest: f64,
    pub strays: Vec<usize>,
    pub goodness: Goodness,
    /// Empty unless the equation has several inputs.
    pub importances: Vec<(String, f64)>,
    /// R² says little of a probability.
    is_of_classes: bool,
}

impl Quality {
    /// For the front in this place.
    pub(crate) fn new(model: &Model, place: usize, data: &Dataset) -> Result<Self, DataError> {
        let (front, is_of_classes) = (&model.fronts()[place], data.classes().is_some());
        let (data, equation) = (&model.rows_for(place, data)?, &front.chosen().equation);
        let has_several = equation.columns().len() + equation.categories().len() > 1;
        let is_ranked = has_several && grouped_form(front.chosen()).is_none();
        let (rows, mut strays) = (front.kept_rows(data), data.counted_rows());
        strays.retain(|&row| rows.binary_search(&row).is_err() && data.limit(row).is_none());
        let [predicted, actual] = [
            &front.chosen().equation.predict(data.inputs())?,
            data.targets().column(front.target())?,
        ]
        .map(|values| Vec::from_iter(rows.iter().map(|&row| values[row])));
        let mut sizes = Vec::from_iter(predicted.iter().map(|value| value.abs()));
        sizes.sort_by(f64::total_cmp);
        let squares: f64 = predicted.iter().zip(&actual).map(|(p, y)| (p - y).powi(2)).sum();
        let r_squared = r_squared(&predicted, &actual);
        let noise =
            front.chosen().noise.filter(|_| r_squared < 1.0).zip(sizes.get(sizes.len() / 2));
        Ok(Self {
            strays,
            goodness: front.goodness(data)?,
            importances: if is_ranked { front.importances(data)? } else { Vec::new() },
            is_of_classes,
            r_squared,
            typical_error: noise
                .map_or((squares / rows.len() as f64).sqrt(), |(own, at)| own.deviation(*at)),
            smallest: sizes.first().copied().unwrap_or(0.0),
        })
    }

    /// A sentence each. The chosen equation is `shown` as this member, and `row_number` gives what the
    /// user calls a row of the data.
    pub(crate) fn lines(
        &self,
        front: &Front,
        shown: &Member,
        row_number: impl Fn(usize) -> usize,
    ) -> Vec<String> {
        let chosen = front.chosen();
        let mut lines = Vec::from_iter(
            (!self.is_of_classes).then(|| r_squared_text(self.r_squared, self.typical_error)),
        );
        let is_news = |noise: &Noise| {
            self.r_squared < 1.0
                && (noise.is_learned
                    || noise.correlation.is_some()
                    || matches!(noise.tails, Tails::Student(_)))
        };
        let noise = chosen.noise.filter(is_news);
        lines.extend(noise.map(|noise| described(noise, self.smallest, "as the weights say")));
        if !self.is_of_classes && !chosen.is_regression && self.r_squared < 1.0 - 1e-12 {
            lines.extend(textbook(self.goodness).into_iter().chain(strong_correlations(shown)));
        }
        lines.extend(set_aside(&self.strays, row_number));
        // Without any one factor of an exact law, little of it is left.
        if self.importances.len() > 1 && self.r_squared < 1.0 {
            let losses = self.importances.iter().map(|(name, loss)| format!("{name} {loss:.3}"));
            lines.push(format!(
                "Without each input, R² falls by: {}.",
                Vec::from_iter(losses).join(", ")
            ));
        }
        lines.extend((!chosen.has_converged).then(|| UNCONVERGED.to_owned()));
        lines.extend(verdict(front).map(|verdict| format!("Verdict: {verdict}")));
        lines
    }
}

fn textbook(
    Goodness { degrees_of_freedom: degrees, chi_squared, lack_of_fit, .. }: Goodness,
) -> Vec<String> {
    let first = match chi_squared {
        Some(sum) => format!("χ² is {} on {degrees} degree(s) of freedom.", number(sum, 3)),
        None => format!("The errors have {degrees} degree(s) of freedom."),
    };
    let second =
        lack_of_fit.map(|test| format!("Lack of fit, against the replicates: {}.", f_test(&test)));
    [first].into_iter().chain(second).collect()
}

fn strong_correlations(member: &Member) -> Option<String> {
    let shared = Vec::from_iter(member.constants.iter().filter(|own| own.group.is_none()));
    let places = 0..if shared.len() <= MOST_CORRELATED { shared.len() } else { 0 };
    let pairs = places.flat_map(|a| {
        shared[a + 1..].iter().map({
            let a = shared[a];
            move |b| (a, *b)
        })
    });
    let pairs = pairs.filter_map(|(a, b)| Some((a.label(), b.label(), member.correlation(a, b)?)));
    let mut pairs = Vec::from_iter(pairs.filter(|pair| pair.2.abs() >= STRONG));
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    let named =
        pairs.iter().take(3).map(|(a, b, correlation)| format!("{a} and {b} ({correlation:.3})"));
    (!pairs.is_empty())
        .then(|| format!("Strongly correlated: {}.", Vec::from_iter(named).join(", ")))
}

/// With its grounds, and what to try next.
pub(super) fn verdict(front: &Front) -> Option<String> {
    front.reason().map(|reason| format!("{}. {reason}", reason.verdict()))
}

pub(crate) fn r_squared_text(r_squared: f64, typical_error: f64) -> String {
    // Enough digits to show how far it is from 1.
    let digits = (2.0 - (1.0 - r_squared).max(1e-8).log10()).clamp(3.0, 9.0) as usize;
    format!(
        "R² is {:.digits$}, and a typical error is {}.",
        if r_squared.abs() < 1e-9 { 0.0 } else { r_squared },
        number(typical_error, 2)
    )
}

pub(super) fn set_aside(strays: &[usize], row_number: impl Fn(usize) -> usize) -> Option<String> {
    let named = strays.iter().take(MOST_NAMED).map(|&row| row_number(row).to_string());
    let (count, named) = (strays.len(), Vec::from_iter(named).join(", "));
    let more = if count > MOST_NAMED { ", and more" } else { "" };
    (count > 0).then(|| format!("{count} stray row(s) are set aside: {named}{more}."))
}

/// `smallest` is the size of the smallest value, and `given` is for noise that was not learned.
pub(super) fn described(noise: Noise, smallest: f64, given: &str) -> String {
    let Noise { floor, scale, power, tails, .. } = noise;
    let mut text = match () {
        () if !noise.is_learned => given.to_owned(),
        () if scale == 0.0 => "even".to_owned(),
        () if power == 1.0 => format!("{}% of the value", number(100.0 * scale, 2)),
        () => format!("{} times the square root of the value", number(scale, 2)),
    };
    if scale > 0.0 && floor > 0.7 * noise.deviation(smallest) {
        text += &format!(", and at least {}", number(floor, 2));
    }
    if let Tails::Student(degrees) = tails {
        text += &format!(", with heavy tails (Student's t with {degrees} degrees of freedom)");
    }
    if noise.differs_by_group {
        text += " in a typical group, and its size differs between groups";
    }
    let percent = |share: f64| number(100.0 * share, 2);
    match noise.correlation {
        Some(Correlation::Replicates { share }) => {
            format!("The noise is {text}. Replicates share {}% of its variance.", percent(share))
        }
        Some(Correlation::Drift { share, rows }) => format!(
            "The noise is {text}. Of its variance, {}% drifts over about {} rows.",
            percent(share),
            number(rows, 2)
        ),
        _ => format!("The noise is {text}."),
    }
}
