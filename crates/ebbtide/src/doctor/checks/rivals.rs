//! Who else adds or removes nodes, and who holds our Lease.

use ebbtide_core::model::ObjectKey;

use super::skip;
use crate::doctor::facts::{Facts, Gap, Known, StatusMap};
use crate::doctor::finding::{Code, Findings};
use crate::doctor::scaler::{KARPENTER_LEASE, Make, Scaler};

const KARPENTER: &str = "Karpenter runs too, so a pending pod may get a node from each";
const KARPENTER_FIX: &str = "Give each its own pods, with taints or selectors on its NodePools, or stop it";
const UNSEEN: &str = "An autoscaler runs whose pod is not in this cluster, such as the cloud's own";
const UNSEEN_FIX: &str = "Turn it off for the groups that Ebbtide gets, and select no others";

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    facts.cluster.as_ref().map_err(Gap::clone)?;
    let neighbours = &facts.neighbours;
    let object_gaps = neighbours.object_gaps.iter().filter(|(key, _)| key.name != KARPENTER_LEASE).map(|(_, gap)| gap);
    neighbours.workload_gaps.iter().chain(object_gaps).for_each(|gap| skip(found, gap));
    let scalers = &neighbours.scalers;
    for scaler in
        scalers.iter().filter(|scaler| !scalers.iter().any(|it| it.make == scaler.make && scaler.is_a_pod_of(&it.key)))
    {
        check_workload(facts, scaler, found);
    }
    // Without the pods, any autoscaler would seem to be a cloud's own.
    facts.pod_gap.clone().map_or(Ok(()), Err)?;
    facts.live_status_maps().for_each(|(key, map)| check_status(facts, key, map, found));
    if facts.release.is_some() && !facts.options.leader_elect {
        let text = "The release takes no Lease, so in a rolling update the old pod and the new would both scale";
        found.add(
            Code::NoElection,
            text,
            "Scale it to zero before you change its image, or remove --leader-elect=false",
        );
    }
    Ok(format!("None seen. {}", check_leases(facts, found)))
}

/// Whether it is this installation, or one that gives way to it.
fn takes_turns(facts: &Facts, scaler: &Scaler) -> bool {
    let options = &facts.options;
    let is_examined = facts.release.as_ref().is_some_and(|it| scaler.key == it.key || scaler.is_a_pod_of(&it.key));
    let shares_lease = options.leader_elect && scaler.lease == Some(options.lease());
    let is_unelected_us =
        scaler.make == Make::Ebbtide && !options.leader_elect && scaler.status_map == Some(options.status_map());
    scaler.make.scales_groups() && (is_examined || shares_lease || is_unelected_us)
}

fn check_workload(facts: &Facts, scaler: &Scaler, found: &mut Findings) {
    match scaler.make {
        Make::Upstream if !takes_turns(facts, scaler) => found.about(
            scaler,
            Code::Upstream,
            "Cluster Autoscaler runs without our Lease, so both would act. When it starts, it strips the leaving taint from nodes",
            "See that no group is selected by both, or give Ebbtide its --namespace and --leader-elect-resource-name",
        ),
        Make::Karpenter => found.about(scaler, Code::Karpenter, KARPENTER, KARPENTER_FIX),
        Make::Reaper if facts.options.settings.reap.is_on() => found.about(
            scaler,
            Code::Reaper,
            "A node-reaper runs too, and neither it nor these --reap flags count the other's kills",
            "Suspend its CronJob, or remove the --reap flags",
        ),
        Make::Upstream | Make::Ebbtide | Make::Reaper => {}
    }
}

fn check_status(facts: &Facts, key: &ObjectKey, map: &StatusMap, found: &mut Findings) {
    let options = &facts.options;
    let writers: Vec<_> = upstreams(facts).filter(|it| it.status_map.as_ref() == Some(key)).collect();
    let owner = facts.live_ledger(map).map(|ledger| ledger.owner.to_string());
    let is_ours = match &owner {
        Some(owner) => *owner == options.installation().to_string(),
        None => !writers.is_empty() && writers.iter().all(|writer| takes_turns(facts, writer)),
    };
    if is_ours {
        return;
    }
    if *key == options.status_map() && options.settings.write_ledger && !options.dry_run {
        let text = format!("Another autoscaler writes the ConfigMap {key}, in which Ebbtide would keep its ledger");
        found.add(Code::SameStatus, text, "Give Ebbtide another --status-config-map-name or --namespace");
    } else if writers.is_empty() && owner.is_none() {
        found.about(format_args!("It writes the ConfigMap {key}"), Code::Unseen, UNSEEN, UNSEEN_FIX);
    }
    // To watch another's groups is what a dry run is for.
    let groups = facts.cloud.iter().flat_map(|cloud| &cloud.groups).filter(|_| !options.dry_run);
    for group in groups.filter(|group| map.groups.iter().any(|name| name == group.spec.id.as_str())) {
        let text =
            format!("The autoscaler that writes {key} scales these groups too, so each would undo the other's work");
        found.about(&group.spec.id, Code::SameGroups, text, "Take them from one of the two, or stop the other");
    }
}

/// Ebbtide signs its Lease and its status, so only these can account for one that is not signed.
fn upstreams(facts: &Facts) -> impl Iterator<Item = &Scaler> {
    facts.neighbours.scalers.iter().filter(|scaler| scaler.make == Make::Upstream)
}

/// Says who holds ours.
fn check_leases(facts: &Facts, found: &mut Findings) -> String {
    let (options, scalers) = (&facts.options, &facts.neighbours.scalers);
    let mut summary = if options.leader_elect {
        format!("Nothing holds the Lease {}", options.lease())
    } else {
        "No Lease is taken".into()
    };
    for (key, lease) in facts.live_leases() {
        let (holder, is_seen) = (&lease.holder, upstreams(facts).any(|scaler| scaler.lease.as_ref() == Some(key)));
        let is_ours = options.leader_elect && *key == options.lease();
        if is_ours {
            summary = format!("{holder} holds the Lease {key}");
        }
        if lease.is_ebbtides() {
            continue;
        }
        if key.name == KARPENTER_LEASE {
            if scalers.iter().all(|scaler| scaler.make != Make::Karpenter) {
                found.about(format_args!("{holder} holds the Lease {key}"), Code::Karpenter, KARPENTER, KARPENTER_FIX);
            }
        } else if is_ours && is_seen {
            let text = format!(
                "Cluster Autoscaler leads, as {holder}. Ebbtide shares its Lease {key}, and waits until it stops"
            );
            found.add(Code::LeaseShared, text, "To switch, change its image");
        } else if is_ours && !options.dry_run {
            let text = format!(
                "The Lease {key} is held by {holder}, whose pod is not seen in this cluster, so Ebbtide would never lead"
            );
            found.add(
                Code::LeaseTaken,
                text,
                "Stop that autoscaler, or give Ebbtide another --leader-elect-resource-name",
            );
        } else if !is_seen {
            found.about(format_args!("{holder} holds the Lease {key}"), Code::Unseen, UNSEEN, UNSEEN_FIX);
        }
    }
    summary
}
