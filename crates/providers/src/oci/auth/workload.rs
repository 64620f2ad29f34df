//! OKE workload identity: the pod's service account token, traded for a session token.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use pem::{EncodeConfig, LineEnding, Pem};
use serde_json::json;

use super::signer::Key;
use super::{Pass, exchange};
use crate::oci::config::variable;
use crate::oci::region::Region;
use crate::shared::{Web, read_secret};
use crate::{Setup, SetupError};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const PORT: u16 = 12250;

pub(super) struct WorkloadIdentity {
    setup: Box<Setup>,
    authority_file: PathBuf,
    url: String,
    token_file: PathBuf,
    region: Region,
}

impl WorkloadIdentity {
    pub fn new(setup: &Setup) -> Result<Self, SetupError> {
        let env = &setup.env;
        let missing = |name: &str| SetupError(format!("OCI_USE_WORKLOAD_IDENTITY needs {name}"));
        let region = variable(env, "OCI_RESOURCE_PRINCIPAL_REGION", Region::parse)?;
        let region = region.ok_or_else(|| missing("OCI_RESOURCE_PRINCIPAL_REGION"))?;
        let host = env.get("KUBERNETES_SERVICE_HOST").ok_or_else(|| missing("KUBERNETES_SERVICE_HOST"))?;
        let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
        let port = |text: &str| text.parse().map_err(|_| format!("{text:?} is not a port"));
        let port = variable(env, "OCI_KUBERNETES_PROXYMUX_SERVICE_PORT", port)?.unwrap_or(PORT);

        let file = |name, default| env.get(name).map_or(PathBuf::from(SERVICE_ACCOUNT).join(default), PathBuf::from);
        let identity = Self {
            setup: setup.clone().into(),
            authority_file: file("OCI_KUBERNETES_SERVICE_ACCOUNT_CERT_PATH", "ca.crt"),
            url: format!("https://{host}:{port}/resourcePrincipalSessionTokens"),
            token_file: file("OCI_KUBERNETES_SERVICE_ACCOUNT_TOKEN_PATH", "token"),
            region,
        };
        identity.web().map_err(SetupError)?;
        Ok(identity)
    }

    fn web(&self) -> Result<Web, String> {
        let unusable = |why: String| format!("the cluster's certificate {}: {why}", self.authority_file.display());
        let certificates =
            ebbtide_config::text::read(&self.authority_file).map_err(|error| unusable(error.to_string()))?;
        Web::in_cluster(&self.setup, certificates.as_bytes()).map_err(|error| unusable(error.0))
    }

    /// The kubelet rotates the service account's token and the cluster's certificate, so each session reads them afresh.
    pub async fn fetch(&self) -> Result<Pass, String> {
        let unusable = |why: String| format!("{}: {why}", self.token_file.display());
        let token = read_secret(&self.token_file).await.map_err(|error| unusable(error.to_string()))?;
        let bearer = HeaderValue::try_from(format!("Bearer {}", token.trim()));
        let mut bearer = bearer.map_err(|_| unusable("it holds no token".into()))?;
        bearer.set_sensitive(true);

        let (key, public_key) = Key::generate().await?;
        let unix = EncodeConfig::new().set_line_ending(LineEnding::LF);
        let body = json!({"podKey": pem::encode_config(&Pem::new("PUBLIC KEY", public_key), unix)});
        let request = Request::post(&self.url).header(AUTHORIZATION, bearer).header(CONTENT_TYPE, "application/json");
        let request = request.body(body.to_string().into()).map_err(|error| error.to_string())?;
        let reply =
            exchange(&self.web()?, request).await.map_err(|why| format!("{why} (it needs an enhanced cluster)"))?;

        let quoted = String::from_utf8_lossy(&reply);
        let grant = BASE64_STANDARD.decode(quoted.trim().trim_matches('"')).map_err(|_| "the reply is not base64")?;
        Pass::for_session(key, &grant, self.region.clone())
    }
}
