//! The cells of one column, and what they say about its decimal mark.

use std::collections::HashSet;

use symcore::Limit;

use super::error::TableError;
use super::moment::{self, Moment, ShortTime};
use super::number::{Cell, Mark, boolean, plain, ungrouped};
use super::record::Stored;
use super::settings::Settings;

/// Words that start like numbers are labels if there are this few, on this many rows each.
const MOST_NUMERIC_LABELS: usize = 12;
const LEAST_ROWS_PER_LABEL: usize = 3;

/// What is known of the decimal mark of a whole table.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    /// What the user said.
    pub given: Option<Mark>,
    /// For each mark, whether a column surely uses it.
    pub is_used: [bool; 2],
    /// Semicolons between the cells are there because the comma is taken.
    pub prefers_comma: bool,
}

/// How a column uses one mark.
#[derive(Debug, Default)]
struct Usage {
    /// The first number that was read with it as the decimal mark, and its row.
    first: Option<(usize, String)>,
    /// Whether it has been where no thousands separator could be.
    is_decimal: bool,
    /// Whether it has been where no decimal mark could be.
    is_thousands: bool,
}

#[derive(Debug)]
pub(super) struct Column {
    pub name: String,
    /// NaN where the cell is missing, or is a word other than a boolean.
    pub values: Vec<f64>,
    pub labels: Option<Vec<String>>,
    numbers: usize,
    words: usize,
    /// Those of the words that are `true` or `false`.
    booleans: usize,
    pub has_durations: bool,
    pub is_hidden: bool,
    /// The first row that is a formula without a value.
    unsaved: Option<usize>,
    /// The first cell that is text, and its row.
    pub first_word: Option<(usize, String)>,
    /// Those of the words that are dates or times of day, each with its row.
    dates: Vec<(usize, Moment)>,
    /// The first cell that is neither one of those nor missing, and its row.
    first_other: Option<(usize, String)>,
    /// Whether a time has minutes and seconds only, as `1:07.5` has, and the first that could.
    has_minutes: bool,
    first_short_time: Option<(usize, String)>,
    /// The first number with a percent sign, and its row.
    pub first_percent: Option<(usize, String)>,
    /// Whether a number other than 0 is written without one.
    has_bare_numbers: bool,
    /// By [`Mark`].
    usage: [Usage; 2],
}

impl Column {
    pub(super) fn new(name: &str, keeps_labels: bool) -> Self {
        Self {
            name: name.to_owned(),
            values: Vec::new(),
            labels: keeps_labels.then(Vec::new),
            numbers: 0,
            words: 0,
            booleans: 0,
            has_durations: false,
            is_hidden: false,
            unsaved: None,
            first_word: None,
            dates: Vec::new(),
            first_other: None,
            has_minutes: false,
            first_short_time: None,
            first_percent: None,
            has_bare_numbers: false,
            usage: Default::default(),
        }
    }

    pub(super) fn push(&mut self, text: &str, stored: Stored, row: usize, settings: &Settings) {
        match stored {
            Stored::Text => self.push_text(text, row, settings),
            Stored::Unsaved => {
                self.unsaved.get_or_insert(row);
                self.push_text("", row, settings);
            }
            Stored::Number(number) | Stored::Seconds(number) => {
                self.has_durations |= matches!(stored, Stored::Seconds(_));
                self.usage[Mark::Point as usize].is_decimal |= number.fract() != 0.0;
                self.labels.iter_mut().for_each(|labels| labels.push(text.to_owned()));
                self.first_other.get_or_insert_with(|| (row, text.to_owned()));
                self.values.push(number);
                self.numbers += 1;
            }
        }
    }

    fn push_text(&mut self, text: &str, row: usize, settings: &Settings) {
        let number = plain(text, settings.decimal);
        let (cell, quoted) = (Cell::read(&number), || (row, text.chars().take(60).collect()));
        if let Some(labels) = &mut self.labels {
            labels.push(if matches!(cell, Cell::Missing) { "" } else { text }.to_owned());
        }
        self.values.push(match cell {
            Cell::Number(number) => number,
            _ => boolean(text).map_or(f64::NAN, f64::from),
        });
        match cell {
            Cell::Missing => {}
            Cell::Word => {
                self.words += 1;
                self.booleans += usize::from(boolean(text).is_some());
                self.first_word.get_or_insert_with(quoted);
                match moment::short_time(text) {
                    Some(ShortTime::Minutes) => self.has_minutes = true,
                    Some(ShortTime::Hours) => _ = self.first_short_time.get_or_insert_with(quoted),
                    None => {}
                }
                let zoneless = text.split_once('[').filter(|_| settings.is_0_2);
                match Moment::read(zoneless.map_or(text, |(clock, _)| clock)) {
                    Some(moment) => self.dates.push((row, moment)),
                    None => _ = self.first_other.get_or_insert_with(quoted),
                }
            }
            Cell::Number(value) => {
                self.numbers += 1;
                self.first_other.get_or_insert_with(quoted);
                if text.ends_with('%') {
                    self.first_percent.get_or_insert_with(quoted);
                } else {
                    self.has_bare_numbers |= value != 0.0;
                }
                // Nearly every cell of a long table ends here.
                if self.usage[Mark::Point as usize].is_decimal && !number.as_bytes().contains(&b',')
                {
                    return;
                }
                let mut marks = number.bytes().filter_map(|byte| Mark::of(byte.into()));
                let Some(first) = marks.next() else { return };
                let last = marks.next_back();
                self.usage[first as usize].is_thousands |= last.is_some();
                if last != Some(first) {
                    let mark = last.unwrap_or(first);
                    let usage = &mut self.usage[mark as usize];
                    usage.first.get_or_insert_with(quoted);
                    usage.is_decimal = usage.is_decimal
                        || ungrouped(&number).is_none_or(|(_, own)| Mark::of(own) != Some(mark));
                }
            }
        }
    }

