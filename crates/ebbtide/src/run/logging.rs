//! Logs: one line for each record, on standard error.

use tracing::Level;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::flags::{LogFormat, Options};
use crate::show::Escaped;

/// Starts the log, and notes what on the command line will not do what its author may think.
pub fn start(options: &Options) {
    let level = match options.verbosity {
        ..4 => Level::INFO,
        4 => Level::DEBUG,
        5.. => Level::TRACE,
    };
    // Libraries stay silent: they repeat our errors, and some of them log whole objects.
    let ours = tracing_subscriber::registry().with(Targets::new().with_target("ebbtide", level));
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_ansi(false);
    let lines = lines.log_internal_errors(false);
    match options.log_format {
        LogFormat::Json => ours.with(lines.json().flatten_event(true)).init(),
        LogFormat::Text => {
            let fields = debug_fn(|line, field, value| match field.name() {
                "message" => write!(line, "{}", Escaped(&format!("{value:?}"))),
                name => write!(line, "{name}={}", Escaped(&format!("{value:?}"))),
            });
            ours.with(lines.fmt_fields(fields.delimited(" "))).init();
        }
    }
    for (flag, reason) in &options.without_effect {
        tracing::info!("--{flag} has no effect. {reason}");
    }
    for warning in &options.warnings {
        tracing::warn!("{warning}");
    }
    for word in &options.stray_words {
        tracing::warn!("the argument {word:?} is ignored. A switch takes its value as --name=false, with no space");
    }
}
