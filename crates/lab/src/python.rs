//! A Python environment with the packages in `requirements.txt`. xtask includes this file, to run the linters.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache;

const REQUIREMENTS: &str = include_str!("../requirements.txt");
const INTERPRETER: &str = "bin/python";

/// The environment's `python`. The first call on a machine downloads the packages.
pub fn interpreter() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    REQUIREMENTS.hash(&mut hasher);
    let name = format!("python-{:016x}", hasher.finish());
    let prefix = cache::installed(&name, |prefix| prefix.join(INTERPRETER).is_file(), install)
        .context("cannot install the Python packages, which need python3 (3.11 or later) with its venv module")?;
    Ok(prefix.join(INTERPRETER))
}

fn install(prefix: &Path) -> Result<()> {
    run(Command::new("python3").args(["-m", "venv"]).arg(prefix))?;
    let list = prefix.join("requirements.txt");
    fs::write(&list, REQUIREMENTS)?;
    // Few of the SDKs' modules are ever imported, so they are compiled when they are.
    let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--requirement"];
    run(Command::new(prefix.join(INTERPRETER)).args(pip).arg(list))
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    Ok(())
}
