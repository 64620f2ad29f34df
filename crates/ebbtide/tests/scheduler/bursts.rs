//! Closing the loop: the real binary buys for a seeded burst, and the real scheduler must use what it bought.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{App, Autoscaler, Lab, PodFacts, until};
use serde_json::{Value, json};

use crate::dice::Dice;
use crate::{EBBTIDE, NO_SHRINKING, seeds};

const ZONES: [&str; 3] = ["zone-a", "zone-b", "zone-c"];
const ZONE: &str = "topology.kubernetes.io/zone";
const HOST: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
/// The app that no group can hold.
const HOPELESS: &str = "hopeless";
/// The scheduler does not always need a spare node. Of this many nodes, one may stay empty.
const NODES_PER_SPARE: usize = 5;

/// One app's part in a burst.
struct Share {
    name: &'static str,
    app: App,
    replicas: usize,
    millis: u32,
    /// What its rules allow on one node, however large.
    most_per_node: u32,
}

/// Two sizes in each zone, a labelled group and a tainted one. Their machines boot until the cloud is healed.
fn groups(dice: &Dice) -> Vec<Group> {
    let group = |name: &str, zone, cores| Group {
        zone,
        cores,
        memory_gib: 4 * cores,
        max: 60,
        boot_time: Duration::MAX,
        ..Group::new(name)
    };
    let mut groups = vec![
        Group { labels: vec![("disk", "ssd")], ..group("ssd", dice.pick(&ZONES), dice.pick(&[4, 8])) },
        Group { taints: vec!["reserved"], ..group("reserved", dice.pick(&ZONES), dice.pick(&[4, 8])) },
    ];
    for zone in ZONES {
        groups.push(group(&format!("small-{zone}"), zone, dice.pick(&[3, 4])));
        groups.push(group(&format!("large-{zone}"), zone, dice.pick(&[6, 8, 16])));
    }
    groups
}

fn shares(dice: &Dice) -> Vec<Share> {
    let of = |app: &str| json!({"matchLabels": {"app": app}});
    let term = |kind: &str, app: &str, key| json!({kind: {REQUIRED: [{"labelSelector": of(app), "topologyKey": key}]}});
    let spread = |app: &str, key, skew: u32| json!([{"labelSelector": of(app), "topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule"}]);
    let mut shares = Vec::new();
    for kind in ["zonal", "plain", "ssd", "reserved", "alone", "zone-spread", "host-spread", "follower"] {
        let millis = dice.pick(&[250, 500, 700, 1000, 1500, 2000]);
        let (app, mut most_per_node) = (App::new(kind, millis), u32::MAX);
        let app = match kind {
            "zonal" => app.selecting(ZONE, dice.pick(&ZONES)),
            _ if dice.percent(25) => continue,
            "ssd" => app.selecting("disk", "ssd"),
            "reserved" => app.selecting("pool", "reserved").tolerating("reserved"),
            "alone" => {
                most_per_node = 1;
                app.spec("affinity", term("podAntiAffinity", kind, HOST))
            }
            "zone-spread" => app.spec("topologySpreadConstraints", spread(kind, ZONE, dice.roll(1..=2))),
            "host-spread" => {
                // The full nodes hold none, so the skew is a limit.
                most_per_node = dice.roll(1..=3);
                app.spec("topologySpreadConstraints", spread(kind, HOST, most_per_node))
            }
            "follower" => app.spec("affinity", term("podAffinity", "zonal", ZONE)),
            _ => app,
        };
        shares.push(Share { name: kind, app, replicas: dice.roll(3..=14) as usize, millis, most_per_node });
    }
    shares
}

/// A full node in each zone, and DaemonSets that outrank the burst. Also returns the CPU that they leave of a new node.
async fn prepare(dice: &Dice) -> Result<(Lab, impl Fn(&Group) -> u32)> {
    let system = ZONES.map(|zone| Group { zone, min: 1, max: 1, ..Group::new(&format!("system-{zone}")) });
    let lab = Lab::start(groups(dice).into_iter().chain(system.clone())).await?;
    let agent_millis = dice.pick(&[100, 250, 500]);
    for group in &system {
        let [node] = lab.cloud.add(&group.name).await?;
        lab.pin(&node, 4000 - agent_millis).await?;
    }
    let critical = |app: App| app.spec("priorityClassName", Value::from("system-node-critical"));
    lab.deploy_daemon(&critical(App::new("agent", agent_millis).tolerating("reserved"))).await?;
    let trimmer_millis = dice.pick(&[500, 1000]);
    lab.deploy_daemon(&critical(App::new("trimmer", trimmer_millis).selecting("disk", "ssd"))).await?;
    until("the agents run", async || lab.view.running("agent") == system.len()).await?;
    Ok((lab, move |group: &Group| {
        group.cores * 1000 - agent_millis - if group.name == "ssd" { trimmer_millis } else { 0 }
    }))
}

#[derive(Clone, Copy, Debug, Default)]
struct Figures {
    pods: usize,
    nodes: usize,
    bursts_with_second_round: usize,
    second_round_nodes: usize,
    second_round_pods: usize,
    empty_nodes: usize,
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.pods += other.pods;
        self.nodes += other.nodes;
        self.bursts_with_second_round += other.bursts_with_second_round;
        self.second_round_nodes += other.second_round_nodes;
        self.second_round_pods += other.second_round_pods;
        self.empty_nodes += other.empty_nodes;
    }
}

