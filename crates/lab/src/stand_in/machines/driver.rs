//! The cloud behind the Machines, and the people who change them behind the autoscaler's back.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::controller::launch;
use super::world::{State, World, is_deleting, is_owned_by, name, replicas, uid};
use super::{FINALIZER, Platform};
use crate::stand_in::{Life, Outside};

impl<P: Platform> World<P> {
    /// Boots the new Machines, and lets go of those that are being deleted.
    pub async fn drive(&self, state: &mut State) -> Result<()> {
        for machine in self.list("machines").await? {
            let Some(group) = state.group_of(&machine) else { continue };
            if is_deleting(&machine) {
                self.hold(&machine, false).await?;
            } else if !machine["spec"]["providerID"].is_string() && !state.failed.contains(uid(&machine)) {
                let fails = state.truth.run_out.contains(group);
                self.hold(&machine, true).await?;
                self.show(&machine, if fails { Life::Failed } else { Life::Running }).await?;
                state.failed.extend(fails.then(|| uid(&machine).into()));
            }
        }
        Ok(())
    }

    /// Adds or removes the finalizer that stands for the VM.
    async fn hold(&self, machine: &Value, is_held: bool) -> Result<()> {
        let before: Vec<String> = serde_json::from_value(machine["metadata"]["finalizers"].clone()).unwrap_or_default();
        let others = before.iter().map(String::as_str).filter(|finalizer| *finalizer != FINALIZER);
        let finalizers: Vec<&str> = others.chain(is_held.then_some(FINALIZER)).collect();
        if finalizers.len() != before.len() {
            self.patch("machines", machine, json!({"metadata": {"finalizers": finalizers}})).await?;
        }
        Ok(())
    }

    pub async fn meddle(&self, state: &mut State, change: Outside) -> Result<()> {
        let machine = match &change {
            Outside::Resize { group, size } => return self.resize(group, |_| *size).await,
            Outside::RunOut(group) => {
                state.truth.run_out.insert(group.clone());
                return Ok(());
            }
            Outside::Detach(name) | Outside::Terminate(name) | Outside::Vanish(name) | Outside::Recreate(name) => {
                self.api.get(&self.path("machines", name)).await?
            }
        };
        if let Outside::Detach(_) = change {
            self.patch("machines", &machine, json!({"metadata": {"ownerReferences": null, "labels": null}})).await?;
        } else {
            state.note_outside_end(&machine);
            self.delete(&machine).await?;
        }
        if let Outside::Vanish(_) | Outside::Recreate(_) = change {
            self.hold(&machine, false).await?;
        }
        if let Outside::Recreate(_) = change {
            let sets = self.list("machinesets").await?;
            let set = sets.iter().find(|set| is_owned_by(&machine, set)).context("it has no set")?;
            return self.show(&launch(self, set, name(&machine)).await?, Life::Running).await;
        }
        self.resize(state.group_of(&machine).context("it has no group")?, |size| size.saturating_sub(1)).await
    }

    async fn resize(&self, group: &str, size: impl FnOnce(u32) -> u32) -> Result<()> {
        let path = self.group_path(group).await;
        let size = size(replicas(&self.api.get(&path).await?));
        self.api.patch(&path, json!({"spec": {"replicas": size}})).await.map(drop)
    }
}
