//! An externalgrpc server that promises no more than the protocol does: a repeated delete cuts again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use prost::Message;
use tonic::Status;

use super::{Access, Class, Cut, Gate, Life, Outside, Rebuff, Request, Response, Service, StandIn, Truth};
use crate::cloud::{Generation, Group, MachineState, answers, wire};
use crate::{Workdir, lock};

/// A flag for compression, and the length.
const FRAME_HEADER_BYTES: usize = 5;

/// The stand-in for `--cloud-provider=externalgrpc`.
pub struct ExternalGrpc {
    server: Arc<Server>,
    gate: Gate,
    config: PathBuf,
    _workdir: Arc<Workdir>,
}

struct Server {
    groups: Vec<Group>,
    truth: Mutex<Truth>,
}

#[async_trait]
impl StandIn for ExternalGrpc {
    async fn start(groups: &[Group]) -> Result<Self> {
        let truth = Truth::new(groups, |name, serial| format!("lab://{name}/{serial}")).into();
        let server = Arc::new(Server { groups: groups.into(), truth });
        let (gate, workdir) = (Gate::open(server.clone()).await?, Workdir::new()?);
        let config = workdir.write("cloud.yaml", format!("address: \"{}\"\ngrpc_timeout: 10s\n", gate.address()))?;
        Ok(Self { server, gate, config, _workdir: workdir })
    }

    fn access(&self) -> Access {
        Access { provider: "externalgrpc", cloud_config: Some(self.config.clone()), ..Access::default() }
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn truth(&self) -> Result<Truth> {
        Ok(lock(&self.server.truth).clone())
    }

    async fn settle(&self) -> Result<()> {
        lock(&self.server.truth).settle();
        Ok(())
    }

    async fn meddle(&self, change: Outside) -> Result<()> {
        lock(&self.server.truth).meddle(change)
    }

    /// The protocol has no pages.
    fn set_page_size(&self, _items: usize) {}
}

#[async_trait]
impl Service for Server {
    fn classify(&self, request: &Request) -> (Class, String) {
        let class = match method(request) {
            "NodeGroupDeleteNodes" => Class::Destroy,
            "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" => Class::Resize,
            "NodeGroupTemplateNodeInfo" | "NodeGroupGetOptions" => Class::Describe,
            "GPULabel" => Class::Probe,
            _ => Class::Read,
        };
        (class, method(request).into())
    }

    async fn answer(&self, request: &Request) -> Response {
        let message = match self.call(request) {
            Ok(message) => message,
            Err(status) => return status.into_http(),
        };
        let mut response = Response::new([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat().into());
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        response.extensions_mut().insert::<HeaderMap>([(Status::GRPC_STATUS, 0.into())].into_iter().collect());
        response
    }

    fn rebuff(&self, _request: &Request, how: Rebuff) -> Response {
        let status = match how {
            Rebuff::Refuse => Status::failed_precondition("not in this state"),
            Rebuff::Throttle => Status::resource_exhausted("too many requests"),
            Rebuff::Deny => Status::permission_denied("not allowed"),
        };
        status.into_http::<Bytes>()
    }
}

impl Server {
    fn call(&self, request: &Request) -> Result<Vec<u8>, Status> {
        let mut truth = lock(&self.truth);
        let named_group = || self.group(&decode::<wire::GroupRequest>(request)?.id);
        Ok(match method(request) {
            "Refresh" => Vec::new(),
            "GPULabel" => wire::LabelResponse { label: "gpu".into() }.encode_to_vec(),
            "NodeGroups" => {
                wire::GroupsResponse { groups: self.groups.iter().map(answers::group).collect() }.encode_to_vec()
            }
            "NodeGroupTargetSize" => {
                wire::SizeResponse { target: truth.sizes[&named_group()?.name] as i32 }.encode_to_vec()
            }
            "NodeGroupNodes" => nodes(&truth, named_group()?).encode_to_vec(),
            "NodeGroupTemplateNodeInfo" => answers::template(named_group()?, Generation::New)?.encode_to_vec(),
            "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" => {
                let wire::ResizeRequest { delta, id } = decode(request)?;
                let size = truth.sizes[&self.group(&id)?.name].saturating_add_signed(delta);
                truth.resize(&id, size);
                Vec::new()
            }
            "NodeGroupDeleteNodes" => {
                let wire::DeleteRequest { nodes, id } = decode(request)?;
                for node in nodes {
                    let member = truth.members(&id).find(|machine| machine.provider_id == node.provider_id);
                    let name = member.ok_or_else(|| Status::unknown("not a member"))?.name.clone();
                    truth.doom(&name, Cut::Yes).map_err(|error| Status::internal(error.to_string()))?;
                }
                Vec::new()
            }
            other => return Err(Status::unimplemented(other)),
        })
    }

    fn group(&self, id: &str) -> Result<&Group, Status> {
        self.groups.iter().find(|group| group.name == id).ok_or_else(|| Status::unknown(format!("no group {id:?}")))
    }
}

fn method(request: &Request) -> &str {
    request.uri().path().strip_prefix(wire::SERVICE).unwrap_or_default()
}

fn decode<T: Message + Default>(request: &Request) -> Result<T, Status> {
    let message = request.body().get(FRAME_HEADER_BYTES..).unwrap_or_default();
    T::decode(message).map_err(|error| Status::invalid_argument(error.to_string()))
}

fn nodes(truth: &Truth, group: &Group) -> wire::NodesResponse {
    let instances = truth.members(&group.name).map(|machine| {
        let state = match machine.life {
            Life::Booting => MachineState::Creating,
            Life::Failed => MachineState::OutOfStock,
            Life::Running => MachineState::Running,
            Life::Dying | Life::Gone => MachineState::Deleting,
        };
        wire::Instance { id: machine.provider_id.clone(), status: group.lists_states.then(|| answers::status(state)) }
    });
    wire::NodesResponse { instances: instances.collect() }
}
