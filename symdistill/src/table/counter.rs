//! Columns that only count the rows. In a sorted table one follows the target, and displaces the law.
//!
//! Their values cannot be told from a time in whole steps, nor the name `pipe_ID` from a diameter.
//! So it takes both.

use super::column::Column;

/// What pandas, R and databases call row numbers, and nothing else is called.
const SURE_NAMES: [&str; 8] =
    ["#", "unnamed: 0", "...1", "rowid", "rownames", "row number", "row no", "row no."];
const LIKELY_NAMES: [&str; 6] = ["index", "idx", "row", "no", "nr", "obs"];
/// Rows may have been deleted since they were numbered, but this share of the steps is still 1.
const LEAST_SINGLE_STEPS: f64 = 0.5;

pub(super) fn numbers_the_rows(Column { name, values, .. }: &Column) -> bool {
    let single = steps(values).filter(|step| *step == 1.0).count() as f64;
    let mostly_counts = single > LEAST_SINGLE_STEPS * steps(values).count() as f64;
    rises_in_whole_steps(values)
        && (SURE_NAMES.contains(&&*name.to_lowercase()) || has_likely_name(name) && mostly_counts)
}

/// Whether it could be one all the same.
pub(super) fn may_number_the_rows(Column { name, values, .. }: &Column) -> bool {
    counts(values) || has_likely_name(name) && rises_in_whole_steps(values)
}

/// Release 0.2.0 went by the letters of the name alone.
pub(super) fn numbered_the_rows_in_0_2(Column { name, values, .. }: &Column) -> bool {
    let name = words(&name.to_lowercase(), char::is_alphabetic);
    let is_named = |name: &str| {
        ["", "unnamed"].iter().chain(&SURE_NAMES).any(|own| *own == name) || has_likely_name(name)
    };
    rises_in_whole_steps(values) && is_named(&name)
}

/// Such as `id`, `sample_id` and `No.`, but not the gas `NO`.
fn has_likely_name(name: &str) -> bool {
    let words = words(&name.to_lowercase(), char::is_alphanumeric);
    name != "NO" && (words.rsplit(' ').next() == Some("id") || LIKELY_NAMES.contains(&&*words))
}

/// With one space between them.
fn words(name: &str, is_in_word: fn(char) -> bool) -> String {
    Vec::from_iter(name.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())).join(" ")
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    let present = || values.iter().filter(|value| !value.is_nan());
    present().zip(present().skip(1)).map(|(before, after)| after - before)
}

fn rises_in_whole_steps(values: &[f64]) -> bool {
    steps(values).next().is_some() && steps(values).all(|step| step >= 1.0 && step.fract() == 0.0)
}

pub(super) fn counts(values: &[f64]) -> bool {
    steps(values).next().is_some() && steps(values).all(|step| step == 1.0)
}

pub(super) fn is_sorted(values: &[f64]) -> bool {
    steps(values).all(|step| step >= 0.0) || steps(values).all(|step| step <= 0.0)
}
