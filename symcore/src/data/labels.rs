//! When two labels are the same.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// Unicode writes `ü` as one character or as two, and people cannot tell which.
fn composed(label: &str) -> Cow<'_, str> {
    if label.is_ascii() { label.into() } else { Cow::Owned(label.nfc().collect()) }
}

/// Each label in the first of its Unicode forms that there is among them.
pub(crate) fn in_one_form(labels: &[impl AsRef<str>]) -> Vec<&str> {
    let mut forms = HashMap::new();
    let labels = labels.iter().map(AsRef::as_ref);
    labels.map(|label| *forms.entry(composed(label)).or_insert(label)).collect()
}

/// The level that is spelled like the label, in any Unicode form.
pub(super) fn spelled<'a>(label: &str, levels: &[&'a str]) -> Option<&'a str> {
    let levels = levels.iter().copied();
    levels.clone().find(|level| *level == label).or_else(|| {
        let label = Some(label).filter(|label| !label.is_ascii()).map(composed)?;
        levels.clone().find(|level| composed(level) == label)
    })
}

/// That level, or else the only one that has the label's value.
pub(super) fn matching<'a>(label: &str, levels: &[&'a str]) -> Option<&'a str> {
    spelled(label, levels).or_else(|| with_value(value_of(label)?, levels))
}

/// The level that has this value, if only one has.
pub(crate) fn with_value<'a>(value: f64, levels: &[&'a str]) -> Option<&'a str> {
    let mut equal = levels.iter().copied().filter(|level| value_of(level) == Some(value));
    equal.next().filter(|_| equal.next().is_none())
}

/// Programs spell one label as `1` or `1.0`, as `0.5` or `0,5`, and as `TRUE` or `True`.
pub(crate) fn value_of(label: &str) -> Option<f64> {
    if let Ok(boolean) = label.to_ascii_lowercase().parse::<bool>() {
        return Some(boolean.into());
    }
    let could_be_thousands = label.split_once(',').is_some_and(|(_, rest)| rest.len() == 3);
    let value: f64 = label.replacen(',', ".", 1).parse().ok()?;
    // Longer serial numbers would be rounded to one another.
    (!could_be_thousands && value.abs() < 1e15).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::matching;

    #[test]
    fn a_label_matches_by_spelling_and_then_by_value() {
        let levels = ["5e-1", "1", "2.1", "2.10", "false", "north"];
        for (label, level) in
            [("0.5", "5e-1"), ("0,5", "5e-1"), ("1.0", "1"), ("2.10", "2.10"), ("FALSE", "false")]
        {
            assert_eq!(matching(label, &levels), Some(level));
        }
        assert_eq!(matching("Zu\u{308}rich", &["Zurich", "Zürich"]), Some("Zürich"));
        for label in ["2.100", "1,000", "North", "3", ""] {
            assert_eq!(matching(label, &levels), None);
        }
    }
}
