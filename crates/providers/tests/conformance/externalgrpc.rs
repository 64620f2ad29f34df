//! The externalgrpc client against a server that answers with bytes built from the protocol's field numbers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use ebbtide_core::model::*;
use ebbtide_core::protocol::{CloudError, CloudRequest, RemovalTarget, Reply, Step};
use ebbtide_core::settings::Settings;
use ebbtide_providers::externalgrpc::ExternalGrpc;
use ebbtide_providers::{Dispatcher, Provider};
use http_body_util::{BodyExt, Full};
use prost::encoding;
use tonic::Status;
use tonic::transport::server::TcpIncoming;

fn nested(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding::bytes::encode(number, &content.as_ref().to_vec(), &mut bytes);
    bytes
}

fn int(number: u32, value: i64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding::int64::encode(number, &value, &mut bytes);
    bytes
}

fn double(number: u32, value: f64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding::double::encode(number, &value, &mut bytes);
    bytes
}

fn pair(number: u32, key: &str, value: impl AsRef<[u8]>) -> Vec<u8> {
    nested(number, [nested(1, key), nested(2, value)].concat())
}

fn contains(message: &[u8], field: &[u8]) -> bool {
    message.windows(field.len()).any(|window| window == field)
}

/// A method with no answer is unimplemented, and a call that names something `hanging` is never answered.
#[derive(Default)]
struct Server {
    answers: Mutex<HashMap<&'static str, Result<Vec<u8>, Status>>>,
    calls: Mutex<Vec<(String, Vec<u8>)>>,
}

impl Server {
    fn answer(&self, method: &'static str, message: Vec<u8>) {
        self.answers.lock().unwrap().insert(method, Ok(message));
    }

    fn fail(&self, method: &'static str, status: Status) {
        self.answers.lock().unwrap().insert(method, Err(status));
    }

    fn received(&self, method: &str) -> Vec<Vec<u8>> {
        self.calls.lock().unwrap().iter().filter(|(called, _)| called == method).map(|(_, body)| body.clone()).collect()
    }
}

async fn handle(State(server): State<Arc<Server>>, request: Request) -> http::Response<Body> {
    let service = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/";
    let method = request.uri().path().strip_prefix(service).unwrap().to_owned();
    let message = to_bytes(request.into_body(), usize::MAX).await.unwrap()[5..].to_vec();
    server.calls.lock().unwrap().push((method.clone(), message.clone()));
    if contains(&message, b"hanging") {
        std::future::pending::<()>().await;
    }
    let answer = server.answers.lock().unwrap().get(method.as_str()).cloned();
    match answer.unwrap_or_else(|| Err(Status::unimplemented(method))) {
        Err(status) => status.into_http(),
        Ok(message) => {
            let frame = [&[0][..], &u32::try_from(message.len()).unwrap().to_be_bytes(), &message].concat();
            let trailers = http::HeaderMap::from_iter([(Status::GRPC_STATUS, 0.into())]);
            let body = Full::new(Bytes::from(frame)).with_trailers(async { Some(Ok(trailers)) });
            http::Response::builder().header("content-type", "application/grpc").body(Body::new(body)).unwrap()
        }
    }
}

fn start(timeout: &str) -> (Arc<Server>, ExternalGrpc) {
    let (server, incoming) = (Arc::<Server>::default(), TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap());
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, format!("address: {}\ngrpc_timeout: {timeout}\n", incoming.local_addr().unwrap())).unwrap();
    let routes = axum::Router::new().fallback(handle).with_state(server.clone());
    tokio::spawn(tonic::transport::Server::builder().add_routes(routes.into()).serve_with_incoming(incoming));
    (server, ExternalGrpc::from_config(config.path()).unwrap())
}

fn unjoined(machine: &str) -> RemovalTarget {
    RemovalTarget { id: "r".into(), group: "a".into(), machine: machine.into(), ..RemovalTarget::default() }
}

