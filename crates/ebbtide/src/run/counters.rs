//! Metrics that accumulate: counters and histograms.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use ebbtide_core::model::Text;
use ebbtide_core::notice::{Leaver, Notice};
use ebbtide_core::protocol::{
    ApiError, CloudError, CloudRequest, ClusterRequest, Reply, Request, Step, StorageRequest,
};
use ebbtide_core::reason::Cause;
use metrics::{Counter, counter, histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

const FUNCTION_DURATION: &str = "cluster_autoscaler_function_duration_seconds";
const PROVIDER_DURATION: &str = "ebbtide_provider_call_duration_seconds";
/// Providers make up their own codes for failed launches. Those beyond this many count as `other`.
const MOST_FAILURE_CODES: usize = 20;
const LONGEST_FAILURE_CODE: usize = 64;
/// Histograms keep every sample until they are tidied, whether or not anyone scrapes them.
const TIDYING_PERIOD: Duration = Duration::from_secs(30);

pub fn install() -> Result<PrometheusHandle> {
    let upstream_buckets: Vec<f64> = std::iter::successors(Some(0.01), |bound| Some(bound * 1.5)).take(30).collect();
    let handle = PrometheusBuilder::new()
        .set_buckets_for_metric(Matcher::Full(FUNCTION_DURATION.into()), &upstream_buckets)?
        .set_buckets_for_metric(
            Matcher::Full(PROVIDER_DURATION.into()),
            &[0.01, 0.05, 0.25, 1.0, 2.5, 5.0, 10.0, 30.0],
        )?
        .set_buckets_for_metric(
            Matcher::Full("cluster_autoscaler_aws_request_duration_seconds".into()),
            &[0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 60.0],
        )?
        .install_recorder()?;
    start_at_zero();
    let tidied = handle.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(TIDYING_PERIOD).await;
            tidied.run_upkeep();
        }
    });
    Ok(handle)
}

/// `rate()` misses the first increase of a series that appears only then.
fn start_at_zero() {
    let counters = [scaled_up(), unregistered_removed(), late_deletes()]
        .into_iter()
        .chain(["empty", "underutilized", "unready"].map(scaled_down))
        .chain(["cloudProviderError", "apiCallError", "timeout"].map(failed_scale_ups))
        .chain(["cloudProviderError", "apiCallError"].map(errors))
        .chain(["succeeded", "failed"].map(evicted));
    counters.for_each(|counter| counter.increment(0));
}

/// Upstream's GPU labels are present, and empty as they are there for plain nodes.
fn of_nodes(name: &'static str, reason: Option<&str>) -> Counter {
    let empty = ["gpu_resource_name", "gpu_name", "dra_drivers"].map(|label| (label, String::new()));
    let labels: Vec<_> = reason.map(|reason| ("reason", reason.to_owned())).into_iter().chain(empty).collect();
    counter!(name, &labels)
}

fn scaled_up() -> Counter {
    of_nodes("cluster_autoscaler_scaled_up_nodes_total", None)
}

fn scaled_down(reason: &str) -> Counter {
    of_nodes("cluster_autoscaler_scaled_down_nodes_total", Some(reason))
}

fn failed_scale_ups(reason: &str) -> Counter {
    of_nodes("cluster_autoscaler_failed_scale_ups_total", Some(reason))
}

fn unregistered_removed() -> Counter {
    counter!("cluster_autoscaler_old_unregistered_nodes_removed_count")
}

fn late_deletes() -> Counter {
    counter!("ebbtide_late_deletes_total")
}

fn errors(kind: &'static str) -> Counter {
    counter!("cluster_autoscaler_errors_total", "type" => kind)
}

fn evicted(result: &'static str) -> Counter {
    counter!("cluster_autoscaler_evicted_pods_total", "eviction_result" => result)
}

fn time(function: &'static str, took: Duration) {
    histogram!(FUNCTION_DURATION, "function" => function).record(took);
    histogram!("cluster_autoscaler_function_duration_quantile_seconds", "function" => function).record(took);
}

/// Most turns only take in a change, and would drown those that compare with upstream's loop.
pub fn count_turn(took: Duration, scanned: bool, notices: &[Notice]) {
    if scanned {
        time("main", took);
    }
    if notices.iter().any(|notice| matches!(notice, Notice::Growing { .. })) {
        time("scaleUp", took);
    }
}

#[derive(Default)]
pub struct NoticeCounters {
    failure_codes: BTreeSet<Text>,
}

impl NoticeCounters {
    pub fn count(&mut self, notice: &Notice) {
        match notice {
            Notice::Grew(change) => scaled_up().increment(change.to.saturating_sub(change.from).into()),
            Notice::GrowthFailed { code, .. } => failed_scale_ups(self.bounded(code)).increment(1),
            Notice::Evicted { .. } => evicted("succeeded").increment(1),
            Notice::EvictionFailed { .. } => evicted("failed").increment(1),
            Notice::DeleteAccepted(leaver) => match leaver.cause {
                Cause::Empty => scaled_down("empty").increment(1),
                Cause::Underused => scaled_down("underutilized").increment(1),
                Cause::Unready => scaled_down("unready").increment(1),
                Cause::NeverJoined => unregistered_removed().increment(1),
                Cause::LaunchFailed
                | Cause::FoundTerminating
                | Cause::FoundMarked
                | Cause::UnusedSpare
                | Cause::Reaped(_) => {}
            },
            Notice::Removed(leaver) => finished(leaver, "removed"),
            Notice::Restored { leaver, .. } => finished(leaver, "restored"),
            Notice::LateDelete { .. } => late_deletes().increment(1),
            _ => {}
        }
    }

