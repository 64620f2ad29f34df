//! Label values that come from outside. Each kind has a bounded vocabulary, so that series cannot multiply without end.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use ebbtide_core::status::Gpu;

const MOST_WORDS: usize = 20;
const LONGEST_WORD: usize = 64;
/// What upstream assumes of a node that has the provider's GPU label and advertises no GPU.
const DEFAULT_GPU: &str = "nvidia.com/gpu";

static FAILURE_CODES: Vocabulary = Vocabulary::new();
static GPU_MODELS: Vocabulary = Vocabulary::new();

/// The first few words that were seen.
struct Vocabulary(Mutex<BTreeSet<String>>);

impl Vocabulary {
    const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    fn admits(&self, word: &str) -> bool {
        let mut words = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if words.len() < MOST_WORDS && word.len() <= LONGEST_WORD {
            words.insert(word.into());
        }
        words.contains(word)
    }
}

/// Providers make up their own codes for failed launches.
pub fn failure_reason(code: &str) -> &str {
    match code {
        "" => "unknown",
        "timeout" | "cloudProviderError" => code,
        _ if FAILURE_CODES.admits(code) => code,
        _ => "other",
    }
}

/// Upstream's `gpu_resource_name` and `gpu_name`.
pub fn gpu(gpu: Option<&Gpu>) -> [(&'static str, String); 2] {
    let (resource, name) = match gpu.map(|gpu| (gpu.resource.as_deref(), gpu.model.as_deref().unwrap_or_default())) {
        None => ("", ""),
        Some((None, _)) => (DEFAULT_GPU, "unexpected-label"),
        Some((Some(resource), "")) => (resource, "generic"),
        Some((Some(resource), model)) => (resource, if GPU_MODELS.admits(model) { model } else { "not-listed" }),
    };
    [("gpu_resource_name", resource.into()), ("gpu_name", name.into())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vocabulary_keeps_its_first_short_words_and_no_others() {
        let words = Vocabulary::new();
        assert!(!words.admits(&"E".repeat(LONGEST_WORD + 1)));
        assert_eq!((0..1000).filter(|number| words.admits(&format!("E{number}"))).count(), MOST_WORDS);
        assert!(words.admits("E0"));
    }

    #[test]
    fn a_gpu_without_a_label_or_a_label_without_a_gpu_has_upstreams_name() {
        let names = |resource: Option<&str>, model: Option<&str>| {
            gpu(Some(&Gpu { resource: resource.map(Into::into), model: model.map(Into::into) })).map(|(_, value)| value)
        };
        assert_eq!(names(Some("amd.com/gpu"), None), ["amd.com/gpu", "generic"]);
        assert_eq!(names(None, Some("t4")), ["nvidia.com/gpu", "unexpected-label"]);
        assert_eq!(names(Some("amd.com/gpu"), Some(&"x".repeat(65))), ["amd.com/gpu", "not-listed"]);
    }
}
