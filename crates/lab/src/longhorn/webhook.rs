//! The refusals of Longhorn's webhook that one object can decide, as a policy that the API server itself enforces.

use anyhow::Result;
use serde_json::{Value, json};

use super::{GROUP, LONGHORN, objects};
use crate::{Api, until};

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
const NAME: &str = "longhorn-nodes";
const EVICTING_WHILE_OPEN: &str = "disable scheduling before eviction";

pub async fn install(api: &Api) -> Result<()> {
    let rule = json!({
        "apiGroups": [GROUP], "apiVersions": ["*"], "resources": ["nodes"], "operations": ["CREATE", "UPDATE", "DELETE"],
    });
    let validations = [
        refuse_unless(
            "CREATE UPDATE",
            "!(object.spec.allowScheduling && object.spec.evictionRequested)",
            EVICTING_WHILE_OPEN,
            "Invalid",
        ),
        refuse_unless(
            "UPDATE",
            "has(oldObject.status) && oldObject.spec.disks.all(disk, disk in oldObject.status.diskStatus)",
            "the disks are being synced; try again",
            "Forbidden",
        ),
        refuse_unless(
            "DELETE",
            "!oldObject.spec.allowScheduling && oldObject.status.conditions[0].reason == 'KubernetesNodeGone' \
             && oldObject.status.diskStatus.disk.storageScheduled == 0",
            "the node is schedulable, has replicas or still has its Kubernetes node",
            "Invalid",
        ),
    ];
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let binding = json!({"policyName": NAME, "validationActions": ["Deny"]});
    for (resource, spec) in [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)] {
        api.post(&format!("{ADMISSION}/{resource}"), json!({"metadata": {"name": NAME}, "spec": spec})).await?;
    }
    let mut probe = objects::node("probe");
    probe["spec"]["evictionRequested"] = true.into();
    until("Longhorn's refusals are in force", async || {
        let answer = api.post(&format!("{LONGHORN}/nodes?dryRun=All"), probe.clone()).await;
        answer.is_err_and(|error| format!("{error:#}").contains(EVICTING_WHILE_OPEN))
    })
    .await
}

fn refuse_unless(operations: &str, condition: &str, message: &str, reason: &str) -> Value {
    let expression = format!("!'{operations}'.contains(request.operation) || ({condition})");
    json!({"expression": expression, "message": message, "reason": reason})
}
