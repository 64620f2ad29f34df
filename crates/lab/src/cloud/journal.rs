//! What the cloud was asked, and what came of it.

/// A method of the externalgrpc service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its method")]
pub enum Rpc {
    Refresh,
    Cleanup,
    GpuLabel,
    GpuTypes,
    Groups,
    GroupForNode,
    TargetSize,
    Nodes,
    Template,
    Options,
    IncreaseSize,
    DecreaseTargetSize,
    DeleteNodes,
}

impl Rpc {
    /// Whether the method changes a group.
    pub fn is_write(self) -> bool {
        matches!(self, Self::IncreaseSize | Self::DecreaseTargetSize | Self::DeleteNodes)
    }
}

/// A call as it arrived, whatever became of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The method.
    pub rpc: Rpc,
    /// The group that it names, if any.
    pub group: Option<String>,
    /// The machines that it names.
    pub machines: Vec<String>,
    /// The change in size that it asks for.
    pub delta: i32,
}

/// What the cluster showed of a machine at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sighting {
    /// The revision of its Node, if it had one.
    pub node_revision: Option<u64>,
    /// The pods that a drain should have moved. A node that is not Ready cannot be drained, and counts none.
    pub workload: Vec<String>,
}

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are plain from their variants")]
pub enum Entry {
    /// A call arrived.
    Called(Call),
    /// A call was answered with an error.
    Refused { rpc: Rpc, message: String },
    /// An increase or a decrease changed a target.
    Resized { group: String, delta: i32 },
    /// A delete lowered a target by one on account of this machine.
    Cut { machine: String },
    /// A delete began a machine's end.
    Doomed { machine: String, seen: Sighting },
    /// The target fell below the count, so the cloud chose a machine itself.
    Sacrificed { machine: String },
    /// A machine ceased to exist.
    Gone { machine: String, seen: Sighting },
}

/// A copy of the journal, oldest entry first.
#[derive(Clone, Debug)]
pub struct Journal(pub Vec<Entry>);

impl Journal {
    /// The calls of one method.
    pub fn calls(&self, rpc: Rpc) -> Vec<Call> {
        self.pick(|entry| match entry {
            Entry::Called(call) if call.rpc == rpc => Some(call.clone()),
            _ => None,
        })
    }

    /// The machines named in deletes, accepted or not, once for each call.
    pub fn asked_to_delete(&self) -> Vec<String> {
        self.calls(Rpc::DeleteNodes).into_iter().flat_map(|call| call.machines).collect()
    }

    /// The machines whose delete was accepted, sorted.
    pub fn deleted(&self) -> Vec<String> {
        let mut machines = self.pick(|entry| match entry {
            Entry::Doomed { machine, .. } => Some(machine.clone()),
            _ => None,
        });
        machines.sort();
        machines
    }

    /// How many machines the accepted increases bought in a group.
    pub fn bought(&self, name: &str) -> i32 {
        let deltas = self.pick(|entry| match entry {
            Entry::Resized { group, delta } if group == name && *delta > 0 => Some(*delta),
            _ => None,
        });
        deltas.iter().sum()
    }

    fn pick<T>(&self, pick: impl Fn(&Entry) -> Option<T>) -> Vec<T> {
        self.0.iter().filter_map(pick).collect()
    }
}
