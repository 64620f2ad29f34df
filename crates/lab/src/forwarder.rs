//! A kubelet that does nothing but forward ports, over the WebSocket form that the real API server passes on to it.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result};
use futures::{SinkExt, StreamExt};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};

use crate::cloud::Group;
use crate::pki::Authority;
use crate::process::Task;
use crate::{App, Lab};

const PORT: u16 = 8086;
const DATA: u8 = 0;
const ERRORS: u8 = 1;

/// A pod on a Node of no group. Its port 8086 leads to an address on this machine.
pub struct Forwarder {
    _server: Task,
}

impl Forwarder {
    /// Creates the pod, and a Node of the same name that takes no other.
    pub async fn start<C>(lab: &Lab<C>, namespace: &str, pod: &str, target: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut node = Group::new("foreign").node(pod);
        node["spec"]["taints"] = json!([{"key": "dedicated", "effect": "NoSchedule"}]);
        node["status"]["addresses"] = json!([{"type": "InternalIP", "address": "127.0.0.1"}]);
        node["status"]["daemonEndpoints"] = json!({"kubeletEndpoint": {"Port": listener.local_addr()?.port()}});
        lab.kubelets.register(node).await?;
        let object = App::new(pod, 1).spec("nodeName", pod.into()).pod();
        lab.api().post(&format!("/api/v1/namespaces/{namespace}/pods"), object).await?;

        let tls = Authority::new()?.acceptor("kubelet")?;
        let route = format!("/portForward/{namespace}/{pod}?port={PORT}");
        let server = Task::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(forward(stream, tls.clone(), route.clone(), target));
            }
        });
        Ok(Self { _server: server })
    }
}

async fn forward(stream: TcpStream, tls: TlsAcceptor, route: String, target: SocketAddr) -> Result<()> {
    #[allow(clippy::result_large_err, reason = "the library's own signature")]
    let check = |request: &Request, mut response: Response| {
        if request.uri().path_and_query().is_none_or(|asked| asked != route.as_str()) {
            return Err(http::Response::builder().status(404).body(None).unwrap_or_default());
        }
        response.headers_mut().insert("sec-websocket-protocol", http::HeaderValue::from_static("v4.channel.k8s.io"));
        Ok(response)
    };
    let mut socket = tokio_tungstenite::accept_hdr_async(tls.accept(stream).await?, check).await?;
    let frame = |channel: u8, bytes: &[u8]| Message::binary([&[channel], bytes].concat());
    for channel in [DATA, ERRORS] {
        socket.send(frame(channel, &PORT.to_le_bytes())).await?;
    }
    let Ok(mut pod) = TcpStream::connect(target).await else {
        socket.send(frame(ERRORS, b"connection refused")).await?;
        // Closing first would race with the client's request, whose failure can hide that message.
        while let Some(Ok(_)) = socket.next().await {}
        return Ok(());
    };
    let mut buffer = vec![0; 32 << 10];
    loop {
        tokio::select! {
            message = socket.next() => {
                pod.write_all(message.context("the client has gone")??.into_data().get(1..).unwrap_or_default()).await?;
            }
            read = pod.read(&mut buffer) => match read? {
                0 => return Ok(socket.close(None).await?),
                length => socket.send(frame(DATA, &buffer[..length])).await?,
            },
        }
    }
}