fn defaults() -> GroupOptions {
    GroupOptions { ignore_daemon_utilization: true, ..Settings::default().group_defaults }
}

#[tokio::test]
async fn a_group_with_impossible_bounds_is_left_out_and_the_rest_are_listed() {
    let (server, cloud) = start("1m");
    let group = |id, min, max| nested(1, [nested(1, id), int(2, min), int(3, max)].concat());
    server.answer("Refresh", vec![]);
    server.answer("NodeGroups", [group("bad", -1, 5), group("good", 1, 5)].concat());
    server.fail("GPULabel", Status::internal("not yet"));
    let expected = GroupList { groups: vec![GroupSpec { id: "good".into(), min: 1, max: 5 }], gpu_label: None };
    assert_eq!(cloud.list_groups().await, Ok(expected));
    server.answer("GPULabel", nested(1, "gpu"));
    assert_eq!(cloud.list_groups().await.unwrap().gpu_label, Some("gpu".into()));
}

#[tokio::test]
async fn members_come_with_their_states_even_in_a_large_reply() {
    let (server, cloud) = start("1m");
    let instance = |id, status: Vec<u8>| nested(1, [nested(1, id), nested(2, status)].concat());
    let error = nested(2, [nested(1, "STOCKOUT"), nested(2, "none left")].concat());
    let members = [
        instance("a", error.clone()),
        instance("b", int(1, 2)),
        instance("c", [int(1, 2), error].concat()),
        instance("d", int(1, 3)),
    ];
    server.answer("NodeGroupNodes", [members.concat(), nested(99, vec![0; 5 << 20])].concat());
    server.answer("NodeGroupTargetSize", int(1, 3));
    let reading = cloud.read_group(&"a".into()).await.unwrap();
    let failed = MachineState::Failed(LaunchError { code: "STOCKOUT".into(), message: "none left".into() });
    let states = vec![MachineState::Running, MachineState::Creating, failed, MachineState::Deleting];
    assert_eq!((reading.target, reading.members.into_values().collect()), (3, states));
    server.answer("NodeGroupTargetSize", int(1, -1));
    assert!(cloud.read_group(&"a".into()).await.unwrap_err().to_string().contains("negative"));
}

#[tokio::test]
async fn a_template_is_read_from_either_generation_and_priced_when_asked() {
    let (server, cloud) = start("1m");
    let describe = async |with_price| cloud.describe_group(&"a".into(), defaults(), with_price).await.unwrap();
    assert_eq!(describe(true).await, GroupDetails::default());
    let taint = nested(5, [nested(1, "gpu"), nested(3, "NoSchedule")].concat());
    let node = [nested(1, pair(11, "pool", "a")), nested(2, taint), nested(3, pair(1, "cpu", nested(1, "4")))].concat();
    server.answer("PricingNodePrice", double(1, 0.25));
    for (field, price) in [(1, None), (2, Some(0.25))] {
        server.answer("NodeGroupTemplateNodeInfo", nested(field, &node));
        let details = describe(price.is_some()).await;
        let template = details.template.unwrap();
        assert_eq!((template.labels.get("pool").unwrap().as_str(), template.allocatable.cpu_millis), ("a", 4000));
        assert_eq!(
            (template.taints, details.hourly_price),
            (vec![Taint::new("gpu", "", TaintEffect::NoSchedule)], price)
        );
    }
    assert!(contains(&server.received("PricingNodePrice")[0], &pair(3, "pool", "a")));
}

