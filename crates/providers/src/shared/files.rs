//! Files that are read again while the process runs.

use std::io;
use std::path::PathBuf;

/// The text of a token or a key, under the same limit as every other file.
pub async fn read_secret(path: impl Into<PathBuf>) -> io::Result<String> {
    let path = path.into();
    tokio::task::spawn_blocking(move || ebbtide_config::text::read(path)).await?
}
