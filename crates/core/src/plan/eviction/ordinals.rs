//! A StatefulSet makes a pod again only while all its earlier replicas are Ready, unless it runs them in parallel.

use std::cell::RefCell;

use hashbrown::HashMap;

use crate::model::{Cluster, ObjectKey, Pod, PodHealth, Text};

/// For each set, the first ordinal that has not been seen to be Ready.
#[derive(Default)]
pub(super) struct Ordinals(RefCell<HashMap<Text, u32>>);

impl Ordinals {
    /// The replica that the pod's successor would wait for. A pod that is not Ready has nothing to lose.
    pub fn awaited(&self, cluster: &Cluster, pod: &Pod, first: u32) -> Option<Text> {
        let (set, ordinal) = pod.key.name.rsplit_once('-').filter(|_| pod.health == PodHealth::Ready)?;
        let ordinal: u32 = ordinal.parse().ok()?;
        let name = |at: u32| Text::from(format!("{set}-{at}"));
        let is_ready = |at| {
            let earlier = cluster.pod(&ObjectKey::new(pod.key.namespace.clone(), name(at)));
            earlier.is_some_and(|it| it.health == PodHealth::Ready && !it.is_terminating())
        };
        let mut sets = self.0.borrow_mut();
        let next = sets.entry(pod.workload()).or_insert(first);
        while *next < ordinal && is_ready(*next) {
            *next += 1;
        }
        (*next < ordinal).then(|| name(*next))
    }
}
