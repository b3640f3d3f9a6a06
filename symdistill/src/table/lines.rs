//! Tables that are laid out for the eye: columns aligned by spaces, and Markdown.

use std::collections::BTreeMap;

/// What stands between aligned columns, at the least. The wider one lets a cell have spaces.
const GAPS: [&str; 2] = [" ", "  "];

/// Splits lines into cells.
#[derive(Clone, Copy)]
pub(super) enum Lines {
    Aligned { columns: usize },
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
        Some(Self::Aligned { columns })
    }

    /// The cells of the next line, unless it is no part of the table.
    pub(super) fn cells(&mut self, line: &str) -> Result<Option<Vec<String>>, &'static str> {
        let line = line.trim();
        match self {
            Self::Aligned { .. } if line.is_empty() || is_rule(line) => Ok(None),
            Self::Aligned { columns } => {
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
