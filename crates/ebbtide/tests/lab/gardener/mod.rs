//! On Gardener. Each group is one case, so that all of them share a control plane.

pub mod shoot;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{NAMESPACE, Platform, Release};
use ebbtide_lab::stand_in::{Calls, End, Fault, Life, StandIn, Truth};
use ebbtide_lab::{App, Autoscaler, NodeFacts};
use serde_json::json;

use self::shoot::Shoot;
use crate::{SCALE_DOWN_DISABLED, web};

const PRIORITY: &str = "machinepriority.machine.sapcloud.io";

#[tokio::test]
async fn under_a_new_controller_in_a_seed_only_the_named_machines_go() -> Result<()> {
    play(Release::V62, true).await
}

#[tokio::test]
async fn under_an_old_controller_in_one_cluster_only_the_named_machines_go() -> Result<()> {
    play(Release::V55, false).await
}

async fn play(release: Release, has_seed: bool) -> Result<()> {
    let at_least_one = |name| Group { min: 1, ..Group::new(name) };
    let groups = ["stale", "quick", "dying", "rolling", "cancelled", "restarted"].map(at_least_one);
    let shoot = Shoot::start(release, has_seed, groups.into_iter().chain([Group::new("empty")]).collect()).await?;
    let (cancelled, restarted) = tokio::try_join!(shoot.spare_in("cancelled"), shoot.spare_in("restarted"))?;

    let first = beside_other_changes(&shoot, has_seed).await?;
    cancel_a_decrement_by_growth(&shoot, &first, &cancelled).await?;
    let second = restart_between_mark_and_decrement(&shoot, first, &restarted, has_seed).await?;
    grow_from_zero_and_back(&shoot, &second).await?;

    let (lab, view) = (&shoot.lab, &shoot.lab.view);
    second.until("the pod that cancelled the cut runs", async || view.running("late") == 1).await?;
    second.until("the spared node is back", async || view.is_in_service(&cancelled)).await?;
    assert_eq!(lab.cloud.annotation("machines", &cancelled, PRIORITY).await?.as_deref(), Some("3"));
    second.until("the marked machine is gone", async || view.is_gone(&restarted)).await?;
    assert_eq!(shoot.truth().await.sizes["restarted"], 1);
    assert!(!shoot.has_event("WrongMachineTaken", "").await);
    lab.audit().await
}

impl Shoot {
    async fn truth(&self) -> Truth {
        self.lab.cloud.truth().await.expect("the machine objects can be read")
    }

    /// Adds a full machine, which every release would take first if nothing were marked.
    async fn busy_in(&self, group: &str) -> Result<String> {
        let [busy] = self.lab.cloud.add(group).await?;
        self.lab.cloud.annotate("machines", &busy, PRIORITY, Some("2")).await?;
        self.lab.pin(&busy, 3900).await.map(|()| busy)
    }

    /// Adds a full machine, and an empty one that stays until [`Shoot::release`].
    async fn spare_in(&self, group: &str) -> Result<String> {
        self.busy_in(group).await?;
        let [spare] = self.lab.cloud.add(group).await?;
        self.protect(&spare, Some("true")).await.map(|()| spare)
    }

    async fn release(&self, node: &str) -> Result<()> {
        self.protect(node, None).await
    }

    async fn protect(&self, node: &str, value: Option<&str>) -> Result<()> {
        let patch = json!({"metadata": {"annotations": {SCALE_DOWN_DISABLED: value}}});
        self.lab.api().patch(&format!("/api/v1/nodes/{node}"), patch).await.map(drop)
    }
}

