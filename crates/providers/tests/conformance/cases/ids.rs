//! Properties of [`Provider::machine_id`], for ids that are derived from one that the cloud really lists.

use ebbtide_core::model::MachineId;
use ebbtide_lab::stand_in::StandIn;
use ebbtide_providers::Provider;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::bench::Bench;

/// One case holds all the properties, since a stand-in is slow to start.
pub async fn a_provider_id_names_its_own_machine_or_none<S: StandIn>() {
    let bench = Bench::<S>::with_full_node().await;
    let (provider, name) = (bench.provider.as_ref(), bench.cloud.access().provider);
    let group = provider.list_groups().await.unwrap().groups.remove(0);
    let (listed, _) = provider.read_group(&group.id).await.unwrap().members.pop_first().unwrap();
    let id = &bench.truth.machines[0].provider_id;

    listed_ids_round_trip(provider, id, &listed);
    nothing_is_made_up(provider, id);
    only_the_same_machine_shares_an_id(provider, name, id);
}

/// The part of a provider id that tells machines apart: all of it, unless the cloud has several spellings.
fn identity<'a>(provider: &str, id: &'a str) -> &'a str {
    match provider {
        "aws" | "mcm" => id.rsplit('/').next().unwrap(),
        "oci" => id.strip_prefix("oci://").unwrap_or(id),
        _ => id,
    }
}

fn listed_ids_round_trip(provider: &dyn Provider, id: &str, listed: &MachineId) {
    assert_eq!(provider.machine_id(id).as_ref(), Some(listed));
    for_all("[0-9a-f]{8}|[0-9a-f]{17}", |ending| {
        let sibling = |id: &str| id.trim_end_matches(char::is_alphanumeric).to_owned() + &ending;
        assert_eq!(provider.machine_id(&sibling(id)), Some(MachineId::new(sibling(listed.as_str()))));
    });
}

fn nothing_is_made_up(provider: &dyn Provider, id: &str) {
    let garbled = (any::<Index>(), "(?s).{0,40}").prop_map(|(at, rest)| id[..at.index(id.len())].to_owned() + &rest);
    for_all(prop_oneof![garbled, edited(id), any::<String>()], |text| {
        let machine = provider.machine_id(&text);
        assert!(machine.is_none_or(|it| !it.as_str().is_empty() && text.contains(it.as_str())));
    });
}

fn only_the_same_machine_shares_an_id(provider: &dyn Provider, name: &str, id: &str) {
    for_all((edited(id), edited(id)), |(one, other)| {
        for (one, other) in [(id, one.as_str()), (one.as_str(), other.as_str())] {
            if let (Some(first), Some(second)) = (provider.machine_id(one), provider.machine_id(other)) {
                assert_eq!(first == second, identity(name, one) == identity(name, other), "{one} and {other}");
            }
        }
    });
}

/// The id with a few characters put in, taken out or replaced. Its end, where a loose match would stop, is favoured.
fn edited(id: &str) -> impl Strategy<Value = String> {
    let place = prop_oneof![3 => 0..=id.len(), 1 => id.len() - 1..=id.len()];
    (place, 0..3usize, "[0-9a-f]{0,2}|[A-Z]|[-_./:%?# é]")
        .prop_map(|(at, cut, new)| format!("{}{new}{}", &id[..at], &id[id.len().min(at + cut)..]))
}

/// Runs the same cases every time. A panic fails the property.
fn for_all<S: Strategy>(values: S, property: impl Fn(S::Value)) {
    let config = Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&values, |value| {
        property(value);
        Ok(())
    });
    outcome.unwrap();
}
