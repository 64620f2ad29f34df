//! Jobs, reduced to how many evictions they can bear.

use ebbtide_core::model::{Controller, Object, Retries, Text};

use super::meta::{Condition, Skip, Wire};
use super::workload::Template;
use super::{Decoded, mirror};

const DEFAULT_BACKOFF_LIMIT: u32 = 6;
/// How a container ends that SIGKILL or SIGTERM stops.
const EVICTION_EXIT_CODES: [i32; 2] = [137, 143];

mirror! {
    struct JobSpec {
        template: Template,
        parallelism: Option<u32>,
        completions: Option<u32>,
        suspend: bool,
        backoff_limit: Option<u32>,
        backoff_limit_per_index: Option<u32>,
        pod_failure_policy: FailurePolicy,
        pod_replacement_policy: Text,
    }

    struct FailurePolicy {
        rules: Vec<Rule>,
    }

    struct Rule {
        action: Text,
        on_exit_codes: Option<ExitCodes>,
        on_pod_conditions: Vec<Condition>,
    }

    struct ExitCodes {
        container_name: Text,
        operator: Text,
        values: Vec<i32>,
    }

    struct JobStatus {
        succeeded: u32,
        conditions: Vec<Condition>,
        failed: u32,
        terminating: u32,
        uncounted_terminated_pods: Uncounted,
    }

    struct Uncounted {
        failed: Vec<Skip>,
    }
}

/// What a Job makes of an evicted pod, the mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Ignored,
    Counted,
    Fatal,
}

impl FailurePolicy {
    /// The first rule that matches decides. The exit code cannot be known, so the worse one counts.
    fn on_eviction(&self, pods: &Template) -> Outcome {
        let is_over =
            |rule: &Rule| rule.on_exit_codes.as_ref().is_some_and(|it| pods.finishes_first(&it.container_name));
        let outcome = |code| match self
            .rules
            .iter()
            .filter(|rule| !is_over(rule))
            .find(|rule| rule.matches(code))
            .map(|rule| rule.action.as_str())
        {
            Some("Ignore") => Outcome::Ignored,
            Some("FailJob" | "FailIndex") => Outcome::Fatal,
            _ => Outcome::Counted,
        };
        EVICTION_EXIT_CODES.into_iter().map(outcome).fold(Outcome::Ignored, Outcome::max)
    }
}

impl Rule {
    fn matches(&self, exit_code: i32) -> bool {
        let is_eviction = |it: &Condition| it.r#type == "DisruptionTarget" && matches!(it.status.as_str(), "True" | "");
        self.on_pod_conditions.iter().any(is_eviction)
            || self.on_exit_codes.as_ref().is_some_and(|it| it.values.contains(&exit_code) == (it.operator == "In"))
    }
}

pub(super) fn job(json: &[u8]) -> Decoded {
    let Wire::<JobSpec, JobStatus> { metadata, spec, status } = serde_json::from_slice(json)?;
    let per_index = spec.backoff_limit_per_index;
    let limit = spec.backoff_limit.unwrap_or(if per_index.is_some() { u32::MAX } else { DEFAULT_BACKOFF_LIMIT });
    // Under the other policy, a pod is among the failed from the moment that it is told to stop.
    let about_to_fail = if spec.pod_replacement_policy == "Failed" { status.terminating } else { 0 };
    let uncounted = status.uncounted_terminated_pods.failed.len().try_into().unwrap_or(u32::MAX);
    let left = [status.failed, uncounted, about_to_fail].into_iter().fold(limit, u32::saturating_sub);
    let retries = match spec.pod_failure_policy.on_eviction(&spec.template) {
        Outcome::Ignored => None,
        Outcome::Counted => Some(Retries { left, per_index }),
        Outcome::Fatal => Some(Retries::default()),
    };
    let is_ending = |it: &Condition| {
        it.status == "True"
            && matches!(it.r#type.as_str(), "Complete" | "SuccessCriteriaMet" | "Failed" | "FailureTarget")
    };
    // With no number of completions, the first success ends the Job.
    let left = spec
        .completions
        .map_or(if status.succeeded == 0 { u32::MAX } else { 0 }, |all| all.saturating_sub(status.succeeded));
    let wanted = if spec.suspend || status.conditions.iter().any(is_ending) {
        0
    } else {
        metadata.unless_deleted(spec.parallelism.unwrap_or(1).min(left))
    };
    Ok((metadata.key(), Object::Controller(Controller { retries, wanted, ..spec.template.controller() })))
}
