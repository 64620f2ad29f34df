//! Devices that an operator declares, for groups that have yet to show theirs.

use std::sync::Arc;

use crate::model::{DeviceSet, GroupId, Selector};

/// An entry of `devices` in `--config`.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredDevices {
    /// The groups whose nodes have them. With none, any group's may.
    pub groups: Vec<GroupId>,
    /// The labels that those nodes must have too.
    pub selector: Selector,
    /// The devices.
    pub set: Arc<DeviceSet>,
}

impl DeclaredDevices {
    pub(crate) fn covers<'l>(&self, group: &GroupId, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        (self.groups.is_empty() || self.groups.contains(group))
            && self.selector.0.iter().all(|requirement| requirement.test.passes(label(&requirement.key)))
    }
}
