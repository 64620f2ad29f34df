//! Custom resource definitions: small ones of our own, or a platform's real ones.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{ControlPlane, until};

/// Names a folder that holds each platform's real definitions, as YAML files in a folder of its own.
const FOLDER_VARIABLE: &str = "EBBTIDE_CRDS";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A kind that accepts any fields.
#[derive(Clone, Copy, Debug)]
pub struct Crd {
    /// Its API group.
    pub group: &'static str,
    /// Its name, such as `MachineSet`.
    pub kind: &'static str,
    /// The versions served. The first is stored.
    pub versions: &'static [&'static str],
    /// Whether its status is a subresource.
    pub has_status: bool,
}

impl Crd {
    fn definition(&self, scope: &str) -> Value {
        let plural = self.kind.to_lowercase() + if self.kind.ends_with('s') { "es" } else { "s" };
        let version = |name: &&str| {
            json!({
                "name": name,
                "served": true,
                "storage": Some(name) == self.versions.first(),
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
                "subresources": if self.has_status { json!({"status": {}}) } else { json!({}) },
            })
        };
        json!({
            "metadata": {"name": format!("{plural}.{}", self.group)},
            "spec": {
                "group": self.group,
                "scope": scope,
                "names": {"kind": self.kind, "plural": plural},
                "versions": Value::from_iter(self.versions.iter().map(version)),
            },
        })
    }
}

impl ControlPlane {
    /// Installs every definition in `$EBBTIDE_CRDS/PLATFORM` if that variable is set, and otherwise our own.
    pub async fn install_crds(&self, platform: &str, own: &[Crd]) -> Result<()> {
        self.install_scoped(platform, own, "Namespaced").await
    }

    /// As [`Self::install_crds`], for NodePools and kwok's node classes, which have no namespace.
    pub async fn install_pool_crds(&self) -> Result<()> {
        let own = [
            Crd { group: "karpenter.sh", kind: "NodePool", versions: &["v1"], has_status: true },
            Crd { group: "karpenter.kwok.sh", kind: "KWOKNodeClass", versions: &["v1alpha1"], has_status: true },
        ];
        self.install_scoped("karpenter", &own, "Cluster").await
    }

    /// As [`Self::install_crds`], for requests, buffers and quotas.
    pub async fn install_autoscaling_crds(&self) -> Result<()> {
        let crd = |kind, versions| Crd { group: "autoscaling.x-k8s.io", kind, versions, has_status: true };
        self.install_crds("autoscaling", &[crd("ProvisioningRequest", &["v1"]), crd("CapacityBuffer", &["v1beta1"])])
            .await?;
        if std::env::var_os(FOLDER_VARIABLE).is_some() {
            return Ok(());
        }
        self.define(vec![crd("CapacityQuota", &["v1alpha1"]).definition("Cluster")]).await
    }

    async fn install_scoped(&self, platform: &str, own: &[Crd], scope: &str) -> Result<()> {
        match std::env::var_os(FOLDER_VARIABLE) {
            Some(folder) => self.define(read_folder(&Path::new(&folder).join(platform))?).await,
            None => self.define(own.iter().map(|crd| crd.definition(scope)).collect()).await,
        }
    }

    /// Installs namespaced kinds that have no real definitions.
    pub async fn install_own_crds(&self, own: &[Crd]) -> Result<()> {
        self.define(own.iter().map(|crd| crd.definition("Namespaced")).collect()).await
    }

    pub(crate) async fn define(&self, definitions: Vec<Value>) -> Result<()> {
        let mut collections = Vec::new();
        for definition in definitions {
            let created = self.api().post(DEFINITIONS, definition).await?;
            let parts = ["/spec/group", "/status/storedVersions/0", "/spec/names/plural"];
            let parts = parts.map(|part| created.pointer(part).and_then(Value::as_str).unwrap_or_default());
            collections.push(format!("/apis/{}", parts.join("/")));
        }
        for path in collections {
            until(&format!("{path} is served"), async || self.api().get(&path).await.is_ok()).await?;
        }
        Ok(())
    }
}

pub(crate) fn read_folder(folder: &Path) -> Result<Vec<Value>> {
    let mut definitions = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read the definitions in {}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let definition = serde_saphyr::from_str(&std::fs::read_to_string(&path)?);
            definitions.push(definition.with_context(|| format!("cannot read {}", path.display()))?);
        }
    }
    ensure!(!definitions.is_empty(), "{} has no .yaml file", folder.display());
    Ok(definitions)
}
