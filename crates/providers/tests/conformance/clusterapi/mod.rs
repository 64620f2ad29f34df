//! What is particular to Cluster API.

mod groups;
mod holds;
mod marks;
mod templates;

use std::sync::Arc;

use ebbtide_core::model::{GroupId, GroupReading};
use ebbtide_core::notice::Notice;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{ClusterApi, Machines};
use ebbtide_lab::stand_in::{End, StandIn};
use ebbtide_providers::{Answer, Provider, Setup};
use serde_json::{Value, json};

use crate::bench::Bench;

type Capi = Machines<ClusterApi>;

const A: &str = "MachineDeployment/machines/a";

async fn one_group() -> Capi {
    Capi::start(&[Group::new("a")]).await.unwrap()
}

fn connect_with(setup: &Setup) -> Arc<dyn Provider> {
    ebbtide_providers::connect("clusterapi", setup).unwrap()
}

/// Lists the groups, and reads one.
async fn scan(provider: &Arc<dyn Provider>, group: &str) -> Answer<GroupReading> {
    provider.list_groups().await?;
    provider.read_group(&GroupId::new(group)).await
}

async fn patch(cloud: &Capi, plural: &str, name: &str, patch: Value) {
    cloud.api().patch(&cloud.path(plural, name), patch).await.unwrap();
    cloud.reconcile().await.unwrap();
}

async fn annotations(cloud: &Capi, plural: &str, name: &str) -> Value {
    cloud.api().get(&cloud.path(plural, name)).await.unwrap()["metadata"]["annotations"].take()
}

fn condition(kind: &str, status: &str) -> Value {
    json!({"status": {"conditions": [{"type": kind, "status": status}]}})
}

impl Bench<Capi> {
    /// Group `a` with the full node `a-1`, whose name sorts first, and the idle node `a-2`.
    async fn on(platform: ClusterApi) -> Self {
        let mut bench = Self::around(Capi::in_memory(platform, &[Group::new("a")]).await.unwrap()).await;
        let busy = bench.add("a").await;
        bench.pin(&busy);
        bench.add("a").await;
        bench
    }

    fn has_said(&self, words: &str) -> bool {
        self.was_told(|notice| notice.to_string().contains(words))
    }

    /// Requires that `a-2` is never so much as fenced, and that people are told why.
    async fn expect_idle_node_kept(&mut self, because: &str) {
        self.run_for(60).await;
        assert!(self.waits_for(because), "{:#?}", self.notices);
        assert!(self.cluster.is_in_service("a-2") && !self.was_told(|it| matches!(it, Notice::Restored { .. })));
        assert_eq!(self.truth.ended(End::Asked), [""; 0]);
    }
}