    fn bounded<'a>(&mut self, code: &'a Text) -> &'a str {
        if self.failure_codes.len() < MOST_FAILURE_CODES && code.len() <= LONGEST_FAILURE_CODE {
            self.failure_codes.insert(code.clone());
        }
        let is_ours = matches!(code.as_str(), "timeout" | "cloudProviderError");
        if is_ours || self.failure_codes.contains(code) { code } else { "other" }
    }
}

fn finished(leaver: &Leaver, outcome: &'static str) {
    counter!("ebbtide_removals_finished_total", "cause" => leaver.cause.name(), "outcome" => outcome).increment(1);
}

/// A request, as metrics and the log name it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Api(&'static str),
    Provider(&'static str),
}

impl Call {
    const LIST_GROUPS: Self = Self::Provider("listGroups");

    pub fn of(request: &Request) -> Self {
        match request {
            Request::Cluster(request) => Self::Api(match request {
                ClusterRequest::UpdateNode { .. } => "updateNode",
                ClusterRequest::DeleteNode(_) => "deleteNode",
                ClusterRequest::ListPods(_) => "listPods",
                ClusterRequest::ListNodes => "listNodes",
                ClusterRequest::ListFlaps => "listFlaps",
                ClusterRequest::Evict { .. } => "evict",
                ClusterRequest::Storage(StorageRequest::Rights { .. }) => "reviewStorageRights",
                ClusterRequest::Storage(StorageRequest::Survey) => "surveyStorage",
                ClusterRequest::Storage(StorageRequest::Update { .. }) => "updateStorageNode",
                ClusterRequest::Storage(StorageRequest::DeleteCopy(_)) => "deleteVolumeCopy",
                ClusterRequest::Storage(StorageRequest::DeleteNode(_)) => "deleteStorageNode",
                ClusterRequest::ReadLedger => "readLedger",
                ClusterRequest::WriteLedger { .. } => "writeLedger",
            }),
            Request::Cloud(CloudRequest::ListGroups) => Self::LIST_GROUPS,
            Request::Cloud(CloudRequest::ReadGroup(_)) => Self::Provider("readGroup"),
            Request::Cloud(CloudRequest::DescribeGroup { .. }) => Self::Provider("describeGroup"),
            Request::Cloud(CloudRequest::Resize { .. }) => Self::Provider("resize"),
            Request::Cloud(CloudRequest::Remove { step, .. }) => Self::Provider(match step {
                Step::Prepare => "prepare",
                Step::Commit => "commit",
                Step::Observe => "observe",
                Step::Finish => "finish",
                Step::Undo => "undo",
                Step::Destroy => "destroy",
                Step::Inquire => "inquire",
            }),
        }
    }
}

/// The kind of error in a reply, and its text.
fn fault(reply: &Reply) -> Option<(&'static str, String)> {
    match reply {
        Reply::Node(Err(error))
        | Reply::Done(Err(error))
        | Reply::Pods(Err(error))
        | Reply::Nodes(Err(error))
        | Reply::Storage(Err(error))
        | Reply::Ledger(Err(error))
        | Reply::LedgerWritten(Err(error)) => Some(match error {
            ApiError::Conflict => ("conflict", error.to_string()),
            ApiError::Forbidden(text) => ("forbidden", text.clone()),
            ApiError::BudgetSpent(text) => ("budgetSpent", text.clone()),
            ApiError::Failed(text) => ("failed", text.clone()),
        }),
        Reply::Groups(Err(error))
        | Reply::Group(Err(error))
        | Reply::Details(Err(error))
        | Reply::Resized(Err(error))
        | Reply::Step(Err(error)) => Some(match error {
            CloudError::Busy(text) => ("busy", text.clone()),
            CloudError::Refused(text) => ("refused", text.clone()),
            CloudError::Unknown(text) => ("unknown", text.clone()),
        }),
        _ => None,
    }
}

pub fn count_call(call: Call, reply: &Reply, took: Duration) {
    let (Call::Api(name) | Call::Provider(name)) = call;
    let (outcome, error) = fault(reply).unzip();
    let outcome = outcome.unwrap_or("ok");
    match error {
        Some(error) => tracing::debug!(call = name, outcome, error, ?took, "a request did not succeed"),
        None => tracing::trace!(call = name, ?took, "a request succeeded"),
    }
    if let Call::Provider(_) = call {
        counter!("ebbtide_provider_calls_total", "call" => name, "outcome" => outcome).increment(1);
        histogram!(PROVIDER_DURATION, "call" => name).record(took);
        errors("cloudProviderError").increment(matches!(outcome, "refused" | "unknown").into());
    } else {
        counter!("ebbtide_api_requests_total", "call" => name, "outcome" => outcome).increment(1);
        errors("apiCallError").increment((outcome == "failed").into());
    }
    if call == Call::LIST_GROUPS {
        time("cloudProviderRefresh", took);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_cannot_add_label_values_without_end() {
        let (mut counters, codes) =
            (NoticeCounters::default(), (0..1000).map(|number| Text::from(format!("E{number}"))));
        let labels: BTreeSet<String> = codes.map(|code| counters.bounded(&code).to_owned()).collect();
        assert_eq!(labels.len(), MOST_FAILURE_CODES + 1);
        assert_eq!((counters.bounded(&"E0".into()), counters.bounded(&"timeout".into())), ("E0", "timeout"));
    }
}
