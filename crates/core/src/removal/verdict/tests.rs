//! Each case changes the facts of one delete, from a group of three, in the ways that its row names.

use super::Verdict::{Absorbed, Accepted, Gone, NotApplied, Open, Succeeded};
use super::*;

const WINDOW: Duration = Duration::from_secs(20);
const PROVISION_TIME: Duration = Duration::from_secs(900);
const UNKNOWABLE: Verdict = Open(Stuck::Unknowable { size_before: Some(3) });
const UNLISTED: Verdict = Open(Stuck::Unlisted);
const STILL_LISTED: Verdict = Open(Stuck::StillListed);

type Edit = fn(&mut Facts);

const ACCEPTED: Edit = |facts| facts.accepted = true;
const EARLY: Edit = |facts| facts.window_is_over = false;
const NO_STATES: Edit = |facts| facts.lists_states = false;
const FOUND: Edit = |facts| facts.vouched = false;
const NOT_READY: Edit = |facts| facts.node = NodeIs::NotReady;
const NO_NODE: Edit = |facts| facts.node = NodeIs::Missing;
const CUT: Edit = |facts| (facts.target, facts.gap) = (facts.target - 1, facts.gap - 1);
const RAISED: Edit = |facts| (facts.target, facts.gap) = (facts.target + 1, facts.gap + 1);
const JOINED_BY_ANOTHER: Edit = |facts| facts.gap -= 1;
const LEFT_BY_ANOTHER: Edit = |facts| facts.gap += 1;
const SHORT_BEFORE: Edit = |facts| (facts.call.gap_before, facts.gap) = (1, facts.gap + 1);
const CUT_SEEN: Edit = |facts| facts.call.decrement_seen = true;
const DELETING: Edit = |facts| facts.listed = Listed::Deleting;
const NAMESAKE: Edit = |facts| facts.listed = Listed::Namesake;
const UNLISTED_ONCE: Edit = |facts| unlist(facts, 1, Duration::ZERO);
const UNLISTED_TWICE: Edit = |facts| unlist(facts, 2, Duration::from_secs(1));
const LONG_UNLISTED: Edit = |facts| unlist(facts, 3, WINDOW);
const UNLISTED_FOR_GOOD: Edit = |facts| unlist(facts, 90, PROVISION_TIME);
const PARTIAL: Edit = |facts| facts.omits_ready_nodes = true;
const RECEIPT: Edit = |facts| facts.evidence.committed = Some(true);
const NO_RECEIPT: Edit = |facts| facts.evidence.committed = Some(false);
const EXISTS: Edit = |facts| facts.evidence.exists = Some(true);
const DESTROYED: Edit = |facts| facts.evidence.exists = Some(false);
const ROOM_FOR_A_WHILE: Edit = |facts| facts.listed = Listed::Living { with_room_for: Some(WINDOW * 2) };
const ROOM_FOR_LONG: Edit = |facts| facts.listed = Listed::Living { with_room_for: Some(WINDOW * 3) };
const ROOM_FOR_GOOD: Edit = |facts| facts.listed = Listed::Living { with_room_for: Some(PROVISION_TIME) };

fn unlist(facts: &mut Facts, readings: u32, span: Duration) {
    (facts.listed, facts.gap) = (Listed::Not { readings, span }, facts.gap + 1);
}

/// Our own call had no clear answer, its window is over, and nothing has changed but for the edits.
fn facts(edits: &[Edit]) -> Facts {
    let mut facts = Facts {
        call: Call { size_before: Some(3), ..Call::default() },
        accepted: false,
        vouched: true,
        window_is_over: true,
        listed: Listed::Living { with_room_for: None },
        node: NodeIs::Ready,
        node_is_in_doubt: false,
        places_too_new: 0,
        has_same_serial: false,
        may_be_stale: false,
        target: 3,
        lowest_target: 3,
        gap: 0,
        awaiting_pick: 0,
        group_is_still: true,
        lists_states: true,
        lists_all: false,
        delete_is_final: false,
        omits_ready_nodes: false,
        was_short_lately: false,
        has_rival: false,
        evidence: StepReport::default(),
        window: WINDOW,
        provision_time: PROVISION_TIME,
    };
    for edit in edits {
        edit(&mut facts);
        facts.lowest_target = facts.lowest_target.min(facts.target);
    }
    facts
}

