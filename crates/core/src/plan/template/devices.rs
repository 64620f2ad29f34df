//! The devices that a group's next node will publish.

use std::sync::Arc;

use crate::model::{Cluster, DeviceSet, Group, Kind, Labels, Node, Template, Text};
use crate::settings::Settings;

pub(super) type Sets = Vec<Arc<DeviceSet>>;

/// Adds the sets of the drivers that have none yet.
pub(super) fn fill<'a>(sets: &mut Sets, more: impl IntoIterator<Item = &'a Arc<DeviceSet>>) {
    let known = sets.len();
    for set in more {
        if !sets[..known].iter().any(|held| held.driver == set.driver) {
            sets.push(set.clone());
        }
    }
}

/// What `--config` says of a node of the group that has these labels.
pub(super) fn configured<'a>(
    group: &'a Group,
    labels: &'a Labels,
    settings: &'a Settings,
) -> impl Iterator<Item = &'a Arc<DeviceSet>> {
    let entries =
        settings.devices.iter().filter(|it| it.covers(&group.spec.id, |key| labels.get(key).map(Text::as_str)));
    entries.map(|entry| &entry.set)
}

/// The devices of the node, and those that it lacks of an earlier one of its size. Its driver may be restarting.
pub(super) fn measured(node: &Node, before: Option<&Template>, cluster: &Cluster) -> Sets {
    let mut sets = published(node, cluster);
    let alike = before.filter(|it| it.capacity.cpu_millis == node.capacity.cpu_millis);
    let may_be_wanted =
        |set: &&Arc<DeviceSet>| !cluster.views.is_current(Kind::DeviceClass) || has_a_class(set, cluster);
    fill(&mut sets, alike.into_iter().flat_map(|it| &it.devices).filter(may_be_wanted));
    sets
}

pub(in crate::plan) fn published(node: &Node, cluster: &Cluster) -> Sets {
    cluster.devices.local_pools(&node.name).filter(|pool| pool.is_complete).map(|pool| pool.copy()).collect()
}

/// A driver's classes go when it is uninstalled.
fn has_a_class(set: &DeviceSet, cluster: &Cluster) -> bool {
    let objects = cluster.objects();
    let mut matchers = objects.device_classes().filter_map(|(key, _)| cluster.devices.matcher(&key.name, &[], objects));
    matchers.any(|matcher| set.devices.iter().any(|device| matcher.matches(&set.driver, device) != Ok(false)))
}

/// Whether a driver that the group's nodes are known to have has published nothing for this one yet.
pub(in crate::plan) fn awaits_slices(node: &Node, group: &Group, cluster: &Cluster, settings: &Settings) -> bool {
    let known = super::expected(group).into_iter().flat_map(|template| &template.devices);
    let mut expected = known.chain(configured(group, &node.labels, settings));
    let has_published =
        |driver: &Text| cluster.devices.local_pools(&node.name).any(|it| it.is_complete && it.set.driver == *driver);
    cluster.views.is_available(Kind::ResourceSlice)
        && expected.any(|set| !has_published(&set.driver) && has_a_class(set, cluster))
}

/// How many devices the node has published, in pools that are complete.
pub(in crate::plan) fn count_published(node: &Node, cluster: &Cluster) -> usize {
    cluster.devices.local_pools(&node.name).filter(|pool| pool.is_complete).map(|pool| pool.set.devices.len()).sum()
}
