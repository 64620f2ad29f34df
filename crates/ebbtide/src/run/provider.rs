//! From `--cloud-provider` to a provider.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ebbtide_core::model::Span;
use ebbtide_providers::Provider;
use ebbtide_providers::externalgrpc::ExternalGrpc;

use crate::flags::Options;

pub fn choose(options: &Options) -> Result<Arc<dyn Provider>> {
    let provider: Arc<dyn Provider> = match (options.cloud_provider.as_str(), options.cloud_config.as_str()) {
        ("externalgrpc", "") => {
            bail!("--cloud-config is missing: externalgrpc needs a YAML file with `address: \"HOST:PORT\"`")
        }
        ("externalgrpc", path) => Arc::new(ExternalGrpc::from_config(path.as_ref())?),
        (other, _) => bail!("--cloud-provider: {other:?} is not supported: pass --cloud-provider=externalgrpc"),
    };
    let (window, deadline) = (options.settings.settling_window, provider.call_deadline());
    ensure!(
        window > deadline,
        "--settling-window: {} must be longer than the provider's call deadline of {}: raise it, or lower that deadline \
         in --cloud-config",
        Span(window),
        Span(deadline)
    );
    Ok(provider)
}
