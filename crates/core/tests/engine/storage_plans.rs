//! Which storage nodes are chosen, and when.

use ebbtide_core::model::*;
use ebbtide_core::reason::{Blocker, Keep, Phase, StorageHold};
use ebbtide_core::settings::StorageMode;

use crate::bench::*;
use crate::build::*;
use crate::layer::*;

type Setup = fn(&mut Bench);
type Hold = fn(ObjectKey) -> StorageHold;

#[test]
fn a_node_that_could_never_pass_is_kept_with_its_reason_and_never_touched() {
    use StorageHold::*;
    let cases: [(Setup, Hold); 15] = [
        (|it| it.add_volume("v", &["a-2"], |volume| volume.pinned = true), Pinned),
        (|it| it.add_volume("v", &["a-1", "a-2"], |_| {}), NowhereToRebuild),
        (|it| it.add_volume("v", &["a-2"], |volume| volume.copies = 2), NowhereToRebuild),
        (|it| it.add_volume("v", &["a-2"], |volume| volume.bytes = 11 * GIB), NowhereToRebuild),
        (|it| it.add_volume("w", &["a-2"], |volume| volume.bytes = 10 * GIB), NowhereToRebuild),
        (|it| it.add_volume("v", &["a-2"], |volume| volume.node_tags = vec!["ssd".into()]), NowhereToRebuild),
        (|it| it.add_volume("v", &["a-2"], |volume| volume.disk_tags = vec!["ssd".into()]), NowhereToRebuild),
        (|it| it.edit_record("a-1", |record| record.open = false), NowhereToRebuild),
        (|it| it.edit_record("a-1", |record| record.disks[0].promised_bytes = 10 * GIB), NowhereToRebuild),
        (|it| it.edit_node("a-1", |node| node.cordoned = true), NowhereToRebuild),
        (|it| it.put_copy("v", "a-2", CopyState::Stale), LastCopy),
        (|it| it.kill_node("a-2"), LastCopy),
        (|it| it.edit_record("a-2", |record| record.ready = false), Offline),
        (|it| it.add_volume("v", &["a-2"], |volume| volume.attached_to = Some("a-2".into())), Attached),
        (|it| it.missing_rights.to_edit = vec!["update".into()], ReadOnly),
    ];
    for (at, (setup, hold)) in cases.into_iter().enumerate() {
        let mut bench = Bench::with_lone_copy();
        setup(&mut bench);
        bench.run_to(600);
        assert_eq!(bench.kept("a-2"), held(hold, "v"), "case {at}");
        assert_eq!((bench.told("removal_began").len(), bench.storage_writes()), (0, 0), "case {at}");
    }
}

#[test]
fn the_layers_own_rules_decide_where_a_copy_may_go() {
    let is_chosen = |setup: Setup| {
        let mut bench = Bench::with_storage();
        bench.add_volume("v", &["a-1", "a-2"], |_| {});
        bench.set_rule(StorageRule::MayShareNode(true));
        setup(&mut bench);
        bench.run_to(61);
        bench.phases() == [Phase::Preparing]
    };
    assert!(is_chosen(|_| {}));
    assert!(!is_chosen(|it| it.add_volume("v", &["a-1", "a-2"], |volume| volume.may_share_node = Some(false))));
    assert!(!is_chosen(|it| it.set_rule(StorageRule::MayShareZone(false))));
    assert!(!is_chosen(|it| it.set_rule(StorageRule::PromisablePercent(9))));
}

#[test]
fn the_layers_budgets_are_set_aside_only_on_its_invitation_or_when_it_is_required() {
    let kept = |mode, invited, view, safe_to_evict| {
        let mut bench = Bench::with_storage();
        (bench.settings.shrink.storage, bench.storage_view) = (mode, view);
        bench.set_rule(StorageRule::ExpectsAutoscaler(invited));
        add_agent(&mut bench, safe_to_evict);
        bench.run_to(30);
        bench.kept("a-2").filter(|keep| !matches!(keep, Keep::Waiting { .. }))
    };
    let blocked = |blocker| Some(Keep::Blocked(key("agent"), blocker));
    let (auto, budget) = (StorageMode::IfPresent, Blocker::Budget(key("agent")));
    assert_eq!(kept(auto, true, Change::Synced, SafeToEvict::Yes), None);
    assert_eq!(kept(StorageMode::Required, false, Change::Synced, SafeToEvict::Unstated), None);
    assert_eq!(kept(auto, false, Change::Synced, SafeToEvict::Unstated), blocked(Blocker::NoController));
    assert_eq!(kept(auto, false, Change::Synced, SafeToEvict::Yes), blocked(budget.clone()));
    assert_eq!(kept(auto, true, Change::Denied("list".into()), SafeToEvict::Yes), blocked(budget));
    assert_eq!(kept(auto, true, Change::Synced, SafeToEvict::No), blocked(Blocker::Protected));
}

