//! The externalgrpc messages, both generations in one schema.
//!
//! They are declared apart from the product's, so that a misreading of the protocol there shows up here.
#![expect(missing_docs, reason = "the names are the protocol's")]

use std::collections::BTreeMap;

use prost::Message;

/// What precedes a method's name in a request's path.
pub const SERVICE: &str = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/";

/// Declares messages as `Name { number field: Type [prost kind], .. }`.
macro_rules! messages {
    ($($name:ident { $($tag:tt $field:ident: $type:ty [$($kind:tt)*]),* $(,)? })*) => {$(
        #[derive(Clone, PartialEq, Message)]
        pub struct $name {
            $(#[prost($($kind)*, tag = $tag)] pub $field: $type,)*
        }
    )*};
}

messages! {
    NodeGroup { 1 id: String [string], 2 min_size: i32 [int32], 3 max_size: i32 [int32], 4 debug: String [string] }
    NodeReference { 1 provider_id: String [string], 2 name: String [string] }
    Instance { 1 id: String [string], 2 status: Option<InstanceStatus> [message, optional] }
    InstanceStatus { 1 state: i32 [int32], 2 error: Option<InstanceError> [message, optional] }
    InstanceError { 1 code: String [string], 2 message: String [string], 3 class: i32 [int32] }
    OldDuration { 1 nanoseconds: i64 [int64] }
    NewDuration { 1 seconds: i64 [int64], 2 nanos: i32 [int32] }
    Options {
        1 utilization_threshold: f64 [double],
        2 gpu_utilization_threshold: f64 [double],
        3 old_unneeded_time: Option<OldDuration> [message, optional],
        4 old_unready_time: Option<OldDuration> [message, optional],
        5 old_max_provision_time: Option<OldDuration> [message, optional],
        8 new_unneeded_time: Option<NewDuration> [message, optional],
        9 new_unready_time: Option<NewDuration> [message, optional],
        10 new_max_provision_time: Option<NewDuration> [message, optional],
    }

    GroupRequest { 1 id: String [string] }
    NodeRequest { 1 node: Option<NodeReference> [message, optional] }
    ResizeRequest { 1 delta: i32 [int32], 2 id: String [string] }
    DeleteRequest { 1 nodes: Vec<NodeReference> [message, repeated], 2 id: String [string] }
    OptionsRequest { 1 id: String [string], 2 defaults: Option<Options> [message, optional] }

    GroupsResponse { 1 groups: Vec<NodeGroup> [message, repeated] }
    GroupResponse { 1 group: Option<NodeGroup> [message, optional] }
    LabelResponse { 1 label: String [string] }
    SizeResponse { 1 target: i32 [int32] }
    NodesResponse { 1 instances: Vec<Instance> [message, repeated] }
    TemplateResponse { 1 old_node: Option<Node> [message, optional], 2 new_node: Option<Node> [message, optional] }
    OptionsResponse { 1 options: Option<Options> [message, optional] }

    Node {
        1 metadata: Option<Metadata> [message, optional],
        2 spec: Option<NodeSpec> [message, optional],
        3 status: Option<NodeStatus> [message, optional],
    }
    Metadata { 1 name: String [string], 11 labels: BTreeMap<String, String> [btree_map = "string, string"] }
    NodeSpec { 5 taints: Vec<Taint> [message, repeated] }
    Taint { 1 key: String [string], 2 value: String [string], 3 effect: String [string] }
    NodeStatus {
        1 capacity: BTreeMap<String, Quantity> [btree_map = "string, message"],
        2 allocatable: BTreeMap<String, Quantity> [btree_map = "string, message"],
        4 conditions: Vec<Condition> [message, repeated],
    }
    Quantity { 1 text: String [string] }
    Condition { 1 kind: String [string], 2 status: String [string] }
}
