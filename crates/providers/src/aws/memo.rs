//! Answers that change rarely, kept for a while.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::lock;

pub struct Memo<K, V> {
    lifetime: Duration,
    slots: Mutex<HashMap<K, Slot<V>>>,
}

struct Slot<V> {
    asked_at: Instant,
    value: Arc<OnceCell<V>>,
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, slots: Mutex::default() }
    }

    /// Callers with one key share one fetch. An error is not kept.
    pub async fn get<E>(&self, key: K, fetch: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        let value = {
            let mut slots = lock(&self.slots);
            slots.retain(|_, slot| slot.asked_at.elapsed() < self.lifetime);
            slots.entry(key).or_insert_with(|| Slot { asked_at: Instant::now(), value: Arc::default() }).value.clone()
        };
        value.get_or_try_init(|| fetch).await.cloned()
    }
}
