//! Follows one Node after an instruction about it. The Node tells its phase, and only the leader tells why.

use anyhow::Result;
use ebbtide_core::model::{Instruction, NodeRef};
use ebbtide_core::view::{NodeExplanation, Progress, RemovalView};

use super::installation::{Installation, StoredNode};
use super::leader::Leader;

pub struct Sighting {
    /// `None` once the Node with that UID is gone.
    pub node: Option<StoredNode>,
    /// The leader's word, or why there is none.
    pub told: Result<NodeExplanation>,
}

impl Sighting {
    pub async fn of(node: &NodeRef, installation: &Installation, leader: &Leader<'_>) -> Result<Self> {
        let told = leader.node(node.name.as_str()).await.map(Option::unwrap_or_default);
        Ok(Self { node: installation.node(node.name.as_str()).await?.filter(|found| found.reference == *node), told })
    }

    /// What the leader has made of this very instruction, if it has read it.
    pub fn progress(&self, instruction: &Instruction) -> Option<Progress> {
        let heard = self.told.as_ref().ok()?.instruction.as_ref()?;
        (heard.instruction == *instruction).then_some(heard.progress)
    }

    pub fn removal(&self, node: &NodeRef) -> Option<&RemovalView> {
        let told = self.told.as_ref().ok().and_then(|told| told.removal.as_ref());
        told.or_else(|| self.node.as_ref()?.removal()).filter(|removal| removal.node.as_ref() == Some(node))
    }

    /// Why the leader has not confirmed the instruction.
    pub fn silence(self) -> anyhow::Error {
        self.told.err().unwrap_or_else(|| anyhow::anyhow!("it has not read it; see `ebbtide status`"))
    }
}
