//! Oracle Cloud Infrastructure: OKE node pools, or Compute instance pools.

mod api;
mod auth;
mod capacity;
mod config;
mod discovery;
mod endpoints;
mod evidence;
mod ocid;
mod pool;
mod region;
mod removal;
mod template;
mod wire;
mod work;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use ebbtide_core::model::{Capabilities, GroupDetails, GroupId, GroupList, GroupOptions, GroupReading, MachineId};
use ebbtide_core::protocol::{RemovalTarget, StepReport};

use self::api::Api;
use self::auth::Credentials;
use self::config::Config;
use self::discovery::Found;
use self::endpoints::Endpoints;
use self::ocid::Ocid;
use self::pool::PoolKind;
use self::template::Catalogue;
use crate::shared::{CALL_DEADLINE, Stragglers, Warnings, Web};
use crate::{Answer, Provider, Setup, SetupError};

/// Upstream sets this after any answer to a node's delete that it takes for success.
const TERMINATION_TAINT: &str = "ignore-taint.cluster-autoscaler.kubernetes.io/oke-impending-node-termination";

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let config = Config::read(setup)?;
    let (web, endpoints) =
        (Web::trusting(setup, "OCI_DEFAULT_CERTS_PATH")?, Endpoints::new(&setup.env, &config.sample)?);
    let credentials = Credentials::new(setup, &config.file, &endpoints, &web)?;
    Ok(Arc::new(Oci {
        api: Api::new(web, endpoints, credentials),
        config,
        found: Mutex::default(),
        slow_searches: Stragglers::default(),
        increased_at: Mutex::default(),
        catalogue: Catalogue::default(),
        warnings: Warnings::default(),
    }))
}

struct Oci {
    api: Api,
    config: Config,
    /// By the search's place among the flags.
    found: Mutex<BTreeMap<usize, Found>>,
    slow_searches: Stragglers,
    /// When each pool's size was last raised, in Unix seconds.
    increased_at: Mutex<BTreeMap<Ocid, i64>>,
    catalogue: Catalogue,
    warnings: Warnings,
}

#[async_trait]
impl Provider for Oci {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            lists_states: true,
            lists_all: true,
            ids_are_unique: true,
            // `check_cancel` refuses a lower size to any pool that has a machine.
            cancels_safely: true,
            leaves_no_marks: true,
            can_replace: true,
            delete_is_final: true,
            predecessor_taint: (self.config.kind == PoolKind::Node).then_some(TERMINATION_TAINT),
            ..Capabilities::default()
        }
    }

    fn call_deadline(&self) -> Duration {
        CALL_DEADLINE
    }

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        Ocid::instance(provider_id.strip_prefix("oci://").unwrap_or(provider_id)).ok().map(|id| id.to_machine())
    }

    async fn list_groups(&self) -> Answer<GroupList> {
        let groups = if self.config.searches.is_empty() { self.config.named.clone() } else { self.discover().await? };
        Ok(GroupList { groups, gpu_label: None })
    }

    async fn read_group(&self, group: &GroupId) -> Answer<GroupReading> {
        self.reading(&self.pool_id(group)?).await
    }

    async fn describe_group(&self, group: &GroupId, defaults: GroupOptions, _with_price: bool) -> Answer<GroupDetails> {
        self.details(&self.pool_id(group)?, defaults).await
    }

    async fn resize(&self, group: &GroupId, from: u32, to: u32) -> Answer<()> {
        self.set_size(&self.pool_id(group)?, from, to).await
    }

    async fn prepare(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.prepare_delete(&self.leaver(target)?).await
    }

    async fn commit(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.delete(&self.leaver(target)?).await
    }

    async fn observe(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.evidence(&self.leaver(target)?).await
    }

    async fn destroy(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.terminate_stray(&self.leaver(target)?).await
    }

    async fn inquire(&self, target: &RemovalTarget) -> Answer<StepReport> {
        Ok(StepReport { committed: self.was_ever_deleted(&self.leaver(target)?).await?, ..StepReport::default() })
    }
}
