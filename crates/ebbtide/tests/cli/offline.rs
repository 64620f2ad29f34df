//! `plan`, `snapshot` and `simulate` on files.

use anyhow::Result;
use serde_json::{Value, json};

use crate::Setup;
use crate::saved::{SNAPSHOT_V1, Shell, list, node, pod};

/// `a-1` is well used, `a-2` is thin, `a-3` is empty, and `b-1` has a pod that must stay.
fn cluster() -> Vec<Value> {
    let mut protected = pod("db", "db", "100m", "b-1");
    protected["metadata"]["annotations"] = json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"});
    let nodes = [node("a-1", "a"), node("a-2", "a"), node("a-3", "a"), node("b-1", "b")];
    nodes.into_iter().chain([pod("shop", "big", "2400m", "a-1"), pod("shop", "small", "1", "a-2"), protected]).collect()
}

fn plan(input: impl AsRef<[u8]>, flags: &str) -> Result<Value> {
    Shell::new()?.pipe(input, format!("plan --from - -o json {flags}").trim_end())?.exits(0).json()
}

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a Value> {
    rows.as_array().into_iter().flatten().map(|row| &row[field]).collect()
}

#[test]
fn a_plan_from_kubectls_output_gives_the_saving_the_order_and_what_it_assumed() -> Result<()> {
    let answer = Shell::new()?.pipe(list(&cluster()).to_string(), "plan --from=-")?.exits(0);
    answer
        .says("as of 2026-01-02 00:00:00Z")
        .says("It would remove 2 of 4 nodes, and save 8 CPU, 32 GiB: 50% of the CPU and 50% of the memory.")
        .says("a-3   a      0%    0             it is empty      in 10m\n  a-2   a      25%   1             it is underused  in 10m")
        .says("b-1: pod db/db is annotated safe-to-evict=false")
        .says("The label cloud.google.com/gke-nodepool gives the groups")
        .says("The input has no poddisruptionbudgets, so no disruption budget keeps a node.")
        .says("kubectl get nodes,pods,")
        .says("--scale-down-utilization-threshold=0.5");
    Ok(())
}

#[test]
fn a_kind_with_no_objects_is_empty_unless_another_object_refers_to_one() -> Result<()> {
    let added = |claim_spec: Value| -> Result<Value> {
        let mut db = pod("db", "db", "3", "");
        db["spec"]["volumes"] = json!([{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]);
        let class = json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"},
            "provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer",
        });
        let claim = json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": {"namespace": "db", "name": "data"}, "spec": claim_spec,
        });
        let input = list(&[node("a-1", "a"), pod("shop", "big", "3", "a-1"), db, class, claim]).to_string();
        Ok(Shell::new()?.pipe(input, "plan --from=- -o=json")?.json()?["added"]["nodes"].take())
    };
    assert_eq!(added(json!({"storageClassName": "fast"}))?, 1);
    assert_eq!(added(json!({"storageClassName": "fast", "volumeName": "left-out"}))?, 0);
    Ok(())
}

