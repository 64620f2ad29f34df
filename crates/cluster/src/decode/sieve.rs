//! Cuts an object down to the fields that its mirror reads. It is an allow-list, so a secret stays out wherever it is.

mod fields;
#[cfg(test)]
mod tests;

use std::fmt;

use ebbtide_core::model::{Kind, Text};
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use self::fields::Sieve;
use super::Head;
use crate::kinds::{PRIORITY_CONFIG_MAP, kind_of, type_of};

/// The object's type and the fields that decisions use, as compact JSON. `None` if it is no object, or a ConfigMap that
/// is not ours.
pub fn sift(kind: Kind, json: &[u8]) -> Option<Vec<u8>> {
    struct Object(Kind);
    impl<'de> Visitor<'de> for Object {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<u8>, A::Error> {
            typed(self.0, map)
        }
    }
    let sifted = serde_json::Deserializer::from_slice(json).deserialize_map(Object(kind)).ok()?;
    match kind {
        Kind::PriorityConfig => (Head::of(json).key().name == PRIORITY_CONFIG_MAP).then_some(sifted),
        Kind::Control => without_peoples_words(&sifted),
        _ => Some(sifted),
    }
}

/// Who gave an instruction, and why, is free text that decides nothing.
fn without_peoples_words(control: &[u8]) -> Option<Vec<u8>> {
    let mut map: Value = serde_json::from_slice(control).ok()?;
    for text in map.get_mut("data").and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut()) {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(text.as_str()?).unwrap_or_default();
        fields.retain(|field, _| field != "by" && field != "note");
        *text = Value::Object(fields).to_string().into();
    }
    serde_json::to_vec(&map).ok()
}

/// An object of any type, as a file holds it.
#[derive(Debug, Default)]
pub struct Saved {
    /// Empty if it does not say.
    pub api_version: Text,
    /// Empty if it does not say.
    pub kind: Text,
    /// What [`sift`] would give, if the type came ahead of the other fields, as kubectl writes it. That spares a pass.
    pub sifted: Option<Vec<u8>>,
}

impl<'de> Deserialize<'de> for Saved {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Saved {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut has_skipped = false;
        while let Some(key) = map.next_key::<Text>()? {
            match key.as_str() {
                "apiVersion" => self.api_version = map.next_value()?,
                "kind" => self.kind = map.next_value()?,
                _ => has_skipped = map.next_value::<IgnoredAny>().map(|_| true)?,
            }
            if !has_skipped
                && let Some(kind) = kind_of(&self.api_version, &self.kind)
                && !matches!(kind, Kind::PriorityConfig | Kind::Control)
            {
                return Ok(Self { sifted: Some(typed(kind, map)?), ..self });
            }
        }
        Ok(self)
    }
}

fn typed<'de, A: MapAccess<'de>>(kind: Kind, map: A) -> Result<Vec<u8>, A::Error> {
    let (api_version, name) = type_of(kind);
    let mut out = format!(r#"{{"apiVersion":"{api_version}","kind":"{name}","#).into_bytes();
    Pour { sieve: fields::of(kind), out: &mut out }.entries(map)?;
    Ok(out)
}

/// Writes whatever of one value passes the sieve. A list's items each meet the list's sieve.
struct Pour<'a> {
    sieve: Sieve,
    out: &'a mut Vec<u8>,
}

impl Pour<'_> {
    fn put<E: Error>(&mut self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(&mut *self.out, &value).map_err(E::custom)
    }

    fn entries<'de, A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Text>()? {
            let Some(sieve) = self.sieve.for_field(&key) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            self.put(&key)?;
            self.out.push(b':');
            map.next_value_seed(Pour { sieve, out: self.out })?;
            self.out.push(b',');
        }
        self.close(b'}');
        Ok(())
    }

    fn close(self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Pour<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: Error>(mut self, value: $type) -> Result<(), E> {
            self.put(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Pour<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: Error>(mut self) -> Result<(), E> {
        self.put(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.out.push(b'[');
        while items.next_element_seed(Pour { sieve: self.sieve, out: self.out })?.is_some() {
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        self.out.push(b'{');
        self.entries(map)
    }
}
