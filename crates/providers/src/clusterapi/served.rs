//! Asks the management cluster which versions and resources it serves.

use ebbtide_core::protocol::CloudError;
use serde_json::Value;

use super::config::Config;
use super::names::{GroupKind, is_name};
use crate::Answer;
use crate::machines::{Client, Kind};

/// Cluster API's own resources, in the version that is used.
#[derive(Debug)]
pub struct Served {
    api_version: String,
    plurals: Vec<String>,
}

impl Served {
    pub async fn discover(client: &Client, config: &Config) -> Answer<Self> {
        let group = &config.api_group;
        let absent = |what: &str, advice: &str| {
            CloudError::Refused(format!("the management cluster does not serve {what}: check {advice}"))
        };
        let version = match &config.version {
            Some(version) => version.clone(),
            None => {
                let preferred = versions(client, group).await?.into_iter().next();
                preferred.ok_or_else(|| absent(group, "--cloud-config and CAPI_GROUP"))?
            }
        };
        let api_version = format!("{group}/{version}");
        let plurals = resources(client, &api_version).await?.into_iter().map(|(_, plural)| plural).collect();
        let served = Self { api_version, plurals };
        match ["machines", GroupKind::Set.plural()].into_iter().find(|plural| !served.has(plural)) {
            Some(plural) => Err(absent(&format!("{plural} in {}", served.api_version), "CAPI_GROUP and CAPI_VERSION")),
            None => Ok(served),
        }
    }

    pub fn has(&self, plural: &str) -> bool {
        self.plurals.iter().any(|served| served == plural)
    }

    pub fn kind(&self, plural: &str) -> Kind {
        Kind::new(&self.api_version, plural)
    }
}

/// Where a kind is served. Infrastructure providers share one API group, so its preferred version may lack theirs.
pub async fn locate_kind(client: &Client, group: &str, kind: &str) -> Answer<Option<Kind>> {
    for version in versions(client, group).await? {
        let api_version = format!("{group}/{version}");
        if let Some((_, plural)) = resources(client, &api_version).await?.iter().find(|(served, _)| served == kind) {
            return Ok(Some(Kind::new(&api_version, plural)));
        }
    }
    Ok(None)
}

/// An API group's versions, the preferred one first.
async fn versions(client: &Client, group: &str) -> Answer<Vec<String>> {
    if !is_name(group) {
        return Ok(Vec::new());
    }
    let document = client.document(&format!("/apis/{group}")).await?.unwrap_or_default();
    let preferred = &document["preferredVersion"];
    let others = items(&document["versions"]).filter(|other| other["version"] != preferred["version"]);
    let names = [preferred].into_iter().chain(others).filter_map(|entry| entry["version"].as_str());
    Ok(names.filter(|name| is_name(name)).map(String::from).collect())
}

/// Each resource's kind and plural. A subresource has a slash in its name, and is left out.
async fn resources(client: &Client, api_version: &str) -> Answer<Vec<(String, String)>> {
    let document = client.document(&format!("/apis/{api_version}")).await?.unwrap_or_default();
    let names = items(&document["resources"]).filter_map(|entry| entry["kind"].as_str().zip(entry["name"].as_str()));
    Ok(names.filter(|(_, plural)| is_name(plural)).map(|(kind, plural)| (kind.into(), plural.into())).collect())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
