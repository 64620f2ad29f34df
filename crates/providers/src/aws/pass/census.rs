//! Finds where each instance that a Node names is: in an Auto Scaling group, in none, or no more.
//!
//! Only a group's own listing makes an instance its member. Tags are never trusted for that.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ebbtide_core::model::{Absence, GroupId, GroupReading, Hindsight, MachineId, MachineState, Timestamp};
use tokio::time::Instant;

use super::UNGROUPED;
use crate::Answer;
use crate::aws::client::Client;
use crate::aws::failure::Failure;
use crate::aws::group::Asg;
use crate::aws::instances::{self, Ec2Instance};
use crate::aws::{missing, selection};

/// A group tells what becomes of its members, so EC2, whose answers are large, is asked about them only this often.
const MEMBER_RECHECK: Duration = Duration::from_secs(60);
const BLIND: &str = "only the members of groups that have a Node are reaped";

type Groups = BTreeMap<GroupId, Asg>;

/// One group as the engine is told of it.
pub struct Entry {
    pub min: u32,
    pub max: u32,
    /// Its size is merely the number of its members.
    pub is_fixed: bool,
    pub reading: Answer<GroupReading>,
}

/// What EC2 last showed of an instance.
struct Sighting {
    at: Instant,
    /// `None` once it is terminated.
    state: Option<MachineState>,
    launched: Option<Timestamp>,
    /// It runs, and has the tag that marks machines which should join.
    is_tagged: bool,
    group_tag: Option<String>,
}

#[derive(Default)]
pub struct Census {
    tag: Option<(String, String)>,
    /// Each group that has held a named instance, with its bounds as last read.
    selected: BTreeMap<GroupId, (u32, u32)>,
    /// Named instances that a listing of every group did not show.
    unplaced: BTreeSet<MachineId>,
    /// The groups that have a warm pool, whose instances no listing shows.
    pooled: BTreeSet<String>,
    sightings: BTreeMap<MachineId, Sighting>,
    ec2_is_denied: bool,
    /// When it was last taken, by AWS's clock.
    told_at: Option<Timestamp>,
}

fn members(groups: &Groups) -> BTreeSet<&MachineId> {
    groups.values().flat_map(Asg::instances).map(|instance| &instance.instance_id).collect()
}

impl Census {
    pub fn new(tag: Option<(String, String)>) -> Self {
        Self { tag, ..Self::default() }
    }

    /// Reads the groups that hold named instances, and what EC2 knows of those instances and of the groups' others.
    pub async fn take(&mut self, client: &Client, named: &BTreeSet<MachineId>) -> Result<Groups, Failure> {
        let names: Vec<&str> = self.selected.keys().map(GroupId::as_str).collect();
        let found = selection::fetch_named(client, &names).await?;
        let mut groups: Groups = found.into_iter().map(|asg| (asg.name.clone(), asg)).collect();
        let listed = members(&groups);
        let is_fresh = |id| self.sightings.get(id).is_some_and(|seen| seen.at.elapsed() < MEMBER_RECHECK);
        let due: Vec<_> = named.iter().filter(|id| !(listed.contains(id) && is_fresh(*id))).collect();
        self.look_at(client, due).await?;

        let is_sought = |id| !listed.contains(id) && !self.unplaced.contains(id) && !self.is_terminated(id);
        if named.iter().any(is_sought) {
            groups = self.search(client, named).await?;
        }
        self.selected.extend(groups.iter().map(|(id, asg)| (id.clone(), (asg.min_size, asg.max_size))));
        self.look_at(client, members(&groups).into_iter().filter(|id| !named.contains(*id)).collect()).await?;
        self.told_at = client.cloud_time();
        Ok(groups)
    }

    fn is_terminated(&self, machine: &MachineId) -> bool {
        self.sightings.get(machine).is_some_and(|seen| seen.state.is_none())
    }

    /// Lists every group of the region, since governor's policy allows no other way to ask for an instance's.
    async fn search(&mut self, client: &Client, named: &BTreeSet<MachineId>) -> Result<Groups, Failure> {
        let all = selection::fetch_all(client).await?;
        self.pooled = all.iter().filter(|asg| asg.has_warm_pool()).map(|asg| asg.name.to_string()).collect();
        let is_ours = |asg: &Asg| {
            self.selected.contains_key(&asg.name) || asg.instances().iter().any(|it| named.contains(&it.instance_id))
        };
        let groups: Groups = all.into_iter().filter(is_ours).map(|asg| (asg.name.clone(), asg)).collect();
        let listed = members(&groups);
        self.unplaced = named.iter().filter(|id| !listed.contains(id)).cloned().collect();
        Ok(groups)
    }

