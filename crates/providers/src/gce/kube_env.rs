//! The `kube-env` in a template's metadata. It also holds credentials, so only the entries that are asked for are quoted.

use std::collections::BTreeMap;

use serde_saphyr::options::DuplicateKeyPolicy;

#[derive(Clone, Default)]
pub struct KubeEnv {
    /// The entries of `AUTOSCALER_ENV_VARS`.
    own: BTreeMap<String, String>,
    /// The kubelet's settings that stand in for some of those, under the same names.
    kubelet: BTreeMap<&'static str, String>,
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
        let own = split("AUTOSCALER_ENV_VARS", autoscaler_env_vars.as_deref().unwrap_or_default(), ';')?;
        let arguments = kubelet_test_args.unwrap_or_default();
        let reserved = arguments.split_whitespace().find_map(|argument| argument.strip_prefix("--kube-reserved="));
        let kubelet =
            [("node_labels", node_labels), ("node_taints", node_taints), ("kube_reserved", reserved.map(String::from))];
        Ok(Self {
            own: own.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            kubelet: kubelet.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.own.get(name).or_else(|| self.kubelet.get(name)).map(String::as_str)
    }

    /// The items of an entry that is a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split(',').map(trim).filter(|item| !item.is_empty())
    }

    /// An entry that is a list of `KEY=VALUE`.
    pub fn pairs(&self, name: &str) -> Result<Vec<(&str, &str)>, String> {
        split(name, self.get(name).unwrap_or_default(), ',')
    }
}

fn split<'a>(name: &str, list: &'a str, separator: char) -> Result<Vec<(&'a str, &'a str)>, String> {
    let pair = |item: &'a str| item.split_once('=').map(|(key, value)| (trim(key), trim(value)));
    let items = list.split(separator).map(trim).filter(|item| !item.is_empty());
    items
        .map(|item| pair(item).ok_or_else(|| format!("kube-env: {name} has {item:?}, which is not KEY=VALUE")))
        .collect()
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || matches!(character, '"' | '\''))
}
