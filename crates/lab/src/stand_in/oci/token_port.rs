//! The port on the cluster's endpoint where pods fetch session tokens. It speaks TLS, and hands all else to the gate.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::pki::Authority;
use crate::process::Task;

pub(super) struct TokenPort {
    pub address: SocketAddr,
    /// The cluster's certificate, as PEM.
    pub authority: String,
    _server: Task,
}

impl TokenPort {
    pub async fn open(gate: SocketAddr) -> Result<Self> {
        let authority = Authority::new()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let server = Task::spawn(relay(listener, authority.acceptor("proxymux")?, gate));
        Ok(Self { address, authority: authority.certificate(), _server: server })
    }
}

async fn relay(listener: TcpListener, tls: TlsAcceptor, gate: SocketAddr) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let handshake = tls.accept(stream);
        connections.spawn(async move {
            tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(gate).await?).await
        });
    }
}
