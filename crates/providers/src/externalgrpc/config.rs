//! The cloud-config file.

use std::fmt::Display;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ebbtide_config::text;
use ebbtide_config::yaml::Flaw;
use ebbtide_core::model::parse_duration;
use http::uri::Authority;
use serde::Deserialize;
use serde_saphyr::Spanned;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::ServerPort;

const DEFAULT_DEADLINE: Duration = Duration::from_secs(5);
const LONGEST_DEADLINE: Duration = Duration::from_secs(3600);
const SHAPE: &str = "write `address: \"HOST:PORT\"`, and optionally cert, key, cacert and grpc_timeout, one to a line";

/// A cloud-config file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("--cloud-config {}{}: {problem}", .path.display(), .line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct ConfigError {
    path: PathBuf,
    line: Option<u64>,
    problem: String,
}

pub(super) struct Config {
    /// As it is written.
    pub address: String,
    /// `None` for a socket.
    pub port: Option<ServerPort>,
    pub endpoint: Endpoint,
    pub deadline: Duration,
}

type Value = Spanned<String>;
/// A problem, and the line that it is on.
type Fault = (Option<u64>, String);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    address: Option<Value>,
    cert: Option<Value>,
    key: Option<Value>,
    cacert: Option<Value>,
    grpc_timeout: Option<Value>,
}

pub(super) fn read(path: &Path) -> Result<Config, ConfigError> {
    let text = text::read(path).map_err(|error| (None, format!("{error}: give the path of a readable YAML file")));
    text.and_then(|text| parse(&text)).map_err(|(line, problem)| ConfigError { path: path.into(), line, problem })
}

fn fault(value: &Value, problem: impl Display) -> Fault {
    (Some(value.referenced.line()), problem.to_string())
}

/// Templates often leave a key in place with an empty value.
fn given(value: &Option<Value>) -> Option<&Value> {
    value.as_ref().filter(|value| !value.value.trim().is_empty())
}

fn parse(text: &str) -> Result<Config, Fault> {
    let keys: Option<Keys> = serde_saphyr::from_str(text).map_err(Flaw::from).map_err(|Flaw(line, why)| (line, why))?;
    let keys = keys.unwrap_or_default();
    let address = given(&keys.address).ok_or_else(|| (None, format!("there is no address: {SHAPE}")))?;
    let deadline = given(&keys.grpc_timeout).map_or(Ok(DEFAULT_DEADLINE), deadline)?;
    let text = address.value.trim();
    let (endpoint, port) = match text.strip_prefix("unix:") {
        Some(path) => (socket(address, path, &keys)?, None),
        None => {
            let authority = authority(address)?;
            (host(address, &authority, &keys)?, port(&authority))
        }
    };
    Ok(Config { address: text.into(), port, endpoint: endpoint.connect_timeout(deadline), deadline })
}

fn socket(address: &Value, path: &str, keys: &Keys) -> Result<Endpoint, Fault> {
    if path.trim_matches('/').is_empty() {
        return Err(fault(address, "the socket has no path: write unix:///PATH"));
    } else if let Some(cert) = given(&keys.cert) {
        return Err(fault(cert, "a socket takes no TLS: remove cert, or give the address as HOST:PORT"));
    }
    Endpoint::from_shared(format!("unix:{path}")).map_err(|error| fault(address, error))
}

fn port(authority: &Authority) -> Option<ServerPort> {
    let address = authority.host().trim_matches(['[', ']']).parse::<IpAddr>();
    let is_local = authority.host() == "localhost" || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified());
    Some(ServerPort { number: authority.port_u16()?, is_local })
}

fn host(address: &Value, authority: &Authority, keys: &Keys) -> Result<Endpoint, Fault> {
    let endpoint =
        |scheme| Endpoint::from_shared(format!("{scheme}://{authority}")).map_err(|error| fault(address, error));
    Ok(match given(&keys.cert) {
        Some(cert) => endpoint("https")?.tls_config(tls(cert, keys, authority)?).map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            fault(cert, format!("{cause}: cert, key and cacert must be PEM files, and key must belong to cert"))
        })?,
        None => {
            if given(&keys.key).or(given(&keys.cacert)).is_some() {
                tracing::warn!("the cloud-config has no cert, so key and cacert are unused and the link is plaintext");
            }
            endpoint("http")?
        }
    })
}

