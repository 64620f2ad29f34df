//! The way to the API server through an HTTP proxy.
//!
//! kube's own support refuses a `NO_PROXY` with an empty entry, and takes a domain to leave out its subdomains. Go does
//! neither, so the rules here are the ones that the clouds' client has.

use http::Uri;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioExecutor;
use kube::Config;
use kube::client::ConfigExt;
use tower::{BoxError, ServiceBuilder};

/// `HTTPS_PROXY` and `NO_PROXY`.
pub(crate) struct ProxyRules {
    https: String,
    exceptions: String,
}

impl ProxyRules {
    pub fn of_process() -> Self {
        let given = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let variable = |name: &str| given(name).or_else(|| given(&name.to_lowercase())).unwrap_or_default();
        Self { https: variable("HTTPS_PROXY"), exceptions: variable("NO_PROXY") }
    }

    /// The proxy to use, if any. An address may hold a password, so no error quotes one.
    pub fn choose(&self, config: &Config) -> Result<Option<Intercept>, String> {
        let server = &config.cluster_url;
        // kube fills this in from the variable, unless the kubeconfig names a proxy of its own.
        let named = config.proxy_url.as_ref().filter(|url| self.https.parse::<Uri>().ok().as_ref() != Some(url));
        let (setting, chosen) = match named {
            Some(url) => ("the kubeconfig's proxy-url", Matcher::builder().all(url.to_string())),
            None if self.https.is_empty() || self.spares(server) => return Ok(None),
            None => ("HTTPS_PROXY", Matcher::builder().https(&self.https)),
        };
        let proxy = chosen.build().intercept(server).filter(|proxy| proxy.uri().scheme_str() == Some("http"));
        proxy.map(Some).ok_or_else(|| format!("{setting} cannot lead to the API server: write http://HOST:PORT"))
    }

    /// Asked of a proxy that is never dialled, so that an excepted server works whatever `HTTPS_PROXY` holds.
    fn spares(&self, server: &Uri) -> bool {
        // Go's forms that the matcher lacks: a star for addresses too, a star before a domain, and a port.
        let port = format!(":{}", server.port_u16().unwrap_or(443));
        let entries = self.exceptions.split(',').map(str::trim).map(|entry| match entry {
            "*" => "*,0.0.0.0/0,::/0",
            _ => entry.strip_suffix(&port).unwrap_or(entry).trim_start_matches('*').trim_matches(['[', ']']),
        });
        Matcher::builder()
            .https("http://proxy")
            .no(entries.collect::<Vec<_>>().join(","))
            .build()
            .intercept(server)
            .is_none()
    }
}

pub(crate) fn client_through(proxy: &Intercept, config: &Config) -> kube::Result<kube::Client> {
    let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new());
    if let Some(password) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(password.clone());
    }
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(Client::builder(TokioExecutor::new()).build(config.rustls_https_connector_with_connector(tunnel)?));
    Ok(kube::Client::new(service, config.default_namespace.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(server: &str, in_kubeconfig: &str, https: &str, exceptions: &str) -> Result<Option<String>, String> {
        let mut config = Config::new(server.parse().unwrap());
        config.proxy_url = in_kubeconfig.parse().or(https.parse()).ok();
        let chosen = ProxyRules { https: https.into(), exceptions: exceptions.into() }.choose(&config)?;
        Ok(chosen.map(|proxy| proxy.uri().to_string()))
    }

    #[test]
    fn exceptions_are_read_as_people_write_them() {
        for (server, exceptions, is_spared) in [
            ("https://10.96.0.1", "", false),
            ("https://10.96.0.1", ",localhost, 10.96.0.0/12,", true),
            ("https://10.96.0.1", "10.96.0.10,10.0.0.0/16", false),
            ("https://[fd00::1]:6443", "fd00::/8", true),
            ("https://api.corp.example", "corp.example", true),
            ("https://api.corp.example", ".corp.example", true),
            ("https://api.corp.example", "orp.example", false),
            ("https://api.corp.example", "*", true),
            ("https://10.96.0.1", "*", true),
            ("https://api.corp.example", "*.corp.example", true),
            ("https://10.96.0.1", "10.96.0.1:443", true),
            ("https://10.96.0.1:6443", "10.96.0.1:443", false),
            ("http://api.corp.example", "", true),
        ] {
            let expected = (!is_spared).then(|| "http://gate:3128/".to_owned());
            assert_eq!(choice(server, "", "gate:3128", exceptions), Ok(expected), "{server} with {exceptions:?}");
        }
    }

    #[test]
    fn a_kubeconfigs_proxy_outranks_both_variables() {
        assert_eq!(choice("https://api", "http://own:1", "http://gate:2", "api"), Ok(Some("http://own:1/".into())));
    }

    #[test]
    fn an_unusable_proxy_is_named_and_not_quoted_unless_it_is_not_needed() {
        for https in ["socks5://me:hunter2@gate:1080", "http://me:hunter2@["] {
            let error = choice("https://api", "", https, "").unwrap_err();
            assert!(error.starts_with("HTTPS_PROXY") && !error.contains("hunter2"), "{error}");
            assert_eq!(choice("https://api", "", https, "api"), Ok(None));
        }
    }
}
