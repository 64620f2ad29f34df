//! Which groups `--node-group-auto-discovery` selects, and so what has to be listed.

use std::collections::{BTreeMap, BTreeSet};

use super::names::is_name;
use crate::machines::Object;
use crate::{Setup, SetupError};

/// One flag. All its terms must hold.
#[derive(Debug, Default)]
struct Rule {
    namespace: Option<String>,
    cluster: Option<String>,
    labels: BTreeMap<String, String>,
}

/// Rules, of which any may hold.
#[derive(Debug)]
pub struct Selection(Vec<Rule>);

/// A part of the management cluster that is listed as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    /// `None` is every namespace.
    pub namespace: Option<String>,
    /// The only clusters whose Machines matter. `None` is every cluster.
    pub clusters: Option<BTreeSet<String>>,
}

impl Selection {
    pub fn read(setup: &Setup) -> Result<Self, SetupError> {
        let parse = |text: &str| {
            Rule::parse(text).map_err(|problem| SetupError(format!("--node-group-auto-discovery={text:?}: {problem}")))
        };
        let mut rules = setup.discovery.iter().map(|text| parse(text)).collect::<Result<Vec<_>, _>>()?;
        if rules.is_empty() {
            rules.push(Rule::default());
        }
        Ok(Self(rules))
    }

    pub fn includes(&self, group: &Object, cluster: &str) -> bool {
        self.0.iter().any(|rule| rule.includes(group, cluster))
    }

    /// Scopes that do not overlap. Namespaces are kept apart where they can be, since a role may cover only those.
    pub fn scopes(&self) -> BTreeSet<Scope> {
        let is_everywhere = self.0.iter().any(|rule| rule.namespace.is_none());
        let scope = |rule: &Rule| {
            let namespace = rule.namespace.clone().filter(|_| !is_everywhere);
            let rules = self.0.iter().filter(|other| is_everywhere || other.namespace == namespace);
            Scope { clusters: rules.map(|other| other.cluster.clone()).collect(), namespace }
        };
        self.0.iter().map(scope).collect()
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self, String> {
        let terms = text.strip_prefix("clusterapi:").ok_or("write it as clusterapi:KEY=VALUE,...")?;
        let mut labels = BTreeMap::new();
        for term in terms.split(',').filter(|term| !term.is_empty()) {
            let pair = term.split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) = pair.ok_or_else(|| format!("{term:?} is not KEY=VALUE"))?;
            if labels.insert(key.to_owned(), value.to_owned()).is_some() {
                return Err(format!("{key} is given twice"));
            }
        }
        let mut name = |key: &str| match labels.remove(key) {
            Some(name) if !is_name(&name) => Err(format!("{key} is {name:?}, which no object can be named")),
            name => Ok(name),
        };
        Ok(Self { namespace: name("namespace")?, cluster: name("clusterName")?, labels })
    }

    fn includes(&self, group: &Object, cluster: &str) -> bool {
        self.namespace.as_ref().is_none_or(|namespace| namespace == group.namespace())
            && self.cluster.as_ref().is_none_or(|wanted| wanted == cluster)
            && self.labels.iter().all(|(key, value)| group.label(key) == Some(value))
    }
}
