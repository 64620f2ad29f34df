//! Keys, sessions and the check of every request's signature.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::{Method, StatusCode};
use rcgen::{Certificate, CertificateParams, CertifiedIssuer, DnType, KeyPair, PKCS_RSA_SHA256};
use serde_json::{Value, json};

use super::routes::{Call, Failure, INVALID, NOT_AUTHENTICATED, NOT_FOUND, Outcome};
use crate::Workdir;
use crate::stand_in::{Response, json_response};

const TENANCY: &str = "ocid1.tenancy.oc1..lab";
const USER: &str = "ocid1.user.oc1..lab";
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(300);

/// RSA keys are slow to make, so all stand-ins of a process share these.
static KEYS: LazyLock<Result<Keys>> = LazyLock::new(Keys::new);

struct Keys {
    /// The user has each in turn. The second is also the instance's.
    rsa: [KeyPair; 2],
    leaf: Certificate,
    intermediate: CertifiedIssuer<'static, KeyPair>,
}

impl Keys {
    fn new() -> Result<Self> {
        let rsa = [KeyPair::generate_for(&PKCS_RSA_SHA256)?, KeyPair::generate_for(&PKCS_RSA_SHA256)?];
        let of_tenancy = |tenancy: &str| {
            let mut params = CertificateParams::default();
            params.distinguished_name.push(DnType::OrganizationalUnitName, format!("opc-tenant:{tenancy}"));
            params
        };
        let intermediate = CertifiedIssuer::self_signed(of_tenancy("ocid1.tenancy.oc1..oracle"), KeyPair::generate()?)?;
        Ok(Self { leaf: of_tenancy(TENANCY).signed_by(&rsa[1], &intermediate)?, rsa, intermediate })
    }
}

struct Session {
    public_key: Vec<u8>,
    expires: SystemTime,
}

pub(super) struct Identity {
    pub token_life: Duration,
    keys: &'static Keys,
    rotations: u8,
    /// By their key ids.
    sessions: BTreeMap<String, Session>,
}

impl Identity {
    pub fn new() -> Result<Self> {
        let keys = KEYS.as_ref().map_err(|error| anyhow!("cannot make keys: {error}"))?;
        Ok(Self { token_life: Duration::from_secs(1200), keys, rotations: 0, sessions: BTreeMap::new() })
    }

    pub fn rotate(&mut self) {
        self.rotations += 1;
        self.sessions.clear();
    }

    pub fn write_files(&self, workdir: &Workdir) -> Result<()> {
        // Oracle's console ends a key's file with this line.
        let key = workdir.write("key.pem", format!("{}OCI_API_KEY\n", self.user_key().serialize_pem()))?;
        let (key, fingerprint) = (key.display(), self.fingerprint());
        let settings = format!("user={USER}\ntenancy={TENANCY}\nfingerprint={fingerprint}\nkey_file={key}\n");
        workdir.write("config", format!("[DEFAULT]\n{settings}pass_phrase=\nregion=us-phoenix-1\n"))?;
        workdir.write("token", self.pod_token()).map(drop)
    }

    fn user_key(&self) -> &KeyPair {
        &self.keys.rsa[usize::from(self.rotations % 2)]
    }

    fn fingerprint(&self) -> String {
        colon_hex(&[self.rotations; 16])
    }

    fn pod_token(&self) -> String {
        jwt(&json!({"sub": "system:serviceaccount:kube-system:ebbtide", "jti": self.rotations, "exp": u32::MAX}))
    }

    pub fn authenticate(&self, call: &Call) -> Result<(), Failure> {
        verify(call, &["date", "(request-target)", "host"], |key_id| {
            if key_id == format!("{TENANCY}/{USER}/{}", self.fingerprint()) {
                return Some(self.user_key().public_key_raw());
            }
            let session = self.sessions.get(key_id).filter(|session| SystemTime::now() < session.expires);
            session.map(|session| session.public_key.as_slice())
        })
    }

    pub fn metadata(&mut self, call: &Call) -> Outcome {
        let text = match call.ids[..] {
            _ if call.header("authorization") != Some("Bearer Oracle") => return Err(NOT_AUTHENTICATED),
            ["instance", "region"] => "phx".into(),
            ["identity", "cert.pem"] => self.keys.leaf.pem(),
            ["identity", "key.pem"] => self.keys.rsa[1].serialize_pem(),
            ["identity", "intermediate.pem"] => self.keys.intermediate.pem(),
            _ => return Err(NOT_FOUND),
        };
        Ok(Response::new(text.into()))
    }

