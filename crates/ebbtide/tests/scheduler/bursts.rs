//! Closing the loop: the real binary buys for a seeded burst, and the real scheduler must use what it bought.

use std::collections::BTreeSet;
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

/// Named apps, each with its number of replicas.
fn apps(dice: &Dice) -> Vec<(String, App, usize)> {
    let of = |app: &str| json!({"matchLabels": {"app": app}});
    let term = |kind: &str, app: &str, key| json!({kind: {REQUIRED: [{"labelSelector": of(app), "topologyKey": key}]}});
    let spread = |app: &str, key, skew: u32| json!([{"labelSelector": of(app), "topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule"}]);
    let mut apps = Vec::new();
    for kind in ["zonal", "plain", "ssd", "reserved", "alone", "zone-spread", "host-spread", "follower"] {
        let app = App::new(kind, dice.pick(&[250, 500, 700, 1000, 1500, 2000]));
        let app = match kind {
            "zonal" => app.selecting(ZONE, dice.pick(&ZONES)),
            _ if dice.percent(25) => continue,
            "ssd" => app.selecting("disk", "ssd"),
            "reserved" => app.selecting("pool", "reserved").tolerating("reserved"),
            "alone" => app.spec("affinity", term("podAntiAffinity", kind, HOST)),
            "zone-spread" => app.spec("topologySpreadConstraints", spread(kind, ZONE, dice.roll(1..=2))),
            "host-spread" => app.spec("topologySpreadConstraints", spread(kind, HOST, dice.roll(1..=3))),
            "follower" => app.spec("affinity", term("podAffinity", "zonal", ZONE)),
            _ => app,
        };
        apps.push((kind.to_owned(), app, dice.roll(3..=14) as usize));
    }
    apps.push((HOPELESS.into(), App::new(HOPELESS, 500).selecting("pool", "reserved"), 1));
    apps
}

/// A full node in each zone, and DaemonSets that outrank the burst.
async fn prepare(dice: &Dice) -> Result<Lab> {
    let system = ZONES.map(|zone| Group { zone, min: 1, max: 1, ..Group::new(&format!("system-{zone}")) });
    let lab = Lab::start(groups(dice).into_iter().chain(system.clone())).await?;
    let agent_millis = dice.pick(&[100, 250, 500]);
    for group in &system {
        let [node] = lab.cloud.add(&group.name).await?;
        lab.pin(&node, 4000 - agent_millis).await?;
    }
    let critical = |app: App| app.spec("priorityClassName", Value::from("system-node-critical"));
    lab.deploy_daemon(&critical(App::new("agent", agent_millis).tolerating("reserved"))).await?;
    lab.deploy_daemon(&critical(App::new("trimmer", dice.pick(&[500, 1000])).selecting("disk", "ssd"))).await?;
    until("the agents run", async || lab.view.running("agent") == system.len()).await?;
    Ok(lab)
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
    Ok(())
}

async fn burst(seed: u64) -> Result<Figures> {
    let dice = &Dice::new(seed);
    let (lab, apps) = (prepare(dice).await?, apps(dice));
    for (_, app, replicas) in &apps {
        lab.deploy(app, *replicas).await?;
    }
    until("the burst is refused", async || apps.iter().all(|(app, _, n)| lab.view.unschedulable(app) == *n)).await?;
    let helpable: Vec<_> = apps.iter().filter(|(app, ..)| app != HOPELESS).collect();
    let pods = helpable.iter().map(|(.., replicas)| replicas).sum();
    let machines = || -> BTreeSet<String> {
        let fleets = lab.cloud.fleets().into_iter().filter(|fleet| fleet.group.min == 0);
        fleets.flat_map(|fleet| fleet.machines).map(|machine| machine.name).collect()
    };

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING, "--v=4"])?;
    ebbtide.until("every pod is promised a node", async || promised(&ebbtide) == pods).await?;
    let notices = |name: &str| ebbtide.log().matches(&format!("notice=\"{name}\"")).count();
    ebbtide.until("the cloud has taken every order", async || notices("grew") == notices("growing")).await?;
    let first_round = machines();
    lab.for_scans(2, "one pass bought the whole burst", async || machines() == first_round).await?;

    lab.cloud.heal()?;
    let settled = async || {
        let joined = machines().iter().all(|machine| lab.view.hosts("agent").contains(machine));
        joined && helpable.iter().all(|(app, _, replicas)| lab.view.running(app) == *replicas)
    };
    ebbtide.until("the scheduler has placed every pod", settled).await?;
    let bought = machines();
    lab.for_scans(2, "nothing more is bought", async || machines() == bought).await?;
    ebbtide.until("the cluster is at rest", settled).await?;
    let pods_on = |node: &String| lab.view.pods(|pod| pod.is_workload() && pod.node() == Some(node)).len();
    let empty: Vec<_> = bought.iter().filter(|node| pods_on(node) == 0).collect();
    let second_round = &bought - &first_round;
    let displaced = second_round.iter().map(pods_on).sum();
    // The scheduler may give one pod's planned place to another, whose own node is then spare. Nothing else excuses one.
    ensure!(empty.len() <= displaced, "{empty:?} stayed empty; the first round bought {first_round:?}");
    ensure!(empty.iter().all(|node| first_round.contains(*node)), "the second round bought some of {empty:?}");
    ensure!(lab.view.unschedulable(HOPELESS) == 1, "the scheduler placed a pod that we gave up on");
    lab.audit().await?;

    Ok(Figures {
        pods,
        nodes: bought.len(),
        bursts_with_second_round: usize::from(!second_round.is_empty()),
        second_round_nodes: second_round.len(),
        second_round_pods: displaced,
        empty_nodes: empty.len(),
    })
}

/// How many pods the log names as reasons for growth.
fn promised(ebbtide: &Autoscaler) -> usize {
    let log = ebbtide.log();
    let lines = log.lines().filter(|line| line.contains("pod_triggered_growth"));
    lines.filter_map(|line| line.split(' ').find(|word| word.starts_with("pod="))).collect::<BTreeSet<_>>().len()
}
