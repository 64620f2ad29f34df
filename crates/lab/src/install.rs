//! Finds the control plane's programs, and installs them if need be.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache;

const FOLDER_VARIABLE: &str = "EBBTIDE_CONTROL_PLANE";
const CHANNEL: &str = "conda-forge";
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const PROGRAMS: [&str; 5] = ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"];

/// The same versions as archives and checksums, which install without a solver.
const LINUX_64_ARCHIVES: [&str; 3] = [
    "linux-64/etcd-3.4.16-ha8f183a_0.tar.bz2=0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    "linux-64/kubernetes-server-1.34.3-h6950dcc_0.conda=631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    "linux-64/kubernetes-client-1.34.3-h6950dcc_0.conda=1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
];

/// The folder that holds etcd, the Kubernetes servers and kubectl. The first call on a machine downloads them.
pub fn programs() -> Result<PathBuf> {
    if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
        let folder = std::path::absolute(folder).with_context(|| format!("{FOLDER_VARIABLE} is not a path"))?;
        check(&folder).with_context(|| format!("correct {FOLDER_VARIABLE}, or unset it to have the lab install"))?;
        return Ok(folder);
    }
    cached().with_context(|| {
        format!("cannot install the control plane; set {FOLDER_VARIABLE} to a folder with {}", PROGRAMS.join(", "))
    })
}

fn check(folder: &Path) -> Result<()> {
    for program in PROGRAMS {
        ensure!(folder.join(program).is_file(), "{} has no {program}", folder.display());
    }
    Ok(())
}

fn cached() -> Result<PathBuf> {
    let name = format!("kubernetes-{KUBERNETES}-etcd-{ETCD}");
    Ok(cache::installed(&name, |prefix| check(&prefix.join("bin")).is_ok(), install)?.join("bin"))
}

fn install(prefix: &Path) -> Result<()> {
    let output = match micromamba(prefix).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => rattler(prefix)?.output(),
        output => output,
    }?;
    ensure!(output.status.success(), "the installer failed:\n{}", String::from_utf8_lossy(&output.stderr));
    check(&prefix.join("bin"))
}

fn micromamba(prefix: &Path) -> Command {
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", CHANNEL, "--prefix"]).arg(prefix);
    command.args([
        format!("kubernetes-server=={KUBERNETES}"),
        format!("kubernetes-client=={KUBERNETES}"),
        format!("etcd=={ETCD}"),
    ]);
    command
}

fn rattler(prefix: &Path) -> Result<Command> {
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "this platform needs micromamba on the PATH");
    eprintln!("micromamba is not on the PATH, so an installer is built first; that takes a few minutes");
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--quiet", "--locked", "--manifest-path"]);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/installer/Cargo.toml"));
    command.arg("--target-dir").arg(prefix.with_file_name("installer"));
    command.arg("--").arg(prefix).arg(CHANNEL).args(LINUX_64_ARCHIVES);
    Ok(command)
}
