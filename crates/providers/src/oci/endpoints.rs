//! Where each service answers.

use http::Uri;

use super::ocid::Ocid;
use super::region::Region;
use crate::{Env, SetupError};

/// The realms whose domain is `oraclecloudN.com`. No domain is guessed, since it would be sent signed requests.
const NUMBERED_REALMS: [&str; 15] =
    ["8", "9", "10", "14", "15", "20", "21", "23", "24", "26", "29", "35", "42", "51", "52"];

/// One of the two APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Oke,
    Compute,
}

#[derive(Clone, Debug)]
pub(super) struct Endpoints {
    domain: String,
    oke: Option<String>,
    compute: Option<String>,
    federation: Option<String>,
}

impl Endpoints {
    /// The endpoints of the realm that holds `resource`.
    pub fn new(env: &Env, resource: &Ocid) -> Result<Self, SetupError> {
        let realm = resource.realm();
        let domain = domain_of(realm).or(env.get("OCI_DEFAULT_REALM").map(String::from)).ok_or_else(|| {
            SetupError(format!("the realm {realm} is not known: set OCI_DEFAULT_REALM to the domain of its endpoints"))
        })?;
        Ok(Self {
            domain,
            oke: base_url(env, "OKE_HOST_OVERRIDE")?,
            compute: base_url(env, "OCI_COMPUTE_HOST_OVERRIDE")?,
            federation: base_url(env, "OCI_SDK_AUTH_CLIENT_REGION_URL")?,
        })
    }

    /// The URL that a service's paths are appended to.
    pub fn of(&self, service: Service, Region(region): &Region) -> String {
        let (chosen, host, version) = match service {
            Service::Oke => (&self.oke, format!("containerengine.{region}.oci"), "20180222"),
            Service::Compute => (&self.compute, format!("iaas.{region}"), "20160918"),
        };
        format!("{}/{version}", chosen.clone().unwrap_or_else(|| format!("https://{host}.{}", self.domain)))
    }

    /// Where an instance trades its certificate for a token.
    pub fn federation(&self, Region(region): &Region) -> String {
        let base = self.federation.clone().unwrap_or_else(|| format!("https://auth.{region}.{}", self.domain));
        format!("{base}/v1/x509")
    }
}

fn domain_of(realm: &str) -> Option<String> {
    Some(match realm.strip_prefix("oc")? {
        "1" => "oraclecloud.com".into(),
        "2" | "3" => "oraclegovcloud.com".into(),
        "4" => "oraclegovcloud.uk".into(),
        "19" => "oraclecloud.eu".into(),
        number if NUMBERED_REALMS.contains(&number) => format!("oraclecloud{number}.com"),
        _ => return None,
    })
}

/// A variable that holds a URL, or a bare host that speaks HTTPS.
pub(super) fn base_url(env: &Env, name: &str) -> Result<Option<String>, SetupError> {
    let Some(text) = env.get(name) else { return Ok(None) };
    let scheme = if text.contains("://") { "" } else { "https://" };
    let url = format!("{scheme}{}", text.trim_end_matches('/'));
    let is_base = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['?', '#', '@']);
    if url.parse().is_ok_and(is_base) {
        Ok(Some(url))
    } else {
        Err(SetupError(format!("{name} must be a host, or an http or https URL with no query or user")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_url(realm: &str, region: &str, env: &[(&str, &str)]) -> Result<String, SetupError> {
        let pool = Ocid::parse(&format!("ocid1.instancepool.{realm}.x.a")).unwrap();
        let endpoints = Endpoints::new(&env.iter().copied().collect(), &pool)?;
        Ok(endpoints.of(Service::Compute, &Region::parse(region).unwrap()))
    }

    #[test]
    fn the_domain_follows_the_realm_of_the_pools() {
        assert_eq!(compute_url("oc1", "PHX", &[]).unwrap(), "https://iaas.us-phoenix-1.oraclecloud.com/20160918");
        assert_eq!(
            compute_url("oc19", "eu-madrid-2", &[]).unwrap(),
            "https://iaas.eu-madrid-2.oraclecloud.eu/20160918"
        );
        assert_eq!(compute_url("oc9", "me-ibri-1", &[]).unwrap(), "https://iaas.me-ibri-1.oraclecloud9.com/20160918");
    }

    #[test]
    fn an_unknown_realm_needs_its_domain() {
        assert!(compute_url("oc99", "a-b-1", &[]).unwrap_err().0.contains("OCI_DEFAULT_REALM"));
        let url = compute_url("oc99", "a-b-1", &[("OCI_DEFAULT_REALM", "example.test")]);
        assert_eq!(url.unwrap(), "https://iaas.a-b-1.example.test/20160918");
    }

    #[test]
    fn an_override_with_no_scheme_speaks_https() {
        let url = compute_url("oc1", "iad", &[("OCI_COMPUTE_HOST_OVERRIDE", "iaas.example.test/")]);
        assert_eq!(url.unwrap(), "https://iaas.example.test/20160918");
    }

    #[test]
    fn oke_and_federation_have_hosts_of_their_own() {
        let endpoints = Endpoints::new(&Env::default(), &Ocid::parse("ocid1.nodepool.oc1.iad.a").unwrap()).unwrap();
        let region = Region::parse("iad").unwrap();
        let oke = endpoints.of(Service::Oke, &region);
        assert_eq!(oke, "https://containerengine.us-ashburn-1.oci.oraclecloud.com/20180222");
        assert_eq!(endpoints.federation(&region), "https://auth.us-ashburn-1.oraclecloud.com/v1/x509");
    }
}
