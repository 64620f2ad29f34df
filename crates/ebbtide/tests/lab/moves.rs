//! `--consolidate`, with the real scheduler.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{Lab, User};

use crate::{EBBTIDE, web};

#[tokio::test]
async fn a_large_and_nearly_empty_node_gives_way_to_a_small_one_and_then_nothing_moves() -> Result<()> {
    let large = Group { cores: 16, memory_gib: 64, ..Group::new("large") };
    let lab = Lab::start([large, Group { boot_time: Duration::MAX, ..Group::new("small") }]).await?;
    let [old] = lab.cloud.add("large").await?;
    lab.place(&web(), 2, &old).await?;
    let prices = tempfile::NamedTempFile::new()?;
    std::fs::write(&prices, "Group;Price\nlarge;0,80\nsmall;0,20\n")?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let evictions = Requests::writes(|request| request.path.ends_with("/eviction"));
    let first_eviction = proxy.inject(evictions.nth(1), Interference::HoldReply);

    let flags = ["--consolidate", &format!("--price-file={}", prices.path().display())];
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &flags)?;
    ebbtide.until("a small node is asked for", async || lab.cloud.target("small") == Some(1)).await?;
    let is_untouched = || !lab.view.was_marked(&old) && !first_eviction.has_struck();
    lab.for_scans(6, "the old node serves while the new one boots", async || is_untouched()).await?;

    lab.cloud.heal()?;
    ebbtide.until("the first pod is evicted", async || first_eviction.has_struck()).await?;
    let new = lab.api().get("/api/v1/nodes/small-1").await?;
    let ready = new["status"]["conditions"].as_array().into_iter().flatten().find(|it| it["type"] == "Ready");
    assert_eq!(
        (ready.map(|it| &it["status"]), &new["spec"]["taints"]),
        (Some(&"True".into()), &serde_json::Value::Null)
    );
    first_eviction.lift();
    ebbtide.until("the old node is gone", async || lab.view.is_gone(&old)).await?;
    ebbtide.until("its pods run on the new one", async || lab.view.hosts("web") == ["small-1"; 2]).await?;

    let journal = || lab.cloud.journal();
    let is_still =
        || (journal().bought("small"), journal().bought("large"), lab.kubelets.asked_to_stop().len()) == (1, 0, 2);
    lab.for_scans(20, "nothing moves", async || is_still() && journal().asked_to_delete() == [old.as_str()]).await?;
    assert_eq!(ebbtide.metric("ebbtide_moves_finished_total").await, Some(1.0));
    assert!(ebbtide.log().contains("saves 0.60 an hour (75%)"), "{}", ebbtide.log());
    lab.audit().await
}
