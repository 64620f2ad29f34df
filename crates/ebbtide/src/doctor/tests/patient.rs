//! Facts that a test may change before they are judged.

use std::time::Duration;

use ebbtide_core::model::{
    Capabilities, Change, Cluster, Conditions, GroupDetails, GroupReading, GroupSpec, Kind, MachineState, Needs, Node,
    NodePool, Object, ObjectKey, Placement, Pod, Resources, Taint, TaintEffect, Template, Timestamp,
};
use ebbtide_providers::Env;
use serde_json::{Value, json};

use crate::doctor::facts::{Access, Cloud, CloudFault, Crd, Facts, Gap, Group, Lease, Neighbours};
use crate::doctor::needs;
use crate::doctor::release::{self, ConfigMaps, Release, Start};
use crate::doctor::report::Report;
use crate::doctor::scaler::{Form, Scaler};
use crate::flags::{self, Command, Invocation};

pub const NOW: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);
pub const UPSTREAM: &str = "registry.example.com:5000/autoscaling/cluster-autoscaler:v1.36.1";

#[derive(Default)]
pub struct Patient {
    pub flags: Vec<&'static str>,
    /// The container of the Deployment under examination.
    pub container: Option<Value>,
    pub denied: Vec<(&'static str, &'static str)>,
    pub longhorn: Option<&'static str>,
    pub crds: Vec<(Kind, Crd)>,
    pub groups: Vec<Group>,
    pub pools: Vec<NodePool>,
    pub fault: Option<CloudFault>,
    pub warnings: Vec<String>,
    pub capabilities: Capabilities,
    pub nodes: Vec<Node>,
    pub pod: Pod,
    pub changes: Vec<(Kind, Change)>,
    pub neighbours: Neighbours,
    /// Why the cluster cannot be read.
    pub gap: Option<Gap>,
}

pub fn size() -> Resources {
    Resources::new(4000, 16 << 30, 110)
}

pub fn ago(minutes: i64) -> Timestamp {
    Timestamp(NOW.0 - minutes * 60_000)
}

pub fn key(name: &str) -> ObjectKey {
    ObjectKey::new("kube-system", name)
}

/// An object of that form in `kube-system`, with one container.
pub fn workload(form: Form, name: &str, container: &Value) -> Value {
    let pod = json!({"serviceAccountName": "scaler", "containers": [{"image": "proxy"}, container]});
    let spec = match form {
        Form::Pod => pod,
        Form::Deployment => json!({"replicas": 1, "template": {"spec": pod}}),
        Form::CronJob => json!({"jobTemplate": {"spec": {"template": {"spec": pod}}}}),
    };
    json!({"metadata": {"namespace": "kube-system", "name": name}, "spec": spec, "status": {"phase": "Running"}})
}

impl Patient {
    /// Group `a` with the nodes `a-1` and `a-2`, and one pod.
    pub fn healthy() -> Self {
        let pod =
            Pod { key: ObjectKey::new("shop", "web"), placement: Placement::Bound("a-1".into()), ..Pod::default() };
        let mut patient = Self { pod, ..Self::default() };
        patient.add_group("a", &["a-1", "a-2"]);
        patient.add_node("a-1");
        patient.add_node("a-2");
        patient
    }

    pub fn with(change: impl FnOnce(&mut Self)) -> Self {
        let mut patient = Self::healthy();
        change(&mut patient);
        patient
    }

    pub fn add_group(&mut self, id: &str, machines: &[&str]) -> &mut Group {
        let members = machines.iter().map(|machine| ((*machine).into(), MachineState::Running)).collect();
        let labels = [("pool", "a")].into_iter().collect();
        let template = Template { capacity: size(), allocatable: size(), labels, ..Template::default() };
        self.groups.push(Group {
            spec: GroupSpec { id: id.into(), min: 0, max: 9 },
            reading: Ok(GroupReading { target: machines.len() as u32, members, ..GroupReading::default() }),
            details: Ok(GroupDetails { template: Some(template), ..GroupDetails::default() }),
        });
        self.groups.last_mut().unwrap()
    }

