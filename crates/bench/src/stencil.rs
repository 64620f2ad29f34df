//! Pods as an API server sends them, made quickly enough to send millions.

use std::collections::HashMap;

use ebbtide_cluster::sift;
use ebbtide_core::model::Kind;
use prost::encoding::encode_varint;
use serde_json::Value;

use crate::objects::{self, PODS_PER_NODE, REPLICAS, Shape, Style};

const NAMESPACES: usize = 50;
const DIGITS: usize = 7;
/// Stand for the numbers of the app, its namespace, the pod and its node.
const BLANKS: [&str; 4] = ["AAAAAAA", "SSSSSSS", "PPPPPPP", "NNNNNNN"];

#[derive(Clone, Copy)]
pub struct Replica {
    pub shape: Shape,
    pub app: usize,
    /// No two pods have the same.
    pub serial: usize,
    pub node: Option<usize>,
}

impl Replica {
    /// One of the pods that fill a cluster evenly.
    pub fn resident(serial: usize, nodes: usize, cpu_millis: u32) -> Self {
        let app = serial / REPLICAS;
        Self { shape: Shape::resident(app, cpu_millis), app, serial, node: Some(serial % nodes) }
    }

    /// A pod that is not among those, in an app that is not either.
    pub fn newcomer(index: usize, nodes: usize, replicas: usize, shape: Shape) -> Self {
        let residents = nodes * PODS_PER_NODE;
        Self { shape, app: residents + index / replicas, serial: residents + index, node: None }
    }

    /// One of a backlog of 300 apps.
    pub fn pending(index: usize, nodes: usize, backlog: usize) -> Self {
        let replicas = backlog.div_ceil(300);
        Self::newcomer(index, nodes, replicas, Shape::pending(index / replicas))
    }
}

impl Replica {
    fn namespace_number(self) -> usize {
        if self.shape.style == Style::Tenant { NAMESPACES + self.app } else { self.app % NAMESPACES }
    }

    pub fn namespace(self) -> String {
        format!("team-{:07}", self.namespace_number())
    }

    pub fn app_name(self) -> String {
        app_name(&format!("{:07}", self.app))
    }

    pub fn name(self) -> String {
        format!("{}-{:07}", self.app_name(), self.serial)
    }
}

