//! Which groups are selected, and their sizes: one listing for each zone, however many groups it has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ebbtide_core::model::GroupSpec;
use ebbtide_core::protocol::CloudError;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all, select_ok};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::api::Api;
use super::auth::Metadata;
use super::config::Config;
use super::names::{Mig, Zone, leaf, region_path};
use super::wire::Manager;
use crate::shared::Warnings;
use crate::{Answer, lock};

/// How long the list of groups waits for the other zones once one has answered. Their own groups wait on.
const STRAGGLER_PATIENCE: Duration = Duration::from_secs(1);

type Listing = Shared<BoxFuture<'static, Answer<Arc<BTreeMap<String, Manager>>>>>;

pub struct Catalog {
    api: Arc<Api>,
    metadata: Metadata,
    config: Config,
    searched_zones: OnceCell<Vec<Zone>>,
    listings: Mutex<BTreeMap<Zone, Listing>>,
    /// The groups in each zone's last listing that succeeded, so that an outage deselects none.
    names: Arc<Mutex<BTreeMap<Zone, Vec<String>>>>,
    warnings: Warnings,
}

impl Catalog {
    pub fn new(api: Arc<Api>, metadata: Metadata, config: Config) -> Self {
        let (searched_zones, listings, names, warnings) = Default::default();
        Self { api, metadata, config, searched_zones, listings, names, warnings }
    }

    /// Lists every zone afresh. It fails only if they all do.
    pub async fn refresh(&self) -> Answer<Vec<GroupSpec>> {
        let searched = self.searched_zones.get_or_try_init(|| self.find_zones()).await?;
        let zones: BTreeSet<&Zone> = self.config.named.iter().map(|(mig, _)| &mig.zone).chain(searched).collect();
        let listings: BTreeMap<Zone, Listing> = zones.into_iter().map(|zone| (zone.clone(), self.list(zone))).collect();
        lock(&self.listings).clone_from(&listings);
        select_ok(listings.values().cloned()).await?;
        let _ = timeout(STRAGGLER_PATIENCE, join_all(listings.values().cloned())).await;

        let mut groups: BTreeMap<Mig, GroupSpec> = self.config.named.iter().cloned().collect();
        for zone in searched {
            if let Some(Err(error)) = listings.get(zone).and_then(Shared::peek) {
                self.warnings
                    .once(&zone.path(), &format!("no new group can be discovered in {}: {error}", zone.name()));
            }
            for name in lock(&self.names).get(zone).into_iter().flatten() {
                let search = self.config.searches.iter().find(|search| search.finds(name));
                if let Some((search, mig)) = search.zip(Mig::new(zone.clone(), name)) {
                    let id = mig.id();
                    groups.entry(mig).or_insert(GroupSpec { id, min: search.min, max: search.max });
                }
            }
        }
        Ok(groups.into_values().collect())
    }

    /// A group as the last [`Self::refresh`] listed it.
    pub async fn manager(&self, mig: &Mig) -> Answer<Manager> {
        let listing = lock(&self.listings).get(&mig.zone).cloned();
        let managers = listing.ok_or_else(|| CloudError::Busy("its zone has not been listed".into()))?.await?;
        let missing =
            || CloudError::Refused(format!("{} has no managed instance group {}", mig.zone.path(), mig.name()));
        managers.get(mig.name()).cloned().ok_or_else(missing)
    }

    /// A task of its own, so that a slow zone's groups are discovered though nobody waits for it.
    fn list(&self, zone: &Zone) -> Listing {
        let (api, names, zone) = (self.api.clone(), self.names.clone(), zone.clone());
        let task = tokio::spawn(async move {
            let managers: BTreeMap<_, _> =
                api.managers(&zone).await?.into_iter().map(|it| (it.name.clone(), it)).collect();
            lock(&names).insert(zone, managers.keys().cloned().collect());
            Ok(Arc::new(managers))
        });
        task.map(|ended| ended.map_err(|error| CloudError::Unknown(error.to_string()))?).boxed().shared()
    }

    async fn find_zones(&self) -> Answer<Vec<Zone>> {
        if self.config.searches.is_empty() {
            return Ok(Vec::new());
        }
        let project = self.setting(&self.config.project, "project-id", "project/project-id").await?;
        let place = self.setting(&self.config.zone, "local-zone", "instance/zone").await?;
        let malformed = |name: &str| CloudError::Unknown(format!("{project:?} and {name:?} name no zone"));
        let zones = match self.config.regional {
            true => self.api.region(region_path(&project, leaf(&place)).ok_or_else(|| malformed(&place))?).await?.zones,
            false => vec![place],
        };
        if zones.is_empty() {
            return Err(CloudError::Unknown("the region lists no zones".into()));
        }
        zones.iter().map(|url| Zone::new(&project, leaf(url)).ok_or_else(|| malformed(url))).collect()
    }

    async fn setting(&self, given: &Option<String>, key: &str, path: &str) -> Answer<String> {
        if let Some(value) = given {
            return Ok(value.clone());
        }
        let missing = |error| CloudError::Unknown(format!("discovery needs {key} in --cloud-config, or {error}"));
        Ok(String::from_utf8_lossy(&self.metadata.get(path).await.map_err(missing)?).trim().into())
    }
}
