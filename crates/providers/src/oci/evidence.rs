//! What OCI shows of a delete beyond the pool's listing. An error's status is never evidence.

use ebbtide_core::protocol::{CloudError, Holdup, StepReport};

use super::Oci;
use super::api::{ALL, Call, Versioned, if_allowed};
use super::ocid::Ocid;
use super::pool::{Pool, PoolKind};
use super::removal::Leaver;
use super::wire::{Instance, Life, Status, WorkRequest};
use super::work::this_second;
use crate::Answer;

/// Compute puts this freeform tag on a pool's members.
const POOL_TAG: &str = "oci:compute:instancepool";
/// How far back the delete is sought for a removal that another autoscaler began.
const INHERITED_SECONDS: i64 = 3600;

impl Oci {
    /// `None` proves nothing: the record may have been purged, or the policy may hide it.
    pub(super) async fn instance(&self, id: &Ocid) -> Answer<Option<Versioned<Instance>>> {
        if_allowed(self.api.get(Call::compute("GetInstance", format!("/instances/{id}"))).await)
    }

    pub(super) async fn evidence(&self, leaver: &Leaver) -> Answer<StepReport> {
        let instance = self.instance(&leaver.instance).await?.map(|instance| instance.value);
        let life = instance.as_ref().map(|instance| instance.lifecycle_state);
        let mut report = StepReport { exists: life.map(|life| !life.is_gone()), ..StepReport::default() };
        if life.is_some_and(Life::is_doomed) {
            report.committed = Some(true);
            return Ok(report);
        }

        let pool = self.pool(&leaver.pool).await?;
        let work = self.work_for(leaver, &pool).await?;
        let membership = self.membership(leaver, &pool).await?;
        let is_accepted = leaver.receipt.work_request.is_some()
            || work.as_ref().is_some_and(|work| work.deletes(&leaver.instance))
            || membership.is_some_and(Life::is_doomed);
        let running = work.as_ref().filter(|work| work.status == Status::Unfinished);
        let is_in_doubt = !is_accepted && pool.keeps(&leaver.instance);
        if let Some(work) = running.filter(|_| is_in_doubt) {
            return Err(CloudError::Unknown(format!("work request {} may be its delete, and has not ended", work.id)));
        } else if is_in_doubt && let Some(holdup) = self.hidden_delete(leaver, &pool).await? {
            return Ok(StepReport { holdup: Some(holdup), ..report });
        }

        let is_elsewhere = |it: &Instance| it.tags.freeform(POOL_TAG).is_some_and(|id| id != pool.id.as_str());
        let is_stray = instance.is_some_and(|it| !is_elsewhere(&it)) && !pool.members.contains_key(&leaver.instance);
        let failure = match &work {
            Some(work) => self.failure_of(work, &pool).await,
            None => None,
        };
        report.committed = is_accepted.then_some(true);
        report.holdup = match failure {
            _ if membership == Some(Life::AwaitingEnd) => Some(Holdup::Intended),
            _ if is_stray && running.is_none() => Some(Holdup::Stray),
            Some(fault) => Some(Holdup::Failed(format!("{}: {}", fault.code, fault.message))),
            None => None,
        };
        Ok(report)
    }

    /// Where the policy hides work requests, a node pool's own state is the only sign of a slow or failed delete.
    async fn hidden_delete(&self, leaver: &Leaver, pool: &Pool) -> Answer<Option<Holdup>> {
        let is_at_rest = pool.life == Life::Active || (pool.life != Life::Updating && pool.etag == leaver.receipt.etag);
        if self.config.kind == PoolKind::Instance || is_at_rest || self.visible_work(pool).await?.is_some() {
            return Ok(None);
        }
        let advice = "allow `read cluster-work-requests` to tell";
        match pool.life {
            Life::Updating => Err(CloudError::Unknown(format!("its pool is updating, perhaps to delete it: {advice}"))),
            _ => {
                Ok(Some(Holdup::Failed(format!("its pool is not active, perhaps because the delete failed: {advice}"))))
            }
        }
    }

    /// Whether nothing shows that the machine is going. A pool's listing is the last to show it.
    pub(super) async fn is_staying(&self, leaver: &Leaver) -> Answer<bool> {
        let (pool, id) = (self.pool(&leaver.pool).await?, &leaver.instance);
        let is_going = !pool.keeps(id)
            || pool.gap() < 0
            || self.instance(id).await?.is_some_and(|instance| instance.value.lifecycle_state.is_doomed())
            || match self.config.kind {
                PoolKind::Node => self.recent_work(&pool).await?.iter().any(|work| work.deletes(id)),
                PoolKind::Instance => self.membership(leaver, &pool).await?.is_some_and(Life::is_doomed),
            };
        Ok(!is_going)
    }

    /// The work request that is, or for want of a receipt may be, the machine's delete.
    async fn work_for(&self, leaver: &Leaver, pool: &Pool) -> Answer<Option<WorkRequest>> {
        if let Some(id) = &leaver.receipt.work_request {
            return if_allowed(self.work_request(id).await);
        } else if self.config.kind == PoolKind::Instance && pool.members.contains_key(&leaver.instance) {
            // Compute does not try a failed detach again, and the membership shows one that is under way.
            return Ok(None);
        }
        let mut work = self.recent_work(pool).await?;
        if self.config.kind == PoolKind::Instance {
            // A detach that has yet to terminate the instance must not be taken for one that left it running.
            return Ok(work.into_iter().find(|work| work.status == Status::Unfinished));
        } else if let Some(named) = work.iter().position(|work| work.deletes(&leaver.instance)) {
            return Ok(Some(work.swap_remove(named)));
        }
        let since = leaver.receipt.prepared_at.unwrap_or_else(|| this_second() - INHERITED_SECONDS);
        Ok(work.into_iter().find(|work| work.may_have_marked(&leaver.instance) && work.is_since(since)))
    }

    /// An instance pool lists a member that it is detaching as running.
    async fn membership(&self, Leaver { instance, .. }: &Leaver, pool: &Pool) -> Answer<Option<Life>> {
        if self.config.kind == PoolKind::Node || !pool.members.contains_key(instance) {
            return Ok(None);
        }
        let call = Call::compute("GetInstancePoolInstance", format!("/instancePools/{}/instances/{instance}", pool.id));
        Ok(if_allowed(self.api.get::<Instance>(call).await)?.map(|member| member.value.lifecycle_state))
    }

    /// Whether OKE ever accepted a delete of the node. "No" needs every witness to agree, the work requests among them.
    pub(super) async fn was_ever_deleted(&self, Leaver { pool, instance, .. }: &Leaver) -> Answer<Option<bool>> {
        let life = self.instance(instance).await?.map(|instance| instance.value.lifecycle_state);
        let pool = self.pool(pool).await?;
        let listing = pool.members.get(instance);
        if life.is_some_and(Life::is_doomed) || listing.is_some_and(|listing| listing.life.is_doomed()) {
            return Ok(Some(true));
        }
        let work = self.work_on(&pool, ALL).await?;
        if work.iter().any(|work| work.deletes(instance)) {
            return Ok(Some(true));
        }
        let is_untouched = listing.is_some_and(|listing| listing.life == Life::Active && listing.error.is_none())
            && life.is_none_or(|life| life == Life::Active)
            && pool.life == Life::Active
            && pool.gap() >= 0
            && !work.iter().any(|work| work.may_have_marked(instance));
        Ok(is_untouched.then_some(false))
    }
}
