//! Someone at a shell, who runs the commands as `kubectl ebbtide`.

use std::path::PathBuf;

use anyhow::Result;
use ebbtide_lab::{Autoscaler, Lab, User};
use serde_json::Value;

use crate::EBBTIDE;

#[derive(Clone)]
pub struct Person {
    kubeconfig: PathBuf,
    pub flags: Vec<String>,
}

/// What a command has printed, and how it ended.
pub struct Answer {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Person {
    pub fn new<C>(lab: &Lab<C>, user: User) -> Self {
        Self { kubeconfig: lab.plane.kubeconfig(user), flags: Vec::new() }
    }

    /// With `--server`.
    pub fn asking(mut self, ebbtide: &Autoscaler) -> Self {
        self.flags.push(format!("--server=http://{}", ebbtide.inspect_address()));
        self
    }

    pub async fn runs(&self, words: &[&str]) -> Result<Answer> {
        let mut command = tokio::process::Command::new(EBBTIDE);
        command.arg0("kubectl-ebbtide").env_clear().env("KUBECONFIG", &self.kubeconfig).env("USER", "oncall");
        let output = command.args(words).args(&self.flags).kill_on_drop(true).output().await?;
        let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        println!("$ ebbtide {}\n{stdout}{stderr}", words.join(" "));
        assert!(!stdout.contains('\u{1b}') && !stderr.contains('\u{1b}'), "a pipe gets no escape codes");
        Ok(Answer { status: output.status.code(), stdout, stderr })
    }
}

impl Answer {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.has(words), "{words:?} is not in:\n{}{}", self.stdout, self.stderr);
        self
    }

    pub fn has(&self, words: &str) -> bool {
        self.stdout.contains(words) || self.stderr.contains(words)
    }

    pub fn json(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.stdout)?)
    }
}
