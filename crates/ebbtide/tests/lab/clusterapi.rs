//! On Cluster API under upstream's role, with the stand-in controllers or, if `EBBTIDE_CAPI` is set, the real manager.
//!
//! A control plane is slow to start, so each test is one long story, and each of its cases has a group of its own.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::cluster_api::{CoreManager, DELETE_MACHINE, PAUSED, Release};
use ebbtide_lab::stand_in::machines::{ClusterApi, Controller, Machines, replicas};
use ebbtide_lab::stand_in::{Calls, Class, End, Fault, Hosted, Life, StandIn};
use ebbtide_lab::{App, Autoscaler, Components, ControlPlane, Lab, NodeFacts, PODS, try_until};
use serde_json::{Value, json};

use crate::EBBTIDE;

const FLAGS: [&str; 5] = [
    "--node-group-auto-discovery=clusterapi:namespace=machines,clusterName=shop",
    "--machine-mark-delay=1s",
    "--settling-window=12s",
    "--control-apiserver-qps=200",
    "--control-apiserver-burst=200",
];
/// Shorter than the mark's delay, and far longer than a write takes.
const CACHE_LAG: Duration = Duration::from_millis(500);

struct Story {
    lab: Lab<Hosted<Machines<ClusterApi>>>,
    manager: Option<CoreManager>,
    _management: Option<ControlPlane>,
}

#[tokio::test]
async fn v1beta2_with_a_management_cluster_of_its_own() -> Result<()> {
    let (workload, management) =
        tokio::try_join!(ControlPlane::start(Components::default()), ControlPlane::start(Components::API_ONLY))?;
    let platform = ClusterApi { policy: "Oldest", ..ClusterApi::default() };
    Story::begin(platform, workload, Some(management)).await?.play().await
}

#[tokio::test]
async fn v1beta1_with_an_old_order_and_lone_sets() -> Result<()> {
    let lone_sets = &["stale", "twice", "zero", "stray"];
    let platform = ClusterApi { version: "v1beta1", release: Release::V1_8, policy: "Random", lone_sets };
    Story::begin(platform, ControlPlane::start(Components::default()).await?, None).await?.play().await
}

impl Story {
    async fn begin(platform: ClusterApi, workload: ControlPlane, management: Option<ControlPlane>) -> Result<Self> {
        let plane = management.as_ref().unwrap_or(&workload);
        platform.install(plane).await?;
        let manager = CoreManager::start_if_given(plane, &workload).await?;
        let names = ["stale", "foreign", "slow", "twice", "paused", "rolling", "zero", "restart", "stray"];
        let groups = Vec::from(names.map(|name| Group { min: (name != "zero").into(), ..Group::new(name) }));
        let controller = if manager.is_some() { Controller::Real } else { Controller::StandIn };
        let cloud = Machines::on(plane, platform, &groups, controller).await?;
        Ok(Self { lab: Hosted::around(workload, cloud, groups)?, manager, _management: management })
    }

    async fn play(&self) -> Result<()> {
        let (restart, stray) = tokio::try_join!(self.add::<2>("restart", 2), self.add::<2>("stray", 2))?;
        let ebbtide = self.only_the_idle_machines_go().await?;
        let ebbtide = self.a_restart_and_a_stalled_controller_cost_one_machine(ebbtide, &restart[1]).await?;
        self.idle_scans_only_list().await?;
        self.lab.audit().await?;
        self.a_decrement_that_goes_astray_halts_its_group(&ebbtide, &stray).await
    }

