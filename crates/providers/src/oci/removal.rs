//! The one call that dooms a machine, and the second that destroys it if it leaves its pool alive.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ebbtide_core::protocol::{CloudError, Holdup, RemovalTarget, StepReport};
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Oci;
use super::api::{Call, Written, nothing_sent};
use super::ocid::Ocid;
use super::pool::{PoolKind, required};
use super::work::this_second;
use crate::Answer;

pub(super) const MAY_BE_CUT: &str =
    "its pool has more nodes than its size, which an earlier delete of this node may have lowered";

/// What the engine stores between steps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Receipt {
    /// The node pool's version before the last checks, so that a delete fails if the pool has changed since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
    /// In Unix seconds. No earlier work request is this removal's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepared_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_request: Option<Ocid>,
}

impl Receipt {
    fn report(&self) -> StepReport {
        StepReport { state: serde_json::to_string(self).ok(), ..StepReport::default() }
    }
}

/// A removal's target, with its ids checked.
pub(super) struct Leaver {
    pub pool: Ocid,
    pub instance: Ocid,
    pub receipt: Receipt,
    shrinks: bool,
    /// The same for every try of one removal, through restarts.
    retry_token: String,
}

impl Oci {
    pub(super) fn leaver(&self, target: &RemovalTarget) -> Answer<Leaver> {
        let identity = format!("{} {}", target.id, target.machine);
        Ok(Leaver {
            pool: self.pool_id(&target.group)?,
            instance: Ocid::instance(target.machine.as_str()).map_err(CloudError::Refused)?,
            // A kubelet can spoil the copy on its Node. That costs only evidence.
            receipt: target.state.as_deref().and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default(),
            shrinks: target.aftermath.shrinks(),
            retry_token: BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, identity.as_bytes())),
        })
    }

    pub(super) async fn prepare_delete(&self, leaver: &Leaver) -> Answer<StepReport> {
        if self.config.kind == PoolKind::Instance {
            return Ok(StepReport::default());
        }
        let pool = self.pool(&leaver.pool).await.map_err(nothing_sent)?;
        if leaver.shrinks && pool.gap() < 0 {
            let work = self.visible_work(&pool).await.map_err(nothing_sent)?;
            if pool.may_decrement_for(&leaver.instance, work.as_deref()) {
                return Err(CloudError::Busy(MAY_BE_CUT.into()));
            }
        }
        Ok(Receipt { etag: Some(required(pool.etag)?), prepared_at: Some(this_second()), work_request: None }.report())
    }

    async fn etag(&self, node_pool: &Ocid) -> Answer<String> {
        required(self.node_pool(node_pool).await.map_err(nothing_sent)?.etag)
    }

    pub(super) async fn delete(&self, leaver: &Leaver) -> Answer<StepReport> {
        let written = match self.config.kind {
            PoolKind::Node => self.delete_node(leaver).await?,
            PoolKind::Instance => self.detach(leaver).await?,
        };
        match written {
            Written::Accepted(work_request) => Ok(Receipt { work_request, ..leaver.receipt.clone() }.report()),
            // A busy pool and a machine that is going already get the same answer. Only a read tells them apart.
            Written::Conflict(why) => Err(match self.is_staying(leaver).await {
                Ok(true) => CloudError::Busy(why),
                _ => CloudError::Unknown(why),
            }),
        }
    }

    async fn delete_node(&self, Leaver { pool, instance, receipt, shrinks, .. }: &Leaver) -> Answer<Written> {
        let etag = match &receipt.etag {
            Some(etag) => etag.clone(),
            None => self.etag(pool).await?,
        };
        // The node is drained already. OKE's own drain could wait an hour for pods that were meant to stay.
        let call = Call::oke("DeleteNode", format!("/nodePools/{pool}/node/{instance}"))
            .query("isDecrementSize", shrinks)
            .query("overrideEvictionGraceDuration", "PT0M")
            .query("isForceDeletionAfterOverrideGraceDuration", true);
        self.api.write(Method::DELETE, call.if_match(&etag)).await
    }

    async fn detach(&self, Leaver { pool, instance, shrinks, retry_token, .. }: &Leaver) -> Answer<Written> {
        let call = Call::compute("DetachInstancePoolInstance", format!("/instancePools/{pool}/actions/detachInstance"))
            .body(&json!({"instanceId": instance, "isDecrementSize": shrinks, "isAutoTerminate": true}));
        self.api.write(Method::POST, call.retry_token(retry_token)).await
    }

    /// Looks again first: a pool replaces a member that is terminated this way.
    pub(super) async fn terminate_stray(&self, leaver: &Leaver) -> Answer<StepReport> {
        let version = self.instance(&leaver.instance).await.map_err(nothing_sent)?.and_then(|it| it.etag);
        if self.evidence(leaver).await.map_err(nothing_sent)?.holdup != Some(Holdup::Stray) {
            return Err(CloudError::Refused(format!("{} is not running outside every pool", leaver.instance)));
        }
        let call = Call::compute("TerminateInstance", format!("/instances/{}", leaver.instance));
        match self.api.write(Method::DELETE, call.if_match(&required(version)?)).await? {
            Written::Accepted(_) => Ok(StepReport::default()),
            Written::Conflict(why) => Err(CloudError::Busy(why)),
        }
    }
}
