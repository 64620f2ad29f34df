//! Values that describe the cluster and the cloud, and the indexes over them.

mod ids;
mod labels;
mod machine;
pub mod marks;
mod needs;
mod node;
mod object;
mod pod;
mod quantity;
mod resources;
mod shared;
mod storage;
mod time;

pub use ids::*;
pub use labels::*;
pub use machine::*;
pub use needs::*;
pub use node::*;
pub use object::*;
pub use pod::*;
pub use quantity::*;
pub use resources::*;
pub use shared::*;
pub use storage::*;
pub use time::*;
