//! The gRPC service: it decodes a call, lets the faults at it, and applies it.

use std::sync::{Arc, Weak};

use axum::extract::{Request, State};
use futures::future::BoxFuture;
use prost::Message;
use tonic::Status;
use tonic::server::{Grpc, UnaryService};
use tonic_prost::ProstCodec;

use super::group::machine_name;
use super::state::{Fleets, Shared};
use super::{Call, Entry, Fault, Fleet, Rpc, answers, wire};
use crate::lock;

type Response = http::Response<tonic::body::Body>;

pub async fn route(State(cloud): State<Weak<Shared>>, request: Request) -> Response {
    let Some(cloud) = cloud.upgrade() else { return Status::unavailable("the lab has closed").into_http() };
    let method = request.uri().path().strip_prefix(wire::SERVICE).unwrap_or_default().to_owned();
    let exchange = Exchange { cloud, request };
    match method.as_str() {
        "Refresh" => exchange.read(Rpc::Refresh, |_, _, ()| Ok(())).await,
        "Cleanup" => exchange.read(Rpc::Cleanup, |_, _, ()| Ok(())).await,
        "GetAvailableGPUTypes" => exchange.read(Rpc::GpuTypes, |_, _, ()| Ok(())).await,
        "GPULabel" => exchange.read(Rpc::GpuLabel, |_, _, ()| Ok(wire::LabelResponse { label: "gpu".into() })).await,
        "NodeGroups" => exchange.read(Rpc::Groups, groups).await,
        "NodeGroupForNode" => exchange.read(Rpc::GroupForNode, group_for_node).await,
        "NodeGroupTargetSize" => exchange.read(Rpc::TargetSize, target_size).await,
        "NodeGroupNodes" => exchange.read(Rpc::Nodes, nodes).await,
        "NodeGroupTemplateNodeInfo" => exchange.read(Rpc::Template, template).await,
        "NodeGroupGetOptions" => exchange.read(Rpc::Options, options).await,
        "NodeGroupIncreaseSize" => exchange.write::<wire::ResizeRequest>(Rpc::IncreaseSize).await,
        "NodeGroupDecreaseTargetSize" => exchange.write::<wire::ResizeRequest>(Rpc::DecreaseTargetSize).await,
        "NodeGroupDeleteNodes" => exchange.write::<wire::DeleteRequest>(Rpc::DeleteNodes).await,
        _ => Status::unimplemented(method).into_http(),
    }
}

fn fleet<'a>(fleets: &'a Fleets, id: &str) -> Result<&'a Fleet, Status> {
    fleets.get(id).ok_or_else(|| Status::unknown(format!("no group {id:?}")))
}

fn groups(_: &Shared, fleets: &Fleets, (): ()) -> Result<wire::GroupsResponse, Status> {
    Ok(wire::GroupsResponse { groups: fleets.values().map(|fleet| answers::group(&fleet.group)).collect() })
}

fn group_for_node(_: &Shared, fleets: &Fleets, request: wire::NodeRequest) -> Result<wire::GroupResponse, Status> {
    let machine = machine_name(&request.node.unwrap_or_default().provider_id);
    let owner = fleets.values().find(|fleet| fleet.machine(&machine).is_some());
    Ok(wire::GroupResponse { group: Some(owner.map(|fleet| answers::group(&fleet.group)).unwrap_or_default()) })
}

fn target_size(_: &Shared, fleets: &Fleets, request: wire::GroupRequest) -> Result<wire::SizeResponse, Status> {
    Ok(wire::SizeResponse { target: fleet(fleets, &request.id)?.target })
}

fn nodes(_: &Shared, fleets: &Fleets, request: wire::GroupRequest) -> Result<wire::NodesResponse, Status> {
    fleet(fleets, &request.id).map(answers::nodes)
}

fn template(cloud: &Shared, fleets: &Fleets, request: wire::GroupRequest) -> Result<wire::TemplateResponse, Status> {
    answers::template(&fleet(fleets, &request.id)?.group, cloud.options.generation)
}

fn options(cloud: &Shared, fleets: &Fleets, request: wire::OptionsRequest) -> Result<wire::OptionsResponse, Status> {
    let group = &fleet(fleets, &request.id)?.group;
    let options = answers::options(group, request.defaults.unwrap_or_default(), cloud.options.generation)?;
    Ok(wire::OptionsResponse { options: Some(options) })
}

