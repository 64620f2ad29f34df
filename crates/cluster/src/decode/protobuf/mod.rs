//! Pods in protobuf, which a server sends from its cache several times faster than JSON.
//!
//! The fields that decisions use are rewritten as JSON, so that one decoder says what a pod means.

mod schema;
mod stream;
#[cfg(test)]
mod tests;

use std::io::Write;

use k8s_openapi::jiff;

use self::schema::{Field, Form};
pub(crate) use self::stream::PodList;
use super::Malformed;

/// One entry of a message.
struct Entry<'a> {
    number: u64,
    /// Zero unless the entry is a varint.
    integer: u64,
    /// Empty if it is one.
    bytes: &'a [u8],
}

fn broken() -> Malformed {
    Malformed("expected well-formed protobuf".into())
}

/// Takes a varint off the front. `None` if the bytes end first, or it has more than 64 bits' worth.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| *byte < 0x80)? + 1;
    let digits = bytes.split_off(..length)?;
    Some(digits.iter().rev().fold(0, |value, digit| value << 7 | u64::from(digit & 0x7f)))
}

/// Takes an entry off the front.
fn entry<'a>(rest: &mut &'a [u8]) -> Option<Entry<'a>> {
    let key = varint(rest)?;
    let (integer, length) = match key & 7 {
        0 => (varint(rest)?, 0),
        1 => (0, 8),
        2 => (0, varint(rest)?.try_into().ok()?),
        5 => (0, 4),
        _ => return None,
    };
    Some(Entry { number: key >> 3, integer, bytes: rest.split_off(..length)? })
}

/// The entry with this number, or an empty one.
fn part(mut message: &[u8], number: u64) -> Result<Entry<'_>, Malformed> {
    while !message.is_empty() {
        let entry = entry(&mut message).ok_or_else(broken)?;
        if entry.number == number {
            return Ok(entry);
        }
    }
    Ok(Entry { number, integer: 0, bytes: &[] })
}

/// Writes a message's known fields as a JSON object.
fn write_object(message: &[u8], fields: &[Field], json: &mut Vec<u8>) -> Result<(), Malformed> {
    json.push(b'{');
    write_fields(message, fields, json)?;
    close(b'}', json);
    Ok(())
}

/// Every value is followed by a comma, which [`close`] takes back from the last.
fn write_fields(mut message: &[u8], fields: &[Field], json: &mut Vec<u8>) -> Result<(), Malformed> {
    // Kubernetes sends the entries of a list or a map one after another. Were they apart, the JSON would name a
    // field twice, and the pod would count as unreadable.
    let mut open: Option<(u64, u8)> = None;
    while !message.is_empty() {
        let entry = entry(&mut message).ok_or_else(broken)?;
        let Some(Field(_, name, form)) = fields.iter().find(|field| field.0 == entry.number) else { continue };
        if let Some((_, bracket)) = open.take_if(|(number, _)| *number != entry.number) {
            close(bracket, json);
        }
        match form {
            Form::Inline(fields) => {
                write_fields(entry.bytes, fields, json)?;
                continue;
            }
            // Protobuf has these where JSON leaves the field out.
            Form::Text | Form::Time if entry.bytes.is_empty() => continue,
            _ if open.is_some() => {}
            _ => {
                [b"\"", name.as_bytes(), b"\":"].into_iter().for_each(|piece| json.extend_from_slice(piece));
                if let Some([opening, closing]) = form.brackets() {
                    json.push(opening);
                    open = Some((entry.number, closing));
                }
            }
        }
        write_value(&entry, form, json)?;
    }
    open.into_iter().for_each(|(_, bracket)| close(bracket, json));
    Ok(())
}

fn write_value(entry: &Entry, form: &Form, json: &mut Vec<u8>) -> Result<(), Malformed> {
    match form {
        Form::Text => write_text(entry.bytes, json)?,
        Form::Quantity => write_text(part(entry.bytes, 1)?.bytes, json)?,
        Form::Integer => serde_json::to_writer(&mut *json, &entry.integer.cast_signed())?,
        Form::Flag => serde_json::to_writer(&mut *json, &(entry.integer != 0))?,
        Form::Time => {
            let time = jiff::Timestamp::from_second(part(entry.bytes, 1)?.integer.cast_signed());
            write!(json, "\"{}\"", time.map_err(|_| broken())?).map_err(|_| broken())?;
        }
        Form::Object(fields) | Form::Inline(fields) => return write_object(entry.bytes, fields, json),
        Form::List(item) => return write_value(entry, item, json),
        Form::Map(value) => {
            write_text(part(entry.bytes, 1)?.bytes, json)?;
            json.push(b':');
            return write_value(&part(entry.bytes, 2)?, value, json);
        }
    }
    json.push(b',');
    Ok(())
}

/// The server's own JSON replaces what is not UTF-8, too.
fn write_text(text: &[u8], json: &mut Vec<u8>) -> Result<(), Malformed> {
    if !text.iter().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\')) {
        return Ok(serde_json::to_writer(json, &String::from_utf8_lossy(text))?);
    }
    [b"\"", text, b"\""].into_iter().for_each(|piece| json.extend_from_slice(piece));
    Ok(())
}

fn close(bracket: u8, json: &mut Vec<u8>) {
    json.pop_if(|last| *last == b',');
    json.extend([bracket, b',']);
}
