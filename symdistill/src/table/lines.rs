//! Tables that are laid out for the eye: columns aligned by spaces, and Markdown.

use std::collections::BTreeMap;
use std::ops::Range;

use super::comments::has_mark;

/// What stands between aligned columns, at the least. The wider one lets a cell have spaces.
const GAPS: [&str; 2] = [" ", "  "];

/// Splits lines into cells.
pub(super) enum Lines {
    Aligned {
        columns: usize,
        /// The characters that each cell takes up on one line of data.
        cells: Vec<Range<usize>>,
    },
    Markdown(Place),
}

/// How far a Markdown text has been read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Header,
    Rows,
    Below,
}

impl Lines {
    pub(super) fn markdown(sample: &[&str]) -> Option<Self> {
        let has_table = sample.iter().any(|line| line.contains('|') && is_rule(line));
        has_table.then_some(Self::Markdown(Place::Header))
    }

    /// If most lines have the same number of cells, and that is several.
    pub(super) fn aligned(sample: &[&str]) -> Option<Self> {
        let commonest = |gap: &str| {
            let mut counts = BTreeMap::new();
            sample.iter().for_each(|line| *counts.entry(split(line, gap).len()).or_insert(0) += 1);
            counts.into_iter().filter(|(columns, _)| *columns > 1).max_by_key(|(_, lines)| *lines)
        };
        let best = GAPS.into_iter().rev().filter_map(commonest).max_by_key(|(_, lines)| *lines);
        let (columns, _) = best.filter(|(_, lines)| 2 * lines >= sample.len())?;
        let cells = sample.iter().map(|line| places(line)).find(|own| own.len() == columns);
        Some(Self::Aligned { columns, cells: cells.unwrap_or_default() })
    }

    /// The cells of the next line, unless it is no part of the table.
    pub(super) fn cells(&mut self, line: &str) -> Result<Option<Vec<String>>, &'static str> {
        let (whole, line) = (line, line.trim());
        match self {
            Self::Aligned { .. } if line.is_empty() || is_rule(line) => Ok(None),
            Self::Aligned { cells, .. } if has_mark(line) && is_misaligned(whole, cells) => {
                Ok(Some(split(line, GAPS[1]).into_iter().map(str::to_owned).collect()))
            }
            Self::Aligned { columns, .. } => {
                let line = line.replace('\t', GAPS[1]);
                let mut splits = GAPS.into_iter().map(|gap| split(&line, gap));
                let cells = splits.find(|cells| cells.len() == *columns);
                let cells = cells.unwrap_or_else(|| split(&line, GAPS[0]));
                Ok(Some(cells.into_iter().map(str::to_owned).collect()))
            }
            Self::Markdown(place) => match (*place, line.contains('|')) {
                (Place::Header, true) if is_rule(line) => {
                    *place = Place::Rows;
                    Ok(None)
                }
                (Place::Below, true) if is_rule(line) => Err("it has more than one table"),
                (Place::Header | Place::Rows, true) => Ok(Some(between_bars(line))),
                (Place::Header, false) => Ok(None),
                (Place::Rows | Place::Below, _) => {
                    *place = Place::Below;
                    Ok(None)
                }
            },
        }
    }
}

/// The characters that each word of a line takes up.
fn places(line: &str) -> Vec<Range<usize>> {
    let (characters, mut end) = (Vec::from_iter(line.chars()), 0);
    let runs = characters.chunk_by(|a, b| a.is_whitespace() == b.is_whitespace());
    let place = |run: &[char]| {
        end += run.len();
        (!run[0].is_whitespace()).then_some(end - run.len()..end)
    };
    runs.filter_map(place).collect()
}

/// Whether a comment has both wide and narrow gaps, and some word is not above the cell that it
/// would name. Its narrow gaps are then within names, as in `st. dev`.
fn is_misaligned(comment: &str, cells: &[Range<usize>]) -> bool {
    let names = comment.trim().trim_start_matches('#');
    let is_mixed = (2..split(names, GAPS[0]).len()).contains(&split(names, GAPS[1]).len());
    // From the right, since the mark may or may not be a name.
    let is_astray = |(word, column): (Range<usize>, usize)| {
        column > 0 && word.end <= cells[column - 1].end
            || cells.get(column + 1).is_some_and(|next| word.start >= next.start)
    };
    is_mixed && places(comment).into_iter().rev().zip((0..cells.len()).rev()).any(is_astray)
}

/// A line that is drawn under the header.
fn is_rule(line: &str) -> bool {
    let is_drawn = line.chars().all(|c| c.is_whitespace() || "-=:|+".contains(c));
    is_drawn && ["--", "==", "-|", "- |", "-:", ":-"].iter().any(|part| line.contains(part))
}

pub(super) fn split<'a>(line: &'a str, gap: &str) -> Vec<&'a str> {
    let (mut rest, mut cells) = (line.trim(), Vec::new());
    while !rest.is_empty() {
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
        let quoted = quoted.filter(|(_, after)| after.is_empty() || after.starts_with(gap));
        let (cell, after) = quoted.or_else(|| rest.split_once(gap)).unwrap_or((rest, ""));
        cells.push(cell);
        rest = after.trim_start();
    }
    cells
}

fn between_bars(line: &str) -> Vec<String> {
    let line = line.replace("\\|", "\0");
    let line = line.strip_prefix('|').unwrap_or(&line);
    let cell = |cell: &str| {
        let cell = cell.trim();
        let plain = ["**", "`"].iter().find_map(|mark| cell.strip_prefix(mark)?.strip_suffix(mark));
        plain.unwrap_or(cell).replace('\0', "|")
    };
    line.strip_suffix('|').unwrap_or(line).split('|').map(cell).collect()
}
