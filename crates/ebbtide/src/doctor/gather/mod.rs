//! The reads. Each one that fails becomes a gap in the facts, and stops no other.

mod access;
mod cloud;
mod cluster;
mod neighbours;

use anyhow::{Context, Result, bail};
use ebbtide_cluster::{ObjectError, Objects, collection_path};
use ebbtide_core::model::{Change, ObjectKey, Timestamp};
use ebbtide_providers::Env;
use serde_json::Value;

use super::facts::{Facts, Gap, Neighbours};
use super::release::{self, ConfigMaps, Release, Start};
use super::scaler::{Form, Scaler};
use crate::flags::{self, Options};
use crate::run::provider;
use crate::show::Waiting;

/// Calls to one server that are under way together.
const AT_ONCE: usize = 8;

pub async fn facts(own: Options, arguments: &[String]) -> Result<Facts> {
    let objects = Objects::new(provider::served_cluster(&own).await?).urgent();
    let mut waiting = Waiting::new();
    waiting.on("Reading the cluster and the cloud");
    let (options, release) = match own.look.deployment.clone() {
        Some(name) => {
            let mut release = read_release(&objects, ObjectKey::new(&own.namespace, name)).await?;
            let theirs = (release.start != Start::Shell).then_some(release.arguments.as_slice());
            let (options, inheritance) = flags::inherit(theirs, arguments)?;
            release.flags = inheritance;
            (options, Some(release))
        }
        None => (own, None),
    };
    let locators = release.iter().flat_map(Release::locators);
    let env: Env = Env::of_process().all().clone().into_iter().chain(locators).collect();
    let link = cloud::Link::open(&options, release.as_ref(), env.clone());
    let outage = objects.get("/version").await.err().filter(|error| !matches!(error.status, Some(403 | 404)));
    let blindness = match (&outage, &release) {
        (Some(error), _) => Some(Gap::new(
            format!("The API server cannot be reached: {error}"),
            "Check --kubeconfig and --context, and that `kubectl get nodes` works here",
        )),
        (None, Some(release)) if release.looks_elsewhere() => Some(Gap::new(
            "The release has a kubeconfig of its own, so it scales another cluster than this one",
            "Run doctor without --deployment, with the release's flags and that cluster's kubeconfig",
        )),
        _ => None,
    };
    let look = async {
        if let Some(gap) = blindness {
            return (Err(gap.clone()), Err(gap), Neighbours::default());
        }
        let (access, seen) = tokio::join!(
            access::review(&objects, &options, release.as_ref(), &env),
            cluster::read(&objects, &options, link.machine_ids())
        );
        let neighbours = neighbours::read(&objects, &options, seen.as_ref().ok()).await;
        (access, seen, neighbours)
    };
    let ((mut access, seen, neighbours), (cloud, provider_warnings)) = tokio::join!(look, link.survey(&options));
    let pod_gap = seen.as_ref().ok().and_then(|seen| seen.pod_gap.clone());
    let mut cluster = seen.map(|seen| seen.cluster);
    if let (Ok(cluster), Ok(access)) = (&mut cluster, &mut access) {
        access.needs.retain(|(need, _)| need.shows.is_none_or(|kind| cluster::matters(kind, cluster)));
        let hidden = access.needs.iter().filter_map(|(need, denied)| need.shows.filter(|_| !denied.is_empty()));
        hidden.for_each(|kind| cluster.apply(kind, Change::Unavailable));
    }
    let (now, is_cut_off, capabilities) =
        (Timestamp(jiff::Timestamp::now().as_millisecond()), outage.is_some(), link.capabilities());
    Ok(Facts {
        now,
        options,
        release,
        is_cut_off,
        access,
        cloud,
        provider_warnings,
        capabilities,
        cluster,
        pod_gap,
        neighbours,
    })
}

async fn read_release(objects: &Objects, key: ObjectKey) -> Result<Release> {
    let deployments = collection_path("apps/v1", Some(&key.namespace), "deployments");
    let found =
        objects.find(&deployments, &key.name).await.with_context(|| format!("cannot read the Deployment {key}"))?;
    let Some(deployment) = found else { bail!("there is no Deployment {key}{}", suggestion(objects).await) };
    let Some(container) = release::container(&deployment) else {
        bail!("no container of the Deployment {key} is Cluster Autoscaler or Ebbtide{}", suggestion(objects).await)
    };
    let (mut maps, config_maps) = (ConfigMaps::new(), collection_path("v1", Some(&key.namespace), "configmaps"));
    for name in release::config_maps(container) {
        // A flag that needs one which cannot be read is reported as unchecked.
        if let Ok(Some(mut map)) = objects.find(&config_maps, name).await {
            maps.insert(name.into(), map["data"].take());
        }
    }
    Ok(Release::read(key, &deployment, container, &maps))
}

async fn suggestion(objects: &Objects) -> String {
    let all = objects.list("/apis/apps/v1/deployments", "", |it| Scaler::of(Form::Deployment, &it)).await;
    match all.into_iter().flatten().flatten().find(|scaler| scaler.make.scales_groups()) {
        Some(Scaler { key, .. }) => format!(": did you mean -n {} --deployment {}?", key.namespace, key.name),
        None => ": check -n and the name".into(),
    }
}

/// The gap that a failed call leaves. `right` is what it took, such as "list nodes".
fn gap(right: &str, error: &ObjectError) -> Gap {
    match error.status {
        Some(403) => Gap::new(format!("You may not {right}"), "Run doctor as someone who may"),
        _ => Gap::new(format!("Cannot {right}: {error}"), "Run doctor again once the API server is well"),
    }
}

fn time(value: &Value) -> Option<Timestamp> {
    Some(Timestamp(value.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
}
