//! Settings that several clouds spell alike.

use ebbtide_core::model::GroupSpec;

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
