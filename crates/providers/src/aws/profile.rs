//! Credentials from a profile of the shared files. reqsign's own chain hides why a process or an instance's role failed.

use std::process::Stdio;

use reqsign_aws_v4::{Credential, DefaultCredentialProvider, ProcessCredentialProvider, SharedConfig};
use reqsign_core::{CommandExecute, CommandOutput, Context, Error, ProvideCredential, Result};
use tokio::process::Command;

use crate::Env;

/// The selected profile's credentials. Only if it has none is the other source asked.
#[derive(Debug)]
pub struct ProfileOr<P>(pub Option<P>);

impl<P: ProvideCredential<Credential = Credential>> ProvideCredential for ProfileOr<P> {
    type Credential = Credential;

    async fn provide_credential(&self, context: &Context) -> Result<Option<Credential>> {
        let profile = SharedConfig::new().load(context).await?;
        let stored = DefaultCredentialProvider::builder().no_process().no_ecs().no_imds().build();
        if let Some(credential) = stored.provide_credential(context).await? {
            return Ok(Some(credential));
        }
        let found = match (profile.get("credential_process"), &self.0) {
            (Some(command), _) => {
                ProcessCredentialProvider::new().with_command(command).provide_credential(context).await?
            }
            (None, Some(other)) => other.provide_credential(context).await?,
            (None, None) => None,
        };
        // The instance's role gives nothing, and no error, only when it is turned off.
        let role = if self.0.is_some() { ", and AWS_EC2_METADATA_DISABLED is set" } else { "" };
        found.map(Some).ok_or_else(|| Error::config_invalid(format!("profile {} has none{role}", profile.name())))
    }
}

/// Runs a profile's `credential_process` in this environment. It is killed when its caller gives up.
#[derive(Debug)]
pub struct Commands(pub Env);

impl CommandExecute for Commands {
    async fn command_execute<'a>(&'a self, program: &'a str, arguments: &'a [&'a str]) -> Result<CommandOutput> {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(self.0.all()).stdin(Stdio::null()).kill_on_drop(true);
        let cannot_run = |error| Error::config_invalid(format!("credential_process cannot run {program}: {error}"));
        let output = command.output().await.map_err(cannot_run)?;
        Ok(CommandOutput { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr: output.stderr })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct NoRole;

    impl ProvideCredential for NoRole {
        type Credential = Credential;

        async fn provide_credential(&self, _: &Context) -> Result<Option<Credential>> {
            Err(Error::config_invalid("no role is attached"))
        }
    }

    #[tokio::test]
    async fn the_failure_of_the_last_source_is_passed_on() {
        let error = ProfileOr(Some(NoRole)).provide_credential(&Context::new()).await.unwrap_err();
        assert_eq!(error.to_string(), "no role is attached");
    }
}
