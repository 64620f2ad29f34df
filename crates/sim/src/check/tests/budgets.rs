//! Removals that break a budget.

use ebbtide_core::reason::{Cause, Stuck};

use super::*;

fn spender(budget: &str, start: &str) -> Rogue {
    let text = format!(
        "version: 1\nstart: {start}\nbudgets: [{{{budget}}}]\ngroups: [{{name: a, nodes: 3}}, {{name: b, nodes: 3}}]"
    );
    Rogue::of(Scenario::parse("test", &text).unwrap())
}

/// The rogue, once it has begun to remove these empty nodes.
fn after(budget: &str, names: &[&str]) -> Rogue {
    let mut rogue = spender(budget, "2027-01-01T00:00:00Z");
    for name in names {
        rogue.begin(name, Cause::Empty);
    }
    rogue
}

#[test]
fn a_limit_is_not_passed() {
    for (budget, allowed, one_more) in [
        ("nodes: 1", &["a-1"][..], "b-1"),
        ("nodes: 34%", &["a-1", "a-2", "b-1"], "b-2"),
        ("nodes-per-group: 33%", &["a-1", "b-1"], "b-2"),
        ("nodes: 1, groups: [b]", &["a-1", "a-2", "b-1"], "b-2"),
        ("nodes: 1, causes: [empty]", &["a-1"], "a-2"),
    ] {
        let mut rogue = after(budget, allowed);
        rogue.passes();
        rogue.begin(one_more, Cause::Empty).breaks(Budgets, "over budget 1");
    }
    after("nodes: 0, causes: [old]", &["a-1"]).passes();
    after("nodes: 0", &["a-1"]).breaks(Budgets, "allows nothing");
}

#[test]
fn a_predecessors_removal_counts() {
    let mut rogue = after("nodes: 1", &["a-1"]);
    let record = RecordEdit::Set(r#"{"phase": "draining", "cause": "empty"}"#.into());
    rogue.fence("a-1").edit("a-1", NodeEdit { record, ..NodeEdit::default() }).wait(10);
    rogue.origin.process = 1;
    rogue.checker.process_starts(1, rogue.world.now, 0);
    rogue.begin("b-1", Cause::Empty).breaks(Budgets, "over budget");
}

#[test]
fn a_stuck_removal_counts_in_its_own_group_alone() {
    let stuck = || {
        let mut rogue = after("nodes: 1", &["a-1"]);
        rogue.tell(Notice::RemovalStuck { leaver: rogue.leaver("a-1", Cause::Empty), why: Stuck::StillListed });
        rogue
    };
    stuck().begin("b-1", Cause::Empty).passes();
    stuck().begin("a-2", Cause::Empty).breaks(Budgets, "over budget");
}

#[test]
fn nothing_begins_outside_a_window_whatever_the_clocks_do() {
    for (window, open, closed) in [
        ("Sun 02:00-06:00", "2027-03-28T01:00:00Z", "2027-03-28T00:59:59Z"),
        ("Sun 02:00-06:00", "2027-03-28T03:59:59Z", "2027-03-28T04:00:00Z"),
        ("Sun 02:00-06:00", "2027-10-31T00:00:00Z", "2027-10-30T23:59:59Z"),
        ("Sun 02:00-06:00", "2027-10-31T04:59:59Z", "2027-10-31T05:00:00Z"),
        ("Sun 02:00-02:30", "2027-10-31T01:10:00Z", "2027-10-31T00:40:00Z"),
        ("Sun 23:00-02:00", "2027-01-18T00:30:00Z", "2027-01-17T00:30:00Z"),
    ] {
        let budget = format!("windows: [{window} Europe/Berlin]");
        spender(&budget, open).begin("a-1", Cause::Empty).passes();
        spender(&budget, closed).begin("a-1", Cause::Empty).breaks(Budgets, "allows nothing");
    }
}

#[test]
fn nor_is_the_first_harm_done_after_it_has_closed() {
    let mut rogue = spender("windows: [00:00-01:00 UTC]", "2027-01-01T00:59:50Z");
    rogue.begin("a-1", Cause::Empty).wait(20).remove("a-1").breaks(Budgets, "allows nothing");
}
