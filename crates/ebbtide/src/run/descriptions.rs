//! The `# HELP` line of each metric.

use metrics::{describe_counter, describe_gauge, describe_histogram};

#[rustfmt::skip]
const COUNTERS: &[(&str, &str)] = &[
    ("cluster_autoscaler_errors_total", "Calls that failed, by the kind of error."),
    ("cluster_autoscaler_evicted_pods_total", "Evictions that were accepted, or given up."),
    ("cluster_autoscaler_failed_gpu_scale_ups_total", "Backoffs of GPU groups that failed to grow."),
    ("cluster_autoscaler_failed_node_creations_total", "Machines that were refused, failed or never came."),
    ("cluster_autoscaler_failed_scale_ups_total", "Backoffs of groups that failed to grow."),
    ("cluster_autoscaler_gce_request_count", "Calls to Google Cloud."),
    ("cluster_autoscaler_old_unregistered_nodes_removed_count", "Machines deleted since they never joined."),
    ("cluster_autoscaler_scaled_down_gpu_nodes_total", "Unneeded GPU nodes whose delete was accepted."),
    ("cluster_autoscaler_scaled_down_nodes_total", "Unneeded nodes whose delete was accepted."),
    ("cluster_autoscaler_scaled_up_gpu_nodes_total", "GPU nodes that the cloud agreed to add."),
    ("cluster_autoscaler_scaled_up_nodes_total", "Nodes that the cloud agreed to add."),
    ("cluster_autoscaler_skipped_scale_events_count", "Groups held back by a limit of the cluster, summed over scans."),
    ("ebbtide_api_requests_total", "The engine's requests to the API server."),
    ("ebbtide_dry_run_findings_total", "Comparisons with the autoscaler in charge."),
    ("ebbtide_interruptions_total", "Nodes of which the cloud has given word, by its kind."),
    ("ebbtide_surges_total", "Surges that began, and those that were undone."),
    ("ebbtide_late_deletes_total", "Deletes that landed after they were given up."),
    ("ebbtide_moves_finished_total", "Moves to cheaper nodes that were made, or undone."),
    ("ebbtide_provider_calls_total", "The engine's calls to the provider."),
    ("ebbtide_removals_finished_total", "Removals that ended, with the machine removed or its node restored."),
];

#[rustfmt::skip]
const DISTRIBUTIONS: &[(&str, &str)] = &[
    ("cluster_autoscaler_aws_request_duration_seconds", "Time taken by calls to AWS."),
    ("cluster_autoscaler_function_duration_quantile_seconds", "Time taken by each stage of a plan, in the last hour."),
    ("cluster_autoscaler_function_duration_seconds", "Time taken by each stage of a plan."),
    ("ebbtide_pending_to_request_seconds", "Time from the first sight of a pending pod to the request for its node."),
    ("ebbtide_provider_call_duration_seconds", "Time taken by the engine's calls to the provider."),
];

