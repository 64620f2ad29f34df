//! Metrics that show the present. They are built afresh for each scrape, so a group that has gone leaves no series.

use ebbtide_core::model::Timestamp;
use ebbtide_core::reason::{Exempt, Keep, Phase, Tally};
use ebbtide_core::settings::Settings;
use ebbtide_core::status::{GroupStatus, Status};
use metrics::gauge;
use metrics_exporter_prometheus::PrometheusBuilder;

use super::board::Board;
use super::{descriptions, labels};

pub fn render(board: &Board) -> String {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        descriptions::of_gauges();
        let term = board.term();
        gauge!("ebbtide_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
        gauge!("ebbtide_leader").set(u8::from(term.is_some()));
        gauge!("ebbtide_cluster_reachable").set(u8::from(board.cluster_outage().is_none()));
        let Some(term) = term else { return };
        let (status, settings) = (&*term.status, &board.options.settings);
        ours(status, board.clock.now());
        activity(status, settings);
        // Before the first scan the counts are zeros that nobody measured.
        if status.scanned_at.is_some() {
            nodes_and_pods(status);
            limits(status, settings);
            reaping(status);
            reservations(status);
            status.comparison.inspect(|tally| advice(status, tally));
            status.groups.iter().filter(|_| board.options.per_group_metrics).for_each(group);
        }
    });
    recorder.handle().render()
}

fn ours(status: &Status, now: Timestamp) {
    gauge!("ebbtide_provider_reachable").set(u8::from(status.provider_reachable));
    gauge!("ebbtide_unreadable_groups").set(status.groups.iter().filter(|group| group.fault.is_some()).count() as f64);
    gauge!("ebbtide_halted_groups").set(status.groups.iter().filter(|group| group.halted).count() as f64);
    let failing = status.groups.iter().filter(|group| group.delete_failure.is_some());
    gauge!("ebbtide_groups_failing_deletes").set(failing.count() as f64);
    gauge!("ebbtide_paused_groups").set(status.groups.iter().filter(|group| group.paused).count() as f64);
    gauge!("ebbtide_unreadable_objects").set(status.unreadable_objects);
    gauge!("ebbtide_unmodelled_pods").set(status.unmodelled_pods);
    let removals = || status.removals.iter();
    for phase in Phase::ALL {
        gauge!("ebbtide_removals", "phase" => phase.name())
            .set(removals().filter(|removal| removal.phase == phase).count() as f64);
    }
    gauge!("ebbtide_stuck_removals").set(removals().filter(|removal| removal.stuck.is_some()).count() as f64);
    gauge!("ebbtide_oldest_removal_age_seconds")
        .set(removals().map(|removal| now.since(removal.started_at)).max().unwrap_or_default());
    gauge!("cluster_autoscaler_pending_node_deletions").set(status.removals.len() as f64);
}

/// As upstream's, these say when each thing was last considered, not when it last had anything to do.
fn activity(status: &Status, settings: &Settings) {
    let shrinking = status.scanned_at.filter(|_| settings.shrink.enabled);
    for (activity, at) in [
        ("main", status.ticked_at.max(status.scanned_at)),
        ("mainSuccessful", status.scanned_at),
        ("autoscaling", status.scanned_at),
        ("scaleUp", status.scanned_at),
        ("scaleDown", shrinking),
    ] {
        if let Some(at) = at {
            gauge!("cluster_autoscaler_last_activity", "activity" => activity).set(at.unix_seconds() as f64);
        }
    }
}

fn nodes_and_pods(status: &Status) {
    let nodes = &status.nodes;
    for (state, count) in [
        ("ready", nodes.ready),
        ("unready", nodes.unready),
        ("notStarted", nodes.starting),
        ("suspended", nodes.suspended),
        ("unregistered", nodes.unregistered),
        ("longUnregistered", nodes.long_unregistered),
    ] {
        gauge!("cluster_autoscaler_nodes_count", "state" => state).set(count);
    }
    gauge!("cluster_autoscaler_cluster_safe_to_autoscale").set(u8::from(status.healthy));
    gauge!("ebbtide_stopped_pools").set(status.stopped_pools.len() as f64);
    gauge!("ebbtide_drifted_nodes").set(status.rolls.iter().map(|roll| roll.left).sum::<u32>());
    gauge!("ebbtide_stopped_rolls").set(status.rolls.iter().filter(|roll| roll.stopped.is_some()).count() as f64);
    gauge!("ebbtide_interruption_queue_unreadable").set(u8::from(status.queue_error.is_some()));
    gauge!("ebbtide_surged_pods").set(status.surged_pods);
    gauge!("ebbtide_surge_denied").set(u8::from(status.surge_is_denied));
    gauge!("cluster_autoscaler_scale_down_in_cooldown").set(u8::from(status.in_cooldown));
    gauge!("cluster_autoscaler_node_groups_count", "node_group_type" => "autoscaled").set(status.groups.len() as f64);
    gauge!("cluster_autoscaler_node_groups_count", "node_group_type" => "autoprovisioned").set(0);
    gauge!("cluster_autoscaler_unschedulable_pods_count", "type" => "unschedulable").set(status.unschedulable_pods);
    gauge!("cluster_autoscaler_unschedulable_pods_count", "type" => "scheduler_unprocessed").set(status.unjudged_pods);
    gauge!("cluster_autoscaler_unneeded_nodes_count")
        .set(status.groups.iter().map(|group| group.unneeded).sum::<u32>());
    for (kind, count) in &status.taints {
        gauge!("cluster_autoscaler_node_taints_count", "type" => *kind).set(*count);
    }
    // Upstream caps the kinds of pod that it remembers for one controller. Ebbtide has no cap to overflow.
    gauge!("cluster_autoscaler_overflowing_controllers_count").set(0);
    for keep in status.kept.values() {
        gauge!("cluster_autoscaler_unremovable_nodes_count", "reason" => keep.upstream_code().to_string()).increment(1);
    }
}

