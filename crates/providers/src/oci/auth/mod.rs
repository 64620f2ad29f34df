//! Who the calls are made as, and how that is kept fresh.

mod api_key;
mod instance;
mod signer;
mod workload;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use http::Request;
use serde::Deserialize;

use self::api_key::ApiKey;
use self::instance::InstancePrincipal;
use self::signer::{Key, Signer};
use self::workload::WorkloadIdentity;
use super::config::{CloudConfig, boolean, variable};
use super::endpoints::Endpoints;
use super::region::Region;
use crate::shared::Web;
use crate::{Setup, SetupError, lock};

/// A token is renewed this long before it expires, or halfway through a life too short for that.
const MARGIN: Duration = Duration::from_secs(300);
/// The pause after a renewal that failed while the old token was still good.
const RETRY: Duration = Duration::from_secs(10);
/// How often an API key's files are read again, and the least time between two renewals that a 401 causes.
const RECHECK: Duration = Duration::from_secs(60);

/// What it takes to make a call.
pub(super) struct Pass {
    pub signer: Signer,
    pub region: Region,
    expires: Option<SystemTime>,
}

impl Pass {
    /// A session, from the JSON that carries its token.
    fn for_session(key: Key, reply: &[u8], region: Region) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Grant {
            token: String,
        }
        let Grant { token } = serde_json::from_slice(reply).map_err(|_| "the reply holds no token")?;
        let token = token.strip_prefix("ST$").unwrap_or(&token);
        let expires = expiry(token).ok_or("the token does not say when it expires")?;
        Ok(Self { signer: Signer::new(key, format!("ST${token}")), region, expires: Some(expires) })
    }

    fn time_left(&self) -> Option<Duration> {
        self.expires.map(|at| at.duration_since(SystemTime::now()).unwrap_or_default())
    }

    fn is_expired(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }
}

fn expiry(jwt: &str) -> Option<SystemTime> {
    #[derive(Deserialize)]
    struct Claims {
        exp: u32,
    }
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let Claims { exp } = serde_json::from_slice(&claims).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(exp.into()))
}

enum Source {
    ApiKey(ApiKey),
    Instance(InstancePrincipal),
    Workload(WorkloadIdentity),
}

struct Held {
    pass: Arc<Pass>,
    renew_at: Instant,
    /// OCI has answered it with a 401, so no call goes on with it while another is fetched.
    is_rejected: bool,
}

pub(super) struct Credentials {
    source: Source,
    held: Mutex<Option<Held>>,
    last_rejection: Mutex<Option<Instant>>,
    /// Held during a renewal. It keeps when and why the last one failed.
    renewal: tokio::sync::Mutex<Option<(Instant, String)>>,
}

impl Credentials {
    /// Chooses the source as upstream does. It makes no call.
    pub fn new(setup: &Setup, file: &CloudConfig, endpoints: &Endpoints, web: &Web) -> Result<Self, SetupError> {
        let is_on = |name| variable(&setup.env, name, boolean).map(Option::unwrap_or_default);
        let instance = || InstancePrincipal::new(&setup.env, endpoints, web).map(Source::Instance);
        let source = if is_on("OCI_USE_WORKLOAD_IDENTITY")? {
            Source::Workload(WorkloadIdentity::new(setup)?)
        } else if is_on("OCI_USE_INSTANCE_PRINCIPAL")? || is_on("OKE_USE_INSTANCE_PRINCIPAL")? {
            instance()?
        } else if let Some(key) = ApiKey::find(&setup.env, file)? {
            Source::ApiKey(key)
        } else if file.use_instance_principals {
            // Upstream ignores this key, so it must not displace an API key that upstream would use.
            instance()?
        } else {
            let ways = "set OCI_USE_WORKLOAD_IDENTITY or OCI_USE_INSTANCE_PRINCIPAL to true, \
                or put an API key's settings in ~/.oci/config or the file that OCI_CONFIG_FILE names";
            return Err(SetupError(format!("--cloud-provider=oci has no credentials: {ways}")));
        };
        tracing::info!("using OCI with {}", source.name());
        Ok(Self { source, held: Mutex::default(), last_rejection: Mutex::default(), renewal: Default::default() })
    }

