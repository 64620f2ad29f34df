//! The flags of `run` and `reap node`: upstream Cluster Autoscaler's and governor's, in pflag's syntax.

mod changes;
#[cfg(test)]
mod config_tests;
mod declare;
mod help;
mod honoured;
mod inherit;
mod look;
mod moves;
mod options;
mod pass;
#[cfg(test)]
mod pool_tests;
mod pools;
#[cfg(test)]
mod price_tests;
mod providers;
mod reaping;
mod reservations;
#[cfg(test)]
mod scheduling_tests;
mod syntax;
#[cfg(test)]
mod tests;
mod unsupported;
mod value;

use ebbtide_core::settings::Mode;

use self::declare::{Flag, Topic, Treatment};
pub use self::help::help;
pub use self::inherit::{Inheritance, homes, inherit};
pub use self::options::{HealthLimits, LogFormat, Options, control_map_of};
pub use self::pools::follow_variables;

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

/// A command that takes flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Run,
    ReapNode,
    Release,
    Plan,
    Snapshot,
    Doctor,
}

fn honoured_topics() -> impl Iterator<Item = &'static Topic> {
    honoured::TOPICS
        .iter()
        .chain([&pools::TOPIC, &moves::TOPIC, &changes::TOPIC, &reservations::TOPIC])
        .chain(&reaping::TOPICS)
}

/// The name and the description of each flag that the command honours.
pub fn honoured(command: Command) -> impl Iterator<Item = (&'static str, &'static str)> {
    command.flags().filter(|flag| matches!(flag.treatment, Treatment::Honoured(_))).map(|flag| (flag.name, flag.about))
}

impl Command {
    /// As it is typed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::ReapNode => "reap node",
            Self::Release => "release",
            Self::Plan => "plan",
            Self::Snapshot => "snapshot",
            Self::Doctor => "doctor",
        }
    }

    /// Its flags, under their titles.
    fn topics(self) -> Vec<(&'static str, Vec<&'static Flag>)> {
        let whole = |topic: &'static Topic| (topic.title, topic.flags.iter().collect());
        match self {
            Self::Run | Self::Release | Self::Plan | Self::Snapshot | Self::Doctor => {
                self.look_topics().into_iter().chain(honoured_topics()).chain(&unsupported::TOPICS).map(whole).collect()
            }
            Self::ReapNode => {
                [&pass::TOPIC].into_iter().chain(&reaping::TOPICS).map(whole).chain([pass::borrowed()]).collect()
            }
        }
    }

    /// What a command that takes one look has beside the flags of `run`.
    fn look_topics(self) -> Vec<&'static Topic> {
        match self {
            Self::Plan => vec![&look::SOURCE, &look::PLAN],
            Self::Snapshot => vec![&look::SOURCE],
            Self::Doctor => vec![&look::DOCTOR],
            Self::Run | Self::ReapNode | Self::Release => Vec::new(),
        }
    }

    fn is_a_look(self) -> bool {
        matches!(self, Self::Plan | Self::Snapshot | Self::Doctor)
    }

    fn flags(self) -> impl Iterator<Item = &'static Flag> {
        self.topics().into_iter().flat_map(|(_, flags)| flags)
    }

    fn default_of(self, flag: &Flag) -> &'static str {
        if self.is_a_look() && flag.name == "cloud-provider" {
            return "";
        }
        let own = pass::DEFAULTS.iter().find(|(name, _)| self == Self::ReapNode && *name == flag.name);
        own.map_or(flag.default, |(_, default)| default)
    }
}

pub fn parse(command: Command, arguments: &[String]) -> Result<Invocation, UsageError> {
    let Some(line) = syntax::split(command, arguments)? else { return Ok(Invocation::Help) };
    let mut options = Options::default();
    for flag in command.flags().filter(|flag| !command.default_of(flag).is_empty()) {
        if let Treatment::Honoured(slot) = &flag.treatment {
            slot.fill(&mut options, command.default_of(flag)).map_err(|problem| flag.error(&problem))?;
        }
    }
    // The table's order, not the command line's, decides between two flags that set the same thing.
    for flag in command.flags() {
        let given: Vec<&str> = line.values_of(flag).collect();
        let superseded = if flag.value_type().accumulates() { 0 } else { given.len().saturating_sub(1) };
        for text in &given[superseded..] {
            apply(flag, text, &mut options).map_err(|problem| flag.error(&problem))?;
        }
    }
    let has_pools = options.settings.has_node_pools;
    for flag in command.flags().filter(|flag| has_pools && line.values_of(flag).next().is_none()) {
        if let Some((_, default)) = pools::DEFAULTS.iter().find(|(name, _)| *name == flag.name) {
            apply(flag, default, &mut options).map_err(|problem| flag.error(&problem))?;
        }
    }
    for flag in command.flags().filter(|flag| line.values_of(flag).any(|text| !text.is_empty())) {
        let reason = providers::why_unused(flag.name, &options.cloud_provider, has_pools);
        options.without_effect.extend(reason.map(|reason| (flag.name, reason)));
    }
    let is_given = |name| command.flags().any(|flag| flag.name == name && line.values_of(flag).next().is_some());
    if !options.settings.drain.bands.is_empty() && is_given("max-graceful-termination-sec") {
        return Err(UsageError(
            "--drain-priority-config: it sets each band's grace, so remove --max-graceful-termination-sec".into(),
        ));
    }
    options.stray_words = line.stray_words;
    match command {
        Command::Run if options.dry_run => {
            (options.settings.mode, options.connection.is_a_persons) = (Mode::Advisory, true)
        }
        Command::Run => {}
        Command::ReapNode => pass::complete(&mut options),
        Command::Release if options.dry_run => {
            return Err(UsageError(
                "--dry-run: `release` has no dry run; `ebbtide status` shows what is under way".into(),
            ));
        }
        Command::Release => options.settings.mode = Mode::Release,
        Command::Plan | Command::Snapshot | Command::Doctor => {
            look::complete(command, &mut options).map_err(UsageError)?
        }
    }
    moves::warn(&mut options);
    options
        .check()
        .and_then(|()| reaping::check(&mut options))
        .and_then(|()| changes::check(&mut options))
        .map_err(UsageError)?;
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
