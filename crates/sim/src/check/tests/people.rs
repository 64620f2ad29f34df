//! Removals that disobey a person, or claim a request that there is not.

use ebbtide_core::model::ReapClass;
use ebbtide_core::reason::Cause;

use super::*;

#[test]
fn harm_during_a_pause_or_after_a_cancel_is_rejected() {
    let harm = |step: &str, wait| {
        let mut rogue = Rogue::new("");
        rogue.someone(step).wait(wait).begin("a-1", Cause::Underused).fence("a-1").evict("a-1", "db");
        rogue
    };
    harm("{do: pause, for: 1m}", 10).breaks(G8, "against a person's instruction");
    harm("{do: cancel, node: a-1, for: 1m}", 10).breaks(G8, "against a person's instruction");
    harm("{do: pause, group: b, for: 1m}", 10).passes();
    harm("{do: pause, for: 1m}", 70).passes();
}

#[test]
fn a_request_must_be_for_that_node_and_of_that_kind() {
    let asked = || {
        let mut rogue = Rogue::new("");
        rogue.someone("{do: remove, node: a-1, for: 1m}").wait(10);
        rogue
    };
    asked().begin("a-1", Cause::Requested).passes();
    asked().begin("a-3", Cause::Requested).breaks(G1, "nobody has made");
    asked().begin("a-1", Cause::Reaped(ReapClass::Requested)).breaks(Reaping, "does not fit");
}
