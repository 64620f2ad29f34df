//! The kinds of value that several sections have.

use std::collections::BTreeMap;

use ebbtide_core::model::{GroupId, Selector, Text};
use ebbtide_core::settings::Window;
use serde_saphyr::Spanned;

use crate::yaml::{Flaw, Key, at};

const MAX_NAME_CHARS: usize = 63;

pub(crate) type List = Key<Vec<Spanned<String>>>;
pub(crate) type Pairs = Key<BTreeMap<String, String>>;

/// `default` says what it means to leave the key out.
pub(crate) fn list<T>(
    list: &List,
    key: &str,
    default: &str,
    read: fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, Flaw> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let items = list.value.as_ref().filter(|items| !items.is_empty());
    let items =
        items.ok_or_else(|| at(list)(format!("`{key}` is empty: fill it in, or remove the key to {default}")))?;
    items.iter().map(|item| read(item.value.trim()).map_err(at(item))).collect()
}

pub(crate) fn selector(labels: &Pairs, default: &str) -> Result<Selector, Flaw> {
    let Some(labels) = labels else { return Ok(Selector::default()) };
    let empty = || at(labels)(format!("`labels` is empty: fill it in, or remove the key to {default}"));
    let pairs = labels.value.as_ref().filter(|pairs| !pairs.is_empty()).ok_or_else(empty)?;
    Ok(Selector::of(pairs.iter().map(|(key, value)| (key.trim(), value.trim()))))
}

/// A whole number up to `most`, if the key is there.
pub(crate) fn number(key: &Key<String>, most: u32) -> Result<Option<u32>, Flaw> {
    let read = |key: &Spanned<Option<String>>| {
        let text = key.value.as_deref().unwrap_or_default().trim();
        let number = text.parse().ok().filter(|number| *number <= most);
        number.ok_or_else(|| at(key)(format!("{text:?} is not a whole number from 0 to {most}")))
    };
    key.as_ref().map(read).transpose()
}

pub(crate) fn name(text: &str) -> Result<Text, String> {
    let is_fit = (1..=MAX_NAME_CHARS).contains(&text.chars().count()) && !text.contains(char::is_control);
    is_fit.then(|| text.into()).ok_or_else(|| format!("write a name of 1 to {MAX_NAME_CHARS} characters, on one line"))
}

pub(crate) fn group(text: &str) -> Result<GroupId, String> {
    let is_fit = !text.is_empty() && !text.contains(char::is_control);
    is_fit.then(|| text.into()).ok_or_else(|| format!("{text:?} is not a group: write its whole name, on one line"))
}

pub(crate) fn window(text: &str) -> Result<Window, String> {
    text.parse::<Window>().map_err(|error| error.to_string())
}
