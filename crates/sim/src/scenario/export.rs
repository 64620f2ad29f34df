//! Writes a random run as a scenario file, which keeps its meaning when seeds come to make up other runs.

use ebbtide_core::settings::{BudgetCause, NodeBudget, Quota};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::file::VERSION;
use super::flags::Flags;
use super::{Moment, Scenario, Time};

impl Scenario {
    /// The text of a file that plays as this scenario does with that seed. Defaults are left out.
    pub fn export(&self, seed: u64) -> String {
        let mut steps = Vec::from_iter(self.timeline.iter().map(changed));
        steps.iter_mut().zip(&self.timeline).for_each(|(fields, step)| fields["do"] = json!(step.action));
        let sections = [
            ("version", json!(VERSION)),
            ("about", json!(self.about)),
            ("seed", json!(self.seed.wrapping_add(seed))),
            ("start", json!(Moment(self.start))),
            ("duration", json!(Time(self.duration))),
            ("replicas", json!(self.replicas)),
            ("passes", json!(self.pass_interval.map(Time))),
            ("scheduler", json!(self.scheduler)),
            ("settings", Map::from_iter(Flags::of(&self.settings)).into()),
            ("budgets", self.settings.budgets.iter().map(budget).collect()),
            ("cloud", changed(&self.cloud)),
            ("storage", self.storage.as_ref().map(changed).into()),
            ("groups", self.groups.iter().map(changed).collect()),
            ("workloads", self.workloads.iter().map(changed).collect()),
            ("quotas", self.quotas.iter().map(changed).collect()),
            ("timeline", steps.into()),
        ];
        let has_content = |(_, value): &(_, Value)| !value.is_null() && *value != json!([]);
        sections.into_iter().filter(has_content).map(|(key, value)| section(key, &value)).collect()
    }
}

/// JSON is YAML too, and keeps each entry on one line.
fn section(key: &str, value: &Value) -> String {
    match value.as_array() {
        Some(entries) => entries.iter().fold(format!("{key}:\n"), |text, entry| format!("{text}  - {entry}\n")),
        None => format!("{key}: {value}\n"),
    }
}

fn changed<T: Serialize + Default>(entry: &T) -> Value {
    let (mut fields, defaults) = (json!(entry), json!(T::default()));
    fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, value| defaults[key] != *value));
    fields
}

fn budget(budget: &NodeBudget) -> Value {
    let quota = |quota| match quota {
        Quota::Count(count) => count.to_string(),
        Quota::Percent(percent) => format!("{percent}%"),
    };
    let causes = BudgetCause::ALL.iter().filter(|(_, cause)| budget.causes.contains(cause)).map(|(name, _)| *name);
    let fields = [
        ("name", json!(budget.name)),
        ("nodes", json!(budget.nodes.map(quota))),
        ("nodes-per-group", json!(budget.nodes_per_group.map(quota))),
        ("groups", json!(budget.groups)),
        ("causes", causes.collect()),
        ("windows", budget.windows.iter().map(ToString::to_string).collect()),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])).collect()
}
