//! ProvisioningRequests: which are answered, with what, and what is remembered of a purchase.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;

use crate::bench::*;
use crate::build::*;
use crate::statuses::spell;

const ATOMIC: &str = ProvisioningRequest::ATOMIC_SCALE_UP;
const CHECK: &str = ProvisioningRequest::CHECK_CAPACITY;
const ACCEPTED: &str = "Accepted=true Accepted";

/// The request `job`, for pods that each need a node of group `a`, which has one and may have four.
fn asking(class: &str, pods: u32, parameters: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::new([pool("a", 4).sized(1, 4)]);
    bench.settings.reservations.requests = true;
    bench.add_nodes("a", 1);
    bench.put_template("worker", &replica("worker", 3000));
    let request = ProvisioningRequest {
        uid: "uid-job".into(),
        created: START,
        class: class.into(),
        parameters: parameters.iter().copied().collect(),
        pod_sets: vec![("worker".into(), pods)],
        ..ProvisioningRequest::default()
    };
    bench.put(Kind::ProvisioningRequest, key("job"), Object::ProvisioningRequest(request.into()));
    bench
}

fn conditions(bench: &mut Bench, second: u64) -> Vec<String> {
    bench.run_to(second);
    let Object::ProvisioningRequest(request) = &bench.objects[&(Kind::ProvisioningRequest, key("job"))] else {
        panic!()
    };
    spell(&request.conditions)
}

fn is_status_write(request: &ClusterRequest) -> bool {
    matches!(request, ClusterRequest::WriteStatus(_))
}

#[test]
fn a_request_is_provisioned_once_its_nodes_are_there_and_is_booked_for_ten_minutes() {
    let mut bench = asking(ATOMIC, 3, &[]);
    assert_eq!(conditions(&mut bench, 30), [ACCEPTED, "Provisioned=false NodesAreArriving"]);
    assert_eq!(bench.resizes(), ["a 1->3"]);
    bench.join_all("a");
    assert_eq!(conditions(&mut bench, 32), [ACCEPTED, "Provisioned=true CapacityIsProvisioned"]);
    assert_eq!(conditions(&mut bench, 625).len(), 2);
    assert_eq!(bench.deletes(), [""; 0]);
    assert_eq!(conditions(&mut bench, 680)[1], "BookingExpired=true CapacityReservationTimeExpired");
    assert_eq!(bench.deletes().len(), 2);
}

#[test]
fn a_booking_ends_when_its_pods_are_bound() {
    let mut bench = asking(CHECK, 1, &[]);
    assert_eq!(conditions(&mut bench, 5), [ACCEPTED, "Provisioned=true CapacityIsFound"]);
    bench.add_pod("worker-1", &replica("worker", 3000).on("a-1").with(|it| it.policy.consumes = Some("job".into())));
    assert_eq!(conditions(&mut bench, 20)[1], "BookingExpired=true CapacityBookingConsumed");
}

#[test]
fn a_check_buys_nothing_and_fails_for_good_only_if_it_says_so() {
    for (parameters, answer) in
        [(&[][..], "Provisioned=false CapacityIsNotFound"), (&[("noRetry", "true")], "Failed=true CapacityIsNotFound")]
    {
        let mut bench = asking(CHECK, 2, parameters);
        assert_eq!(conditions(&mut bench, 300), [ACCEPTED, answer]);
        assert_eq!(bench.resizes(), [""; 0]);
    }
}

#[test]
fn only_requests_for_this_instance_are_answered() {
    let (blue, prefixed) = ([("processorInstance", "blue")], format!("blue{CHECK}"));
    let cases = [
        (None, CHECK, &blue[..], false),
        (None, "queued-provisioning.gke.io", &[], false),
        (Some("blue"), CHECK, &blue, true),
        (Some("green"), CHECK, &blue, false),
        (Some("blue"), CHECK, &[], false),
        (Some("blue"), &prefixed, &[], true),
        (Some("blue"), ATOMIC, &[], false),
    ];
    for (instance, class, parameters, is_ours) in cases {
        let mut bench = asking(class, 1, parameters);
        bench.settings.reservations.processor_instance = instance.map(Into::into);
        assert_eq!(
            conditions(&mut bench, 30).len(),
            if is_ours { 2 } else { 0 },
            "{instance:?} {class} {parameters:?}"
        );
    }
}

#[test]
fn a_request_fails_when_its_time_is_up() {
    let mut bench = asking(ATOMIC, 5, &[("ValidUntilSeconds", "100")]);
    assert_eq!(conditions(&mut bench, 99), [ACCEPTED, "Provisioned=false CapacityIsNotFound"]);
    assert_eq!(conditions(&mut bench, 120)[1], "Failed=true Expired");
    assert_eq!(bench.resizes(), [""; 0]);
}

#[test]
fn an_absurd_lifetime_is_a_long_one() {
    let mut bench = asking(ATOMIC, 1, &[("ValidUntilSeconds", &u64::MAX.to_string())]);
    assert_eq!(conditions(&mut bench, 30), [ACCEPTED, "Provisioned=true CapacityIsProvisioned"]);
}

#[test]
fn a_missing_template_is_waited_for_and_then_fails_the_request() {
    let mut bench = asking(ATOMIC, 2, &[]);
    bench.remove(Kind::PodTemplate, key("worker"));
    assert_eq!(conditions(&mut bench, 55), [ACCEPTED]);
    assert_eq!(conditions(&mut bench, 80), [ACCEPTED, "Failed=true FailedToCreatePods"]);
}

#[test]
fn nothing_is_bought_for_a_request_that_cannot_be_answered() {
    let mut bench = asking(ATOMIC, 3, &[]);
    bench.answer_api(is_status_write, Reply::Done(Err(ApiError::Forbidden("no".into()))));
    bench.run_to(200);
    assert_eq!((bench.resizes().len(), bench.told("status_unwritable").len()), (0, 1));
    bench.stop_meddling();
    bench.run_to(500);
    assert_eq!(bench.resizes(), ["a 1->3"]);
}

#[test]
fn a_successor_gives_back_what_its_predecessor_bought_and_keeps_the_pause() {
    let mut bench = asking(ATOMIC, 4, &[]);
    bench.settings.group_defaults.unneeded_time = secs(7200);
    bench.settings.group_defaults.max_provision_time = secs(120);
    (bench.settings.grow.first_backoff, bench.settings.reservations.first_backoff) = (secs(200), secs(600));
    bench.run_to(10);
    let name = bench.launch("a", MachineState::Running);
    bench.join("a", &name, |_| {});
    bench.run_to(40);
    bench.crash();
    bench.run_to(280);
    assert_eq!((bench.told("batch_given_back").len(), bench.deletes()), (1, vec!["a-2@195".into()]));
    bench.unlist(&name);
    bench.crash();
    bench.run_to(700);
    assert_eq!(bench.growth_causes().len(), 1);
    bench.run_to(900);
    assert_eq!(bench.growth_causes().len(), 2);
}
