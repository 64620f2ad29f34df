//! Ebbtide's feasible nodes against the scheduler's, pod by pod, in seeded clusters.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use ebbtide_core::fit::Misfit;

use crate::ablation::Flips;
use crate::case::{Case, feasible, name};
use crate::generate::{cluster, devices};
use crate::oracle::Oracle;
use crate::seeds;
use crate::shrink::shrink;

const FITS: &str = "(the pod fits)";
const FAILS: &str = "(the scheduler fails on the pod)";
/// In how many of a run's clusters each device rule is taken out in turn, unless some has decided nothing by then.
const ABLATED_CLUSTERS: u64 = 3;

/// Every outcome that a run with claims must reach.
const DEVICE_OUTCOMES: [&str; 8] =
    [FITS, FAILS, "no device", "no device class", "devices elsewhere", "nvidia.com/gpu", "cpu", "taint"];

/// Every outcome that a run must reach.
const OUTCOMES: [&str; 23] = [
    FITS,
    "cordon",
    "taint",
    "node selector or affinity",
    "host port",
    "cpu",
    "memory",
    "pods",
    "ephemeral-storage",
    "hugepages-2Mi",
    "example.com/gpu",
    "disk in use",
    "claim not ready",
    "ReadWriteOncePod",
    "volume affinity",
    "volume zone",
    "no volume",
    "attach limit",
    "own anti-affinity",
    "another pod's anti-affinity",
    "topology label missing",
    "skew",
    "pod affinity",
];

fn outcome(verdict: &Result<(), Misfit>) -> &str {
    let Err(misfit) = verdict else { return FITS };
    match misfit {
        Misfit::Unmodelled(_) => "not modelled",
        Misfit::Cordoned => "cordon",
        Misfit::Taint(_) => "taint",
        Misfit::NodeAffinity(_) => "node selector or affinity",
        Misfit::HostPort(_) => "host port",
        Misfit::Resource(name) => name,
        Misfit::DiskInUse => "disk in use",
        Misfit::ClaimNotReady(_) => "claim not ready",
        Misfit::ClaimInUse(_) => "ReadWriteOncePod",
        Misfit::VolumeAffinity(_) => "volume affinity",
        Misfit::VolumeZone(_) => "volume zone",
        Misfit::NoVolume(_) => "no volume",
        Misfit::AttachLimit(_) => "attach limit",
        Misfit::NoCsiDriver(_) => "no CSI driver",
        Misfit::NodeFeature(_) => "node feature",
        Misfit::DeviceClaimNotReady(_) => "device claim not ready",
        Misfit::NoDeviceClass(_) => "no device class",
        Misfit::DevicesElsewhere(_) => "devices elsewhere",
        Misfit::NoDevice(_) => "no device",
        Misfit::AllocationFails(_) => FAILS,
        Misfit::AntiAffinity(_) => "own anti-affinity",
        Misfit::Repelled(_) => "another pod's anti-affinity",
        Misfit::NoTopologyLabel(_) => "topology label missing",
        Misfit::Skew(_) => "skew",
        Misfit::Affinity(_) => "pod affinity",
        Misfit::Declined => "declined",
    }
}

/// The verdicts on which both sides agree, by the filter that decided.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// Agreement is worth little if the clusters never put a rule to work, or if one answer is nearly always right.
    fn ensure_varied(&self, outcomes: &[&str]) -> Result<()> {
        let idle: Vec<_> = outcomes.iter().filter(|outcome| !self.0.contains_key(**outcome)).collect();
        ensure!(idle.is_empty(), "these never decided a verdict: {idle:?}");
        let fitting = 100 * self.0[FITS] / self.total();
        ensure!((15..85).contains(&fitting), "nearly all verdicts are the same: {fitting}% fit");
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(outcome, count)| writeln!(f, "{count:>9}  {outcome}"))
    }
}

#[tokio::test]
async fn our_feasible_nodes_are_the_real_schedulers() -> Result<()> {
    let seeds = seeds("EBBTIDE_CLUSTER_SEEDS", 0..10)?;
    let (mut oracle, mut tally) = (Oracle::start(false).await?, Tally::default());
    for seed in seeds.clone() {
        compare(&mut oracle, seed, cluster(seed), &mut tally).await.with_context(|| format!("with seed {seed}"))?;
    }
    println!("{} verdicts in {} clusters, and no disagreement:\n{tally}", tally.total(), seeds.count());
    tally.ensure_varied(&OUTCOMES)
}

#[tokio::test]
async fn so_they_are_for_pods_with_device_claims() -> Result<()> {
    let seeds = seeds("EBBTIDE_DEVICE_SEEDS", 0..4)?;
    let (mut oracle, mut tally, mut flips) = (Oracle::start(true).await?, Tally::default(), Flips::default());
    for seed in seeds.clone() {
        let stored = compare(&mut oracle, seed, devices::cluster(seed), &mut tally).await;
        let stored = stored.with_context(|| format!("with seed {seed}"))?;
        if seed - seeds.start < ABLATED_CLUSTERS || flips.ensure_each_rule_decides().is_err() {
            flips.count(&stored)?;
        }
    }
    println!("{} verdicts in {} clusters, and no disagreement:\n{tally}", tally.total(), seeds.count());
    println!("Verdicts of the first clusters that change without a rule:\n{flips}");
    tally.ensure_varied(&DEVICE_OUTCOMES).and(flips.ensure_each_rule_decides())
}

/// Returns the case as the API server stored it.
async fn compare(oracle: &mut Oracle, seed: u64, case: Case, tally: &mut Tally) -> Result<Case> {
    let ruling = oracle.judge(&case).await?;
    for ((probe, ours), theirs) in ruling.stored.probes.iter().zip(ruling.stored.verdicts()?).zip(&ruling.feasible) {
        let unknown = theirs.iter().flatten().find(|node| !ours.contains_key(*node));
        ensure!(unknown.is_none(), "the scheduler knows a node that we do not: {unknown:?}");
        if feasible(&ours) != *theirs {
            let is_disputed = |(node, verdict): &(&String, &Result<(), Misfit>)| {
                outcome(verdict) == FAILS || verdict.is_ok() != theirs.iter().flatten().any(|it| it == *node)
            };
            let (node, verdict) = ours.iter().find(is_disputed).or(ours.first_key_value()).context("no node")?;
            let said = if theirs.is_some() { "does not" } else { "fails" };
            eprintln!(
                "seed {seed}: we say {verdict:?} for {} on {node}, and the scheduler {said}; shrinking",
                name(probe)
            );
            let probes = case.probes.into_iter().filter(|submitted| name(submitted) == name(probe)).collect();
            let fixture = shrink(oracle, Case { probes, ..case }, node).await?;
            let fixture = fixture.context("the two sides disagreed once, and not again")?;
            let path = fixture.save(&format!("seed-{seed}.yaml"))?;
            bail!("the scheduler disagrees, as recorded in {}:\n{}", path.display(), fixture.text());
        }
        // A failure is one verdict, since the scheduler does not say what it made of the other nodes.
        let outcomes = if theirs.is_some() { ours.values().map(outcome).collect() } else { vec![FAILS] };
        outcomes.into_iter().for_each(|outcome| *tally.0.entry(outcome.into()).or_default() += 1);
    }
    println!("seed {seed} agrees: {} verdicts so far", tally.total());
    Ok(ruling.stored)
}
