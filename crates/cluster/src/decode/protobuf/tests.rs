use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::schema::{Field, Form, POD};
use super::*;
use crate::decode::pod::WirePod;

fn message(number: u8, content: &[u8]) -> Vec<u8> {
    let length = [content.len() as u8 | 0x80, (content.len() >> 7) as u8];
    [&[number << 3 | 2][..], &length, content].concat()
}

fn sample() -> Vec<u8> {
    let label = message(11, &[message(1, b"a"), message(2, b"\"\xff")].concat());
    let pod = |name: &[u8]| message(2, &message(1, &[message(1, name), message(2, b"unread"), label.clone()].concat()));
    let list = [message(1, &message(2, b"42")), pod(b"one"), pod(b"two")].concat();
    [b"k8s\0".to_vec(), message(1, &message(1, b"v1")), message(2, &list)].concat()
}

fn read(bytes: &[u8], piece_length: usize) -> Result<(Vec<String>, String), Malformed> {
    let (mut list, mut pods) = (PodList::default(), Vec::new());
    for piece in bytes.chunks(piece_length) {
        list.feed(piece);
        while let Some(json) = list.next_pod()? {
            pods.push(String::from_utf8(json.into()).unwrap());
        }
    }
    Ok((pods, list.finish()?))
}

#[test]
fn a_list_reads_the_same_however_it_is_cut_into_pieces() {
    let bytes = [sample(), message(3, b"")].concat();
    let pods = ["one", "two"].map(|name| format!(r#"{{"metadata":{{"name":"{name}","labels":{{"a":"\"�"}}}}}}"#));
    for piece_length in 1..=bytes.len() {
        assert_eq!(read(&bytes, piece_length).unwrap(), (pods.to_vec(), "42".into()));
    }
}

#[test]
fn a_list_that_ends_early_or_is_not_protobuf_is_refused() {
    let bytes = sample();
    (0..bytes.len()).for_each(|length| assert!(read(&bytes[..length], 7).is_err(), "{length}"));
    assert!(read(br#"{"metadata":{"resourceVersion":"1"},"items":[]}"#, 7).is_err());
}

#[test]
fn a_damaged_list_is_refused_or_still_gives_json() {
    for (at, value) in (0..sample().len()).flat_map(|at| (0..=255).map(move |value| (at, value))) {
        let mut bytes = sample();
        bytes[at] = value;
        for json in read(&bytes, 50).unwrap_or_default().0 {
            assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{json}");
        }
    }
}

/// Follows a path into a mirror, and fails with the names of the fields there.
#[derive(Clone, Copy)]
struct Explorer<'a>(&'a [&'static str]);

impl<'de> Deserializer<'de> for Explorer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new([self].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.0.split_first() {
            Some((step, rest)) => visitor.visit_map(MapDeserializer::new([(*step, Explorer(rest))].into_iter())),
            // One mirror serves every kind of disk, and each kind has only some of its fields.
            None if name == "Disk" => Err(Error::custom("")),
            None => Err(Error::custom(fields.join(" "))),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Explorer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Returns how many fields it has found.
fn check_fields(path: &[&'static str], fields: &'static [Field]) -> usize {
    let flatten = |field: &'static Field| match field.2 {
        Form::Inline(fields) => fields,
        _ => std::slice::from_ref(field),
    };
    let fields: Vec<_> = fields.iter().flat_map(flatten).collect();
    let mirrored = WirePod::deserialize(Explorer(path)).err().map(|names| names.to_string()).unwrap_or_default();
    let below = mirrored.split_whitespace().map(|name| match fields.iter().find(|field| field.1 == name) {
        Some(Field(_, name, Form::Object(fields) | Form::List(Form::Object(fields)))) => {
            1 + check_fields(&[path, &[name]].concat(), fields)
        }
        Some(_) => 1,
        None => panic!("the schema lacks {path:?} {name}"),
    });
    below.sum()
}

#[test]
fn every_field_that_a_pods_mirrors_read_has_its_number() {
    assert!(check_fields(&[], POD) > 150);
}
