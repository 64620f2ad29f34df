//! The checks that end every test, whatever it was about.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::{Node, Pod, PodSpec};
use kube::ResourceExt;

use crate::cloud::{Entry, Fleet, Group, MachineState, Sighting};
use crate::{Lab, NodeFacts, PATIENCE, PodFacts, lock};

const RECHECK_PAUSE: Duration = Duration::from_millis(200);

/// A rule of the audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// Every machine that died was named, was drained first, and stayed fenced from then on.
    NamedAndDrained,
    /// One removal lowered the target by exactly one.
    DecrementOnce,
    /// Once faults stop, each node is wholly gone, or in service with no mark of a removal.
    NothingStranded,
    /// Marks that others made are untouched.
    ForeignMarksKept,
    /// While faults last, groups and nodes that they do not touch still get their work done.
    FaultsStayLocal,
}

/// A breach of a rule.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The rule.
    pub check: Check,
    /// What happened.
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.check, self.detail)
    }
}

pub(crate) enum ForeignMark {
    Cordon,
    Annotation(String, String),
    WholeNode(Box<Node>),
}

type Nodes = BTreeMap<String, Node>;

impl Lab {
    /// Applies every [`Check`], healing the cloud on the way. The autoscaler should still be running.
    pub async fn audit(&self) -> Result<()> {
        let lines: Vec<String> = self.violations(PATIENCE).await?.iter().map(Violation::to_string).collect();
        self.plane.workdir().keep(!lines.is_empty());
        ensure!(lines.is_empty(), "the audit failed:\n{}", lines.join("\n"));
        Ok(())
    }

    /// What [`Lab::audit`] finds, waiting at most so long before the cloud heals and again after.
    pub async fn violations(&self, patience: Duration) -> Result<Vec<Violation>> {
        let delayed = settle(patience, async || self.delayed_work().await).await?;
        self.cloud.heal()?;
        self.kubelets.set_stop_time(Duration::ZERO);
        let stranded = settle(patience, async || self.stranded().await).await?;
        let journal = self.cloud.journal().0;
        let findings = [
            (Check::NamedAndDrained, journal.iter().filter_map(|entry| self.wrongful_death(entry)).collect()),
            (Check::DecrementOnce, repeated_decrements(&journal)),
            (Check::NothingStranded, stranded),
            (Check::ForeignMarksKept, self.lost_marks(&self.fresh_nodes().await?)),
            (Check::FaultsStayLocal, delayed),
        ];
        let violations =
            |(check, details): (Check, Vec<String>)| details.into_iter().map(move |detail| Violation { check, detail });
        Ok(findings.into_iter().flat_map(violations).collect())
    }

    fn wrongful_death(&self, entry: &Entry) -> Option<String> {
        match entry {
            Entry::Sacrificed { machine } => Some(format!("the cloud chose {machine} to meet a lowered target")),
            Entry::Doomed { machine, seen } | Entry::Gone { machine, seen } if !seen.workload.is_empty() => {
                Some(format!("{machine} was deleted under {}", seen.workload.join(", ")))
            }
            Entry::Doomed { machine, seen: Sighting { node_revision: Some(doomed), .. } } => {
                let open =
                    self.view.history(machine).iter().any(|node| node.revision() >= *doomed && !node.is_fenced());
                open.then(|| format!("{machine} was open to pods after its delete was accepted"))
            }
            _ => None,
        }
    }

    async fn stranded(&self) -> Result<Vec<String>> {
        let (nodes, fleets) = (self.fresh_nodes().await?, self.cloud.fleets());
        let mut found = Vec::new();
        for machine in fleets.iter().flat_map(|fleet| &fleet.machines) {
            let (name, was_seen) = (&machine.name, !self.view.history(&machine.name).is_empty());
            match nodes.get(name) {
                _ if machine.state == MachineState::Deleting => found.push(format!("{name} is still being deleted")),
                Some(node) => found.extend(self.leftovers(node)),
                None if was_seen => found.push(format!("{name} lives, but its Node was deleted")),
                None => {}
            }
        }
        for entry in self.cloud.journal().0 {
            if let Entry::Gone { machine, .. } = entry
                && nodes.contains_key(&machine)
            {
                found.push(format!("{machine} is gone, but its Node is left"));
            }
        }
        Ok(found)
    }

    fn lost_marks(&self, nodes: &Nodes) -> Vec<String> {
        let mut found = self.lost_foreign_marks(nodes);
        for Fleet { group, machines, .. } in self.cloud.fleets() {
            for node in machines.iter().filter_map(|machine| nodes.get(&machine.name)) {
                let lost = group.taints.iter().filter(|key| !node.has_taint(key));
                found.extend(lost.map(|key| format!("{} lost taint {key}", node.name_any())));
            }
        }
        found
    }