#[test]
fn nodes_with_copies_go_one_at_a_time_and_keep_the_room_that_they_count_on() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 2);
    bench.install_storage();
    bench.add_volume("v", &["a-2"], |_| {});
    bench.add_volume("w", &["a-3"], |_| {});
    bench.run_to(100);
    let turn = Some(Keep::Storage(StorageHold::Turn("a-2".into())));
    assert_eq!((bench.phases(), bench.kept("a-3"), bench.kept("a-4")), (vec![Phase::Preparing], turn.clone(), turn));

    bench.move_copy("v", "a-2", "a-1");
    bench.run_to(104);
    assert_eq!(bench.record_state("a-3"), OPEN);
    bench.run_to(120);
    assert_eq!((bench.deletes(), bench.record_state("a-3")), (vec!["a-2@105".into()], CLOSED.into()));
}

#[test]
fn nodes_without_copies_go_together() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 2);
    bench.install_storage();
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["a-2@65", "a-3@66", "a-4@67"]);
}

#[test]
fn a_layer_that_may_not_be_read_is_reported_once_and_blocks_only_if_it_is_required() {
    let denied = Change::Denied("list on replicas".into());
    for (mode, view, words, deletes) in [
        (StorageMode::IfPresent, denied.clone(), "list on replicas; until that changes, dead nodes", 1),
        (StorageMode::Required, denied, "list on replicas; no node is removed", 0),
        (StorageMode::Required, Change::Unavailable, "not installed; no node is removed", 0),
    ] {
        let mut bench = Bench::with_storage();
        (bench.settings.shrink.storage, bench.storage_view) = (mode, view);
        bench.run_to(900);
        let told = bench.told("storage_unreadable");
        assert!(told.len() == 1 && told[0].contains(words), "{told:?}");
        assert_eq!((bench.deletes().len(), bench.storage_writes()), (deletes, 0));
        assert_eq!(bench.kept("a-2"), (deletes == 0).then_some(Keep::Storage(StorageHold::Unreadable)));
    }
}

#[test]
fn a_layer_that_is_behind_holds_up_removals_and_not_growth() {
    let mut bench = Bench::with_storage();
    bench.storage_view = Change::Lost;
    bench.add_pod("big", &replica("big", 3000).with(|it| it.needs.node_selector = Selector::of([("kind", "b")])));
    let other = pool("b", 4).shaped(|shape| shape.labels.insert("kind", "b"));
    bench.pools.insert("b".into(), other);
    bench.run_to(100);
    assert_eq!((bench.resizes(), bench.kept("a-2")), (vec!["b 0->1".into()], Some(Keep::Storage(StorageHold::Behind))));

    Kind::STORAGE.into_iter().for_each(|kind| bench.observe(kind, Change::Synced));
    bench.run_to(120);
    assert_eq!(bench.deletes(), ["a-2@115"]);
}

#[test]
fn without_the_right_to_write_only_nodes_without_copies_go_until_it_is_granted() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.install_storage();
    bench.add_volume("v", &["a-2"], |_| {});
    bench.missing_rights = MissingRights { to_edit: vec!["update on nodes".into()], to_delete: Vec::new() };
    bench.run_to(70);
    bench.unlist("a-3");
    bench.run_to(900);
    assert_eq!((bench.deletes(), bench.storage_writes()), (vec!["a-3@65".into()], 0));
    assert_eq!(bench.told("removed"), ["node a-3 is gone"]);
    let told = bench.told("storage_read_only");
    assert!(told.len() == 1 && told[0].contains("update on nodes"), "{told:?}");

    bench.missing_rights = MissingRights::default();
    bench.run_to(1050);
    assert_eq!(bench.record_state("a-2"), CLOSED);
}

#[test]
fn a_copy_that_cannot_be_decoded_keeps_every_storage_node_that_it_may_be_on() {
    for (node, is_kept) in [(Some("a-2"), true), (None, true), (Some("a-1"), false)] {
        let mut bench = Bench::with_storage();
        let problem = Unreadable { node: node.map(NodeName::from), error: "odd".into() };
        bench.put(Kind::VolumeCopy, stored("odd"), Object::Unreadable(problem));
        bench.run_to(70);
        assert_eq!(bench.deletes().is_empty(), is_kept, "{node:?}");
    }
}

#[test]
fn without_a_layer_nothing_is_asked_of_one() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    bench.unlist("a-2");
    bench.run_to(200);
    assert_eq!(bench.told("removed"), ["node a-2 is gone"]);
    assert!(!bench.requests.iter().any(|(_, request)| as_storage(request).is_some()));
}
