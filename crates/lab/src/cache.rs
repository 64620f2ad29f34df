//! The folder that holds installed tools. xtask includes this file, so it uses nothing else of the lab.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The cache's folder of this name, which `install` fills unless an earlier call did and it `is_intact`.
/// One process installs at a time, and an install that was cut off is begun again.
pub fn installed(
    name: &str,
    is_intact: impl Fn(&Path) -> bool,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).context("no home folder")?.join("ebbtide");
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;

    let prefix = cache.join(name);
    let complete = prefix.join("complete");
    if !complete.exists() || !is_intact(&prefix) {
        eprintln!("installing {}", prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        install(&prefix)?;
        File::create(complete)?;
    }
    Ok(prefix)
}
