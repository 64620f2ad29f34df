//! Common ways of spoiling requests.

use ebbtide_core::protocol::*;

use crate::bench::{Bench, Meddle};

pub fn is_step(request: &Request, wanted: Step) -> bool {
    matches!(request, Request::Cloud(CloudRequest::Remove { step, .. }) if *step == wanted)
}

pub fn is_any_resize(request: &Request) -> bool {
    matches!(request, Request::Cloud(CloudRequest::Resize { .. }))
}

pub fn is_node_write(request: &Request) -> bool {
    matches!(request, Request::Cluster(ClusterRequest::UpdateNode { .. }))
}

pub fn is_ledger_write(request: &Request) -> bool {
    matches!(request, Request::Cluster(ClusterRequest::WriteLedger { .. }))
}

pub fn unknown() -> CloudError {
    CloudError::Unknown("connection reset".into())
}

impl Bench {
    /// Answers every such step with this, and keeps it from the cloud.
    pub fn answer_step(&mut self, step: Step, result: Result<StepReport, CloudError>) {
        self.meddle(move |request| is_step(request, step).then(|| Meddle::Answer(Reply::Step(result.clone()))));
    }

    /// Applies every delete, and loses its answer.
    pub fn lose_delete_replies(&mut self) {
        self.meddle(|request| is_step(request, Step::Commit).then(|| Meddle::Mislead(Reply::Step(Err(unknown())))));
    }

    /// Answers the API server's requests that pass the test with this.
    pub fn answer_api(&mut self, test: fn(&ClusterRequest) -> bool, reply: Reply) {
        self.meddle(move |request| {
            matches!(request, Request::Cluster(it) if test(it)).then(|| Meddle::Answer(reply.clone()))
        });
    }

    /// Leaves the requests that pass the test unanswered.
    pub fn hold(&mut self, test: fn(&Request) -> bool) {
        self.meddle(move |request| test(request).then_some(Meddle::Hold));
    }

    pub fn answer_resizes(&mut self, error: CloudError) {
        self.meddle(move |request| is_any_resize(request).then(|| Meddle::Answer(Reply::Resized(Err(error.clone())))));
    }

    pub fn break_group(&mut self, id: &'static str) {
        self.meddle(move |request| {
            let is_read = *request == Request::Cloud(CloudRequest::ReadGroup(id.into()));
            is_read.then(|| Meddle::Answer(Reply::Group(Err(unknown()))))
        });
    }
}
