//! Columns that only count the rows. In a sorted table one follows the target, and displaces the law.
//!
//! Their values cannot be told from a time in whole steps, so the name decides.

const NAMES: [&str; 12] = [
    "",
    "index",
    "idx",
    "row",
    "rowid",
    "rownames",
    "row number",
    "row no",
    "no",
    "nr",
    "obs",
    "unnamed",
];

/// Such as `id`, `sample_id`, `#`, pandas' `Unnamed: 0` and R's `...1`.
pub(super) fn has_name_of_one(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    words.last() == Some(&"id") || NAMES.contains(&words.join(" ").as_str())
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    let present = || values.iter().filter(|value| !value.is_nan());
    present().zip(present().skip(1)).map(|(before, after)| after - before)
}

/// Rows may have been deleted since they were numbered.
pub(super) fn rises_in_whole_steps(values: &[f64]) -> bool {
    steps(values).next().is_some() && steps(values).all(|step| step >= 1.0 && step.fract() == 0.0)
}

pub(super) fn counts(values: &[f64]) -> bool {
    steps(values).next().is_some() && steps(values).all(|step| step == 1.0)
}

pub(super) fn is_sorted(values: &[f64]) -> bool {
    steps(values).all(|step| step >= 0.0) || steps(values).all(|step| step <= 0.0)
}
