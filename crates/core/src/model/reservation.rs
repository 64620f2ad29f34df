//! Room that is asked for ahead of pods, and how each all-or-nothing purchase stands.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{Backoff, BatchId, ObjectKey, Pod, PodUid, Timestamp};

/// What kind of thing asks for room.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum SourceKind {
    /// A ProvisioningRequest.
    Request,
    /// A pod group that is a gang.
    Gang,
    /// A controller that has yet to make its pods.
    Replicas,
    /// A CapacityBuffer.
    Buffer,
    /// An entry of `headroom` in `--config`.
    Headroom,
}

/// What asks for room.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// Its kind.
    pub kind: SourceKind,
    /// Its name, and its namespace if it has one.
    pub key: ObjectKey,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            SourceKind::Request => "ProvisioningRequest",
            SourceKind::Gang => "pod group",
            SourceKind::Replicas => "the missing replicas of",
            SourceKind::Buffer => "CapacityBuffer",
            SourceKind::Headroom => "headroom",
        };
        write!(f, "{kind} {}", self.key)
    }
}

/// Room for some pods. Only those of a gang exist.
#[derive(Clone, Debug)]
pub(crate) struct Reservation {
    pub source: Source,
    pub pods: Vec<Arc<Pod>>,
    pub may_buy: bool,
    /// `None` if some room is better than none.
    pub batch: Option<Batch>,
}

/// The terms of a reservation that is all or nothing.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub id: BatchId,
    pub created: Timestamp,
    /// So many of its pods will do, if not all can be had.
    pub least: usize,
}

/// What every kind of plan must know of reservations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reserved {
    /// Those whose room no removal may take, in the order in which they get it.
    pub held: Vec<Reservation>,
    /// The waiting pods that get room with their batch or not at all.
    pub withheld: HashMap<PodUid, Source>,
    /// Spare room has lately been bought back after a drain, so the scheduler's choices cannot be counted on.
    pub wants_margin: bool,
}

/// How the purchase for one batch stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BatchState {
    /// Since when it has counted on nodes that are on their way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buying_since: Option<Timestamp>,
    /// Since when plans have found no way to complete it.
    #[serde(skip)]
    pub short_since: Option<Timestamp>,
    /// The pause after its last failure, with the reason as its message. It may be over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<Backoff>,
}

pub(crate) type Batches = BTreeMap<BatchId, BatchState>;

impl BatchState {
    /// A request that has only been refused has bought nothing, and thousands of them may queue.
    pub fn is_worth_storing(&self) -> bool {
        self.buying_since.is_some() || self.rest.as_ref().is_some_and(|rest| rest.code == GIVEN_BACK)
    }

    pub fn stored(&self) -> Self {
        Self { short_since: None, ..self.clone() }
    }

    /// Why it is not tried now, if it is not.
    pub fn resting(&self, now: Timestamp) -> Option<&Backoff> {
        self.rest.as_ref().filter(|rest| now < rest.until)
    }
}

/// The code of a rest that follows a purchase.
pub(crate) const GIVEN_BACK: &str = "givenBack";
