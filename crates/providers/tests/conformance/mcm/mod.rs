//! What is particular to Gardener.

mod groups;
mod priorities;
mod settings;
mod templates;

use ebbtide_core::model::GroupReading;
use ebbtide_lab::stand_in::machines::{Gardener, Machines};
use ebbtide_providers::Answer;
use serde_json::Value;

type Bench = crate::bench::Bench<Machines<Gardener>>;

impl Bench {
    async fn edit(&self, plural: &str, name: &str, patch: Value) {
        self.cloud.api().patch(&self.cloud.path(plural, name), patch).await.unwrap();
        self.cloud.reconcile().await.unwrap();
    }

    /// Lists the groups, and reads group `a`.
    async fn scan(&self) -> Answer<GroupReading> {
        self.provider.list_groups().await?;
        self.provider.read_group(&"a".into()).await
    }
}
