//! What an installation has stored in the cluster, which can be read whether or not it runs.

use anyhow::{Context, Result, anyhow, bail};
use ebbtide_cluster::{Api, Connection, Objects, Rate, collection_path};
use ebbtide_core::model::{NodeName, NodeRef, NodeUid, ObjectKey, OwnerId, marks};
use ebbtide_core::view::{LedgerView, RemovalView};
use serde_json::Value;

use super::Target;

const DEFAULT_LEASE: &str = "cluster-autoscaler";
const NODES: &str = "/api/v1/nodes";

pub struct Installation {
    pub api: Api,
    pub objects: Objects,
    pub status_map: ObjectKey,
    lease_name: Option<String>,
}

/// A Node, as far as these commands care.
pub struct StoredNode {
    pub reference: NodeRef,
    pub is_ready: bool,
    /// It has the taint of a node whose delete may have been accepted.
    pub is_fenced_for_good: bool,
    pub record: Option<Result<(OwnerId, RemovalView), String>>,
}

impl From<Value> for StoredNode {
    fn from(node: Value) -> Self {
        let text = |pointer| node.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let items = |pointer| node.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let reference =
            NodeRef { name: NodeName::new(text("/metadata/name")), uid: NodeUid::new(text("/metadata/uid")) };
        let record = node["metadata"]["annotations"][marks::REMOVAL_RECORD].as_str();
        Self {
            is_ready: items("/status/conditions").any(|it| it["type"] == "Ready" && it["status"] == "True"),
            is_fenced_for_good: items("/spec/taints").any(|taint| taint["key"] == marks::TERMINATING_TAINT),
            record: record.map(|record| RemovalView::from_record(&reference, record)),
            reference,
        }
    }
}

impl StoredNode {
    pub fn removal(&self) -> Option<&RemovalView> {
        self.record.as_ref()?.as_ref().ok().map(|(_, removal)| removal)
    }
}

impl Installation {
    pub async fn of(target: &Target) -> Result<Self> {
        let connection = Connection {
            kubeconfig: target.kubeconfig.clone(),
            context: target.context.clone(),
            is_a_persons: true,
            server: None,
        };
        let api = Api::new(&connection, Rate::default()).await?;
        Ok(Self {
            objects: Objects::new(api.clone()).urgent(),
            api,
            status_map: ObjectKey::new(&target.namespace, &target.status_config_map_name),
            lease_name: target.leader_elect_resource_name.clone(),
        })
    }

    pub fn config_maps(&self) -> String {
        collection_path("v1", Some(&self.status_map.namespace), "configmaps")
    }

    /// `None` if none is kept.
    pub async fn ledger(&self) -> Result<Option<LedgerView>> {
        let map = self.objects.find(&self.config_maps(), &self.status_map.name).await;
        let map = map.with_context(|| format!("cannot read the ConfigMap {}", self.status_map))?;
        let text = map.as_ref().and_then(|map| map["data"]["ledger"].as_str());
        text.map(LedgerView::parse)
            .transpose()
            .map_err(|why| anyhow!("the ledger in {} cannot be read: {why}", self.status_map))
    }

    /// The installation's name in the records on Nodes.
    pub fn owner(&self, ledger: Option<&LedgerView>) -> OwnerId {
        let lease = |name: &str| OwnerId::new(format!("{}/{name}", self.status_map.namespace));
        let named = self.lease_name.as_deref().map(lease);
        named.or_else(|| ledger.map(|ledger| ledger.owner.clone())).unwrap_or_else(|| lease(DEFAULT_LEASE))
    }

    /// The pod that holds the Lease or, where there is no election, the ledger. `None` if nothing is installed here.
    pub async fn leading_pod(&self) -> Result<Option<String>> {
        let ledger = self.ledger().await?;
        let owner = self.owner(ledger.as_ref());
        let leases = collection_path("coordination.k8s.io/v1", Some(&self.status_map.namespace), "leases");
        let name = owner.as_str().rsplit('/').next().unwrap_or_default();
        let lease = self.objects.find(&leases, name).await.with_context(|| format!("cannot read the Lease {owner}"))?;
        let holder = match (&lease, &ledger) {
            (Some(lease), _) => lease["spec"]["holderIdentity"].as_str().unwrap_or_default(),
            (None, Some(ledger)) => ledger.holder.as_str(),
            (None, None) => return Ok(None),
        };
        match holder.rsplit_once('_') {
            Some((pod, _)) => Ok(Some(pod.into())),
            None if holder.is_empty() => bail!("nothing holds the Lease {owner}"),
            None => bail!("the Lease {owner} is held by {holder}, which is not Ebbtide"),
        }
    }

    /// An instruction in the wrong namespace would be heard by nobody, and its author would believe it to be in force.
    pub async fn ensure_present(&self) -> Result<()> {
        match self.leading_pod().await {
            Ok(None) => Err(self.absence()),
            _ => Ok(()),
        }
    }

    pub fn absence(&self) -> anyhow::Error {
        let ObjectKey { namespace, name } = &self.status_map;
        anyhow!(
            "namespace {namespace} has no Lease of Ebbtide's and no ledger in {name}; check -n and --status-config-map-name"
        )
    }

    pub async fn node(&self, name: &str) -> Result<Option<StoredNode>> {
        let node = self.objects.find(NODES, name).await.with_context(|| format!("cannot read node {name}"))?;
        Ok(node.map(StoredNode::from))
    }

    /// Names are matched whole. A near one is only suggested.
    pub async fn existing_node(&self, name: &str) -> Result<StoredNode> {
        if let Some(node) = self.node(name).await? {
            return Ok(node);
        }
        let nodes = self.nodes().await.unwrap_or_default();
        bail!(
            "there is no node {name}{}",
            super::parts::suggestion(name, nodes.iter().map(|node| node.reference.name.as_str()))
        )
    }

    pub async fn nodes(&self) -> Result<Vec<StoredNode>> {
        self.objects.list(NODES, "", StoredNode::from).await.context("cannot list the nodes")
    }
}

/// The removals that the ledger and the Nodes tell of. The ledger knows more, so it comes first.
pub fn stored_removals(owner: &OwnerId, ledger: Option<&LedgerView>, nodes: &[StoredNode]) -> Vec<RemovalView> {
    let mut removals = ledger.map(|ledger| ledger.removals.clone()).unwrap_or_default();
    for (writer, removal) in nodes.iter().filter_map(|node| node.record.as_ref()?.as_ref().ok()) {
        if writer == owner && !removals.iter().any(|known| known.node == removal.node) {
            removals.push(removal.clone());
        }
    }
    removals
}
