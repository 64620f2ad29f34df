//! Reads a running cluster, and its cloud if the flags name one. Nothing here can write.

use anyhow::{Context, Result};
use ebbtide_cluster::{Executor, Leadership, Listed, Watches, decode, kind_name};
use ebbtide_core::model::{Change, Kind, Moment, Object, Text, Timestamp};
use ebbtide_core::protocol::{ClusterRequest, Reply};

use super::format::{Facts, Presence, SavedFlap};
use super::{Sink, as_written, cloud};
use crate::flags::Options;
use crate::run::provider;
use crate::show::Waiting;

pub async fn read(options: &Options, sink: Sink<'_>) -> Result<Facts> {
    let provider = (!options.cloud_provider.is_empty()).then(|| provider::choose(options)).transpose()?;
    let watches = Watches {
        api: provider::served_cluster(options).await?.led_by(Leadership::denied()),
        machine_ids: as_written(),
        priority_namespace: Some(options.namespace.clone()),
        control_map: Some(options.control_map()),
        longhorn: options.watch_longhorn,
        unwanted: options.unwanted_kinds(),
    };
    let mut waiting = Waiting::new();
    waiting.on("Reading the cluster");
    let (mut facts, provider_ids) = read_cluster(&watches, sink).await?;
    if options.settings.reap.flappy {
        facts.flaps = read_flaps(&watches, options).await;
    }
    if let Some(provider) = provider {
        waiting.on("Reading the cloud");
        let mut cloud = cloud::read(&options.cloud_provider, provider.clone(), &options.settings).await?;
        cloud.machines =
            provider_ids.into_iter().filter_map(|id| Some((id.clone(), provider.machine_id(&id)?))).collect();
        facts.cloud = Some(cloud);
    }
    facts.taken_at = Moment(Timestamp(jiff::Timestamp::now().as_millisecond()));
    Ok(facts)
}

/// Gives the Nodes' provider ids too.
async fn read_cluster(watches: &Watches, sink: Sink<'_>) -> Result<(Facts, Vec<Text>)> {
    let (mut facts, mut provider_ids) = (Facts::default(), Vec::new());
    for kind in Kind::ALL {
        let listed = watches.list_once(kind).await;
        let (presence, objects) =
            match listed.with_context(|| format!("cannot list the cluster's {}", kind_name(kind)))? {
                Listed::Objects(objects) => (Presence::Listed, objects),
                Listed::Absent => (Presence::Absent, Vec::new()),
                Listed::Forbidden => (Presence::Forbidden, Vec::new()),
            };
        facts.note(kind, presence);
        for json in objects {
            if kind == Kind::Node
                && let Change::Put(_, Object::Node(node)) = decode(kind, &json, &watches.machine_ids)
            {
                provider_ids.extend(Some(node.provider_id).filter(|id| !id.is_empty()));
            }
            sink(kind, &json);
        }
    }
    Ok((facts, provider_ids))
}

async fn read_flaps(watches: &Watches, options: &Options) -> Option<Vec<SavedFlap>> {
    let executor = Executor::new(watches.api.clone(), watches.machine_ids.clone(), options.status_map());
    match executor.execute(ClusterRequest::ListFlaps).await {
        Reply::Flaps(Ok(flaps)) => Some(flaps.into_iter().map(Into::into).collect()),
        _ => None,
    }
}
