//! Writes. Each is answered with an operation that has only begun, and a failure arrives inside that.

use serde_json::{Value, json};

use super::route::{INVALID, NOT_FOUND, Problem, parameter};
use super::{BASE, State};
use crate::cloud::Group;
use crate::stand_in::{Cut, End, Life, Request};

const MAX_INSTANCES: usize = 1000;

#[derive(Clone)]
pub struct Operation {
    name: String,
    method: String,
    group: Group,
    request_id: Option<String>,
    /// The names of the VMs.
    instances: Vec<String>,
    skips_invalid: bool,
    /// `None` while it is pending. An error is its code.
    outcome: Option<Result<(), &'static str>>,
}

impl Operation {
    fn resource(&self) -> Value {
        let mut resource = json!({
            "kind": "compute#operation",
            "name": self.name,
            "operationType": format!("compute.instanceGroupManagers.{}", self.method),
            "targetLink": format!("{BASE}/zones/{}/instanceGroupManagers/{}", self.group.zone, self.group.name),
            "status": if self.outcome.is_some() { "DONE" } else { "RUNNING" },
        });
        self.request_id.as_ref().inspect(|id| resource["clientOperationId"] = id.as_str().into());
        if let Some(Err(code)) = self.outcome {
            resource["error"] =
                json!({"errors": [{"code": code, "message": format!("Not for {:?}.", self.instances)}]});
            resource["httpErrorStatusCode"] = 400.into();
        }
        resource
    }
}

impl State {
    pub(super) fn begin(&mut self, method: &str, group: &Group, request: &Request) -> Result<Value, Problem> {
        let request_id = parameter(request, "requestId");
        if let Some(first) = self.operations.iter().find(|it| it.request_id.is_some() && it.request_id == request_id) {
            return Ok(first.resource());
        }
        let body: Value = serde_json::from_slice(request.body()).map_err(|_| INVALID)?;
        let in_zone = format!("zones/{}/instances/", group.zone);
        let name = |item: &Value| match item.as_str() {
            Some(url) => url.split_once(&in_zone).map(|(_, name)| name.to_owned()),
            None => item["name"].as_str().map(String::from),
        };
        let items = body["instances"].as_array().filter(|items| (1..=MAX_INSTANCES).contains(&items.len()));
        let operation = Operation {
            name: format!("operation-{}", self.operations.len() + 1),
            method: method.into(),
            group: group.clone(),
            request_id,
            instances: items.and_then(|items| items.iter().map(name).collect()).ok_or(INVALID)?,
            skips_invalid: body["skipInstancesOnValidationError"] == true,
            outcome: None,
        };
        let reply = operation.resource();
        self.operations.push(operation);
        if !self.holds_operations {
            self.run_operations();
        }
        Ok(reply)
    }

    pub(super) fn operation(&self, name: &str) -> Result<Value, Problem> {
        self.operations.iter().find(|operation| operation.name == name).map(Operation::resource).ok_or(NOT_FOUND)
    }

    pub(super) fn list_operations(&self, zone: &str, filter: Option<String>) -> Result<Vec<Value>, Problem> {
        let condition = filter.as_deref().map(|filter| filter.split_once(" = ").ok_or(INVALID)).transpose()?;
        let passes = |it: &Value| condition.is_none_or(|(field, value)| it[field] == value.trim_matches('"'));
        Ok(self.operations.iter().filter(|it| it.group.zone == zone).map(Operation::resource).filter(passes).collect())
    }

    pub(super) fn run_operations(&mut self) {
        for index in 0..self.operations.len() {
            if self.operations[index].outcome.is_none() {
                self.operations[index].outcome = Some(self.run(self.operations[index].clone()));
            }
        }
    }

    fn run(
        &mut self,
        Operation { method, group, mut instances, skips_invalid, .. }: Operation,
    ) -> Result<(), &'static str> {
        let (group, asked) = (&group.name, instances.len());
        if method == "createInstances" {
            if self.listed(group).any(|machine| instances.contains(&machine.name)) {
                return Err("RESOURCE_ALREADY_EXISTS");
            }
            for name in &instances {
                self.truth.launch(group, name);
            }
            self.truth.resize(group, self.truth.sizes[group] + asked as u32);
            return Ok(());
        }
        instances.retain(|name| self.listed(group).any(|machine| machine.name == *name && machine.is_living()));
        if instances.len() < asked && !skips_invalid {
            return Err("INVALID_FIELD_VALUE");
        }
        for name in &instances {
            let outcome =
                if method == "deleteInstances" { self.truth.doom(name, Cut::Yes) } else { self.recreate(group, name) };
            outcome.map_err(|_| "INTERNAL_ERROR")?;
        }
        Ok(())
    }

    fn recreate(&mut self, group: &str, name: &str) -> anyhow::Result<()> {
        let old = self.truth.machine_mut(name)?;
        (old.life, old.end) = (Life::Dying, Some(End::Asked));
        self.recreating.insert(old.serial);
        self.truth.launch(group, name);
        Ok(())
    }
}