#[tokio::test]
async fn options_are_sent_in_both_generations_and_missing_durations_keep_their_defaults() {
    let (server, cloud) = start("1m");
    let own = GroupOptions {
        utilization_threshold: 0.25,
        gpu_utilization_threshold: 0.0,
        unneeded_time: Duration::from_secs(7),
        ..defaults()
    };
    for (unneeded, can_state_switches) in [(nested(3, int(1, 7_000_000_000)), false), (nested(8, int(1, 7)), true)] {
        server.answer("NodeGroupGetOptions", nested(1, [double(1, 0.25), unneeded].concat()));
        let options = cloud.describe_group(&"a".into(), defaults(), false).await.unwrap().options;
        assert_eq!(options, Some(GroupOptions { ignore_daemon_utilization: !can_state_switches, ..own }));
    }
    let sent = &server.received("NodeGroupGetOptions")[0];
    assert!(contains(sent, &nested(3, int(1, 600_000_000_000))) && contains(sent, &nested(8, int(1, 600))));
}

#[tokio::test]
async fn the_template_and_the_options_each_survive_a_failure_of_the_other() {
    let (server, cloud) = start("1m");
    let describe = async || {
        let details = cloud.describe_group(&"a".into(), defaults(), false).await.ok()?;
        Some((details.template.map(|it| it.capacity.cpu_millis), details.options.map(|it| it.utilization_threshold)))
    };
    let template = nested(2, nested(3, pair(1, "cpu", nested(1, "4"))));
    server.answer("NodeGroupTemplateNodeInfo", template.clone());
    server.fail("NodeGroupGetOptions", Status::unknown("not implemented"));
    assert_eq!(describe().await, Some((Some(4000), None)));

    server.fail("NodeGroupTemplateNodeInfo", Status::internal("no image"));
    server.answer("NodeGroupGetOptions", nested(1, double(1, 0.25)));
    assert_eq!(describe().await, Some((Some(4000), Some(0.25))));
    assert_eq!(describe().await, None, "with nothing new to tell, the failure is reported");

    server.answer("NodeGroupTemplateNodeInfo", template);
    server.fail("NodeGroupGetOptions", Status::unavailable("reset"));
    assert_eq!(describe().await, Some((Some(4000), Some(0.25))));
}

#[tokio::test]
async fn a_resize_is_sent_as_a_difference() {
    let (server, cloud) = start("1m");
    for (method, to, delta) in [("NodeGroupIncreaseSize", 7, 2), ("NodeGroupDecreaseTargetSize", 4, -1)] {
        server.answer(method, vec![]);
        cloud.resize(&"a".into(), 5, to).await.unwrap();
        assert_eq!(server.received(method), [[int(1, delta), nested(2, "a")].concat()]);
    }
}

#[tokio::test]
async fn a_failed_delete_is_sent_once_and_proves_nothing_unless_claudie_refused_it() {
    let (server, cloud) = start("1m");
    for status in [Status::not_found("gone"), Status::unavailable("reset"), Status::unimplemented("no")] {
        server.fail("NodeGroupDeleteNodes", status);
        assert!(matches!(cloud.commit(&unjoined("m")).await, Err(CloudError::Unknown(_))));
    }
    server.fail("NodeGroupDeleteNodes", Status::internal("failed: cluster has on going changes"));
    assert!(matches!(cloud.commit(&unjoined("m")).await, Err(CloudError::Busy(_))));
    let node = [nested(1, "m"), nested(2, "m"), pair(4, "k8s.io/cluster-autoscaler/fake-node-reason", "unregistered")];
    assert_eq!(server.received("NodeGroupDeleteNodes"), vec![[nested(1, node.concat()), nested(2, "a")].concat(); 4]);
}

#[tokio::test]
async fn a_write_that_is_never_answered_ends_as_unknown() {
    let (_server, cloud) = start("50ms");
    assert!(matches!(cloud.commit(&unjoined("hanging")).await, Err(CloudError::Unknown(_))));
}

