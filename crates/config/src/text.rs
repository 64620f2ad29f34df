//! Reads a file that a person saved, whatever its format.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The file's text, which is UTF-8 unless a byte-order mark says otherwise.
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    read_up_to(path, 1)
}

/// The same, for a file that may have more than 1 MiB.
pub fn read_up_to(path: impl AsRef<Path>, mib: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take((mib << 20) + 1).read_to_end(&mut bytes)? as u64 > mib << 20 {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("the file is larger than {mib} MiB")));
    }
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&bytes[..]);
    io::read_to_string(decoded).map_err(|_| io::Error::new(ErrorKind::InvalidData, "the file is not in UTF-8"))
}
