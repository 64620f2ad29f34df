//! Counts and logs each request of the engine, with its outcome.

use std::time::Duration;

use ebbtide_core::protocol::{
    ApiError, CloudError, CloudRequest, ClusterRequest, Reply, Request, Step, StorageRequest,
};
use metrics::{counter, histogram};

use super::counters::errors;
use super::timings::time;

pub const PROVIDER_DURATION: &str = "ebbtide_provider_call_duration_seconds";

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
                ClusterRequest::ListPods(..) => "listPods",
                ClusterRequest::ListNodes => "listNodes",
                ClusterRequest::ListFlaps => "listFlaps",
                ClusterRequest::Evict { .. } => "evict",
                ClusterRequest::DryRunEviction(_) => "dryRunEviction",
                ClusterRequest::Storage(StorageRequest::Rights { .. }) => "reviewStorageRights",
                ClusterRequest::Storage(StorageRequest::Survey) => "surveyStorage",
                ClusterRequest::Storage(StorageRequest::Update { .. }) => "updateStorageNode",
                ClusterRequest::Storage(StorageRequest::DeleteCopy(_)) => "deleteVolumeCopy",
                ClusterRequest::Storage(StorageRequest::DeleteNode(_)) => "deleteStorageNode",
                ClusterRequest::Reparent { .. } => "surgePod",
                ClusterRequest::RestoreParent(..) => "restorePod",
                ClusterRequest::WriteStatus(_) => "writeStatus",
                ClusterRequest::ReadTemplate(..) => "readTemplate",
                ClusterRequest::ReadControls => "readControls",
                ClusterRequest::ReadLedger => "readLedger",
                ClusterRequest::WriteLedger { .. } => "writeLedger",
            }),
            Request::Cloud(CloudRequest::ListGroups) => Self::LIST_GROUPS,
            Request::Cloud(CloudRequest::ReadGroup(_)) => Self::Provider("readGroup"),
            Request::Cloud(CloudRequest::DescribeGroup { .. }) => Self::Provider("describeGroup"),
            Request::Cloud(CloudRequest::Resize { .. }) => Self::Provider("resize"),
            Request::Cloud(CloudRequest::ListPools) => Self::Provider("listPools"),
            Request::Cloud(CloudRequest::Launch { .. }) => Self::Provider("launch"),
            Request::Cloud(CloudRequest::ReceiveMessages) => Self::Provider("receiveMessages"),
            Request::Cloud(CloudRequest::Acknowledge(_)) => Self::Provider("deleteMessages"),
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
        | Reply::Flaps(Err(error))
        | Reply::Storage(Err(error))
        | Reply::Controls(Err(error))
        | Reply::Template(Err(error))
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
        | Reply::Pools(Err(error))
        | Reply::Launched(Err(error))
        | Reply::Messages(Err(error))
        | Reply::Acknowledged(Err(error))
        | Reply::Step(Err(error)) => Some(match error {
            CloudError::Busy(text) => ("busy", text.clone()),
            CloudError::Refused(text) => ("refused", text.clone()),
            CloudError::Unknown(text) => ("unknown", text.clone()),
        }),
        _ => None,
    }
}

pub fn count(call: Call, reply: &Reply, took: Duration) {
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
    fn a_forbidden_list_of_events_is_no_success() {
        assert_eq!(fault(&Reply::Flaps(Err(ApiError::Forbidden("no".into())))), Some(("forbidden", "no".into())));
    }
}
