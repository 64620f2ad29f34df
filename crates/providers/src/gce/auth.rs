//! Access tokens, from the one source that the settings name. A source that fails is never replaced by another.

use std::time::Duration;

use bytes::Bytes;
use ebbtide_core::protocol::CloudError;
use http::header::{AUTHORIZATION, CONTENT_LENGTH};
use http::{HeaderValue, Request, request};
use jiff::{SignedDuration, Timestamp};
use reqsign_core::{Context, ProvideCredential};
use reqsign_google::{FileCredentialProvider, ServiceAccount, ServiceAccountTokenCredentialProvider};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::config::Config;
use crate::shared::{Web, read_secret, signing_context};
use crate::{Answer, Setup, SetupError};

const SCOPE: &str = "https://www.googleapis.com/auth/compute";
/// Federation and impersonation take no narrower one.
const BROAD_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const KEY_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
/// Shorter than the life that the metadata server's cached token has left when it is replaced.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_secs(120);

/// The VM's metadata server.
#[derive(Clone)]
pub struct Metadata {
    web: Web,
    host: String,
}

impl Metadata {
    pub fn new(setup: &Setup, web: &Web) -> Self {
        Self { web: web.clone(), host: setup.env.get("GCE_METADATA_HOST").unwrap_or("metadata.google.internal").into() }
    }

    pub async fn get(&self, path: &str) -> Answer<Bytes> {
        let request = Request::get(format!("http://{}/computeMetadata/v1/{path}", self.host));
        let body = fetch(&self.web, request.header("Metadata-Flavor", "Google"), Bytes::new()).await;
        body.map_err(|error| CloudError::Unknown(format!("the metadata server's {path}: {error}")))
    }

    async fn token(&self) -> Result<Token, String> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: String,
            expires_in: u32,
        }
        let body = self.get("instance/service-accounts/default/token").await.map_err(|error| error.to_string())?;
        let grant: Grant = serde_json::from_slice(&body).map_err(|_| "the metadata server's reply is not a token")?;
        Token::new(&grant.access_token, Timestamp::now() + Duration::from_secs(grant.expires_in.into()))
    }
}

enum Source {
    /// The cloud-config's `token-url`, which trades the VM's token for another.
    Broker {
        url: String,
        body: Bytes,
    },
    /// It is read at each renewal, so a rotated key is picked up.
    File(String),
    Metadata,
}

#[derive(Clone)]
struct Token {
    header: HeaderValue,
    expires: Timestamp,
}

impl Token {
    fn new(secret: &str, expires: Timestamp) -> Result<Self, String> {
        let mut header = HeaderValue::try_from(format!("Bearer {secret}")).map_err(|_| "the token is malformed")?;
        header.set_sensitive(true);
        Ok(Self { header, expires })
    }
}

pub struct Tokens {
    source: Source,
    metadata: Metadata,
    context: Context,
    current: Mutex<Option<Token>>,
}

impl Tokens {
    pub fn new(setup: &Setup, config: &Config, metadata: Metadata) -> Result<Self, SetupError> {
        let source = match (&config.token_url, setup.env.get(KEY_VARIABLE)) {
            (Some(url), _) => Source::Broker { url: url.clone(), body: config.token_body.clone().into() },
            (None, Some(path)) => {
                let text = ebbtide_config::text::read(path).map_err(|error| error.to_string());
                text.and_then(|text| KeyFile::parse(&text))
                    .map_err(|why| SetupError(format!("{KEY_VARIABLE}={path}: {why}")))?;
                Source::File(path.into())
            }
            (None, None) => Source::Metadata,
        };
        Ok(Self { source, context: signing_context(setup, &metadata.web), metadata, current: Mutex::default() })
    }

    /// The value of the `Authorization` header.
    pub async fn header(&self) -> Answer<HeaderValue> {
        let mut current = self.current.lock().await;
        let lasting = |margin| current.clone().filter(|token| Timestamp::now() + margin < token.expires);
        let token = match lasting(RENEWAL_MARGIN) {
            Some(token) => token,
            None => self.renew().await.or_else(|why| {
                lasting(SignedDuration::ZERO).ok_or_else(|| CloudError::Busy(format!("no access token: {why}")))
            })?,
        };
        Ok(current.insert(token).header.clone())
    }

    /// Drops a token that the API has turned down.
    pub async fn forget(&self, header: &HeaderValue) {
        self.current.lock().await.take_if(|token| token.header == header);
    }

    async fn renew(&self) -> Result<Token, String> {
        match &self.source {
            Source::Broker { url, body } => self.trade(url, body).await.map_err(|why| format!("token-url: {why}")),
            Source::File(path) => self.redeem(path).await.map_err(|why| format!("{KEY_VARIABLE}: {why}")),
            Source::Metadata => self.metadata.token().await,
        }
    }

    async fn trade(&self, url: &str, body: &Bytes) -> Result<Token, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Grant {
            access_token: String,
            expire_time: String,
        }
        let request = Request::post(url).header(AUTHORIZATION, self.metadata.token().await?.header);
        let reply = fetch(&self.metadata.web, request.header(CONTENT_LENGTH, body.len()), body.clone()).await?;
        let grant: Grant = serde_json::from_slice(&reply).map_err(|_| "the reply is not a token")?;
        Token::new(&grant.access_token, grant.expire_time.parse().map_err(|_| "the token's expireTime is not a time")?)
    }

    async fn redeem(&self, path: &str) -> Result<Token, String> {
        let text = read_secret(path).await.map_err(|error| format!("{path}: {error}"))?;
        let credential = match KeyFile::parse(&text)? {
            KeyFile::ServiceAccount { account, token_uri } => {
                let signer = ServiceAccountTokenCredentialProvider::new(account).with_scope(SCOPE);
                let signer = signer.with_token_uri(token_uri).map_err(|error| error.to_string())?;
                signer.provide_credential(&self.context).await
            }
            KeyFile::Other => {
                FileCredentialProvider::new(path).with_scope(BROAD_SCOPE).provide_credential(&self.context).await
            }
        };
        let token =
            credential.map_err(|error| error.to_string())?.and_then(|it| it.token).ok_or("it yields no token")?;
        let expires = token.expires_at.and_then(|at| Timestamp::from_second(at.as_second()).ok());
        Token::new(&token.access_token, expires.unwrap_or(Timestamp::MAX))
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum KeyFile {
    ServiceAccount {
        #[serde(flatten)]
        account: ServiceAccount,
        token_uri: String,
    },
    #[serde(rename = "external_account", alias = "impersonated_service_account", alias = "authorized_user")]
    Other,
}

impl KeyFile {
    /// The parser's own message may quote the key.
    fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text).map_err(|_| {
            "it is not a whole JSON key of a service account, external account, impersonated account or user".into()
        })
    }
}

/// The body of a successful reply. No error quotes a body, which may hold a secret.
async fn fetch(web: &Web, request: request::Builder, body: Bytes) -> Result<Bytes, String> {
    let request = request.body(body).map_err(|error| error.to_string())?;
    let response = web.send(request).await.map_err(|error| error.to_string())?;
    if response.status().is_success() { Ok(response.into_body()) } else { Err(response.status().to_string()) }
}
