//! The port on the cluster's endpoint where pods fetch session tokens. It speaks TLS, and hands all else to the gate.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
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
        let own = authority.issue("proxymux")?;
        let chain = vec![CertificateDer::from_pem_slice(own.certificate.as_bytes())?];
        let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(own.key.as_bytes())?)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let server = Task::spawn(relay(listener, Arc::new(config).into(), gate));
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