fn reservations(status: &Status) {
    for reservation in &status.reservations {
        let (kind, state): (&str, &str) = (reservation.kind.into(), reservation.state.into());
        gauge!("ebbtide_reservations", "kind" => kind, "state" => state).increment(1);
        gauge!("ebbtide_reserved_pods", "kind" => kind, "state" => state).increment(reservation.pods);
    }
}

/// Only a dry run has these.
fn advice(status: &Status, tally: &Tally) {
    gauge!("ebbtide_dry_run_nodes_to_add").set(status.groups.iter().map(|group| group.advised).sum::<u32>());
    gauge!("ebbtide_dry_run_nodes_to_remove").set(tally.overdue);
    for (action, score) in [("growth", tally.growth), ("removal", tally.removal)] {
        if score.timed > 0 {
            gauge!("ebbtide_dry_run_mean_lead_seconds", "action" => action)
                .set(score.lead_seconds as f64 / f64::from(score.timed));
        }
    }
}

fn reaping(status: &Status) {
    for scope in ["cluster", "zone", "group", "replacement"] {
        gauge!("ebbtide_reap_brakes", "scope" => scope)
            .set(status.brakes.iter().filter(|brake| brake.name() == scope).count() as f64);
    }
    for (leaver, why) in &status.spared {
        gauge!("ebbtide_spared_nodes", "cause" => leaver.cause.name(), "reason" => spared_for(why)).increment(1);
    }
}

fn spared_for(why: &Keep) -> &'static str {
    match why {
        Keep::Exempt(Exempt::Disabled(_)) | Keep::Annotated => "disabled",
        Keep::Exempt(Exempt::ControlPlane) => "controlPlane",
        Keep::Exempt(Exempt::PodIsReady(_)) => "podIsReady",
        Keep::Exempt(Exempt::OwnNodeIsLast | Exempt::NoSuccessor) => "ownNode",
        Keep::Exempt(Exempt::Braked(_)) => "brake",
        Keep::Exempt(Exempt::GroupUnstable | Exempt::GroupFailing | Exempt::OthersUnready(_))
        | Keep::GroupUnsettled
        | Keep::GroupBusy(_)
        | Keep::Rollout(_) => "unstable",
        Keep::Exempt(Exempt::Unreapable) | Keep::RecentlyRestored | Keep::DeletesFail(_) | Keep::EvictedInVain(..) => {
            "failedBefore"
        }
        Keep::Exempt(Exempt::KillLimit | Exempt::Throttled(_) | Exempt::Sibling(_)) => "turn",
        Keep::Budget(..) => "budget",
        Keep::Blocked(..) | Keep::Exempt(Exempt::HeldBy(..)) => "pod",
        Keep::Storage(_) => "storage",
        Keep::IdentityInDoubt => "identity",
        _ => "other",
    }
}

fn limits(status: &Status, Settings { limits, .. }: &Settings) {
    let of_groups = status.groups.iter().fold(0u32, |sum, group| sum.saturating_add(group.max));
    gauge!("cluster_autoscaler_max_nodes_count").set(limits.max_nodes.map_or(of_groups, |limit| limit.min(of_groups)));
    gauge!("cluster_autoscaler_cluster_cpu_current_cores").set(status.capacity.cpu_millis as f64 / 1000.0);
    gauge!("cluster_autoscaler_cluster_memory_current_bytes").set(status.capacity.memory_bytes as f64);
    for (direction, cpu_millis, memory_bytes) in [
        ("minimum", limits.cpu_millis.start(), limits.memory_bytes.start()),
        ("maximum", limits.cpu_millis.end(), limits.memory_bytes.end()),
    ] {
        gauge!("cluster_autoscaler_cpu_limits_cores", "direction" => direction).set(*cpu_millis as f64 / 1000.0);
        gauge!("cluster_autoscaler_memory_limits_bytes", "direction" => direction).set(*memory_bytes as f64);
    }
}

fn group(group: &GroupStatus) {
    let name = ("node_group", group.id.to_string());
    for (metric, value) in [
        ("cluster_autoscaler_node_group_min_count", group.min),
        ("cluster_autoscaler_node_group_max_count", group.max),
        ("cluster_autoscaler_node_group_target_count", group.target),
        ("cluster_autoscaler_node_group_healthiness", group.healthy.into()),
    ] {
        gauge!(metric, std::slice::from_ref(&name)).set(value);
    }
    let code = group.backoff.as_ref().map_or("", |backoff| labels::failure_reason(&backoff.code));
    let reason = ("reason", code.to_owned());
    gauge!("cluster_autoscaler_node_group_backoff_status", &[name, reason]).set(u8::from(group.backoff.is_some()));
}