    /// Reads cells such as `<0.5` as their numbers, and says which they were. It does nothing unless
    /// they are the only words, beside more different numbers than labels would have.
    pub(super) fn take_limits(&mut self, decimal: Option<Mark>) -> Option<Vec<Option<Limit>>> {
        let read = |text: &String| {
            let (limit, rest) = match text.strip_prefix(['<', '≤']) {
                Some(rest) => (Limit::Below, rest),
                None => (Limit::Above, text.strip_prefix(['>', '≥'])?),
            };
            let number = plain(rest.trim_start_matches('=').trim(), decimal);
            let is_clear =
                decimal.is_some() || ungrouped(&number).is_none_or(|(_, mark)| mark == '.');
            match Cell::read(&number) {
                Cell::Number(value) if is_clear => Some((limit, value)),
                _ => None,
            }
        };
        let cells =
            Vec::from_iter(self.labels.as_ref().filter(|_| self.words > 0)?.iter().map(read));
        let numbers = self.values.iter().filter(|value| !value.is_nan());
        let distinct = HashSet::<u64>::from_iter(numbers.map(|value| value.to_bits())).len();
        if cells.iter().flatten().count() < self.words || distinct < LEAST_ROWS_PER_LABEL {
            return None;
        }
        for (value, cell) in self.values.iter_mut().zip(&cells) {
            *value = cell.map_or(*value, |(_, limit)| limit);
        }
        (self.numbers, self.words, self.first_word) = (self.numbers + self.words, 0, None);
        Some(cells.into_iter().map(|cell| Some(cell?.0)).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.numbers + self.words == 0 && self.unsaved.is_none()
    }

    /// A few words among numbers are mistakes, and a few numbers among words are labels.
    pub(super) fn is_numeric(&self) -> bool {
        // Formulas without values must not pass for an empty column.
        let has_numbers = self.numbers > 0 || self.unsaved.is_some();
        has_numbers && 3 * self.numbers >= self.words || self.is_boolean()
    }

    /// Whether it is meant as one of dates, even if they cannot be read.
    pub(super) fn has_dates(&self) -> bool {
        let first = self.first_word.as_ref().is_some_and(|(_, word)| moment::resembles_one(word));
        !self.is_numeric() && (first || 2 * self.dates.len() > self.words)
    }

    /// Numbers with a unit behind them, such as `3.2 kg`, are mistakes, and so are dates that cannot
    /// be read. But a few that recur, such as `10 mg` and `18-25`, are labels.
    pub(super) fn has_labels(&self) -> bool {
        let is_measure = |(_, word): &(usize, String)| {
            word.trim_start_matches(['-', '$', '€', '£', '<', '>', ' '])
                .starts_with(|c: char| c.is_ascii_digit())
        };
        let recur = |labels: &Vec<String>| {
            let distinct = HashSet::<&String>::from_iter(labels).len();
            distinct <= MOST_NUMERIC_LABELS.min(labels.len() / LEAST_ROWS_PER_LABEL)
        };
        let has_names = self.first_word.as_ref().is_some_and(|first| !is_measure(first));
        let has_levels = || 2 * self.dates.len() < self.words && self.labels.iter().any(recur);
        self.is_boolean() || !self.is_numeric() && (has_names && !self.has_dates() || has_levels())
    }

    /// The dates with their rows, if it has nothing else.
    pub(super) fn dates(&self) -> Result<&[(usize, Moment)], TableError> {
        self.check_formulas()?;
        let doubtful = self.first_short_time.clone().filter(|_| self.has_minutes);
        match self.first_other.clone().or(doubtful) {
            Some((row, text)) => Err(TableError::NotADate { row, column: self.name.clone(), text }),
            None => Ok(&self.dates),
        }
    }

    pub(super) fn is_boolean(&self) -> bool {
        self.booleans > 0 && self.booleans == self.words + self.numbers
    }

    pub(super) fn check_formulas(&self) -> Result<(), TableError> {
        self.unsaved.map_or(Ok(()), |row| {
            Err(TableError::UnsavedFormula { row, column: self.name.clone() })
        })
    }

    pub(super) fn add_to(&self, marks: &mut Marks) {
        for (is_used, usage) in marks.is_used.iter_mut().zip(&self.usage) {
            *is_used |= usage.is_decimal && self.words == 0;
        }
    }

    pub(super) fn take_numbers(&mut self, table: Marks) -> Result<Vec<f64>, TableError> {
        self.check_formulas()?;
        let column = self.name.clone();
        if let Some((row, text)) = self.first_word.clone().filter(|_| !self.is_boolean()) {
            return Err(TableError::NotANumber { row, column, text });
        }
        if let Some((row, text)) = self.first_percent.clone().filter(|_| self.has_bare_numbers) {
            return Err(TableError::SomePercent { row, column, text });
        }
        for mark in [Mark::Comma, Mark::Point] {
            let [own, other] = [mark, mark.other()].map(|mark| &self.usage[mark as usize]);
            let is_usual =
                table.is_used[mark as usize] || table.prefers_comma == (mark == Mark::Comma);
            let has_rival = table.is_used[mark.other() as usize]
                || other.first.is_some() && mark == Mark::Comma;
            let is_sure = table.given.map_or(is_usual && !has_rival, |given| given == mark);
            if let Some((row, text)) = own.first.clone()
                && (own.is_thousands || !(own.is_decimal || is_sure))
            {
                return Err(TableError::Ambiguous { row, column, text, mark });
            }
        }
        Ok(std::mem::take(&mut self.values))
    }
}
