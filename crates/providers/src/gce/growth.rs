//! Growing a group. `createInstances` adds to the size, so unlike `resize` it cannot undo someone else's change.

use std::collections::BTreeSet;

use ebbtide_core::protocol::CloudError;
use serde_json::json;
use uuid::Uuid;

use super::api::Write;
use super::names::{Mig, Vm};
use super::{Gce, not_sent, size_of};
use crate::{Answer, lock};

const MAX_NAMES_PER_CALL: usize = 1000;
/// Far beyond Compute's limit on a group, and far short of the names there are.
const MAX_GROWTH: u32 = 100_000;
const SUFFIX_CHARACTERS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const SUFFIX_LENGTH: usize = 4;

impl Gce {
    pub(super) async fn grow(&self, mig: &Mig, from: u32, to: u32) -> Answer<()> {
        let count = match to.checked_sub(from) {
            Some(count @ ..=MAX_GROWTH) => count as usize,
            Some(_) => return Err(CloudError::Refused(format!("no group can hold {to} VMs"))),
            None => return Err(CloudError::Refused("a lower size would let Compute choose a VM to delete".into())),
        };
        let manager = self.api.manager(mig).await.map_err(not_sent)?;
        let size = size_of(&manager)?;
        if size != from {
            return Err(CloudError::Busy(format!("its size has changed from {from} to {size}")));
        }
        let members = lock(&self.members).get(mig).cloned().unwrap_or_default();
        let names = new_names(&manager.base_instance_name, count, &members.keys().map(Vm::name).collect());
        for (earlier_calls, names) in names.chunks(MAX_NAMES_PER_CALL).enumerate() {
            let instances: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
            let outcome = self.api.write(mig, Write::Create, Uuid::new_v4(), &json!({"instances": instances})).await;
            outcome.map_err(|error| if earlier_calls == 0 { error } else { CloudError::Unknown(error.to_string()) })?;
        }
        Ok(())
    }
}

/// Names like those that the group would choose. A base may end in a pattern for numbering, such as `-###[1]`.
fn new_names(base: &str, count: usize, taken: &BTreeSet<&str>) -> Vec<String> {
    let base = base.split_once("-#").map_or(base, |(base, _)| base);
    let mut names = BTreeSet::new();
    while names.len() < count {
        let letter = |byte: &u8| char::from(SUFFIX_CHARACTERS[usize::from(*byte) % SUFFIX_CHARACTERS.len()]);
        let suffix: String = Uuid::new_v4().as_bytes()[..SUFFIX_LENGTH].iter().map(letter).collect();
        names.extend(Some(format!("{base}-{suffix}")).filter(|name| !taken.contains(name.as_str())));
    }
    names.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_names_avoid_each_other_and_those_in_use() {
        // Left to chance, some sixty of these would collide.
        let taken = new_names("vm", 10_000, &BTreeSet::new());
        let taken: BTreeSet<&str> = taken.iter().map(String::as_str).collect();
        let fresh = new_names("vm-###[1]", 10_000, &taken);
        assert_eq!((taken.len(), fresh.len()), (10_000, 10_000));
        assert!(fresh.iter().all(|name| name.len() == "vm-1234".len() && !taken.contains(name.as_str())));
    }
}
