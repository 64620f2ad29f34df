//! Builders for the objects that tests put into the world.

use std::time::Duration;

use ebbtide_core::model::*;

pub const GIB: i64 = 1 << 30;
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const START: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);

pub fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn key(name: &str) -> ObjectKey {
    ObjectKey::new("default", name)
}

pub fn taint(key: &str) -> Taint {
    Taint::new(key, "", TaintEffect::NoSchedule)
}

/// A group of the stand-in cloud.
#[derive(Clone)]
pub struct Pool {
    pub spec: GroupSpec,
    pub reading: GroupReading,
    pub details: GroupDetails,
    /// What its nodes really look like.
    pub shape: Template,
    pub launched: u32,
}

/// A group of 0 to 100 machines, with 4 GiB to the core.
pub fn pool(id: &str, cores: i64) -> Pool {
    let size = Resources::new(cores * 1000, cores * 4 * GIB, 110);
    let shape = Template { capacity: size.clone(), allocatable: size, ..Template::default() };
    let details = GroupDetails { template: Some(shape.clone()), ..GroupDetails::default() };
    Pool {
        spec: GroupSpec { id: id.into(), min: 0, max: 100 },
        reading: GroupReading::default(),
        details,
        shape,
        launched: 0,
    }
}

impl Pool {
    pub fn sized(mut self, min: u32, max: u32) -> Self {
        (self.spec.min, self.spec.max) = (min, max);
        self
    }

    pub fn shaped(mut self, edit: impl Fn(&mut Template)) -> Self {
        edit(&mut self.shape);
        self.details.template = Some(self.shape.clone());
        self
    }

    pub fn in_zone(self, zone: &str) -> Self {
        self.shaped(|shape| shape.labels.insert(ZONE, zone))
    }

    pub fn with_gpus(self, count: i64) -> Self {
        self.shaped(|shape| shape.allocatable.set("nvidia.com/gpu", count))
    }
}

/// A pod in the making: unschedulable, and a replica of the ReplicaSet `app`.
#[derive(Clone)]
pub struct Replica {
    pub pod: Pod,
    pub needs: Needs,
    pub policy: PodPolicy,
}

pub fn replica(app: &str, cpu_millis: i64) -> Replica {
    let identity = PodIdentity { namespace: "default".into(), labels: [("app", app)].into_iter().collect() };
    Replica {
        pod: Pod {
            key: key(app),
            placement: Placement::Unschedulable,
            created: START,
            identity: identity.into(),
            ..Pod::default()
        },
        needs: Needs { requests: Resources::new(cpu_millis, 0, 1), ..Needs::default() },
        policy: PodPolicy {
            owner: Some(Owner { kind: OwnerKind::ReplicaSet, name: "app".into() }),
            grace: secs(30),
            ..PodPolicy::default()
        },
    }
}

impl Replica {
    pub fn on(mut self, node: &str) -> Self {
        self.pod.placement = Placement::Bound(node.into());
        self
    }

    pub fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    pub fn bare(self) -> Self {
        self.with(|it| it.policy.owner = None)
    }

    pub fn owned_by(self, kind: OwnerKind, name: &str) -> Self {
        self.with(|it| it.policy.owner = Some(Owner { kind, name: name.into() }))
    }

    pub fn finishing(self) -> Self {
        self.with(|it| it.policy.can_finish = true)
    }

    pub fn tolerating_everything(self) -> Self {
        self.with(|it| it.needs.tolerations.push(Toleration::default()))
    }

    pub fn daemon(self) -> Self {
        self.with(|it| (it.policy.role, it.policy.owner) = (Role::Daemon, None))
    }

    pub fn own_kind(&self) -> Selector {
        Selector::of(self.pod.identity.labels.iter().map(|(key, value)| (key.clone(), value.clone())))
    }

    pub fn term(&self, topology_key: &str) -> Shared<PodTerm> {
        let (selector, namespaces) = (self.own_kind(), vec!["default".into()]);
        PodTerm { selector, namespaces, namespace_selector: None, topology_key: topology_key.into() }.into()
    }

    pub fn apart(self) -> Self {
        self.with(|it| it.needs.anti_affinity.push(it.term(marks::HOSTNAME_LABEL)))
    }

    pub fn spread_over(self, topology_key: &str) -> Self {
        let rule = Spread {
            selector: self.own_kind(),
            topology_key: topology_key.into(),
            max_skew: 1,
            min_domains: 1,
            honours_node_affinity: true,
            honours_taints: false,
        };
        self.with(|it| it.needs.spread.push(rule))
    }

    pub fn named(&self, name: &str) -> Pod {
        let (needs, policy) = (self.needs.clone().into(), self.policy.clone().into());
        let key = ObjectKey::new(self.pod.key.namespace.clone(), name);
        Pod { key, uid: PodUid::new(format!("uid-{name}")), needs, policy, ..self.pod.clone() }
    }
}
