//! `--cloud-config` as an INI file.

use std::path::Path;

use ini::Ini;

use crate::{Setup, SetupError};

/// The INI file that `--cloud-config` names, or an empty one.
pub fn read_ini(setup: &Setup) -> Result<Ini, SetupError> {
    load(setup, |path| Ini::load_from_file_noescape(path))
}

/// As [`read_ini`], for a format in which a backslash escapes the next character.
pub fn read_escaped_ini(setup: &Setup) -> Result<Ini, SetupError> {
    load(setup, |path| Ini::load_from_file(path))
}

fn load(setup: &Setup, read: fn(&Path) -> Result<Ini, ini::Error>) -> Result<Ini, SetupError> {
    let Some(path) = &setup.cloud_config else { return Ok(Ini::new()) };
    read(path).map_err(|error| SetupError(format!("--cloud-config={}: {error}", path.display())))
}
