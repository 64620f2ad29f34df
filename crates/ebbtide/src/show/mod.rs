//! How commands answer: text for people, or JSON for programs.

mod page;
pub mod units;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;
use serde::Serialize;

pub use self::page::{Cell, Escaped, Page, Tone};

/// The version of all JSON output.
const JSON_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It is done, or all is well.
    Fine = 0,
    /// The answer is no, or something needs a person.
    Attention = 1,
    /// The input was bad, or the cluster could not be reached.
    Failed = 2,
    /// No leader answered, or the wait ran out, so the outcome is not known.
    Unknown = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// The value with the version of its shape.
pub fn versioned<T: Serialize>(value: &T) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        value: &'a T,
    }
    Versioned { version: JSON_VERSION, value }
}

impl Output {
    /// Prints the value, or the page that `draw` makes. Colour goes only to a terminal, and `NO_COLOR` turns it off.
    pub fn print(self, value: &impl Serialize, draw: impl FnOnce(&mut Page)) -> io::Result<()> {
        let written = match self {
            Self::Json => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&versioned(value))?),
            Self::Text => {
                let mut page = Page::default();
                draw(&mut page);
                write!(anstream::stdout(), "{page}")
            }
        };
        match written {
            // Whoever reads has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }
}

/// The exit status of a command that has ended, well or not.
pub fn end(outcome: anyhow::Result<Exit>) -> ExitCode {
    outcome.map_or_else(|error| fail(&error), Into::into)
}

/// Says on standard error why a command could not do its work.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    format!("error: {error:#}").lines().for_each(|line| eprintln!("{}", Escaped(line)));
    Exit::Failed.into()
}

/// What a long wait is waiting for, on standard error: a spinner on a terminal, and else a line at each change.
pub struct Waiting {
    spinner: ProgressBar,
    last: String,
}

impl Waiting {
    pub fn new() -> Self {
        let spinner = ProgressBar::new_spinner();
        spinner.enable_steady_tick(Duration::from_millis(150));
        Self { spinner, last: String::new() }
    }

    pub fn on(&mut self, what: &str) {
        if self.spinner.is_hidden() && self.last != what {
            eprintln!("{}", Escaped(what));
        }
        self.spinner.set_message(Escaped(what).to_string());
        what.clone_into(&mut self.last);
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
