//! pflag's rules for cutting a command line into flags and values.

use super::declare::Flag;
use super::value::ValueType;
use super::{Command, UsageError};

/// How alike two names must be, from 0 to 1, for one to be suggested in place of the other.
const LIKENESS: f64 = 0.6;

#[derive(Default)]
pub struct Line {
    given: Vec<(&'static Flag, String)>,
    pub stray_words: Vec<String>,
}

impl Line {
    pub fn values_of(&self, flag: &Flag) -> impl Iterator<Item = &str> {
        self.given.iter().filter(|(given, _)| given.name == flag.name).map(|(_, text)| text.as_str())
    }
}

/// `None` is a request for help.
pub fn split(command: Command, arguments: &[String]) -> Result<Option<Line>, UsageError> {
    let (mut line, mut rest) = (Line::default(), arguments.iter());
    while let Some(argument) = rest.next() {
        let (name, attached) = match argument.as_str() {
            "--help" | "-h" => return Ok(None),
            "--" => break,
            word if word == "-" || !word.starts_with('-') => {
                line.stray_words.push(word.into());
                continue;
            }
            other => name_and_value(command, other)?,
        };
        let flag = find(command, name)?;
        let text = match attached {
            Some(text) => text,
            None if flag.value_type() == ValueType::Bool => "true",
            None => rest.next().ok_or_else(|| flag.error(&format!("it needs a value: write --{}=VALUE", flag.name)))?,
        };
        flag.value_type().read(text).map_err(|problem| flag.error(&problem))?;
        line.given.push((flag, text.into()));
    }
    line.stray_words.extend(rest.cloned());
    Ok(Some(line))
}

fn name_and_value(command: Command, argument: &str) -> Result<(&str, Option<&str>), UsageError> {
    if let Some(long) = argument.strip_prefix("--") {
        return Ok(long.split_once('=').map_or((long, None), |(name, text)| (name, Some(text))));
    }
    // As kubectl has them.
    for (short, long) in [("-n", "namespace"), ("-o", "output")].into_iter().filter(|_| command.is_a_look()) {
        if let Some(text) = argument.strip_prefix(short) {
            return Ok((long, (!text.is_empty()).then(|| text.strip_prefix('=').unwrap_or(text))));
        }
    }
    match argument.strip_prefix("-v") {
        Some("") => Ok(("v", None)),
        Some(text) if !text.starts_with(char::is_alphabetic) => Ok(("v", Some(text.strip_prefix('=').unwrap_or(text)))),
        _ => {
            let written = argument.split('=').next().unwrap_or_default();
            Err(unknown(command, written, written.trim_start_matches('-')))
        }
    }
}

fn find(command: Command, written: &str) -> Result<&'static Flag, UsageError> {
    let name = written.replace('_', "-");
    command.flags().find(|flag| flag.name == name).ok_or_else(|| unknown(command, &format!("--{written}"), &name))
}

fn unknown(command: Command, written: &str, name: &str) -> UsageError {
    let likeness = |flag: &Flag| {
        let is_abbreviated = name.len() >= 4 && flag.name.starts_with(name);
        strsim::normalized_damerau_levenshtein(name, flag.name).max(if is_abbreviated { LIKENESS } else { 0.0 })
    };
    let nearest = command.flags().map(|flag| (likeness(flag), flag.name)).max_by(|a, b| a.0.total_cmp(&b.0));
    UsageError(match nearest.filter(|(likeness, _)| *likeness >= LIKENESS) {
        Some((_, nearest)) => format!("unknown flag {}: did you mean --{nearest}?", written.escape_debug()),
        None => format!("unknown flag {}", written.escape_debug()),
    })
}
