use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{App, Components, ControlPlane, Lab, PODS, Permission, PodFacts, StatusCode, User, status_of, until};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, PostParams, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

#[tokio::test]
async fn pods_are_scheduled_and_evicted_across_an_api_server_restart() -> Result<()> {
    let lab = Lab::start([Group::new("a")]).await?;
    let [first, second] = lab.cloud.add("a").await?;
    lab.place(&App::new("web", 1000), 1, &first).await?;
    lab.budget("web", 0).await?;
    lab.cordon(&first).await?;
    lab.plane.start_api_server().await?;

    lab.plane.grant(&Permission::upstream_chart()).await?;
    let restricted = lab.plane.api_as(User::Restricted).await?;
    let path = format!("/api/v1/nodes/{first}");
    restricted.put(&path, restricted.get(&path).await?).await?;
    assert_eq!(status_of(&restricted.patch(&path, json!({})).await.unwrap_err()), Some(403));
    assert_eq!(status_of(&restricted.delete(&path).await.unwrap_err()), Some(403));

    lab.kubelets.set_stop_time(Duration::MAX);
    let pod = lab.api().pods("").await?.remove(0).metadata.name.unwrap();
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    let path = format!("{PODS}/{pod}/eviction");
    until("the budget allows the eviction", async || restricted.post(&path, eviction.clone()).await.is_ok()).await?;
    until("the replacement runs", async || lab.view.hosts("web") == [second.as_str()]).await?;
    until("the kubelet holds the old pod", async || lab.kubelets.asked_to_stop() == [pod.as_str()]).await?;
    assert_eq!(lab.api().pods("").await?.len(), 2);
    lab.kubelets.set_stop_time(Duration::ZERO);
    until("the old pod is gone", async || lab.view.pods(|pod| pod.node() == Some(&first)).is_empty()).await?;
    lab.audit().await
}

#[tokio::test]
async fn a_server_that_dies_is_named_and_one_that_was_stopped_is_not() -> Result<()> {
    let plane = ControlPlane::start(Components::API_ONLY).await?;
    let [api_server, etcd] = plane.process_ids()?[..] else { panic!("two servers should run") };
    kill_process(Pid::from_raw(api_server.try_into()?).unwrap(), Signal::KILL)?;
    until("the death is noticed", async || plane.process_ids().is_err()).await?;
    assert!(plane.process_ids().unwrap_err().to_string().starts_with("kube-apiserver ended"));
    plane.stop_api_server();
    assert_eq!(plane.process_ids()?, [etcd]);
    Ok(())
}

#[tokio::test]
async fn the_proxy_fails_holds_and_streams() -> Result<()> {
    let plane = ControlPlane::start(Components::API_ONLY).await?;
    let proxy = Proxy::start(&plane, User::Admin).await?;
    let kubeconfig = Kubeconfig::read_from(proxy.kubeconfig())?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    config.proxy_url = None;
    let maps = kube::Api::<ConfigMap>::default_namespaced(config.try_into()?);
    let create = async |name: &str| {
        let map = serde_json::from_value(json!({"metadata": {"name": name}})).unwrap();
        maps.create(&PostParams::default(), &map).await
    };
    let exists = async |name| plane.api().get(&format!("/api/v1/namespaces/default/configmaps/{name}")).await.is_ok();

    let version = maps.list(&ListParams::default()).await?.metadata.resource_version.unwrap();
    let mut events = maps.watch(&WatchParams::default(), &version).await?.boxed();
    let held_events = proxy.hold_watch("configmaps");
    proxy.inject(Requests::writes(|_| true).nth(2), Interference::Fail(StatusCode::UNAUTHORIZED));
    let third = proxy.inject(Requests::writes(|_| true).nth(3), Interference::HoldReply);
    create("first").await?;
    assert!(matches!(create("second").await, Err(kube::Error::Api(status)) if status.code == 401));
    tokio::select! {
        reply = create("third") => panic!("a held reply came: {reply:?}"),
        event = events.next() => panic!("a held event came: {event:?}"),
        struck = until("both faults strike", async || third.has_struck() && held_events.has_struck()) => struck?,
    }
    assert!(!exists("second").await && exists("third").await);
    assert_eq!(proxy.writes().len(), 2);

    held_events.lift();
    for name in ["first", "third"] {
        let event = events.try_next().await?;
        assert!(matches!(event, Some(WatchEvent::Added(map)) if map.metadata.name.as_deref() == Some(name)));
    }
    proxy.cut_watches();
    assert!(events.next().await.is_none());
    Ok(())
}
