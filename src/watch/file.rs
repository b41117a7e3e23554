//! Reads a list as people keep it: one subject a line, or one column of a spreadsheet.
//!
//! Outside comments and labels, no address is ever passed over: each is either taken or the reason for a refusal.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::subject::{SECRET, could_be_subject, has_address, has_secret, hash, is_subject_like};
use super::{Labels, MAX_SUBJECTS, Subject};
use crate::error::Fault;

const MAX_FILE_BYTES: u64 = 256 << 20;
/// The later of two that fit equally well is taken.
const SEPARATORS: [u8; 4] = *b"|\t;,";
/// The rows by which the separator is chosen.
const SAMPLE_ROWS: usize = 1_000;
const MAX_LABEL_BYTES: usize = 256;

/// What a file lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Sorted, and without repeats.
    pub subjects: Vec<Subject>,
    pub labels: Labels,
}

/// Whatever is wrong with the file is a `Usage` fault.
pub fn read(path: &Path) -> Result<Listing> {
    let listing = load(path).and_then(Sheet::new).and_then(|sheet| sheet.listing());
    listing.map_err(|error| Fault::usage(format!("cannot use the watchlist {}: {error:#}", path.display())).into())
}

fn load(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let too_large = || format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, too_large());
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    Ok(bytes)
}

/// A file without its blank lines and comments.
struct Sheet {
    text: String,
    /// For each line of `text`, its number in the file.
    lines: Vec<u32>,
}

impl Sheet {
    fn new(bytes: Vec<u8>) -> Result<Self> {
        ensure!(!bytes.starts_with(b"PK\x03\x04"), "it is a workbook or a zip file: save the sheet as CSV");
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!text.contains('\0'), "it is not text: save it as CSV in UTF-8");
        let mut sheet = Self { text: String::with_capacity(text.len() + 1), lines: Vec::new() };
        for (line, number) in text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..) {
            ensure!(!has_secret(line), "line {number}: {SECRET}");
            match line.trim_start().strip_prefix('#') {
                Some(comment) => ensure!(
                    !may_be_row(comment),
                    "line {number}: it may be a comment, or a row whose label starts with #: \
                     put a space after the # of a comment, and quotes around a label"
                ),
                None if line.trim().is_empty() => {}
                None => {
                    sheet.text.extend([line, "\n"]);
                    sheet.lines.push(number);
                }
            }
        }
        Ok(sheet)
    }

    /// Each row with the number of its first line.
    fn rows(&self, separator: u8) -> impl Iterator<Item = Result<(u32, StringRecord)>> {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).delimiter(separator).from_reader(self.text.as_bytes());
        reader.into_records().map(|row| {
            let row = row?;
            let line = row.position().and_then(|position| self.lines.get(position.line() as usize - 1));
            Ok((line.copied().unwrap_or_default(), row))
        })
    }

    /// The separator that leaves the most subjects alone in their cells.
    fn separator(&self) -> u8 {
        let fit = |separator: &u8| {
            let rows = self.rows(*separator).take(SAMPLE_ROWS).flatten();
            rows.filter(|(_, row)| cells(row).any(|cell| is_subject_like(cell) || is_native_or_hash(cell))).count()
        };
        SEPARATORS.into_iter().max_by_key(fit).unwrap_or(b',')
    }

    /// The column of the first address. `native` or a hash decides only in a list without any, as each is also a likely label.
    fn column(&self, separator: u8) -> usize {
        let first =
            |test: fn(&str) -> bool| self.rows(separator).flatten().find_map(|(_, row)| cells(&row).position(test));
        first(is_subject_like).or_else(|| first(is_native_or_hash)).unwrap_or(0)
    }

    fn listing(&self) -> Result<Listing> {
        let separator = self.separator();
        let column = self.column(separator);
        let mut subjects = foldhash::HashSet::default();
        subjects.reserve(self.lines.len().min(MAX_SUBJECTS));
        let mut labels = Labels::new();
        let mut label_column = None;
        for row in self.rows(separator) {
            let (line, row) = row?;
            let subject = subject_in(&row, column, subjects.is_empty()).with_context(|| format!("line {line}"))?;
            match &subject {
                None if subjects.is_empty() => label_column = label_column_of(&row, column).or(label_column),
                None => {}
                Some(subject) => {
                    let label = label_column.and_then(|column| row.get(column)).map(bare);
                    add_label(&mut labels, subject, label.unwrap_or_default())
                        .with_context(|| format!("line {line}"))?;
                }
            }
            subjects.extend(subject);
            ensure!(
                subjects.len() <= MAX_SUBJECTS,
                "line {line}: it has more than the limit of {MAX_SUBJECTS} subjects: \
                 split it among pipelines with different prefixes"
            );
        }
        ensure!(
            !subjects.is_empty(),
            "it has no subjects: list accounts (G…), contracts (C…), pools (L…) or assets (native, CODE:ISSUER)"
        );
        let mut subjects = Vec::from_iter(subjects);
        subjects.sort_unstable();
        Ok(Listing { subjects, labels })
    }
}

