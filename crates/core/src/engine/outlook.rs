//! What the last plans found, kept for people who ask. In advisory mode it is all that comes of a plan.

use std::sync::Arc;

use super::Engine;
use crate::model::{GroupId, Pod, Timestamp};
use crate::notice::{Leaver, Notice};
use crate::plan::{Order, Unhelped};
use crate::reason::Skip;

#[derive(Clone, Debug, Default)]
pub(super) struct Outlook {
    /// When the nodes were last judged. The time left on a timer counts from then.
    pub judged_at: Timestamp,
    /// The nodes that are not needed, in the order in which they would go.
    pub unneeded: Vec<Leaver>,
    pub unhelped: Vec<Unhelped>,
    /// The changes of size that advisory mode has left unmade.
    pub orders: Vec<Order>,
    /// The reaps that it has not begun, and then the other removals.
    pub due: Vec<Leaver>,
    pub moves_rest_until: Option<Timestamp>,
}

impl Outlook {
    /// The nodes that advisory mode would add to the group.
    pub fn advised_for(&self, group: &GroupId) -> u32 {
        let changes = self.orders.iter().map(|order| &order.change).filter(|change| change.group == *group);
        changes.map(|change| change.to.saturating_sub(change.from)).sum()
    }

    /// Why each group was ruled out for the pod, if all were.
    pub fn rulings(&self, pod: &Pod) -> Option<&[(GroupId, Skip)]> {
        let holds = |pods: &[Arc<Pod>]| pods.iter().any(|held| held.uid == pod.uid);
        self.unhelped.iter().find(|unhelped| holds(&unhelped.pods)).map(|unhelped| &unhelped.groups[..])
    }
}

impl Engine {
    /// Says what would be ordered, in place of ordering it.
    pub(super) fn advise_orders(&mut self, orders: Vec<Order>) {
        for Order { change, cause, .. } in orders.iter().cloned() {
            let is_new = !self.outlook.orders.iter().any(|earlier| earlier.change.group == change.group);
            // Real growth would hold removals back for a while, so advice must not look quicker than that.
            if let Some(group) = self.fleet.groups.get_mut(&change.group).filter(|_| is_new && cause.is_some()) {
                group.memory.grew_at = Some(self.out.now);
            }
            self.out.remind(Notice::WouldResize { change, cause });
        }
        self.outlook.orders = orders;
    }

    /// Says that the machine would be removed, in place of removing it.
    pub(super) fn advise_removal(&mut self, leaver: Leaver) {
        if self.settings.mode.is_a_pass() {
            self.out.tell(Notice::WouldReap(leaver));
        } else if !self.outlook.due.iter().any(|due| due.machine == leaver.machine) {
            let notice = if leaver.cause.class().is_some() { Notice::WouldReap } else { Notice::WouldRemove };
            self.out.remind(notice(leaver.clone()));
            self.outlook.due.push(leaver);
        }
    }
}