#[rustfmt::skip]
const GAUGES: &[(&str, &str)] = &[
    ("cluster_autoscaler_cluster_cpu_current_cores", "Cores of the nodes that are not leaving."),
    ("cluster_autoscaler_cluster_memory_current_bytes", "Memory of the nodes that are not leaving."),
    ("cluster_autoscaler_cluster_safe_to_autoscale", "1 unless so many nodes are unready that scaling has stopped."),
    ("cluster_autoscaler_cpu_limits_cores", "The bounds of --cores-total."),
    ("cluster_autoscaler_last_activity", "When each activity was last considered, in Unix seconds."),
    ("cluster_autoscaler_max_nodes_count", "The sum of the groups' maximums, or --max-nodes-total if that is lower."),
    ("cluster_autoscaler_memory_limits_bytes", "The bounds of --memory-total."),
    ("cluster_autoscaler_node_group_backoff_status", "1 while the group is passed over after failing to grow."),
    ("cluster_autoscaler_node_group_healthiness", "1 unless too many of the group's nodes are unready."),
    ("cluster_autoscaler_node_group_max_count", "The group's maximum size."),
    ("cluster_autoscaler_node_group_min_count", "The group's minimum size."),
    ("cluster_autoscaler_node_group_target_count", "The size that the cloud has for the group."),
    ("cluster_autoscaler_node_groups_count", "Selected groups."),
    ("cluster_autoscaler_node_taints_count", "Taints on nodes, by kind."),
    ("cluster_autoscaler_nodes_count", "Nodes, and machines that have none, by state."),
    ("cluster_autoscaler_overflowing_controllers_count", "Always 0, since a controller may have any kinds of pod."),
    ("cluster_autoscaler_pending_node_deletions", "Removals under way."),
    ("cluster_autoscaler_scale_down_in_cooldown", "1 while shrinking waits after growth or a delete."),
    ("cluster_autoscaler_unneeded_nodes_count", "Nodes that the cluster could do without."),
    ("cluster_autoscaler_unremovable_nodes_count", "Nodes that stay, by Cluster Autoscaler's number for the reason."),
    ("cluster_autoscaler_unschedulable_pods_count", "Pods that wait for a node."),
    ("ebbtide_build_info", "Always 1, with the version as a label."),
    ("ebbtide_cluster_reachable", "1 while the API server answers and the watches are current."),
    ("ebbtide_dry_run_mean_lead_seconds", "Mean time by which the dry run was ahead of the autoscaler in charge."),
    ("ebbtide_dry_run_nodes_to_add", "Nodes that the dry run would add now."),
    ("ebbtide_dry_run_nodes_to_remove", "Nodes that the dry run would have removed by now."),
    ("ebbtide_groups_failing_deletes", "Groups whose deletes have lately failed, so that their drains wait."),
    ("ebbtide_halted_groups", "Groups that no longer shrink, since a removal hit the wrong machine."),
    ("ebbtide_leader", "1 while this process leads."),
    ("ebbtide_oldest_removal_age_seconds", "Age of the oldest removal under way, or 0."),
    ("ebbtide_paused_groups", "Groups that a person has paused."),
    ("ebbtide_provider_reachable", "1 if the last listing of groups succeeded."),
    ("ebbtide_stopped_pools", "Node pools that launch nothing, because of a mistake or a field that is not honoured."),
    ("ebbtide_drifted_nodes", "Nodes that are not what their pool or group would launch now."),
    ("ebbtide_reservations", "Requests, buffers and other claims to room ahead of pods, by whether they have it."),
    ("ebbtide_reserved_pods", "The pods that those reservations ask room for."),
    ("ebbtide_stopped_rolls", "Rolls whose canary has failed."),
    ("ebbtide_interruption_queue_unreadable", "1 while --interruption-queue cannot be read."),
    ("ebbtide_surged_pods", "Pods that a surge has taken from their ReplicaSets."),
    ("ebbtide_surge_denied", "1 while the role keeps --surge from working, in some namespace or in all."),
    ("ebbtide_reap_brakes", "Mass failures that have stopped reaping."),
    ("ebbtide_removals", "Removals under way, by phase."),
    ("ebbtide_spared_nodes", "Nodes and machines that fit a class of the reaper and stay."),
    ("ebbtide_stuck_removals", "Removals that cannot be settled, and need a person."),
    ("ebbtide_unmodelled_pods", "Pods that depend on a scheduling rule which is not modelled."),
    ("ebbtide_unreadable_groups", "Groups that cannot be read."),
    ("ebbtide_unreadable_objects", "Objects that cannot be decoded."),
];

/// For the recorder that lasts as long as the process.
pub fn of_totals() {
    COUNTERS.iter().for_each(|&(name, text)| describe_counter!(name, text));
    DISTRIBUTIONS.iter().for_each(|&(name, text)| describe_histogram!(name, text));
}

/// For the recorder of one scrape.
pub fn of_gauges() {
    GAUGES.iter().for_each(|&(name, text)| describe_gauge!(name, text));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_metrics_that_the_sources_name_are_those_described() {
        let sources = [
            include_str!("calls.rs"),
            include_str!("counters.rs"),
            include_str!("gauges.rs"),
            include_str!("timings.rs"),
            include_str!("waits.rs"),
            include_str!("../../../providers/src/gce/api.rs"),
        ];
        let is_metric = |text: &&str| {
            let name = text.strip_prefix("ebbtide_").or(text.strip_prefix("cluster_autoscaler_"));
            name.is_some_and(|name| !name.is_empty())
        };
        let named: BTreeSet<_> = sources.iter().flat_map(|source| source.split('"')).filter(is_metric).collect();
        assert_eq!(named, [COUNTERS, DISTRIBUTIONS, GAUGES].concat().into_iter().map(|(name, _)| name).collect());
    }
}