/// If `row` is a header, its column called `label`, or else `id`. The column of the subjects is neither.
fn label_column_of(row: &StringRecord, of_subjects: usize) -> Option<usize> {
    let headed =
        |name: &str| cells(row).enumerate().position(|(at, cell)| at != of_subjects && cell.eq_ignore_ascii_case(name));
    headed("label")
        .or_else(|| headed("id"))
        .filter(|_| cells(row).nth(of_subjects).is_some_and(|cell| !cell.is_empty()))
}

/// A subject that stands twice under two labels, such as two muxed addresses of one account, has none: either could
/// credit a deposit to the wrong customer. An empty label records that.
fn add_label(labels: &mut Labels, subject: &Subject, label: &str) -> Result<()> {
    ensure!(label.len() <= MAX_LABEL_BYTES, "its label is longer than the limit of {MAX_LABEL_BYTES} bytes");
    if !label.is_empty() {
        merge_label(labels, subject, label.into());
    }
    Ok(())
}

pub(super) fn merge_label(labels: &mut Labels, subject: &Subject, label: Arc<str>) {
    let known = labels.entry(subject.clone()).or_insert_with(|| label.clone());
    if *known != label {
        *known = "".into();
    }
}

/// Whether what follows a line's `#` may be a row with a label such as `#1`, `#vip` or a spreadsheet's `#N/A`.
fn may_be_row(comment: &str) -> bool {
    let mut cells = comment.split(SEPARATORS.map(char::from)).map(bare);
    let is_label = !comment.starts_with(char::is_whitespace) && cells.next().is_some_and(|first| !has_address(first));
    is_label && cells.any(|cell| is_subject_like(cell) || is_native(cell))
}

/// A row's subject. Before the first one, `may_be_heading` lets titles and headers pass.
fn subject_in(row: &StringRecord, column: usize, may_be_heading: bool) -> Result<Option<Subject>> {
    ensure!(
        !row.iter().any(|cell| cell.trim().contains('\n') && has_address(cell)),
        "a quote is not closed on this line, and takes in an address"
    );
    if let Some((other, _)) = cells(row).enumerate().find(|(index, cell)| *index != column && is_subject_like(cell)) {
        bail!(
            "two columns hold addresses, {} and {}: keep only the one to watch, or put both into one column",
            column.min(other) + 1,
            column.max(other) + 1
        );
    }
    let cell = cells(row).nth(column).unwrap_or_default();
    // A spreadsheet quotes a comment that has a separator in it.
    let is_comment = cells(row).next().is_some_and(|first| first.starts_with('#'));
    if is_comment && !is_subject_like(cell) && (column == 0 || !could_be_subject(cell)) {
        return Ok(None);
    }
    if cell.is_empty() {
        let misplaced = cells(row).position(|cell| has_address(cell) || is_native(cell));
        return match misplaced {
            Some(other) => bail!("it has a subject in column {}, and the others are in {}", other + 1, column + 1),
            None => Ok(None),
        };
    }
    if may_be_heading && !is_native(cell) && !could_be_subject(cell) {
        let names = |word: &str, cell: &str| cell.to_lowercase().contains(word);
        ensure!(
            !(names("issuer", cell) && cells(row).any(|other| other != cell && names("code", other))),
            "codes and issuers are in two columns: join them as CODE:ISSUER, or drop the codes to watch the issuers"
        );
        // A header is followed by subjects, so it has none of its own.
        ensure!(!cells(row).any(has_address), "it has an address outside column {}, where the others are", column + 1);
        return Ok(None);
    }
    cell.parse().map(Some)
}

/// A row's cells, without what surrounds their content or a comment that follows a subject.
fn cells(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(|cell| {
        let before_comment = cell.split_once('#').map(|(before, _)| bare(before));
        before_comment
            .filter(|before| is_subject_like(before) || is_native_or_hash(before))
            .unwrap_or_else(|| bare(cell))
    })
}

fn bare(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{200b}' | '\u{feff}'))
}

fn is_native_or_hash(cell: &str) -> bool {
    is_native(cell) || hash(cell).is_some()
}

fn is_native(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("native")
}
