//! Moves in `plan`, the report and `simulate`.

use anyhow::Result;
use serde_json::json;

use crate::saved::{Shell, list, node, pod};

/// `dear-1` could give way to a second node of `cheap`, whose first is full.
fn cluster() -> Result<Shell> {
    let shell = Shell::new()?;
    let nodes = [node("dear-1", "dear"), node("cheap-1", "cheap"), node("odd-1", "odd")];
    let pods = ["dear-1", "cheap-1", "odd-1"].map(|host| pod("shop", &format!("on-{host}"), "3", host));
    shell.write("cluster.json", list(&[&nodes[..], &pods].concat()).to_string())?;
    shell.write("prices.csv", "dear,0.5\ncheap,0.2\n")?;
    Ok(shell)
}

#[test]
fn a_plan_and_its_report_show_each_move_and_its_saving() -> Result<()> {
    let (shell, line) = (cluster()?, "plan --from=cluster.json --consolidate --price-file=prices.csv");
    let answer = shell.pipe("", &format!("{line} --report=plan.html"))?.exits(0);
    answer
        .says("With 1 move it would replace 1 node with 1, and save 0.30 an hour.")
        .says(
            "replace node dear-1 with 1 of group cheap: saves 0.30 an hour (60%)\n    can begin in 10m; 1 pod to evict",
        )
        .says("group odd is left out of moves");
    let page = std::fs::read_to_string(shell.path("plan.html"))?;
    assert!(page.contains("<td>replace node dear-1 with 1 of group cheap</td><td>saves 0.30 an hour (60%)</td>"));
    let found = &shell.pipe("", &format!("{line} -o json"))?.json()?["moves"][0];
    assert_eq!((&found["purchases"], &found["hourlySaving"]), (&json!({"cheap": 1}), &json!(0.3)));
    Ok(())
}

#[test]
fn a_saved_cluster_is_simulated_with_its_price_file() -> Result<()> {
    let run = cluster()?.pipe("", "simulate --from=cluster.json -- --consolidate --price-file=prices.csv")?;
    run.exits(0).says("made the move to replace node dear-1 with 1 of group cheap").says("1 made, 0 called off");
    Ok(())
}

const GROUPS: &str = "version: 1\ngroups: [{name: large, cpu: 16, price: 0.8}, {name: small, cpu: 2, price: 0.1}]";

#[test]
fn a_trace_is_replayed_with_moves_and_without() -> Result<()> {
    let shell = Shell::new()?;
    shell.write("groups.yaml", GROUPS)?;
    shell.write(
        "pods.csv",
        "name;cpu_milli;memory_mib;creation_time;deletion_time\nbig;14000;1;100;700\nsmall;1000;1;400;36100\n",
    )?;
    let summary = |flag| -> Result<_> {
        Ok(shell.pipe("", &format!("simulate groups.yaml --trace pods.csv -o json{flag}"))?.exits(0).json()?["summary"]
            .take())
    };
    let (plain, moving) = (summary("")?, summary(" --consolidate")?);
    assert_eq!(
        [&plain, &moving].map(|it| (&it["podsScheduled"], &it["podsEvicted"])),
        [(&json!(2), &json!(0)), (&json!(2), &json!(1))]
    );
    let [before, after] = [plain, moving].map(|it| it["cost"].as_f64().unwrap_or_default());
    assert!((8.0..8.3).contains(&before) && (1.1..1.5).contains(&after), "{before} and {after}");
    Ok(())
}

#[test]
fn a_bad_trace_is_refused_with_its_line() -> Result<()> {
    let (shell, header) = (Shell::new()?, "cpu_milli,memory_mib,creation_time,deletion_time\n");
    shell.write("groups.yaml", GROUPS)?;
    for (text, expected) in [
        ("a,b\n1,2\n".to_owned(), "pods.csv: the trace has no header"),
        ("cpu_milli,creation_time,deletion_time\n".into(), "pods.csv:1: no column is named memory_mib"),
        (format!("{header}1,1,0,5\n0.5,1,0,5\n"), "pods.csv:3: cpu_milli is \"0.5\""),
        (format!("{header}1,1,9,5\n"), "pods.csv:2: the pod is deleted before it is created"),
        (format!("{header}1,1,0,1700000000000\n"), "with times in seconds"),
    ] {
        shell.write("pods.csv", text)?;
        shell.pipe("", "simulate groups.yaml --trace pods.csv")?.exits(2).says(expected);
    }
    Ok(())
}
