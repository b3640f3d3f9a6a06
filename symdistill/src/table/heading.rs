//! Tells the header from a title above it, and from a row of units below it.

use symcore::Unit;

use super::number::Cell;

/// The header is among this many rows from the top.
pub(super) const LOOKAHEAD: usize = 100;

/// The places of the header and of the first row of data.
pub(super) struct Heading {
    pub header: usize,
    pub data: usize,
    pub has_units: bool,
}

impl Heading {
    /// The header is the first full row that has a wanted name, or else the first full row.
    pub(super) fn find(rows: &[Vec<String>], wanted: &[String]) -> Result<Self, &'static str> {
        let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
        let widest = rows.iter().map(|row| filled(row)).max().ok_or("the table is empty")?;
        let is_full = |row: &[String]| 2 * filled(row) > widest;
        let is_named = |row: &[String]| row.iter().any(|cell| wanted.contains(cell));
        let header = (rows.iter().position(|row| is_named(row) && is_full(row)))
            .or_else(|| rows.iter().position(|row| is_named(row)))
            .or_else(|| rows.iter().position(|row| is_full(row)))
            .unwrap_or(0);
        if !is_named(&rows[header])
            && !rows[header].iter().any(|cell| matches!(Cell::read(cell), Cell::Word))
        {
            return Err("the table starts with numbers, and needs a row of names above them");
        }
        let next = (header + 1..rows.len()).find(|&row| filled(&rows[row]) > 0);
        Ok(match next.filter(|&row| are_units(&rows[row], &rows[row + 1..])) {
            Some(units) => Self { header, data: units + 1, has_units: true },
            None => Self { header, data: header + 1, has_units: false },
        })
    }
}

/// Whether the row has words above columns of numbers, and no number there but a 1 beside real
/// units. Otherwise it is a row of data, and any word in it is a mistake.
fn are_units(row: &[String], below: &[Vec<String>]) -> bool {
    let is_numeric = |column: usize| {
        let cells =
            || below.iter().filter_map(move |row| row.get(column)).map(|cell| Cell::read(cell));
        cells().filter(|cell| matches!(cell, Cell::Number(_))).count()
            > cells().filter(|cell| matches!(cell, Cell::Word)).count()
    };
    let (above_numbers, above_text): (Vec<_>, Vec<_>) =
        row.iter().enumerate().partition(|(column, _)| is_numeric(*column));
    let cells = above_numbers.into_iter().map(|(_, cell)| cell);
    let (words, others): (Vec<&String>, Vec<&String>) =
        cells.partition(|cell| matches!(Cell::read(cell), Cell::Word));
    let is_clearly_unit =
        |word: &&String| word.starts_with(['[', '(', '°', '%']) || word.parse::<Unit>().is_ok();
    let may_stand_beside = |cell: &&String| match Cell::read(cell) {
        Cell::Number(_) => *cell == "1" && words.iter().all(is_clearly_unit),
        _ => true,
    };
    // A number with a typing error starts like a number, and no unit but `1/s` does.
    let is_typo = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && !is_clearly_unit(word)
            && !word.starts_with("1/")
    };
    // Unknown words, such as `days` and `ppm`, could also be remarks in a row of data.
    let is_wordy = |word: &&String| *word == "-" || word.starts_with(char::is_alphabetic);
    let could_be_units = words.len() >= 2
        && words.iter().all(is_wordy)
        && above_text.iter().all(|(_, cell)| ["", "-"].contains(&cell.as_str()));
    (could_be_units || words.iter().any(is_clearly_unit))
        && others.iter().all(may_stand_beside)
        && !words.iter().any(is_typo)
}
