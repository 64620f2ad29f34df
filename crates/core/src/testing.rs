//! Helpers for unit tests.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// The same cases on every run, so that a property test cannot be flaky.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Sample JSON with one value replaced or removed, for checking that stored data can be damaged in any way.
pub fn damaged(sample: &'static str) -> impl Strategy<Value = String> {
    let values = prop_oneof![
        Just(None),
        any::<i64>().prop_map(|number| Some(number.into())),
        (0..9u32).prop_map(|number| Some(number.into())),
        any::<bool>().prop_map(|flag| Some(flag.into())),
        "\\PC{0,12}".prop_map(|text| Some(text.into())),
    ];
    (vec(any::<Index>(), 1..7), values).prop_map(move |(path, value)| {
        let mut json: Value = serde_json::from_str(sample).unwrap();
        damage(&mut json, &path, value);
        json.to_string()
    })
}

fn damage(json: &mut Value, path: &[Index], value: Option<Value>) {
    match (json, path) {
        (Value::Object(map), [step, rest @ ..]) if !map.is_empty() => {
            let key = map.keys().nth(step.index(map.len())).unwrap().clone();
            if rest.is_empty() && value.is_none() {
                map.remove(&key);
            } else {
                damage(&mut map[&key], rest, value);
            }
        }
        (Value::Array(items), [step, rest @ ..]) if !items.is_empty() => damage(step.get_mut(items), rest, value),
        (json, _) => *json = value.unwrap_or_default(),
    }
}

/// Asserts that two texts hold the same JSON.
pub fn assert_same_json(ours: &str, sample: &str) {
    assert_eq!(serde_json::from_str::<Value>(ours).unwrap(), serde_json::from_str::<Value>(sample).unwrap());
}
