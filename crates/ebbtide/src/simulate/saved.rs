//! `simulate --from`: a scenario from a snapshot, or from kubectl's output.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use ebbtide_core::model::{Change, Object, Price};
use ebbtide_sim::{Original, Scenario};

use crate::flags::{self, Command, Invocation};
use crate::show::Escaped;
use crate::snapshot::{Group, Snapshot};

/// The flags are those of `plan`.
pub fn scenario(flags: &[String], duration: Duration) -> Result<Scenario> {
    let Invocation::Run(options) = flags::parse(Command::Plan, flags)? else {
        bail!("`ebbtide run --help` lists the flags")
    };
    let snapshot = tokio::runtime::Builder::new_current_thread().build()?.block_on(Snapshot::take(&options))?;
    snapshot.warnings.iter().for_each(|warning| eprintln!("warning: {}", Escaped(warning)));
    let mut nodes: HashMap<_, _> = snapshot.nodes().filter_map(|node| Some((node.machine.as_ref()?, node))).collect();
    let groups = snapshot.cloud.groups.iter().map(|group| {
        (
            group.spec(),
            group.template.as_ref(),
            group.members.keys().filter_map(|machine| nodes.remove(machine)).collect(),
        )
    });
    let groups = groups.collect();
    let budgets = snapshot.objects.iter().filter_map(|(_, change)| match change {
        Change::Put(key, Object::Budget(budget)) => Some((key, budget)),
        _ => None,
    });
    let price = |group: &Group| {
        Some((group.id.clone(), group.declared_price.or_else(|| Price::of_machine(group.hourly_price?))?))
    };
    let original = Original {
        at: snapshot.facts.taken_at.0,
        groups,
        prices: snapshot.cloud.groups.iter().filter_map(price).collect(),
        others: snapshot.nodes().filter(|node| node.machine.as_ref().is_none_or(|it| nodes.contains_key(it))).collect(),
        pods: snapshot.pods().collect(),
        budgets: budgets.collect(),
    };
    Scenario::like(&original, options.settings.clone(), duration)
        .map_err(|why| anyhow!("cannot simulate {}: {why}", snapshot.source))
}
