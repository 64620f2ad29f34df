//! The flags of `ebbtide run`: upstream Cluster Autoscaler's, in pflag's syntax.

#[cfg(test)]
mod config_tests;
mod declare;
mod help;
mod honoured;
mod options;
mod reaping;
mod syntax;
#[cfg(test)]
mod tests;
mod unsupported;
mod value;

use self::declare::{Flag, Topic, Treatment};
pub use self::help::help;
pub use self::options::{HealthLimits, LogFormat, Options};

/// A command line that cannot be run. Its text names the flag and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// What a command line asks for.
#[derive(Debug)]
pub enum Invocation {
    Help,
    Run(Box<Options>),
}

fn honoured_topics() -> impl Iterator<Item = &'static Topic> {
    honoured::TOPICS.iter().chain(&reaping::TOPICS)
}

fn all() -> impl Iterator<Item = &'static Flag> {
    honoured_topics().chain(&unsupported::TOPICS).flat_map(|topic| topic.flags)
}

pub fn parse(arguments: &[String]) -> Result<Invocation, UsageError> {
    let Some(line) = syntax::split(arguments)? else { return Ok(Invocation::Help) };
    let mut options = Options::default();
    for flag in all().filter(|flag| !flag.default.is_empty()) {
        if let Treatment::Honoured(slot) = &flag.treatment {
            slot.fill(&mut options, flag.default).map_err(|problem| flag.error(&problem))?;
        }
    }
    // The table's order, not the command line's, decides between two flags that set the same thing.
    for flag in all() {
        let given: Vec<&str> = line.values_of(flag).collect();
        let superseded = if flag.value_type().accumulates() { 0 } else { given.len().saturating_sub(1) };
        for text in &given[superseded..] {
            apply(flag, text, &mut options).map_err(|problem| flag.error(&problem))?;
        }
    }
    options.stray_words = line.stray_words;
    options.check().map_err(UsageError)?;
    reaping::check(&mut options).map_err(UsageError)?;
    Ok(Invocation::Run(Box::new(options)))
}

fn apply(flag: &'static Flag, text: &str, options: &mut Options) -> Result<(), String> {
    match &flag.treatment {
        Treatment::Honoured(slot) => return slot.fill(options, text),
        Treatment::Refused(value_type) if value_type.read(text) != value_type.read(flag.default) => {
            let or_default =
                if flag.default.is_empty() { String::new() } else { format!(", or set it to {}", flag.default) };
            return Err(format!("{text:?} is not supported. {}. Remove the flag{or_default}", flag.about));
        }
        Treatment::Refused(_) => {}
        Treatment::NoEffect(_) => drop(options.without_effect.insert(flag.name, flag.about)),
    }
    Ok(())
}
