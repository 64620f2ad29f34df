//! What is particular to Google Cloud.

mod credentials;
mod groups;
mod removal;
mod templates;

use std::sync::Arc;

use ebbtide_core::model::{GroupId, GroupReading};
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Gce, StandIn};
use ebbtide_providers::{Answer, Provider, Setup};

async fn one_group() -> Gce {
    Gce::start(&[Group::new("a")]).await.unwrap()
}

fn id(group: &Group) -> GroupId {
    GroupId::new(Gce::group_url(group))
}

fn connect_with(setup: &Setup) -> Arc<dyn Provider> {
    ebbtide_providers::connect("gce", setup).unwrap()
}

/// Lists the groups, and reads group `a`.
async fn scan(provider: &Arc<dyn Provider>) -> Answer<GroupReading> {
    provider.list_groups().await?;
    provider.read_group(&id(&Group::new("a"))).await
}
