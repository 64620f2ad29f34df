//! Work requests: OCI's record of what it was asked to do to a pool, and how that went.

use ebbtide_core::protocol::CloudError;
use jiff::Timestamp;

use super::Oci;
use super::api::{ALL, Call, if_allowed};
use super::ocid::Ocid;
use super::pool::{Pool, PoolKind};
use super::wire::{Fault, Status, WorkRequest};
use crate::Answer;

/// How far back a look at a pool's recent work goes.
const RECENT: usize = 50;

impl WorkRequest {
    pub fn is_cycling(&self) -> bool {
        self.operation_type == "NODEPOOL_CYCLING"
    }

    pub fn may_launch(&self) -> bool {
        self.operation_type == "LaunchInstancesInPool" || self.operation_type.starts_with("NODEPOOL_")
    }

    /// Oracle's times may be lowered to the second.
    pub fn is_since(&self, second: i64) -> bool {
        self.time_accepted.is_none_or(|accepted| accepted.as_second() >= second)
    }

    fn cite(&self, Fault { code, message }: Fault) -> Fault {
        Fault { code, message: format!("{message} (work request {})", self.id) }
    }

    /// What it says that it does to the instance.
    fn action_on(&self, instance: &Ocid) -> Option<&str> {
        let resource = self.resources.iter().find(|resource| resource.identifier == instance.as_str());
        resource.map(|resource| resource.action_type.as_str())
    }

    pub fn deletes(&self, instance: &Ocid) -> bool {
        matches!(self.action_on(instance), Some("DELETED" | "CANCELED_DELETE"))
    }

    /// Whether it may have left the instance marked for deletion. OKE has no operation type for a node's delete, and
    /// does not promise to name the node.
    pub fn may_have_marked(&self, instance: &Ocid) -> bool {
        let names_others = self.resources.iter().any(|resource| Ocid::instance(&resource.identifier).is_ok());
        match self.action_on(instance) {
            _ if self.status == Status::Succeeded => false,
            Some(action) => action != "CREATED",
            None => self.operation_type == "NODEPOOL_UPDATE" && !names_others,
        }
    }
}

/// The present, as work requests are compared with it.
pub(super) fn this_second() -> i64 {
    Timestamp::now().as_second()
}

impl Oci {
    /// At least `enough` of a pool's work requests, newest first.
    pub(super) async fn work_on(&self, pool: &Pool, enough: usize) -> Answer<Vec<WorkRequest>> {
        let call = Call::new(self.config.kind.service(), "ListWorkRequests", "/workRequests")
            .query("compartmentId", &pool.compartment)
            .query("resourceId", &pool.id);
        let listed = match self.config.kind {
            PoolKind::Node => {
                let call = call.query("resourceType", "NODEPOOL");
                self.api.list(call.query("sortBy", "TIME_ACCEPTED").query("sortOrder", "DESC"), enough).await
            }
            // Compute promises no order.
            PoolKind::Instance => self.api.list(call, ALL).await,
        };
        let mut work: Vec<WorkRequest> = listed.map_err(|error| self.with_advice(error))?;
        work.sort_by_key(|work| std::cmp::Reverse(work.time_accepted));
        Ok(work)
    }

    /// `None` if the policy hides it.
    pub(super) async fn visible_work(&self, pool: &Pool) -> Answer<Option<Vec<WorkRequest>>> {
        if_allowed(self.work_on(pool, RECENT).await)
    }

    /// Empty if the policy hides it.
    pub(super) async fn recent_work(&self, pool: &Pool) -> Answer<Vec<WorkRequest>> {
        self.visible_work(pool).await.map(Option::unwrap_or_default)
    }

    pub(super) async fn work_request(&self, id: &Ocid) -> Answer<WorkRequest> {
        let call = Call::new(self.config.kind.service(), "GetWorkRequest", format!("/workRequests/{id}"));
        Ok(self.api.get(call).await?.value)
    }

    /// Why a work request failed, or `None` if it has not.
    pub(super) async fn failure_of(&self, work: &WorkRequest, pool: &Pool) -> Option<Fault> {
        if work.status != Status::Failed {
            return None;
        }
        // That it failed is certain even when the reason cannot be read.
        let unexplained = || Fault { code: "WorkRequestFailed".into(), message: "OCI gives no reason".into() };
        Some(work.cite(self.errors_of(work, pool).await.into_iter().next().unwrap_or_else(unexplained)))
    }

    /// Why a launch will not succeed soon. OCI tries one that lacks capacity for a long time before it lets it fail.
    pub(super) async fn launch_failure(&self, work: &WorkRequest, pool: &Pool) -> Option<Fault> {
        match work.status {
            Status::Unfinished => {
                self.errors_of(work, pool).await.into_iter().find(Fault::is_a_shortage).map(|it| work.cite(it))
            }
            _ => self.failure_of(work, pool).await,
        }
    }

    /// Empty if they cannot be read.
    async fn errors_of(&self, work: &WorkRequest, pool: &Pool) -> Vec<Fault> {
        let path = format!("/workRequests/{}/errors", work.id);
        let errors = match self.config.kind {
            PoolKind::Node => {
                let call = Call::oke("ListWorkRequestErrors", path).query("compartmentId", &pool.compartment);
                self.api.get::<Vec<Fault>>(call).await.map(|errors| errors.value)
            }
            PoolKind::Instance => self.api.list(Call::compute("ListWorkRequestErrors", path), 1).await,
        };
        errors.unwrap_or_default()
    }

    fn with_advice(&self, error: CloudError) -> CloudError {
        let CloudError::Refused(why) = error else { return error };
        let permission = match self.config.kind {
            PoolKind::Node => "read cluster-work-requests",
            PoolKind::Instance => "read instance-pools",
        };
        let why = format!("{why}; allow `{permission}`");
        let loss =
            "OCI's work requests cannot be read, so some failed launches and deletes are noticed only by timeout";
        self.warnings.once("work requests", &format!("{loss}: {why}"));
        CloudError::Refused(why)
    }
}
