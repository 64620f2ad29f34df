//! The engine alone, timed by the CPU that its thread uses.

mod catalogue;
mod claims;
mod world;

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ebbtide_core::model::{Change, Kind, PoolListing};
use ebbtide_core::reason::Keep;
use ebbtide_core::settings::{Expander, Settings};

pub use self::claims::claims;
use self::world::World;
use crate::figures::{Figures, Sample, median};
use crate::objects::{GROUPS, REPLICAS, Shape};
use crate::stencil::Replica;
use crate::usage::time_on_cpu;

/// What each of a node's 30 pods asks of its 16 cores.
const FULL_MILLIS: u32 = 510;
const LOOSE_MILLIS: u32 = 300;
const THIN_MILLIS: u32 = 160;
/// More than a processor caches.
const CACHE_BYTES: usize = 512 << 20;
const MOMENT: Duration = Duration::from_secs(2);
const SCAN: Duration = Duration::from_secs(10);

pub fn plan(nodes: usize, figures: &mut Figures) -> Result<()> {
    let mut world = World::new(nodes, 100, FULL_MILLIS)?;
    world.run_for(MOMENT)?;
    plan_backlog(world, nodes, figures)
}

/// The same backlog in an empty cluster, with a pool in place of the groups.
pub fn pool(nodes: usize, seed: u64, figures: &mut Figures) -> Result<()> {
    let mut settings = Settings { has_node_pools: true, ..Settings::default() };
    settings.grow.expanders = vec![Expander::Price];
    let mut world = World::with(settings, 0, 0, FULL_MILLIS)?;
    world.node_pools = vec![PoolListing { pool: catalogue::pool(seed).into(), ..PoolListing::default() }];
    figures.add("Taking in the catalogue, s of CPU", world.run_for(MOMENT)?);
    plan_backlog(world, nodes, figures)
}

fn plan_backlog(mut world: World, nodes: usize, figures: &mut Figures) -> Result<()> {
    let backlog = nodes * 6;
    (0..backlog).for_each(|index| world.add_pod(Replica::pending(index, nodes, backlog)));
    figures.add("Planning the backlog, s of CPU", world.run_for(MOMENT)?);
    let bought = world.bought;
    figures.add("A full plan while those nodes arrive, s of CPU", world.run_for(SCAN)?);
    ensure!(bought > 0 && world.pods_not_helped == 0, "{} pods were not helped", world.pods_not_helped);
    figures.add("Nodes bought", bought);
    figures.add("Nodes bought by later plans", world.bought - bought);
    Ok(())
}

/// As `plan` does it. A daemon's scan would judge only a part.
fn thin_and_judged_at_once(nodes: usize) -> Result<World> {
    World::with(Settings { plans_at_once: true, ..Settings::default() }, nodes, GROUPS, THIN_MILLIS)
}

pub fn judge(nodes: usize, figures: &mut Figures) -> Result<()> {
    let mut world = thin_and_judged_at_once(nodes)?;
    figures.add("Judging every node, s of CPU", world.run_for(MOMENT)?);
    let count = |wanted: fn(&&Keep) -> bool| world.engine.status().kept.values().filter(wanted).count();
    let (unneeded, needed) =
        (count(|it| matches!(it, Keep::Waiting { .. })), count(|it| matches!(it, Keep::NoRoom(_))));
    ensure!(unneeded + needed == nodes, "the pods of only {} nodes were tried elsewhere", unneeded + needed);
    figures.add("Judging again at the next scan, s of CPU", world.run_for(SCAN)?);
    figures.add("Nodes found unneeded", unneeded);
    Ok(())
}

