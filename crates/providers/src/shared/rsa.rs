//! RSA signatures: PKCS#1 v1.5 over SHA-256.

use aws_lc_rs::encoding::{AsDer, PublicKeyX509Der};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};

/// An RSA private key.
pub struct RsaKey(KeyPair);

impl RsaKey {
    /// Reads an unencrypted key in PKCS#1 or PKCS#8 form.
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

    /// The message's signature.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, String> {
        let mut signature = vec![0; self.0.public_modulus_len()];
        let signed = self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature);
        signed.map(|()| signature).map_err(|_| "the request could not be signed".into())
    }
}