/// A request that can say what it is about.
trait Subject: Message + Default + 'static {
    fn describe(&self, _call: &mut Call) {}
}

impl Subject for () {}

impl Subject for wire::GroupRequest {
    fn describe(&self, call: &mut Call) {
        call.group = Some(self.id.clone());
    }
}

impl Subject for wire::OptionsRequest {
    fn describe(&self, call: &mut Call) {
        call.group = Some(self.id.clone());
    }
}

impl Subject for wire::NodeRequest {
    fn describe(&self, call: &mut Call) {
        call.machines = self.node.iter().map(|node| machine_name(&node.provider_id)).collect();
    }
}

impl Subject for wire::ResizeRequest {
    fn describe(&self, call: &mut Call) {
        (call.group, call.delta) = (Some(self.id.clone()), self.delta);
    }
}

impl Subject for wire::DeleteRequest {
    fn describe(&self, call: &mut Call) {
        call.group = Some(self.id.clone());
        call.machines = self.nodes.iter().map(|node| machine_name(&node.provider_id)).collect();
    }
}

type Answer<In, Out> = fn(&Shared, &Fleets, In) -> Result<Out, Status>;

struct Exchange {
    cloud: Arc<Shared>,
    request: Request,
}

impl Exchange {
    async fn read<In: Subject, Out: Message + 'static>(self, rpc: Rpc, answer: Answer<In, Out>) -> Response {
        let method = Method { cloud: self.cloud, rpc, answer };
        Grpc::new(ProstCodec::<Out, In>::default()).unary(method, self.request).await
    }

    /// A write is applied from its [`Call`], and its answer is empty.
    async fn write<In: Subject>(self, rpc: Rpc) -> Response {
        self.read::<In, ()>(rpc, |_, _, _| Ok(())).await
    }
}

struct Method<In, Out> {
    cloud: Arc<Shared>,
    rpc: Rpc,
    answer: Answer<In, Out>,
}

impl<In: Subject, Out: Message + 'static> UnaryService<In> for Method<In, Out> {
    type Response = Out;
    type Future = BoxFuture<'static, Result<tonic::Response<Out>, Status>>;

    fn call(&mut self, request: tonic::Request<In>) -> Self::Future {
        let (cloud, rpc, answer) = (self.cloud.clone(), self.rpc, self.answer);
        // A call that has arrived goes on, whatever becomes of the caller.
        let outcome = tokio::spawn(async move {
            let outcome = serve(&cloud, rpc, request.into_inner(), answer).await;
            outcome.inspect_err(|status| cloud.record([Entry::Refused { rpc, message: status.message().into() }]))
        });
        Box::pin(async { outcome.await.map_err(|error| Status::internal(error.to_string()))?.map(Into::into) })
    }
}

async fn serve<In: Subject, Out>(
    cloud: &Shared,
    rpc: Rpc,
    request: In,
    answer: Answer<In, Out>,
) -> Result<Out, Status> {
    let mut call = Call { rpc, group: None, machines: Vec::new(), delta: 0 };
    request.describe(&mut call);
    cloud.record([Entry::Called(call.clone())]);
    let Some(((fault, snapshot), handle)) = cloud.faults.select(|calls| calls.include(&call)) else {
        cloud.apply(&call).await?;
        return answer(cloud, &lock(&cloud.fleets), request);
    };

    if !matches!(fault, Fault::HoldReply | Fault::LoseReply) {
        handle.strike();
    }
    match fault {
        Fault::Refuse(code, message) => return Err(Status::new(code, message)),
        Fault::Delay(delay) => tokio::time::sleep(delay).await,
        Fault::Hold => handle.lifted().await,
        _ => {}
    }
    cloud.apply(&call).await?;
    let mut fleets = lock(&cloud.fleets).clone();
    match fault {
        Fault::HoldReply => {
            handle.strike();
            handle.lifted().await;
        }
        Fault::LoseReply => {
            handle.strike();
            return Err(Status::unavailable("the connection was reset"));
        }
        Fault::Stale => fleets = Fleets::clone(&snapshot),
        Fault::Omit(names) => {
            fleets.values_mut().for_each(|fleet| fleet.machines.retain(|machine| !names.contains(&machine.name)));
        }
        _ => {}
    }
    answer(cloud, &fleets, request)
}
