//! All the parts, put together for one test.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::audit::ForeignMark;
use crate::cloud::{Cloud, CloudOptions, Group, Rpc};
use crate::process::Process;
use crate::stand_in::Access;
use crate::{Api, Autoscaler, Components, ControlPlane, Kubelets, QUICK_FLAGS, User, View, lock, try_until, until};

/// A control plane with kubelets and a cloud. Its logs are kept unless [`Lab::audit`] has passed.
pub struct Lab<C = Cloud> {
    /// The cloud.
    pub cloud: C,
    /// The kubelets.
    pub kubelets: Kubelets,
    /// Nodes and pods, for conditions to poll.
    pub view: View,
    /// The control plane.
    pub plane: ControlPlane,
    pub(crate) foreign_marks: Mutex<Vec<(String, ForeignMark)>>,
    runs: Mutex<Vec<Weak<Process>>>,
}

impl Lab {
    /// Starts a full control plane and the default cloud.
    pub async fn start(groups: impl IntoIterator<Item = Group>) -> Result<Self> {
        Self::start_with(groups, CloudOptions::default(), Components::default()).await
    }

    /// Starts a lab with a choice of cloud and components.
    pub async fn start_with(
        groups: impl IntoIterator<Item = Group>,
        options: CloudOptions,
        components: Components,
    ) -> Result<Self> {
        let plane = ControlPlane::start(components).await?;
        Self::around(plane, |plane, view, kubelets| Cloud::start(plane, view, kubelets, groups, options))
    }

    /// Starts an autoscaler as the admin, with [`QUICK_FLAGS`] and then the given flags, which override them.
    pub fn run(&self, binary: impl AsRef<Path>, flags: &[&str]) -> Result<Autoscaler> {
        self.run_with(binary, &self.plane.kubeconfig(User::Admin), flags)
    }

    /// Like [`Lab::run`], with another user's kubeconfig or a proxy's.
    pub fn run_with(&self, binary: impl AsRef<Path>, kubeconfig: &Path, flags: &[&str]) -> Result<Autoscaler> {
        self.launch(binary.as_ref(), kubeconfig, self.access(), flags)
    }

    /// Like [`Lab::run_with`], with these variables in its environment.
    pub fn run_in(
        &self,
        binary: impl AsRef<Path>,
        kubeconfig: &Path,
        env: &[(&str, &str)],
        flags: &[&str],
    ) -> Result<Autoscaler> {
        let env = env.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        self.launch(binary.as_ref(), kubeconfig, Access { env, ..self.access() }, flags)
    }

    /// Like [`Lab::run_with`], with a command ahead of the flags.
    pub fn run_command(
        &self,
        binary: impl AsRef<Path>,
        command: &str,
        kubeconfig: &Path,
        flags: &[&str],
    ) -> Result<Autoscaler> {
        let arguments = [vec![command.to_owned()], all_flags(&self.access(), kubeconfig, flags)].concat();
        self.spawn(binary.as_ref(), arguments, &[])
    }

    pub(crate) fn access(&self) -> Access {
        Access { provider: "externalgrpc", cloud_config: Some(self.cloud.config().into()), ..Access::default() }
    }

    /// Fails if a condition stops holding before the newest autoscaler has refreshed the cloud so many more times.
    ///
    /// Scans are counted in place of seconds, so that a starved autoscaler cannot pass by doing nothing.
    pub async fn for_scans(&self, scans: usize, what: &str, condition: impl AsyncFnMut() -> bool) -> Result<()> {
        self.while_counting(|| self.cloud.journal().calls(Rpc::Refresh).len(), scans, what, condition).await
    }
}

impl<C> Lab<C> {
    pub(crate) fn around(
        plane: ControlPlane,
        start_cloud: impl FnOnce(&ControlPlane, &View, &Kubelets) -> Result<C>,
    ) -> Result<Self> {
        plane.workdir().keep(true);
        let (view, kubelets) = (View::start(plane.api()), Kubelets::start(plane.api()));
        let cloud = start_cloud(&plane, &view, &kubelets)?;
        Ok(Self { cloud, kubelets, view, plane, foreign_marks: Mutex::default(), runs: Mutex::default() })
    }

