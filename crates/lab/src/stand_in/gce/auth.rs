//! The metadata server, the OAuth endpoint, a federation endpoint and a token broker.

use std::collections::BTreeSet;

use anyhow::Result;
use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::StatusCode;
use http::header::{AUTHORIZATION, HOST};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use rcgen::{KeyPair, PKCS_RSA_SHA256};
use serde_json::{Value, json};

use super::PROJECT;
use super::route::{INVALID, NOT_FOUND, Problem};
use crate::stand_in::{Request, Response, json_response};

const ACCOUNT: &str = "autoscaler@lab-project.iam.gserviceaccount.com";

pub struct Issuer {
    pub token_seconds: u32,
    pub valid: BTreeSet<String>,
    issued: u32,
    public_key: Vec<u8>,
}

impl Default for Issuer {
    fn default() -> Self {
        Self { token_seconds: 3599, valid: BTreeSet::new(), issued: 0, public_key: Vec::new() }
    }
}

impl Issuer {
    pub fn admit(&self, request: &Request) -> Result<(), Problem> {
        let token = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        token
            .filter(|token| self.valid.contains(*token))
            .map(drop)
            .ok_or(Problem(StatusCode::UNAUTHORIZED, "authError"))
    }

    pub fn new_key(&mut self, url: &str) -> Result<Value> {
        let key = KeyPair::generate_for(&PKCS_RSA_SHA256)?;
        self.public_key = key.public_key_raw().into();
        Ok(json!({
            "type": "service_account",
            "project_id": PROJECT,
            "client_email": ACCOUNT,
            "private_key": key.serialize_pem(),
            "token_uri": format!("{url}/token"),
        }))
    }

    /// Each token begins with the name of the endpoint that issued it.
    pub fn answer(&mut self, request: &Request) -> Result<Response, Problem> {
        let is_flavoured = request.headers().get("Metadata-Flavor").is_some_and(|value| value == "Google");
        let field = |name: &str| form_urlencoded::parse(request.body()).find(|(key, _)| key == name).map(|(_, it)| it);
        let grant = match (request.method().as_str(), request.uri().path()) {
            ("GET", _) if !is_flavoured => return Err(NOT_FOUND),
            ("GET", "/computeMetadata/v1/project/project-id") => return Ok(Response::new(PROJECT.into())),
            ("GET", "/computeMetadata/v1/instance/zone") => {
                return Ok(Response::new("projects/42/zones/zone-a".into()));
            }
            ("GET", "/computeMetadata/v1/instance/service-accounts/default/token") => self.grant("metadata"),
            ("POST", "/token") => {
                field("assertion").and_then(|jwt| self.verify(&jwt, request)).ok_or(INVALID)?;
                self.grant("oauth")
            }
            ("POST", "/federation") => {
                field("subject_token").filter(|token| !token.is_empty()).ok_or(INVALID)?;
                self.grant("federation")
            }
            ("POST", "/broker") => {
                self.admit(request)?;
                let expires = Timestamp::now() + SignedDuration::from_secs(self.token_seconds.into());
                json!({"accessToken": self.grant("broker")["access_token"], "expireTime": expires.to_string()})
            }
            _ => return Err(NOT_FOUND),
        };
        Ok(json_response(StatusCode::OK, &grant))
    }

    fn grant(&mut self, source: &str) -> Value {
        self.issued += 1;
        let token = format!("{source}-secret-{}", self.issued);
        self.valid.insert(token.clone());
        json!({"access_token": token, "expires_in": self.token_seconds, "token_type": "Bearer"})
    }

    fn verify(&self, jwt: &str, request: &Request) -> Option<()> {
        let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let (signed, signature) = jwt.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public_key);
        key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
        let claims: Value = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
        let audience = format!("http://{}/token", request.headers().get(HOST)?.to_str().ok()?);
        let is_for_compute = claims["scope"] == "https://www.googleapis.com/auth/compute";
        (claims["iss"] == ACCOUNT && claims["aud"] == audience && is_for_compute).then_some(())
    }
}
