//! What the user has said about a table.

use encoding_rs::Encoding;

use super::number::{Cell, Mark};
use super::time_scale::TimeScale;

#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    pub sheet: Option<String>,
    pub encoding: Option<String>,
    pub delimiter: Option<u8>,
    pub decimal: Option<Mark>,
    pub missing: Gaps,
    pub time_scale: TimeScale,
    pub expected: Vec<String>,
    pub labels: Vec<String>,
    /// Set to read a table as release 0.2.0 did, which a checkpoint from then needs.
    pub is_0_2: bool,
}

impl Settings {
    pub(super) fn has_labels(&self, name: &str) -> bool {
        self.labels.iter().any(|own| is_alike(own, name))
    }

    /// Python's names, such as `latin_1` and `utf-8-sig`, are the web's but for their punctuation.
    pub(super) fn encoding(&self) -> Result<Option<&'static Encoding>, String> {
        let named = |name: &String| {
            let dashed = name.to_lowercase().replace('_', "-").replace("-sig", "");
            let spellings = [name, &dashed, &dashed.replace('-', ""), &dashed.replace("16-", "16")];
            let known = |own: &&String| Encoding::for_label_no_replacement(own.as_bytes());
            spellings.iter().find_map(known).ok_or_else(|| {
                format!("there is no encoding {name:?}; some are windows-1252, shift_jis and gbk")
            })
        };
        self.encoding.as_ref().map(named).transpose()
    }
}

/// Further spellings of a missing value.
#[derive(Clone, Debug, Default)]
pub(super) struct Gaps {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Gaps {
    pub(super) fn add(&mut self, text: &str) {
        match Cell::read(text) {
            Cell::Number(number) => self.numbers.push(number),
            _ => self.words.push(text.to_owned()),
        }
    }

    pub(super) fn include(&self, text: &str) -> bool {
        let is_number =
            || matches!(Cell::read(text), Cell::Number(own) if self.numbers.contains(&own));
        self.words.iter().any(|word| word == text) || !self.numbers.is_empty() && is_number()
    }
}

/// Whether two names differ by no more than their case.
pub(super) fn is_alike(name: &str, other: &str) -> bool {
    name.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}
