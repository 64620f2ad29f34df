//! The rules that hold for every provider's calls: when one may start, how long it may take, and how many run at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ebbtide_core::model::{GroupId, Span, Timestamp};
use ebbtide_core::protocol::{CloudError, CloudRequest, RemovalTarget, Reply, Step, StepReport};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::{Answer, Provider, lock};

const READS_AT_ONCE: usize = 32;
/// A group that hangs holds no more than this many of the places.
const READS_AT_ONCE_PER_GROUP: usize = 3;
/// A read may wait for its place, and may take several calls.
const CALLS_PER_READ: u32 = 4;

/// Hands the engine's requests to a provider.
pub struct Dispatcher {
    provider: Arc<dyn Provider>,
    reads: Semaphore,
    reads_by_group: Mutex<HashMap<GroupId, Arc<Semaphore>>>,
}

impl Dispatcher {
    /// A dispatcher for one provider.
    pub fn new(provider: Arc<dyn Provider>) -> Self {
        Self { provider, reads: Semaphore::new(READS_AT_ONCE), reads_by_group: Mutex::default() }
    }

    /// Answers a request within a bounded time. `now` is the engine's clock. A write never queues: it starts at once,
    /// or not at all if its `start_by` has passed or this instance no longer leads.
    pub async fn dispatch(&self, request: CloudRequest, now: Timestamp, is_leader: bool) -> Reply {
        let is_late = |start_by| now > start_by || !is_leader;
        match request {
            CloudRequest::ListGroups => {
                lock(&self.reads_by_group).retain(|_, places| Arc::strong_count(places) > 1);
                Reply::Groups(within(self.read_deadline(), self.provider.list_groups()).await)
            }
            CloudRequest::ReadGroup(group) => Reply::Group(self.read(&group, self.provider.read_group(&group)).await),
            CloudRequest::DescribeGroup { group, defaults, with_price } => {
                let details = self.read(&group, self.provider.describe_group(&group, defaults, with_price)).await;
                Reply::Details(details.map(Box::new))
            }
            CloudRequest::Resize { start_by, .. } if is_late(start_by) => Reply::Resized(Err(too_late())),
            CloudRequest::Resize { group, from, to, .. } => {
                Reply::Resized(within(self.provider.call_deadline(), self.provider.resize(&group, from, to)).await)
            }
            CloudRequest::Remove { step, start_by, .. } if step.is_write() && is_late(start_by) => {
                Reply::Step(Err(too_late()))
            }
            CloudRequest::Remove { step, target, .. } => Reply::Step(self.take(step, &target).await),
        }
    }

    async fn take(&self, step: Step, target: &RemovalTarget) -> Answer<StepReport> {
        let write = match step {
            Step::Observe => return self.read(&target.group, self.provider.observe(target)).await,
            Step::Inquire => return self.read(&target.group, self.provider.inquire(target)).await,
            Step::Destroy => self.provider.destroy(target),
            Step::Prepare => self.provider.prepare(target),
            Step::Commit => self.provider.commit(target),
            Step::Finish => self.provider.finish(target),
            Step::Undo => self.provider.undo(target),
        };
        within(self.provider.call_deadline(), write).await
    }

    fn read_deadline(&self) -> Duration {
        self.provider.call_deadline().saturating_mul(CALLS_PER_READ)
    }

    async fn read<T>(&self, group: &GroupId, call: impl Future<Output = Answer<T>>) -> Answer<T> {
        let new_places = || Arc::new(Semaphore::new(READS_AT_ONCE_PER_GROUP));
        let places = lock(&self.reads_by_group).entry(group.clone()).or_insert_with(new_places).clone();
        within(self.read_deadline(), async {
            // The group's place comes first, so that its queue holds none of the shared ones.
            let _held = (places.acquire().await, self.reads.acquire().await);
            call.await
        })
        .await
    }
}

fn too_late() -> CloudError {
    CloudError::Busy("not sent: the time for starting the call had passed".into())
}

async fn within<T>(deadline: Duration, call: impl Future<Output = Answer<T>>) -> Answer<T> {
    timeout(deadline, call).await.map_err(|_| CloudError::Unknown(format!("no answer within {}", Span(deadline))))?
}
