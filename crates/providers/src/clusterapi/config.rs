//! Upstream's flags and environment for Cluster API.

use ebbtide_cluster::Connection;

use super::names::{DEFAULT_GROUP, is_name};
use super::selection::Selection;
use crate::machines::served_cluster;
use crate::{Setup, SetupError};

const ARCHITECTURES: [&str; 4] = ["amd64", "arm64", "ppc64le", "s390x"];

#[derive(Debug)]
pub struct Config {
    pub api_group: String,
    /// `None` is the one that the server prefers.
    pub version: Option<String>,
    pub selection: Selection,
    pub default_arch: String,
    pub clears_upstream_marks: bool,
}

impl Config {
    pub fn read(setup: &Setup) -> Result<Self, SetupError> {
        let name = |variable: &str, example: &str| match setup.env.get(variable) {
            Some(text) if !is_name(text) => Err(SetupError(format!("{variable}={text:?}: write it like {example}"))),
            text => Ok(text.map(String::from)),
        };
        let arch = setup.env.get("CAPI_SCALE_ZERO_DEFAULT_ARCH").unwrap_or(ARCHITECTURES[0]);
        if !ARCHITECTURES.contains(&arch) {
            let known = ARCHITECTURES.join(", ");
            return Err(SetupError(format!("CAPI_SCALE_ZERO_DEFAULT_ARCH={arch:?}: give one of {known}")));
        }
        Ok(Self {
            api_group: name("CAPI_GROUP", DEFAULT_GROUP)?.unwrap_or_else(|| DEFAULT_GROUP.into()),
            version: name("CAPI_VERSION", "v1beta2")?,
            selection: Selection::read(setup)?,
            default_arch: arch.into(),
            clears_upstream_marks: setup.clear_upstream_marks,
        })
    }
}

/// The way to the management cluster, and the flag that decides it.
pub fn management_cluster(setup: &Setup) -> (Connection, &'static str) {
    if setup.cloud_config.is_some() || setup.cloud_config_authoritative {
        (Connection { kubeconfig: setup.cloud_config.clone(), ..Connection::default() }, "--cloud-config")
    } else {
        (served_cluster(setup), "--kubeconfig")
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn an_authoritative_cloud_config_never_falls_back_on_the_workload_cluster() {
        let [workload, management] = ["workload", "management"].map(|name| Some(PathBuf::from(name)));
        let choice = |cloud_config: &Option<PathBuf>, cloud_config_authoritative| {
            let (kubeconfig, cloud_config) = (workload.clone(), cloud_config.clone());
            management_cluster(&Setup { kubeconfig, cloud_config, cloud_config_authoritative, ..Setup::default() })
                .0
                .kubeconfig
        };
        assert_eq!([choice(&None, false), choice(&None, true)], [workload.clone(), None]);
        assert_eq!([choice(&management, false), choice(&management, true)], [management.clone(), management]);
    }

    #[test]
    fn the_context_goes_with_the_workload_clusters_kubeconfig_alone() {
        let setup = Setup { context: Some("staging".into()), ..Setup::default() };
        assert_eq!(management_cluster(&setup).0.context, setup.context);
        assert_eq!(management_cluster(&Setup { cloud_config: Some("management".into()), ..setup }).0.context, None);
    }
}
