//! Unpacks pinned conda packages into a folder. The programs in them are static, so nothing is solved or linked.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rattler_conda_types::{Channel, ChannelConfig};
use rattler_package_streaming::read::{extract_conda_via_streaming, extract_tar_bz2};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

const USAGE: &str = "usage: ebbtide-lab-installer FOLDER CHANNEL SUBDIR/ARCHIVE=SHA256...";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, channel, packages @ ..] = arguments.as_slice() else { bail!(USAGE) };
    let channel = Channel::from_str(channel, &ChannelConfig::default_with_root_dir(folder.into()))?;
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent: Agent = Agent::config_builder().tls_config(tls).build().into();
    for package in packages {
        let (archive, sha256) = package.split_once('=').context(USAGE)?;
        let url = channel.base_url.url().join(archive)?;
        eprintln!("unpacking {archive}");
        unpack(&agent, url.as_str(), sha256, Path::new(folder)).with_context(|| format!("cannot install {url}"))?;
    }
    Ok(())
}

fn unpack(agent: &Agent, url: &str, expected: &str, folder: &Path) -> Result<()> {
    let download = agent.get(url).call()?.into_body().into_reader();
    let extracted = if url.ends_with(".conda") {
        extract_conda_via_streaming(download, folder)?
    } else {
        extract_tar_bz2(download, folder)?
    };
    let found = hex::encode(extracted.sha256);
    ensure!(found == expected, "its SHA-256 is {found}, not {expected}");
    Ok(())
}
