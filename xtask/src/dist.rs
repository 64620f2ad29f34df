//! The release archive, and a trial of the image's file system.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{ROOT, cargo, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const BINARY: &str = "target/release/ebbtide";
const SHELLS: [(&str, &str); 3] = [("bash", "ebbtide.bash"), ("zsh", "_ebbtide"), ("fish", "ebbtide.fish")];
/// The user that the Containerfile and the chart name.
const IMAGE_USER: &str = "65532";

pub fn archive() -> Result<()> {
    run(cargo(&["build", "--release", "--locked", "--package=ebbtide"]))?;
    let (root, name) = (Path::new(ROOT), format!("ebbtide-{VERSION}-{ARCH}-{OS}"));
    let dist = fresh_folder("target/dist")?;
    let folder = dist.join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    run(tool(root, "cp", &["-R", BINARY, "LICENSE", "README.md", "docs", &folder.to_string_lossy()]))?;
    for (shell, file) in SHELLS {
        fs::write(folder.join("completions").join(file), output(tool(&folder, "./ebbtide", &["completions", shell]))?)?;
    }
    fs::write(folder.join("ebbtide.spdx"), bill_of_materials(&name)?)?;
    run(tool(root, "helm", &["package", "deploy/chart", "--destination", &folder.to_string_lossy()]))?;
    let sums = output(tool(&folder, "find", &[".", "-type", "f", "-exec", "sha256sum", "{}", "+"]))?;
    fs::write(folder.join("SHA256SUMS"), sums)?;

    let archive = format!("{name}.tar.gz");
    run(tool(
        &dist,
        "tar",
        &["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--file", &archive, &name],
    ))?;
    fs::write(dist.join("SHA256SUMS"), output(tool(&dist, "sha256sum", &[&archive]))?)?;
    fs::remove_dir_all(folder)?;
    println!("{}", dist.join(archive).canonicalize()?.display());
    Ok(())
}

/// Runs the binary under each of its names, confined to the image's file system as the image's user. It takes root.
pub fn try_image() -> Result<()> {
    run(cargo(&["build", "--release", "--locked", "--package=ebbtide"]))?;
    let (root, image) = (Path::new(ROOT), fresh_folder("target/image")?);
    let image = image.to_string_lossy();
    run(tool(root, "deploy/rootfs.sh", &[BINARY, &image]))?;
    let user = format!("--userspec={IMAGE_USER}:{IMAGE_USER}");
    for (words, expected) in [
        (&["./cluster-autoscaler", "--v=4", "--help"][..], "--scale-down-enabled"),
        (&["/bin/governor", "reap", "node", "--help"], "--reap-unknown"),
        (&["/bin/ebbtide", "simulate"], "G8"),
    ] {
        let printed = output(tool(root, "chroot", &[&[user.as_str(), &image], words].concat()))?;
        ensure!(printed.contains(expected), "`{}` did not print {expected}:\n{printed}", words.join(" "));
    }
    println!("the image's file system works: {image}");
    Ok(())
}

/// Every crate that is linked into the binary, in SPDX's tag-value form.
fn bill_of_materials(name: &str) -> Result<String> {
    let edges = "--edges=normal,no-proc-macro";
    let tree = output(cargo(&["tree", "--locked", "--package=ebbtide", edges, "--prefix=none", "--format={p}|{l}|"]))?;
    let mut log = tool(Path::new(ROOT), "git", &["log", "-1", "--format=%H %cd", "--date=format-local:%FT%TZ"]);
    log.env("TZ", "UTC");
    let log = output(log)?;
    let (commit, created) = log.trim().split_once(' ').context("git names no commit")?;
    let mut text = format!(
        "SPDXVersion: SPDX-2.3\nDataLicense: CC0-1.0\nSPDXID: SPDXRef-DOCUMENT\nDocumentName: {name}\n\
         DocumentNamespace: https://ebbtide.dev/spdx/{name}-{commit}\nCreator: Tool: ebbtide-xtask\nCreated: {created}\n"
    );
    let crates = tree.lines().filter_map(|line| {
        let mut fields = line.split('|');
        let mut package = fields.next()?.split(' ');
        Some((package.next()?, package.next()?.trim_start_matches('v'), fields.next()?))
    });
    for (number, (package, version, licence)) in crates.collect::<BTreeSet<_>>().into_iter().enumerate() {
        // Cargo still allows the slash that once meant "or".
        let licence = if licence.is_empty() { "NOASSERTION".into() } else { licence.replace('/', " OR ") };
        text += &format!(
            "\nPackageName: {package}\nSPDXID: SPDXRef-{number}\nPackageVersion: {version}\n\
             PackageDownloadLocation: NOASSERTION\nFilesAnalyzed: false\nPackageLicenseDeclared: {licence}\n\
             ExternalRef: PACKAGE-MANAGER purl pkg:cargo/{package}@{}\n\
             Relationship: SPDXRef-DOCUMENT DESCRIBES SPDXRef-{number}\n",
            version.replace('+', "%2B")
        );
    }
    Ok(text)
}

fn fresh_folder(path: &str) -> Result<std::path::PathBuf> {
    let folder = Path::new(ROOT).join(path);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder.canonicalize()?)
}

fn tool(folder: &Path, program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
    command.current_dir(folder).args(arguments);
    command
}

fn output(mut command: Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
