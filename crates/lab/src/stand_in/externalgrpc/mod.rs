//! Servers of the externalgrpc protocol. They share its framing and differ in what each call does.

mod claudie;
mod plain;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use prost::Message;
use tonic::Status;

pub use self::claudie::{Claudie, NodeLookup};
pub use self::plain::ExternalGrpc;
use super::{Access, Class, Gate, Outside, Rebuff, Request, Response, Service, StandIn, Truth};
use crate::cloud::{Group, answers, wire};
use crate::{Workdir, lock};

/// A flag for compression, and the length.
const FRAME_HEADER_BYTES: usize = 5;

/// What one server does.
pub trait Behaviour: Send + 'static {
    /// See [`StandIn::IS_TERSE`].
    const IS_TERSE: bool = false;
    /// See [`StandIn::DELETES_NODES`].
    const DELETES_NODES: bool = false;

    /// With empty groups.
    fn new(groups: &[Group]) -> Self;

    /// What is so.
    fn truth(&mut self) -> &mut Truth;

    /// Finishes every transition.
    fn settle(&mut self);

    /// Carries out a call about one group, and gives the encoded reply.
    fn call(&mut self, method: &str, group: &Group, request: &Request) -> Result<Vec<u8>, Status>;

    /// Reloads whatever it caches.
    fn refresh(&mut self) {}

    /// How it words a call that it turns down.
    fn rebuff(how: Rebuff) -> Status;
}

/// A stand-in for `--cloud-provider=externalgrpc`.
pub struct Grpc<B> {
    server: Arc<Server<B>>,
    gate: Gate,
    config: PathBuf,
    _workdir: Arc<Workdir>,
}

struct Server<B> {
    groups: Vec<Group>,
    behaviour: Mutex<B>,
}

#[async_trait]
impl<B: Behaviour> StandIn for Grpc<B> {
    const IS_TERSE: bool = B::IS_TERSE;
    const DELETES_NODES: bool = B::DELETES_NODES;

    async fn start(groups: &[Group]) -> Result<Self> {
        let server = Arc::new(Server { groups: groups.into(), behaviour: B::new(groups).into() });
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
        Ok(lock(&self.server.behaviour).truth().clone())
    }

    async fn settle(&self) -> Result<()> {
        lock(&self.server.behaviour).settle();
        Ok(())
    }

    async fn meddle(&self, change: Outside) -> Result<()> {
        lock(&self.server.behaviour).truth().meddle(change)
    }

    /// The protocol has no pages.
    fn set_page_size(&self, _items: usize) {}
}

#[async_trait]
impl<B: Behaviour> Service for Server<B> {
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
        B::rebuff(how).into_http::<Bytes>()
    }
}

impl<B: Behaviour> Server<B> {
    fn call(&self, request: &Request) -> Result<Vec<u8>, Status> {
        let id = match method(request) {
            "Refresh" => {
                lock(&self.behaviour).refresh();
                return Ok(Vec::new());
            }
            "GPULabel" => return Ok(wire::LabelResponse { label: "gpu".into() }.encode_to_vec()),
            "NodeGroups" => {
                return Ok(
                    wire::GroupsResponse { groups: self.groups.iter().map(answers::group).collect() }.encode_to_vec()
                );
            }
            "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" => decode::<wire::ResizeRequest>(request)?.id,
            "NodeGroupDeleteNodes" => decode::<wire::DeleteRequest>(request)?.id,
            other if other.starts_with("NodeGroup") => decode::<wire::GroupRequest>(request)?.id,
            other => return Err(Status::unimplemented(other)),
        };
        let group = self.groups.iter().find(|group| group.name == id);
        let group = group.ok_or_else(|| Status::unknown(format!("no group {id:?}")))?;
        lock(&self.behaviour).call(method(request), group, request)
    }
}

fn method(request: &Request) -> &str {
    request.uri().path().strip_prefix(wire::SERVICE).unwrap_or_default()
}

fn decode<T: Message + Default>(request: &Request) -> Result<T, Status> {
    let message = request.body().get(FRAME_HEADER_BYTES..).unwrap_or_default();
    T::decode(message).map_err(|error| Status::invalid_argument(error.to_string()))
}
