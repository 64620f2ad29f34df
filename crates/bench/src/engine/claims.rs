//! A backlog of pods with device claims.

use anyhow::{Result, ensure};
use ebbtide_core::model::Kind;
use ebbtide_core::settings::Settings;
use ebbtide_lab::devices::{GPU, allocation, asking, claim_for};
use serde_json::{Value, json};

use super::world::World;
use super::{MOMENT, SCAN};
use crate::claims::{Claiming, ENTRY, PENDING_PER_NODE, classes, holder};
use crate::figures::Figures;
use crate::objects::{self, GROUPS, admitted, node_name, stored};

/// The pods that run already ask for next to nothing.
const RESIDENT_MILLIS: u32 = 20;

/// Some nodes are idle and the others have no device left, so some pods are placed and the rest are bought for.
pub fn claims(nodes: usize, figures: &mut Figures) -> Result<()> {
    for (claiming, name) in Claiming::ALL {
        let mut settings = Settings::default();
        settings.shrink.enabled = false;
        let mut world = World::with(settings, nodes, GROUPS, RESIDENT_MILLIS)?;
        classes().into_iter().for_each(|class| _ = put(&mut world, Kind::DeviceClass, "", class));
        put(&mut world, Kind::ReplicaSet, "default", objects::replica_set("holder"));
        let idle = if claiming == Claiming::Instances { nodes / 4 } else { nodes / 2 };
        for at in 0..nodes {
            let node = node_name(&format!("{at:07}"));
            let slice = put(&mut world, Kind::ResourceSlice, "", claiming.slice(&node));
            if at * idle % nodes >= idle {
                hold(&mut world, &node, &slice);
            }
        }
        world.run_for(MOMENT)?;

        let backlog = nodes * PENDING_PER_NODE;
        for index in 0..backlog {
            let pod = put(&mut world, Kind::Pod, "default", admitted(claiming.pending_pod(index)));
            let mut claim = claim_for(&pod, ENTRY, &claiming.spec(index));
            if claiming == Claiming::Named {
                claim["metadata"] = json!({"name": claim["metadata"]["name"]});
            }
            put(&mut world, Kind::ResourceClaim, "default", claim);
        }
        figures.add(&format!("{name}: planning the backlog, s of CPU"), world.run_for(MOMENT)?);
        let (bought, serving) = (world.bought, backlog.div_ceil(claiming.pods_per_node()) - idle);
        figures.add(&format!("{name}: a full plan while those nodes arrive, s of CPU"), world.run_for(SCAN)?);
        ensure!(bought >= serving && world.pods_not_helped == 0, "{bought} nodes were bought where {serving} serve");
        figures.add(&format!("{name}: nodes bought, where {serving} serve"), bought);
        figures.add(&format!("{name}: nodes bought by later plans"), world.bought - bought);
    }
    Ok(())
}

/// Returns the object as it is stored.
fn put(world: &mut World, kind: Kind, namespace: &str, object: Value) -> Value {
    let uid = format!("uid-{}", object["metadata"]["name"].as_str().unwrap_or_default());
    let object = stored(object, namespace, &uid, "1");
    world.observe(kind, world.decode(kind, &object));
    object
}

fn hold(world: &mut World, node: &str, slice: &Value) {
    let devices = Vec::from_iter(slice["spec"]["devices"].as_array().into_iter().flatten());
    let pod = put(world, Kind::Pod, "default", admitted(holder(node)));
    let mut claim = claim_for(&pod, ENTRY, &asking(GPU, devices.len() as u32));
    claim["status"] = json!({"allocation": allocation(slice, devices)});
    put(world, Kind::ResourceClaim, "default", claim);
}
