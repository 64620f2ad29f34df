//! A group with its sets and Machines. Only a controller's UID makes one belong to another.

use std::collections::HashMap;

use ebbtide_core::model::{GroupReading, MachineId, MachineState, Serial, Text};
use ebbtide_core::protocol::CloudError;

use super::checks::check_settled;
use super::record::{Mark, entries};
use super::{Claim, Client, Dialect, Object, Place};
use crate::Answer;

#[derive(Clone, Debug)]
pub struct Family {
    pub group: Object,
    /// A group that owns its Machines itself is its own only set.
    pub sets: Vec<Object>,
    pub machines: Vec<Object>,
}

impl Family {
    /// One family for each group, in the same order. What belongs to none of them is dropped.
    pub fn gather(groups: Vec<Object>, sets: Vec<Object>, machines: Vec<Object>) -> Vec<Self> {
        let places: HashMap<String, usize> =
            groups.iter().enumerate().map(|(place, group)| (group.uid().into(), place)).collect();
        let mut families: Vec<Self> =
            groups.into_iter().map(|group| Self { group, sets: Vec::new(), machines: Vec::new() }).collect();
        let mut places_of_sets = HashMap::new();
        for set in sets {
            if let Some(&place) = places.get(set.uid()).or_else(|| places.get(set.controller()?)) {
                places_of_sets.insert(set.uid().to_owned(), place);
                families[place].sets.push(set);
            }
        }
        for machine in machines {
            if let Some(&place) = machine.controller().and_then(|uid| places_of_sets.get(uid)) {
                families[place].machines.push(machine);
            }
        }
        families
    }

    /// Reads what belongs to a group that has just been read. A write of that group then fails if it has changed since.
    pub(super) async fn read(client: &Client, place: &Place, group: Object) -> Answer<Self> {
        let labels = group.pairs("/spec/selector/matchLabels").map(|(key, value)| format!("{key}={value}"));
        let (labels, namespace) = (labels.collect::<Vec<_>>().join(","), Some(place.namespace.as_str()));
        let sets = match &place.sets {
            Some(kind) => client.select(kind, namespace, &labels).await?,
            None => vec![group.clone()],
        };
        let machines = client.select(&place.machines, namespace, &labels).await?;
        Self::gather(vec![group], sets, machines).pop().ok_or_else(|| missing(place))
    }

    /// Whether it has nothing that a lower size could end. A MachinePool may list its machines by id alone.
    pub(super) fn is_empty(&self) -> bool {
        self.machines.iter().all(Object::is_deleting) && self.group.items("/spec/providerIDList").is_empty()
    }

    /// The sets that want Machines, or have some that are not being deleted.
    pub fn active_sets(&self) -> impl Iterator<Item = &Object> {
        let has_machines = |set: &Object| {
            self.machines.iter().any(|machine| machine.controller() == Some(set.uid()) && !machine.is_deleting())
        };
        self.sets.iter().filter(move |set| set.replicas() != Ok(0) || has_machines(set))
    }

    /// With several active sets, the controller decides which of them a decrement falls on, and looks at no mark.
    pub(super) fn rollout(&self, dialect: &impl Dialect) -> Option<Text> {
        let names: Vec<&str> = self.active_sets().map(Object::name).collect();
        let of_sets = (names.len() > 1).then(|| format!("a rollout across MachineSets {}", names.join(", ")).into());
        of_sets.or_else(|| dialect.rollout(self))
    }

    pub(super) fn is_leaving(&self, dialect: &impl Dialect, machine: &Object) -> bool {
        machine.is_deleting() || dialect.member(self, machine).state == MachineState::Deleting
    }

    pub(super) fn staying<'a>(&'a self, dialect: &'a impl Dialect) -> impl Iterator<Item = &'a Object> {
        self.machines.iter().filter(|machine| !self.is_leaving(dialect, machine))
    }

    /// Whether the controller has yet to pick a victim for a decrement, or might have.
    pub(super) fn has_surplus(&self, dialect: &impl Dialect) -> Answer<bool> {
        let in_sets = self.sets.iter().map(|set| set.replicas().map(u64::from)).sum::<Answer<u64>>()?;
        Ok(self.staying(dialect).count() as u64 > in_sets.min(self.group.replicas()?.into()))
    }

    pub fn id_of(&self, dialect: &impl Dialect, machine: &Object) -> MachineId {
        dialect.member(self, machine).id.unwrap_or_else(|| placeholder(machine.namespace(), machine.name()))
    }

    /// The Machines that hold up the removal of any other, each with the reason.
    fn holders<'a>(&'a self, dialect: &'a impl Dialect) -> impl Iterator<Item = (&'a str, Text)> {
        let unmarked = self.machines.iter().filter(|machine| Mark::on(machine).is_none());
        unmarked.filter_map(|machine| match dialect.claim(self, machine) {
            Claim::Holds(why) => Some((machine.uid(), why.into())),
            Claim::None | Claim::Stale(_) => None,
        })
    }

    pub fn reading(&self, dialect: &impl Dialect) -> Answer<GroupReading> {
        let mut reading =
            GroupReading { target: self.group.replicas()?, rollout: self.rollout(dialect), ..GroupReading::default() };
        let unsettled = check_settled(dialect, self).err().map(|why| why.to_string());
        reading.deletes_wait = unsettled.or_else(|| dialect.deletes_wait(self)).map(Text::from);
        let garbled = entries(&self.group).err().map(|why| Text::from(why.to_string()));
        // Of two, one is always another than the Machine at hand.
        let holders: Vec<_> = self.holders(dialect).take(2).collect();
        for machine in &self.machines {
            let held = holders.iter().find(|(uid, _)| *uid != machine.uid()).map(|(_, why)| why.clone());
            let member = dialect.member(self, machine);
            let unnamed = || placeholder(machine.namespace(), machine.name());
            let (mut id, mut kept) = (member.id.unwrap_or_else(unnamed), member.kept.or(held).or(garbled.clone()));
            // Either may be the Node's, so neither is removed. Both still fill their places.
            if reading.members.contains_key(&id) {
                let why = Text::from(format!("several Machines have the provider id {id}"));
                reading.kept.insert(std::mem::replace(&mut id, unnamed()), why.clone());
                kept = Some(why);
            }
            reading.kept.extend(kept.map(|why| (id.clone(), why)));
            let mark = Mark::on(machine).filter(|_| !self.is_leaving(dialect, machine));
            reading.marked.extend(mark.map(|mark| (id.clone(), mark.removal)));
            reading.nodes.insert(id.clone(), member.node);
            reading.serials.insert(id.clone(), serial_of(machine));
            reading.members.insert(id, if machine.is_deleting() { MachineState::Deleting } else { member.state });
        }
        Ok(reading)
    }
}

/// The id of a Machine that has no provider id, or no longer exists.
pub(super) fn placeholder(namespace: &str, name: &str) -> MachineId {
    MachineId::new(format!("requested://{namespace}/{name}"))
}

/// It has the name as well as the UID, so that a Machine can be read after it has left its group.
pub(super) fn serial_of(machine: &Object) -> Serial {
    Serial::new(format!("{}/{}", machine.name(), machine.uid()))
}

pub(super) fn missing(place: &Place) -> CloudError {
    CloudError::Refused(format!("{}/{} does not exist", place.namespace, place.name))
}