    pub fn add_node(&mut self, name: &str) -> &mut Node {
        self.nodes.push(Node {
            name: name.into(),
            uid: name.into(),
            created: ago(600),
            provider_id: name.into(),
            machine: Some(name.into()),
            labels: [("pool", "a")].into_iter().collect(),
            conditions: Conditions { ready: true, ..Conditions::default() },
            capacity: size(),
            allocatable: Resources::new(3900, 15 << 30, 110),
            ..Node::default()
        });
        self.nodes.last_mut().unwrap()
    }

    pub fn reading(&mut self) -> &mut GroupReading {
        self.groups[0].reading.as_mut().unwrap()
    }

    pub fn template(&mut self) -> &mut Template {
        self.groups[0].details.as_mut().unwrap().template.as_mut().unwrap()
    }

    pub fn needs(&mut self, needs: Needs) {
        self.pod.needs = needs.into();
    }

    /// Taints `a-2` as upstream would have, so many minutes ago.
    pub fn taint(&mut self, key: &str, minutes: i64) {
        self.nodes[1].taints.push(Taint::new(key, ago(minutes).unix_seconds().to_string(), TaintEffect::NoSchedule));
    }

    pub fn runs(&mut self, form: Form, name: &str, container: Value) {
        self.neighbours.scalers.extend(Scaler::of(form, &workload(form, name, &container)));
    }

    pub fn lease(&mut self, name: &str, holder: &str, renewed: Timestamp) {
        self.neighbours
            .leases
            .insert(key(name), Lease { holder: holder.into(), expires: renewed + Duration::from_secs(15) });
    }

    pub fn report(self) -> Report {
        let own: Vec<String> = ["--cloud-provider=aws"].iter().chain(&self.flags).map(|flag| (*flag).into()).collect();
        let Ok(Invocation::Run(mut options)) = flags::parse(Command::Doctor, &own) else { panic!("{own:?}") };
        let release = self.container.map(|container| {
            let deployment = workload(Form::Deployment, "ca", &container);
            let container = release::container(&deployment).unwrap();
            let mut release = Release::read(key("ca"), &deployment, container, &ConfigMaps::new());
            let theirs = (release.start != Start::Shell).then_some(release.arguments.as_slice());
            (*options, release.flags) = flags::inherit(theirs, &own).unwrap();
            release
        });
        let judge = |need: needs::Need| {
            let denied =
                need.verbs.iter().copied().filter(|verb| self.denied.contains(&(verb, need.resource))).collect();
            (need, denied)
        };
        let needs = needs::of(&options, &Env::default(), self.longhorn).into_iter().map(judge).collect();
        let mut cluster = Cluster::new(-10);
        for node in self.nodes {
            cluster.apply(Kind::Node, Change::Put(ObjectKey::global(node.name.as_str()), Object::Node(node.into())));
        }
        cluster.apply(Kind::Pod, Change::Put(self.pod.key.clone(), Object::Pod(self.pod.into())));
        self.changes.into_iter().for_each(|(kind, change)| cluster.apply(kind, change));
        Report::of(&Facts {
            now: NOW,
            options: *options,
            release,
            is_cut_off: false,
            access: Ok(Access {
                holder: "you".into(),
                needs,
                lacks_longhorn: self.longhorn.is_none(),
                crds: self.crds,
            }),
            cloud: self.fault.map_or(
                Ok(Cloud { groups: self.groups, pools: self.pools.into_iter().map(Into::into).collect() }),
                Err,
            ),
            provider_warnings: self.warnings,
            capabilities: self.capabilities,
            cluster: self.gap.map_or(Ok(cluster), Err),
            pod_gap: None,
            neighbours: self.neighbours,
        })
    }
}
