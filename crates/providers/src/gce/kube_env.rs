//! The `kube-env` in a template's metadata. It also holds credentials, so only the entries that are asked for are quoted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde_saphyr::options::DuplicateKeyPolicy;

use crate::lock;

#[derive(Default)]
pub struct KubeEnv {
    /// The entries of `AUTOSCALER_ENV_VARS`.
    own: BTreeMap<String, String>,
    /// The kubelet's settings that stand in for some of those, under the same names.
    kubelet: BTreeMap<&'static str, String>,
    /// What could not be read and was passed over, since one bad item must not cost a group its template.
    flaws: Mutex<BTreeSet<String>>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
struct Document {
    autoscaler_env_vars: Option<String>,
    node_labels: Option<String>,
    node_taints: Option<String>,
    kubelet_test_args: Option<String>,
}

impl KubeEnv {
    pub fn parse(yaml: &str) -> Result<Self, String> {
        // Scripts build it by appending, and upstream lets the last of a repeated key win.
        let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
        let document: Option<Document> =
            serde_saphyr::from_str_with_options(yaml, options).map_err(|_| "kube-env is not a YAML map of texts")?;
        let Document { autoscaler_env_vars, node_labels, node_taints, kubelet_test_args } =
            document.unwrap_or_default();
        let arguments = kubelet_test_args.unwrap_or_default();
        let argument = |flag| arguments.split_whitespace().find_map(|it| it.strip_prefix(flag)).map(String::from);
        let kubelet = [
            ("node_labels", node_labels),
            ("node_taints", node_taints),
            ("kube_reserved", argument("--kube-reserved=")),
            ("max_pods", argument("--max-pods=")),
        ];
        let kubelet = kubelet.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let (env, variables) = (Self { kubelet, ..Self::default() }, autoscaler_env_vars.unwrap_or_default());
        let own = env.split("AUTOSCALER_ENV_VARS", &variables, ';');
        Ok(Self { own: own.into_iter().map(|(name, value)| (name.into(), value.into())).collect(), ..env })
    }

    /// Passes on what was made of an item of an entry, and notes the item if that is nothing.
    pub fn checked<T>(&self, name: &str, item: &str, parsed: Option<T>) -> Option<T> {
        if parsed.is_none() {
            lock(&self.flaws).insert(format!("kube-env: {name} has {item:?}, which cannot be read and is ignored"));
        }
        parsed
    }

    pub fn flaws(&self) -> BTreeSet<String> {
        lock(&self.flaws).clone()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.own.get(name).or_else(|| self.kubelet.get(name)).map(String::as_str)
    }

    /// The items of an entry that is a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split(',').map(trim).filter(|item| !item.is_empty())
    }

    /// An entry that is a list of `KEY=VALUE`.
    pub fn pairs(&self, name: &str) -> Vec<(&str, &str)> {
        self.split(name, self.get(name).unwrap_or_default(), ',')
    }

    fn split<'a>(&self, name: &str, list: &'a str, separator: char) -> Vec<(&'a str, &'a str)> {
        let pair = |item: &'a str| item.split_once('=').map(|(key, value)| (trim(key), trim(value)));
        let items = list.split(separator).map(trim).filter(|item| !item.is_empty());
        items.filter_map(|item| self.checked(name, item, pair(item))).collect()
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || matches!(character, '"' | '\''))
}
