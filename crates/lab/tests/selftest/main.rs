//! Tests of the lab itself. The test plays the autoscaler.

mod audit;
mod cloud;
mod control_plane;

use anyhow::Result;
use ebbtide_lab::cloud::{Cloud, CloudOptions, Group, provider_id, wire};
use ebbtide_lab::{Components, Lab};
use prost::Message;
use tonic::Status;
use tonic::transport::{Channel, Endpoint};
use tonic_prost::ProstCodec;

async fn small_lab(groups: impl IntoIterator<Item = Group>) -> Result<(Lab, Caller)> {
    let lab = Lab::start_with(groups, CloudOptions::default(), Components::API_ONLY).await?;
    let caller = Caller::plain(&lab.cloud)?;
    Ok((lab, caller))
}

/// A client of the cloud.
struct Caller(Channel);

impl Caller {
    fn plain(cloud: &Cloud) -> Result<Self> {
        Ok(Self(Endpoint::from_shared(format!("http://{}", cloud.address()))?.connect_lazy()))
    }

    async fn call<Out>(&self, method: &str, request: impl Message + 'static) -> Result<Out, Status>
    where
        Out: Message + Default + 'static,
    {
        let mut client = tonic::client::Grpc::new(self.0.clone());
        client.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let path = format!("{}{method}", wire::SERVICE).parse().map_err(|_| Status::invalid_argument(method))?;
        Ok(client.unary(tonic::Request::new(request), path, ProstCodec::default()).await?.into_inner())
    }

    async fn delete(&self, group: &str, machine: &str) -> Result<(), Status> {
        let nodes = vec![wire::NodeReference { provider_id: provider_id(machine), name: machine.into() }];
        self.call("NodeGroupDeleteNodes", wire::DeleteRequest { nodes, id: group.into() }).await
    }

    async fn resize(&self, group: &str, delta: i32) -> Result<(), Status> {
        let method = if delta > 0 { "NodeGroupIncreaseSize" } else { "NodeGroupDecreaseTargetSize" };
        self.call(method, wire::ResizeRequest { delta, id: group.into() }).await
    }

    async fn list(&self, group: &str) -> Result<Vec<wire::Instance>, Status> {
        let listing: wire::NodesResponse = self.call("NodeGroupNodes", wire::GroupRequest { id: group.into() }).await?;
        Ok(listing.instances)
    }
}
