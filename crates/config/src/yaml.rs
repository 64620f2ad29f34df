//! Reads a YAML file that a person wrote. Each error has the file, the line and the fix.

use std::fs;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Deserializer};
use serde_saphyr::{Error, Spanned};

const MAX_BYTES: u64 = 1 << 20;
/// How alike, from 0 to 1, a known word must be to be suggested.
const LIKENESS: f64 = 0.8;

/// The fix for each error that the YAML reader words in Rust's terms.
const FIXES: [(&str, &str); 8] = [
    ("invalid u8", ": write a whole number from 0 to 255"),
    ("invalid u32", ": write a whole number that is not negative"),
    ("invalid i32", ": write a whole number"),
    ("invalid f", ": write a number, such as 0.5"),
    ("invalid boolean", ": write true or false"),
    ("expected mapping", ": write keys with values, as in {key: value}"),
    ("expected sequence", ": write a list, as in [first, second]"),
    ("expected string", ": write a single value, with no brackets"),
];

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    file: String,
    line: Option<u64>,
    problem: String,
}

/// A line, if one is to blame, and what is wrong.
pub struct Flaw(pub Option<u64>, pub String);

impl Flaw {
    /// Adds the file's name.
    pub fn in_file(self, file: &str) -> FileError {
        FileError { file: file.to_owned(), line: self.0, problem: self.1 }
    }
}

/// Blames the line on which a value begins.
pub fn at<T>(place: &Spanned<T>) -> impl Fn(String) -> Flaw + use<T> {
    let line = place.referenced.line();
    move |problem| Flaw(Some(line), problem)
}

impl From<Error> for Flaw {
    fn from(error: Error) -> Self {
        let problem = match error.without_snippet() {
            Error::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
            Error::SerdeUnknownVariant { variant, expected, .. } => unknown("value", variant, expected),
            other => {
                let problem = other.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                let fix = FIXES.iter().find(|(start, _)| problem.starts_with(start)).map_or("", |(_, fix)| fix);
                problem + fix
            }
        };
        Self(error.location().map(|location| location.line()), problem)
    }
}

/// Names a word that is none of those known, and the nearest of them.
pub(crate) fn unknown(what: &str, word: &str, known: &[&str]) -> String {
    let likeness = known.iter().map(|known| (strsim::jaro_winkler(&word.to_lowercase(), known), known));
    match likeness.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, _)| *likeness >= LIKENESS) {
        Some((_, nearest)) => format!("unknown {what} {word:?}: did you mean `{nearest}`?"),
        None => format!("unknown {what} {word:?}: write one of {}", known.join(", ")),
    }
}

/// The file's text.
pub fn load(path: &Path) -> Result<String, FileError> {
    let refuse = |problem| Flaw(None, problem).in_file(&path.display().to_string());
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refuse(format!("{error}: name a YAML file that can be read")))? as u64 > MAX_BYTES {
        return Err(refuse("the file is larger than 1 MiB: shorten it".into()));
    }
    String::from_utf8(bytes).map_err(|_| refuse("the file is not in UTF-8: save it in that encoding".into()))
}

/// Whether the text has a version, which must then be `known`. It is read first and alone, so that a later version's
/// new keys are not reported as mistakes.
pub fn has_version(text: &str, known: u32) -> Result<bool, Flaw> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<Spanned<String>>,
    }
    match serde_saphyr::from_str::<Option<Header>>(text)?.and_then(|header| header.version) {
        Some(version) if version.value.trim().parse() != Ok(f64::from(known)) => {
            let found = version.value.escape_debug();
            Err(at(&version)(format!("version {found} is unknown: write `version: {known}`, or use a later Ebbtide")))
        }
        version => Ok(version.is_some()),
    }
}

/// For a section that is null, since its entries are all commented out.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}
