//! A list that is read as it arrives. A server's cache sends it in one piece, which can be a gigabyte.

use super::{Malformed, broken, part, schema, varint, write_object};

const MAGIC: &[u8] = b"k8s\0";
/// In the envelope, the field that holds the list. In the list, those of its metadata and of each item.
const CONTENT: u64 = 2;
const METADATA: u64 = 1;
const ITEM: u64 = 2;
const RESOURCE_VERSION: u64 = 2;
/// Far above what etcd stores, so that a garbled length cannot exhaust memory.
const LONGEST_ENTRY: u64 = 64 << 20;
/// A key and a length.
const LONGEST_HEADER: usize = 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Start,
    Envelope,
    List {
        bytes_left: u64,
    },
}

const END: Place = Place::List { bytes_left: 0 };

#[derive(Default)]
pub(crate) struct PodList {
    buffer: Vec<u8>,
    /// How much of the buffer has been read.
    read: usize,
    place: Place,
    version: String,
    json: Vec<u8>,
}

impl PodList {
    pub fn feed(&mut self, data: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.read));
        if self.place != END {
            self.buffer.extend_from_slice(data);
        }
    }

    /// The next pod that has arrived whole, as JSON.
    pub fn next_pod(&mut self) -> Result<Option<&[u8]>, Malformed> {
        while self.place != END {
            let unread = &self.buffer[self.read..];
            if self.place == Place::Start {
                match unread.get(..MAGIC.len()) {
                    Some(MAGIC) => (self.read, self.place) = (self.read + MAGIC.len(), Place::Envelope),
                    Some(_) => return Err(broken()),
                    None => break,
                }
                continue;
            }
            let mut rest = unread;
            let Some((number, length)) = header(&mut rest)? else { break };
            let header_length = unread.len() - rest.len();
            if self.place == Place::Envelope && number == CONTENT {
                (self.read, self.place) = (self.read + header_length, Place::List { bytes_left: length });
                continue;
            }
            if length > LONGEST_ENTRY {
                return Err(broken());
            }
            let Some(message) = rest.get(..length as usize) else { break };
            self.read += header_length + message.len();
            let Place::List { bytes_left } = &mut self.place else { continue };
            *bytes_left = bytes_left.checked_sub(header_length as u64 + length).ok_or_else(broken)?;
            if number == METADATA {
                self.version = String::from_utf8_lossy(part(message, RESOURCE_VERSION)?.bytes).into();
            } else if number == ITEM {
                self.json.clear();
                write_object(message, schema::POD, &mut self.json)?;
                return Ok(self.json.strip_suffix(b","));
            }
        }
        Ok(None)
    }

    /// The list's version. A list that was cut short has none, or the pods that it lacks would count as gone.
    pub fn finish(self) -> Result<String, Malformed> {
        if self.place == END && !self.version.is_empty() { Ok(self.version) } else { Err(broken()) }
    }
}

/// Takes an entry's number and length off the front, once they have arrived.
fn header(bytes: &mut &[u8]) -> Result<Option<(u64, u64)>, Malformed> {
    let may_be_partial = bytes.len() < LONGEST_HEADER;
    match varint(bytes).and_then(|key| Some((key, varint(bytes)?))) {
        Some((key, length)) if key & 7 == 2 => Ok(Some((key >> 3, length))),
        None if may_be_partial => Ok(None),
        _ => Err(broken()),
    }
}
