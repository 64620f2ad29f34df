//! Marks that nobody stands behind, told from those of removals that are under way.

use std::collections::BTreeSet;
use std::time::Duration;

use ebbtide_core::model::{MachineState, Moment, Node, OwnerId, RemovalId, Timestamp, marks};
use ebbtide_core::view::RemovalView;

use super::skip;
use crate::doctor::facts::{Facts, Known};
use crate::doctor::finding::{Code, Findings};
use crate::doctor::scaler::{Form, KARPENTER_LEASE, Make};
use crate::show::units::{self, count};

/// With upstream's defaults, a drain and its delays end within 15 minutes.
const LONGEST_REMOVAL: Duration = Duration::from_secs(20 * 60);
const GOVERNOR_STATE: &str = "governor.keikoproj.io/state";
/// The key from Karpenter's v1, and the one before it.
const KARPENTER_TAINTS: [&str; 2] = ["karpenter.sh/disrupted", "karpenter.sh/disruption"];
/// How the owner of a single pass's records begins.
const PASS_OWNER: &str = "reap-node";

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let nodes: Vec<&Node> = facts.hosts()?.into_iter().map(|host| &host.node).collect();
    let removals = recorded_removals(facts, &nodes, found);
    removals.iter().for_each(|(owner, removal)| check_removal(facts, owner, removal, found));
    let recorded: BTreeSet<_> = removals.iter().filter_map(|(_, removal)| Some(&removal.node.as_ref()?.uid)).collect();
    for node in &nodes {
        if !recorded.contains(&node.uid) && node.annotations.get(marks::REMOVAL_RECORD).is_none() {
            check_node(facts, node, found);
        }
    }
    if facts.cloud.is_ok() || ["clusterapi", "mcm", "oci"].contains(&facts.options.cloud_provider.as_str()) {
        check_machines(facts, &removals.iter().map(|(_, removal)| &removal.id).collect(), found)?;
    }
    Ok(format!("None stranded on {}", count(nodes.len(), "node")))
}

/// Ebbtide's removals, from its ledgers and then from the Nodes.
fn recorded_removals(facts: &Facts, nodes: &[&Node], found: &mut Findings) -> Vec<(OwnerId, RemovalView)> {
    let ledgers = facts.neighbours.status_maps.values().filter_map(|map| map.ledger.as_ref());
    let mut removals: Vec<_> = ledgers
        .flat_map(|ledger| ledger.removals.iter().map(|removal| (ledger.owner.clone(), removal.clone())))
        .collect();
    for node in nodes {
        match node.annotations.get(marks::REMOVAL_RECORD).map(|text| RemovalView::from_record(&node.reference(), text)) {
            Some(Ok((_, removal))) if removals.iter().any(|(_, known)| known.node == removal.node) => {}
            Some(Ok(record)) => removals.push(record),
            Some(Err(why)) => found.about(
                format_args!("{}: {why}", node.name),
                Code::UnreadableRecord,
                format_args!("These nodes have an annotation {} that cannot be used", marks::REMOVAL_RECORD),
                "If a later Ebbtide wrote it, run that one's `release`; otherwise look the machine up, and remove the annotation",
            ),
            None => {}
        }
    }
    removals
}

fn check_removal(facts: &Facts, owner: &OwnerId, removal: &RemovalView, found: &mut Findings) {
    let name = removal.node.as_ref().map_or(removal.machine.as_str(), |node| node.name.as_str());
    let phase = format!("{:?}", removal.phase).to_lowercase();
    let subject =
        format!("{name}: {phase}, begun {} ago by {owner}", units::age(removal.started_at, Moment(facts.now)));
    let unread = facts.neighbours.object_gaps.iter().find(|(key, _)| key.to_string() == owner.as_str());
    match (is_led(facts, owner, removal.started_at.0), &removal.stuck, unread) {
        (true, None, _) => under_way(subject, found),
        (true, Some(stuck), _) => {
            let fix = stuck.remedy.as_deref().unwrap_or("Run `ebbtide status`");
            found.about(format_args!("{subject}: {}", stuck.text), Code::RemovalStuck, "These removals are stuck", fix);
        }
        (false, _, Some((_, gap))) => skip(found, gap),
        (false, ..) => found.about(
            subject,
            Code::RemovalUnled,
            "Ebbtide began these removals, and none of its processes is left to end them",
            "Start that installation again, or run `ebbtide release` with its flags. Do not lift the taints: a machine may be doomed",
        ),
    }
}

fn is_led(facts: &Facts, owner: &OwnerId, started_at: Timestamp) -> bool {
    if owner.as_str().starts_with(PASS_OWNER) {
        return is_reaping(facts) || facts.now.since(started_at) < LONGEST_REMOVAL;
    }
    match facts.live_leases().find(|(key, _)| key.to_string() == owner.as_str()) {
        Some((_, lease)) => lease.is_ebbtides(),
        None => facts.live_status_maps().filter_map(|(_, map)| facts.live_ledger(map)).any(|it| it.owner == *owner),
    }
}

fn is_reaping(facts: &Facts) -> bool {
    facts.neighbours.scalers.iter().any(|scaler| scaler.make == Make::Reaper && scaler.form == Form::Pod)
}

fn under_way(subject: String, found: &mut Findings) {
    found.about(
        subject,
        Code::RemovalUnderWay,
        "These are being removed now",
        "None is needed; leave their marks alone",
    );
}

