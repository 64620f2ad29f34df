//! Groups of another cluster, which a selection that is too wide takes in.

use std::time::Duration;

use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Class, Outside, StandIn};

use crate::bench::Bench;

impl<S: StandIn> Bench<S> {
    /// Group `a`, which is full and has our one Node, and group `b`, whose machine's Node is elsewhere.
    pub async fn with_neighbour() -> Self {
        let mut bench = Self::start(&[Group { max: 1, ..Group::new("a") }, Group::new("b")]).await;
        bench.settings.group_defaults.max_provision_time = Duration::from_secs(30);
        let ours = bench.add("a").await;
        bench.pin(&ours);
        bench.meddle(Outside::Resize { group: "b".into(), size: 1 }).await;
        bench.joined.extend(bench.truth.members("b").map(|machine| machine.serial));
        bench.settle().await;
        bench
    }

    /// Requires that group `b` is neither grown nor taken for one whose machines fail to join.
    pub async fn expect_neighbour_left_alone(&mut self, cluster: &str) {
        ["one", "two"].into_iter().for_each(|pod| self.want_node(pod));
        self.run_for(120).await;
        assert_eq!([Class::Resize, Class::Destroy].map(|class| self.calls(class)), [0, 0]);
        let words = format!("cluster {cluster}, which has no Node here");
        assert!(self.was_told(|it| it.to_string().contains(&words)), "{:#?}", self.notices);
    }
}