    async fn look_at(&mut self, client: &Client, mut machines: Vec<&MachineId>) -> Result<(), Failure> {
        machines.retain(|id| !self.ec2_is_denied && !self.is_terminated(id));
        let Some(found) = client.unless_denied(instances::describe(client, &machines).await, BLIND)? else {
            self.ec2_is_denied = true;
            self.sightings.clear();
            return Ok(());
        };
        machines.into_iter().for_each(|id| drop(self.sightings.remove(id)));
        for instance in found {
            self.sightings.insert(instance.instance_id.clone(), self.sighting(&instance));
        }
        Ok(())
    }

    fn sighting(&self, instance: &Ec2Instance) -> Sighting {
        let has_tag = self.tag.as_ref().is_some_and(|(key, value)| instance.tag_set.get(key) == Some(value));
        Sighting {
            at: Instant::now(),
            state: instance.state(),
            launched: instance.launched(),
            is_tagged: has_tag && instance.is_running(),
            group_tag: instance.group_tag().map(String::from),
        }
    }

    /// Every group that was ever selected, and the one that stands for no group.
    pub fn entries(&self, groups: &Groups, named: &BTreeSet<MachineId>) -> BTreeMap<GroupId, Entry> {
        let entry = |(id, &(min, max)): (&GroupId, _)| {
            let deleted = || Entry { min, max, is_fixed: false, reading: Err(missing()) };
            (id.clone(), groups.get(id).map_or_else(deleted, |asg| self.grouped(asg)))
        };
        self.selected.iter().map(entry).chain([(UNGROUPED.into(), self.ungrouped(groups, named))]).collect()
    }

    fn grouped(&self, asg: &Asg) -> Entry {
        let reading = asg.states().map(|mut members| {
            members.retain(|id, _| !self.is_terminated(id));
            let mut reading = self.reading(members);
            let is_tagged = |id: &&MachineId| self.sightings.get(*id).is_some_and(|seen| seen.is_tagged);
            reading.hindsight.tagged = reading.members.keys().filter(is_tagged).cloned().collect();
            reading
        });
        match reading {
            // Replacing an instance takes no count, so weights need not stop a reap.
            Ok(reading) if !asg.counts_instances() => fixed(reading),
            reading => {
                let reading = reading.map(|reading| GroupReading { target: asg.desired_capacity, ..reading });
                Entry { min: asg.min_size, max: asg.max_size, is_fixed: false, reading }
            }
        }
    }

    fn ungrouped(&self, groups: &Groups, named: &BTreeSet<MachineId>) -> Entry {
        let (listed, sees_others) = (members(groups), named.iter().any(|id| self.sightings.contains_key(id)));
        let (mut living, mut gone) = (BTreeMap::new(), BTreeMap::new());
        for id in named {
            match self.sightings.get(id) {
                Some(Sighting { state: None, .. }) => drop(gone.insert(id.clone(), Absence::Destroyed)),
                _ if listed.contains(id) => {}
                Some(Sighting { state: Some(state), group_tag, .. }) => {
                    let may_be_warm = group_tag.as_ref().is_some_and(|name| self.pooled.contains(name));
                    living.insert(id.clone(), if may_be_warm { MachineState::Aside } else { state.clone() });
                }
                None if sees_others => drop(gone.insert(id.clone(), Absence::NotFound)),
                None => {}
            }
        }
        let mut reading = self.reading(living);
        (reading.hindsight.gone, reading.hindsight.ungrouped) = (gone, true);
        fixed(reading)
    }

    fn reading(&self, members: BTreeMap<MachineId, MachineState>) -> GroupReading {
        let launched = members.keys().filter_map(|id| Some((id.clone(), self.sightings.get(id)?.launched?))).collect();
        let hindsight = Hindsight { launched, told_at: self.told_at, ..Hindsight::default() };
        GroupReading { members, hindsight: hindsight.into(), ..Default::default() }
    }
}

fn fixed(reading: GroupReading) -> Entry {
    let target = reading.members.values().filter(|state| state.fills_a_place()).count() as u32;
    Entry { min: target, max: target, is_fixed: true, reading: Ok(GroupReading { target, ..reading }) }
}
