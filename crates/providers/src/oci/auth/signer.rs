//! Oracle's request signatures: RSA PKCS#1 v1.5 over chosen headers.

use std::time::SystemTime;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, Request};

pub(super) use crate::shared::RsaKey as Key;

const TARGET: &str = "(request-target)";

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
        let signature = self.key.sign(lines.join("\n").as_bytes())?;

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
