//! Presents YAML documents as JSON while they are read, so that one reader serves both and no list is held whole.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use serde_saphyr::granit_parser::{BufferedInput, Event, Parser, ScalarStyle, ScanError};

const PIECE_BYTES: u64 = 1 << 16;

/// The characters of a stream, which end at its first error.
struct Characters<R> {
    input: R,
    piece: std::vec::IntoIter<char>,
    error: Rc<Cell<Option<io::Error>>>,
}

impl<R: BufRead> Iterator for Characters<R> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        self.piece.next().or_else(|| {
            let mut bytes = Vec::new();
            // On to the end of a line, so that no character is cut in two.
            let read = self.input.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes);
            let read = read.and_then(|_| self.input.by_ref().take(PIECE_BYTES << 8).read_until(b'\n', &mut bytes));
            read.map_err(|error| self.error.set(Some(error))).ok()?;
            self.piece = Vec::from_iter(String::from_utf8_lossy(&bytes).chars()).into_iter();
            self.piece.next()
        })
    }
}

/// A list or a map that has begun.
struct Open {
    is_map: bool,
    /// A map's keys and values each count.
    members: usize,
}

pub struct AsJson<R: BufRead> {
    parser: Parser<'static, BufferedInput<Characters<R>>>,
    input_error: Rc<Cell<Option<io::Error>>>,
    open: Vec<Open>,
    json: Vec<u8>,
}

impl<R: BufRead> AsJson<R> {
    pub fn new(input: R) -> Self {
        let input_error = Rc::default();
        let characters = Characters { input, piece: Vec::new().into_iter(), error: Rc::clone(&input_error) };
        Self { parser: Parser::new_from_iter(characters), input_error, open: Vec::new(), json: Vec::new() }
    }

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

fn invalid(error: ScanError) -> io::Error {
    let (line, problem) = (error.marker().line(), error.info());
    io::Error::other(format!("line {line} is not valid YAML ({problem}): it is cut short, or not kubectl's output"))
}

impl<R: BufRead> Read for AsJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.json.len() < buffer.len() {
            let Some(next) = self.parser.next_event() else { break };
            self.input_error.take().map_or(Ok(()), Err)?;
            let (event, span) = next.map_err(invalid)?;
            self.write(event, span.start.line())?;
        }
        let length = self.json.as_slice().read(buffer)?;
        self.json.drain(..length);
        Ok(length)
    }
}