#[test]
fn flags_and_budgets_change_the_plan() -> Result<()> {
    let (shell, input) = (Shell::new()?, list(&cluster()).to_string());
    for (flags, expected) in [("--scale-down-utilization-threshold=0.2", 1), ("--nodes=2:5:a", 1), ("--nodes=3:5:a", 0)]
    {
        assert_eq!(plan(&input, flags)?["saving"]["nodes"], expected, "{flags}");
    }
    assert_eq!(column(&plan(&input, "--group-label=rack")?["groups"], "id"), ["10"]);
    shell.pipe(&input, "plan --from=- --nodes=1:2:c")?.says("--nodes names c, which is none of the groups");
    shell.pipe(&input, "plan --from=- --group-label=pool")?.exits(2).says("They have cloud.google.com/gke-nodepool");

    shell.write("config.yaml", "budgets: [{name: frozen, nodes: 0, causes: [underused]}]")?;
    let held = shell.pipe(&input, "plan --from=- --config=config.yaml")?.exits(0);
    held.says("remove 1 of 4 nodes").says("a-2: budget frozen allows no such removal");

    let with_a_service = format!(r#"{input}{{"apiVersion": "v1", "kind": "Service"}}"#);
    shell.pipe(with_a_service, "plan --from=-")?.exits(0).says("passed over: Service");
    let in_one_namespace = list(&cluster()[..6]).to_string();
    shell.pipe(in_one_namespace, "plan --from=-")?.says("If kubectl ran without -A");
    Ok(())
}

#[test]
fn a_removal_that_is_under_way_is_shown_in_its_phase_and_is_no_saving() -> Result<()> {
    let (mut items, record) = (cluster(), include_str!("../../../core/tests/formats/record-v1.json"));
    items[1]["metadata"]["annotations"] = json!({"ebbtide.dev/removal": record.replace("uid-3", "a-2")});
    let plan = plan(list(&items).to_string(), "")?;
    assert_eq!(column(&plan["removals"], "phase"), ["terminating"]);
    assert_eq!(column(&plan["departures"], "node"), ["a-3"]);
    Ok(())
}

#[test]
fn every_form_of_the_same_cluster_gives_the_same_plan() -> Result<()> {
    let (shell, items) = (Shell::new()?, cluster());
    let (json, yaml) = (serde_json::to_string_pretty(&list(&items))?, serde_saphyr::to_string(&list(&items))?);
    let expected = plan(&json, "")?;
    let as_powershell = |text: &str| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let documents =
        items.iter().map(|item| Ok(format!("---\n{}", serde_saphyr::to_string(item)?))).collect::<Result<String>>()?;
    let untyped = |kind: &str| {
        let of_kind = items.iter().filter(|it| it["kind"] == kind);
        let bare = Value::from_iter(of_kind.map(|it| json!({"metadata": it["metadata"], "spec": it.get("spec").unwrap_or(&json!({})), "status": it["status"]})));
        format!(r#"{{"kind": "{kind}List", "apiVersion": "v1", "items": {bare}}}"#)
    };
    let snapshot = shell.pipe(&json, "snapshot - --from=-")?.exits(0).stdout;
    assert!(json.contains("hunter2") && !snapshot.contains("hunter2"));
    let forms: [Vec<u8>; 9] = [
        as_powershell(&json),
        as_powershell(&yaml),
        format!("\u{feff}{json}").into(),
        format!("# saved today\n{documents}---\n").into(),
        String::from_iter(items.iter().map(|item| format!("{item}\n"))).into(),
        Value::from(items.clone()).to_string().into(),
        (untyped("Node") + &untyped("Pod")).into(),
        format!("{yaml}{}", yaml.replace(": true", ": True")).into(),
        snapshot.into(),
    ];
    for (index, form) in forms.into_iter().enumerate() {
        assert_eq!(plan(form, "")?, expected, "form {index}");
    }
    shell.write("nodes.json", list(&items[..4]).to_string())?;
    shell.write("pods.yaml", serde_saphyr::to_string(&list(&items[4..]))?)?;
    assert_eq!(
        shell.pipe("", "plan -ojson --from nodes.json pods.yaml")?.json()?["departures"],
        expected["departures"]
    );
    Ok(())
}

#[test]
fn a_file_that_cannot_be_used_gets_its_cause_named() -> Result<()> {
    let (shell, items) = (Shell::new()?, cluster());
    let (json, yaml) = (serde_json::to_string_pretty(&list(&items))?, serde_saphyr::to_string(&list(&items))?);
    for (input, cause) in [
        ("", "it is empty"),
        (&json[..json.len() / 2], "it is cut short"),
        (&json[..json.len() - 1], "it is cut short"),
        (yaml.trim_end_matches("kind: List\n"), "it is cut short"),
        (&SNAPSHOT_V1[..SNAPSHOT_V1.len() - 100], "it is cut short"),
        (&json.replacen("\"Node\"", "Node", 1), "line 6 is not valid JSON"),
        ("a: [1,\nb: {", "is not valid YAML"),
        (r#"{"kind": "EbbtideSnapshot", "version": 2, "items": [1]}"#, "a snapshot of version 2"),
        (&SNAPSHOT_V1.replace("\"takenAt\"", "\"taken\""), "damaged: missing field `takenAt`"),
        (&format!("{SNAPSHOT_V1}{json}"), "cannot be mixed"),
        ("NAME STATUS\na-1 Ready\n", "neither a snapshot nor"),
        (r#"{"name": "a package"}"#, "neither a snapshot nor"),
        (r#"["hunter2"]"#, "no Kubernetes objects"),
        ("apiVersion: v1\nkind: Config\n", "there are no nodes in it, only Config"),
        (&list(&items[..4]).to_string(), "there are no pods in it"),
        (&json.replace("resourceVersion", "version"), "no Node of standard input can be decoded"),
        ("\u{7f}ELF\0\0", "it is not text"),
    ] {
        let answer = shell.pipe(input, "plan --from=-")?.exits(2).says(cause);
        assert!(answer.stdout.is_empty() && !answer.stderr.contains("hunter2"));
    }
    shell.pipe("", "plan --from=none.json")?.exits(2).says("cannot read none.json: No such file");
    shell.pipe("", "plan cluster.json")?.exits(2).says("write --from=");
    shell.write("kept.json", "earlier")?;
    shell.pipe("{", "snapshot kept.json --from=-")?.exits(2);
    assert_eq!(std::fs::read_to_string(shell.path("kept.json"))?, "earlier");
    Ok(())
}

#[test]
fn a_cluster_that_does_not_answer_ends_the_plan() -> Result<()> {
    let output = Setup::new()?.bare().args(["-n", "infra", "plan"]).env("KUBECONFIG", "kubeconfig").output()?;
    let error = String::from_utf8(output.stderr)?;
    assert!(output.status.code() == Some(2) && error.contains("error: cannot list the cluster's nodes: "), "{error}");
    Ok(())
}

/// The sample is never edited: every later release must read it so.
#[test]
fn a_snapshot_of_format_1_stays_readable() -> Result<()> {
    let plan = |flags: &str| Shell::new()?.pipe(SNAPSHOT_V1, &format!("plan --from=- {flags}"))?.exits(1).json();
    let usual = plan("-o=json")?;
    assert_eq!(usual["at"], "2027-01-15T08:00:00Z");
    assert_eq!(column(&usual["groups"], "id"), ["batch", "gpu", "lost", "web"]);
    assert_eq!(column(&usual["departures"], "machine"), ["i-batch-2", "i-web-4", "i-web-3"]);
    assert_eq!(
        (column(&usual["resizes"], "group"), &usual["added"]["cpuMillis"]),
        (vec![&json!("gpu")], &json!(16_000))
    );
    let kept = Vec::from_iter(column(&usual["nodes"], "kept").into_iter().filter_map(|kept| kept["code"].as_str()));
    assert_eq!(
        kept,
        ["utilized", "waiting", "notOurs", "utilized", "blocked.budget", "waiting", "waiting", "annotated"]
    );
    assert!(usual["groups"][2]["troubles"][0]["text"].as_str().is_some_and(|text| text.contains("access denied")));
    assert!(usual["warnings"].to_string().contains("1 machine with no Node, such as i-failed"));
    // `batch` has a threshold of its own.
    let strict = plan("-o=json --scale-down-utilization-threshold=0.1")?;
    assert_eq!(column(&strict["departures"], "machine"), ["i-batch-2", "i-web-4"]);
    Ok(())
}

#[test]
fn a_simulation_from_a_snapshot_carries_the_plan_out() -> Result<()> {
    let (shell, input) = (Shell::new()?, list(&cluster()).to_string());
    let run = |input: &str, line: &str| shell.pipe(input, line)?.exits(0).says("Not carried over: volumes").json();
    let summary = run(&input, "simulate --from=- -o=json")?["summary"].take();
    assert_eq!([&summary["startingNodes"], &summary["finalNodes"], &summary["podsEvicted"]], [4, 2, 1]);
    assert_eq!(run(&input, "simulate --from=- -o=json -- --nodes=2:3:a")?["summary"]["finalNodes"], 3);
    let summary = run(SNAPSHOT_V1, "simulate --from=- -o=json")?["summary"].take();
    assert_eq!([&summary["machinesLaunched"], &summary["podsPending"]], [1, 1]);
    assert!(summary["longestWaitMillis"].as_u64() < Some(120_000), "{summary}");

    let many = Vec::from_iter((0..501).map(|at| node(&format!("n-{at}"), "a")).chain([pod("a", "a", "1", "n-0")]));
    shell.pipe(list(&many).to_string(), "simulate --from=-")?.exits(2).says("the simulator takes 500 nodes");
    Ok(())
}
