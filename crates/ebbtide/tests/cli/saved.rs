//! Clusters in files, and a shell to read them from.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const SNAPSHOT_V1: &str = include_str!("../formats/snapshot-v1.json");
const LONG_AGO: &str = "2026-01-01T00:00:00Z";

/// One of 4 cores and 16 GiB.
pub fn node(name: &str, pool: &str) -> Value {
    let room = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-01-02T00:00:00Z"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {
            "name": name, "uid": name, "resourceVersion": "1", "creationTimestamp": LONG_AGO,
            "labels": {"cloud.google.com/gke-nodepool": pool, "kubernetes.io/hostname": name, "rack": "10"},
        },
        "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
    })
}

/// A ReplicaSet's pod. With no node, the scheduler has refused it.
pub fn pod(namespace: &str, name: &str, cpu: &str, node: &str) -> Value {
    let refused = json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
    let container =
        json!({"name": "c", "env": [{"name": "A", "value": "hunter2 é\n"}], "resources": {"requests": {"cpu": cpu}}});
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "namespace": namespace, "name": name, "uid": name, "creationTimestamp": LONG_AGO, "labels": {"app": name},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": namespace, "controller": true}],
        },
        "spec": {"nodeName": node, "containers": [container]},
        "status": if node.is_empty() { json!({"conditions": refused}) } else { json!({"phase": "Running"}) },
    })
}

/// As kubectl writes it, with the kind after the items.
pub fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List"})
}

pub struct Shell(TempDir);

pub struct Answer {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(std::fs::write(self.path(name), content)?)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Result<Answer> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ebbtide"));
        command.args(line.split(' ')).current_dir(&self.0).env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // It may refuse the input before it has read it all.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_ref()));
        let output = child.wait_with_output()?;
        let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        Ok(Answer { status: output.status.code(), stdout, stderr })
    }
}

impl Answer {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "{words:?} is not in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.stdout)?)
    }
}
