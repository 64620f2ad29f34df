//! The flags as `--help` shows them.

use super::declare::Flag;
use super::value::ValueType;

const INTRODUCTION: &str = "\
Usage: ebbtide [run] --cloud-provider=externalgrpc --cloud-config=FILE [FLAGS]

Write --name=value or --name value; a switch is turned off only by --name=false.
Durations look like 90s or 1h30m. Each flag is shown with its default.
";

const CLOSING: &str = "
Upstream Cluster Autoscaler's other flags are known too. Each is either noted in the log as
having no effect, or refused by name; docs/configuration.md lists them.
";

pub fn help() -> String {
    let topics = super::honoured_topics()
        .map(|topic| format!("\n{}:\n{}", topic.title, topic.flags.iter().map(entry).collect::<String>()));
    format!("{INTRODUCTION}{}{CLOSING}", topics.collect::<String>())
}

fn entry(flag: &Flag) -> String {
    let value = match flag.value_type() {
        ValueType::Repeated => "VALUE (may be repeated)",
        ValueType::List => "VALUE,...",
        _ if flag.default.is_empty() => "VALUE",
        _ => flag.default,
    };
    format!("  --{}={value}\n        {}\n", flag.name, flag.about)
}
