//! One catalogue of machines, a seeded burst of services and the real scheduler: how soon do all pods run, and at what price?

use std::time::{Duration, Instant};

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{App, Lab};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tokio::time::sleep;

use super::site::{Contender, Site};
use crate::Setup;
use crate::figures::Figures;
use crate::usage::time_until;

const BOOT: Duration = Duration::from_secs(20);
const SERVICES: usize = 24;
/// What a core and a GiB cost an hour.
const RATES: [f64; 2] = [0.03, 0.004];

struct Service {
    app: App,
    name: String,
    replicas: usize,
    /// What all of its pods ask for, in cores and GiB.
    amounts: [f64; 2],
}

fn price([cores, gib]: [f64; 2]) -> f64 {
    cores * RATES[0] + gib * RATES[1]
}

fn price_of(group: &Group) -> f64 {
    price([group.cores.into(), group.memory_gib.into()])
}

/// Five sizes, with 2, 4 or 8 GiB a core, in three zones.
fn catalogue() -> Vec<Group> {
    let types = [2, 4, 8, 16, 32].into_iter().flat_map(|cores| [2, 4, 8].map(|each| (cores, cores * each)));
    let in_zones = types.flat_map(|(cores, memory_gib)| {
        ["zone-a", "zone-b", "zone-c"].map(|zone| {
            let name = format!("c{cores}-m{memory_gib}-{zone}");
            Group { cores, memory_gib, zone, max: 200, boot_time: BOOT, ..Group::new(&name) }
        })
    });
    in_zones.collect()
}

/// A quarter spread over zones, and a sixth keep their replicas apart.
fn services(seed: u64) -> Vec<Service> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let service = |index: usize| {
        let (name, millis) = (format!("service-{index}"), *[100, 200, 400, 500, 1000, 1500, 3000].choose(rng)?);
        let (mib, is_apart) = (millis << rng.random_range(0..=3), index % 6 == 5);
        let requests = json!({"cpu": format!("{millis}m"), "memory": format!("{mib}Mi")});
        let container = json!({"name": "app", "image": "none", "resources": {"requests": requests}});
        let (mut app, own) =
            (App::new(&name, millis).spec("containers", json!([container])), json!({"matchLabels": {"app": name}}));
        if index.is_multiple_of(4) {
            let rule = json!({"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": own});
            app = app.spec("topologySpreadConstraints", json!([rule]));
        } else if is_apart {
            let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": own});
            app = app.spec(
                "affinity",
                json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}),
            );
        }
        let replicas = rng.random_range(2..=if is_apart { 6 } else { 24 });
        let amounts = [f64::from(millis) / 1000.0, f64::from(mib) / 1024.0].map(|each| each * replicas as f64);
        Some(Service { app, name, replicas, amounts })
    };
    (0..SERVICES).filter_map(service).collect()
}

pub async fn market(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let services = services(setup.seed);
    for contender in &setup.contenders {
        let site = Site { lab: Lab::start(catalogue()).await?, nodes: Vec::new() };
        site.lab.plane.workdir().keep(false);
        site.lab
            .deploy_daemon(&App::new("agent", 200).spec("priorityClassName", "system-node-critical".into()))
            .await?;
        let process = site.run(contender, &flags(&site, contender)?.iter().map(String::as_str).collect::<Vec<_>>())?;
        sleep(super::SETTLING).await;
        let began = Instant::now();
        for Service { app, replicas, .. } in &services {
            site.lab.deploy(app, *replicas).await?;
        }
        let all_run = || services.iter().all(|it| site.lab.view.running(&it.name) == it.replicas);
        let deploying = began.elapsed().as_secs_f64();
        let waited = time_until(&process, setup.patience, all_run).await?.number() + deploying;
        let bill: f64 = site.lab.cloud.fleets().iter().map(|it| price_of(&it.group) * f64::from(it.target)).sum();
        figures.add_for(&contender.name, "Until all pods run, s", waited);
        let least: f64 = services.iter().map(|it| price(it.amounts)).sum();
        figures.add_for(&contender.name, "Price then, over that of the pods' requests", bill / least);
    }
    Ok(())
}

/// The lab's cloud gives no prices, so Cluster Autoscaler goes by waste.
fn flags(site: &Site, contender: &Contender) -> Result<Vec<String>> {
    if contender.path.to_string_lossy().contains("cluster-autoscaler") {
        return Ok(Vec::new());
    }
    let rows = String::from_iter(catalogue().iter().map(|group| format!("{},{:.4}\n", group.name, price_of(group))));
    let file = site.lab.plane.workdir().write("prices.csv", format!("group,hourly price\n{rows}"))?;
    Ok(vec!["--expander=price".into(), format!("--price-file={}", file.display())])
}