    async fn only_the_idle_machines_go(&self) -> Result<Autoscaler> {
        let lab = &self.lab;
        let (stale, foreign, slow, twice, paused, rolling) = tokio::try_join!(
            self.add::<2>("stale", 1),
            self.add::<2>("foreign", 1),
            self.add::<3>("slow", 2),
            self.add::<3>("twice", 1),
            self.add::<2>("paused", 1),
            self.add::<2>("rolling", 1),
        )?;
        lab.cloud.annotate("machines", &stale[0], DELETE_MACHINE, Some("ebbtide/abandoned")).await?;
        lab.cloud.annotate("machines", &foreign[0], DELETE_MACHINE, Some("yes")).await?;
        lab.cloud.annotate("machinedeployments", "paused", PAUSED, Some("")).await?;
        lab.cloud.pause();
        lab.cloud.delete(&slow[2]).await?;
        lab.cloud.roll("rolling", json!({"spec": {"template": {"spec": {"failureDomain": "b"}}}})).await?;
        try_until("the rollout begins", async || Ok(lab.cloud.truth().await?.members("rolling").count() > 2)).await?;
        if self.manager.is_none() {
            lab.cloud.set_lag(CACHE_LAG).await?;
        }
        let pool = Group::new("pool");
        for (collection, object) in
            [lab.cloud.platform().template(&pool), lab.cloud.platform().group("MachinePool", &pool)]
        {
            lab.cloud.api().post(&collection, object).await?;
        }
        for group in ["zero", "pool"] {
            lab.deploy(&App::new(group, 3000).selecting("pool", group), 1).await?;
        }

        let ebbtide = self.run()?;
        let first = [&*stale[1], &twice[1], &twice[2]];
        let is_decremented =
            |node: &str| lab.view.node(node).is_some_and(|it| it.removal_phase().as_deref() == Some("terminating"));
        ebbtide.until("three cuts are made", async || first.into_iter().all(is_decremented)).await?;
        ebbtide.until("three Machines are being deleted at once", async || self.asked().await == first).await?;
        for words in
            [format!("Machine {} has the annotation", foreign[0]), "paused is paused".into(), "a rollout".into()]
        {
            ebbtide
                .until(&format!("an event says {words:?}"), async || self.has_event("RemovalsWait", &words).await)
                .await?;
        }
        ebbtide
            .until("the stale mark is reported", async || self.has_event("StaleMarkCleared", &stale[0]).await)
            .await?;
        let held = [&foreign[1], &paused[1], &rolling[1]];
        lab.for_scans(2, "the held nodes are untouched", async || !held.iter().any(|it| lab.view.was_marked(it)))
            .await?;
        let sizes = lab.cloud.truth().await?.sizes;
        assert_eq!(["stale", "twice", "slow", "rolling", "zero"].map(|group| sizes[group]), [1, 1, 3, 2, 1]);
        assert_eq!(replicas(&self.get("machinepools", "pool").await), 1);
        assert!(self.get("machines", &stale[0]).await["metadata"]["annotations"][DELETE_MACHINE].is_null());

        // What the rollout and the deleted Machine's set bring is idle, and would go in its turn.
        for (group, size) in [("rolling", "2"), ("slow", "3")] {
            let min_size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
            lab.cloud.annotate("machinedeployments", group, min_size, Some(size)).await?;
        }
        lab.cloud.annotate("machines", &foreign[0], DELETE_MACHINE, None).await?;
        lab.cloud.annotate("machinedeployments", "paused", PAUSED, None).await?;
        lab.cloud.resume();
        let mut removed = [&first[..], &[&foreign[1], &paused[1]]].concat();
        let others = [&slow[2], &rolling[0], &rolling[1]];
        ebbtide.until("the idle nodes are gone", async || removed.iter().all(|it| lab.view.is_gone(it))).await?;
        ebbtide.until("the replaced nodes are gone", async || others.iter().all(|it| lab.view.is_gone(it))).await?;
        ebbtide.until("the group that was empty runs its pod", async || lab.view.running("zero") == 1).await?;
        removed.sort_unstable();
        assert_eq!(self.asked().await, removed);
        Ok(ebbtide)
    }

    async fn a_restart_and_a_stalled_controller_cost_one_machine(
        &self,
        first: Autoscaler,
        idle: &str,
    ) -> Result<Autoscaler> {
        let (lab, gate) = (&self.lab, self.lab.cloud.gate());
        let size = async || replicas(&self.get("machinedeployments", "restart").await);
        let mark = gate.inject(Calls::named("update machines"), Fault::HoldReply);
        self.unpin(idle).await?;
        first.until("the Machine is marked", async || mark.has_struck()).await?;
        first.kill()?;
        mark.lift();
        let machine = self.get("machines", idle).await;
        assert_eq!(size().await, 2);

        let cut = gate.inject(Calls::of(Class::Destroy), Fault::Hold);
        let second = self.run()?;
        second.until("the cut is sent", async || cut.has_struck()).await?;
        let set = machine["metadata"]["ownerReferences"][0]["name"].as_str().unwrap_or_default();
        let stall =
            async |is_stalled: bool| lab.cloud.annotate("machinesets", set, PAUSED, is_stalled.then_some("")).await;
        stall(true).await?;
        cut.lift();
        second.until("the size has fallen", async || size().await == 1).await?;
        lab.deploy(&App::new("late", 3000).selecting("pool", "restart"), 1).await?;
        second.until("a pod waits", async || lab.view.unschedulable("late") == 1).await?;
        lab.for_scans(2, "growth does not cancel the cut", async || size().await == 1).await?;
        stall(false).await?;
        second
            .until("the node is gone and the pod runs", async || {
                lab.view.is_gone(idle) && lab.view.running("late") == 1
            })
            .await?;
        assert_eq!(size().await, 2);
        Ok(second)
    }

