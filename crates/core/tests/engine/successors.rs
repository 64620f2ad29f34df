//! A new Node with the id of a machine whose delete was accepted, when reads cannot tell at once whose it is.

use ebbtide_core::protocol::*;
use ebbtide_core::reason::Undone;

use crate::bench::*;
use crate::build::*;
use crate::settling::listing_states;

#[test]
fn where_ids_are_unique_it_is_fenced_with_no_reading() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.ids_are_unique = true;
    bench.run_to(100);
    bench.break_group("a");
    bench.join("a", "a-2", |_| {});
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn while_the_group_is_unreadable_it_is_fenced_and_reopened_only_for_a_namesake() {
    for is_namesake in [true, false] {
        let mut bench = listing_states(false);
        bench.run_to(100);
        bench.break_group("a");
        bench.pool("a").reading.target += u32::from(is_namesake);
        bench.join("a", "a-2", |_| {});
        bench.run_to(104);
        assert_eq!(bench.marks("a-2"), "");
        bench.run_to(105);
        assert_eq!(bench.marks("a-2"), DOOMED);
        bench.stop_meddling();
        bench.run_to(130);
        assert_eq!(bench.undone().contains(&Undone::Namesake), is_namesake);
        bench.pool("a").reading.target = 2;
        bench.run_to(150);
        assert_eq!(bench.marks("a-2") == DOOMED, !is_namesake, "later growth proves nothing");
    }
}

#[test]
fn a_reading_from_before_the_decrement_does_not_pass_it_off_as_a_namesakes() {
    for size_is_stale in [true, false] {
        let mut bench = listing_states(false);
        bench.run_to(66);
        bench.pool("a").reading.target = 2;
        bench.join("a", "a-2", |_| {});
        bench.run_to(70);
        assert_eq!(bench.marks("a-2"), DOOMED);
        bench.pool("a").reading.target -= u32::from(size_is_stale);
        bench.run_to(100);
        assert_eq!(bench.marks("a-2") == DOOMED, size_is_stale);
    }
}

#[test]
fn just_after_our_own_increase_it_is_fenced_until_a_reading_would_list_the_new_machine() {
    let mut bench = listing_states(false);
    bench.run_to(100);
    bench.add_pod("big", &replica("big", 4000));
    bench.run_to(112);
    bench.join("a", "a-2", |_| {});
    bench.run_to(113);
    assert_eq!((bench.resizes().len(), bench.marks("a-2")), (1, DOOMED.into()));
    bench.run_to(140);
    assert_eq!(bench.undone(), [Undone::Namesake]);
}

#[test]
fn once_a_reading_has_shown_that_it_is_the_same_machine_the_next_proves_nothing() {
    let mut bench = listing_states(false);
    bench.run_to(103);
    let mut first = Some(bench.pool("a").reading.clone());
    bench.pool("a").reading.target = 2;
    bench.meddle(move |request| {
        let reading = first.take_if(|_| matches!(request, Request::Cloud(CloudRequest::ReadGroup(_))))?;
        Some(Meddle::Answer(Reply::Group(Ok(reading))))
    });
    bench.join("a", "a-2", |_| {});
    bench.run_to(140);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn an_answer_that_was_asked_for_before_it_registered_does_not_cost_it() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.ids_are_unique = true;
    bench.run_to(95);
    bench.hold(|request| is_step(request, Step::Observe));
    bench.run_to(102);
    bench.stop_meddling();
    bench.join("a", "a-2", |_| {});
    bench.run_to(112);
    bench.answer_held(&Reply::Step(Ok(StepReport { exists: Some(false), ..StepReport::default() })));
    bench.run_to(120);
    assert!(bench.nodes.contains_key("a-2"));
}

#[test]
fn one_reading_settles_that_it_is_the_same_machine_though_the_provider_is_slow_to_answer() {
    let mut bench = listing_states(false);
    bench.run_to(103);
    bench.hold(|request| is_step(request, Step::Observe));
    bench.join("a", "a-2", |_| {});
    bench.run_to(104);
    bench.pool("a").reading.target = 2;
    bench.release();
    bench.run_to(140);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn room_that_we_add_after_it_has_registered_does_not_pass_it_off_as_a_namesakes() {
    let mut bench = listing_states(false);
    bench.run_to(100);
    bench.answer_step(Step::Observe, Err(unknown()));
    bench.join("a", "a-2", |_| {});
    bench.run_to(106);
    bench.add_pod("big", &replica("big", 4000));
    bench.run_to(140);
    bench.stop_meddling();
    bench.run_to(180);
    assert_eq!((bench.resizes().len(), bench.marks("a-2")), (1, DOOMED.into()));
}
