//! Oracle's request signatures: RSA PKCS#1 v1.5 over chosen headers.

use std::time::SystemTime;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::encoding::{AsDer, PublicKeyX509Der};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, Request};

const TARGET: &str = "(request-target)";

/// An RSA private key.
pub(super) struct Key(KeyPair);

impl Key {
    pub fn from_pem(text: &[u8]) -> Result<Self, String> {
        // The parser's own errors may quote the file.
        let block = pem::parse(text).map_err(|_| "it is not in PEM form")?;
        let is_encrypted = block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some();
        let key = match block.tag() {
            _ if is_encrypted => return Err("it has a pass phrase: decrypt it with `openssl pkey`".into()),
            "RSA PRIVATE KEY" => KeyPair::from_der(block.contents()),
            "PRIVATE KEY" => KeyPair::from_pkcs8(block.contents()),
            _ => return Err("it is not a private key".into()),
        };
        key.map(Self).map_err(|error| format!("it is not an RSA key of 2048 to 8192 bits ({error})"))
    }

    /// A key for one session, and its public half as DER.
    pub async fn generate() -> Result<(Self, Vec<u8>), String> {
        let key = tokio::task::spawn_blocking(|| {
            let key = KeyPair::generate(KeySize::Rsa2048).ok()?;
            let public: PublicKeyX509Der = key.public_key().as_der().ok()?;
            Some((Self(key), public.as_ref().to_vec()))
        });
        key.await.ok().flatten().ok_or("no RSA key could be generated".into())
    }
}

/// A key, and the id that OCI knows it by. A session's id is its token, so neither is ever printed.
pub(in crate::oci) struct Signer {
    key: Key,
    key_id: String,
    signs_host: bool,
}

impl Signer {
    pub(super) fn new(key: Key, key_id: String) -> Self {
        Self { key, key_id, signs_host: true }
    }

    /// The federation service takes signatures that leave the host out.
    pub(super) fn without_host(self) -> Self {
        Self { signs_host: false, ..self }
    }

    /// Adds the signature, and every header that it covers.
    pub fn sign(&self, request: &mut Request<Bytes>) -> Result<(), String> {
        let covered = self.covered(request);
        let lines: Vec<_> = covered.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let mut signature = vec![0; self.key.0.public_modulus_len()];
        (self.key.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), lines.join("\n").as_bytes(), &mut signature))
            .map_err(|_| "the request could not be signed")?;

        let names: Vec<_> = covered.iter().map(|(name, _)| *name).collect();
        let authorization = format!(
            r#"Signature version="1",headers="{}",keyId="{}",algorithm="rsa-sha256",signature="{}""#,
            names.join(" "),
            self.key_id,
            BASE64_STANDARD.encode(signature)
        );
        let added = covered.into_iter().filter(|(name, _)| *name != TARGET);
        for (name, value) in added.chain([(AUTHORIZATION.as_str(), authorization)]) {
            let mut value = HeaderValue::try_from(value).map_err(|_| format!("the header {name} is not plain text"))?;
            value.set_sensitive(name == AUTHORIZATION);
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }

    fn covered(&self, request: &Request<Bytes>) -> Vec<(&'static str, String)> {
        let (method, uri, body) = (request.method(), request.uri(), request.body());
        let path = uri.path_and_query().map_or("/", |path| path.as_str());
        let mut covered = vec![
            ("date", httpdate::fmt_http_date(SystemTime::now())),
            (TARGET, format!("{} {path}", method.as_str().to_lowercase())),
        ];
        covered.extend(uri.authority().filter(|_| self.signs_host).map(|host| ("host", host.to_string())));
        if [Method::POST, Method::PUT].contains(method) {
            covered.extend([
                ("content-length", body.len().to_string()),
                ("content-type", "application/json".into()),
                ("x-content-sha256", BASE64_STANDARD.encode(digest(&SHA256, body))),
            ]);
        }
        covered
    }
}
