//! Checks on the text of the project's files.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

const CONFLICT_MARKER: &str = "^([<>|]{7}( .*)?|={7})$";

/// Fails if a text file under `root` has a line that a merge left there.
pub fn refuse_conflict_markers(root: &Path) -> Result<()> {
    let options =
        ["--recursive", "--line-number", "-I", "--exclude-dir=target", "--exclude-dir=.*_cache", "--exclude-dir=.git"];
    let mut grep = Command::new("grep");
    let output =
        grep.current_dir(root).args(options).args(["-E", CONFLICT_MARKER, "."]).output().context("cannot run grep")?;
    match output.status.code() {
        Some(1) => Ok(()),
        Some(0) => bail!("these lines are conflict markers:\n{}", String::from_utf8_lossy(&output.stdout)),
        _ => bail!("grep failed: {}", String::from_utf8_lossy(&output.stderr)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_marker_is_refused_with_its_place() -> Result<()> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("fine.md"), "Title\n========\n>>> quoted\n")?;
        refuse_conflict_markers(folder.path())?;
        for marker in ["<<<<<<< HEAD", "=======", "||||||| base", ">>>>>>> 1234567 (Subject)"] {
            std::fs::write(folder.path().join("page.md"), format!("text\n{marker}\n"))?;
            assert!(
                refuse_conflict_markers(folder.path()).is_err_and(|error| error.to_string().contains("page.md:2:"))
            );
        }
        Ok(())
    }
}