    /// A pass that has not expired. While one caller renews a good one, the others go on with it.
    pub async fn current(&self) -> Result<Arc<Pass>, String> {
        let outgoing = match self.claim() {
            Ok(pass) => return Ok(pass),
            Err(outgoing) => outgoing,
        };
        let asked_at = Instant::now();
        let mut last_failure = self.renewal.lock().await;
        let is_outgoing = |held: &Held| outgoing.as_ref().is_some_and(|pass| Arc::ptr_eq(pass, &held.pass));
        let renewed_meanwhile = |held: &&Held| held.is_good() && !is_outgoing(held);
        if let Some(held) = lock(&self.held).as_ref().filter(renewed_meanwhile) {
            return Ok(held.pass.clone());
        }
        // Each try costs an RSA key, so those who waited for one share its failure.
        if let Some((_, error)) = last_failure.as_ref().filter(|(at, _)| *at > asked_at) {
            return Err(error.clone());
        }
        let fetched = self.source.fetch().await.map_err(|why| format!("{}: {why}", self.source.name()));
        match (fetched, &mut *lock(&self.held)) {
            (Ok(pass), held) => Ok(held.insert(Held::new(pass)).pass.clone()),
            (Err(error), Some(held)) if !held.pass.is_expired() => {
                tracing::warn!(error, "the OCI credentials could not be renewed, so the last ones stay in use");
                (held.renew_at, held.is_rejected) = (Instant::now() + RETRY, false);
                Ok(held.pass.clone())
            }
            (Err(error), _) => Err(last_failure.insert((Instant::now(), error)).1.clone()),
        }
    }

    /// The pass in hand. An error means that this caller must renew it, and carries it if it is still good.
    fn claim(&self) -> Result<Arc<Pass>, Option<Arc<Pass>>> {
        let mut held = lock(&self.held);
        let held = held.as_mut().filter(|held| held.is_good()).ok_or(None)?;
        if Instant::now() < held.renew_at {
            return Ok(held.pass.clone());
        }
        // Set first, since a renewal that hangs is dropped with its call.
        held.renew_at = Instant::now() + RETRY;
        Err(Some(held.pass.clone()))
    }

    /// Notes a 401. Returns whether the next call will carry another pass.
    pub fn doubt(&self, pass: &Arc<Pass>) -> bool {
        let mut held = lock(&self.held);
        let Some(held) = held.as_mut().filter(|held| Arc::ptr_eq(&held.pass, pass)) else { return true };
        let mut last = lock(&self.last_rejection);
        if last.is_none_or(|at| at.elapsed() >= RECHECK) {
            (*last, held.is_rejected) = (Some(Instant::now()), true);
        }
        held.is_rejected
    }
}

impl Held {
    fn new(pass: Pass) -> Self {
        let rest = pass.time_left().map_or(RECHECK, |left| left.saturating_sub(MARGIN).max(left / 2));
        Self { pass: Arc::new(pass), renew_at: Instant::now() + rest, is_rejected: false }
    }

    fn is_good(&self) -> bool {
        !self.is_rejected && !self.pass.is_expired()
    }
}

impl Source {
    fn name(&self) -> &'static str {
        match self {
            Self::ApiKey(_) => "an API key",
            Self::Instance(_) => "the instance principal",
            Self::Workload(_) => "workload identity",
        }
    }

    async fn fetch(&self) -> Result<Pass, String> {
        match self {
            Self::ApiKey(source) => source.read(),
            Self::Instance(source) => source.fetch().await,
            Self::Workload(source) => source.fetch().await,
        }
    }
}

/// The body of a successful reply. No error quotes one, since it may hold a key or a token.
async fn exchange(web: &Web, request: Request<Bytes>) -> Result<Bytes, String> {
    let path = request.uri().path().to_owned();
    let response = web.send(request).await.map_err(|error| error.to_string())?;
    match response.status() {
        status if status.is_success() => Ok(response.into_body()),
        status => Err(format!("{path} answered {status}")),
    }
}
