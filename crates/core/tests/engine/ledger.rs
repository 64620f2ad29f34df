//! The ledger as a fence between leaders, and life without it.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Phase;

use crate::bench::*;
use crate::build::*;

fn is_ledger_write(request: &ClusterRequest) -> bool {
    matches!(request, ClusterRequest::WriteLedger { .. })
}

fn ledger_writes(bench: &Bench) -> usize {
    bench.requests.iter().filter(|(_, request)| matches!(request, Request::Cluster(it) if is_ledger_write(it))).count()
}

#[test]
fn a_leader_whose_ledger_is_claimed_makes_no_call() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(64);
    let claimed = bench.ledger.text.clone().unwrap().replace(r#""holder":"run"#, r#""holder":"successor"#);
    bench.write_ledger(claimed.clone());
    bench.add_pods(3, &replica("web", 4000));
    bench.run_to(200);
    assert_eq!((bench.deposed, bench.deletes().len(), bench.resizes().len()), (true, 0, 0));
    assert_eq!(bench.ledger.text, Some(claimed));
}

#[test]
fn nothing_is_written_before_the_claim() {
    let mut bench = Bench::with_idle_node();
    bench.answer_api(
        |request| *request == ClusterRequest::ReadLedger,
        Reply::Ledger(Err(ApiError::Failed("down".into()))),
    );
    bench.run_to(600);
    assert!(!bench.requests.iter().any(|(_, request)| request.is_write()));
}

#[test]
fn a_ledger_that_is_deleted_or_garbled_is_written_again() {
    for text in [None, Some("{garbled".to_owned())] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(64);
        bench.ledger = StoredLedger { revision: text.as_ref().map(|_| Revision(1)), text };
        bench.run_to(66);
        assert_eq!((bench.deposed, bench.deletes()), (false, vec!["a-2@65".into()]));
        assert!(bench.ledger.text.unwrap().contains("a-2"));
    }
}

#[test]
fn without_a_ledger_nodes_still_come_and_go_but_machines_with_no_node_stay() {
    let ways: [fn(&mut Bench); 4] = [
        |bench| bench.settings.write_ledger = false,
        |bench| bench.answer_api(is_ledger_write, Reply::LedgerWritten(Err(ApiError::Forbidden("no".into())))),
        |bench| bench.answer_api(is_ledger_write, Reply::LedgerWritten(Err(ApiError::Failed("too large".into())))),
        |bench| _ = bench.write_ledger(r#"{"version":3}"#.into()),
    ];
    for (lose, repeat_is_safe) in ways.into_iter().flat_map(|lose| [(lose, false), (lose, true)]) {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.repeat_is_safe = repeat_is_safe;
        lose(&mut bench);
        let before = bench.ledger.clone();
        bench.pool("a").reading.target += 1;
        bench.launch("a", MachineState::Running);
        bench.run_to(1000);
        assert_eq!((bench.deletes().len(), &bench.ledger), (1 + usize::from(repeat_is_safe), &before));
        bench.pools.insert("b".into(), pool("b", 16));
        bench.add_pods(1, &replica("web", 16_000));
        bench.run_to(1020);
        assert_eq!(bench.resizes(), ["b 0->1"]);
    }
}

#[test]
fn an_idle_engine_writes_only_its_heartbeat() {
    let mut bench = Bench::with_idle_node();
    bench.pool("a").spec.min = 2;
    bench.run_to(100);
    bench.requests.clear();
    bench.run_to(700);
    assert_eq!((ledger_writes(&bench), bench.requests.iter().filter(|(_, it)| it.is_write()).count()), (10, 10));
}

/// A sample of every released version must keep loading, with everything in it taking effect.
#[test]
fn version_1_of_the_ledger_and_the_record_is_read_whole() {
    let mut bench = Bench::with_idle_node();
    bench.pools.insert("b".into(), pool("b", 16));
    bench.write_ledger(include_str!("../formats/ledger-v1.json").into());
    bench.edit_node("a-2", |node| {
        node.annotations.insert(marks::REMOVAL_RECORD, include_str!("../formats/record-v1.json"))
    });
    bench.pool("a").reading.target = 1;
    bench.run_to(1);
    assert_eq!(bench.told("ledger_trouble"), NONE);
    assert_eq!(bench.told("removal_began"), ["taking over the removal of node a-2, which was terminating"]);
    assert_eq!(bench.marks("a-2"), DOOMED);
    assert_eq!(bench.status().groups[1].backoff.as_ref().map(|backoff| backoff.code.as_str()), Some("STOCKOUT"));
}

#[test]
fn where_a_namesake_could_hide_the_proof_it_is_stored_before_the_node_is_deleted() {
    let mut bench = Bench::reaping(10);
    bench.capabilities.ids_are_unique = false;
    bench.kill("a-2");
    bench.run_to(40);
    bench.meddle(|request| matches!(request, Request::Cluster(it) if is_ledger_write(it)).then_some(Meddle::Hold));
    bench.unlist("a-2");
    bench.launch("a", MachineState::Running);
    bench.run_to(55);
    assert_eq!((bench.phases(), bench.nodes.contains_key("a-2")), (vec![Phase::Cleaning], true));
    bench.stop_meddling();
    bench.release();
    bench.run_to(60);
    assert!(!bench.nodes.contains_key("a-2"));
}