fn authority(address: &Value) -> Result<Authority, Fault> {
    let text = address.value.trim();
    // To Go, an address with no host is this machine.
    let whole = if text.starts_with(':') { format!("localhost{text}") } else { text.to_owned() };
    let parsed = whole.parse::<Authority>().ok().filter(|parsed| parsed.port_u16().is_some() && !text.contains('@'));
    parsed.ok_or_else(|| {
        fault(
            address,
            format!("{text:?} is not an address: write HOST:PORT, such as \"localhost:8086\", or unix:///PATH"),
        )
    })
}

fn deadline(timeout: &Value) -> Result<Duration, Fault> {
    let deadline = parse_duration(timeout.value.trim()).map_err(|error| fault(timeout, error))?;
    if deadline.is_zero() || deadline > LONGEST_DEADLINE {
        return Err(fault(timeout, "grpc_timeout must be above 0s and at most 1h, such as 5s"));
    }
    Ok(deadline)
}

fn tls(cert: &Value, keys: &Keys, authority: &Authority) -> Result<ClientTlsConfig, Fault> {
    let (Some(key), Some(cacert)) = (given(&keys.key), given(&keys.cacert)) else {
        return Err(fault(cert, "cert turns on mutual TLS, which needs key and cacert too: add both, or remove cert"));
    };
    Ok(ClientTlsConfig::new()
        .domain_name(authority.host().trim_matches(['[', ']']))
        .identity(Identity::from_pem(pem(cert, "CERTIFICATE")?, pem(key, "PRIVATE KEY")?))
        .ca_certificate(Certificate::from_pem(pem(cacert, "CERTIFICATE")?)))
}

/// A file with no certificate would otherwise pass for an empty list of them, and fail only at the first call.
fn pem(path: &Value, label: &str) -> Result<String, Fault> {
    if path.value.contains("-----BEGIN") {
        return Err(fault(path, "this is the content of a PEM file: save it, and give the file's path"));
    }
    let problem = |cause: &dyn Display| fault(path, format!("{:?}: {cause}: give the path of a PEM file", path.value));
    let text = text::read(path.value.trim()).map_err(|error| problem(&error))?;
    if !text.contains(&format!("{label}-----")) {
        return Err(problem(&format!("it holds no {label}")));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_crlf_and_empty_values_change_nothing() {
        let clean = "address: \"cloud:8086\"\ngrpc_timeout: 7s\n";
        for text in
            [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n")), format!("{clean}cert: ''\nkey:\n")]
        {
            let config = parse(&text).unwrap();
            assert_eq!(
                (config.endpoint.uri().to_string(), config.deadline.as_secs()),
                ("http://cloud:8086/".into(), 7)
            );
        }
    }

    #[test]
    fn each_mistake_is_named_with_its_line_and_fix() {
        for (text, line, words) in [
            ("address: a:1\nadress: b:2\n", Some(2), "did you mean `address`?"),
            ("\naddress: http://a:1\n", Some(2), "write HOST:PORT"),
            ("address: a\n", Some(1), "write HOST:PORT"),
            ("address: a:1\ngrpc_timeout: 5\n", Some(2), "is not a duration"),
            ("address: a:1\ngrpc_timeout: 0s\n", Some(2), "above 0s"),
            ("address: a:1\ncert: c.pem\n", Some(2), "needs key and cacert"),
            ("address: a:1\nkey: k\ncacert: ca\ncert: missing.pem\n", Some(4), "missing.pem"),
            ("address: unix://\n", Some(1), "has no path"),
            ("address: unix:///a\ncert: c.pem\n", Some(2), "takes no TLS"),
            ("grpc_timeout: 5s\n", None, "there is no address"),
        ] {
            let (found_line, problem) = parse(text).err().unwrap();
            assert!(found_line == line && problem.contains(words), "{text:?}: line {found_line:?}: {problem}");
        }
    }
}
