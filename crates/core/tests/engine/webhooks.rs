//! Writes of a Node that are answered with success, and undone.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Undone;

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::reapable::{DISABLED, WORN};

fn writes(bench: &Bench, name: &str) -> usize {
    let is_write = |request: &Request| matches!(request, Request::Cluster(ClusterRequest::UpdateNode { node, .. }) if node.name.as_str() == name);
    bench.requests.iter().filter(|(_, request)| is_write(request)).count()
}

/// `a-2` would be drained first, and `a-3` needs its slot.
fn with_two_thin_nodes() -> Bench {
    let mut bench = with_thin_node();
    bench.add_nodes("a", 1);
    bench.add_pod("other", &replica("other", 200).on("a-3"));
    bench
}

#[test]
fn a_fence_that_a_webhook_changes_is_given_up_and_leaves_no_mark() {
    let webhooks: [fn(&mut Node); 3] = [
        |node| node.taints.clear(),
        |node| node.cordoned = false,
        |node| node.annotations.retain(|key| key != marks::REMOVAL_RECORD),
    ];
    for webhook in webhooks {
        let mut bench = with_two_thin_nodes();
        bench.webhooks.insert("a-2".into(), webhook);
        bench.run_to(100);
        assert!(matches!(&bench.undone()[..], [Undone::ApiFailed(error)] if error.contains("webhook")));
        assert_eq!((bench.marks("a-2"), bench.reaped()), (String::new(), vec!["a-3".into()]));
        assert!(writes(&bench, "a-2") < 12, "{}", writes(&bench, "a-2"));
    }
}

#[test]
fn a_fence_that_a_controller_keeps_lifting_is_given_up() {
    let mut bench = with_two_thin_nodes();
    for second in 0..110 {
        bench.run_to(second);
        bench.edit_node("a-2", |node| node.taints.retain(|taint| taint.key != marks::LEAVING_TAINT));
    }
    assert_eq!((bench.marks("a-2"), bench.reaped()), (String::new(), vec!["a-3".into()]));
    assert!(writes(&bench, "a-2") < 12, "{}", writes(&bench, "a-2"));
}

#[test]
fn a_mark_that_a_webhook_keeps_on_keeps_its_record_for_a_successor() {
    let webhooks: [fn(&mut Node); 2] = [
        |node| node.cordoned = true,
        |node| node.taints = vec![Taint::new(marks::LEAVING_TAINT, "1799999999", TaintEffect::NoSchedule), taint(WORN)],
    ];
    for webhook in webhooks {
        let mut bench = Bench::reaping(3).in_one_pass();
        bench.wear("a-2");
        bench.run_to(2);
        bench.webhooks.insert("a-2".into(), webhook);
        bench.edit_node("a-2", |node| node.labels.insert(DISABLED, "true"));
        bench.run_to(30);
        assert!(bench.marks("a-2").ends_with(" record"), "{}", bench.marks("a-2"));
        bench.webhooks.clear();
        bench.run_to(100);
        assert_eq!(bench.marks("a-2"), "");
    }
}

#[test]
fn a_taint_that_came_just_before_our_cordon_does_not_keep_that_on() {
    let mut bench = with_thin_node();
    bench.run_to(59);
    bench.unseen(|it| it.edit_node("a-2", |node| node.taints.push(taint("other-drainer"))));
    bench.run_to(62);
    assert_eq!(bench.marks("a-2"), DRAINING);
    bench.cancel("a-2");
    bench.run_to(64);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn a_record_that_something_keeps_overwriting_is_put_back_ever_more_seldom() {
    let mut bench = crate::reap_working::with_worn_node();
    for second in 10..70 {
        bench.run_to(second);
        bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, "other"));
    }
    assert!(writes(&bench, "a-2") < 25, "{}", writes(&bench, "a-2"));
}
