//! Gives some random runs a cloud with just the capabilities of a real provider, and a person on call.

use super::{Action, Cloud, Removal, Scenario, States, Step, Time};
use crate::agenda::{Dice, seconds};

/// The share of random runs with each, as a percentage.
const SHARE: u32 = 30;
/// Of the dice.
const STREAM: u64 = 50;

impl Scenario {
    /// A single pass has its own cloud, and reads no verdicts.
    pub(crate) fn maybe_use_a_real_provider(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        if self.pass_interval.is_some() {
            return;
        }
        if dice.percent(SHARE) {
            let Cloud { deletes_nodes, boot_time, delete_time, .. } = self.cloud;
            let all = providers(&self.cloud);
            let Some((name, cloud)) = dice.pick(&all).cloned() else { return };
            self.cloud = Cloud { deletes_nodes, boot_time, delete_time, ..cloud };
            self.timeline.retain(|step| step.action != Action::Detach || self.cloud.reads_existence);
            self.about.push_str(&format!("; the cloud is like {name}"));
        }
        if dice.percent(SHARE) {
            self.timeline.push(Step { action: Action::Resolve, lasting: Some(Time(seconds(420))), ..Step::default() });
            self.about.push_str("; a person is on call");
        }
    }
}

/// Those that remove machines as the cloud does, since its faults were chosen for that.
fn providers(like: &Cloud) -> Vec<(&'static str, Cloud)> {
    let native = Cloud { lists_all: true, reads_existence: true, can_replace: true, ..Cloud::default() };
    let grpc = Cloud { repeats_cut_again: true, cancels_safely: true, may_confuse_names: true, ..Cloud::default() };
    let machines = Cloud { removal: Removal::MarkThenDecrement, reads_existence: false, lists_serials: true, ..native };
    let all = [
        ("AWS", Cloud { repeats_cut_again: true, ..native }),
        ("Google Cloud", Cloud { reuses_names: true, lists_serials: true, replaces_in_place: true, ..native }),
        ("OCI", Cloud { repeats_cut_again: true, cancels_safely: true, deletes_late: true, ..native }),
        ("an externalgrpc server", Cloud { states: States::Shown, ..grpc }),
        ("Claudie", Cloud { states: States::Hidden, builds: true, reuses_names: true, ..grpc }),
        ("Cluster API", Cloud { can_replace: false, ..machines }),
        ("Gardener", machines),
    ];
    all.into_iter().filter(|(_, cloud)| cloud.removal == like.removal).collect()
}
