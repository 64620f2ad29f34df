//! Dynamic resource allocation: what drivers publish, what pods claim, and what is left on each node.

mod claim;
mod index;
mod inventory;
mod lending;
mod memo;
mod pool;
mod room;
mod selector;
mod slice;

pub use self::claim::*;
pub(super) use self::index::Affected;
pub(crate) use self::index::{DeviceIndex, Pin, TrialClaim};
pub(crate) use self::inventory::{DeviceAt, Inventory, Share};
pub(crate) use self::lending::HostDevices;
pub(crate) use self::pool::DevicePool;
pub(crate) use self::room::DeviceRoom;
pub(crate) use self::selector::{Matcher, SelectorFault};
pub use self::slice::*;
