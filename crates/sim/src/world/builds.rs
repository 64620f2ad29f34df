//! A cloud that works in builds: it turns writes down meanwhile, lists only what is built, and deletes Nodes first.

use std::time::Duration;

use ebbtide_core::protocol::CloudError;

use super::{Event, Life, MachineKey, World};
use crate::agenda::seconds;

/// How long a machine is merely marked, so that a repeated delete is still taken.
const QUEUE_TIME: Duration = seconds(5);
/// How long a build takes to fail.
const FAILING_TIME: Duration = seconds(20);

impl World {
    pub fn is_building(&self, group: usize) -> bool {
        let is_moving = |key: &MachineKey| match self.machines[*key].life {
            Life::Creating | Life::Failed => true,
            Life::Dying(since) => self.now.since(since) > QUEUE_TIME,
            Life::Running | Life::Gone => false,
        };
        self.scenario.cloud.builds && self.groups[group].members.iter().any(is_moving)
    }

    pub(super) fn refuse_during_a_build(&self, group: usize) -> Result<(), CloudError> {
        if self.is_building(group) { Err(CloudError::Busy("a build is under way".into())) } else { Ok(()) }
    }

    pub(super) fn is_listed(&self, key: MachineKey) -> bool {
        !self.scenario.cloud.builds || !matches!(self.machines[key].life, Life::Creating | Life::Failed)
    }

    pub(super) fn follow_failed_launch(&mut self, key: MachineKey) {
        if self.scenario.cloud.builds {
            self.after(FAILING_TIME, Event::RollBack(key));
        }
    }

    pub(super) fn follow_doom(&mut self, key: MachineKey, delete_time: Duration) {
        if self.scenario.cloud.builds {
            self.after(delete_time / 2, Event::CollectNode(key));
        }
    }

    /// Forgets a machine whose launch failed, and lowers the size by it.
    pub(super) fn roll_back(&mut self, key: MachineKey) {
        let group = self.machines[key].group;
        if self.machines[key].life == Life::Failed {
            self.machines[key].life = Life::Gone;
            self.groups[group].members.retain(|member| *member != key);
            self.groups[group].meddled_at = Some(self.now);
            self.set_target(group, self.groups[group].target.saturating_sub(1));
        }
    }
}
