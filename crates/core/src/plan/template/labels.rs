//! Tells the labels and devices of a group from those of one node.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::SETTLED_AGE;
use crate::model::{Labels, Learned, Node, Text, Timestamp, marks};

/// How many of a group's nodes are compared, so that the cost does not grow with the group.
const MAX_WITNESSES: usize = 5;
/// Two values can come from one node that was labelled anew.
const MIN_OWN_VALUES: usize = 3;
/// A shorter name can be part of an unrelated value by chance.
const DISTINCT_LENGTH: usize = 8;

/// What the next node can be expected to have under one key.
enum Verdict<'a> {
    /// The value that several nodes have.
    Shared(&'a Text),
    /// The value that is declared, or that nothing speaks against.
    Assumed(&'a Text),
    /// A value of its own.
    PerNode,
    /// Nothing, since few nodes have the label.
    Stray,
    /// Nothing for now: the nodes that lack the label are young, and may yet get it.
    Undecided,
}

/// Which of a group's nodes have something.
enum Reach {
    Group,
    Few,
    /// Those that lack it are young.
    Unknown,
}

#[derive(Default)]
pub(super) struct GroupLabels {
    pub labels: Labels,
    /// The keys whose values several nodes have.
    pub shared: Vec<Text>,
    pub strays: Vec<Text>,
}

/// A group's typical node, and the newest others that should have the same labels.
pub(super) struct Witnesses<'a> {
    /// The typical one first.
    nodes: Vec<&'a Node>,
    now: Timestamp,
}

impl<'a> Witnesses<'a> {
    pub fn new(typical: &'a Node, all: impl Iterator<Item = &'a Node>, now: Timestamp) -> Self {
        // Many labels follow the zone or the type, of which a group may have several.
        let kind = |node: &'a Node| [marks::ZONE_LABEL, marks::INSTANCE_TYPE_LABEL].map(|key| node.labels.get(key));
        let mut others = Vec::from_iter(all.filter(|node| node.name != typical.name));
        others.sort_by_key(|node| Reverse(node.created));
        let wanted = kind(typical);
        let alike = others.into_iter().filter(|node| kind(node) == wanted);
        Self { nodes: [typical].into_iter().chain(alike).take(MAX_WITNESSES).collect(), now }
    }

    pub fn group_labels(&self, declared: Option<&Labels>, before: Option<&Learned>) -> GroupLabels {
        let typical = &self.nodes[0].labels;
        let missed = self.nodes.get(1).into_iter().flat_map(|node| node.labels.iter());
        let pairs = typical.iter().chain(missed.filter(|(key, _)| typical.get(key).is_none()));
        let (mut found, mut kept) = (GroupLabels::default(), Vec::new());
        for (key, value) in pairs.filter(|(key, _)| *key != marks::HOSTNAME_LABEL) {
            let verdict = match self.nodes[..] {
                _ if declared.and_then(|labels| labels.get(key)) == Some(value) => Verdict::Assumed(value),
                [only] => alone(only, key, value, before),
                _ => self.compare(key, before.and_then(|it| it.template.labels.get(key))),
            };
            match verdict {
                Verdict::Shared(value) => {
                    found.shared.push(key.clone());
                    kept.push((key.clone(), value.clone()));
                }
                Verdict::Assumed(value) => kept.push((key.clone(), value.clone())),
                Verdict::PerNode => kept.push((key.clone(), marks::PER_NODE_VALUE.into())),
                Verdict::Stray => found.strays.push(key.clone()),
                Verdict::Undecided => {}
            }
        }
        GroupLabels { labels: kept.into_iter().collect(), ..found }
    }

    /// `before` is the value that the last template had.
    fn compare(&self, key: &Text, before: Option<&Text>) -> Verdict<'a> {
        let held = Vec::from_iter(self.nodes.iter().filter_map(|node| Some((*node, node.labels.get(key)?))));
        let count = |value: &Text| held.iter().filter(|(_, other)| *other == value).count();
        let Some(&(holder, value)) = held.iter().min_by_key(|(_, it)| Reverse((count(it), Some(*it) == before))) else {
            return Verdict::Undecided;
        };
        let is_shared = count(value) > 1;
        let was_per_node = before.is_some_and(|it| marks::is_per_node(it));
        if !is_shared && (held.len() >= MIN_OWN_VALUES || was_per_node || names(holder, value)) {
            return Verdict::PerNode;
        }
        match self.reach(|node| node.labels.get(key).is_some()) {
            Reach::Group if is_shared => Verdict::Shared(value),
            Reach::Group => Verdict::Assumed(value),
            Reach::Few => Verdict::Stray,
            Reach::Unknown => Verdict::Undecided,
        }
    }

    /// Whether only a few of the nodes have the device, so that the next one will not.
    pub fn is_stray_device(&self, name: &str) -> bool {
        matches!(self.reach(|node| node.allocatable.get(name) > 0), Reach::Few)
    }

    fn reach(&self, has_it: impl Fn(&Node) -> bool) -> Reach {
        let (holders, lacking): (Vec<&Node>, Vec<&Node>) = self.nodes.iter().partition(|node| has_it(node));
        // What all later nodes have, and no earlier one, was added to what the group launches.
        let is_earlier = |node: &&Node| holders.iter().all(|it| it.created.since(node.created) >= SETTLED_AGE);
        if holders.len() > lacking.len() || lacking.iter().all(is_earlier) {
            Reach::Group
        } else if lacking.iter().any(|node| self.now.since(node.created) >= SETTLED_AGE) {
            Reach::Few
        } else {
            Reach::Unknown
        }
    }
}

/// The keys under which CSI drivers repeat a node's zone. No provider declares them, and zonal volumes select by them.
pub(in crate::plan) struct ZoneKeys(BTreeSet<Text>);

impl ZoneKeys {
    pub fn on<'a>(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let keys = nodes.flat_map(|node| {
            let zone = node.labels.get(marks::ZONE_LABEL);
            node.labels.iter().filter(move |(key, value)| Some(*value) == zone && key.starts_with("topology."))
        });
        Self(keys.map(|(key, _)| key.clone()).collect())
    }

    /// Gives them to the labels of a group that has had no node to show its own.
    pub fn add_to(&self, labels: &mut Labels) {
        let Some(zone) = labels.get(marks::ZONE_LABEL).cloned() else { return };
        for key in &self.0 {
            if labels.get(key).is_none() {
                labels.insert(key, zone.clone());
            }
        }
    }
}

/// With no node to compare, what earlier ones showed still holds.
fn alone<'a>(node: &Node, key: &Text, value: &'a Text, before: Option<&Learned>) -> Verdict<'a> {
    let was_per_node = before.and_then(|it| it.template.labels.get(key)).is_some_and(|it| marks::is_per_node(it));
    if was_per_node || names(node, value) {
        Verdict::PerNode
    } else if before.is_some_and(|it| it.stray_labels.contains(key)) {
        Verdict::Stray
    } else {
        Verdict::Assumed(value)
    }
}

/// Whether the value is, or holds, a name or an id of the node.
fn names(node: &Node, value: &str) -> bool {
    let whole = [node.name.as_str(), node.labels.get(marks::HOSTNAME_LABEL).map_or("", Text::as_str)];
    let parts = [node.name.as_str().split('.').next(), node.provider_id.rsplit('/').next(), Some(node.uid.as_str())];
    let mut all = whole.into_iter().chain(parts.into_iter().flatten());
    (!value.is_empty() && whole.contains(&value)) || all.any(|id| id.len() >= DISTINCT_LENGTH && value.contains(id))
}
