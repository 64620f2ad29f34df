//! STS and the Pod Identity agent: they trade a service account's token for keys that expire.

use std::collections::BTreeMap;
use std::time::Duration;

use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::front::error;
use crate::stand_in::{Request, Response, json_response};

/// A user's key, which never expires.
pub const USER_KEY: &str = "AKIAEBBTIDE";

/// The secret that the server expects with a key.
pub fn secret_of(key: &str) -> String {
    format!("secret-of-{key}")
}

fn session_of(key: &str) -> String {
    format!("session-of-{key}")
}

/// What is issued, and for which token.
#[derive(Clone, Debug)]
pub struct Issuer {
    /// The one token that has not expired.
    pub valid_token: String,
    /// How long new keys last.
    pub lifetime: Duration,
    /// When each key that was issued expires.
    pub keys: BTreeMap<String, Timestamp>,
}

impl Issuer {
    pub(super) fn new() -> Self {
        Self { valid_token: String::new(), lifetime: Duration::from_secs(3600), keys: BTreeMap::new() }
    }

    /// Lets every key expire now but the newest.
    pub fn expire_older_keys(&mut self) {
        self.keys.values_mut().rev().skip(1).for_each(|expiry| *expiry = Timestamp::now());
    }

    fn issue(&mut self, token: &str) -> Option<[String; 4]> {
        let (key, expiry) = (format!("ASIA{:08}", self.keys.len()), Timestamp::now() + self.lifetime);
        (token == self.valid_token).then(|| {
            self.keys.insert(key.clone(), expiry);
            [secret_of(&key), session_of(&key), format!("{expiry:.0}"), key]
        })
    }

    pub(super) fn assume_role(&mut self, request: &Request, token: &str) -> Response {
        let Some([secret, session, expiry, key]) = self.issue(token) else {
            return error(request, StatusCode::BAD_REQUEST, "ExpiredTokenException", "Token expired");
        };
        let body = format!(
            "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
             <AccessKeyId>{key}</AccessKeyId><SecretAccessKey>{secret}</SecretAccessKey>\
             <SessionToken>{session}</SessionToken><Expiration>{expiry}</Expiration>\
             </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"
        );
        Response::new(body.into())
    }

    pub(super) fn pod_identity(&mut self, token: &str) -> Response {
        let Some([secret, session, expiry, key]) = self.issue(token) else {
            return json_response(StatusCode::BAD_REQUEST, &json!("ExpiredTokenException: Token expired"));
        };
        let body = json!({"AccessKeyId": key, "SecretAccessKey": secret, "Token": session, "Expiration": expiry});
        json_response(StatusCode::OK, &body)
    }

    /// The code of the error for a request with this key and session token, if they are no good.
    pub(super) fn objection(&self, key: &str, session: &str) -> Option<&'static str> {
        match self.keys.get(key) {
            None if key == USER_KEY => None,
            Some(expiry) if session == session_of(key) => (*expiry <= Timestamp::now()).then_some("ExpiredToken"),
            _ => Some("InvalidClientTokenId"),
        }
    }
}
