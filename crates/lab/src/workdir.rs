//! The folder of one lab: configuration, credentials and logs.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use tempfile::{Builder, TempDir};

/// A temporary folder that goes with its last owner, unless the test failed.
pub struct Workdir {
    folder: TempDir,
    keep: AtomicBool,
}

impl Workdir {
    /// An empty folder.
    pub fn new() -> Result<Arc<Self>> {
        let keep = AtomicBool::new(false);
        let folder = Builder::new().prefix("ebbtide-lab-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        Ok(Arc::new(Self { folder, keep }))
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Whether to keep the folder even without a panic.
    pub fn keep(&self, keep: bool) {
        self.keep.store(keep, Ordering::Relaxed);
    }

    pub(crate) fn is_kept(&self) -> bool {
        std::thread::panicking() || self.keep.load(Ordering::Relaxed)
    }

    pub(crate) fn log_path(&self, name: &str) -> PathBuf {
        self.path().join(format!("{name}.log"))
    }

    pub(crate) fn open_log(&self, name: &str) -> std::io::Result<File> {
        File::options().create(true).append(true).open(self.log_path(name))
    }

    /// Adds a timed line to a log. These logs only help a person debug, so a failed write fails no test.
    pub(crate) fn log(&self, name: &str, line: impl Display) {
        let line = format!("{:.3} {line}\n", Timestamp::now());
        let _ = self.open_log(name).and_then(|mut file| file.write_all(line.as_bytes()));
    }
}

impl Drop for Workdir {
    fn drop(&mut self) {
        if self.is_kept() || std::env::var_os("EBBTIDE_LAB_KEEP").is_some() {
            self.folder.disable_cleanup(true);
            // The data is over 100 MB, and tells a reader nothing.
            let _ = fs::remove_dir_all(self.path().join("etcd"));
            eprintln!("the lab's logs are kept in {}", self.path().display());
        }
    }
}
