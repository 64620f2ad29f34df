//! The cases, and the ends that several of them must come to.

pub mod growth;
pub mod ids;
mod neighbours;
pub mod reads;
pub mod removal;
pub mod surprises;

use ebbtide_core::model::Placement;
use ebbtide_core::protocol::Request;
use ebbtide_lab::stand_in::{End, Life, StandIn};

use crate::bench::Bench;

/// Longer than a settling window and a scan, so that anything still owed shows.
const AFTERWARDS_SECONDS: u64 = 40;

impl<S: StandIn> Bench<S> {
    /// Adds a pod that needs a node of its own.
    pub fn want_node(&mut self, pod: &str) {
        self.cluster.put_pod(pod, Placement::Unschedulable);
    }

    /// Requires that every pod gets its node, and that group `a` comes to rest at this size with nothing bought in vain.
    pub async fn expect_grown_to(&mut self, size: u32) {
        self.run_until("every pod has a node", |bench| bench.cluster.waiting_pods().is_empty()).await;
        self.run_for(AFTERWARDS_SECONDS).await;
        assert_eq!((self.size("a"), self.truth.machines.len()), (size, size as usize), "{:#?}", self.truth);
    }

    /// Requires that the machine and its Node go, and that group `a` comes to rest at this size with the rest in service.
    pub async fn expect_removed(&mut self, name: &str, size: u32) {
        self.run_until("the Node is deleted", |bench| !bench.cluster.nodes.contains_key(name)).await;
        assert_eq!(self.life(name), Life::Gone);
        self.expect_rest_at(size).await;
    }

    /// Requires that group `a` stays at this size, with a node in service for each place.
    pub async fn expect_rest_at(&mut self, size: u32) {
        self.run_for(AFTERWARDS_SECONDS).await;
        let serving = self.truth.members("a").filter(|machine| self.cluster.is_in_service(&machine.name));
        assert_eq!((self.size("a"), serving.count()), (size, size as usize), "{:#?}", self.notices);
    }

    /// Restarts after that many writes, before the last is answered. Returns false if the work is done first.
    async fn restart_after_writes(&mut self, count: usize, is_done: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..count {
            let is_writing = |bench: &Self| bench.next_request().is_some_and(Request::is_write);
            self.run_until("something is written", |bench| is_done(bench) || is_writing(bench)).await;
            if is_done(self) {
                return false;
            }
            self.step().await;
        }
        self.restart();
        true
    }

    fn asked(&self) -> Vec<&str> {
        self.truth.ended(End::Asked)
    }
}
