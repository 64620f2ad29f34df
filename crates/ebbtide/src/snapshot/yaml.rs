//! Presents YAML documents as JSON while they are read, so that one reader serves both and no list is held whole.
//!
//! Parsing YAML is slow, so the text is cut between documents and between the items of a list, and each core takes a piece.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::thread::{self, JoinHandle};

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

const PIECE_BYTES: usize = 1 << 19;
const MAX_THREADS: usize = 8;
/// How kubectl begins the items of a list, and what a piece that goes on with them is given as its first line.
const ITEMS: &str = "items:\n";

/// A part of the text that can be parsed alone.
#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    /// How many lines come before it.
    offset: usize,
    /// It begins, or ends, in the midst of a list's items.
    continues: bool,
    is_cut: bool,
}

/// Where in a document the last line was.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Elsewhere,
    /// A directive belongs to the document that the next `---` begins.
    AfterDirective,
    BeforeItems,
    /// Among items that are indented by this much.
    InItems(usize),
}

pub struct AsJson<R> {
    input: R,
    /// What has been read of the next piece. `None` once the input has ended.
    next: Option<Piece>,
    lines: usize,
    place: Place,
    converting: VecDeque<JoinHandle<io::Result<Vec<u8>>>>,
    threads: usize,
    json: Cursor<Vec<u8>>,
}

impl<R: BufRead> AsJson<R> {
    pub fn new(input: R) -> Self {
        let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)) + 1;
        let (converting, json) = Default::default();
        Self { input, next: Some(Piece::default()), lines: 0, place: Place::Elsewhere, converting, threads, json }
    }

    fn cut(&mut self) -> io::Result<Option<Piece>> {
        let Some(mut piece) = self.next.take() else { return Ok(None) };
        loop {
            let start = piece.text.len();
            if self.input.read_until(b'\n', &mut piece.text)? == 0 {
                return Ok(Some(piece));
            }
            self.lines += 1;
            let line = piece.text[start..].trim_ascii_end();
            let indent = line.iter().take_while(|it| **it == b' ').count();
            let (before, has_dash) = (self.place, line[indent..].starts_with(b"- "));
            let is_item = has_dash && before == Place::InItems(indent);
            let is_a_place = is_item || (line == b"---" && before != Place::AfterDirective);
            self.place = match (&line[indent..], before) {
                ([] | [b'#', ..], _) => before,
                (_, Place::BeforeItems) if has_dash => Place::InItems(indent),
                (_, Place::InItems(_)) if is_item || indent > 0 => before,
                ([b'%', ..], _) => Place::AfterDirective,
                _ if line == ITEMS.trim_end().as_bytes() => Place::BeforeItems,
                _ => Place::Elsewhere,
            };
            if is_a_place && start >= PIECE_BYTES {
                let text = [if is_item { ITEMS.as_bytes() } else { b"" }, &piece.text.split_off(start)].concat();
                let offset = self.lines - 1 - usize::from(is_item);
                self.next = Some(Piece { text, offset, continues: is_item, is_cut: false });
                return Ok(Some(Piece { is_cut: is_item, ..piece }));
            }
        }
    }
}

impl<R: BufRead> Read for AsJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.json.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            while self.converting.len() < self.threads
                && let Some(piece) = self.cut()?
            {
                self.converting.push_back(thread::Builder::new().spawn(move || piece.convert())?);
            }
            let Some(next) = self.converting.pop_front() else { return Ok(0) };
            self.json = Cursor::new(next.join().map_err(|_| io::Error::other("the YAML parser failed"))??);
        }
    }
}

impl Piece {
    fn convert(self) -> io::Result<Vec<u8>> {
        let (text, mut writer) = (String::from_utf8_lossy(&self.text), JsonWriter::default());
        let mut parser = Parser::new_from_str(&text);
        while let Some(next) = parser.next_event() {
            let (event, span) = next.map_err(|error| {
                let (line, problem) = (self.offset + error.marker().line(), error.info());
                io::Error::other(format!(
                    "line {line} is not valid YAML ({problem}): it is cut short, or not kubectl's output"
                ))
            })?;
            writer.write(event, self.offset + span.start.line())?;
        }
        let json = writer.json.as_slice();
        let json = json.strip_suffix(b"]}").filter(|_| self.is_cut).unwrap_or(json);
        Ok(match json.strip_prefix(br#"{"items":["#).filter(|_| self.continues) {
            Some(items) => [b",", items].concat(),
            None => json.to_vec(),
        })
    }
}

