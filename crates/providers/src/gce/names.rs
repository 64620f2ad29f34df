//! The names of Compute resources. Each part is checked here, so that it is safe in a URL's path.

use ebbtide_core::model::{GroupId, MachineId};

/// Upstream's ids have this host, whichever one `--nodes` gave.
const GROUP_ID_BASE: &str = "https://www.googleapis.com/compute/v1";

/// Whether the text could name a zone, a group, a VM, a template or an operation.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// A project's id may begin with a domain, as in `example.com:shop`.
pub fn is_project(text: &str) -> bool {
    text.split(['.', ':']).all(is_name)
}

/// What follows `projects/` in a full or partial URL, in parts.
fn parts(url: &str) -> Vec<&str> {
    url.split('/').skip_while(|part| *part != "projects").skip(1).collect()
}

/// The last part of a URL.
pub fn leaf(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}

/// One project's share of a zone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Zone {
    project: String,
    name: String,
}

impl Zone {
    pub fn new(project: &str, name: &str) -> Option<Self> {
        (is_project(project) && is_name(name)).then(|| Self { project: project.into(), name: name.into() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn region(&self) -> &str {
        self.name.rsplit_once('-').map_or(&self.name, |(region, _)| region)
    }

    pub fn path(&self) -> String {
        format!("projects/{}/zones/{}", self.project, self.name)
    }
}

/// The path of a region, from its name or that of one of its zones. Only a zone's name ends in a letter.
pub fn region_path(project: &str, place: &str) -> Option<String> {
    let zone = Zone::new(project, place)?;
    let region = if place.ends_with(|last: char| last.is_ascii_digit()) { place } else { zone.region() };
    Some(format!("projects/{project}/regions/{region}"))
}

/// A zonal managed instance group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mig {
    pub zone: Zone,
    name: String,
}

impl Mig {
    pub fn new(zone: Zone, name: &str) -> Option<Self> {
        is_name(name).then(|| Self { zone, name: name.into() })
    }

    /// Reads upstream's form of the URL, or the one in a GKE node pool's `instanceGroupUrls`.
    pub fn parse(url: &str) -> Result<Self, String> {
        let mig = match parts(url)[..] {
            [project, "zones", zone, "instanceGroups" | "instanceGroupManagers", name]
                if url.starts_with("https://") =>
            {
                Zone::new(project, zone).and_then(|zone| Self::new(zone, name))
            }
            [_, "regions", ..] => return Err("a regional group is not supported: use one group in each zone".into()),
            _ => None,
        };
        mig.ok_or_else(|| format!("name the group as {GROUP_ID_BASE}/projects/PROJECT/zones/ZONE/instanceGroups/NAME"))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn id(&self) -> GroupId {
        GroupId::new(format!("{GROUP_ID_BASE}/{}/instanceGroups/{}", self.zone.path(), self.name))
    }

    pub fn path(&self) -> String {
        format!("{}/instanceGroupManagers/{}", self.zone.path(), self.name)
    }
}

/// A VM's name, which others may have had before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vm {
    zone: Zone,
    name: String,
}

impl Vm {
    pub fn new(zone: Zone, name: &str) -> Option<Self> {
        is_name(name).then(|| Self { zone, name: name.into() })
    }

    pub fn from_provider_id(id: &str) -> Option<Self> {
        let [project, zone, name] = id.strip_prefix("gce://")?.split('/').collect::<Vec<_>>()[..] else { return None };
        Self::new(Zone::new(project, zone)?, name)
    }

    pub fn from_url(url: &str) -> Option<Self> {
        let [project, "zones", zone, "instances", name] = parts(url)[..] else { return None };
        Self::new(Zone::new(project, zone)?, name)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn id(&self) -> MachineId {
        MachineId::new(format!("gce://{}/{}/{}", self.zone.project, self.zone.name, self.name))
    }

    pub fn path(&self) -> String {
        format!("{}/instances/{}", self.zone.path(), self.name)
    }

    /// The partial URL by which its group's methods take it.
    pub fn reference(&self) -> String {
        format!("zones/{}/instances/{}", self.zone.name, self.name)
    }
}

/// The path of a global or regional instance template, from its URL.
pub fn template_path(url: &str) -> Option<String> {
    let parts = parts(url);
    let (project, rest) = match parts[..] {
        [project, "global", "instanceTemplates", name] => (project, [name, name]),
        [project, "regions", region, "instanceTemplates", name] => (project, [region, name]),
        _ => return None,
    };
    (is_project(project) && rest.into_iter().all(is_name)).then(|| format!("projects/{}", parts.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_group_has_one_id() {
        let id = "https://www.googleapis.com/compute/v1/projects/example.com:p/zones/us-east1-b/instanceGroups/a";
        let gke = "https://compute.googleapis.com/compute/beta/projects/example.com:p/zones/us-east1-b/instanceGroupManagers/a";
        for url in [id, gke] {
            assert_eq!(Mig::parse(url).unwrap().id().as_str(), id);
        }
    }

    #[test]
    fn a_name_that_would_change_a_url_is_no_name() {
        for id in ["gce://p/z/a/b", "gce://p/z/", "gce://../z/a", "gce://p/z/a?b", "gce://p/z/a%2f", "aws:///z/i-1"] {
            assert_eq!(Vm::from_provider_id(id), None, "{id}");
        }
        assert_eq!(template_path("projects/p/global/instanceTemplates/.."), None);
        assert_eq!(Vm::from_provider_id("gce://p/z/a").unwrap().path(), "projects/p/zones/z/instances/a");
    }

    #[test]
    fn a_template_keeps_its_scope() {
        for path in ["projects/p/global/instanceTemplates/t", "projects/p/regions/r/instanceTemplates/t"] {
            assert_eq!(template_path(&format!("{GROUP_ID_BASE}/{path}")).unwrap(), path);
        }
    }
}
