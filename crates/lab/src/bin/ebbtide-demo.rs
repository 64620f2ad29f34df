//! Shows an autoscaler grow and shrink a real cluster. `cargo xtask demo` builds and runs it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use ebbtide_lab::cloud::{Entry, Group, Rpc};
use ebbtide_lab::{App, Autoscaler, DELETION_CANDIDATE, Lab, NodeFacts, User};
use k8s_openapi::api::core::v1::Node;
use tokio::signal::unix::{SignalKind, signal};

const APP: &str = "web";
/// Long enough that a burst of pods makes one line.
const NARRATION_PAUSE: Duration = Duration::from_millis(500);
const FLAGS: [&str; 2] = ["--scale-down-unneeded-time=4s", "--scale-down-utilization-threshold=0.6"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (binary, stay) = match arguments.as_slice() {
        [binary] => (binary, std::io::stdout().is_terminal()),
        [binary, flag] if flag == "--once" => (binary, false),
        _ => bail!("usage: ebbtide-demo AUTOSCALER [--once]"),
    };
    let mut interrupt = signal(SignalKind::interrupt())?;

    println!("Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback.");
    let workers =
        Group { boot_time: Duration::from_secs(3), linger_time: Duration::from_secs(2), ..Group::new("worker") };
    let lab = Lab::start([Group { min: 1, max: 1, cores: 1, ..Group::new("system") }, workers]).await?;
    let [system] = lab.cloud.add("system").await?;
    lab.pin(&system, 800).await?;
    println!("The cloud is a stand-in: one system node, and 0 to 20 workers of 4 cores each.");
    println!("Kubeconfig: {}", lab.plane.kubeconfig(User::Admin).display());

    let mut demo = Demo::new(&lab, lab.run(binary, &FLAGS)?);
    let outcome = tokio::select! {
        biased;
        _ = interrupt.recv() => Ok(()),
        outcome = demo.play(stay) => outcome,
    };
    lab.plane.workdir().keep(outcome.is_err());
    outcome
}

struct Demo<'a> {
    lab: &'a Lab,
    ebbtide: Autoscaler,
    narrator: Narrator,
}

impl<'a> Demo<'a> {
    fn new(lab: &'a Lab, ebbtide: Autoscaler) -> Self {
        let narrator = Narrator { start: Instant::now(), told_entries: 0, told: BTreeMap::new() };
        Self { lab, ebbtide, narrator }
    }

    async fn play(&mut self, stay: bool) -> Result<()> {
        let lab = self.lab;
        let workers = || lab.view.node_names().iter().filter(|name| name.starts_with("worker-")).count();

        println!("\nDeploying 12 pods of one core each. No node has room for them.");
        lab.deploy(&App::new(APP, 1000), 12).await?;
        self.watch("every pod runs", || lab.view.running(APP) == 12).await?;
        let (bought, hosts) = (lab.cloud.journal().bought("worker"), BTreeSet::from_iter(lab.view.hosts(APP)));
        ensure!(bought > 0 && hosts.iter().all(|host| host.starts_with("worker-")), "the pods run on {hosts:?}");

        println!("\nScaling down to 3 pods, which fit on one worker.");
        lab.scale(APP, 3).await?;
        self.watch("one worker is left", || workers() == 1 && lab.view.running(APP) == 3).await?;

        println!("\nScaling down to none.");
        lab.scale(APP, 0).await?;
        self.watch("no worker is left", || workers() == 0).await?;
        lab.audit().await?;
        let removed = lab.cloud.journal().deleted().len();
        println!("\nEbbtide added {bought} nodes and removed {removed}. Each was drained first, and deleted once.");

        if stay { self.stay().await } else { Ok(()) }
    }

    async fn stay(&mut self) -> Result<()> {
        let plane = &self.lab.plane;
        println!("\nThe cluster stays up until Ctrl-C. In another terminal, try:\n");
        println!("  export KUBECONFIG={}", plane.kubeconfig(User::Admin).display());
        println!("  {} scale deployment {APP} --replicas=30\n", plane.kubectl().display());
        loop {
            tokio::time::sleep(NARRATION_PAUSE).await;
            self.ebbtide.ensure_running()?;
            self.narrator.catch_up(self.lab);
        }
    }

    async fn watch(&mut self, what: &str, condition: impl Fn() -> bool) -> Result<()> {
        let narrated = async || {
            tokio::time::sleep(NARRATION_PAUSE).await;
            let holds = condition();
            self.narrator.catch_up(self.lab);
            holds
        };
        self.ebbtide.until(what, narrated).await
    }
}

/// Prints a line for each change in the cloud and the cluster.
struct Narrator {
    start: Instant,
    told_entries: usize,
    /// The last line about each subject.
    told: BTreeMap<String, String>,
}

impl Narrator {
    fn catch_up(&mut self, lab: &Lab) {
        let journal = lab.cloud.journal().0;
        for news in journal[self.told_entries..].iter().filter_map(describe_entry) {
            self.print("cloud", &news);
        }
        self.told_entries = journal.len();

        let hosts = lab.view.hosts(APP);
        for name in lab.view.node_names() {
            let pods = hosts.iter().filter(|host| **host == name).count();
            if let Some(node) = lab.view.node(&name) {
                self.tell(&name, format!("{}, {APP} pods: {pods}", describe_node(&node)));
            }
        }
        for name in self.told.keys().filter(|name| lab.view.is_gone(name)).cloned().collect::<Vec<_>>() {
            self.tell(&name, "gone".into());
        }
        self.tell(APP, format!("{} running, {} without a node", hosts.len(), lab.view.unschedulable(APP)));
    }

    fn tell(&mut self, subject: &str, news: String) {
        if self.told.get(subject) != Some(&news) {
            self.print(subject, &news);
            self.told.insert(subject.into(), news);
        }
    }

    fn print(&self, subject: &str, news: &str) {
        println!("{:6.1} s  {subject:<10} {}", self.start.elapsed().as_secs_f32(), news.escape_debug());
    }
}

fn describe_entry(entry: &Entry) -> Option<String> {
    let Entry::Called(call) = entry else { return None };
    match call.rpc {
        Rpc::IncreaseSize => Some(format!("Ebbtide asks for {} more in group {}", call.delta, call.group.as_ref()?)),
        Rpc::DeleteNodes => Some(format!("Ebbtide deletes {}", call.machines.join(", "))),
        _ => None,
    }
}

fn describe_node(node: &Node) -> String {
    match node.removal_phase() {
        Some(phase) => phase,
        None if !node.is_ready() => "not ready".into(),
        None if node.has_taint(DELETION_CANDIDATE) => "unneeded".into(),
        None => "ready".into(),
    }
}
