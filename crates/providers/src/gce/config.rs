//! The flags and the cloud-config file.

use ebbtide_core::model::GroupSpec;
use regex_lite::Regex;

use super::names::{Mig, is_name, is_project};
use crate::shared::{ini_value, read_escaped_ini, static_groups};
use crate::{Setup, SetupError};

const DEFAULT_ENDPOINT: &str = "https://compute.googleapis.com/compute/v1";

pub struct Config {
    /// With no slash at the end.
    pub endpoint: String,
    pub project: Option<String>,
    pub zone: Option<String>,
    pub token_url: Option<String>,
    pub token_body: String,
    pub named: Vec<(Mig, GroupSpec)>,
    pub searches: Vec<Search>,
    pub regional: bool,
}

/// One `--node-group-auto-discovery`.
#[derive(Clone, Debug)]
pub struct Search {
    names: Regex,
    pub min: u32,
    pub max: u32,
}

impl Config {
    pub fn read(setup: &Setup) -> Result<Self, SetupError> {
        let ini = read_escaped_ini(setup)?;
        // Other programs share the file, so unknown keys are no error.
        let value = |key: &str, is_valid: fn(&str) -> bool, expected: &str| match ini_value(&ini, "global", key) {
            Some(value) if !is_valid(value) => Err(SetupError(format!("--cloud-config: {key} is not {expected}"))),
            value => Ok(value.map(String::from)),
        };
        let groups = static_groups(setup, |url| Ok(Mig::parse(url)?.id().to_string()))?;
        let named: Vec<_> =
            groups.into_iter().flat_map(|spec| Mig::parse(spec.id.as_str()).map(|mig| (mig, spec))).collect();
        let searches = setup.discovery.iter().map(|text| {
            Search::parse(text)
                .map_err(|problem| SetupError(format!("--node-group-auto-discovery={text:?}: {problem}")))
        });
        let searches = searches.collect::<Result<Vec<_>, _>>()?;
        if named.is_empty() && searches.is_empty() {
            return Err(SetupError("--cloud-provider=gce needs --nodes or --node-group-auto-discovery".into()));
        }
        let endpoint = value("api-endpoint", is_url, "an HTTP or HTTPS URL")?;
        // Kubernetes takes `nil` to mean the default credentials.
        let token_url = value("token-url", |url| url == "nil" || is_url(url), "an HTTP or HTTPS URL")?;
        Ok(Self {
            endpoint: endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/').into(),
            project: value("project-id", is_project, "a project's id")?,
            zone: value("local-zone", is_name, "a zone's name")?,
            token_url: token_url.filter(|url| url != "nil"),
            token_body: value("token-body", |_| true, "text")?.unwrap_or_default(),
            named,
            searches,
            regional: setup.regional,
        })
    }
}

fn is_url(text: &str) -> bool {
    text.parse::<http::Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
}

impl Search {
    fn parse(text: &str) -> Result<Self, String> {
        let form = "write it as mig:namePrefix=PREFIX,min=MIN,max=MAX";
        let (mut prefix, mut min, mut max) = ("", 0, 0);
        for pair in text.strip_prefix("mig:").ok_or(form)?.split(',') {
            let (key, value) = pair.split_once('=').ok_or(form)?;
            let bound = || value.parse().map_err(|_| format!("{key} must be a whole number, 0 or more"));
            match key {
                "namePrefix" => prefix = value,
                "min" => min = bound()?,
                "max" => max = bound()?,
                _ => return Err(format!("{key:?} is not known: {form}")),
            }
        }
        if prefix.is_empty() {
            return Err("namePrefix must be given".into());
        } else if max < min.max(1) {
            return Err("max must be at least 1, and at least min".into());
        }
        // Upstream has Compute match the whole name against `^PREFIX.+`. A stray `)` must not undo the anchors.
        let names = Regex::new(prefix).and_then(|_| Regex::new(&format!("^(?:{prefix}.+)$")));
        let names = names.map_err(|error| format!("namePrefix must be a regular expression: {error}"))?;
        Ok(Self { names, min, max })
    }

    pub fn finds(&self, name: &str) -> bool {
        self.names.is_match(name)
    }
}
