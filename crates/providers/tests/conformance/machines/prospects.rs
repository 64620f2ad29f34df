//! What keeps a removal, or any write, from beginning.

use std::time::Duration;

use ebbtide_lab::stand_in::machines::{Machines, Platform};
use ebbtide_lab::stand_in::{Class, Outside};

use super::REMOVALS;
use crate::bench::Bench;

pub async fn no_drain_begins_while_the_controller_is_behind<P: Platform>() {
    let (mut bench, _) = Bench::<Machines<P>>::with_idle_node().await;
    bench.cloud.halt(true).await.unwrap();
    bench.meddle(Outside::Resize { group: "a".into(), size: 3 }).await;
    bench.expect_no_drain("has yet to act").await;
}

pub async fn no_drain_begins_while_the_entries_cannot_be_read<P: Platform>() {
    let (mut bench, _) = Bench::<Machines<P>>::with_idle_node().await;
    bench.cloud.annotate("machinedeployments", "a", REMOVALS, Some("{")).await.unwrap();
    bench.expect_no_drain("cannot be read").await;
}

pub async fn a_cluster_whose_nodes_are_elsewhere_gets_no_write<P: Platform>() {
    let (mut bench, _) = Bench::<Machines<P>>::with_idle_node().await;
    bench.settings.group_defaults.max_provision_time = Duration::from_secs(30);
    for node in ["a-1", "a-2"] {
        bench.cluster.delete_node(node);
        bench.cloud.api().delete(&format!("/api/v1/nodes/{node}")).await.unwrap();
    }
    ["one", "two", "three"].into_iter().for_each(|pod| bench.want_node(pod));
    bench.run_for(120).await;
    assert_eq!([Class::Resize, Class::Mark, Class::Destroy].map(|class| bench.calls(class)), [0; 3]);
    assert!(bench.was_told(|it| it.to_string().contains("no Node here")), "{:#?}", bench.notices);
}