    async fn delayed_work(&self) -> Result<Vec<String>> {
        let (nodes, pods) = (self.fresh_nodes().await?, self.api().pods("").await?);
        let mut found = Vec::new();
        let mut healthy = self.cloud.fleets();
        healthy.retain(|fleet| !self.cloud.afflicts_group(&fleet.group));
        let mut machines = healthy.iter().flat_map(|fleet| &fleet.machines);
        let is_growing = machines.any(|machine| machine.state == MachineState::Creating);
        for fleet in &healthy {
            let running = fleet.machines.iter().filter(|machine| machine.state == MachineState::Running);
            let unafflicted = running.filter(|machine| !self.cloud.afflicts_machine(&machine.name));
            found.extend(unafflicted.filter_map(|machine| self.leftovers(nodes.get(&machine.name)?)));

            if fleet.target < fleet.group.max && !is_growing {
                let waiting = pods.iter().filter(|pod| pod.is_unschedulable() && surely_fits(pod, &fleet.group, &pods));
                found.extend(
                    waiting.map(|pod| format!("{} waits, though {} could grow", pod.name_any(), fleet.group.name)),
                );
            }
        }
        Ok(found)
    }
}

impl<C> Lab<C> {
    pub(crate) async fn fresh_nodes(&self) -> Result<Nodes> {
        Ok(self.api().nodes().await?.into_iter().map(|node| (node.name_any(), node)).collect())
    }

    pub(crate) fn leftovers(&self, node: &Node) -> Option<String> {
        let (name, mut marks) = (node.name_any(), node.removal_marks());
        let by_person = |(owner, mark): &(String, ForeignMark)| *owner == name && matches!(mark, ForeignMark::Cordon);
        if node.is_cordoned() && !lock(&self.foreign_marks).iter().any(by_person) {
            marks.push("a cordon");
        }
        let is_anothers =
            |(owner, mark): &(String, ForeignMark)| *owner == name && matches!(mark, ForeignMark::WholeNode(_));
        let is_ours = !lock(&self.foreign_marks).iter().any(is_anothers);
        (is_ours && !marks.is_empty()).then(|| format!("{name} still has {}", marks.join(", ")))
    }

    pub(crate) fn lost_foreign_marks(&self, nodes: &Nodes) -> Vec<String> {
        let mut found = Vec::new();
        for (name, mark) in lock(&self.foreign_marks).iter() {
            found.extend(match (mark, nodes.get(name)) {
                (ForeignMark::WholeNode(before), now) if now.map(Node::revision) != Some(before.revision()) => {
                    Some(format!("{name} belongs to no group, and was written"))
                }
                (ForeignMark::Cordon, Some(node)) if !node.is_cordoned() => Some(format!("{name} was uncordoned")),
                (ForeignMark::Annotation(key, value), Some(node)) if node.annotations().get(key) != Some(value) => {
                    Some(format!("{name} lost annotation {key}"))
                }
                _ => None,
            });
        }
        found
    }
}

/// Repeats a search for problems until it finds none, or time is up.
pub(crate) async fn settle(patience: Duration, search: impl AsyncFn() -> Result<Vec<String>>) -> Result<Vec<String>> {
    let start = Instant::now();
    loop {
        let found = search().await?;
        if found.is_empty() || start.elapsed() >= patience {
            return Ok(found);
        }
        tokio::time::sleep(RECHECK_PAUSE).await;
    }
}

fn repeated_decrements(journal: &[Entry]) -> Vec<String> {
    let mut cuts = BTreeMap::<&str, usize>::new();
    for entry in journal {
        if let Entry::Cut { machine } | Entry::Sacrificed { machine } = entry {
            *cuts.entry(machine).or_default() += 1;
        }
    }
    cuts.retain(|_, count| *count > 1);
    cuts.iter().map(|(machine, count)| format!("the target was lowered {count} times for {machine}")).collect()
}

/// Whether a new node of the group would take the pod, beside every daemon. Where the rules get subtle, this says no.
fn surely_fits(pod: &Pod, group: &Group, all: &[Pod]) -> bool {
    let Some(spec) = &pod.spec else { return false };
    let labels = group.node_labels("");
    let daemons = all.iter().filter(|pod| !pod.is_workload()).filter_map(|pod| Some((pod.app(), pod.spec.as_ref()?)));
    let daemons: BTreeMap<_, _> = daemons.collect();
    let millis: Option<u32> = daemons.into_values().chain([spec]).map(plain_cpu_millis).sum();
    pod.is_workload()
        && group.has_template
        && group.taints.is_empty()
        && (spec.affinity.is_none() && spec.topology_spread_constraints.is_none() && spec.volumes.is_none())
        && spec.node_selector.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && millis.is_some_and(|millis| millis <= group.cores * 1000)
}

/// The CPU of a pod as [`crate::App`] builds it: one container that requests only CPU and a little memory.
fn plain_cpu_millis(spec: &PodSpec) -> Option<u32> {
    let ([container], None) = (spec.containers.as_slice(), &spec.init_containers) else { return None };
    let requests = container.resources.as_ref()?.requests.as_ref().filter(|requests| requests.len() == 2)?;
    requests.get("memory").filter(|memory| memory.0.ends_with("Mi"))?;
    let cpu = &requests.get("cpu")?.0;
    cpu.strip_suffix('m').map_or_else(|| cpu.parse::<u32>().ok()?.checked_mul(1000), |millis| millis.parse().ok())
}
