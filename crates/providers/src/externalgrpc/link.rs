//! The connection to the server. It is made when a call needs it, and no call is ever sent twice.

use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use ebbtide_core::model::Span;
use ebbtide_core::protocol::CloudError;
use http::uri::PathAndQuery;
use prost::Message;
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic::{Code, Request, Status};
use tonic_prost::ProstCodec;

use super::config::{self, Config};
use crate::{ServerPort, lock};

const SERVICE: &str = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";
/// Room for a group of a few hundred thousand machines.
const LARGEST_REPLY_BYTES: usize = 64 << 20;
const LONGEST_MESSAGE: usize = 1000;

pub(super) struct Link {
    file: PathBuf,
    config: Config,
    channel: Mutex<Channel>,
}

pub(super) struct Failure {
    method: &'static str,
    pub status: Status,
}

impl Link {
    pub fn new(file: &Path, config: Config) -> Self {
        Self { file: file.into(), channel: Mutex::new(config.endpoint.connect_lazy()), config }
    }

    pub fn deadline(&self) -> Duration {
        self.config.deadline
    }

    pub fn port(&self) -> Option<ServerPort> {
        self.config.port
    }

    /// Sends later calls over a new connection. A dead one can stay open for many minutes, and pings cannot test it:
    /// Go servers hang up on clients that send them often.
    pub fn reconnect(&self) {
        *lock(&self.channel) =
            self.with_rotated_certificates().as_ref().unwrap_or(&self.config).endpoint.connect_lazy();
    }

    /// The configuration as its files have it now, if it has certificates and still names the same server.
    fn with_rotated_certificates(&self) -> Option<Config> {
        let server = Some(self.config.endpoint.uri()).filter(|server| server.scheme_str() == Some("https"))?;
        let read = config::read(&self.file);
        let read = read.inspect_err(|error| tracing::warn!(%error, "cannot read the certificates again"));
        read.ok().filter(|config| config.endpoint.uri() == server)
    }

    pub async fn call<Q, A>(&self, method: &'static str, message: Q) -> Result<A, Failure>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let mut client = Grpc::new(lock(&self.channel).clone()).max_decoding_message_size(LARGEST_REPLY_BYTES);
        let call = async {
            let path =
                PathAndQuery::try_from(format!("/{SERVICE}/{method}")).map_err(|e| Status::from_error(e.into()))?;
            let mut request = Request::new(message);
            request.set_timeout(self.deadline());
            client.ready().await.map_err(|error| Status::from_error(error.into()))?;
            Ok(client.unary(request, path, ProstCodec::default()).await?.into_inner())
        };
        let late = |_| Err(Status::deadline_exceeded(format!("no answer within {}", Span(self.deadline()))));
        tokio::time::timeout(self.deadline(), call)
            .await
            .unwrap_or_else(late)
            .map_err(|status| Failure { method, status })
    }

    /// `None` is a method that the server does not implement.
    pub async fn call_optional<Q, A>(&self, method: &'static str, message: Q) -> Result<Option<A>, Failure>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        match self.call(method, message).await {
            Err(failure) if failure.status.code() == Code::Unimplemented => Ok(None),
            other => other.map(Some),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.status.message();
        write!(f, "{}: {:?}: {message:.LONGEST_MESSAGE$}", self.method, self.status.code())?;
        let root = std::iter::successors(self.status.source(), |&cause| cause.source()).last().map(ToString::to_string);
        root.filter(|root| !message.contains(root)).map_or(Ok(()), |root| write!(f, ": {root}"))
    }
}

impl From<Failure> for CloudError {
    /// The protocol gives its status codes no meaning, so none of them proves anything.
    fn from(failure: Failure) -> Self {
        Self::Unknown(failure.to_string())
    }
}
