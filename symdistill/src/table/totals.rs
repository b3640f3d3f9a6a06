//! Rows at the foot of a spreadsheet that sum up the others.

use super::column::Column;
use super::number::{Cell, Mark, plain, ungrouped};
use super::record::Record;

#[derive(Clone, Copy, PartialEq)]
enum Statistic {
    Sum,
    Mean,
    Median,
    Deviation,
    Count,
    Lowest,
    Highest,
    StandardError,
    RelativeDeviation,
}

/// Without their spaces and punctuation.
const LABELS: [(Statistic, &[&str]); 9] = [
    (Statistic::Sum, &["total", "totals", "grandtotal", "sum", "summe", "gesamt"]),
    (Statistic::Mean, &["mean", "average", "avg", "mittelwert"]),
    (Statistic::Median, &["median"]),
    (Statistic::Deviation, &["sd", "std", "stdev", "stddev", "standarddeviation"]),
    (Statistic::Count, &["n", "count"]),
    (Statistic::Lowest, &["min", "minimum"]),
    (Statistic::Highest, &["max", "maximum"]),
    (Statistic::StandardError, &["se", "sem"]),
    (Statistic::RelativeDeviation, &["cv", "rsd"]),
];
const LONGEST_LABEL: usize = 20;
/// The rows above may have been rounded after the total was taken, by this share of it in all.
const SLACK: f64 = 2e-3;

/// The place of the cell that names a statistic, and which.
fn label(record: &Record) -> Option<(usize, Statistic)> {
    let named = |(place, cell): (usize, &str)| {
        let letters = || cell.bytes().filter(|byte| !b" .:%()".contains(byte));
        let is = |label: &&str| letters().map(|own| own.to_ascii_lowercase()).eq(label.bytes());
        let has = |labels: &[&str]| cell.len() <= LONGEST_LABEL && labels.iter().any(is);
        Some((place, LABELS.iter().find(|(_, labels)| has(labels))?.0))
    };
    let cells = record.cells.iter().enumerate();
    cells.filter(|(_, cell)| cell.ends_with(|c: char| !c.is_ascii_digit())).find_map(named)
}

/// How much a row's label says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    /// `Total`, `Mean` and the like.
    Telling,
    /// `N`, `SE` and others that are common in data.
    Common,
}

pub(super) fn label_of(record: &Record) -> Option<Label> {
    Some(match label(record)?.1 {
        Statistic::Sum | Statistic::Mean | Statistic::Median | Statistic::Deviation => {
            Label::Telling
        }
        _ => Label::Common,
    })
}

/// Whether a labelled row sums up the columns. The label alone does not show it: `SD` is a state,
/// and `Average` a grade.
///
/// It does if the label stands where no data could, or if the numbers bear it out. One sum is
/// enough, as chance gives none. A mean lies among the data, so most of the numbers must be right.
/// A total that counts rows which are not shown still exceeds all those that are.
pub(super) fn sums_up(record: &Record, columns: &[Column], decimal: Option<Mark>) -> bool {
    let Some((place, statistic)) = label(record) else { return false };
    let is_right = |(cell, column): (&str, &Column)| {
        let (text, expected) = (plain(cell.trim(), decimal), statistic.of(&column.values));
        let is_near = |text: &str| {
            let Cell::Number(value) = Cell::read(text) else { return None };
            let slack = |own: &f64| 0.5 * last_digit(text) + SLACK * own.abs();
            Some(expected.iter().any(|own| (own - value).abs() <= slack(own)))
        };
        // A total may be the only number that is large enough to have its thousands marked.
        let without_marks = ungrouped(&text).and_then(|(own, _)| is_near(&own));
        Some(is_near(&text)? || without_marks == Some(true))
    };
    let verdicts = Vec::from_iter(record.cells.iter().zip(columns).filter_map(is_right));
    let right = verdicts.iter().filter(|is_right| **is_right).count();
    let exceeds = |(cell, column): (&str, &Column)| match Cell::read(cell.trim()) {
        Cell::Number(value) => !column.values.iter().any(|own| *own >= value),
        _ => true,
    };
    let is_no_data = verdicts.is_empty()
        || columns
            .get(place)
            .is_none_or(|own| own.is_numeric() || own.has_dates() || own.is_empty());
    2 * right > verdicts.len()
        || match statistic {
            Statistic::Sum => {
                is_no_data || right > 0 || record.cells.iter().zip(columns).all(exceeds)
            }
            _ => is_no_data && label_of(record) == Some(Label::Telling),
        }
}

/// The unit of the last digit that is written.
fn last_digit(number: &str) -> f64 {
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let decimals = digits.rsplit_once(['.', ',']).map_or("", |(_, decimals)| decimals);
    let places = decimals.bytes().take_while(u8::is_ascii_digit).count() as f64;
    let shift = if number.contains('%') { -2.0 } else { exponent.parse().unwrap_or(0.0) };
    10f64.powf(shift - places)
}

impl Statistic {
    /// A deviation may be that of a sample or of a population.
    fn of(self, values: &[f64]) -> Vec<f64> {
        let mut values = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
        let mean = sum / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0)).sqrt();
        values.sort_by(f64::total_cmp);
        match (self, &values[..]) {
            (_, [] | [_]) => Vec::new(),
            (Self::Sum, _) => vec![sum],
            (Self::Mean, _) => vec![mean],
            (Self::Median, all) => vec![0.5 * (all[(all.len() - 1) / 2] + all[all.len() / 2])],
            (Self::Deviation, _) => vec![deviation, (squares / count).sqrt()],
            (Self::Count, _) => vec![count],
            (Self::Lowest, &[low, ..]) => vec![low],
            (Self::Highest, &[.., high]) => vec![high],
            (Self::StandardError, _) => vec![deviation / count.sqrt()],
            (Self::RelativeDeviation, _) => vec![deviation / mean, 100.0 * deviation / mean],
        }
    }
}

/// Whether the last row holds, for two columns or more, the sum of the rows above, and no other
/// number. With fewer than four rows above, that could be chance.
pub(super) fn ends_in_sums(columns: &[Column]) -> bool {
    let is_sum = |column: &Column| {
        let (last, above) = column.values.split_last().filter(|(last, _)| !last.is_nan())?;
        let sum: f64 = above.iter().filter(|value| !value.is_nan()).sum();
        Some(above.len() >= 4 && (sum - last).abs() < 1e-9 * last.abs())
    };
    let mut verdicts = columns.iter().filter_map(is_sum);
    verdicts.clone().nth(1).is_some() && verdicts.all(|is_sum| is_sum)
}