/// Every node is too well used for scale-down. Loose, any could be emptied; tight, any could give way to one with less
/// memory; uniform, there is no such group, and only several nodes together can be packed into fewer.
pub fn moves(nodes: usize, figures: &mut Figures) -> Result<()> {
    let cases = [("Loose", LOOSE_MILLIS, 40), ("Tight", FULL_MILLIS, 40), ("Uniform", FULL_MILLIS, GROUPS)];
    for (name, cpu_millis, groups) in cases {
        let mut settings = Settings::default();
        (settings.moves.enabled, settings.group_defaults.unneeded_time) = (true, Duration::from_secs(86_400));
        let mut at_once = settings.clone();
        at_once.plans_at_once = true;
        let mut whole = World::with(at_once, nodes, groups, cpu_millis)?;
        whole.run_for(MOMENT)?;
        ensure!(whole.engine.status().nodes_to_search == 0, "one scan did not search every node");
        figures.add(&format!("{name}: a whole search in one scan, as `plan` makes it, s of CPU"), whole.cpu_seconds);
        drop(whole);
        let mut world = World::with(settings, nodes, groups, cpu_millis)?;
        let (mut scans, mut longest) = (0, 0.0);
        while scans == 0 || world.engine.status().nodes_to_search > 0 {
            (scans, longest) = (scans + 1, world.longest_step_in(if scans == 0 { MOMENT } else { SCAN })?.max(longest));
        }
        figures
            .add(&format!("{name}: a whole search with the scans that it is a part of, s of CPU"), world.cpu_seconds);
        figures.add(&format!("{name}: scans"), scans);
        figures.add(&format!("{name}: the longest of them, s of CPU"), longest);
        figures
            .add(&format!("{name}: nodes that some move would replace"), world.engine.status().movable_nodes as usize);
    }
    Ok(())
}

pub fn growth(nodes: usize, figures: &mut Figures) -> Result<()> {
    for ((measure, tenth), (_, whole)) in costs(nodes / 10)?.into_iter().zip(costs(nodes)?) {
        figures.add_growth(measure, [tenth, whole]);
    }
    Ok(())
}

/// In a busy cluster with one node on its way, and then in one whose every node is thin.
fn costs(nodes: usize) -> Result<[(&'static str, f64); 5]> {
    const EVENTS: usize = 20_000;
    let mut world = World::new(nodes, GROUPS, FULL_MILLIS)?;
    world.add_pod(Replica::newcomer(0, nodes, 1, Shape::NEEDS_A_NODE));
    world.run_for(MOMENT)?;
    ensure!(world.bought == 1, "{} nodes were bought for one pod", world.bought);
    let mut passers_by = Vec::new();
    for index in REPLICAS..REPLICAS + EVENTS {
        let replica = Replica::newcomer(index, nodes, REPLICAS, Shape::resident(index / REPLICAS, 20));
        let added = world.decode_pod(Replica { node: Some(index * 7 % nodes), ..replica });
        let Change::Put(key, _) = &added else { continue };
        let removed = Change::Removed(key.clone());
        passers_by.extend([added, removed]);
    }
    let pod_event = one_event(&mut world, Kind::Pod, passers_by)?;
    let (warm, cold) = (usual_plan(&mut world, 0)?, usual_plan(&mut world, CACHE_BYTES)?);
    let heartbeats = (0..EVENTS / 4).map(|index| world.decode_node(index * 7 % nodes)).collect();
    let node_event = one_event(&mut world, Kind::Node, heartbeats)?;
    world = thin_and_judged_at_once(nodes)?;
    Ok([
        ("One pod event, µs of CPU", pod_event * 1e6),
        ("One Node event, µs of CPU", node_event * 1e6),
        ("A full plan, ms of CPU", warm * 1e3),
        ("A full plan with cold caches, ms of CPU", cold * 1e3),
        ("A first plan that tries every node's pods elsewhere, ms of CPU", world.run_for(MOMENT)? * 1e3),
    ])
}

/// Seconds for one of these events, with the step that follows it.
fn one_event(world: &mut World, kind: Kind, events: Vec<Change>) -> Result<f64> {
    let count = events.len() as f64;
    let (seconds, ()) = time_on_cpu(|| {
        for change in events {
            world.observe(kind, change);
            world.engine.step(world.now);
        }
    })?;
    Ok(seconds / count)
}

/// Back to back, the plans of a small cluster run from the processor's caches. A daemon's are a scan interval apart.
fn usual_plan(world: &mut World, bytes_between: usize) -> Result<f64> {
    let mut other_work = vec![0_u8; bytes_between];
    let plan = |_| {
        other_work.iter_mut().for_each(|byte| *byte += 1);
        black_box(&other_work);
        world.run_for(SCAN).map(Sample::from)
    };
    let plans = (0..15).map(plan).collect::<Result<Vec<_>>>()?;
    Ok(median(&plans).context("no plan was made")?.number())
}
