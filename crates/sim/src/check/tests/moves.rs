//! Moves that save too little, drain too soon, or never stop.

use ebbtide_core::model::{Bill, Placed, SizeChange, Swap};
use ebbtide_core::reason::{Cause, GrowCause};

use super::*;

/// Says that it replaces `a-1` with so many nodes of the group.
fn moving(group: &str, count: u32) -> Rogue {
    let text = "version: 1
settings: {consolidate: true}
groups: [{name: a, nodes: 1, price: 1}, {name: half, price: 0.5}, {name: same, price: 0.95}, {name: unpriced}]
workloads: [{name: web}]";
    let mut rogue = Rogue::of(Scenario::parse("test", text).unwrap());
    let leavers = vec![Placed { group: "a".into(), node: rogue.entry("a-1").node.reference() }];
    let bill = Bill { is_money: true, ..Bill::default() };
    let swap = Swap { leavers, purchases: [(group.into(), count)].into(), bill, ..Swap::default() };
    rogue.checker.hear(&rogue.world, 0, &Notice::MoveBegan(swap));
    rogue
}

#[test]
fn a_move_must_save_the_minimum_by_the_scenarios_own_prices() {
    moving("half", 1).passes();
    for (group, count) in [("half", 2), ("same", 1), ("unpriced", 1)] {
        moving(group, count).breaks(Moves, "is not worth making");
    }
}

#[test]
fn the_old_node_must_wait_for_the_new() {
    let after = |wait| {
        let mut rogue = moving("half", 1);
        rogue.someone("{do: resize, group: half, to: 1}").wait(wait).begin("a-1", Cause::Consolidated);
        rogue
    };
    after(30).breaks(Moves, "before group half has delivered");
    after(90).passes();
    Rogue::new("").begin("a-1", Cause::Consolidated).breaks(Moves, "a move that never began");
}

#[test]
fn a_move_must_not_buy_from_a_group_that_has_yet_to_fill_its_size() {
    let buy = |rogue: &mut Rogue, from| {
        let change = SizeChange { group: "half".into(), from, to: from + 1, max: 10 };
        rogue.checker.hear(&rogue.world, 0, &Notice::Growing { change, cause: GrowCause::Move });
        let start_by = rogue.world.now + seconds(5);
        rogue.call(Request::Cloud(CloudRequest::Resize { group: "half".into(), from, to: from + 1, start_by }));
    };
    let mut rogue = moving("half", 1);
    buy(&mut rogue, 0);
    rogue.passes();
    buy(&mut rogue, 1);
    rogue.breaks(Moves, "has yet to fill its size");
}

#[test]
fn moves_must_stop() {
    let mut rogue = moving("half", 1);
    rogue.someone("{do: resize, group: half, to: 1}").wait(90);
    for _ in 0..9 {
        rogue.wait(10).begin("a-1", Cause::Consolidated);
    }
    rogue.breaks(Moves, "9 moves were made under steady demand");
}
