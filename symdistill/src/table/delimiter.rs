//! Finds what stands between the cells of a text file.

/// The sniffer takes longer to start than an easy search, and takes decimal commas for columns if
/// they stand under a title or under names such as `t, s`. So it gets only the doubtful cases.
pub(super) fn find(sample: &[u8], expected: &[String]) -> u8 {
    let lines = || sample.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let rivals = Vec::from_iter([b'\t', b';'].into_iter().filter(|own| sample.contains(own)));
    let is_evident = |own: &&u8| !sample.contains(&b'"') && lines().all(|line| line.contains(own));
    let sniffed = || {
        let found = (!rivals.is_empty()).then(|| csv_nose::Sniffer::new().sniff_bytes(sample))?;
        Some(found.ok()?.dialect.delimiter).filter(|own| rivals.contains(own))
    };
    (rivals.iter().find(|own| gives_a_header(sample, **own, expected)))
        .or_else(|| rivals.iter().find(is_evident))
        .copied()
        .or_else(sniffed)
        .unwrap_or(b',')
}

/// Whether the delimiter sets an expected name apart, and splits most of the lines below it.
fn gives_a_header(sample: &[u8], delimiter: u8, expected: &[String]) -> bool {
    let is_expected = |cell: &str| expected.iter().any(|name| name == cell.trim());
    let below = reader(sample, delimiter)
        .into_records()
        .flatten()
        .skip_while(|record| record.len() < 2 || !record.iter().any(is_expected))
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