#[tokio::test]
async fn a_write_starts_only_in_time_and_only_for_the_leader() {
    let (server, cloud) = start("1m");
    server.answer("NodeGroupDeleteNodes", vec![]);
    let dispatcher = Dispatcher::new(Arc::new(cloud));
    let commit = CloudRequest::Remove { step: Step::Commit, target: Box::new(unjoined("m")), start_by: Timestamp(10) };
    for (now, is_leader) in [(11, true), (10, false)] {
        let reply = dispatcher.dispatch(commit.clone(), Timestamp(now), is_leader).await;
        assert!(matches!(reply, Reply::Step(Err(CloudError::Busy(_)))), "{reply:?}");
    }
    assert!(matches!(dispatcher.dispatch(commit, Timestamp(10), true).await, Reply::Step(Ok(_))));
    assert_eq!(server.received("NodeGroupDeleteNodes").len(), 1);
}

#[tokio::test]
async fn a_group_that_hangs_leaves_room_for_the_others() {
    let (server, cloud) = start("1m");
    server.answer("NodeGroupTargetSize", int(1, 0));
    server.answer("NodeGroupNodes", vec![]);
    let dispatcher = Arc::new(Dispatcher::new(Arc::new(cloud)));
    let mut reads = tokio::task::JoinSet::new();
    for group in std::iter::repeat_n("hanging", 100).chain(["well"]) {
        let dispatcher = dispatcher.clone();
        reads
            .spawn(async move { dispatcher.dispatch(CloudRequest::ReadGroup(group.into()), Timestamp(0), true).await });
    }
    assert_eq!(reads.join_next().await.unwrap().unwrap(), Reply::Group(Ok(GroupReading::default())));
}

#[tokio::test]
async fn many_groups_that_hang_leave_room_for_the_others() {
    let (server, cloud) = start("1m");
    server.answer("NodeGroupTargetSize", int(1, 0));
    server.answer("NodeGroupNodes", vec![]);
    let dispatcher = Arc::new(Dispatcher::new(Arc::new(cloud)));
    let mut reads = tokio::task::JoinSet::new();
    for group in (0..100).map(|number| format!("hanging-{number}")).chain(["well".into()]) {
        let (dispatcher, read) = (dispatcher.clone(), CloudRequest::ReadGroup(GroupId::new(group)));
        reads.spawn(async move { dispatcher.dispatch(read, Timestamp(0), true).await });
    }
    assert_eq!(reads.join_next().await.unwrap().unwrap(), Reply::Group(Ok(GroupReading::default())));
}

#[tokio::test]
async fn a_server_is_reached_by_its_socket() {
    let (server, folder) = (Arc::<Server>::default(), tempfile::tempdir().unwrap());
    let (socket, config) = (folder.path().join("cloud.sock"), folder.path().join("cloud.yaml"));
    let accept = async |listener: tokio::net::UnixListener| Some((listener.accept().await.map(|it| it.0), listener));
    let incoming = futures::stream::unfold(tokio::net::UnixListener::bind(&socket).unwrap(), accept);
    let routes = axum::Router::new().fallback(handle).with_state(server.clone());
    tokio::spawn(tonic::transport::Server::builder().add_routes(routes.into()).serve_with_incoming(incoming));
    server.answer("NodeGroupIncreaseSize", vec![]);
    for scheme in ["unix:", "unix://"] {
        std::fs::write(&config, format!("address: {scheme}{}\ngrpc_timeout: 1m\n", socket.display())).unwrap();
        ExternalGrpc::from_config(&config).unwrap().resize(&"a".into(), 0, 1).await.unwrap();
    }
    assert_eq!(server.received("NodeGroupIncreaseSize").len(), 2);
}

#[tokio::test]
async fn claudies_escaped_label_keys_are_those_that_its_nodes_get() {
    let (server, cloud) = start("1m");
    server.answer("NodeGroupTemplateNodeInfo", nested(1, nested(1, pair(11, "claudie.io~1nodepool", "a"))));
    let template = cloud.describe_group(&"a".into(), defaults(), false).await.unwrap().template.unwrap();
    assert_eq!(template.labels, [("claudie.io/nodepool", "a")].into_iter().collect());
}
