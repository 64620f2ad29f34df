//! What priorities, expanders and rules that are not modelled do to a purchase.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{App, PODS};
use serde_json::json;

use crate::{EBBTIDE, NO_SHRINKING, growable_lab, has_event};

#[tokio::test]
async fn preempted_placeholders_buy_their_headroom_back_exactly_once() -> Result<()> {
    let lab = growable_lab([Group::new("minus-1"), Group::new("minus-10")]).await?;
    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    for priority in [-1, -10] {
        let group = &format!("minus{priority}");
        let (spare, work, bought) =
            (format!("spare{priority}"), format!("work{priority}"), || lab.cloud.journal().bought(group));
        let class = json!({"metadata": {"name": spare}, "value": priority});
        lab.api().post("/apis/scheduling.k8s.io/v1/priorityclasses", class).await?;
        let placeholder = App::new(&spare, 3000).selecting("pool", group).spec("priorityClassName", json!(spare));
        lab.deploy(&placeholder, 1).await?;
        ebbtide.until("the placeholder runs", async || lab.view.running(&spare) == 1).await?;
        assert_eq!(bought(), 1);

        // While the victim stops, both the preemptor and the victim's successor are pending.
        lab.kubelets.set_stop_time(Duration::MAX);
        lab.cloud.edit(group, |fleet| fleet.group.boot_time = Duration::MAX)?;
        lab.deploy(&App::new(&work, 3000).selecting("pool", group), 1).await?;
        ebbtide.until("the headroom is bought back", async || bought() >= 2).await?;
        lab.for_scans(3, "it was bought back once", async || bought() == 2).await?;

        lab.kubelets.set_stop_time(Duration::ZERO);
        ebbtide.until("the work takes the headroom", async || lab.view.hosts(&work) == [format!("{group}-1")]).await?;
        lab.cloud.heal()?;
        ebbtide.until("the placeholder runs again", async || lab.view.hosts(&spare) == [format!("{group}-2")]).await?;
        lab.for_scans(2, "nothing more is bought", async || bought() == 2).await?;
    }
    lab.audit().await
}

#[tokio::test]
async fn a_pod_whose_selector_is_not_understood_buys_nothing_and_says_why() -> Result<()> {
    const DEVICES: &str = "/apis/resource.k8s.io/v1";
    let lab = growable_lab([Group::new("a")]).await?;
    let spec = json!({"selectors": [{"cel": {"expression": "url('https://a.example').getHost() != device.driver"}}]});
    lab.api().post(&format!("{DEVICES}/deviceclasses"), json!({"metadata": {"name": "gpu"}, "spec": spec})).await?;
    let devices = json!({"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]});
    let claim = json!({"metadata": {"name": "gpu"}, "spec": {"devices": devices}});
    lab.api().post(&format!("{DEVICES}/namespaces/default/resourceclaims"), claim).await?;
    let trainer =
        App::new("trainer", 1000).spec("resourceClaims", json!([{"name": "gpu", "resourceClaimName": "gpu"}]));
    lab.api().post(PODS, trainer.pod()).await?;

    let config =
        lab.plane.workdir().write("gpus.yaml", "devices: [{groups: [a], driver: gpu.example.com, count: 1}]")?;
    let ebbtide = lab.run(EBBTIDE, &[&format!("--config={}", config.display())])?;
    ebbtide
        .until("an event says why", async || has_event(&lab, "trainer", "UnmodelledRule", "a device rule").await)
        .await?;
    ebbtide.until("a metric counts it", async || ebbtide.metric("ebbtide_unmodelled_pods").await == Some(1.0)).await?;
    let warns = |line: &str| ["WARN", "default/trainer", "a device rule"].iter().all(|words| line.contains(words));
    assert!(ebbtide.log().lines().any(warns), "{}", ebbtide.log());
    lab.for_scans(3, "nothing is bought", async || lab.cloud.journal().bought("a") == 0).await?;
    // The audit knows nothing of claims, and would take this pod for one that we failed to help.
    lab.api().delete(&format!("{PODS}/trainer")).await?;
    lab.audit().await
}

#[tokio::test]
async fn the_priority_expander_follows_edits_of_its_config_map() -> Result<()> {
    const MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";
    const NAME: &str = "cluster-autoscaler-priority-expander";
    let lab = growable_lab(["reserved", "spot", "standard"].map(Group::new)).await?;
    let bought = || ["reserved", "spot", "standard"].map(|group| lab.cloud.journal().bought(group));
    let preferring = |pattern: &str| json!({"metadata": {"name": NAME}, "data": {"priorities": format!("10: ['.*']\n50: ['{pattern}']\n")}});
    lab.api().post(MAPS, preferring("spot")).await?;
    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING, "--expander=priority"])?;
    lab.deploy(&App::new("web", 3000), 2).await?;
    ebbtide.until("two pods run", async || lab.view.running("web") == 2).await?;
    assert_eq!(bought(), [0, 2, 0]);

    for (pattern, replicas, expected) in [("^res", 4, [2, 2, 0]), ("dard$", 5, [2, 2, 1])] {
        lab.api().put(&format!("{MAPS}/{NAME}"), preferring(pattern)).await?;
        lab.for_scans(2, "the edit alone buys nothing", async || bought() != expected).await?;
        lab.scale("web", replicas).await?;
        ebbtide.until("the new pods run", async || lab.view.running("web") == replicas).await?;
        assert_eq!(bought(), expected);
    }
    lab.audit().await
}