#[track_caller]
fn check(edits: &[Edit], expected: Verdict) {
    assert_eq!(verdict(&facts(edits)), expected);
}

#[test]
fn the_clouds_own_word_outranks_the_size() {
    check(&[EARLY, DESTROYED], Gone);
    check(&[EARLY, DELETING], Accepted);
    check(&[EARLY, RECEIPT], Accepted);
    check(&[ACCEPTED, DELETING, RECEIPT], STILL_LISTED);
    check(&[CUT, NO_RECEIPT], NotApplied);
    check(&[EARLY, NO_RECEIPT], UNKNOWABLE);
    check(&[ACCEPTED, NO_RECEIPT], STILL_LISTED);
    check(&[ACCEPTED, CUT, LONG_UNLISTED, EXISTS], UNLISTED);
}

#[test]
fn a_failed_delete_or_a_stray_that_ours_reached_keeps_the_node_fenced() {
    let failed: Edit = |facts| facts.evidence.holdup = Some(Holdup::Failed("no drain".into()));
    check(&[failed, NO_RECEIPT], Open(Stuck::DeleteFailed("no drain".into())));
    check(&[failed, DESTROYED], Gone);
    let stray: Edit = |facts| facts.evidence.holdup = Some(Holdup::Stray);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, EXISTS, stray], Open(Stuck::Stray));
    check(&[CUT, UNLISTED_TWICE, EXISTS, stray, EARLY], Open(Stuck::Stray));
    check(&[CUT, UNLISTED_TWICE, EXISTS, stray], NotApplied);
}

#[test]
fn a_state_that_is_not_known_is_no_sign_of_life() {
    let aside: Edit = |facts| (facts.listed, facts.gap) = (Listed::Aside, facts.gap + 1);
    check(&[aside], NotApplied);
    check(&[aside, EARLY], UNKNOWABLE);
    check(&[aside, CUT], UNKNOWABLE);
    check(&[aside, ACCEPTED, CUT_SEEN], STILL_LISTED);
}

#[test]
fn a_namesake_costs_no_node() {
    check(&[NAMESAKE, DESTROYED], Succeeded);
    check(&[NAMESAKE, NOT_READY], Succeeded);
    check(&[NAMESAKE, NO_NODE], Gone);
    check(&[NAMESAKE, EARLY], STILL_LISTED);
    check(&[ACCEPTED, CUT, LONG_UNLISTED, |facts| facts.node_is_in_doubt = true], UNLISTED);
}

#[test]
fn an_accepted_delete_is_over_when_two_listings_and_the_size_agree() {
    check(&[ACCEPTED, CUT, UNLISTED_TWICE], Gone);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, NOT_READY], Gone);
    check(&[ACCEPTED, CUT, UNLISTED_ONCE], UNLISTED);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, EARLY], UNLISTED);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, SHORT_BEFORE], UNLISTED);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, SHORT_BEFORE, CUT_SEEN], Gone);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, SHORT_BEFORE, CUT_SEEN, FOUND], UNLISTED);
}

#[test]
fn where_the_size_disagrees_no_time_costs_a_node() {
    for node in [NOT_READY, |_| {}] {
        check(&[node, ACCEPTED, UNLISTED_FOR_GOOD], UNLISTED);
        check(&[node, ACCEPTED, UNLISTED_FOR_GOOD, CUT_SEEN], UNLISTED);
        check(&[node, ACCEPTED, UNLISTED_FOR_GOOD, JOINED_BY_ANOTHER, CUT_SEEN], Gone);
        check(&[node, ACCEPTED, UNLISTED_TWICE, |facts| facts.lists_all = true], Gone);
    }
    check(&[ACCEPTED, UNLISTED_FOR_GOOD, JOINED_BY_ANOTHER], UNLISTED);
    check(&[ACCEPTED, UNLISTED_FOR_GOOD, JOINED_BY_ANOTHER, NOT_READY], Gone);
    check(&[LONG_UNLISTED, NO_NODE], Gone);
    check(&[UNLISTED_TWICE, NO_NODE], UNLISTED);
}

