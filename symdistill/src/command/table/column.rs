//! Cells as numbers, with either decimal mark.

use super::TableError;

/// What spreadsheets and statistics programs write where there is no value. `NaN` parses as itself.
const MISSING: [&str; 6] = ["", "NA", "N/A", "null", "#N/A", "#DIV/0!"];

pub(super) enum Cell {
    Missing,
    Number(f64),
    Word,
}

impl Cell {
    pub(super) fn read(text: &str) -> Self {
        match text.parse::<f64>().or_else(|_| text.replacen(',', ".", 1).replace('−', "-").parse())
        {
            Ok(number) if number.is_nan() => Self::Missing,
            Ok(number) => Self::Number(number),
            Err(_) if MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text)) => {
                Self::Missing
            }
            Err(_) => Self::Word,
        }
    }
}

/// Which decimal marks a table surely uses.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub point: bool,
    pub comma: bool,
    /// Semicolons between the cells are there because the comma is taken.
    pub prefers_comma: bool,
}

/// How a column uses one mark.
#[derive(Default)]
struct Usage {
    /// The first number that has it, and its row.
    first: Option<(usize, String)>,
    /// Whether it has been where no thousands separator could be.
    is_decimal: bool,
}

pub(super) struct Column {
    pub name: String,
    /// NaN where the cell is missing or is text.
    values: Vec<f64>,
    pub labels: Option<Vec<String>>,
    numbers: usize,
    words: usize,
    /// The first cell that is text, and its row.
    first_word: Option<(usize, String)>,
    point: Usage,
    comma: Usage,
}

impl Column {
    pub(super) fn new(name: &str, keeps_labels: bool) -> Self {
        Self {
            name: name.to_owned(),
            values: Vec::new(),
            labels: keeps_labels.then(Vec::new),
            numbers: 0,
            words: 0,
            first_word: None,
            point: Usage::default(),
            comma: Usage::default(),
        }
    }

    pub(super) fn push(&mut self, text: &str, row: usize) {
        let (cell, quoted) = (Cell::read(text), || (row, text.chars().take(60).collect()));
        if let Some(labels) = &mut self.labels {
            labels.push(if matches!(cell, Cell::Missing) { "" } else { text }.to_owned());
        }
        self.values.push(if let Cell::Number(number) = cell { number } else { f64::NAN });
        match cell {
            Cell::Missing => {}
            Cell::Word => {
                self.words += 1;
                self.first_word.get_or_insert_with(quoted);
            }
            Cell::Number(_) => {
                self.numbers += 1;
                let Some(at) = text.bytes().position(|byte| matches!(byte, b'.' | b',')) else {
                    return;
                };
                let usage =
                    if text[at..].starts_with('.') { &mut self.point } else { &mut self.comma };
                usage.first.get_or_insert_with(quoted);
                usage.is_decimal =
                    usage.is_decimal || !could_be_thousands(&text[..at], &text[at + 1..]);
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.numbers + self.words == 0
    }

    /// A few words among numbers are mistakes, and a few numbers among words are labels.
    pub(super) fn is_numeric(&self) -> bool {
        self.numbers > 0 && 3 * self.numbers >= self.words
    }

    pub(super) fn add_to(&self, marks: Marks) -> Marks {
        let [point, comma] =
            [&self.point, &self.comma].map(|usage| usage.is_decimal && self.words == 0);
        Marks { point: marks.point || point, comma: marks.comma || comma, ..marks }
    }

    pub(super) fn take_numbers(&mut self, table: Marks) -> Result<Vec<f64>, TableError> {
        let column = self.name.clone();
        if let Some((row, text)) = self.first_word.take() {
            return Err(TableError::NotANumber { row, column, text });
        }
        let (has_points, has_commas) = (self.point.first.is_some(), self.comma.first.is_some());
        let commas_are_usual = !table.point && (table.comma || table.prefers_comma) && !has_points;
        let doubtful = match () {
            () if has_commas && !self.comma.is_decimal && !commas_are_usual => {
                self.comma.first.take().zip(Some("comma"))
            }
            () if has_points && !self.point.is_decimal && table.comma => {
                self.point.first.take().zip(Some("point"))
            }
            () => None,
        };
        match doubtful {
            Some(((row, text), mark)) => Err(TableError::Ambiguous { row, column, text, mark }),
            None => Ok(std::mem::take(&mut self.values)),
        }
    }
}

fn could_be_thousands(before: &str, after: &str) -> bool {
    let before = before.trim_start_matches(['+', '-', '−']);
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && after.bytes().all(|byte| byte.is_ascii_digit())
}
