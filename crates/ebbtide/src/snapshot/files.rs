//! Reads a snapshot, or whatever `kubectl get` wrote: a list or several documents, in JSON or YAML.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ebbtide_cluster::{Saved, kind_name, kind_of, sift};
use ebbtide_core::model::{Kind, Moment, Text, Timestamp};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::format::{self, Facts, Presence};
use super::json::{CUT_SHORT, Window};
use super::yaml::AsJson;
use super::{KUBECTL, Sink};

const FOREIGN: &str = "it is neither a snapshot nor the output of `kubectl get` with -o json or -o yaml";
/// Enough to get past any blank lines to the first character.
const OPENING_BYTES: u64 = 4096;

type Document = Map<String, Value>;

struct Reader<'a> {
    sink: Sink<'a>,
    kinds: BTreeSet<Kind>,
    /// The kinds that decide nothing, or the first few of them.
    others: BTreeSet<Text>,
    documents: usize,
    snapshot: Option<Facts>,
    /// The latest time that a kubelet reported.
    heartbeat: Option<Moment>,
}

/// Gives the files' names too.
pub fn read(paths: &[PathBuf], sink: Sink<'_>) -> Result<(String, Facts)> {
    let (kinds, others) = Default::default();
    let mut reader = Reader { sink, kinds, others, documents: 0, snapshot: None, heartbeat: None };
    let name = |path: &PathBuf| if is_stdin(path) { "standard input".into() } else { path.display().to_string() };
    for path in paths {
        reader.read_file(path).with_context(|| format!("cannot read {}", name(path)))?;
    }
    let source = Vec::from_iter(paths.iter().map(name)).join(", ");
    let facts = reader.finish().with_context(|| format!("cannot use {source}"))?;
    Ok((source, facts))
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn text<'a>(document: &'a Document, key: &str) -> &'a str {
    document.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn last_heartbeat(node: &[u8]) -> Option<Moment> {
    let node: Value = serde_json::from_slice(node).ok()?;
    node["status"]["conditions"]
        .as_array()?
        .iter()
        .filter_map(|it| Moment::deserialize(&it["lastHeartbeatTime"]).ok())
        .max()
}

/// Asked before the items too, so that a later version's are not reported as mistakes.
fn ensure_known_version(document: &Document) -> Result<()> {
    match document.get("version").filter(|_| text(document, "kind") == format::KIND) {
        Some(version) if *version != format::VERSION => {
            bail!(
                "it is a snapshot of version {version}, and this Ebbtide reads version {}: use a later one",
                format::VERSION
            )
        }
        _ => Ok(()),
    }
}