#[test]
fn a_listing_that_may_be_short_takes_a_window_to_outweigh_a_ready_node() {
    for doubt in [PARTIAL, |facts| facts.was_short_lately = true] {
        check(&[ACCEPTED, CUT, UNLISTED_TWICE, doubt], UNLISTED);
        check(&[ACCEPTED, CUT, LONG_UNLISTED, doubt], Gone);
        check(&[ACCEPTED, CUT, UNLISTED_TWICE, doubt, NOT_READY], Gone);
    }
    let rival: Edit = |facts| facts.has_rival = true;
    check(&[CUT, CUT_SEEN, UNLISTED_TWICE, rival], UNLISTED);
    check(&[CUT, CUT_SEEN, LONG_UNLISTED, rival], Gone);
    check(&[ACCEPTED, CUT, UNLISTED_TWICE, rival], Gone);
}

#[test]
fn a_delete_that_was_never_seen_accepted_needs_more() {
    check(&[CUT, UNLISTED_TWICE, NOT_READY], Gone);
    check(&[LONG_UNLISTED, NOT_READY], UNLISTED);
    check(&[CUT, UNLISTED_TWICE], UNLISTED);
    check(&[CUT, UNLISTED_TWICE, CUT_SEEN], Gone);
    check(&[LONG_UNLISTED, CUT_SEEN], UNLISTED);
    check(&[CUT, UNLISTED_TWICE, CUT_SEEN, FOUND], UNLISTED);
    check(&[CUT, LONG_UNLISTED, CUT_SEEN, FOUND], Gone);
}

#[test]
fn a_decrement_fell_elsewhere_only_if_a_still_group_has_long_had_room() {
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_LONG], Absorbed);
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_A_WHILE], STILL_LISTED);
    check(&[ACCEPTED, ROOM_FOR_GOOD], STILL_LISTED);
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_GOOD, |facts| facts.group_is_still = false], STILL_LISTED);
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_GOOD, |facts| facts.delete_is_final = true], STILL_LISTED);
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_LONG, NO_STATES], STILL_LISTED);
    check(&[ACCEPTED, CUT_SEEN, ROOM_FOR_GOOD, NO_STATES], Absorbed);
}

#[test]
fn with_states_a_living_machine_was_spared_unless_the_size_fell_short_of_it() {
    check(&[], NotApplied);
    check(&[EARLY], UNKNOWABLE);
    check(&[RAISED], NotApplied);
    check(&[JOINED_BY_ANOTHER], NotApplied);
    check(&[CUT, LEFT_BY_ANOTHER], NotApplied);
    check(&[CUT], Accepted);
    check(&[CUT, CUT], UNKNOWABLE);
    check(&[CUT, |facts| facts.has_rival = true], UNKNOWABLE);
}

#[test]
fn with_no_states_only_an_exact_size_tells() {
    check(&[NO_STATES], NotApplied);
    check(&[NO_STATES, CUT], Accepted);
    check(&[NO_STATES, RAISED], UNKNOWABLE);
    check(&[NO_STATES, JOINED_BY_ANOTHER], UNKNOWABLE);
    check(&[NO_STATES, CUT, LEFT_BY_ANOTHER], UNKNOWABLE);
    check(&[NO_STATES, RAISED, ROOM_FOR_LONG], UNKNOWABLE);
    check(&[NO_STATES, RAISED, ROOM_FOR_GOOD], NotApplied);
}

#[test]
fn the_size_in_a_mere_record_proves_no_delete_and_is_not_quoted() {
    let unknowable = || Open(Stuck::Unknowable { size_before: None });
    check(&[NO_STATES, FOUND, RAISED], NotApplied);
    check(&[NO_STATES, FOUND, CUT], unknowable());
    check(&[NO_STATES, FOUND, CUT, RAISED], unknowable());
    check(&[NO_STATES, FOUND, JOINED_BY_ANOTHER], unknowable());
    check(&[NO_STATES, FOUND, SHORT_BEFORE, CUT], unknowable());
}

#[test]
fn room_is_counted_as_the_group_allows() {
    let has_room = |edits: &[Edit]| facts(edits).has_room();
    assert!(has_room(&[]) && has_room(&[RAISED]));
    assert!(!has_room(&[CUT]) && !has_room(&[PARTIAL]) && !has_room(&[|facts| facts.awaiting_pick = 1]));
    assert!(has_room(&[NO_STATES]) && has_room(&[NO_STATES, SHORT_BEFORE]));
    assert!(!has_room(&[NO_STATES, RAISED]) && !has_room(&[NO_STATES, SHORT_BEFORE, CUT]));
    assert!(has_room(&[NO_STATES, FOUND, SHORT_BEFORE, CUT]) && !has_room(&[NO_STATES, FOUND, RAISED]));
}

