//! Finds what stands between the cells of a text file.

use super::comments::has_mark;
use super::lines::{Lines, split};
use super::settings::is_alike;

pub(super) enum Dialect {
    Delimited(u8),
    Lines(Lines),
}

/// The lines that say something about the dialect.
pub(super) fn plain_lines(sample: &str) -> Vec<&str> {
    let lines = || sample.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let plain = Vec::from_iter(lines().filter(|line| !has_mark(line.trim_start())));
    // Rows with labels such as `#1` leave only the header.
    if plain.len() > 1 { plain } else { lines().collect() }
}

/// The sniffer takes longer to start than an easy search, and takes decimal commas for columns if
/// they stand under a title or under names such as `t, s`. So it gets only the doubtful cases.
pub(super) fn find(lines: &[&str], expected: &[String]) -> Dialect {
    if let Some(markdown) = Lines::markdown(lines) {
        return Dialect::Lines(markdown);
    }
    let sample = lines.join("\n");
    let is_expected = |cell: &str| expected.iter().any(|name| is_alike(name, cell.trim()));
    let has_header = |delimiter: u8| gives_a_header(&sample, delimiter, is_expected);
    let is_in = |text: &str, delimiter: u8| text.as_bytes().contains(&delimiter);
    let rivals = Vec::from_iter(b"\t;|".iter().copied().filter(|own| is_in(&sample, *own)));
    let is_evident = |own: u8| !sample.contains('"') && lines.iter().all(|line| is_in(line, own));
    let sure = (rivals.iter().find(|own| has_header(**own)))
        .or_else(|| rivals.iter().find(|own| is_evident(**own)))
        .copied()
        .or_else(|| has_header(b',').then_some(b','));
    let aligned = || {
        let is_one_column = lines.iter().any(|line| is_expected(line.trim().trim_matches('"')));
        let is_delimited = |line: &str| line.contains([',', ';', '\t', '|']);
        let is_named =
            |line: &&str| !is_delimited(line) && split(line, " ").into_iter().any(is_expected);
        let delimited = lines.iter().filter(|line| is_delimited(line)).count();
        let is_likely = lines.iter().any(is_named) || 2 * delimited < lines.len();
        Lines::aligned(lines).filter(|_| is_likely && !is_one_column)
    };
    let sniffed = || {
        let sniffer = (!rivals.is_empty()).then(csv_nose::Sniffer::new);
        let found = sniffer?.sniff_bytes(sample.as_bytes()).ok()?;
        Some(found.dialect.delimiter).filter(|own| rivals.contains(own))
    };
    (sure.map(Dialect::Delimited))
        .or_else(|| aligned().map(Dialect::Lines))
        .unwrap_or_else(|| Dialect::Delimited(sniffed().unwrap_or(b',')))
}

/// Whether the delimiter sets an expected name apart, and splits most of the lines below it.
fn gives_a_header(sample: &str, delimiter: u8, is_expected: impl Fn(&str) -> bool) -> bool {
    let below = reader(sample.as_bytes(), delimiter)
        .into_records()
        .flatten()
        .skip_while(|record| record.len() < 2 || !record.iter().any(&is_expected))
        .skip(1);
    below.map(|record| if record.len() < 2 { -1 } else { 1 }).sum::<i32>() > 0
}

pub(super) fn reader<R: std::io::Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}
