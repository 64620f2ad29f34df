//! Finding the API server and its credentials.

use std::error::Error;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::proxy::{ProxyRules, client_through};

const LARGEST_FILE_MIB: u64 = 16;

/// Where the API server is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Connection {
    /// A kubeconfig file. Without one, the pod's service account is used.
    pub kubeconfig: Option<PathBuf>,
    /// A context of it, in place of its current one.
    pub context: Option<String>,
    /// With no file given, `KUBECONFIG` and then `~/.kube/config` come before the pod's service account, as for kubectl.
    pub is_a_persons: bool,
    /// A URL that replaces the configured server's.
    pub server: Option<String>,
}

/// Settings from which no client can be built. A server that is merely down is not among them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConnectError(pub(crate) String);

impl Connection {
    pub(crate) async fn config(&self, setting: &str) -> Result<Config, ConnectError> {
        let in_cluster = || {
            let missing = if self.is_a_persons { "no kubeconfig, and no" } else { "no" };
            Config::incluster().map_err(|error| {
                ConnectError(format!("{missing} in-cluster credentials ({error}): outside a pod, pass {setting}=FILE"))
            })
        };
        let (path, file) = match &self.kubeconfig {
            Some(path) if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE_MIB << 20) => {
                let path = path.display();
                return Err(ConnectError(format!("{setting} {path}: the file is larger than {LARGEST_FILE_MIB} MiB")));
            }
            Some(path) => (path.as_path(), Some(Kubeconfig::read_from(path))),
            None => {
                (Path::new("(the default)"), self.is_a_persons.then(Kubeconfig::read).filter(|file| !is_absent(file)))
            }
        };
        let mut config = match (file, &self.context) {
            (Some(file), _) => self.read(file).await.map_err(|error| ConnectError(explain(setting, path, &error)))?,
            (None, Some(_)) => return Err(ConnectError(format!("--context needs a kubeconfig: pass {setting}=FILE"))),
            (None, None) => in_cluster()?,
        };
        if let Some(server) = &self.server {
            let url = server.parse::<http::Uri>().ok().filter(|url| url.scheme().is_some());
            config.cluster_url = url.ok_or_else(|| {
                ConnectError(format!("--kubernetes: {server:?} is not a URL: write https://HOST:PORT"))
            })?;
        }
        // As in client-go, a file outranks an inline token and is trimmed. kube re-reads one that needs no trimming.
        let user = &mut config.auth_info;
        if let Some(text) = user.token_file.as_ref().and_then(|path| std::fs::read_to_string(path).ok()) {
            user.token = (text.trim() != text).then(|| text.trim().into());
        }
        // The engine decides what is sent again, and each call brings its own deadline.
        config.default_retry = false;
        config.read_timeout = None;
        // Compressing a large list takes the server longer than sending it across a cluster's network.
        config.disable_compression = true;
        let agent = http::HeaderValue::from_static(concat!("ebbtide/", env!("CARGO_PKG_VERSION")));
        config.headers.push((http::header::USER_AGENT, agent));
        Ok(config)
    }

    async fn read(&self, file: Result<Kubeconfig, KubeconfigError>) -> Result<Config, KubeconfigError> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(file?, &options).await
    }
}

/// Runs the kubeconfig's credential plugin, if it has one, and waits for it.
pub(crate) fn client(mut config: Config, setting: &str) -> Result<kube::Client, ConnectError> {
    // This fails only when a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let proxy = ProxyRules::of_process().choose(&config).map_err(ConnectError)?;
    config.proxy_url = None;
    let client = match proxy {
        Some(proxy) => client_through(&proxy, &config),
        None => kube::Client::try_from(config),
    };
    client.map_err(|error| {
        ConnectError(format!("cannot build a client for the API server: {}: check {setting}", without_secrets(&error)))
    })
}

/// kube's account of a credential plugin that failed quotes what it printed, which may hold a token.
pub(crate) fn without_secrets(error: &kube::Error) -> String {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref()) {
        Some(AuthError::AuthExecRun { cmd, out }) => {
            let complaint = String::from_utf8_lossy(&out.stderr);
            format!("the credential plugin {cmd} failed ({}) {}", out.status, complaint.trim()).trim_end().into()
        }
        Some(AuthError::AuthExecParse(_)) => "the credential plugin printed no valid ExecCredential".into(),
        _ => chain(error),
    }
}

/// An error with its causes, leaving out those that it already quotes.
pub(crate) fn chain(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

fn is_absent(file: &Result<Kubeconfig, KubeconfigError>) -> bool {
    match file {
        Err(KubeconfigError::ReadConfig(error, _)) => error.kind() == std::io::ErrorKind::NotFound,
        other => matches!(other, Err(KubeconfigError::FindPath)),
    }
}

fn explain(setting: &str, path: &Path, error: &KubeconfigError) -> String {
    let cause = match error {
        // The parser's own message quotes the lines around the fault, which may hold a token.
        KubeconfigError::Parse(error) => {
            format!("line {} is not valid in a kubeconfig", error.location().map_or(1, |at| at.line()))
        }
        KubeconfigError::ParseProxyUrl(_) => "its proxy-url, or else HTTPS_PROXY, is not a URL".into(),
        other => chain(other),
    };
    format!("{setting} {}: {cause}: give a file that `kubectl --kubeconfig` accepts", path.display())
}
