//! One row, as a source gives it.

/// What a workbook knows of a cell beyond its text.
#[derive(Clone, Copy, Default)]
pub(super) enum Stored {
    #[default]
    Text,
    Number(f64),
    Seconds(f64),
    /// A formula that has no saved value.
    Unsaved,
}

#[derive(Clone, Default)]
pub(super) struct Record {
    pub cells: csv::StringRecord,
    /// One for each cell of a workbook, and none in a text file.
    pub stored: Vec<Stored>,
    pub is_hidden: bool,
}

impl Record {
    pub(super) fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.trim().is_empty())
    }
}
