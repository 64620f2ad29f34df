//! Cuts a disagreement down to the objects and fields that it needs.

use anyhow::Result;
use serde_json::Value;

use crate::case::{Case, feasible, name};
use crate::fixture::Fixture;
use crate::oracle::Oracle;

/// The optional parts of a pod's spec.
const RULES: [&str; 11] = [
    "/spec/affinity/nodeAffinity",
    "/spec/affinity/podAffinity",
    "/spec/affinity/podAntiAffinity",
    "/spec/nodeSelector",
    "/spec/topologySpreadConstraints",
    "/spec/tolerations",
    "/spec/volumes",
    "/spec/initContainers",
    "/spec/resources",
    "/spec/containers/0/ports",
    "/spec/containers/0/resources",
];

/// The smallest case found so far on which the two sides differ. The real scheduler judges every step.
struct Shrinker<'a> {
    oracle: &'a mut Oracle,
    case: Case,
    fixture: Option<Fixture>,
}

/// Shrinks a case of one probe, on which the two sides differ at `node`. `None` if they do not do so again.
pub async fn shrink(oracle: &mut Oracle, case: Case, node: &str) -> Result<Option<Fixture>> {
    let mut shrinker = Shrinker { oracle, case, fixture: None };
    // Most disagreements are about one node, and small clusters are quick to try.
    let one_node =
        shrinker.attempt(|case| case.objects.retain(|object| home(object).is_none_or(|at| at == node))).await?;
    if !one_node && !shrinker.attempt(|_| ()).await? {
        return Ok(None);
    }
    shrinker.drop_rules(|case| case.probes.first_mut()).await?;
    shrinker.drop_objects().await?;
    for at in 0..shrinker.case.objects.len() {
        shrinker.drop_rules(|case| case.objects.get_mut(at).filter(|object| object["kind"] == "Pod")).await?;
    }
    shrinker.drop_objects().await?;
    Ok(shrinker.fixture)
}

/// The node that an object belongs to.
fn home(object: &Value) -> Option<&str> {
    match object["kind"].as_str() {
        Some("Node" | "CSINode") => Some(name(object)),
        _ => object["spec"]["nodeName"].as_str(),
    }
}

/// The scheduler never tries a pod whose device claim is missing.
fn lacks_a_claim(case: &Case) -> bool {
    let entries = case.probes.iter().filter_map(|pod| pod["spec"]["resourceClaims"].as_array()).flatten();
    let mut names =
        entries.filter_map(|it| it["resourceClaimName"].as_str().or(it["resourceClaimTemplateName"].as_str()));
    names.any(|wanted| case.objects.iter().all(|object| name(object) != wanted))
}

impl Shrinker<'_> {
    /// Keeps a change if the two sides still differ after it.
    async fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> Result<bool> {
        let mut smaller = self.case.clone();
        change(&mut smaller);
        if lacks_a_claim(&smaller) {
            return Ok(false);
        }
        let ruling = self.oracle.judge(&smaller).await?;
        let differs = ruling.stored.verdicts()?.iter().map(feasible).ne(ruling.feasible.iter().cloned());
        if differs {
            (self.case, self.fixture) = (smaller, Fixture::record(ruling));
        }
        Ok(differs)
    }

    async fn drop_objects(&mut self) -> Result<()> {
        let mut chunk = self.case.objects.len();
        while chunk > 1 {
            chunk = chunk.div_ceil(2);
            let mut from = 0;
            while from < self.case.objects.len() {
                let to = self.case.objects.len().min(from + chunk);
                if !self.attempt(|case| drop(case.objects.drain(from..to))).await? {
                    from = to;
                }
            }
        }
        Ok(())
    }

    async fn drop_rules(&mut self, pod: impl Fn(&mut Case) -> Option<&mut Value>) -> Result<()> {
        for rule in RULES {
            let mut smaller = self.case.clone();
            if pod(&mut smaller).and_then(|pod| pod.pointer_mut(rule)).is_some_and(|rule| !rule.take().is_null()) {
                self.attempt(|case| *case = smaller).await?;
            }
        }
        Ok(())
    }
}
