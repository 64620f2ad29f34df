//! What reqsign needs of its host: files, HTTP, the environment and cryptography.

use aws_lc_rs::{digest, hmac};
use bytes::Bytes;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Error, FileRead, HttpSend, Result, StaticEnv};

use super::{Web, read_secret};
use crate::Setup;

/// A context that sees only the given environment, and runs no commands.
pub fn signing_context(setup: &Setup, web: &Web) -> Context {
    let set = setup.env.all().iter().filter(|(_, value)| !value.is_empty());
    let envs = set.map(|(name, value)| (name.clone(), value.clone())).collect();
    let env = StaticEnv { home_dir: setup.env.get("HOME").map(Into::into), envs };
    Context::new().with_env(env).with_http_send(web.clone()).with_file_read(Host).with_crypto(Host)
}

impl HttpSend for Web {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        self.send(request).await.map_err(|error| Error::unexpected(error.to_string()))
    }
}

#[derive(Debug)]
struct Host;

impl FileRead for Host {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        read_secret(path).await.map(Vec::from).map_err(|error| Error::config_invalid(format!("{path}: {error}")))
    }
}

impl CryptoProvider for Host {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }

    #[cfg(feature = "rsa")]
    fn rsa_pkcs1v15_sha256_sign(&self, private_key_pem: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let signature = super::RsaKey::from_pem(private_key_pem).and_then(|key| key.sign(message));
        signature.map_err(|why| Error::credential_invalid(format!("the private key: {why}")))
    }
}

fn sized<const N: usize>(hash: impl AsRef<[u8]>) -> Result<[u8; N]> {
    hash.as_ref().try_into().map_err(|_| Error::unexpected("a hash has the wrong length"))
}
