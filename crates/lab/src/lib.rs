//! A real Kubernetes control plane on loopback, with stand-in kubelets, a stand-in cloud and a fault proxy.
//!
//! [`ControlPlane`] is enough to test a client. [`Lab`] adds the rest, runs an autoscaler's binary, and ends with
//! [`Lab::audit`]. The lab depends on no crate of the product, so it cannot share the product's mistakes.

mod account;
mod api;
mod audit;
mod autoscaler;
mod cache;
pub mod cloud;
mod control_plane;
mod crds;
pub mod devices;
mod faults;
mod forwarder;
pub mod install;
mod kubelets;
mod kueue;
mod kwok;
mod lab;
pub mod longhorn;
mod objects;
mod peer;
mod pki;
mod port;
mod process;
pub mod proxy;
pub mod python;
mod rbac;
pub mod stand_in;
mod tunnel;
mod upstream;
mod view;
mod wait;
mod workdir;
mod workload;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use http::{Method, StatusCode};
pub use tonic::Code;

pub use crate::account::Account;
pub use crate::api::{Api, status_of};
pub use crate::audit::{Check, Violation};
pub use crate::autoscaler::{Autoscaler, LEASE_SECONDS, QUICK_ELECTION, QUICK_FLAGS};
pub use crate::control_plane::{Components, ControlPlane, User, kubeconfig_text};
pub use crate::crds::Crd;
pub use crate::faults::Injected;
pub use crate::forwarder::Forwarder;
pub use crate::kubelets::Kubelets;
pub use crate::kueue::Kueue;
pub use crate::lab::Lab;
pub use crate::objects::{DELETION_CANDIDATE, NodeFacts, PodFacts, REMOVAL_RECORD, TERMINATING, TO_BE_DELETED};
pub use crate::peer::Peer;
pub use crate::pki::Credentials;
pub use crate::port::Port;
pub use crate::rbac::Permission;
pub use crate::tunnel::Tunnel;
pub use crate::upstream::{LEASE, STATUS_MAP, Upstream};
pub use crate::view::View;
pub use crate::wait::{PATIENCE, throughout, try_until, until};
pub use crate::workdir::Workdir;
pub use crate::workload::{App, PODS};

/// Locks through poison: destructors must still kill their children while a failed test unwinds.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
