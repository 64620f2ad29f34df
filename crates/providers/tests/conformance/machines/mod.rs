//! What must hold on every platform whose controller picks the victim. Each joins with one `machine_cases!` line.

mod marks;
mod prospects;
mod races;
mod scale;

use ebbtide_core::notice::Notice;
use ebbtide_lab::stand_in::machines::{Machines, Platform};

use crate::bench::Bench;

pub const MARK: &str = "ebbtide.dev/mark";
pub const REMOVALS: &str = "ebbtide.dev/removals";

impl<P: Platform> Bench<Machines<P>> {
    /// Requires that no entry is left on group `a`, and no mark on its Machines.
    pub async fn expect_no_traces(&self) {
        assert_eq!(self.cloud.annotation("machinedeployments", "a", REMOVALS).await.unwrap(), None);
        for machine in self.truth.members("a") {
            assert_eq!(self.cloud.annotation("machines", &machine.name, MARK).await.unwrap(), None);
        }
    }

    pub fn is_halted(&self) -> bool {
        self.was_told(|it| matches!(it, Notice::RemovalsHalted { .. }))
    }

    /// Whether removals were said to wait, for a reason with these words.
    pub fn waits_for(&self, words: &str) -> bool {
        self.was_told(|it| matches!(it, Notice::RemovalsWait { why, .. } if why.to_string().contains(words)))
    }
}

macro_rules! machine_cases {
    ($name:ident: $platform:ty) => {
        machine_cases!($name: $platform;
            marks::the_decrement_and_its_receipt_are_one_write,
            marks::an_abandoned_removal_leaves_the_machine_as_it_was,
            marks::a_restart_between_mark_and_decrement_decrements_once,
            marks::a_new_leader_undoes_a_mark_that_has_no_record,
            marks::a_mark_that_outlived_its_removal_draws_no_later_decrement,
            marks::a_mark_stays_while_its_decrement_waits_for_a_victim,
            marks::no_decrement_is_made_once_the_intent_or_the_mark_is_gone,
            marks::entries_that_cannot_be_read_are_never_written_over,
            prospects::no_drain_begins_while_the_controller_is_behind,
            prospects::no_drain_begins_while_the_entries_cannot_be_read,
            prospects::a_cluster_whose_nodes_are_elsewhere_gets_no_write,
            races::a_removal_waits_out_a_rollout,
            races::a_rollout_that_begins_after_the_mark_stops_the_decrement,
            races::a_machine_that_someone_else_deletes_causes_no_decrement,
            races::a_decrement_that_growth_cancels_ends_with_the_node_in_service,
            races::two_quick_removals_take_two_machines,
            races::a_decrement_that_takes_a_sibling_halts_the_group,
            races::a_sibling_that_went_while_nobody_led_halts_the_group,
            races::a_sibling_that_is_deleted_afterwards_is_no_bystander,
            scale::idle_calls_do_not_grow_with_the_groups,
            scale::ten_groups_grow_in_one_pass,
        );
    };
    ($name:ident: $platform:ty; $($topic:ident::$case:ident,)*) => {
        mod $name {
            use ebbtide_lab::stand_in::machines::*;
            $(
                #[tokio::test]
                async fn $case() {
                    super::$topic::$case::<$platform>().await;
                }
            )*
        }
    };
}

#[cfg(feature = "clusterapi")]
machine_cases!(clusterapi: ClusterApi);
#[cfg(feature = "mcm")]
machine_cases!(mcm: Gardener);
