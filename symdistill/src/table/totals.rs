//! Rows at the foot of a spreadsheet that sum up the others.

use super::column::Column;
use super::number::Cell;
use super::record::Record;

#[derive(Clone, Copy, PartialEq)]
enum Statistic {
    Sum,
    Mean,
    Median,
    Deviation,
}

const LABELS: [(Statistic, &[&str]); 4] = [
    (Statistic::Sum, &["total", "totals", "grand total", "sum", "summe", "gesamt"]),
    (Statistic::Mean, &["mean", "average", "avg", "mittelwert"]),
    (Statistic::Median, &["median"]),
    (Statistic::Deviation, &["sd", "std", "stdev"]),
];
/// The rows above may have been rounded after the total was taken, by this share of it in all.
const SLACK: f64 = 2e-3;

/// The place of the cell that names a statistic, and which.
fn label(record: &Record) -> Option<(usize, Statistic)> {
    let named = |(place, cell): (usize, &str)| {
        let word = cell.trim().trim_end_matches(':');
        let has = |labels: &[&str]| labels.iter().any(|own| own.eq_ignore_ascii_case(word));
        Some((place, LABELS.iter().find(|(_, labels)| has(labels))?.0))
    };
    let cells = record.cells.iter().enumerate();
    cells.filter(|(_, cell)| cell.ends_with(|c: char| !c.is_ascii_digit())).find_map(named)
}

pub(super) fn has_label(record: &Record) -> bool {
    label(record).is_some()
}

/// Whether a labelled row sums up the columns. The label alone does not show it: `SD` is a state,
/// and `Average` a grade.
///
/// It does if the label stands where no data could, or if the numbers bear it out. One sum is
/// enough, as chance gives none. A mean lies among the data, so half the numbers must be right.
pub(super) fn sums_up(record: &Record, columns: &[Column]) -> bool {
    let Some((place, statistic)) = label(record) else { return false };
    let is_right = |(cell, column): (&str, &Column)| {
        let Cell::Number(value) = Cell::read(cell.trim()) else { return None };
        let is_near = |own: f64| (own - value).abs() <= 0.5 * last_digit(cell) + SLACK * own.abs();
        Some(statistic.of(&column.values).into_iter().any(is_near))
    };
    let verdicts = Vec::from_iter(record.cells.iter().zip(columns).filter_map(is_right));
    let right = verdicts.iter().filter(|is_right| **is_right).count();
    columns.get(place).is_none_or(|own| own.is_numeric() || own.has_dates() || own.is_empty())
        || statistic == Statistic::Sum && right > 0
        || 2 * right >= verdicts.len()
}

/// The unit of the last digit that is written.
fn last_digit(number: &str) -> f64 {
    let decimals = number.rsplit_once(['.', ',']).map_or("", |(_, decimals)| decimals);
    let places = decimals.bytes().take_while(u8::is_ascii_digit).count();
    0.1f64.powi(places as i32 + 2 * i32::from(number.contains('%')))
}

impl Statistic {
    /// A deviation may be that of a sample or of a population.
    fn of(self, values: &[f64]) -> Vec<f64> {
        let mut values = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
        match self {
            _ if values.len() < 2 => Vec::new(),
            Self::Sum => vec![sum],
            Self::Mean => vec![sum / count],
            Self::Median => {
                values.sort_by(f64::total_cmp);
                vec![0.5 * (values[(values.len() - 1) / 2] + values[values.len() / 2])]
            }
            Self::Deviation => {
                let squares: f64 = values.iter().map(|value| (value - sum / count).powi(2)).sum();
                [count - 1.0, count].map(|degrees| (squares / degrees).sqrt()).into()
            }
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
