//! Which columns of a sheet are inputs, and which of its rows are complete.

use std::collections::{BTreeSet, HashMap, HashSet};

use symcore::DataError;
use unicode_normalization::UnicodeNormalization;

use super::column::Column;
use super::counter;
use super::error::TableError;
use super::note::Note;
use super::sheet::Sheet;

/// Some columns, on the rows that have a value in each.
pub(crate) struct Selection {
    pub numbers: Vec<(String, Vec<f64>)>,
    pub labels: Vec<Vec<String>>,
    /// The place of each row in the sheet, from 0.
    pub places: Vec<usize>,
}

impl Selection {
    /// Makes an error about a selected row refer to that row of the sheet.
    pub(crate) fn located(mut error: DataError, places: &[usize]) -> DataError {
        if let DataError::Value { row, .. } = &mut error {
            *row = places.get(*row).copied().unwrap_or(*row);
        }
        error
    }
}

impl Sheet {
    /// The columns of numbers that have no role yet, but for hidden ones and a file's row numbers.
    /// Dates count only if there are none.
    pub(crate) fn other_inputs(
        &mut self,
        taken: &HashSet<String>,
        targets: &[String],
    ) -> Vec<String> {
        let (mut inputs, mut dates, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
        for column in self.columns.iter().filter(|column| !taken.contains(&column.name)) {
            let name = column.name.clone();
            if name.is_empty() {
                self.notes.extend((!column.is_empty()).then_some(Note::Nameless));
            } else if column.is_hidden {
                self.notes.extend((!column.is_empty()).then_some(Note::HiddenColumn(name)));
            } else if column.is_empty() {
                self.notes.push(Note::Empty(name));
            } else if column.is_numeric() {
                inputs.push(column);
            } else if column.has_dates() && column.dates().is_ok() {
                dates.push(column);
            } else {
                unreadable.extend(column.has_dates().then_some(column));
                let word = column.first_word.clone().unwrap_or_default().1;
                self.notes.push(Note::Text { column: name, word });
            }
        }
        if inputs.is_empty() && taken.len() == targets.len() {
            // Dates that cannot be read are then the cause of the error.
            inputs.append(if dates.is_empty() { &mut unreadable } else { &mut dates });
        }
        self.notes.extend(dates.iter().map(|column| Note::UnusedDates(column.name.clone())));
        let is_counter = |column: &Column| match self.is_0_2 {
            true => counter::numbered_the_rows_in_0_2(column),
            false => self.is_file && counter::numbers_the_rows(column),
        };
        // With nothing else to predict from, the target is a sequence.
        if inputs.len() > 1 && !inputs.iter().all(|column| is_counter(column)) {
            let counters = inputs.extract_if(.., |column| is_counter(column));
            self.notes.extend(counters.map(|column| Note::RowNumber(column.name.clone())));
        }
        let is_sorted_target =
            |column: &Column| targets.contains(&column.name) && counter::is_sorted(&column.values);
        if inputs.len() > 1 && self.columns.iter().any(is_sorted_target) {
            let doubtful = inputs.iter().filter(|column| counter::may_number_the_rows(column));
            self.notes.extend(doubtful.map(|column| Note::MaybeRowNumber(column.name.clone())));
        }
        inputs.iter().map(|column| column.name.clone()).collect()
    }

    /// A column among `numbers` may have dates, which are then counted on a [`TimeScale`].
    ///
    /// [`TimeScale`]: super::TimeScale
    pub(crate) fn select(
        &mut self,
        numbers: impl Iterator<Item = String>,
        labels: &[String],
    ) -> Result<Selection, TableError> {
        let names = Vec::from_iter(numbers);
        let numbers = names.iter().cloned().map(|name| match self.take_values(&name, &names)? {
            values if values.iter().all(|value| value.is_nan()) => Err(TableError::NoNumbers(name)),
            values => Ok((name, values)),
        });
        let mut numbers: Vec<(String, Vec<f64>)> = numbers.collect::<Result<_, _>>()?;
        let labels = labels.iter().map(|name| Ok((name, self.labels(name)?)));
        let labels: Vec<(&String, &[String])> = labels.collect::<Result<_, TableError>>()?;

        let gaps = |row: usize| {
            let numbers = numbers.iter().filter(move |(_, values)| values[row].is_nan());
            let labels = labels.iter().filter(move |(_, own)| own[row].is_empty());
            numbers.map(|(name, _)| name).chain(labels.map(|(name, _)| *name))
        };
        let (places, mut partial): (Vec<usize>, Vec<usize>) =
            (0..self.rows()).partition(|&row| gaps(row).next().is_none());
        // Empty rows are not worth a note, and totals have had theirs.
        partial.retain(|row| self.void.binary_search(row).is_err());
        let note = partial.first().map(|&first| Note::Incomplete {
            count: partial.len(),
            row: first + 1,
            columns: gaps(first).cloned().collect(),
        });

        for (_, values) in numbers.iter_mut().filter(|_| places.len() < self.rows()) {
            *values = places.iter().map(|&row| values[row]).collect();
        }
        let kept = |own: &[String]| places.iter().map(|&row| own[row].clone()).collect();
        let alike = Vec::from_iter(labels.iter().filter_map(|(name, own)| lookalikes(name, own)));
        let labels = labels.iter().map(|(_, own)| kept(own)).collect();
        self.notes.extend(note.into_iter().chain(alike));
        Ok(Selection { numbers, labels, places })
    }
}

/// A note on the first two labels that differ only in case, width, spacing or a closing mark.
fn lookalikes(column: &str, labels: &[String]) -> Option<Note> {
    let plain = |label: &str| {
        let shown = label.trim_end_matches(['.', ',', ';']).nfkc().filter(|c| *c > ' ');
        String::from_iter(shown).to_lowercase()
    };
    let mut seen = HashMap::new();
    BTreeSet::from_iter(labels).into_iter().find_map(|label| {
        let other = seen.insert(plain(label), label).filter(|own| own.nfc().ne(label.nfc()))?;
        Some(Note::AlikeLabels {
            column: column.to_owned(),
            labels: [other.clone(), label.clone()],
        })
    })
}
