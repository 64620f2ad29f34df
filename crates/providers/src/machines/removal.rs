//! Removing one Machine from a set whose controller picks the victim.
//!
//! Prepare enters an intent on the group and marks the Machine. Commit lowers the size and turns the intent into a
//! receipt in one write. Every write is conditional, so withdrawing the intent also stops a commit that is on its way.

use std::time::Duration;

use ebbtide_core::protocol::{CloudError, RemovalTarget, StepReport};

use super::checks::{check_settled, check_victim, member_meant, stale_marks};
use super::evidence::{bystander, roster};
use super::family::{missing, serial_of};
use super::record::{Entry, Mark, entries, entry_of, marked, unmarked, with_entries};
use super::{Client, Dialect, Family, Object, Place, not_sent};
use crate::Answer;

/// One step of one removal.
pub struct Removal<'a, D> {
    pub client: &'a Client,
    pub dialect: &'a D,
    pub place: Place,
    pub target: &'a RemovalTarget,
}

impl<D: Dialect> Removal<'_, D> {
    pub async fn prepare(&self, mark_delay: Duration) -> Answer<StepReport> {
        let Self { client, dialect, target, .. } = *self;
        let family = self.family().await.map_err(not_sent)?;
        let mut entries = entries(&family.group)?;
        if !target.aftermath.shrinks() || entries.iter().any(|entry| entry.removal == target.id && entry.cut) {
            return Ok(StepReport::default());
        }
        let victim = member_meant(&family, target).filter(|victim| !family.is_leaving(dialect, victim));
        let victim = victim.ok_or_else(|| CloudError::Busy("its Machine is going, or has left the group".into()))?;
        let stale = self.check(&family, victim).await?;

        // One removal of a group holds marks at a time, so any other intent was abandoned.
        let is_owed = |entry: &Entry| family.machines.iter().any(|machine| serial_of(machine) == entry.machine);
        entries.retain(|entry| entry.cut && entry.machine != serial_of(victim) && is_owed(entry));
        entries.push(Entry { removal: target.id.clone(), machine: serial_of(victim), cut: false, siblings: None });
        client.update(&with_entries(&family.group, &entries)).await?;
        client.update(&marked(dialect, victim, &target.id)).await?;
        // Only a step that succeeds reports what it cleared, so the write that the drain makes likely to conflict is first.
        for (sibling, _) in &stale {
            client.update(sibling).await?;
        }
        // The controller reads Machines from a cache, and nothing shows when that has caught up.
        tokio::time::sleep(mark_delay).await;
        Ok(StepReport { tidied: stale.into_iter().map(|(_, what)| what).collect(), ..StepReport::default() })
    }

    pub async fn commit(&self) -> Answer<()> {
        let Self { client, dialect, target, .. } = *self;
        let family = self.family().await.map_err(not_sent)?;
        let entry = entry_of(&family.group, &target.id)?;
        if entry.as_ref().is_some_and(|entry| entry.cut) {
            return Ok(());
        }
        let victim = self.living_victim(&family).await?;
        if !target.aftermath.shrinks() {
            check_victim(dialect, &family, victim, target)?;
            return client.delete(victim).await;
        }
        if let Some((_, what)) = self.check(&family, victim).await?.first() {
            return Err(CloudError::Busy(format!("{what} has appeared")));
        }
        let is_marked = Mark::on(victim).is_some_and(|mark| mark.removal == target.id && mark.stands(dialect, victim));
        if entry.is_none() || !is_marked {
            return Err(CloudError::Busy("its intent or its mark has been removed".into()));
        }
        let mut entries = entries(&family.group)?;
        for entry in &mut entries {
            let is_ours = entry.removal == target.id;
            entry.cut |= is_ours;
            entry.siblings = is_ours.then(|| roster(dialect, &family, victim));
        }
        let mut group = with_entries(&family.group, &entries);
        group.set_replicas(group.replicas()?.saturating_sub(1));
        client.update(&group).await
    }

    pub async fn observe(&self) -> Answer<StepReport> {
        let Self { client, dialect, target, .. } = *self;
        let group = self.group().await?.ok_or_else(|| missing(&self.place))?;
        let entry = entry_of(&group, &target.id).ok().flatten();
        let exists = if target.serial.is_some() { Some(self.machine().await?.is_some()) } else { None };
        let bystander = match entry.as_ref().and_then(|entry| entry.siblings.as_ref()) {
            Some(siblings) => bystander(dialect, &Family::read(client, &self.place, group).await?, siblings, target)?,
            None => None,
        };
        // An entry that has vanished may have been a receipt, so it tells nothing.
        Ok(StepReport { committed: entry.map(|entry| entry.cut), exists, bystander, ..StepReport::default() })
    }

    pub async fn undo(&self) -> Answer<()> {
        let Self { client, dialect, target, .. } = *self;
        if let Some(group) = self.group().await.map_err(not_sent)? {
            if entry_of(&group, &target.id).ok().flatten().is_some_and(|entry| entry.cut) {
                let family = Family::read(client, &self.place, group.clone()).await.map_err(not_sent)?;
                if member_meant(&family, target).is_some() && family.has_surplus(dialect)? {
                    let why = "the size has been lowered for it, and without its mark another Machine would go";
                    return Err(CloudError::Busy(why.into()));
                }
            }
            self.strike_entry(&group).await?;
        }
        let machine = self.machine().await.map_err(not_sent)?;
        match machine.filter(|it| !it.is_deleting() && Mark::on(it).is_some_and(|mark| mark.removal == target.id)) {
            Some(machine) => client.update(&unmarked(dialect, &machine)).await,
            None => Ok(()),
        }
    }

    pub async fn finish(&self) -> Answer<()> {
        match self.group().await? {
            Some(group) => self.strike_entry(&group).await,
            None => Ok(()),
        }
    }

    async fn strike_entry(&self, group: &Object) -> Answer<()> {
        // Entries that cannot be read have already kept this removal from writing one.
        let (ours, others): (Vec<_>, Vec<_>) =
            entries(group).into_iter().flatten().partition(|entry| entry.removal == self.target.id);
        if ours.is_empty() { Ok(()) } else { self.client.update(&with_entries(group, &others)).await }
    }

    /// Everything that must hold before a mark, and again before the decrement. Gives the stale marks that are in the way.
    async fn check(&self, family: &Family, victim: &Object) -> Answer<Vec<(Object, String)>> {
        check_victim(self.dialect, family, victim, self.target)?;
        if let Some(why) = self.dialect.obstacle(self.client, family, victim, self.target).await.map_err(not_sent)? {
            return Err(CloudError::Busy(why));
        }
        check_settled(self.dialect, family)?;
        stale_marks(self.dialect, family, victim)
    }

    /// A refusal reopens the node, so a Machine that may be going or gone is left to the engine's reads.
    async fn living_victim<'f>(&self, family: &'f Family) -> Answer<&'f Object> {
        match member_meant(family, self.target) {
            Some(victim) if !family.is_leaving(self.dialect, victim) => Ok(victim),
            None if self.machine().await.map_err(not_sent)?.is_some_and(|machine| !machine.is_deleting()) => {
                Err(CloudError::Refused("its Machine has left the group, and is not ours to delete".into()))
            }
            _ => Err(CloudError::Unknown("its Machine is being deleted already, or is gone".into())),
        }
    }

    async fn group(&self) -> Answer<Option<Object>> {
        self.client.find(&self.place.group, &self.place.namespace, &self.place.name).await
    }

    async fn family(&self) -> Answer<Family> {
        Family::read(self.client, &self.place, self.group().await?.ok_or_else(|| missing(&self.place))?).await
    }

    /// The very Machine, whoever owns it now.
    async fn machine(&self) -> Answer<Option<Object>> {
        let serial = self.target.serial.as_ref();
        let Some((name, _)) = serial.and_then(|serial| serial.as_str().split_once('/')) else { return Ok(None) };
        let found = self.client.find(&self.place.machines, &self.place.namespace, name).await?;
        Ok(found.filter(|machine| Some(&serial_of(machine)) == serial))
    }
}