#[tokio::test]
async fn the_real_scheduler_fills_what_a_burst_buys() -> Result<()> {
    let (seeds, mut total) = (seeds("EBBTIDE_BURST_SEEDS", 0..4)?, Figures::default());
    for seed in seeds.clone() {
        let figures = burst(seed).await.with_context(|| format!("in the burst of seed {seed}"))?;
        println!("seed {seed}: {figures:?}");
        total += figures;
    }
    println!("{} bursts: {total:?}", seeds.count());
    ensure!(total.empty_nodes <= total.nodes.div_ceil(NODES_PER_SPARE), "too many nodes stayed empty: {total:?}");
    Ok(())
}

async fn burst(seed: u64) -> Result<Figures> {
    let dice = &Dice::new(seed);
    let ((lab, free_millis), shares) = (prepare(dice).await?, shares(dice));
    for share in &shares {
        lab.deploy(&share.app, share.replicas).await?;
    }
    lab.deploy(&App::new(HOPELESS, 500).selecting("pool", "reserved"), 1).await?;
    let is_refused = |share: &Share| lab.view.unschedulable(share.name) == share.replicas;
    until("the burst is refused", async || shares.iter().all(is_refused) && lab.view.unschedulable(HOPELESS) == 1)
        .await?;
    let pods = shares.iter().map(|share| share.replicas).sum();
    let machines = || -> BTreeSet<String> {
        let fleets = lab.cloud.fleets().into_iter().filter(|fleet| fleet.group.min == 0);
        fleets.flat_map(|fleet| fleet.machines).map(|machine| machine.name).collect()
    };

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING, "--v=4"])?;
    ebbtide.until("every pod is promised a node", async || promised(&ebbtide).len() == pods).await?;
    let notices = |name: &str| ebbtide.log().matches(&format!("notice=\"{name}\"")).count();
    let orders_are_taken = async || notices("grew") == notices("growing");
    ebbtide.until("the cloud has taken every order", orders_are_taken).await?;
    let first_round = machines();
    lab.for_scans(2, "one pass bought the whole burst", async || machines() == first_round).await?;
    let (promises, first_triggers) = (promised(&ebbtide), notices("pod_triggered_growth"));
    let (mut bought, mut enough) = (0, 0);
    for fleet in lab.cloud.fleets().iter().filter(|fleet| fleet.group.min == 0) {
        let nodes_of_its_own = |share: &Share| {
            let is_here =
                |(pod, group): &(&String, &String)| **group == fleet.group.name && pod.starts_with(share.name);
            let pods = promises.iter().filter(is_here).count();
            pods.div_ceil((free_millis(&fleet.group) / share.millis).min(share.most_per_node).max(1) as usize)
        };
        bought += fleet.machines.len() * fleet.group.cores as usize;
        enough += shares.iter().map(nodes_of_its_own).sum::<usize>() * fleet.group.cores as usize;
    }
    ensure!(
        bought * 10 <= enough * 13,
        "{bought} cores were bought, where {enough} would do with no two apps on a node"
    );

    lab.cloud.heal()?;
    let settled = async || {
        let has_daemons = |machine: &String| {
            let runs = |daemon| lab.view.hosts(daemon).contains(machine);
            runs("agent") && (runs("trimmer") || !machine.starts_with("ssd"))
        };
        machines().iter().all(has_daemons) && shares.iter().all(|share| lab.view.running(share.name) == share.replicas)
    };
    ebbtide.until("the scheduler has placed every pod", settled).await?;
    // An order may have been on its way as the last pod found a place.
    lab.for_scans(2, "orders go out", async || true).await?;
    ebbtide.until("the cloud has taken every order", orders_are_taken).await?;
    let bought = machines();
    lab.for_scans(2, "nothing more is bought", async || machines() == bought).await?;
    ebbtide.until("the cluster is at rest", settled).await?;
    let pods_on = |node: &String| lab.view.pods(|pod| pod.is_workload() && pod.node() == Some(node)).len();
    let (second_round, left_over) = (&bought - &first_round, notices("pod_triggered_growth") - first_triggers);
    ensure!(second_round.len() <= left_over, "the second round bought {second_round:?} for {left_over} pods");
    ensure!(lab.view.unschedulable(HOPELESS) == 1, "the scheduler placed a pod that we gave up on");
    lab.audit().await?;

    Ok(Figures {
        pods,
        nodes: bought.len(),
        bursts_with_second_round: usize::from(!second_round.is_empty()),
        second_round_nodes: second_round.len(),
        second_round_pods: second_round.iter().map(pods_on).sum(),
        empty_nodes: bought.iter().filter(|node| pods_on(node) == 0).count(),
    })
}

/// Each pod that the log names as a reason for growth, with the group that grew for it.
fn promised(ebbtide: &Autoscaler) -> BTreeMap<String, String> {
    let word_after = |line: &str, start| Some(line.split_once(start)?.1.split(' ').next()?.to_owned());
    let log = ebbtide.log();
    let lines = log.lines().filter(|line| line.contains("pod_triggered_growth"));
    lines.filter_map(|line| word_after(line, "pod=default/").zip(word_after(line, "[{"))).collect()
}
