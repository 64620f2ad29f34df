//! The priority expander's ConfigMap. It is checked as it arrives, so a bad edit is reported before any pod needs it.

use std::collections::BTreeMap;

use ebbtide_core::model::{Object, PriorityRules};
use regex_lite::RegexBuilder;
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

use super::meta::Meta;
use super::{Decoded, Malformed, mirror};

const SHAPE: &str = "the key `priorities` must hold a YAML map from whole numbers to lists of patterns";
/// Every plan that has pods to place compiles the patterns.
const MOST_PATTERNS: usize = 1000;
const LARGEST_COMPILED_BYTES: usize = 64 << 10;

mirror! {
    struct PriorityMap {
        metadata: Meta,
        data: PriorityData,
    }

    struct PriorityData {
        priorities: String,
    }
}

pub(super) fn config(json: &[u8]) -> Decoded {
    let map: PriorityMap = serde_json::from_slice(json)?;
    Ok((map.metadata.key(), Object::PriorityConfig(rules(&map.data.priorities).map_err(Malformed)?)))
}

fn rules(text: &str) -> Result<PriorityRules, String> {
    // As upstream reads it: a priority may be repeated, and may have no list.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let lists: BTreeMap<i64, Option<Vec<Spanned<String>>>> = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| error.location().map_or(SHAPE.into(), |at| format!("{SHAPE}; see its line {}", at.line())))?;
    let patterns = || lists.values().flatten().flatten();
    if lists.is_empty() {
        return Err(SHAPE.into());
    } else if patterns().count() > MOST_PATTERNS {
        return Err(format!("there are more than {MOST_PATTERNS} patterns"));
    }
    for pattern in patterns() {
        let compiled = RegexBuilder::new(&pattern.value).size_limit(LARGEST_COMPILED_BYTES).build();
        compiled.map_err(|error| format!("the pattern on line {} is not valid: {error}", pattern.referenced.line()))?;
    }
    let values = |list: Option<Vec<Spanned<String>>>| list.into_iter().flatten().map(|it| it.value).collect();
    Ok(lists.into_iter().map(|(priority, list)| (priority, values(list))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "10:\n  - .*\n50:\n  - spot\n  - 2024\n";

    #[test]
    fn other_ways_to_write_it_read_the_same() {
        let clean = vec![(10, vec![".*".to_owned()]), (50, vec!["spot".into(), "2024".into()])];
        for text in [
            CLEAN.into(),
            format!("\u{feff}{}", CLEAN.replace('\n', "  \r\n")),
            CLEAN.replace("10:", "\"10\" :").replace("50", "' 50'"),
            format!("---\n50: [overridden]  # by the later one\n{CLEAN}"),
            r#"{"10": [".*"], "50": ["spot", "2024"]}"#.into(),
        ] {
            assert_eq!(rules(&text).as_ref(), Ok(&clean), "{text}");
        }
        assert_eq!(rules("10:\n#  - spot\n"), Ok(vec![(10, Vec::new())]));
    }

    #[test]
    fn a_mistake_or_an_excess_is_named() {
        for (text, words) in [
            (String::new(), "must hold a YAML map"),
            (CLEAN.replace("spot", "spot("), "the pattern on line 4 is not valid"),
            (CLEAN.replace(".*", "*spot*"), "line 2"),
            (CLEAN.replace("spot", "(a{999}){999}"), "size limit"),
            (format!("1: [{}]", "a,".repeat(MOST_PATTERNS + 1)), "more than 1000 patterns"),
            (format!("1: {}", "[".repeat(500_000)), "must hold a YAML map"),
        ] {
            let error = rules(&text).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
