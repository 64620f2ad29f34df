//! Reads a file that a person saved, whatever its format.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

const MAX_BYTES: u64 = 1 << 20;

/// The file's text, which is UTF-8 unless a byte-order mark says otherwise.
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, "the file is larger than 1 MiB"));
    }
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&bytes[..]);
    io::read_to_string(decoded).map_err(|_| io::Error::new(ErrorKind::InvalidData, "the file is not in UTF-8"))
}
