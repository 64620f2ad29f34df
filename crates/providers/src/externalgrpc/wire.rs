//! The protocol's messages, as far as they are used. Its two generations reuse no field number, so one schema serves both.

use std::collections::BTreeMap;

use prost::Message;

type Strings = BTreeMap<String, String>;

#[derive(Message)]
pub struct GroupRequest {
    #[prost(string, tag = "1")]
    pub id: String,
}

#[derive(Message)]
pub struct NodeGroups {
    #[prost(message, repeated, tag = "1")]
    pub node_groups: Vec<NodeGroup>,
}

#[derive(Message)]
pub struct NodeGroup {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(int32, tag = "2")]
    pub min_size: i32,
    #[prost(int32, tag = "3")]
    pub max_size: i32,
}

#[derive(Message)]
pub struct GpuLabel {
    #[prost(string, tag = "1")]
    pub label: String,
}

#[derive(Message)]
pub struct TargetSize {
    #[prost(int32, tag = "1")]
    pub target_size: i32,
}

#[derive(Message)]
pub struct Instances {
    #[prost(message, repeated, tag = "1")]
    pub instances: Vec<Instance>,
}

#[derive(Message)]
pub struct Instance {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(message, optional, tag = "2")]
    pub status: Option<InstanceStatus>,
}

pub const CREATING: i32 = 2;
pub const DELETING: i32 = 3;

#[derive(Message)]
pub struct InstanceStatus {
    #[prost(int32, tag = "1")]
    pub state: i32,
    #[prost(message, optional, tag = "2")]
    pub error: Option<InstanceError>,
}

#[derive(Message)]
pub struct InstanceError {
    #[prost(string, tag = "1")]
    pub code: String,
    #[prost(string, tag = "2")]
    pub message: String,
}

#[derive(Message)]
pub struct Resize {
    #[prost(int32, tag = "1")]
    pub delta: i32,
    #[prost(string, tag = "2")]
    pub id: String,
}

#[derive(Message)]
pub struct DeleteNodes {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<ExternalNode>,
    #[prost(string, tag = "2")]
    pub id: String,
}

#[derive(Message)]
pub struct ExternalNode {
    #[prost(string, tag = "1")]
    pub provider_id: String,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(btree_map = "string, string", tag = "3")]
    pub labels: Strings,
    #[prost(btree_map = "string, string", tag = "4")]
    pub annotations: Strings,
}

/// The old generation nests a Node and the new one has its bytes, which is the same thing on the wire.
#[derive(Message)]
pub struct TemplateNodeInfo {
    #[prost(message, optional, tag = "1")]
    pub node_info: Option<Node>,
    #[prost(message, optional, tag = "2")]
    pub node_bytes: Option<Node>,
}

#[derive(Message)]
pub struct OptionsRequest {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(message, optional, tag = "2")]
    pub defaults: Option<Options>,
}

#[derive(Message)]
pub struct OptionsResponse {
    #[prost(message, optional, tag = "1")]
    pub options: Option<Options>,
}

#[derive(Message)]
pub struct Options {
    #[prost(double, tag = "1")]
    pub utilization_threshold: f64,
    #[prost(double, tag = "2")]
    pub gpu_utilization_threshold: f64,
    #[prost(message, optional, tag = "3")]
    pub old_unneeded_time: Option<Nanoseconds>,
    #[prost(message, optional, tag = "4")]
    pub old_unready_time: Option<Nanoseconds>,
    #[prost(message, optional, tag = "5")]
    pub old_max_provision_time: Option<Nanoseconds>,
    #[prost(bool, tag = "6")]
    pub zero_or_max: bool,
    #[prost(bool, tag = "7")]
    pub ignore_daemon_utilization: bool,
    #[prost(message, optional, tag = "8")]
    pub unneeded_time: Option<Seconds>,
    #[prost(message, optional, tag = "9")]
    pub unready_time: Option<Seconds>,
    #[prost(message, optional, tag = "10")]
    pub max_provision_time: Option<Seconds>,
}

/// Kubernetes' `Duration`.
#[derive(Clone, Copy, Message)]
pub struct Nanoseconds {
    #[prost(int64, tag = "1")]
    pub count: i64,
}

/// Protobuf's `Duration` and `Timestamp`, and Kubernetes' `Time`.
#[derive(Clone, Copy, Message)]
pub struct Seconds {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

#[derive(Message)]
pub struct PriceRequest {
    #[prost(message, optional, tag = "1")]
    pub node: Option<ExternalNode>,
    #[prost(message, optional, tag = "2")]
    pub old_start: Option<Seconds>,
    #[prost(message, optional, tag = "3")]
    pub old_end: Option<Seconds>,
    #[prost(message, optional, tag = "4")]
    pub start: Option<Seconds>,
    #[prost(message, optional, tag = "5")]
    pub end: Option<Seconds>,
}

#[derive(Message)]
pub struct Price {
    #[prost(double, tag = "1")]
    pub price: f64,
}

/// Kubernetes' `Node`.
#[derive(Message)]
pub struct Node {
    #[prost(message, optional, tag = "1")]
    pub metadata: Option<NodeMeta>,
    #[prost(message, optional, tag = "2")]
    pub spec: Option<NodeSpec>,
    #[prost(message, optional, tag = "3")]
    pub status: Option<NodeStatus>,
}

#[derive(Message)]
pub struct NodeMeta {
    #[prost(btree_map = "string, string", tag = "11")]
    pub labels: Strings,
}

#[derive(Message)]
pub struct NodeSpec {
    #[prost(message, repeated, tag = "5")]
    pub taints: Vec<Taint>,
}

#[derive(Message)]
pub struct Taint {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
    #[prost(string, tag = "3")]
    pub effect: String,
}

#[derive(Message)]
pub struct NodeStatus {
    #[prost(btree_map = "string, message", tag = "1")]
    pub capacity: BTreeMap<String, Quantity>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub allocatable: BTreeMap<String, Quantity>,
}

#[derive(PartialEq, Message)]
pub struct Quantity {
    #[prost(string, tag = "1")]
    pub text: String,
}
