//! Rows at the foot of a spreadsheet that sum up the others.

use super::column::Column;

const LABELS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "avg",
    "median",
    "sd",
    "std",
    "stdev",
    "summe",
    "gesamt",
    "mittelwert",
];
/// More rows than this with such labels are data.
pub(super) const MOST_ROWS: usize = 4;

pub(super) fn has_label(record: &csv::StringRecord) -> bool {
    let is_label = |cell: &str| LABELS.iter().any(|label| label.eq_ignore_ascii_case(cell));
    let words = record.iter().filter(|cell| cell.ends_with(|c: char| !c.is_ascii_digit()));
    words.map(|cell| cell.trim().trim_end_matches(':')).any(is_label)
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