#[test]
fn with_no_states_namesakes_of_several_deleted_machines_all_have_room() {
    let two_others: Edit = |facts| (facts.gap, facts.awaiting_pick) = (facts.gap + 2, 2);
    assert!(facts(&[NO_STATES, two_others]).has_room() && !facts(&[NO_STATES, two_others, CUT]).has_room());
}

#[test]
fn a_new_node_is_a_successors_only_by_serial_or_if_the_size_has_a_place_for_it() {
    let shows = |edits: &[Edit]| facts(edits).shows_successor();
    assert!(shows(&[NAMESAKE]) && shows(&[ACCEPTED]) && shows(&[ACCEPTED, SHORT_BEFORE, CUT]));
    assert!(!shows(&[]) && !shows(&[ACCEPTED, CUT]) && !shows(&[ACCEPTED, DELETING]));
    assert!(!shows(&[ACCEPTED, NO_STATES, SHORT_BEFORE, CUT]) && !shows(&[ACCEPTED, PARTIAL]));
    assert!(shows(&[ACCEPTED, NO_STATES, SHORT_BEFORE, JOINED_BY_ANOTHER]));
    assert!(!shows(&[ACCEPTED, |facts| facts.may_be_stale = true]));
    assert!(!shows(&[ACCEPTED, |facts| facts.has_same_serial = true]));
}

#[test]
fn a_decrement_shows_in_the_state_a_receipt_our_own_size_or_a_new_surplus() {
    let shows_decrement = |edits: &[Edit]| facts(edits).shows_decrement();
    assert!(shows_decrement(&[DELETING]) && shows_decrement(&[RECEIPT]) && shows_decrement(&[CUT, LEFT_BY_ANOTHER]));
    assert!(shows_decrement(&[FOUND, CUT]));
    assert!(!shows_decrement(&[]) && !shows_decrement(&[RAISED]) && !shows_decrement(&[FOUND, CUT, LEFT_BY_ANOTHER]));
    assert!(!shows_decrement(&[FOUND, SHORT_BEFORE, CUT]) && !shows_decrement(&[FOUND, CUT, CUT, UNLISTED_ONCE]));
    assert!(!shows_decrement(&[JOINED_BY_ANOTHER]));
    assert!(!shows_decrement(&[FOUND, CUT, |facts| facts.call.gap_before = -1]));
}

#[test]
fn with_no_states_a_record_of_an_accepted_delete_is_believed_until_there_has_long_been_room() {
    const WAS_ACCEPTED: Edit = |facts| facts.call.was_accepted = true;
    check(&[FOUND, NO_STATES], NotApplied);
    check(&[FOUND, WAS_ACCEPTED], NotApplied);
    check(&[FOUND, WAS_ACCEPTED, |facts| facts.delete_is_final = true], Accepted);
    check(&[FOUND, NO_STATES, WAS_ACCEPTED], Open(Stuck::Unknowable { size_before: None }));
    check(&[FOUND, NO_STATES, WAS_ACCEPTED, ROOM_FOR_GOOD], NotApplied);
}

#[test]
fn a_gap_that_was_there_before_does_not_alone_prove_a_dead_node_gone() {
    // The listing before the call left out one machine, and the last two leave out only ours.
    const PARTIAL_BEFORE: Edit = |facts| facts.call.gap_before = 1;
    for answer in [ACCEPTED, |_| {}] {
        check(&[answer, NOT_READY, PARTIAL_BEFORE, UNLISTED_TWICE], UNLISTED);
        check(&[answer, NOT_READY, PARTIAL_BEFORE, LONG_UNLISTED], UNLISTED);
        check(&[answer, NOT_READY, PARTIAL_BEFORE, UNLISTED_FOR_GOOD], UNLISTED);
        check(&[answer, NOT_READY, SHORT_BEFORE, CUT, CUT_SEEN, UNLISTED_TWICE], Gone);
    }
}
