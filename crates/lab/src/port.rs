//! Loopback ports that stay ours while a server starts or restarts.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};
use tokio::net::TcpSocket;

/// Below the ephemeral range, so the kernel gives none of these to an outgoing connection or to a bind of port 0.
const PORTS: Range<u16> = 20_000..32_000;

/// A free TCP port. Holding the UDP port of the same number keeps other labs off it, in any process.
pub struct Port {
    address: SocketAddr,
    _claim: UdpSocket,
}

impl Port {
    /// Claims a port until the value is dropped.
    pub fn reserve() -> Result<Self> {
        let start = RandomState::new().hash_one(()) as usize % PORTS.len();
        PORTS.cycle().skip(start).take(PORTS.len()).find_map(Self::claim).context("no loopback port is free")
    }

    fn claim(number: u16) -> Option<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let claim = UdpSocket::bind(address).ok()?;
        // A bind without a listen: a child that another thread is forking may hold this socket for a moment.
        let trial = TcpSocket::new_v4().ok()?;
        trial.set_reuseaddr(true).and_then(|()| trial.bind(address)).ok()?;
        Some(Self { address, _claim: claim })
    }

    /// The port on 127.0.0.1.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}
