//! The engine's rules, one at a time, on a small world that answers at once and does only what a test tells it to.
//!
//! Faults in combination, and a scheduler, are the simulator's business.

#![allow(clippy::unwrap_used, reason = "test code")]

mod advice;
mod aftermath;
mod arrivals;
mod bench;
mod budgets;
mod build;
mod bystanders;
mod controls;
mod devices;
mod draining;
mod evictions;
mod explaining;
mod failed_drains;
mod faults;
mod found;
mod growth;
mod interplay;
mod launches;
mod layer;
mod ledger;
mod likeness;
mod minimum;
mod movable;
mod move_choices;
mod move_spread;
mod moving;
mod neighbours;
mod reap_brake;
mod reap_dead;
mod reap_ghosts;
mod reap_holders;
mod reap_overlaps;
mod reap_pace;
mod reap_pass;
mod reap_working;
mod reapable;
mod recovery;
mod release;
mod reports;
mod results;
mod rivals;
mod seen;
mod settling;
mod shrinking;
mod signals;
mod spreading;
mod stale_watches;
mod standbys;
mod storage_guard;
mod storage_plans;
mod storage_records;
mod successors;
mod switches;
mod templates;
mod unread_ledger;
mod upstream;
mod vigil;
mod webhooks;
mod wording;