    async fn idle_scans_only_list(&self) -> Result<()> {
        let lab = &self.lab;
        let has_receipts =
            async || self.get("machinedeployments", "").await.to_string().contains("ebbtide.dev/removals");
        ebbtide_lab::until("the receipts are cleared", async || !has_receipts().await).await?;
        let before = lab.cloud.gate().journal().len();
        let is_listing = |name: &str| name.starts_with("list") || name == "discover";
        let only_lists = async || lab.cloud.gate().journal()[before..].iter().all(|call| is_listing(&call.name));
        lab.for_scans(2, "no call is for one group", only_lists).await
    }

    /// A mark that appears between the last check and the decrement is the risk that remains.
    async fn a_decrement_that_goes_astray_halts_its_group(
        &self,
        ebbtide: &Autoscaler,
        [busy, idle]: &[String; 2],
    ) -> Result<()> {
        let lab = &self.lab;
        let cut = lab.cloud.gate().inject(Calls::of(Class::Destroy), Fault::Hold);
        self.unpin(idle).await?;
        ebbtide.until("the cut is sent", async || cut.has_struck()).await?;
        lab.cloud.annotate("machines", busy, DELETE_MACHINE, Some("yes")).await?;
        if self.manager.is_none() {
            lab.cloud.set_lag(Duration::ZERO).await?;
        }
        cut.lift();
        ebbtide.until("the alarm is raised", async || self.has_event("WrongMachineTaken", busy).await).await?;
        let truth = lab.cloud.truth().await?;
        assert_eq!((truth.ended(End::Sacrificed), truth.sizes["stray"]), (vec![&**busy], 1));
        assert_eq!(truth.machine(idle).map(|machine| machine.life), Some(Life::Running));
        Ok(())
    }

    fn run(&self) -> Result<Autoscaler> {
        let mut access = self.lab.cloud.access();
        // The real definitions serve both versions, and prefer the newer.
        access.env.extend(
            (self.lab.cloud.platform().version == "v1beta1").then(|| ("CAPI_VERSION".into(), "v1beta1".into())),
        );
        self.lab.run_with(EBBTIDE, access, &FLAGS)
    }

    /// New nodes in the order in which a tie would take their Machines. So many of the first are busy.
    async fn add<const N: usize>(&self, group: &str, busy: usize) -> Result<[String; N]> {
        let mut names = self.lab.cloud.add::<N>(group).await?;
        names.sort();
        for (place, name) in names.iter().enumerate() {
            let has_node = async || self.get("machines", name).await["status"]["nodeRef"].is_object();
            ebbtide_lab::until("the Machine has found its Node", has_node).await?;
            if place < busy {
                self.lab.pin(name, 3000).await?;
            }
        }
        Ok(names)
    }

    async fn unpin(&self, node: &str) -> Result<()> {
        self.lab.api().delete(&format!("{PODS}/pin-{node}")).await
    }

    async fn get(&self, plural: &str, name: &str) -> Value {
        self.lab.cloud.api().get(&self.lab.cloud.path(plural, name)).await.unwrap_or_default()
    }

    /// The Machines that a decrement has named and taken, sorted.
    async fn asked(&self) -> Vec<String> {
        let Ok(truth) = self.lab.cloud.truth().await else { return Vec::new() };
        let mut names: Vec<String> = truth.ended(End::Asked).into_iter().map(String::from).collect();
        names.sort();
        names
    }

    async fn has_event(&self, reason: &str, words: &str) -> bool {
        let events = self.lab.api().get(&format!("/api/v1/events?fieldSelector=reason={reason}")).await;
        events.is_ok_and(|events| events["items"].to_string().contains(words))
    }
}
