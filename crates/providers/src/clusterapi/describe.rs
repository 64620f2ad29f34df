//! A group's template and options. Infrastructure templates are listed by kind, so more groups need no more calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ebbtide_core::model::{GroupDetails, GroupId, GroupOptions};
use ebbtide_core::protocol::CloudError;
use tokio::sync::OnceCell;

use super::served::locate_kind;
use super::{ClusterApi, template};
use crate::machines::{Client, Object};
use crate::shared::{PRICE_KEY, declared_price, with_options};
use crate::{Answer, lock};

/// One kind of infrastructure template, in one namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Shelf {
    namespace: String,
    api_group: String,
    kind: String,
}

/// The infrastructure templates that groups refer to.
#[derive(Default)]
pub struct Shelves {
    /// Each one's last good listing, which stands in while it cannot be read.
    listed: Mutex<BTreeMap<Shelf, Vec<Object>>>,
    /// What came of this scan's attempt to list each.
    attempts: Mutex<BTreeMap<Shelf, Arc<OnceCell<Answer<()>>>>>,
}

impl Shelves {
    pub fn begin_scan(&self) {
        lock(&self.attempts).clear();
    }

    async fn refresh(&self, client: &Client, shelf: &Shelf) -> Answer<()> {
        let attempt = lock(&self.attempts).entry(shelf.clone()).or_default().clone();
        let list = async || {
            let kind = locate_kind(client, &shelf.api_group, &shelf.kind).await?;
            let kind = kind.ok_or_else(|| CloudError::Refused("the management cluster has no such kind".into()))?;
            let templates = client.list(&kind, Some(&shelf.namespace)).await?;
            lock(&self.listed).insert(shelf.clone(), templates);
            Ok(())
        };
        attempt.get_or_init(list).await.clone()
    }
}

impl ClusterApi {
    /// A fault in the template never costs a group its options, which may be what keeps its nodes.
    pub(super) async fn details(&self, client: &Client, id: &GroupId, defaults: GroupOptions) -> Answer<GroupDetails> {
        let group = self.last_seen(id).ok_or_else(|| CloudError::Refused(format!("{id} is not selected")))?;
        let warn = |problem: String| self.warnings.once(&format!("{id} {problem}"), &format!("{id}: {problem}"));
        let infrastructure = self.infrastructure(client, &group).await;
        let template = template::build(&group, infrastructure.as_ref(), &self.config.default_arch);
        let template = template.unwrap_or_else(|problem| {
            warn(format!("it cannot grow from zero: {problem}"));
            None
        });
        let prefix = &self.keys.option_prefix;
        let own =
            group.pairs("/metadata/annotations").filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value)));
        let options = with_options(defaults, own, |name, value| warn(format!("{prefix}{name}={value:?} is ignored")));
        let declared_price = declared_price(id.as_str(), group.annotation(PRICE_KEY), &self.warnings);
        Ok(GroupDetails { template, options: Some(options), declared_price, ..GroupDetails::default() })
    }

    async fn infrastructure(&self, client: &Client, group: &Object) -> Option<Object> {
        let field = |name: &str| group.text(&format!("/spec/template/spec/infrastructureRef/{name}"));
        let api_group = field("apiGroup").or_else(|| field("apiVersion")?.split('/').next())?;
        let shelf =
            Shelf { namespace: group.namespace().into(), api_group: api_group.into(), kind: field("kind")?.into() };
        if let Err(error) = self.shelves.refresh(client, &shelf).await {
            let topic = format!("cannot list {}.{api_group} in {}", shelf.kind, shelf.namespace);
            self.warnings.once(&topic, &format!("{topic}, so growth from zero needs capacity annotations: {error}"));
        }
        lock(&self.shelves.listed).get(&shelf)?.iter().find(|it| Some(it.name()) == field("name")).cloned()
    }
}
