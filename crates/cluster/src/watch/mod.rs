//! Which kinds are watched.

mod longhorn;
mod optional;

use ebbtide_core::model::{Change, Kind, ObjectKey};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::api::{Api, Failure};
use crate::decode::MachineIds;
use crate::discovery::served_at;
use crate::follow::Watch;
use crate::kinds::{PRIORITY_CONFIG_MAP, other_versions, resource};
use crate::list::{Collection, UNFINISHED};

/// What to watch.
#[derive(Clone)]
pub struct Watches {
    /// The client.
    pub api: Api,
    /// The provider's reading of provider ids.
    pub machine_ids: MachineIds,
    /// The namespace of the priority expander's ConfigMap, if that is wanted.
    pub priority_namespace: Option<String>,
    /// The ConfigMap in which people give instructions, if that is wanted.
    pub control_map: Option<ObjectKey>,
    /// Whether Longhorn is watched while it is installed.
    pub longhorn: bool,
    /// The kinds of features that are turned off.
    pub unwanted: Vec<Kind>,
}

impl Watches {
    /// Follows every kind until the returned tasks are dropped. A full channel slows the watches and loses nothing.
    pub fn start<T: From<(Kind, Change)> + Send + 'static>(&self, changes: &mpsc::Sender<T>) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        if self.longhorn {
            tasks.spawn(longhorn::follow(self.clone(), changes.clone()));
        }
        for kind in Kind::ALL.into_iter().filter(|kind| !(kind.is_storage() && self.longhorn)) {
            let changes = changes.clone();
            match self.follow(kind, changes.clone()) {
                Some(_) if other_versions(kind).is_some() => tasks.spawn(optional::follow(self.clone(), kind, changes)),
                Some(watch) => tasks.spawn(watch),
                None => tasks.spawn(async move { drop(changes.send((kind, Change::Unavailable).into()).await) }),
            };
        }
        tasks
    }

    /// The task that follows one kind, if that is wanted.
    pub(crate) fn follow<T: From<(Kind, Change)> + Send>(
        &self,
        kind: Kind,
        changes: mpsc::Sender<T>,
    ) -> Option<impl Future<Output = ()> + Send + use<T>> {
        Some(Watch::new(self.api.clone(), self.machine_ids.clone(), kind, self.collection(kind)?, changes).run())
    }

    /// Where the server has the kind, if it is wanted and there.
    pub(crate) async fn served(&self, kind: Kind) -> Result<Option<Collection>, Failure> {
        let collection = self.collection(kind);
        if collection.is_none() || other_versions(kind).is_none() {
            return Ok(collection);
        }
        let at = |group| Collection { path: format!("{group}/{}", resource(kind).1), fields: String::new() };
        Ok(served_at(&self.api, kind).await?.map(at))
    }

    pub(crate) fn collection(&self, kind: Kind) -> Option<Collection> {
        let (group, resource) = resource(kind);
        Some(match kind {
            Kind::Pod => Collection { path: format!("{group}/{resource}"), fields: UNFINISHED.into() },
            Kind::PriorityConfig => Collection::config_map(self.priority_namespace.as_ref()?, PRIORITY_CONFIG_MAP),
            Kind::Control => self.control_map.as_ref().map(|key| Collection::config_map(&key.namespace, &key.name))?,
            _ if self.unwanted.contains(&kind) => return None,
            _ if kind.is_storage() && !self.longhorn => return None,
            _ => Collection { path: format!("{group}/{resource}"), fields: String::new() },
        })
    }
}
