//! A custom object as the server gave it. It stays whole, since a role may allow it to be replaced but not patched.

use ebbtide_cluster::collection_path;
use ebbtide_core::protocol::CloudError;
use serde_json::Value;

use crate::Answer;

/// A kind of object, at one version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    api_version: String,
    plural: String,
}

impl Kind {
    pub fn new(api_version: &str, plural: &str) -> Self {
        Self { api_version: api_version.into(), plural: plural.into() }
    }

    pub(super) fn path(&self, namespace: Option<&str>) -> String {
        collection_path(&self.api_version, namespace, &self.plural)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub(super) kind: Kind,
    pub(super) json: Value,
}

impl Object {
    pub fn new(kind: &Kind, mut json: Value) -> Self {
        // They are most of its size, and the server keeps those that a write leaves out.
        json.get_mut("metadata").and_then(Value::as_object_mut).and_then(|metadata| metadata.remove("managedFields"));
        Self { kind: kind.clone(), json }
    }

    /// The value at a JSON pointer, or null.
    pub fn at(&self, pointer: &str) -> &Value {
        self.json.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// The text at a JSON pointer, unless it is empty.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.is_empty())
    }

    pub fn items(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The entries of a map of texts.
    pub fn pairs<'a>(&'a self, pointer: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let entries = self.at(pointer).as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name").unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.text("/metadata/namespace").unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.text("/metadata/uid").unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.at("/metadata/labels")[key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.at("/metadata/annotations")[key].as_str()
    }

    /// The UID of the object that controls it.
    pub fn controller(&self) -> Option<&str> {
        self.items("/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true)?["uid"].as_str()
    }

    /// When its deletion began. The server writes every such time in one form, which sorts as text.
    pub fn deleted_at(&self) -> Option<&str> {
        self.text("/metadata/deletionTimestamp")
    }

    pub fn is_deleting(&self) -> bool {
        self.deleted_at().is_some()
    }

    /// Whether its controller has acted on its present spec.
    pub fn is_observed(&self) -> bool {
        self.at("/status/observedGeneration").as_i64() >= self.at("/metadata/generation").as_i64()
    }

    pub fn replicas(&self) -> Answer<u32> {
        let replicas = self.at("/spec/replicas");
        let count = if replicas.is_null() { Some(0) } else { replicas.as_u64().and_then(|it| it.try_into().ok()) };
        count.ok_or_else(|| CloudError::Refused(format!("{} has {replicas} as its spec.replicas", self.name())))
    }

    pub(super) fn set_replicas(&mut self, replicas: u32) {
        *entry(entry(&mut self.json, "spec"), "replicas") = replicas.into();
    }

    /// Sets an annotation, or removes it.
    pub fn annotate(&mut self, key: &str, value: Option<&str>) {
        let annotations = entry(entry(&mut self.json, "metadata"), "annotations");
        match value {
            Some(value) => *entry(annotations, key) = value.into(),
            None => drop(annotations.as_object_mut().and_then(|annotations| annotations.remove(key))),
        }
    }
}

/// Indexing alone would panic on a value that is no map.
fn entry<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    if !map.is_object() {
        *map = Value::Null;
    }
    &mut map[key]
}
