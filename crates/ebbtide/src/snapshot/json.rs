//! Reads JSON a value at a time, through a window, so that a list of any length takes little memory.
//!
//! serde_json's own reader of streams takes several times as long as its reader of slices.

use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::error::Category;

const CHUNK_BYTES: usize = 1 << 20;
const LARGEST_VALUE_MIB: usize = 64;
pub const CUT_SHORT: &str = "it is cut short: save it again";

pub struct Window<R> {
    input: R,
    bytes: Vec<u8>,
    at: usize,
    /// The lines that have left the window.
    lines_before: usize,
}

impl<R: Read> Window<R> {
    pub fn new(input: R) -> Self {
        Self { input, bytes: Vec::new(), at: 0, lines_before: 0 }
    }

    /// Drops what has been used, and reads on. Returns whether there was more.
    fn slide(&mut self) -> Result<bool> {
        self.lines_before = self.line() - 1;
        self.bytes.drain(..std::mem::take(&mut self.at));
        ensure!(self.bytes.len() < LARGEST_VALUE_MIB << 20, "it has an object of more than {LARGEST_VALUE_MIB} MiB");
        let wanted = CHUNK_BYTES.max(self.bytes.len());
        Ok(self.input.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? > 0)
    }

    fn line(&self) -> usize {
        // Sums of a byte's width, which the compiler does many at once.
        let newlines = |run: &[u8]| usize::from(run.iter().map(|byte| u8::from(*byte == b'\n')).sum::<u8>());
        1 + self.lines_before + self.bytes[..self.at].chunks(128).map(newlines).sum::<usize>()
    }

    /// The next byte that is not white space, or `None` at the end.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.bytes.get(self.at).copied() {
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.slide()? => {}
                None => return Ok(None),
            }
        }
    }

    fn takes(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()?.ok_or_else(|| anyhow!(CUT_SHORT))? == byte;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        ensure!(self.takes(byte)?, "line {} is not valid JSON: expected `{}`", self.line(), byte as char);
        Ok(())
    }

    /// Has `read` take each member of the list or object that these brackets enclose.
    pub fn each(&mut self, [open, close]: [u8; 2], mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(open)?;
        if self.takes(close)? {
            return Ok(());
        }
        loop {
            read(self)?;
            if self.takes(close)? {
                return Ok(());
            }
            self.expect(b',')?;
        }
    }

    /// The next value, with its text.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<(T, &[u8])> {
        loop {
            let rest = &self.bytes[self.at..];
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
            let (parsed, length) = (values.next(), values.byte_offset());
            match parsed {
                // A number may go on beyond the window.
                Some(Ok(_)) if length == rest.len() && self.slide()? => {}
                Some(Ok(value)) => {
                    self.at += length;
                    return Ok((value, &self.bytes[self.at - length..self.at]));
                }
                Some(Err(error)) if error.classify() == Category::Syntax => {
                    let (line, text) = (self.line() + error.line() - 1, error.to_string());
                    bail!("line {line} is not valid JSON: {}", text.split(" at line ").next().unwrap_or_default())
                }
                // Its text would quote the value, which may be a secret.
                Some(Err(error)) if error.classify() == Category::Data => {
                    bail!("it has items that are no Kubernetes objects")
                }
                _ => ensure!(self.slide()?, CUT_SHORT),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(text: &str) -> Result<u64> {
        let mut total = 0;
        Window::new(text.as_bytes())
            .each(*b"[]", |window| window.value().map(|(number, _): (u64, _)| total += number))?;
        Ok(total)
    }

    #[test]
    fn values_and_lines_are_right_wherever_the_window_ends() {
        for lead in CHUNK_BYTES - 8..CHUNK_BYTES {
            let lines = "\n".repeat(lead);
            assert_eq!(sum(&format!("{lines}[1234, 5]")).unwrap(), 1239);
            let error = sum(&format!("{lines}[1234,\n?]")).unwrap_err().to_string();
            assert_eq!(error, format!("line {} is not valid JSON: expected value", lead + 2));
        }
    }
}
