//! A client that is built again from its files when the server no longer takes it.
//!
//! That one rule covers every rotation: of a token, a client certificate, the cluster's authority or a whole kubeconfig,
//! and the expiry of what a credential plugin gave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, Response, StatusCode};
use kube::client::Body;
use tokio::time::Instant;

use crate::connect::{self, ConnectError, Connection};
use crate::lock;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A reload may run a credential plugin, which an outage should not keep busy.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) struct Link {
    connection: Connection,
    /// The flag or variable that gives the kubeconfig.
    setting: String,
    /// As read at the start.
    config: kube::Config,
    state: Mutex<State>,
}

struct State {
    client: kube::Client,
    reloaded_at: Option<Instant>,
    /// The shortest time from that reload to the next.
    pause: Duration,
}

impl Link {
    pub async fn open(connection: &Connection, setting: &str) -> Result<Arc<Self>, ConnectError> {
        Self::with(connection, setting, connection.config(setting).await?)
    }

    /// One that shares no connection with this one.
    pub fn twin(&self) -> Result<Arc<Self>, ConnectError> {
        Self::with(&self.connection, &self.setting, self.config.clone())
    }

    fn with(connection: &Connection, setting: &str, config: kube::Config) -> Result<Arc<Self>, ConnectError> {
        let state = State { client: connect::client(config.clone(), setting)?, reloaded_at: None, pause: FIRST_PAUSE };
        Ok(Arc::new(Self { connection: connection.clone(), setting: setting.into(), config, state: state.into() }))
    }

    pub fn client(&self) -> kube::Client {
        lock(&self.state).client.clone()
    }

    /// Sends a request once. A reload serves only the requests that follow.
    pub async fn send(self: &Arc<Self>, request: Request<Body>) -> kube::Result<Response<Body>> {
        let result = self.client().send(request).await;
        if result.as_ref().is_ok_and(|response| response.status() != StatusCode::UNAUTHORIZED) {
            lock(&self.state).pause = FIRST_PAUSE;
        } else if self.takes_turn_to_reload() {
            let link = self.clone();
            tokio::spawn(async move { link.renew().await });
        }
        result
    }

    /// Gives later requests the present credentials, and new connections.
    pub async fn renew(&self) {
        match self.reload().await {
            Ok(client) => lock(&self.state).client = client,
            Err(error) => tracing::warn!(%error, "cannot read the credentials again; keeping the old ones"),
        }
    }

    fn takes_turn_to_reload(&self) -> bool {
        let mut state = lock(&self.state);
        let is_due = state.reloaded_at.is_none_or(|at| at.elapsed() >= state.pause);
        if is_due {
            (state.reloaded_at, state.pause) = (Some(Instant::now()), LONGEST_PAUSE.min(state.pause * 2));
        }
        is_due
    }

    async fn reload(&self) -> Result<kube::Client, ConnectError> {
        let (config, setting) = (self.connection.config(&self.setting).await?, self.setting.clone());
        // A person's kubeconfig changes with each `kubectl config use-context`, and we must stay with our cluster.
        if config.cluster_url != self.config.cluster_url {
            return Err(ConnectError(format!("{setting} now names another server: restart to go there")));
        }
        let built = tokio::task::spawn_blocking(move || connect::client(config, &setting)).await;
        built.map_err(|error| ConnectError(error.to_string()))?
    }
}
