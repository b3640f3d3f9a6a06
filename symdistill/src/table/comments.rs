//! Lines of a text file that start with `#`, and the fences of a Markdown code block.

/// What spreadsheets write in a cell whose formula failed.
const ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

pub(super) fn has_mark(text: &str) -> bool {
    let starts_with = |error: &&str| {
        text.get(..error.len()).is_some_and(|start| start.eq_ignore_ascii_case(error))
    };
    text.starts_with('#') && !ERRORS.iter().any(starts_with) || text.starts_with("```")
}

/// Which of the marked lines are comments.
#[derive(Clone, Copy)]
pub(super) enum Comments {
    None,
    All,
    /// The first column has labels, so a row of this many cells that starts like `#12` is data.
    ButLabels(usize),
}

impl Comments {
    pub(super) fn among(rows: &[Vec<String>]) -> Self {
        let plain = || rows.iter().filter(|row| row.first().is_some_and(|cell| !has_mark(cell)));
        let labelled = plain().filter(|row| row[0].starts_with(char::is_alphabetic));
        match plain().map(Vec::len).max() {
            None => Self::None,
            Some(width) if 2 * labelled.count() > plain().count() => Self::ButLabels(width),
            Some(_) => Self::All,
        }
    }

    /// Whether a row with this first cell and this many cells is a comment.
    pub(super) fn include(self, first: &str, cells: usize) -> bool {
        has_mark(first)
            && match self {
                Self::None => false,
                Self::All => true,
                Self::ButLabels(width) => {
                    cells != width || !first[1..].starts_with(char::is_alphanumeric)
                }
            }
    }
}

/// The names in a comment, as NumPy and gnuplot write them, if it has one for each column.
///
/// `may_name` says whether a mark that stands alone may be the first name.
pub(super) fn names(
    comment: &[String],
    width: usize,
    wanted: &[String],
    may_name: bool,
) -> Option<Vec<String>> {
    let (first, others) = comment.split_first()?;
    let bare = first.trim_start_matches('#').trim_start();
    let is_name = wanted.contains(first) || bare.starts_with("of ");
    let first = match bare {
        "" if others.len() == width || !(may_name || is_name) => None,
        _ if is_name || bare.is_empty() => Some(first.clone()),
        _ => Some(bare.to_owned()),
    };
    let names = Vec::from_iter(first.into_iter().chain(others.iter().cloned()));
    (names.len() == width).then_some(names)
}
