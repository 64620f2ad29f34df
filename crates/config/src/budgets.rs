//! The `budgets` section.

use ebbtide_core::settings::{BudgetCause, NodeBudget, Quota};
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::fields::{List, group, list, name, window};
use crate::yaml::{Flaw, Key, at, key, unknown};

/// Every plan asks every budget.
const MAX_BUDGETS: usize = 200;
const MAX_WINDOWS: usize = 50;

/// The section as it was written.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Budgets(Vec<Spanned<Entry>>);

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
struct Entry {
    name: Option<Spanned<String>>,
    #[serde(deserialize_with = "key")]
    nodes: Key<String>,
    #[serde(deserialize_with = "key")]
    nodes_per_group: Key<String>,
    #[serde(deserialize_with = "key")]
    groups: List,
    #[serde(deserialize_with = "key")]
    causes: List,
    #[serde(deserialize_with = "key")]
    windows: List,
}

impl Budgets {
    /// The budgets, unless one makes no sense. One with no name is known by its place in the list.
    pub fn check(&self) -> Result<Vec<NodeBudget>, Flaw> {
        let mut budgets: Vec<NodeBudget> = Vec::new();
        for entry in &self.0 {
            let budget = entry.value.check(budgets.len() + 1)?;
            let problem = if budgets.len() == MAX_BUDGETS {
                format!("there are more than {MAX_BUDGETS} budgets: join some, with `nodes-per-group`")
            } else if budgets.iter().any(|other| other.name == budget.name) {
                format!("two budgets are named {}: rename one", budget.name)
            } else if budget.nodes.or(budget.nodes_per_group).is_none() && budget.windows.is_empty() {
                "this budget limits nothing: add `nodes`, `nodes-per-group` or `windows`".into()
            } else if budget.windows.len() > MAX_WINDOWS {
                format!("this budget has more than {MAX_WINDOWS} windows: give one window several days")
            } else {
                budgets.push(budget);
                continue;
            };
            return Err(at(entry)(problem));
        }
        Ok(budgets)
    }
}

impl Entry {
    fn check(&self, place: usize) -> Result<NodeBudget, Flaw> {
        let given = self.name.as_ref().map(|given| name(given.value.trim()).map_err(at(given))).transpose()?;
        Ok(NodeBudget {
            name: given.unwrap_or_else(|| place.to_string().into()),
            nodes: limit(&self.nodes)?,
            nodes_per_group: limit(&self.nodes_per_group)?,
            groups: list(&self.groups, "groups", "cover every group", group)?,
            causes: list(&self.causes, "causes", "cover every cause", cause)?,
            windows: list(&self.windows, "windows", "allow any time", window)?,
        })
    }
}

fn limit(key: &Key<String>) -> Result<Option<Quota>, Flaw> {
    key.as_ref().map(|key| quota(key.value.as_deref().unwrap_or_default().trim()).map_err(at(key))).transpose()
}

fn quota(text: &str) -> Result<Quota, String> {
    let quota = match text.strip_suffix('%') {
        Some(percent) => percent.trim_end().parse().ok().filter(|percent| *percent <= 100).map(Quota::Percent),
        None => text.parse().ok().map(Quota::Count),
    };
    quota.ok_or_else(|| {
        format!("{text:?} is not a number of nodes: write a whole number such as 2, or a whole percentage up to 100%")
    })
}

fn cause(text: &str) -> Result<BudgetCause, String> {
    let found = BudgetCause::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|(_, cause)| *cause).ok_or_else(|| unknown("cause", text, &BudgetCause::ALL.map(|(name, _)| name)))
}
