//! What a long life in a pod brings: rotations, a proxy, watches that expire, and a planner that is held up.

use std::process::Command;

use anyhow::{Result, ensure};
use ebbtide_lab::cloud::{CloudOptions, Group};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{App, LEASE_SECONDS, PODS, QUICK_ELECTION, StatusCode, Tunnel, User, kubeconfig_text};
use serde_json::json;
use tokio::net::unix::pipe;

use crate::{EBBTIDE, KEPT, THIN, for_renewals, growable_lab, growable_lab_with, leads, shrinkable_lab, web};

#[tokio::test]
async fn behind_a_proxy_the_lead_outlasts_a_new_token_and_new_certificates() -> Result<()> {
    let lab =
        growable_lab_with([Group::new("a")], CloudOptions { mutual_tls: true, ..CloudOptions::default() }).await?;
    let (plane, workdir) = (&lab.plane, lab.plane.workdir());
    let (old, new) = (plane.open_account("old").await?, plane.open_account("new").await?);
    let authority = workdir.write("ca.crt", plane.authority())?;
    let cluster = json!({"server": format!("https://{}", plane.address()), "certificate-authority": authority});
    let user = json!({"tokenFile": workdir.write("token", &old.token)?});
    let kubeconfig = workdir.write("pod.kubeconfig", kubeconfig_text(cluster, user))?;
    let (used, spared) = (Tunnel::start(plane.address()).await?, Tunnel::start(plane.address()).await?);
    let start = |tunnel: &Tunnel, exceptions| {
        lab.run_in(EBBTIDE, &kubeconfig, &[("HTTPS_PROXY", &tunnel.url()), ("no_proxy", exceptions)], &QUICK_ELECTION)
    };

    let ebbtide = start(&used, ".svc,10.0.0.0/8")?;
    ebbtide.until("it leads", async || leads(&ebbtide).await).await?;
    let standby = start(&spared, ".svc,127.0.0.0/8,")?;
    standby.until("the other has read the Lease", async || standby.log().contains("standing by")).await?;
    assert!(used.arrivals() > 0 && spared.arrivals() == 0);
    drop(standby);

    workdir.write("token", &new.token)?;
    lab.cloud.rotate_certificates().await?;
    plane.close_account(old).await?;
    for_renewals(&lab, 2, &ebbtide).await?;
    lab.deploy(&web(), 4).await?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 4).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the new node is gone", async || lab.view.is_gone("a-1")).await?;
    assert!(!ebbtide.log().contains("sesame") && !ebbtide.log().contains(&new.token));
    lab.audit().await
}

#[tokio::test]
async fn nothing_is_decided_on_half_a_view_after_the_watches_expire() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.pin(THIN, 100).await?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &["--max-node-provision-time=2s"])?;
    let is_in_view = async |value| ebbtide.metric("ebbtide_cluster_reachable").await == Some(value);
    ebbtide.until("the cluster is in view", async || is_in_view(1.0).await).await?;
    let [node_list, pod_list] = ["/api/v1/nodes", "/api/v1/pods"].map(|path| {
        proxy.inject(Requests::matching(move |request| request.path == path && !request.is_watch), Interference::Hold)
    });
    let lists_again = async || {
        // A watch that was not open yet has missed the last expiry.
        if !node_list.has_struck() || !pod_list.has_struck() {
            proxy.expire_watches();
        }
        node_list.has_struck() && pod_list.has_struck()
    };
    ebbtide.until("Nodes and pods are listed again", lists_again).await?;

    // The newcomer's machine looks as if it never joined until Nodes are listed, and then empty until pods are.
    let [newcomer] = lab.cloud.add("a").await?;
    lab.pin(&newcomer, 3500).await?;
    lab.api().delete(&format!("{PODS}/pin-{THIN}")).await?;
    let is_untouched = || [KEPT, THIN, &newcomer].iter().all(|node| !lab.view.was_marked(node));
    for list in [node_list, pod_list] {
        let is_idle = async || is_untouched() && lab.cloud.journal().asked_to_delete().is_empty();
        lab.for_scans(5, "nothing is removed", is_idle).await?;
        assert!(is_in_view(0.0).await);
        list.lift();
    }

    ebbtide.until("the node whose pin went unseen is gone", async || lab.view.is_gone(THIN)).await?;
    assert_eq!((lab.cloud.journal().asked_to_delete(), lab.view.was_marked(&newcomer)), (vec![THIN.into()], false));
    lab.audit().await
}

/// The engine's thread is stopped from outside by a log that nobody reads.
#[tokio::test]
async fn the_probe_answers_and_the_lease_is_renewed_while_planning_is_held_up() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    let log = lab.plane.workdir().path().join("pipe");
    ensure!(Command::new("mkfifo").arg(&log).status()?.success(), "mkfifo failed");
    let (reader, filler) = (pipe::OpenOptions::new().open_receiver(&log)?, pipe::OpenOptions::new().open_sender(&log)?);
    let script = lab.plane.workdir().write("piped.sh", format!("exec '{EBBTIDE}' \"$@\" 2>'{}'", log.display()))?;
    let flags = [&QUICK_ELECTION[..], &["--max-inactivity=3s"]].concat();
    let ebbtide = lab.run_command("/bin/sh", &script.to_string_lossy(), &lab.plane.kubeconfig(User::Admin), &flags)?;
    let has_scanned = async || ebbtide.metric("cluster_autoscaler_nodes_count").await == Some(1.0);
    ebbtide.until("it has scanned", has_scanned).await?;

    filler.writable().await?;
    while filler.try_write(b"\n").is_ok() {}
    lab.deploy(&web(), 4).await?;
    let is_held_up = async || {
        let answer = ebbtide.get("/health-check").await;
        matches!(answer, Ok((StatusCode::INTERNAL_SERVER_ERROR, text)) if text.contains("the engine has not run"))
    };
    ebbtide.until("the probe says that the engine is held up", is_held_up).await?;
    for_renewals(&lab, LEASE_SECONDS, &ebbtide).await?;
    assert!(is_held_up().await && leads(&ebbtide).await);

    lab.deploy(&App::new("more", 1000), 4).await?;
    let goes_on = async || {
        while reader.try_read(&mut [0; 4096]).is_ok_and(|count| count > 0) {}
        lab.view.running("more") == 4 && ebbtide.is_healthy().await
    };
    ebbtide.until("it goes on once its log is read", goes_on).await?;
    lab.audit().await
}