/// A list or a map that has begun.
struct Open {
    is_map: bool,
    /// A map's keys and values each count.
    members: usize,
}

#[derive(Default)]
struct JsonWriter {
    open: Vec<Open>,
    json: Vec<u8>,
}

impl JsonWriter {
    /// Writes what comes before a value, and says whether that is a key.
    fn separate(&mut self) -> bool {
        let Some(Open { is_map, members }) = self.open.last_mut() else { return false };
        let is_key = *is_map && *members % 2 == 0;
        self.json.extend((*members > 0).then_some(if *is_map && !is_key { b':' } else { b',' }));
        *members += 1;
        is_key
    }

    fn write(&mut self, event: Event, line: usize) -> io::Result<()> {
        let foreign = |what| io::Error::other(format!("line {line} has {what}, which kubectl never writes"));
        match event {
            Event::Scalar(text, style, ..) => {
                let is_typed = !self.separate() && style == ScalarStyle::Plain;
                match &*text {
                    // An empty document.
                    "" | "~" | "null" if is_typed && self.open.is_empty() => {}
                    "" | "~" | "null" if is_typed => self.json.extend(b"null"),
                    "true" | "True" | "TRUE" if is_typed => self.json.extend(b"true"),
                    "false" | "False" | "FALSE" if is_typed => self.json.extend(b"false"),
                    _ if is_typed && text.parse::<i64>().is_ok_and(|number| number.to_string() == text) => {
                        self.json.extend(text.as_bytes())
                    }
                    _ => serde_json::to_writer(&mut self.json, &text)?,
                }
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                if self.separate() {
                    return Err(foreign("a key that is no word"));
                }
                let is_map = matches!(event, Event::MappingStart(..));
                self.json.push(if is_map { b'{' } else { b'[' });
                self.open.push(Open { is_map, members: 0 });
            }
            Event::MappingEnd | Event::SequenceEnd => {
                self.json.extend(self.open.pop().map(|open| if open.is_map { b'}' } else { b']' }))
            }
            Event::Alias(_) => return Err(foreign("a YAML alias")),
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn convert(text: &str) -> io::Result<Vec<Value>> {
        let json = io::read_to_string(AsJson::new(text.as_bytes()))?;
        Ok(serde_json::Deserializer::from_str(&json).into_iter().collect::<Result<_, _>>()?)
    }

    #[test]
    fn long_lists_and_many_documents_read_as_if_they_were_not_cut() {
        let (count, note) = (3 * PIECE_BYTES / 1000, "x".repeat(1000));
        let items = String::from_iter((0..count).map(|at| format!("- at: {at}\r\n  note: |\n    - {note}\n")));
        let list = format!("apiVersion: v1\nitems:\n{items}kind: List\nother:\n{items}");
        let items = Value::from_iter((0..count).map(|at| json!({"at": at, "note": format!("- {note}\n")})));
        let whole = json!({"apiVersion": "v1", "items": items, "kind": "List", "other": items});
        assert_eq!(convert(&format!("{list}---\n{list}")).unwrap(), [whole.clone(), whole]);

        let indented =
            format!("items:\n{}", String::from_iter((0..count).map(|at| format!("  - at: {at}\n    note: {note}\n"))));
        let mut pieces = AsJson::new(indented.as_bytes());
        assert!(pieces.cut().unwrap().unwrap().is_cut);
        let documents = convert(&format!("%YAML 1.2\n---\n{indented}...\n").repeat(2)).unwrap();
        assert_eq!(Vec::from_iter(documents.iter().map(|it| it["items"][count - 1]["at"].clone())), [count - 1; 2]);

        let damaged = format!("{list}---\n{}", list.replace(&format!("- at: {}\r", count - 1), "- at: *alias\r"));
        let line = list.lines().count() + 1 + 2 + 3 * (count - 1) + 1;
        assert!(convert(&damaged).unwrap_err().to_string().starts_with(&format!("line {line} ")));
    }
}
