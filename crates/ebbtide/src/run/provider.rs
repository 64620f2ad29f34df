//! From `--cloud-provider` to a provider.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ebbtide_core::model::Span;
use ebbtide_providers::{Env, Provider, Setup};

use crate::flags::Options;

pub fn choose(options: &Options) -> Result<Arc<dyn Provider>> {
    let setup = Setup { env: Env::of_process(), ..options.cloud.clone() };
    let provider = ebbtide_providers::connect(&options.cloud_provider, &setup)?;
    let (window, deadline) = (options.settings.settling_window, provider.call_deadline());
    ensure!(
        window > deadline,
        "--settling-window: {} must be longer than the provider's call deadline of {}: raise it",
        Span(window),
        Span(deadline)
    );
    Ok(provider)
}