impl Reader<'_> {
    fn read_file(&mut self, path: &Path) -> Result<()> {
        let file: Box<dyn Read> =
            if is_stdin(path) { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut opening = Vec::new();
        input.by_ref().take(OPENING_BYTES).read_to_end(&mut opening)?;
        let (whole, before) = (opening.as_slice().chain(input), self.documents);
        match opening.trim_ascii_start() {
            [0x1f, 0x8b, ..] => bail!("it is compressed: unpack it, or pipe it through zcat to --from=-"),
            _ if opening.contains(&0) => {
                bail!("it is not text, or is UTF-16 with no byte-order mark: save it as UTF-8")
            }
            [b'{' | b'[', ..] => self.read_documents(Window::new(whole))?,
            _ => self.read_documents(Window::new(AsJson::new(BufReader::new(whole))))?,
        }
        ensure!(self.documents > before, "it is empty");
        Ok(())
    }

    fn read_documents(&mut self, mut window: Window<impl Read>) -> Result<()> {
        while let Some(first) = window.peek()? {
            self.documents += 1;
            match first {
                b'{' => self.read_document(&mut window)?,
                b'[' => self.read_items(&mut window, &Document::new())?,
                _ => bail!(FOREIGN),
            }
        }
        Ok(())
    }

    fn read_document(&mut self, window: &mut Window<impl Read>) -> Result<()> {
        let (mut document, mut is_a_list, mut repeats) = (Document::new(), false, false);
        window.each(*b"{}", |window| {
            let (key, _) = window.value::<String>()?;
            window.expect(b':')?;
            if key == "items" && window.peek()? == Some(b'[') {
                is_a_list = true;
                ensure_known_version(&document)?;
                return self.read_items(window, &document);
            }
            repeats |= document.insert(key, window.value()?.0).is_some();
            Ok(())
        })?;
        let is_paged = document.get("metadata").and_then(|it| it["continue"].as_str()).is_some_and(|it| !it.is_empty());
        match text(&document, "kind") {
            format::KIND => {
                ensure_known_version(&document)?;
                ensure!(is_a_list && document.contains_key("version"), "the snapshot has no `version` or no `items`");
                let facts = Facts::deserialize(Value::Object(document));
                self.snapshot = Some(facts.map_err(|error| anyhow!("the snapshot is damaged: {error}"))?);
            }
            _ if is_paged => bail!("it is one page of a longer list: save it with `kubectl get`"),
            kind if kind.ends_with("List") => {}
            // In YAML any line may be the last, but kubectl writes a list's kind after its items.
            _ if is_a_list && document.contains_key("apiVersion") => bail!(CUT_SHORT),
            "" => bail!(FOREIGN),
            _ if repeats => bail!("it runs several objects together: put a line of --- between them"),
            kind => self.take(text(&document, "apiVersion"), kind, &serde_json::to_vec(&document)?),
        }
        Ok(())
    }

    fn read_items(&mut self, window: &mut Window<impl Read>, list: &Document) -> Result<()> {
        // The API server's own lists say the type once.
        let (list_version, list_kind) = (text(list, "apiVersion"), text(list, "kind").trim_end_matches("List"));
        self.kinds.extend(kind_of(list_version, list_kind));
        window.each(*b"[]", |window| {
            let (Saved { api_version, kind, sifted }, json) = window.value()?;
            match sifted.zip(kind_of(&api_version, &kind)) {
                Some((sifted, kind)) => self.keep(kind, &sifted),
                None if kind.is_empty() => self.take(list_version, list_kind, json),
                None => self.take(&api_version, &kind, json),
            }
            Ok(())
        })
    }

    fn take(&mut self, api_version: &str, name: &str, json: &[u8]) {
        match kind_of(api_version, name).and_then(|kind| Some((kind, sift(kind, json)?))) {
            Some((kind, sifted)) => self.keep(kind, &sifted),
            None => self.others.extend((!name.is_empty() && self.others.len() < 5).then(|| name.into())),
        }
    }

    fn keep(&mut self, kind: Kind, sifted: &[u8]) {
        self.kinds.insert(kind);
        if kind == Kind::Node {
            self.heartbeat = self.heartbeat.max(last_heartbeat(sifted));
        }
        (self.sink)(kind, sifted);
    }

    fn finish(self) -> Result<Facts> {
        if let Some(facts) = self.snapshot {
            ensure!(self.documents == 1, "a snapshot is whole, and cannot be mixed with other files: give it alone");
            let is_whole = [Kind::Node, Kind::Pod].map(|kind| facts.presence(kind)) == [Presence::Listed; 2];
            ensure!(is_whole, "the snapshot is damaged: its `kinds` lack nodes or pods");
            return Ok(facts);
        }
        // With no pods, every node would look empty.
        if let Some(kind) = [Kind::Node, Kind::Pod].into_iter().find(|kind| !self.kinds.contains(kind)) {
            let found = Vec::from_iter(
                self.kinds.iter().copied().map(kind_name).chain(self.others.into_iter().map(Into::into)),
            );
            let only = if found.is_empty() { String::new() } else { format!(", only {}", found.join(", ")) };
            bail!("there are no {} in it{only}. This saves all that a plan uses:\n  {KUBECTL}", kind_name(kind));
        }
        if !self.others.is_empty() {
            tracing::warn!(
                "objects of these kinds decide nothing, and are passed over: {}",
                Vec::from_iter(self.others).join(", ")
            );
        }
        let now = Moment(Timestamp(jiff::Timestamp::now().as_millisecond()));
        let mut facts = Facts::default();
        // kubectl does not say when it looked. A live kubelet reports every five minutes.
        facts.taken_at = self.heartbeat.unwrap_or(now);
        self.kinds.into_iter().for_each(|kind| facts.note(kind, Presence::Listed));
        Ok(facts)
    }
}
