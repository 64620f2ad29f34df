//! Reads a CSV file as a spreadsheet saves it.

use std::path::Path;

use csv::{ReaderBuilder, Trim};

use crate::FileError;
use crate::yaml::Flaw;

/// In a tie the earlier wins, since commas also turn up inside numbers.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];
/// The rows by which the separator is told.
const SAMPLE: usize = 100;

/// One row that is not blank.
pub struct Row {
    /// The line on which it begins.
    pub line: u64,
    /// Its cells, with no spaces around them and no empty ones at the end.
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in this column, which may be empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Blames the row.
    pub fn flaw(&self, problem: String) -> Flaw {
        Flaw(Some(self.line), problem)
    }
}

/// A file's rows, titles and header included.
pub struct Table {
    /// The rows.
    pub rows: Vec<Row>,
    /// What separates the cells.
    pub separator: char,
}

impl Table {
    /// Reads a file of at most so many MiB, and has `interpret` make sense of it.
    pub fn load<T>(path: &Path, mib: u64, interpret: impl FnOnce(Self) -> Result<T, Flaw>) -> Result<T, FileError> {
        let text = crate::text::read_up_to(path, mib).map_err(|error| Flaw(None, error.to_string()));
        text.and_then(|text| interpret(Self::parse(&text))).map_err(|flaw| flaw.in_file(&path.display().to_string()))
    }

    fn parse(text: &str) -> Self {
        let splits = |separator: &u8| rows(text, *separator).take(SAMPLE).filter(|row| row.cells.len() > 1).count();
        // A title with a comma in it must not outvote the few rows below it.
        let votes = |separator: &u8| splits(separator) * if *separator == b',' { 1 } else { 2 };
        let separator = SEPARATORS.into_iter().rev().max_by_key(votes).unwrap_or(b',');
        Self { rows: rows(text, separator).collect(), separator: separator.into() }
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).comment(Some(b'#'));
    let (mut counted, mut line) = (0, 1);
    // Text that is read whole, with rows of any length, cannot fail to parse.
    reader.from_reader(text.as_bytes()).into_records().flatten().filter_map(move |record| {
        // The reader's own count of lines stops short of the blank ones before a row.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let skipped = text[start..].split_inclusive('\n').take_while(|it| it.starts_with(['\r', '\n', '#']));
        let start = start + skipped.map(str::len).sum::<usize>();
        line += text[counted.min(start)..start].matches('\n').count() as u64;
        counted = start;
        let last = record.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).last()?.0;
        Some(Row { line, cells: record.iter().take(last + 1).map(String::from).collect() })
    })
}