/// The marks on a Node that has no record of ours.
fn check_node(facts: &Facts, node: &Node, found: &mut Findings) {
    let state = facts.cloud.as_ref().ok().and_then(|cloud| cloud.state_of(node));
    // Upstream's taints hold the time at which they were set.
    let age = |key: &str| {
        let seconds = node.taints.iter().find(|taint| taint.key == key)?.value.parse().ok()?;
        Some(facts.now.since(Timestamp::from_unix_seconds(seconds)))
    };
    let is_young = |key: &str| age(key).is_some_and(|age| age < LONGEST_REMOVAL);
    let with_age =
        |key: &str| age(key).map_or(node.name.to_string(), |age| format!("{}, for {}", node.name, units::span(age)));
    let mut judge = |key: &str, is_tended: bool, code: Code, text: &str, fix: &str| {
        if is_tended || state == Some(&MachineState::Deleting) {
            under_way(format!("{}: {key}", node.name), found);
        } else {
            found.about(with_age(key), code, text, fix);
        }
    };
    let tainted = |key: &str, why: &str| format!("These nodes take no pods: they have the taint {key}, {why}");
    let by_hand =
        |key: &str| format!("If the cloud shows the machine alive, `kubectl taint node NAME {key}-`, and uncordon it");
    if node.has_taint(marks::TERMINATING_TAINT) {
        let key = marks::TERMINATING_TAINT;
        judge(key, false, Code::TerminatingTaint, &tainted(key, "and no record of its removal"), &by_hand(key));
    } else if node.has_taint(marks::LEAVING_TAINT) {
        let key = marks::LEAVING_TAINT;
        let lifted = "Ebbtide lifts it when it leads, once reads show no delete. Then uncordon each, unless a person cordoned it";
        let fix = match (state, facts.cloud.as_ref().is_ok_and(|cloud| cloud.is_whole())) {
            (Some(_), _) => lifted.into(),
            (None, true) => by_hand(key),
            (None, false) => format!("Ebbtide lifts it from its own nodes when it leads. For others: {}", by_hand(key)),
        };
        judge(key, is_young(key), Code::LeavingTaint, &tainted(key, "for longer than a removal takes"), &fix);
    }
    if let Some(key) = facts.capabilities.predecessor_taint.filter(|key| node.has_taint(key)) {
        let fix = format!("Ebbtide lifts it from its own nodes if the cloud shows no delete. {}", by_hand(key));
        judge(key, is_young(key), Code::ProviderTaint, &tainted(key, "which upstream never lifts"), &fix);
    }
    if let Some(key) = KARPENTER_TAINTS.into_iter().find(|key| node.has_taint(key)) {
        let runs = facts.neighbours.scalers.iter().any(|scaler| scaler.make == Make::Karpenter)
            || facts.live_leases().any(|(lease, _)| lease.name == KARPENTER_LEASE);
        let fix = format!("Start Karpenter again, so that it ends what it began. {}", by_hand(key));
        judge(key, runs, Code::KarpenterTaint, &tainted(key, "and Karpenter is not seen to run"), &fix);
    }
    if node.annotations.get(GOVERNOR_STATE).is_some() {
        let text =
            format!("These nodes have the annotation {GOVERNOR_STATE}, from a reap that governor did not finish");
        let fix = format!("If the machine is to stay, `kubectl annotate node NAME {GOVERNOR_STATE}-`, and uncordon it");
        judge(GOVERNOR_STATE, is_reaping(facts), Code::GovernorState, &text, &fix);
    }
    let key = marks::CANDIDATE_TAINT;
    if node.has_taint(key) && !node.has_taint(marks::LEAVING_TAINT) && !is_young(key) && !is_anyone_scaling(facts) {
        let text =
            format!("The scheduler avoids these nodes: they have the taint {key}, and no autoscaler is seen to run");
        let fix = format!("Ebbtide takes it over on its own nodes. On others, `kubectl taint node NAME {key}-`");
        found.about(with_age(key), Code::CandidateTaint, text, fix);
    }
}

fn is_anyone_scaling(facts: &Facts) -> bool {
    facts.neighbours.scalers.iter().any(|scaler| scaler.make.scales_groups() && scaler.form == Form::Pod)
        || facts.live_leases().any(|(key, _)| key.name != KARPENTER_LEASE)
        || facts.live_status_maps().next().is_some()
}

fn check_machines(facts: &Facts, recorded: &BTreeSet<&RemovalId>, found: &mut Findings) -> Known<()> {
    for (spec, reading) in facts.groups()?.readings() {
        for (machine, _) in reading.marked.iter().filter(|(_, removal)| !recorded.contains(removal)) {
            found.about(
                format_args!("{machine} in {}", spec.id),
                Code::MachineMark,
                "These Machines keep Ebbtide's mark from a removal that has no record, so a lower size would take them first",
                "Run Ebbtide, or `ebbtide release`, with these flags; either withdraws it",
            );
        }
        // Another's mark on a Machine shows as the reason why its siblings stay.
        for why in reading.kept.values().collect::<BTreeSet<_>>() {
            let kept = reading.kept.values().filter(|its| *its == why).count();
            found.about(
                format_args!("{}, {}: {why}", spec.id, count(kept, "machine")),
                Code::MachineKept,
                "The provider will not remove these machines",
                "Remove the mark or end the pause that is named, unless it is meant; a deletion under way ends by itself",
            );
        }
    }
    Ok(())
}
