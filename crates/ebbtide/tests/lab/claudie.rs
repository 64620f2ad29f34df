//! On Claudie, in a pool where one node's name is part of another's.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::longhorn::Longhorn;
use ebbtide_lab::stand_in::{Calls, Class, Claudie, End, Hosted, NodeLookup, StandIn};
use ebbtide_lab::{Autoscaler, Lab, User};

use crate::EBBTIDE;
use crate::person::Person;

const IDLE: &str = "pool-10";
const LOOKALIKE: &str = "pool-1";

/// Eleven nodes, of which all but [`IDLE`] must stay. Claudie destroys nothing until it is resumed.
async fn pool_of_eleven() -> Result<Lab<Hosted<Claudie>>> {
    let lab = Hosted::<Claudie>::lab([Group::new("pool")]).await?;
    for node in lab.cloud.add::<11>("pool").await?.iter().filter(|node| *node != IDLE) {
        lab.pin(node, 2100).await?;
    }
    lab.cloud.pause();
    Ok(lab)
}

/// Waits until Claudie has deleted a Node, and gives its name.
async fn deleted_node(lab: &Lab<Hosted<Claudie>>, ebbtide: &Autoscaler, lookup: NodeLookup) -> Result<Vec<String>> {
    let mut deleted = Vec::new();
    let delete = async || {
        deleted = lab.cloud.delete_nodes(lab.api(), lookup).await.unwrap_or_default();
        !deleted.is_empty()
    };
    ebbtide.until("Claudie deletes a Node", delete).await?;
    Ok(deleted)
}

#[tokio::test]
async fn the_tenth_node_waits_out_a_build_and_goes_from_longhorn_the_cluster_and_the_cloud() -> Result<()> {
    let lab = pool_of_eleven().await?;
    let longhorn = Longhorn::install(&lab, true).await?;
    longhorn.add_volume("lone", &[IDLE]).await?;
    longhorn.add_volume("bystander", &[LOOKALIKE]).await?;
    let lookalike = longhorn.node(LOOKALIKE).await;
    lab.cloud.set_building(true);

    let ebbtide = lab.run(EBBTIDE, &["--ignore-daemonsets-utilization=true", "--balance-similar-node-groups=true"])?;
    let deletes = || lab.cloud.gate().count(&Calls::of(Class::Destroy));
    ebbtide.until("the delete is turned down twice", async || deletes() >= 2).await?;
    assert_eq!(longhorn.homes("lone").await?, ["pool-9"]);
    lab.cloud.set_building(false);
    assert_eq!(deleted_node(&lab, &ebbtide, NodeLookup::Exact).await?, [IDLE]);
    lab.for_scans(2, "the record waits for the machine", async || longhorn.node(IDLE).await.is_some()).await?;

    lab.cloud.resume();
    ebbtide.until("Longhorn has forgotten the node", async || longhorn.node(IDLE).await.is_none()).await?;
    let truth = lab.cloud.truth().await?;
    assert_eq!((truth.ended(End::Asked), truth.sizes["pool"]), (vec![IDLE], 10));
    assert_eq!((longhorn.node(LOOKALIKE).await, lab.view.was_marked(LOOKALIKE)), (lookalike, false));
    assert_eq!(ebbtide.metric("ebbtide_halted_groups").await, Some(0.0));
    longhorn.audit().await?;
    lab.audit().await
}

#[tokio::test]
async fn a_release_that_matches_by_substring_raises_the_alarm() -> Result<()> {
    let lab = pool_of_eleven().await?;
    let ebbtide = lab.run(EBBTIDE, &[])?;
    assert_eq!(deleted_node(&lab, &ebbtide, NodeLookup::Substring).await?, [LOOKALIKE]);
    ebbtide.until("the group is halted", async || ebbtide.metric("ebbtide_halted_groups").await == Some(1.0)).await?;
    let mut alarm = String::new();
    let read_alarm = async || {
        let events = lab.api().get("/api/v1/events?fieldSelector=reason=WrongMachineTaken").await.unwrap_or_default();
        events["items"][0]["message"].as_str().map(|message| alarm = message.into()).is_some()
    };
    ebbtide.until("an event says so", read_alarm).await?;
    assert!(alarm.contains("claudie://pool-10 seems to have hit machine claudie://pool-1,"), "{alarm}");

    lab.cloud.resume();
    ebbtide.until("the Node that was meant is gone too", async || lab.view.is_gone(IDLE)).await?;
    let [spare] = lab.cloud.add("pool").await?;
    let deletes = || lab.cloud.gate().count(&Calls::of(Class::Destroy));
    lab.for_scans(6, "nothing more is removed", async || deletes() == 1).await?;

    Person::new(&lab, User::Admin).asking(&ebbtide).runs(&["resume", "--group=pool"]).await?.exits(0);
    ebbtide.until("the group shrinks again", async || deletes() == 2).await?;
    assert_eq!(lab.cloud.truth().await?.ended(End::Asked), [IDLE, &spare]);
    Ok(())
}
