//! Nodes of 8 GPUs, and what the pods that wait for them claim.

use ebbtide_lab::devices::{GPU, MIG, Model, asking, class, selectors, slice};
use serde_json::{Value, json};

use crate::objects::Shape;

pub const GPUS: u32 = 8;
pub const PENDING_PER_NODE: usize = 10;
/// The name of each pod's one entry in `resourceClaims`.
pub const ENTRY: &str = "gpu";
/// How many apps the pending pods are of.
const APPS: usize = 50;

/// What is claimed, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claiming {
    Templates,
    /// Each pod names a claim of its own.
    Named,
    /// Each app has selectors of its own.
    Selectors,
    /// Two MIG instances of one GPU, of the seven that each has.
    Instances,
}

impl Claiming {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Templates, "Claims from templates"),
        (Self::Named, "A named claim for each pod"),
        (Self::Selectors, "Selectors with a regular expression"),
        (Self::Instances, "MIG instances with a constraint"),
    ];

    pub fn slice(self, node: &str) -> Value {
        let instances = |minor| (0..7).map(move |start| Model::A100.instance(node, minor, (start, 1)));
        match self {
            Self::Instances => slice(GPU, node, (0..GPUS).flat_map(instances)),
            _ => slice(GPU, node, (0..GPUS).map(|minor| Model::A100.gpu(node, minor))),
        }
    }

    /// How many of the pending pods one node has devices for.
    pub fn pods_per_node(self) -> usize {
        GPUS as usize * if self == Self::Instances { 3 } else { 1 }
    }

    /// What the pending pod with this index claims.
    pub fn spec(self, index: usize) -> Value {
        let (attributes, capacity) = (format!("device.attributes['{GPU}']"), format!("device.capacity['{GPU}']"));
        let (mut spec, app) = (if self == Self::Instances { asking(MIG, 2) } else { asking(GPU, 1) }, index % APPS);
        let expressions = match self {
            Self::Templates | Self::Named => return spec,
            Self::Selectors => vec![
                format!("{attributes}.productName.lowerAscii().matches('^.*(a100|h100|model-{app}).*$')"),
                format!("{capacity}.memory.isGreaterThan(quantity('{}Mi'))", 16_384 + app),
            ],
            Self::Instances => {
                spec["devices"]["constraints"] = json!([{"matchAttribute": format!("{GPU}/parentUUID")}]);
                vec![format!("{attributes}.profile == '1g.5gb'")]
            }
        };
        spec["devices"]["requests"][0]["exactly"]["selectors"] = selectors(expressions);
        spec
    }

    /// Its devices, and not its CPU, decide how many share a node.
    pub fn pending_pod(self, index: usize) -> Value {
        let (app, name) = (format!("train-{}", index % APPS), format!("train-{index}"));
        let mut pod = Shape::plain(100 + (index % APPS) as u32 * 5).pod(&app, &name, None);
        pod["spec"]["resourceClaims"] = match self {
            Self::Named => json!([{"name": ENTRY, "resourceClaimName": format!("{name}-{ENTRY}")}]),
            _ => json!([{"name": ENTRY, "resourceClaimTemplateName": app}]),
        };
        pod
    }
}

pub fn classes() -> [Value; 2] {
    [class(GPU, GPU, Some("gpu")), class(MIG, GPU, Some("mig"))]
}

/// The pod that has all of a node's devices.
pub fn holder(node: &str) -> Value {
    let mut pod = Shape::plain(100).pod("holder", &format!("holder-{node}"), Some(node));
    pod["spec"]["resourceClaims"] = json!([{"name": ENTRY, "resourceClaimTemplateName": "holder"}]);
    pod
}
