//! Answers that change rarely, kept for a while.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::failure::Failure;
use crate::lock;

/// An answer that nobody has asked for in this many lifetimes is forgotten.
const LIFETIMES_KEPT: u32 = 3;

pub struct Memo<K, V> {
    lifetime: Duration,
    slots: Mutex<HashMap<K, Slot<V>>>,
}

struct Slot<V> {
    asked_at: Instant,
    value: Arc<OnceCell<V>>,
    /// The answer before this one.
    previous: Option<V>,
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, slots: Mutex::default() }
    }

    /// Callers with one key share one fetch. An error is not kept, and through one that may pass the last answer stands.
    pub async fn get(&self, key: K, fetch: impl Future<Output = Result<V, Failure>>) -> Result<V, Failure> {
        let (value, previous) = {
            let mut slots = lock(&self.slots);
            slots.retain(|_, slot| slot.asked_at.elapsed() < self.lifetime * LIFETIMES_KEPT);
            let slot = slots.entry(key).or_insert_with(|| Slot::after(None));
            if slot.asked_at.elapsed() >= self.lifetime {
                *slot = Slot::after(slot.value.get().cloned().or(slot.previous.take()));
            }
            (slot.value.clone(), slot.previous.clone())
        };
        let fetched = value.get_or_try_init(|| fetch).await.cloned();
        fetched.or_else(|failure| previous.filter(|_| !failure.is_lasting()).ok_or(failure))
    }
}

impl<V> Slot<V> {
    fn after(previous: Option<V>) -> Self {
        Self { asked_at: Instant::now(), value: Arc::default(), previous }
    }
}

#[cfg(test)]
mod tests {
    use ebbtide_core::protocol::CloudError;

    use super::*;

    #[tokio::test]
    async fn an_old_answer_outlasts_an_outage_and_not_a_rejection() {
        let memo = Memo::new(Duration::from_secs(10));
        let after_its_lifetime = async |answer| {
            lock(&memo.slots).values_mut().for_each(|slot| slot.asked_at -= memo.lifetime);
            memo.get("key", async { answer }).await.ok()
        };
        let outage = Failure::from(CloudError::Busy("no route".into()));
        assert_eq!(after_its_lifetime(Err(outage.clone())).await, None);
        assert_eq!(after_its_lifetime(Ok(1)).await, Some(1));
        for _ in 0..=LIFETIMES_KEPT {
            assert_eq!(after_its_lifetime(Err(outage.clone())).await, Some(1));
        }
        assert_eq!(after_its_lifetime(Err(Failure::Denied("no".into()))).await, None);
        assert_eq!(after_its_lifetime(Ok(2)).await, Some(2));
    }
}
