//! A proxy of the kind that `HTTPS_PROXY` names.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::process::Task;

/// It wants a password, and leads to one address only.
pub struct Tunnel {
    address: SocketAddr,
    arrivals: Arc<AtomicUsize>,
    _server: Task,
}

impl Tunnel {
    /// Starts a proxy to this address.
    pub async fn start(target: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, arrivals) = (listener.local_addr()?, Arc::<AtomicUsize>::default());
        let count = arrivals.clone();
        let server = Task::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                count.fetch_add(1, Ordering::SeqCst);
                connections.spawn(carry(client, target));
            }
        });
        Ok(Self { address, arrivals, _server: server })
    }

    /// Its address, with the password.
    pub fn url(&self) -> String {
        format!("http://lab:open%40sesame@{}", self.address)
    }

    /// How many connections have come to it.
    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }
}

async fn carry(mut client: TcpStream, target: SocketAddr) -> std::io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    let password = format!(": Basic {}\r\n", BASE64_STANDARD.encode("lab:open@sesame"));
    if !head.starts_with(&format!("CONNECT {target} ")) || !head.contains(&password) {
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n").await;
    }
    let mut server = TcpStream::connect(target).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}
