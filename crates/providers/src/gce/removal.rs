//! Removing a VM. Compute takes only its name, so its id is checked just before the call.

use aws_lc_rs::digest::{SHA256, digest};
use ebbtide_core::model::{Aftermath, ExpectedNode, MachineState, Serial, Text};
use ebbtide_core::protocol::{CloudError, Holdup, RemovalTarget, StepReport};
use serde_json::json;
use uuid::Uuid;

use super::api::Write;
use super::members::Member;
use super::names::{Mig, Vm};
use super::{Gce, mig_of, not_sent};
use crate::{Answer, lock};

/// Where GKE records the id of the VM that registered a Node.
const INSTANCE_ID: &str = "container.googleapis.com/instance_id";

/// The Node of the VM with this id.
pub fn expected_node(serial: Option<&Serial>) -> ExpectedNode {
    let id = serial.map_or("none", |serial| serial.as_str());
    ExpectedNode { name: None, marks: vec![(Text::const_new(INSTANCE_ID), id.into())] }
}

/// Refuses a removal whose Node was registered by another VM than the one that it would destroy.
pub fn check_node(target: &RemovalTarget) -> Answer<()> {
    target.mismatch(&expected_node(target.serial.as_ref())).map_or(Ok(()), |why| Err(CloudError::Refused(why)))
}

/// The same for every try of one removal, across restarts, and for no other.
fn request_id(target: &RemovalTarget) -> Uuid {
    let hash = digest(&SHA256, format!("{}\n{}\n{}", target.id, target.group, target.machine).as_bytes());
    uuid::Builder::from_random_bytes(std::array::from_fn(|index| hash.as_ref()[index])).into_uuid()
}

fn names(target: &RemovalTarget) -> Answer<(Mig, Vm)> {
    let vm = Vm::from_provider_id(target.machine.as_str());
    let vm = vm.ok_or_else(|| CloudError::Refused(format!("{:?} names no VM", target.machine.as_str())))?;
    Ok((mig_of(&target.group)?, vm))
}

impl Gce {
    pub(super) async fn remove(&self, target: &RemovalTarget) -> Answer<()> {
        check_node(target)?;
        let (mig, vm) = names(target)?;
        let member = self.read_members(&mig).await.map_err(not_sent)?.get(&vm).cloned();
        let member = self.confirm(target, &vm, member).await?;
        let instances = [if member.is_queued { vm.name().into() } else { vm.reference() }];
        let (write, body) = match target.aftermath {
            // With this flag on, success could mean that nothing was deleted.
            Aftermath::Shrink => {
                (Write::Delete, json!({"instances": instances, "skipInstancesOnValidationError": false}))
            }
            Aftermath::Replace => (Write::Recreate, json!({"instances": instances})),
        };
        match self.api.write(&mig, write, request_id(target), &body).await {
            // A VM that is being deleted already is refused in the same way, and its node must stay fenced.
            Err(CloudError::Refused(refusal)) => {
                let unclear = |error| CloudError::Unknown(format!("{refusal}; then {error}"));
                let member = self.read_members(&mig).await.map_err(unclear)?.get(&vm).cloned();
                self.confirm(target, &vm, member).await?;
                Err(CloudError::Refused(refusal))
            }
            outcome => outcome,
        }
    }

    /// The member, if it is the one that was meant and is not going yet. A refusal reopens its node, so a VM that may be
    /// going or gone is left to the engine's reads.
    async fn confirm(&self, target: &RemovalTarget, vm: &Vm, member: Option<Member>) -> Answer<Member> {
        let refuse = |why: &str| Err(CloudError::Refused(format!("{} {why}", vm.name())));
        let doubt = |why: &str| Err(CloudError::Unknown(format!("{} {why}", vm.name())));
        let Some(member) = member else {
            return match self.api.instance(vm).await {
                Ok(Some(found)) if !found.may_be_going() => refuse("has left its group, and is not ours to delete"),
                // No delete of ours was accepted, and the listing alone would make a VM that was abandoned look gone.
                Err(CloudError::Refused(_)) => refuse("has left its group, and whether it exists cannot be read"),
                _ => doubt("is no longer in its group"),
            };
        };
        match &member.state {
            MachineState::Deleting => doubt("is being deleted already"),
            MachineState::Aside => refuse("is on standby, or is being abandoned"),
            MachineState::Running | MachineState::Creating if target.launch_failed => {
                refuse("has been launched after all")
            }
            _ if member.serial == target.serial => Ok(member),
            _ if member.serial.is_none() => doubt("is gone, and its group is building another"),
            _ => refuse("is now the name of another VM"),
        }
    }

    pub(super) async fn gather_evidence(&self, target: &RemovalTarget) -> Answer<StepReport> {
        let (mig, vm) = names(target)?;
        let listed = lock(&self.members).get(&mig).and_then(|members| members.get(&vm).cloned());
        let found = self.optional("compute.instances.get", self.api.instance(&vm).await)?;
        let exists = match (&found, &target.serial) {
            // A member that never had a VM may yet get one.
            (Some(None), None) if listed.is_some() => None,
            (Some(None), _) => Some(false),
            (Some(Some(found)), Some(serial)) if found.id == serial.as_str() => Some(true),
            // A successor may have taken over the Node. The engine allows for that when the listing shows it.
            _ => None,
        };
        if exists == Some(false) || listed.as_ref().is_some_and(|member| member.state == MachineState::Deleting) {
            return Ok(StepReport { exists, ..StepReport::default() });
        }
        let operation = self.api.operation_of(&mig.zone, request_id(target)).await;
        let committed = match self.optional("compute.zoneOperations.list", operation)?.flatten() {
            Some(operation) if !operation.is_done() => {
                return Err(CloudError::Busy(format!("the delete's operation {} has not finished", operation.name)));
            }
            Some(operation) if operation.error.is_none() => Some(true),
            // Ours may have failed because another's came first, so only a VM that is still there is reopened.
            Some(_) if exists == Some(true) || listed.is_some() => Some(false),
            _ => None,
        };
        let lives_on = exists == Some(true) && found.flatten().is_some_and(|found| !found.may_be_going());
        let is_abandoned = lives_on && listed.is_none() && committed != Some(true);
        Ok(StepReport { exists, committed, holdup: is_abandoned.then_some(Holdup::Stray), ..StepReport::default() })
    }

    /// A read that is not allowed tells nothing.
    fn optional<T>(&self, permission: &str, answer: Answer<T>) -> Answer<Option<T>> {
        match answer {
            Err(CloudError::Refused(error)) => {
                self.warnings.once(permission, &format!("removals are settled without {permission}: {error}"));
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }
}
