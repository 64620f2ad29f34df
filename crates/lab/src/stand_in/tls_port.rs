//! A port that speaks TLS under an authority of its own, and hands all else to a gate.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::pki::Authority;
use crate::process::Task;

/// It serves until it is dropped.
pub struct TlsPort {
    /// Where it listens.
    pub address: SocketAddr,
    /// The authority's certificate, as PEM.
    pub authority: String,
    _server: Task,
}

impl TlsPort {
    /// Opens one before the gate at this address.
    pub async fn open(gate: SocketAddr) -> Result<Self> {
        let authority = Authority::new()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let server = Task::spawn(relay(listener, authority.acceptor("cloud")?, gate));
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