    /// The admin's connection to the API server.
    pub fn api(&self) -> &Api {
        self.plane.api()
    }

    pub(crate) fn launch(
        &self,
        binary: &Path,
        kubeconfig: &Path,
        access: Access,
        flags: &[&str],
    ) -> Result<Autoscaler> {
        self.spawn(binary, all_flags(&access, kubeconfig, flags), &access.env)
    }

    pub(crate) fn spawn(&self, binary: &Path, arguments: Vec<String>, env: &[(String, String)]) -> Result<Autoscaler> {
        let mut runs = lock(&self.runs);
        let name = format!("autoscaler-{}", runs.len() + 1);
        let autoscaler = Autoscaler::start_with(self.plane.workdir(), &name, binary, arguments, env)?;
        runs.push(Arc::downgrade(&autoscaler.process));
        Ok(autoscaler)
    }

    pub(crate) async fn while_counting(
        &self,
        count_scans: impl Fn() -> usize,
        scans: usize,
        what: &str,
        mut condition: impl AsyncFnMut() -> bool,
    ) -> Result<()> {
        let enough = count_scans() + scans;
        let newest = lock(&self.runs).last().and_then(Weak::upgrade).context("no autoscaler runs")?;
        try_until(&format!("{scans} scans have passed"), async || {
            newest.ensure_running()?;
            ensure!(condition().await, "it stopped being true that {what}");
            Ok(count_scans() >= enough)
        })
        .await
    }

    /// Cordons a node as a person would. The audit requires the cordon to stay.
    pub async fn cordon(&self, node: &str) -> Result<()> {
        self.api().patch(&format!("/api/v1/nodes/{node}"), json!({"spec": {"unschedulable": true}})).await?;
        lock(&self.foreign_marks).push((node.into(), ForeignMark::Cordon));
        Ok(())
    }

    /// Annotates a node as a person would. The audit requires the annotation to stay.
    pub async fn annotate(&self, node: &str, key: &str, value: &str) -> Result<()> {
        self.api().patch(&format!("/api/v1/nodes/{node}"), json!({"metadata": {"annotations": {key: value}}})).await?;
        lock(&self.foreign_marks).push((node.into(), ForeignMark::Annotation(key.into(), value.into())));
        Ok(())
    }

    /// Registers a Node of no group, with taints given as key and effect. The audit requires that nobody writes it.
    pub async fn add_foreign_node(&self, name: &str, taints: &[(&str, &str)]) -> Result<()> {
        let now = k8s_openapi::jiff::Timestamp::now().as_second().to_string();
        let mut node = Group::new("foreign").node(name);
        node["spec"]["taints"] =
            taints.iter().map(|(key, effect)| json!({"key": key, "value": now, "effect": effect})).collect();
        self.kubelets.register(node).await?;
        self.forbid_writes(name).await?;
        until("the Node shows", async || self.view.node(name).is_some()).await
    }

    /// Has the audit require that nobody writes this Node from now on.
    pub async fn forbid_writes(&self, name: &str) -> Result<()> {
        let node = serde_json::from_value(self.api().get(&format!("/api/v1/nodes/{name}")).await?)?;
        lock(&self.foreign_marks).push((name.into(), ForeignMark::WholeNode(Box::new(node))));
        Ok(())
    }
}

pub(crate) fn all_flags(access: &Access, kubeconfig: &Path, flags: &[&str]) -> Vec<String> {
    let mut all = access.flags();
    all.push(format!("--kubeconfig={}", kubeconfig.display()));
    all.extend(QUICK_FLAGS.iter().chain(flags).map(|flag| (*flag).to_owned()));
    all
}