/// A stale priority, two removals at once, a deletion by someone else and a rollout, while no machine boots or goes.
async fn beside_other_changes(shoot: &Shoot, with_flag: bool) -> Result<Autoscaler> {
    let (lab, cloud) = (&shoot.lab, &shoot.lab.cloud);
    let [stale, quick, dying, rolling] = ["stale", "quick", "dying", "rolling"].map(|group| shoot.busy_in(group));
    let (busy, ..) = tokio::try_join!(stale, quick, dying, rolling)?;
    let ([idle], [one, two], [deleted], [outdated]) =
        tokio::try_join!(cloud.add("stale"), cloud.add("quick"), cloud.add("dying"), cloud.add("rolling"))?;
    cloud.pause();
    cloud.annotate("machines", &busy, PRIORITY, Some("1")).await?;
    let classes = format!("/apis/{}/namespaces/{NAMESPACE}/machineclasses", cloud.platform().api_version());
    cloud.api().post(&classes, cloud.platform().class("next", &Group::new("rolling"))).await?;
    cloud.delete(&deleted).await?;
    cloud.roll("rolling", json!({"spec": {"template": {"spec": {"class": {"name": "next"}}}}})).await?;

    let ebbtide = shoot.run("first", with_flag)?;
    let are_going = async || {
        let truth = shoot.truth().await;
        [&idle, &one, &two].iter().all(|name| truth.machine(name).is_some_and(|it| it.life == Life::Dying))
    };
    ebbtide.until("the idle machines are going", are_going).await?;
    ebbtide.until("the stale mark is reported", async || shoot.has_event("StaleMarkCleared", &busy).await).await?;
    // The real controller protects the Nodes of a rollout itself, and its annotation is then the reason.
    let is_protected = || {
        lab.view
            .node(&outdated)
            .is_some_and(|it| it.metadata.annotations.iter().any(|all| all.contains_key(SCALE_DOWN_DISABLED)))
    };
    ebbtide
        .until("the wait is explained", async || is_protected() || shoot.has_event("RemovalsWait", "rollout").await)
        .await?;
    let truth = shoot.truth().await;
    assert_eq!(["stale", "quick", "dying", "rolling"].map(|group| truth.sizes[group]), [1, 1, 2, 2]);
    assert_eq!((truth.ended(End::Asked).len(), truth.ended(End::Sacrificed).len()), (3, 0));
    assert_eq!(cloud.annotation("machines", &busy, PRIORITY).await?.as_deref(), Some("3"));
    assert!(lab.view.history(&outdated).iter().all(|node| !node.is_fenced()));

    // The replacement and the new set's machines are empty, so each of the two groups falls to its minimum.
    cloud.resume();
    let are_at_rest = async || {
        let truth = shoot.truth().await;
        ["stale", "quick", "dying", "rolling"].iter().all(|it| (truth.sizes[*it], truth.members(it).count()) == (1, 1))
    };
    ebbtide.until("the groups have one machine each", are_at_rest).await?;
    Ok(ebbtide)
}

/// The size goes down and up again while the controller sees neither.
async fn cancel_a_decrement_by_growth(shoot: &Shoot, ebbtide: &Autoscaler, spare: &str) -> Result<()> {
    shoot.halt(true).await?;
    shoot.release(spare).await?;
    ebbtide.until("the size is lowered", async || shoot.truth().await.sizes["cancelled"] == 1).await?;
    shoot.lab.deploy(&App::new("late", 3000).selecting("pool", "cancelled"), 1).await?;
    ebbtide.until("it is raised again", async || shoot.truth().await.sizes["cancelled"] == 2).await?;
    shoot.halt(false).await
}

async fn restart_between_mark_and_decrement(
    shoot: &Shoot,
    first: Autoscaler,
    spare: &str,
    with_flag: bool,
) -> Result<Autoscaler> {
    let cloud = &shoot.lab.cloud;
    let mark = cloud.gate().inject(Calls::named("update machines"), Fault::HoldReply);
    shoot.release(spare).await?;
    let is_marked = async || cloud.annotation("machines", spare, PRIORITY).await.is_ok_and(|it| it == Some("0".into()));
    first.until("the machine is marked", is_marked).await?;
    first.kill()?;
    mark.lift();
    assert_eq!(shoot.truth().await.sizes["restarted"], 2);
    shoot.run("second", with_flag)
}

async fn grow_from_zero_and_back(shoot: &Shoot, ebbtide: &Autoscaler) -> Result<()> {
    let lab = &shoot.lab;
    lab.deploy(&web().selecting("pool", "empty"), 3).await?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 3).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("their machine is gone", async || shoot.truth().await.members("empty").count() == 0).await?;
    let truth = shoot.truth().await;
    assert_eq!((truth.sizes["empty"], truth.machines.iter().filter(|it| it.group == "empty").count()), (0, 1));
    Ok(())
}
