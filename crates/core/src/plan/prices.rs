//! Gives each group one price, from the most particular source that has one.

use super::census::{Census, GroupCensus};
use super::devices::gpus_of;
use crate::model::{
    Cluster, Fleet, Group, InstanceOffering, Labels, NodePool, Price, PriceList, Resources, Text, marks,
};
use crate::reason::Unpriced;

/// The price of a core over that of a GiB of memory on the large clouds.
pub(super) const GIB_PER_CORE: f64 = 7.5;
/// The price of a middling GPU over that of a core.
const CORES_PER_GPU: f64 = 30.0;

/// The labels, with their values, by which clouds and installers mark spot capacity.
const SPOT_LABELS: [(&str, &str); 9] = [
    ("eks.amazonaws.com/capacityType", "spot"),
    (marks::CAPACITY_TYPE_LABEL, "spot"),
    ("node.kubernetes.io/lifecycle", "spot"),
    ("node-role.kubernetes.io/spot-worker", "true"),
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("oci.oraclecloud.com/oke-is-preemptible", "true"),
    ("cluster.x-k8s.io/interruptible", ""),
];

impl Census {
    /// Prices the groups. Notional costs are used only where nothing has a price, so the two never meet.
    pub(super) fn price(&mut self, cluster: &Cluster, fleet: &Fleet, list: &PriceList) {
        for (id, entry) in &mut self.groups {
            entry.price = fleet.groups.get(id).map(|group| in_money(group, entry, cluster, list));
        }
        let is_quoted =
            |group: &Group| group.selected && group.details.as_ref().is_some_and(|it| it.hourly_price.is_some());
        self.prices_are_money = !list.is_empty()
            || fleet.groups.values().any(is_quoted)
            || self.groups.values().any(|entry| matches!(entry.price, Some(Ok(_))));
        for entry in self.groups.values_mut().filter(|_| !self.prices_are_money) {
            if entry.price == Some(Err(Unpriced::Unlisted)) {
                entry.price = Some(
                    entry
                        .template
                        .as_ref()
                        .and_then(|it| {
                            notional(
                                &it.capacity,
                                gpus_of(&it.allocatable, it.devices.iter().map(|set| set.accelerators()).sum()),
                            )
                        })
                        .ok_or(Unpriced::NoTemplate),
                );
            }
        }
    }
}

fn in_money(group: &Group, entry: &GroupCensus, cluster: &Cluster, list: &PriceList) -> Result<Price, Unpriced> {
    let details = group.details.as_ref();
    let declared = list.get(group.spec.id.as_str()).copied().or(details.and_then(|it| it.declared_price));
    if let Some(price) = declared {
        return Ok(price);
    } else if !group.is_described {
        return Err(Unpriced::Undescribed);
    }
    let nodes = entry.nodes.iter().filter_map(|(slot, _)| cluster.host(*slot)).map(|host| &host.node.labels);
    let all = nodes.chain(group.declared_template().into_iter().chain(&entry.template).map(|it| &it.labels));
    let mut types = all.clone().filter_map(|labels| labels.get(marks::INSTANCE_TYPE_LABEL));
    let first = types.next();
    if types.any(|other| Some(other) != first) || details.is_some_and(|it| it.is_mixed) {
        return Err(Unpriced::Mixed);
    }
    // The provider is asked about this group's own node, and so knows of its spot label. A type's price does not.
    let quoted = details.and_then(|it| Price::of_machine(it.hourly_price?));
    if all.into_iter().any(is_spot) {
        return quoted.ok_or(Unpriced::Mixed);
    }
    first.and_then(|name| list.get(name)).copied().or(quoted).ok_or(Unpriced::Unlisted)
}

/// A type's price in the list is that on demand, and says nothing of spot or of what is paid for already.
pub(super) fn of_offering(pool: &NodePool, offering: &InstanceOffering, list: &PriceList) -> Option<Price> {
    let label = |key: &str| pool.label(offering, key).map(Text::as_str);
    let of_type = list.get(&offering.instance_type.name).filter(|_| is_on_demand(label));
    list.get(offering.group.as_str()).or(of_type).copied().or(offering.price)
}

pub(super) fn is_spot(labels: &Labels) -> bool {
    has_spot_label(|key| labels.get(key).map(Text::as_str))
}

fn has_spot_label<'l>(label: impl Fn(&str) -> Option<&'l str>) -> bool {
    SPOT_LABELS.iter().any(|(key, value)| label(key).is_some_and(|held| held.eq_ignore_ascii_case(value)))
}

/// Neither spot nor in a reservation.
pub(super) fn is_on_demand<'l>(label: impl Fn(&str) -> Option<&'l str>) -> bool {
    label(marks::CAPACITY_TYPE_LABEL).is_none_or(|it| it == "on-demand") && !has_spot_label(label)
}

pub(super) fn notional(capacity: &Resources, gpus: i64) -> Option<Price> {
    Price::of_machine(notional_cost(capacity.cpu_millis, capacity.memory_bytes, gpus))
}

/// In cores.
pub(super) fn notional_cost(cpu_millis: i64, memory_bytes: i64, gpus: i64) -> f64 {
    cpu_millis as f64 / 1000.0 + memory_bytes as f64 / f64::from(1 << 30) / GIB_PER_CORE + gpus as f64 * CORES_PER_GPU
}
