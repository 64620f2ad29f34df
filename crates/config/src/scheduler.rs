//! The file that `--scheduler-config-file` names: a KubeSchedulerConfiguration.

use std::path::Path;

use ebbtide_core::model::{
    Filter, NodeTerm, Requirement, SchedulerConfig, SchedulerProfile, Scoring, Selector, Spread, Test, Text,
};
use serde::Deserialize;

use crate::yaml::{self, FileError, Flaw};

/// The default filters that cannot be taken out of Ebbtide's model.
const FIXED_FILTERS: [&str; 6] =
    ["NodeResourcesFit", "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone", "DynamicResources"];
/// The scheduler's other plugins. Plans come out the same with them and without.
const OTHER_PLUGINS: [&str; 9] = [
    "NodeName",
    "NodeUnschedulable",
    "SchedulingGates",
    "PrioritySort",
    "DefaultPreemption",
    "NodeResourcesBalancedAllocation",
    "ImageLocality",
    "DefaultBinder",
    "GangScheduling",
];

macro_rules! parts {
    ($($item:item)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}

parts! {
    struct File { kind: String, profiles: Vec<Profile>, extenders: Vec<Extender> }
    struct Extender { managed_resources: Vec<Managed> }
    struct Managed { name: Text, ignored_by_scheduler: bool }
    struct Profile { scheduler_name: Option<Text>, plugins: Plugins, plugin_config: Vec<Plugin> }
    struct Plugins { multi_point: PluginSet, filter: PluginSet, pre_filter: PluginSet, reserve: PluginSet, permit: PluginSet }
    struct PluginSet { enabled: Vec<Plugin>, disabled: Vec<Plugin> }
    struct Plugin { name: String, args: Arguments }
    struct Arguments {
        added_affinity: Affinity,
        ignored_resources: Vec<Text>,
        ignored_resource_groups: Vec<Text>,
        scoring_strategy: Strategy,
        default_constraints: Vec<Constraint>,
    }
    struct Affinity { required_during_scheduling_ignored_during_execution: Option<Terms> }
    struct Terms { node_selector_terms: Vec<Term> }
    struct Term { match_expressions: Vec<Expression>, match_fields: Vec<Expression> }
    struct Expression { key: Text, operator: String, values: Vec<Text> }
    struct Strategy { r#type: String, requested_to_capacity_ratio: Ratio }
    struct Ratio { shape: Vec<Point> }
    struct Point { score: i32 }
    struct Constraint {
        max_skew: u32,
        topology_key: Text,
        when_unsatisfiable: WhenUnsatisfiable,
        min_domains: Option<u32>,
        node_affinity_policy: String,
        node_taints_policy: String,
    }
}

#[derive(Default, Deserialize, PartialEq)]
enum WhenUnsatisfiable {
    #[default]
    DoNotSchedule,
    ScheduleAnyway,
}

/// Reads the file. What would change the scheduler's filters in a way that is not modelled is an error.
pub fn load(path: &Path) -> Result<SchedulerConfig, FileError> {
    read(&yaml::load(path)?).map_err(|flaw| flaw.in_file(&path.display().to_string()))
}

fn read(text: &str) -> Result<SchedulerConfig, Flaw> {
    let File { kind, mut profiles, extenders } = serde_saphyr::from_str::<Option<File>>(text)?.unwrap_or_default();
    if kind != "KubeSchedulerConfiguration" {
        return Err(Flaw(None, "it lacks `kind: KubeSchedulerConfiguration`: name the scheduler's own file".into()));
    } else if profiles.is_empty() {
        profiles.push(Profile::default());
    }
    let managed = extenders.iter().flat_map(|extender| &extender.managed_resources);
    let ignored = Vec::from_iter(managed.filter(|it| it.ignored_by_scheduler).map(|it| it.name.clone()));
    let profiles = profiles.into_iter().map(|profile| profile.parse(&ignored));
    profiles.collect::<Result<_, _>>().map(SchedulerConfig).map_err(|problem| Flaw(None, problem))
}

impl PluginSet {
    /// Whether the plugin is on, if the set says.
    fn turns_on(&self, name: &str) -> Option<bool> {
        let is_off = self.disabled.iter().any(|it| it.name == name || it.name == "*");
        self.enabled.iter().any(|it| it.name == name).then_some(true).or(is_off.then_some(false))
    }
}

impl Profile {
    fn parse(self, ignored: &[Text]) -> Result<SchedulerProfile, String> {
        let (name, Plugins { multi_point, filter, pre_filter, reserve, permit }) =
            (self.scheduler_name.unwrap_or("default-scheduler".into()), self.plugins);
        let is_off = |plugin: &str| filter.turns_on(plugin).or(multi_point.turns_on(plugin)) == Some(false);
        let is_known = |it: &str| {
            FIXED_FILTERS.contains(&it)
                || OTHER_PLUGINS.contains(&it)
                || Filter::ALL.iter().any(|(known, _)| *known == it)
        };
        if let Some(Plugin { name: plugin, .. }) = [&multi_point, &filter, &pre_filter, &reserve, &permit]
            .into_iter()
            .flat_map(|it| &it.enabled)
            .find(|it| !is_known(&it.name))
        {
            return Err(format!(
                "profile {name:?} enables {plugin:?}, whose rules Ebbtide does not know: take it out of this copy"
            ));
        } else if let Some(plugin) = FIXED_FILTERS.into_iter().find(|plugin| is_off(plugin)) {
            return Err(format!(
                "profile {name:?} disables the filter {plugin}, which Ebbtide always applies: enable it in this copy"
            ));
        }
        let disabled = Filter::ALL.into_iter().filter(|(plugin, _)| is_off(plugin)).map(|(_, filter)| filter).collect();
        let mut profile =
            SchedulerProfile { name, disabled, ignored_resources: ignored.to_vec(), ..SchedulerProfile::default() };
        for Plugin { name, args } in self.plugin_config {
            match name.as_str() {
                "NodeAffinity" => {
                    let terms = args.added_affinity.required_during_scheduling_ignored_during_execution;
                    profile.added_affinity =
                        terms.map(|it| it.node_selector_terms.iter().map(Term::parse).collect()).transpose()?;
                }
                "NodeResourcesFit" => {
                    profile.ignored_resources.extend(args.ignored_resources);
                    (profile.ignored_groups, profile.scoring) =
                        (args.ignored_resource_groups, args.scoring_strategy.parse()?);
                }
                "PodTopologySpread" => {
                    profile.default_spread =
                        args.default_constraints.into_iter().filter_map(Constraint::parse).collect()
                }
                _ => {}
            }
        }
        Ok(profile)
    }
}

impl Term {
    fn parse(&self) -> Result<NodeTerm, String> {
        let requirement = |Expression { key, operator, values }: &Expression| {
            let test = Test::parse(operator, values.clone());
            Ok(Requirement {
                key: key.clone(),
                test: test.ok_or_else(|| format!("`addedAffinity` has no valid operator and values for {key:?}"))?,
            })
        };
        let all = |expressions: &[Expression]| expressions.iter().map(requirement).collect::<Result<Vec<_>, String>>();
        let (labels, fields) = (all(&self.match_expressions)?, all(&self.match_fields)?);
        let labels = if labels.is_empty() && fields.is_empty() { Selector::nothing() } else { Selector(labels) };
        Ok(NodeTerm { labels, name: fields.into_iter().map(|field| field.test).collect() })
    }
}

impl Strategy {
    fn parse(&self) -> Result<Scoring, String> {
        let scores = || self.requested_to_capacity_ratio.shape.iter().map(|point| point.score);
        match self.r#type.as_str() {
            "RequestedToCapacityRatio" if scores().next() < scores().next_back() => Ok(Scoring::MostAllocated),
            "MostAllocated" => Ok(Scoring::MostAllocated),
            "" | "LeastAllocated" | "RequestedToCapacityRatio" => Ok(Scoring::LeastAllocated),
            other => Err(yaml::unknown(
                "scoring strategy",
                other,
                &["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"],
            )),
        }
    }
}

impl Constraint {
    fn parse(self) -> Option<Spread> {
        (self.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule).then(|| Spread {
            selector: Selector::default(),
            topology_key: self.topology_key,
            max_skew: self.max_skew.max(1),
            min_domains: self.min_domains.unwrap_or(1),
            honours_node_affinity: self.node_affinity_policy != "Ignore",
            honours_taints: self.node_taints_policy == "Honor",
        })
    }
}