fn app_name(digits: &str) -> String {
    format!("service-{digits}-7d9c5b6f4d")
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Format {
    Json,
    Protobuf,
    /// JSON with only what decisions use, so that reading it hides no cost of planning.
    Bare,
}

/// An encoded pod, and where in it each blank is.
struct Stencil(Vec<u8>, Vec<(usize, usize)>);

impl Stencil {
    fn cut(shape: Shape, is_bound: bool, format: Format) -> Self {
        let [app, namespace, serial, node] = BLANKS;
        let (app, node) = (app_name(app), is_bound.then(|| objects::node_name(node)));
        let pod = objects::admitted(shape.pod(&app, &format!("{app}-{serial}"), node.as_deref()));
        let uid = format!("00000000-0000-4000-8000-00000{serial}");
        let pod = objects::stored(pod, &format!("team-{namespace}"), &uid, &format!("1{serial}"));
        let bytes = match format {
            Format::Json => pod.to_string().into_bytes(),
            Format::Protobuf => message("", &pod),
            Format::Bare => sift(Kind::Pod, pod.to_string().as_bytes()).unwrap_or_default(),
        };
        let blank_at = |(at, window): (usize, &[u8])| Some((at, BLANKS.iter().position(|it| it.as_bytes() == window)?));
        let blanks = bytes.windows(DIGITS).enumerate().filter_map(blank_at).collect();
        Self(bytes, blanks)
    }
}

#[derive(Default)]
pub struct Stencils(HashMap<(Shape, bool, Format), Stencil>);

impl Stencils {
    pub fn print(&mut self, replica @ Replica { shape, app, serial, node }: Replica, format: Format) -> Vec<u8> {
        let key = (shape, node.is_some(), format);
        let Stencil(bytes, blanks) = self.0.entry(key).or_insert_with(|| Stencil::cut(shape, node.is_some(), format));
        let numbers =
            [app, replica.namespace_number(), serial, node.unwrap_or_default()].map(|number| format!("{number:07}"));
        let mut pod = bytes.clone();
        blanks.iter().for_each(|(at, blank)| pod[*at..][..DIGITS].copy_from_slice(numbers[*blank].as_bytes()));
        pod
    }
}

/// The fields of each message by number, under the name that it has in JSON.
const NUMBERS: [(&str, &str); 16] = [
    ("", "1 metadata 2 spec 3 status"),
    ("metadata", "1 name 3 namespace 5 uid 6 resourceVersion 11 labels 13 ownerReferences"),
    ("ownerReferences", "1 kind 3 name 4 uid 5 apiVersion 6 controller"),
    (
        "spec",
        "1 volumes 2 containers 10 nodeName 18 affinity 19 schedulerName 22 tolerations 33 topologySpreadConstraints",
    ),
    ("containers", "1 name 2 image 6 ports 8 resources"),
    ("ports", "2 hostPort 3 containerPort"),
    ("resources", "2 requests"),
    ("affinity", "3 podAntiAffinity"),
    ("podAntiAffinity", "1 requiredDuringSchedulingIgnoredDuringExecution"),
    ("requiredDuringSchedulingIgnoredDuringExecution", "1 labelSelector 3 topologyKey"),
    ("labelSelector", "1 matchLabels"),
    ("tolerations", "1 key 2 operator 4 effect"),
    ("topologySpreadConstraints", "1 maxSkew 2 topologyKey 3 whenUnsatisfiable 4 labelSelector"),
    ("status", "1 phase 2 conditions 8 containerStatuses"),
    ("containerStatuses", "1 name 10 allocatedResources 11 resources"),
    ("conditions", "1 type 2 status 5 reason"),
];
/// Every other field travels as its JSON under this number, so that the pod keeps its bulk.
const UNKNOWN: u64 = 1000;

pub fn entry_header(number: u64, length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    [number << 3 | 2, length as u64].into_iter().for_each(|value| encode_varint(value, &mut bytes));
    bytes
}

pub fn entry(number: u64, content: &[u8]) -> Vec<u8> {
    [&entry_header(number, content.len()), content].concat()
}

fn message(name: &str, object: &Value) -> Vec<u8> {
    let words: Vec<_> = NUMBERS.iter().filter(|(held, _)| *held == name).flat_map(|it| it.1.split(' ')).collect();
    let number = |key: &str| words.chunks(2).find(|pair| pair[1] == key)?[0].parse().ok();
    let encode = |(key, value): (&String, &Value)| match number(key) {
        Some(number) => field(number, key, value),
        None => entry(UNKNOWN, value.to_string().as_bytes()),
    };
    object.as_object().into_iter().flatten().flat_map(encode).collect()
}

fn field(number: u64, name: &str, value: &Value) -> Vec<u8> {
    let map = |wrap: fn(&[u8]) -> Vec<u8>| {
        let pair = |(key, value): (&String, &Value)| {
            [entry(1, key.as_bytes()), entry(2, &wrap(value.as_str().unwrap_or_default().as_bytes()))].concat()
        };
        value.as_object().into_iter().flatten().flat_map(|it| entry(number, &pair(it))).collect()
    };
    match (name, value) {
        ("labels" | "matchLabels", _) => map(<[u8]>::to_vec),
        ("requests" | "allocatedResources", _) => map(|quantity| entry(1, quantity)),
        (_, Value::Array(items)) => items.iter().flat_map(|item| field(number, name, item)).collect(),
        ("volumes", _) if let Some(claim) = value["persistentVolumeClaim"]["claimName"].as_str() => {
            entry(number, &[entry(1, b"data"), entry(2, &entry(10, &entry(1, claim.as_bytes())))].concat())
        }
        (_, Value::Object(_)) => entry(number, &message(name, value)),
        (_, Value::String(text)) => entry(number, text.as_bytes()),
        _ => {
            let (mut bytes, integer) = (Vec::new(), value.as_u64().unwrap_or((*value == true).into()));
            [number << 3, integer].into_iter().for_each(|value| encode_varint(value, &mut bytes));
            bytes
        }
    }
}
