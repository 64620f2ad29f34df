//! A user's API key, from the places where Oracle's Go SDK looks.

use std::path::{Path, PathBuf};

use ebbtide_config::text;

use super::Pass;
use super::signer::{Key, Signer};
use crate::oci::config::CloudConfig;
use crate::oci::ocid::Ocid;
use crate::oci::region::Region;
use crate::shared::{ini_value, load_ini};
use crate::{Env, SetupError};

/// Each setting's name in the file, and as one of Terraform's variables.
const SETTINGS: [(&str, &str); 5] = [
    ("tenancy", "TF_VAR_tenancy_ocid"),
    ("user", "TF_VAR_user_ocid"),
    ("fingerprint", "TF_VAR_fingerprint"),
    ("key_file", "TF_VAR_private_key_path"),
    ("region", "TF_VAR_region"),
];

pub(super) struct ApiKey {
    /// With no file, Terraform's variables hold the settings.
    file: Option<PathBuf>,
    env: Env,
    default_region: Option<String>,
}

impl ApiKey {
    /// Finds the settings, and checks them and the key.
    pub fn find(env: &Env, config: &CloudConfig) -> Result<Option<Self>, SetupError> {
        let at_home = |path| env.get("HOME").map(|home| Path::new(home).join(path)).filter(|path| path.exists());
        let named = env.get("OCI_CONFIG_FILE").map(PathBuf::from);
        let file = at_home(".oci/config").or(named).or_else(|| at_home(".oraclebmc/config"));
        if file.is_none() && env.get("TF_VAR_user_ocid").is_none() {
            return Ok(None);
        }
        let default_region = env.get("OCI_REGION").map(String::from).or(config.region.clone());
        let key = Self { file, env: env.clone(), default_region };
        key.read().map_err(SetupError)?;
        Ok(Some(key))
    }

    /// Reads the files afresh, since a mounted Secret changes when its key is rotated.
    pub fn read(&self) -> Result<Pass, String> {
        let Some(path) = &self.file else {
            let settings = SETTINGS.map(|(_, name)| self.env.get(name).ok_or(format!("{name} is not set")));
            return self.pass(settings);
        };
        let in_file = |why: String| format!("{}: {why}", path.display());
        let ini = load_ini(path).map_err(in_file)?;
        let setting = |name| ini_value(&ini, "DEFAULT", name).ok_or(format!("the profile DEFAULT has no {name}"));
        self.pass(SETTINGS.map(|(name, _)| setting(name))).map_err(in_file)
    }

    fn pass(&self, [tenancy, user, fingerprint, key_file, region]: [Result<&str, String>; 5]) -> Result<Pass, String> {
        let (tenancy, user) = (Ocid::parse_as(&["tenancy"], tenancy?)?, Ocid::parse_as(&["user"], user?)?);
        let fingerprint = fingerprint?;
        if !fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':') {
            return Err("the fingerprint must be hex digits and colons".into());
        }
        let region = region.or_else(|why| self.default_region.as_deref().ok_or(format!("{why}: set OCI_REGION")))?;
        let region = Region::parse(region)?;
        let key_file = key_file?;
        let path = match (key_file.strip_prefix("~/"), self.env.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => key_file.into(),
        };
        let key = text::read(&path).map_err(|error| error.to_string()).and_then(|text| Key::from_pem(text.as_bytes()));
        let key = key.map_err(|why| format!("the key {}: {why}", path.display()))?;
        Ok(Pass { signer: Signer::new(key, format!("{tenancy}/{user}/{fingerprint}")), region, expires: None })
    }
}
