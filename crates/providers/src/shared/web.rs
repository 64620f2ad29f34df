//! An HTTP client that sends each request once: no retries, and no redirects.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use ebbtide_core::protocol::CloudError;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy};

use crate::{Answer, Setup, SetupError};

/// The longest that a request, or a write with the reads that it needs, may take.
pub const CALL_DEADLINE: Duration = Duration::from_secs(10);
/// Shorter than the call's, so that a host that cannot be reached is known not to have been told.
const CONNECT_DEADLINE: Duration = Duration::from_secs(4);
/// Shorter than servers keep a connection, so that a write is seldom sent down one that is closing.
const IDLE_CONNECTION: Duration = Duration::from_secs(4);
const MAX_REPLY_BYTES: usize = 64 << 20;

/// Clones share their connections.
#[derive(Clone, Debug)]
pub struct Web(Client);

impl Web {
    /// A client that obeys `HTTPS_PROXY` and `NO_PROXY`. Plain HTTP is for metadata servers, and is never proxied.
    pub fn new(setup: &Setup) -> Result<Self, SetupError> {
        Self::proxied(setup, builder(setup))
    }

    /// As [`Self::new`]. If the variable names a PEM file, its certificates are trusted in place of the system's.
    pub fn trusting(setup: &Setup, variable: &str) -> Result<Self, SetupError> {
        let Some(path) = setup.env.get(variable) else { return Self::new(setup) };
        let bad = |problem: String| SetupError(format!("{variable}={path}: {problem}"));
        let text = ebbtide_config::text::read(path).map_err(|error| bad(error.to_string()))?;
        let authorities = certificates(text.as_bytes()).map_err(|error| bad(error.0))?;
        Self::proxied(setup, builder(setup).tls_certs_only(authorities))
    }

    fn proxied(setup: &Setup, mut builder: ClientBuilder) -> Result<Self, SetupError> {
        let variable = |name: &str| setup.env.get(name).or_else(|| setup.env.get(&name.to_lowercase()));
        if let Some(url) = variable("HTTPS_PROXY") {
            // The address may hold a password, so the error does not quote it.
            let proxy = Proxy::https(url).map_err(|_| SetupError("HTTPS_PROXY is not a URL".into()))?;
            // Go takes a star before a domain.
            let exceptions = variable("NO_PROXY").and_then(|list| NoProxy::from_string(&list.replace("*.", ".")));
            builder = builder.proxy(proxy.no_proxy(exceptions));
        }
        builder.build().map(Self).map_err(unusable)
    }

    /// A client for a server inside the cluster. It trusts only these PEM certificates, and uses no proxy.
    pub fn in_cluster(setup: &Setup, authorities: &[u8]) -> Result<Self, SetupError> {
        builder(setup).tls_certs_only(certificates(authorities)?).build().map(Self).map_err(unusable)
    }

    /// Any status is an answer. The error is [`CloudError::Busy`] only if nothing was sent.
    pub async fn send(&self, request: http::Request<Bytes>) -> Answer<http::Response<Bytes>> {
        let host = request.uri().authority().map(|authority| authority.host().to_owned()).unwrap_or_default();
        // A URL may hold a token, so no error quotes one.
        let failed = |error: reqwest::Error| {
            let was_sent = !error.is_connect() && !error.is_builder();
            let text = format!("{host}: {}", causes(&error.without_url()));
            if was_sent { CloudError::Unknown(text) } else { CloudError::Busy(text) }
        };
        let response = self.0.execute(request.try_into().map_err(failed)?).await.map_err(failed)?;
        let (head, body) = http::Response::from(response).into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        let body = body.map_err(|error| match error.is::<LengthLimitError>() {
            true => CloudError::Unknown(format!("{host}: the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20)),
            false => CloudError::Unknown(format!("{host}: the reply was cut off: {error}")),
        })?;
        Ok(http::Response::from_parts(head, body.to_bytes()))
    }
}

fn builder(setup: &Setup) -> ClientBuilder {
    Client::builder()
        .user_agent(format!("{} ebbtide/{}", setup.user_agent, env!("CARGO_PKG_VERSION")).trim())
        .retry(reqwest::retry::never())
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_DEADLINE)
        .timeout(CALL_DEADLINE)
        .pool_idle_timeout(IDLE_CONNECTION)
        .no_proxy()
}

fn certificates(pem: &[u8]) -> Result<Vec<Certificate>, SetupError> {
    let certificates = Certificate::from_pem_bundle(pem).map_err(unusable)?;
    if certificates.is_empty() { Err(SetupError("it holds no certificate".into())) } else { Ok(certificates) }
}

fn unusable(error: reqwest::Error) -> SetupError {
    SetupError(format!("cannot set up HTTPS: {}", causes(&error)))
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain: Vec<_> =
        std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    chain.join(": ")
}
