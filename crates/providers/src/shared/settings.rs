//! Settings that several clouds spell alike.

use std::path::Path;

use ebbtide_core::model::GroupSpec;
use ini::Ini;

use crate::{Setup, SetupError};

/// Each `--nodes=MIN:MAX:NAME`. `identify` turns a name into the group's id, or says what is wrong with it.
pub fn static_groups(
    setup: &Setup,
    identify: impl Fn(&str) -> Result<String, String>,
) -> Result<Vec<GroupSpec>, SetupError> {
    let mut groups: Vec<GroupSpec> = Vec::new();
    for text in &setup.nodes {
        let bad = |problem: &str| SetupError(format!("--nodes={text:?}: {problem}"));
        let [min, max, name] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
            return Err(bad("write it as MIN:MAX:NAME"));
        };
        let bound = |text: &str| text.parse::<u32>().map_err(|_| bad("MIN and MAX must be whole numbers, 0 or more"));
        let (min, max) = (bound(min)?, bound(max)?);
        let id = identify(name).map_err(|problem| bad(&problem))?.as_str().into();
        if name.is_empty() {
            return Err(bad("the name is missing"));
        } else if min > max {
            return Err(bad("MIN is above MAX"));
        } else if groups.iter().any(|group| group.id == id) {
            return Err(bad("that group is given twice"));
        }
        groups.push(GroupSpec { id, min, max });
    }
    Ok(groups)
}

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
