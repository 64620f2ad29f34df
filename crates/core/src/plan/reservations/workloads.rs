//! The pods of each controller, for reservations that take their shape from one.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::model::{Cluster, Kind, ObjectKey, Pod, Role, Scalable, Text};

#[derive(Clone, Copy)]
pub(super) struct Workload<'a> {
    /// How many pods it has. One that is stopping counts, since its room will be free again.
    pub pods: u32,
    newest: &'a Arc<Pod>,
}

impl Workload<'_> {
    /// Whether all of its pods are stopping, as when its namespace is deleted.
    pub fn is_ending(self) -> bool {
        self.newest.is_terminating()
    }

    /// What its next pod will be like. That gets volumes of its own.
    pub fn shape(self) -> Pod {
        Pod { claims: Box::default(), ..Pod::clone(self.newest) }
    }

    fn and(self, other: Self) -> Self {
        let newest =
            std::cmp::max_by_key(self.newest, other.newest, |pod| (!pod.is_terminating(), pod.created, &pod.key));
        Self { pods: self.pods + other.pods, newest }
    }
}

/// By the kind of the controller if that is watched, its namespace and its name.
pub(super) struct Workloads<'a>(HashMap<(Option<Kind>, &'a str, &'a str), Workload<'a>>);

impl<'a> Workloads<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let mut all = HashMap::new();
        for pod in cluster.pods().filter(|pod| pod.policy.role == Role::Workload) {
            let Some(owner) = &pod.policy.owner else { continue };
            let one = Workload { pods: 1, newest: pod };
            let key = (owner.kind.watched_as(), pod.key.namespace.as_str(), owner.name.as_str());
            all.entry(key).and_modify(|it: &mut Workload| *it = it.and(one)).or_insert(one);
        }
        Self(all)
    }

    pub fn get(&self, kind: Option<Kind>, key: &'a ObjectKey) -> Option<Workload<'a>> {
        self.0.get(&(kind, key.namespace.as_str(), key.name.as_str())).copied()
    }

    /// How many pods the workload wants, and those that it has. A Deployment has them through its ReplicaSets.
    pub fn of_scalable(
        &self,
        Scalable { kind, name }: &Scalable,
        namespace: &Text,
        cluster: &'a Cluster,
    ) -> (u32, Option<Workload<'a>>) {
        let Some(kind) = *kind else {
            let workload =
                self.0.iter().find(|(key, _)| **key == (None, namespace.as_str(), name.as_str())).map(|(_, it)| *it);
            return (workload.map_or(0, |it| it.pods), workload);
        };
        let watched = if kind == Kind::Deployment { Kind::ReplicaSet } else { kind };
        let controllers = cluster.objects().controllers(watched).filter(|(key, controller)| {
            let own_name =
                if kind == watched { Some(&key.name) } else { controller.deployment.as_ref().map(|it| &it.name) };
            key.namespace == *namespace && own_name == Some(name)
        });
        controllers.fold((0, None), |(wanted, workload), (key, controller)| {
            let both = workload.into_iter().chain(self.get(Some(watched), key));
            (wanted.saturating_add(controller.wanted), both.reduce(Workload::and))
        })
    }
}
