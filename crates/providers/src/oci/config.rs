//! Upstream's flags, variables and cloud-config file.

use std::collections::BTreeSet;
use std::time::Duration;

use ebbtide_config::yaml::unknown;
use ebbtide_core::model::{GroupSpec, parse_duration};

use super::discovery::Search;
use super::ocid::Ocid;
use super::pool::PoolKind;
use crate::shared::{read_ini, static_groups};
use crate::{Env, Setup, SetupError};

const REFRESH_INTERVAL: Duration = Duration::from_secs(60);
const KEYS: [&str; 5] =
    ["compartment-id", "region", "refresh-interval", "use-instance-principals", "use-non-member-annotation"];

pub(super) struct Config {
    pub kind: PoolKind,
    /// Any selected pool or compartment. It tells the realm.
    pub sample: Ocid,
    pub named: Vec<GroupSpec>,
    pub searches: Vec<Search>,
    pub refresh_interval: Duration,
    /// Where the members of named instance pools are listed, if not in the pool's own compartment.
    pub member_compartment: Option<Ocid>,
    pub file: CloudConfig,
}

/// The section `[Global]` of the cloud-config file.
#[derive(Default)]
pub(super) struct CloudConfig {
    pub region: Option<String>,
    pub use_instance_principals: bool,
    compartment: Option<Ocid>,
    refresh_interval: Option<Duration>,
}

impl Config {
    pub fn read(setup: &Setup) -> Result<Self, SetupError> {
        let parse_pool = |text: &str| Ocid::parse_as(&["nodepool", "instancepool"], text);
        let named = static_groups(setup, |name| parse_pool(name).map(|id| id.to_string()))?;
        let searches = setup.discovery.iter().map(|text| {
            Search::parse(text).map_err(|why| SetupError(format!("--node-group-auto-discovery={text:?}: {why}")))
        });
        let searches = searches.collect::<Result<Vec<_>, _>>()?;

        let pools = named.iter().filter_map(|group| parse_pool(group.id.as_str()).ok());
        let selected: Vec<_> = pools
            .filter_map(|id| Some((PoolKind::of(&id)?, id)))
            .chain(searches.iter().map(|search| (search.kind(), search.compartment.clone())))
            .collect();
        let refuse = |why: &str| Err(SetupError(format!("--cloud-provider=oci: {why}")));
        let Some((kind, sample)) = selected.first().cloned() else {
            return refuse("no pool is selected: pass --nodes=MIN:MAX:OCID or --node-group-auto-discovery");
        };
        if !named.is_empty() && !searches.is_empty() {
            return refuse("pass either --nodes or --node-group-auto-discovery, not both");
        } else if selected.iter().map(|(kind, _)| kind).collect::<BTreeSet<_>>().len() > 1 {
            return refuse("select either node pools or instance pools, not both");
        }

        let (file, env) = (CloudConfig::read(setup)?, &setup.env);
        let refresh_interval = variable(env, "OCI_REFRESH_INTERVAL", duration)?.or(file.refresh_interval);
        let compartment = variable(env, "OCI_COMPARTMENT_ID", Ocid::compartment)?.or(file.compartment.clone());
        Ok(Self {
            kind,
            sample,
            member_compartment: compartment.filter(|_| searches.is_empty()),
            named,
            searches,
            refresh_interval: refresh_interval.unwrap_or(REFRESH_INTERVAL),
            file,
        })
    }
}

impl CloudConfig {
    fn read(setup: &Setup) -> Result<Self, SetupError> {
        let mut config = Self::default();
        for (section, keys) in &read_ini(setup)? {
            let is_global = section.is_some_and(|name| name.eq_ignore_ascii_case("global"));
            for (key, value) in
                keys.iter().map(|(key, value)| (key, value.trim())).filter(|(_, value)| !value.is_empty())
            {
                let taken = if is_global { config.set(key, value) } else { Err("it belongs under [Global]".into()) };
                taken.map_err(|why| SetupError(format!("--cloud-config: {key}: {why}")))?;
            }
        }
        Ok(config)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key.to_ascii_lowercase().as_str() {
            "compartment-id" => self.compartment = Some(Ocid::compartment(value)?),
            "region" => self.region = Some(value.into()),
            "refresh-interval" => self.refresh_interval = Some(duration(value)?),
            "use-instance-principals" => self.use_instance_principals = switch(value)?,
            // Upstream marks outsiders to spare itself a search. Here only a pool's listing makes a member.
            "use-non-member-annotation" => _ = switch(value)?,
            _ => return Err(unknown("key", key, &KEYS)),
        }
        Ok(())
    }
}

/// A variable's parsed value, if it is set.
pub(super) fn variable<T>(
    env: &Env,
    name: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, SetupError> {
    env.get(name).map(parse).transpose().map_err(|why| SetupError(format!("{name}: {why}")))
}

pub(super) fn boolean(text: &str) -> Result<bool, String> {
    text.to_ascii_lowercase().parse().map_err(|_| format!("{text:?} is neither true nor false"))
}

/// The file has more ways to say it than a variable.
fn switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "on" | "1" => Ok(true),
        "no" | "off" | "0" => Ok(false),
        _ => boolean(text),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|error| error.to_string())
}