    pub fn federate(&mut self, call: &Call) -> Outcome {
        let Keys { rsa: [_, key], leaf, intermediate } = self.keys;
        let fingerprint = colon_hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, leaf.der()).as_ref());
        let is_leaf = |key_id: &str| key_id.eq_ignore_ascii_case(&format!("{TENANCY}/fed-x509/{fingerprint}"));
        verify(call, &["date", "(request-target)"], |key_id| is_leaf(key_id).then(|| key.public_key_raw()))?;
        let body = call.body()?;
        let chain = json!([BASE64_STANDARD.encode(intermediate.der())]);
        if body["certificate"] != BASE64_STANDARD.encode(leaf.der()) || body["intermediateCertificates"] != chain {
            return Err(NOT_AUTHENTICATED);
        }
        let token = self.open_session(body["publicKey"].as_str().ok_or(INVALID)?)?;
        Ok(json_response(StatusCode::OK, &json!({"token": token})))
    }

    /// Oracle's Go SDK sends the key as PEM, and its Python SDK as bare base64.
    pub fn exchange_pod_token(&mut self, call: &Call) -> Outcome {
        if call.header("authorization") != Some(&format!("Bearer {}", self.pod_token())) {
            return Err(NOT_AUTHENTICATED);
        }
        let body = call.body()?;
        let lines = body["podKey"].as_str().ok_or(INVALID)?.lines().filter(|line| !line.starts_with("-----"));
        let grant = json!({"token": format!("ST${}", self.open_session(&lines.collect::<String>())?)});
        Ok(json_response(StatusCode::OK, &BASE64_STANDARD.encode(grant.to_string()).into()))
    }

    fn open_session(&mut self, public_key: &str) -> Result<String, Failure> {
        let public_key = BASE64_STANDARD.decode(public_key).map_err(|_| INVALID)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let expires = now + self.token_life.as_secs();
        let token =
            jwt(&json!({"jti": format!("{}-{}", self.rotations, self.sessions.len()), "iat": now, "exp": expires}));
        let expires = SystemTime::UNIX_EPOCH + Duration::from_secs(expires);
        self.sessions.insert(format!("ST${token}"), Session { public_key, expires });
        Ok(token)
    }
}

/// Only its issuer checks a token's signature, and here the issuer remembers its tokens.
fn jwt(claims: &Value) -> String {
    let parts = [json!({"alg": "RS256"}).to_string(), claims.to_string(), "unsigned".into()];
    parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}

fn colon_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
}

/// Requires a signature by a known key over exactly these headers, and those of the body if there is one.
fn verify<'k>(call: &Call, generic: &[&str], key: impl Fn(&str) -> Option<&'k [u8]>) -> Result<(), Failure> {
    let request = call.request;
    let check = || {
        let fields = call.header("authorization")?.strip_prefix("Signature ")?.split(',');
        let fields = fields.filter_map(|field| field.split_once('=')).map(|(name, it)| (name, it.trim_matches('"')));
        let fields: BTreeMap<_, _> = fields.collect();
        let names: Vec<&str> = fields.get("headers")?.split(' ').collect();
        let has_body = [Method::POST, Method::PUT].contains(request.method());
        let of_body = ["content-length", "content-type", "x-content-sha256"].iter().filter(|_| has_body);
        let required: Vec<_> = generic.iter().chain(of_body).collect();

        let date = httpdate::parse_http_date(call.header("date")?).ok()?;
        let body_hash = BASE64_STANDARD.encode(digest(&SHA256, request.body()));
        let is_sound = (*fields.get("version")?, *fields.get("algorithm")?) == ("1", "rsa-sha256")
            && names.len() == required.len()
            && required.iter().all(|name| names.contains(name))
            && date.elapsed().unwrap_or_else(|ahead| ahead.duration()) <= MAX_CLOCK_SKEW
            && (!has_body || call.header("x-content-sha256") == Some(&body_hash));

        let target = format!("{} {}", request.method().as_str().to_lowercase(), request.uri().path_and_query()?);
        let value = |name| if name == "(request-target)" { Some(target.as_str()) } else { call.header(name) };
        let lines = names.iter().map(|name| Some(format!("{name}: {}", value(name)?))).collect::<Option<Vec<_>>>()?;
        let signature = BASE64_STANDARD.decode(fields.get("signature")?).ok()?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key(fields.get("keyId")?)?);
        key.verify(lines.join("\n").as_bytes(), &signature).ok().filter(|()| is_sound)
    };
    check().ok_or(NOT_AUTHENTICATED)
}
