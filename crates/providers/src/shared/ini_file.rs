//! INI files, as upstream's Go programs read them: names in any letter case, comments after values, and bare switches.

use std::path::Path;

use ebbtide_config::text;
use ini::{Ini, ParseOption, Properties};

use crate::{Setup, SetupError};

/// The INI file that `--cloud-config` names, or an empty one.
pub fn read_ini(setup: &Setup) -> Result<Ini, SetupError> {
    cloud_config(setup, false)
}

/// As [`read_ini`], for a format in which a backslash escapes the next character.
pub fn read_escaped_ini(setup: &Setup) -> Result<Ini, SetupError> {
    cloud_config(setup, true)
}

/// Any other INI file. The error quotes none of it.
pub fn load_ini(path: &Path) -> Result<Ini, String> {
    load(path, false)
}

/// The last value of a key in the sections with this title, unless it is empty.
pub fn ini_value<'a>(ini: &'a Ini, title: &str, key: &str) -> Option<&'a str> {
    let sections = ini.iter().filter(|(own, _)| own.is_some_and(|own| own.eq_ignore_ascii_case(title)));
    last_value(sections.map(|(_, section)| section), key)
}

/// The last value of a key in these sections, unless it is empty.
pub fn last_value<'a>(sections: impl IntoIterator<Item = &'a Properties>, key: &str) -> Option<&'a str> {
    let given = sections.into_iter().flat_map(Properties::iter).filter(|(own, _)| own.eq_ignore_ascii_case(key));
    given.last().map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
}

fn cloud_config(setup: &Setup, enabled_escape: bool) -> Result<Ini, SetupError> {
    let Some(path) = &setup.cloud_config else { return Ok(Ini::new()) };
    load(path, enabled_escape).map_err(|error| SetupError(format!("--cloud-config={}: {error}", path.display())))
}

fn load(path: &Path, enabled_escape: bool) -> Result<Ini, String> {
    let text = text::read(path).map_err(|error| error.to_string())?;
    let options = ParseOption { enabled_escape, ..ParseOption::default() };
    Ini::load_from_str_opt(&plain_lines(&text)?, options)
        .map_err(|error| format!("line {}: {}: close each quote and bracket", error.line, error.msg))
}

/// The parser takes an indented comment, or a line with no `=`, for the start of the next line's key, which is then lost.
fn plain_lines(text: &str) -> Result<String, String> {
    let mut plain = String::new();
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim)) {
        let content = line.split(['#', ';']).next().unwrap_or_default().trim_end();
        if content.is_empty() || content.starts_with('[') || content.contains(['=', ':']) || plain.ends_with("\\\n") {
            plain += line;
        } else if content.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            plain.extend([content, "=true"]);
        } else {
            return Err(format!("line {number} is not a setting: write KEY = VALUE, or begin a comment with #"));
        }
        plain.push('\n');
    }
    Ok(plain)
}
