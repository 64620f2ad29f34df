//! Headless Chromium, which opens a page and says what it made of it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The report allows no script, so another page holds it in a frame and takes the measures.
const FRAME: &str = r#"<!doctype html><pre></pre><iframe width="1280" height="800" src="report.html" onload="
  const page = contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const style = element => contentWindow.getComputedStyle(element);
  previousSibling.textContent = encodeURIComponent(JSON.stringify({
    tags: [...new Set(all('*').map(element => element.localName))],
    attributes: [...new Set(all('*').flatMap(element => element.getAttributeNames()))],
    text: page.body.textContent,
    width: page.documentElement.scrollWidth,
    height: page.documentElement.scrollHeight,
    background: style(page.body).backgroundColor,
    bars: all('.bars .room').filter(bar => bar.getBoundingClientRect().width > 0).length,
    fills: [...new Set(all('.bars .room').map(bar => style(bar).fill))],
    curves: all('.supply, .demand').filter(curve => curve.getBoundingClientRect().height > 10).length,
  }));
"></iframe>"#;

#[derive(Clone, Copy)]
pub enum Scheme {
    Dark = 0,
    Light = 1,
}

fn program() -> Result<PathBuf> {
    let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    let on_path = |name| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    let found = std::env::var_os("EBBTIDE_CHROMIUM").map(PathBuf::from);
    found
        .or_else(|| ["chromium-headless-shell", "chromium"].into_iter().find_map(on_path))
        .context("no browser: install chromium-headless-shell or chromium, or name one in EBBTIDE_CHROMIUM")
}

/// Measures `report.html` in this folder.
pub fn measure(folder: &Path, scheme: Scheme) -> Result<Value> {
    std::fs::write(folder.join("frame.html"), FRAME)?;
    let profile = tempfile::tempdir()?;
    let mut command = Command::new(program()?);
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    command.args(["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    command.args(["--allow-file-access-from-files", "--enable-logging=stderr", "--dump-dom"]);
    // Chromium does not start as root with its sandbox on.
    command.args((profile.path().metadata()?.uid() == 0).then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    command.arg(format!("--blink-settings=preferredColorScheme={}", scheme as u8));
    let output = command.arg(format!("file://{}", folder.join("frame.html").display())).output()?;
    let (page, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(!log.contains(":CONSOLE"), "the browser complains of the page:\n{log}");
    let measures = page.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    let (encoded, _) = measures.with_context(|| format!("the browser showed no page:\n{log}"))?;
    let (json, _) = form_urlencoded::parse(encoded.as_bytes()).next().context("the page was not measured")?;
    Ok(serde_json::from_str(&json)?)
}
