//! The instance principal: the machine's certificate, traded for a session token.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Request;
use http::header::AUTHORIZATION;
use serde_json::json;
use yasna::BERReader;

use super::signer::{Key, Signer};
use super::{Pass, exchange};
use crate::oci::endpoints::{Endpoints, base_url};
use crate::oci::ocid::Ocid;
use crate::oci::region::Region;
use crate::shared::Web;
use crate::{Env, SetupError};

const METADATA: &str = "http://169.254.169.254/opc/v2";

pub(super) struct InstancePrincipal {
    web: Web,
    metadata: String,
    endpoints: Endpoints,
}

impl InstancePrincipal {
    pub fn new(env: &Env, endpoints: &Endpoints, web: &Web) -> Result<Self, SetupError> {
        let metadata = base_url(env, "OCI_METADATA_BASE_URL")?.unwrap_or(METADATA.into());
        Ok(Self { web: web.clone(), metadata, endpoints: endpoints.clone() })
    }

    /// The certificates rotate, so each session reads them afresh.
    pub async fn fetch(&self) -> Result<Pass, String> {
        let (region, leaf, leaf_key, intermediates, (key, public_key)) = tokio::try_join!(
            self.metadata("/instance/region"),
            self.metadata("/identity/cert.pem"),
            self.metadata("/identity/key.pem"),
            self.metadata("/identity/intermediate.pem"),
            Key::generate(),
        )?;
        let region = Region::parse(&String::from_utf8_lossy(&region))?;
        let leaf = pem::parse(leaf).map_err(|_| "its certificate is not in PEM form")?.into_contents();
        let leaf_key = Key::from_pem(&leaf_key).map_err(|why| format!("its key: {why}"))?;
        let intermediates = pem::parse_many(intermediates).map_err(|_| "its chain is not in PEM form")?;
        let tenancy = tenancy(&leaf).ok_or("its certificate names no tenancy")?;

        let intermediates: Vec<_> = intermediates.iter().map(|it| BASE64_STANDARD.encode(it.contents())).collect();
        let body = json!({
            "certificate": BASE64_STANDARD.encode(&leaf),
            "publicKey": BASE64_STANDARD.encode(public_key),
            "intermediateCertificates": intermediates,
        });
        let request = Request::post(self.endpoints.federation(&region)).body(body.to_string().into());
        let mut request = request.map_err(|error| error.to_string())?;
        let key_id = format!("{tenancy}/fed-x509/{}", fingerprint(&leaf));
        Signer::new(leaf_key, key_id).without_host().sign(&mut request)?;
        Pass::for_session(key, &exchange(&self.web, request).await?, region)
    }

    async fn metadata(&self, path: &str) -> Result<Bytes, String> {
        let request = Request::get(format!("{}{path}", self.metadata)).header(AUTHORIZATION, "Bearer Oracle");
        exchange(&self.web, request.body(Bytes::new()).map_err(|error| error.to_string())?).await
    }
}

fn fingerprint(certificate: &[u8]) -> String {
    let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate);
    hash.as_ref().iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
}

fn tenancy(certificate: &[u8]) -> Option<Ocid> {
    subject(certificate)?.iter().find_map(|value| {
        let value = str::from_utf8(value).ok()?;
        Ocid::parse(value.strip_prefix("opc-tenant:").or(value.strip_prefix("opc-identity:"))?).ok()
    })
}

/// The values in an X.509 certificate's subject.
fn subject(certificate: &[u8]) -> Option<Vec<Vec<u8>>> {
    // After the version come the serial number, the algorithm, the issuer and the validity.
    const SUBJECT: usize = 5;
    let items = |der: &[u8]| yasna::parse_der(der, |it| it.collect_sequence_of(|item| item.read_der())).ok();
    let fields = items(items(certificate)?.first()?)?;
    let value =
        |pair: BERReader| pair.read_sequence(|pair| pair.next().read_oid().and_then(|_| pair.next().read_tagged_der()));
    let names = yasna::parse_ber(fields.get(SUBJECT)?, |it| it.collect_sequence_of(|name| name.collect_set_of(value)));
    Some(names.ok()?.concat().iter().map(|value| value.value().to_vec()).collect())
}
