//! Writes the control ConfigMap, as the caller and so under the caller's own role.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ebbtide_core::model::{Controls, Directive, Instruction, ObjectKey};
use serde_json::{Value, json};

use super::installation::Installation;
use super::now;
use crate::flags::control_map_of;

/// The daemon only reads, so each write clears what has long been spent. No removal that began from it lasts this long.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
const ATTEMPTS: u32 = 10;
const LONGEST_NOTE: usize = 500;
const CONFLICT: u16 = 409;

type Entries = BTreeMap<String, String>;

/// Why an instruction is given.
#[derive(Clone, Debug, clap::Args)]
pub struct Note {
    /// A few words for whoever finds it in `status`
    #[arg(long, value_name = "TEXT", value_parser = parse_note)]
    note: Option<String>,
}

fn parse_note(text: &str) -> Result<String, String> {
    if text.len() > LONGEST_NOTE { Err(format!("it may have {LONGEST_NOTE} bytes")) } else { Ok(text.into()) }
}

impl Note {
    pub const NONE: Self = Self { note: None };

    pub fn on(&self, directive: Directive) -> Instruction {
        let mut instruction = Instruction::new(directive, now().0);
        instruction.by = std::env::var("USER").unwrap_or_default().chars().take(60).collect();
        instruction.note = self.note.as_deref().unwrap_or_default().into();
        instruction
    }
}

impl Installation {
    pub async fn controls(&self) -> Result<Controls> {
        Ok(Controls::parse(self.read_control_map().await?.as_ref().map(entries).unwrap_or_default()))
    }

    /// It takes the place of any that it supersedes.
    pub async fn instruct(&self, instruction: &Instruction) -> Result<()> {
        let text = instruction.print();
        if let Err(why) = Instruction::parse(&text) {
            bail!("the instruction could not be read back, so it is not written: {why}");
        }
        self.edit_controls(|entries| drop(entries.insert(instruction.directive.key(), text.clone()))).await
    }

    /// Makes the edit in one conditional write, so that two people never undo each other's.
    pub async fn edit_controls<T>(&self, edit: impl Fn(&mut Entries) -> T) -> Result<T> {
        let key = self.control_map();
        for _ in 0..ATTEMPTS {
            let found = self.read_control_map().await?;
            let before = found.as_ref().map(entries).unwrap_or_default();
            let mut after = before.clone();
            let outcome = edit(&mut after);
            if after == before {
                return Ok(outcome);
            }
            after.retain(|_, text| !is_spent(text));
            let exists = found.is_some();
            let mut map = found.unwrap_or_else(|| json!({"metadata": {"name": key.name}}));
            map["data"] = json!(after);
            let written = match exists {
                true => self.objects.replace(&self.config_maps(), &key.name, &map).await,
                false => self.objects.create(&self.config_maps(), &map).await,
            };
            match written {
                Err(error) if error.status == Some(CONFLICT) => {}
                written => {
                    return written.map(|_| outcome).with_context(|| format!("cannot write the ConfigMap {key}"));
                }
            }
        }
        bail!("the ConfigMap {key} keeps changing; try again")
    }

    pub fn control_map(&self) -> ObjectKey {
        control_map_of(&self.status_map)
    }

    async fn read_control_map(&self) -> Result<Option<Value>> {
        let key = self.control_map();
        self.objects
            .find(&self.config_maps(), &key.name)
            .await
            .with_context(|| format!("cannot read the ConfigMap {key}"))
    }
}

fn entries(map: &Value) -> Entries {
    serde_json::from_value(map["data"].clone()).unwrap_or_default()
}

/// What cannot be read may be a later release's, and stays.
fn is_spent(text: &str) -> bool {
    Instruction::parse(text).is_ok_and(|it| !it.directive.is_a_pause() && it.at.0 + KEPT_FOR < now().0)
}
