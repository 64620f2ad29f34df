//! The engine's modules form layers, plans only read, and only the top layer knows the mode.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// From the bottom up.
const LAYERS: &str = "testing model fit reason settings notice status view plan store protocol outbox ledger \
    instructions capacity removal replace engine";

fn sources(path: PathBuf) -> Vec<(PathBuf, String)> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| sources(entry.path())).collect(),
        Err(_) => Vec::from_iter(std::fs::read_to_string(&path).map(|text| (path, text))),
    }
}

/// Each match of the pattern in the layer's code, with its file.
fn find(layer: &str, pattern: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
    let files = [sources(folder.with_extension("rs")), sources(folder)].concat();
    assert!(!files.is_empty(), "there is no module {layer}");
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    let mut found = Vec::new();
    for (path, text) in &files {
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        found.extend(code.flat_map(|line| pattern.find_iter(line)).map(|it| (path.clone(), it.as_str().to_owned())));
    }
    found
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let layers = Vec::from_iter(LAYERS.split_whitespace());
    for (_, declared) in find("lib", r"mod \w+") {
        assert!(layers.contains(&&declared["mod ".len()..]), "give `{declared}` a place among the layers");
    }
    for (at, layer) in layers.iter().enumerate() {
        for (file, import) in find(layer, r"\bcrate::\w*") {
            assert!(layers[..=at].contains(&&import["crate::".len()..]), "{} uses {import}", file.display());
        }
    }
}

#[test]
fn plans_cannot_change_the_fleet() {
    assert_eq!(find("plan", r"mut (Fleet|Group|GroupMemory|Launches|Replacements?|Moves)\b"), []);
}

#[test]
fn only_the_engine_asks_for_the_mode() {
    for layer in LAYERS.split_whitespace().filter(|layer| !["settings", "engine"].contains(layer)) {
        assert_eq!(find(layer, r"settings\.mode\b|\bMode\b"), []);
    }
}
