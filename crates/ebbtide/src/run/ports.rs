//! Keeps our listeners off the port of the provider's server. A sidecar that found it taken would never start.

use anyhow::{Result, bail};
use ebbtide_providers::ServerPort;

/// Probes and scrapes are aimed at `--address`, so it cannot move.
pub fn check_metrics(address: &str, server: Option<ServerPort>) -> Result<()> {
    match split(address).zip(server) {
        Some(((_, port), ServerPort { number, is_local: true })) if port == number => {
            bail!("--address: port {port} is that of the provider's server: give another")
        }
        _ => Ok(()),
    }
}

/// `--inspect-address`, or the next port if it has the server's. The commands look there too.
pub fn inspect_address(address: &str, server: Option<ServerPort>) -> String {
    match split(address).zip(server) {
        Some(((host, port), server)) if port == server.number => {
            let next = port.wrapping_add(1);
            tracing::info!("--inspect-address: port {port} is that of the provider's server, so {next} is used");
            format!("{host}:{next}")
        }
        _ => address.into(),
    }
}

fn split(address: &str) -> Option<(&str, u16)> {
    let (host, port) = address.rsplit_once(':')?;
    Some((host, port.parse().ok()?))
}
