//! Access reviews. The API server answers them, and stores nothing.

use ebbtide_cluster::{ObjectError, Objects};
use ebbtide_core::model::Kind;
use ebbtide_providers::Env;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{AT_ONCE, gap};
use crate::doctor::facts::{Access, Crd, Known};
use crate::doctor::needs::{self, Need};
use crate::doctor::release::Release;
use crate::flags::Options;

const LONGHORN: &str = "/apis/longhorn.io/v1beta2";
const LONGHORNS_USUAL_NAMESPACE: &str = "longhorn-system";

pub async fn review(objects: &Objects, options: &Options, release: Option<&Release>, env: &Env) -> Known<Access> {
    let longhorn = longhorn_namespace(objects).await;
    let reviews = if release.is_some() { "subjectaccessreviews" } else { "selfsubjectaccessreviews" };
    let judge = async |need: Need| {
        let mut denied = Vec::new();
        for verb in &need.verbs {
            if !is_allowed(objects, reviews, release, &need, verb).await? {
                denied.push(*verb);
            }
        }
        Ok::<_, ObjectError>((need, denied))
    };
    let needs = stream::iter(needs::of(options, env, longhorn.as_deref())).map(judge).buffered(AT_ONCE).try_collect();
    Ok(Access {
        holder: release.map_or("you".into(), |it| format!("the service account {}/{}", it.key.namespace, it.account)),
        needs: needs.await.map_err(|error| gap(&format!("create {reviews}"), &error))?,
        lacks_longhorn: longhorn.is_none(),
        crds: stream::iter(needs::CRDS)
            .filter_map(async |(kind, _)| Some((kind, crd(objects, kind).await?)))
            .collect()
            .await,
    })
}

/// `None` if it has no objects, or that cannot be told.
async fn crd(objects: &Objects, kind: Kind) -> Option<Crd> {
    let Some(path) = objects.path_of(kind).await.ok()? else { return Some(Crd::Absent) };
    objects.get(&format!("{path}?limit=1")).await.ok()?["items"].get(0).map(|_| Crd::InUse)
}

async fn is_allowed(
    objects: &Objects,
    reviews: &str,
    release: Option<&Release>,
    need: &Need,
    verb: &str,
) -> Result<bool, ObjectError> {
    let (resource, subresource) = need.resource.split_once('/').unwrap_or((need.resource, ""));
    let mut spec = json!({"resourceAttributes": {
        "verb": verb, "group": need.group, "resource": resource, "subresource": subresource,
        "namespace": need.namespace, "name": need.name,
    }});
    if let Some(Release { key, account, .. }) = release {
        spec["user"] = json!(format!("system:serviceaccount:{}:{account}", key.namespace));
        let its_namespace = format!("system:serviceaccounts:{}", key.namespace);
        spec["groups"] = json!(["system:serviceaccounts", its_namespace, "system:authenticated"]);
    }
    let answer = objects.create(&format!("/apis/authorization.k8s.io/v1/{reviews}"), &json!({"spec": spec})).await?;
    Ok(answer["status"]["allowed"] == true)
}

/// Where Longhorn is installed, unless the server says that it is not.
async fn longhorn_namespace(objects: &Objects) -> Option<String> {
    if objects.get(LONGHORN).await.is_err_and(|error| error.status == Some(404)) {
        return None;
    }
    let nodes = objects.get(&format!("{LONGHORN}/nodes?limit=1")).await.unwrap_or_default();
    Some(nodes["items"][0]["metadata"]["namespace"].as_str().unwrap_or(LONGHORNS_USUAL_NAMESPACE).into())
}
