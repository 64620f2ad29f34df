//! The flags and variables with which Gardener starts its autoscaler.

use std::path::PathBuf;

use ebbtide_cluster::Connection;
use ebbtide_core::model::GroupSpec;

use crate::machines::{Client, served_cluster};
use crate::shared::static_groups;
use crate::{Setup, SetupError};

const NAMESPACE: &str = "CONTROL_NAMESPACE";
const CONTROL: &str = "CONTROL_KUBECONFIG";
const TARGET: &str = "TARGET_KUBECONFIG";
/// What machine-controller-manager takes in place of a file.
const IN_CLUSTER: &str = "inClusterConfig";

pub fn namespace(setup: &Setup) -> Result<String, SetupError> {
    let missing = || SetupError(format!("{NAMESPACE} is not set: give the namespace of the MachineDeployments"));
    let namespace = setup.env.get(NAMESPACE).ok_or_else(missing)?;
    if !is_name(namespace) || namespace.contains('.') {
        return Err(SetupError(format!("{NAMESPACE}: {namespace:?} is not the name of a namespace")));
    }
    Ok(namespace.into())
}

/// The groups that may have machines. Gardener passes pools with a maximum of 0 too.
pub fn groups(setup: &Setup, namespace: &str) -> Result<Vec<GroupSpec>, SetupError> {
    if !setup.discovery.is_empty() {
        return Err(SetupError("--node-group-auto-discovery: mcm has none: pass --nodes for each group".into()));
    }
    let groups = static_groups(setup, |text| match text.split_once('.') {
        Some((given, name)) if given == namespace && is_name(name) => Ok(name.into()),
        Some((given, _)) if given != namespace => {
            Err(format!("its namespace is not {NAMESPACE}, which is {namespace}"))
        }
        _ => Err("write the name as NAMESPACE.MACHINEDEPLOYMENT".into()),
    })?;
    Ok(groups.into_iter().filter(|group| group.max > 0).collect())
}

/// The cluster with the machine objects: the seed.
pub fn control_cluster(setup: &Setup) -> Result<Client, SetupError> {
    let kubeconfig = setup.env.get(CONTROL).filter(|file| *file != IN_CLUSTER).map(PathBuf::from);
    Client::connect(&Connection { kubeconfig, ..Connection::default() }, CONTROL, setup)
}

/// The cluster with the Nodes: the shoot.
pub fn target_cluster(setup: &Setup) -> Result<Client, SetupError> {
    let served = served_cluster(setup);
    match served.kubeconfig {
        Some(_) => Client::connect(&served, "--kubeconfig", setup),
        None => Client::connect(
            &Connection { kubeconfig: setup.env.get(TARGET).map(PathBuf::from), ..served },
            TARGET,
            setup,
        ),
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}
