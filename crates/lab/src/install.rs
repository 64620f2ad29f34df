//! Finds the control plane's programs and helm, and installs them if need be.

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
const HELM: &str = "4.2.0";
const PROGRAMS: [&str; 5] = ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"];

/// The same versions as archives and checksums, which install without a solver.
const LINUX_64_ARCHIVES: [&str; 3] = [
    "linux-64/etcd-3.4.16-ha8f183a_0.tar.bz2=0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    "linux-64/kubernetes-server-1.34.3-h6950dcc_0.conda=631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    "linux-64/kubernetes-client-1.34.3-h6950dcc_0.conda=1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
];
const HELM_ARCHIVE: &str =
    "linux-64/kubernetes-helm-4.2.0-h519d9b9_0.conda=3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b";

/// The folder that holds etcd, the Kubernetes servers and kubectl. The first call on a machine downloads them.
pub fn programs() -> Result<PathBuf> {
    if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
        let folder = std::path::absolute(folder).with_context(|| format!("{FOLDER_VARIABLE} is not a path"))?;
        check(&folder, &PROGRAMS)
            .with_context(|| format!("correct {FOLDER_VARIABLE}, or unset it to have the lab install"))?;
        return Ok(folder);
    }
    let packages = [
        format!("kubernetes-server=={KUBERNETES}"),
        format!("kubernetes-client=={KUBERNETES}"),
        format!("etcd=={ETCD}"),
    ];
    cached(&format!("kubernetes-{KUBERNETES}-etcd-{ETCD}"), &PROGRAMS, &packages, &LINUX_64_ARCHIVES).with_context(
        || format!("cannot install the control plane; set {FOLDER_VARIABLE} to a folder with {}", PROGRAMS.join(", ")),
    )
}

/// The path of `helm`. The first call on a machine downloads it.
pub fn helm() -> Result<PathBuf> {
    let folder = cached(&format!("helm-{HELM}"), &["helm"], &[format!("kubernetes-helm=={HELM}")], &[HELM_ARCHIVE]);
    Ok(folder.context("cannot install helm")?.join("helm"))
}

fn check(folder: &Path, programs: &[&str]) -> Result<()> {
    for program in programs {
        ensure!(folder.join(program).is_file(), "{} has no {program}", folder.display());
    }
    Ok(())
}

fn cached(name: &str, programs: &[&str], packages: &[String], archives: &[&str]) -> Result<PathBuf> {
    let install = |prefix: &Path| {
        let output = match micromamba(prefix, packages).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => rattler(prefix, archives)?.output(),
            output => output,
        }?;
        ensure!(output.status.success(), "the installer failed:\n{}", String::from_utf8_lossy(&output.stderr));
        check(&prefix.join("bin"), programs)
    };
    Ok(cache::installed(name, |prefix| check(&prefix.join("bin"), programs).is_ok(), install)?.join("bin"))
}

fn micromamba(prefix: &Path, packages: &[String]) -> Command {
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", CHANNEL, "--prefix"]).arg(prefix);
    command.args(packages);
    command
}

fn rattler(prefix: &Path, archives: &[&str]) -> Result<Command> {
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "this platform needs micromamba on the PATH");
    eprintln!("micromamba is not on the PATH, so an installer is built first; that takes a few minutes");
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--quiet", "--locked", "--manifest-path"]);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/installer/Cargo.toml"));
    command.arg("--target-dir").arg(prefix.with_file_name("installer"));
    command.arg("--").arg(prefix).arg(CHANNEL).args(archives);
    Ok(command)
}
