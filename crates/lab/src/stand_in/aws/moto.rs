//! One account in the moto server that a test process shares. moto takes seconds to start.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use http_body_util::BodyExt;
use serde_json::Value;

use crate::python;
use crate::stand_in::{Request, Response};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/stand_in/aws/moto_server.py");
const ACCOUNT_HEADER: &str = "x-moto-account-id";

/// The server ends with its input, which this process holds open for as long as it lives.
static SERVER: LazyLock<Result<(Child, u16)>> = LazyLock::new(start);
static NEXT_ACCOUNT: AtomicU64 = AtomicU64::new(100_000_000_000);

fn start() -> Result<(Child, u16)> {
    let mut command = Command::new(python::interpreter()?);
    // The developer's profiles and proxies must not reach boto3.
    command.arg(SCRIPT).env_clear().env("AWS_EC2_METADATA_DISABLED", "true").env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
    command.env("AWS_CONFIG_FILE", "/dev/null").env("AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
    command.env("PYTHONWARNINGS", "ignore").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().context("cannot start Python")?;
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut().context("no output")?).read_line(&mut line)?;
    Ok((server, line.trim().parse().context("moto did not start")?))
}

pub struct Moto {
    http: reqwest::Client,
    url: String,
    account: u64,
}

impl Moto {
    pub async fn new_account() -> Result<Self> {
        let port = || SERVER.as_ref().map(|(_, port)| *port).map_err(|error| anyhow!("{error:#}"));
        let url = format!("http://127.0.0.1:{}", tokio::task::spawn_blocking(port).await??);
        // Plain HTTP needs no roots, and loading the system's is slow.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        Ok(Self { http, url, account: NEXT_ACCOUNT.fetch_add(1, Ordering::Relaxed) })
    }

    /// Calls one of the server's routes under `/lab/`.
    pub async fn control(&self, route: &str, arguments: Value) -> Result<Value> {
        let request = self.http.post(format!("{}/lab/{route}", self.url)).header(ACCOUNT_HEADER, self.account);
        let response = request.body(arguments.to_string()).send().await?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "{route} failed: {text}");
        Ok(serde_json::from_str(&text)?)
    }

    /// Passes a request on as it was signed.
    pub async fn forward(&self, request: &Request, page_size: Option<usize>) -> Result<Response> {
        let mut onward = self.http.request(request.method().clone(), format!("{}{}", self.url, request.uri()));
        onward = onward.headers(request.headers().clone()).header(ACCOUNT_HEADER, self.account);
        if let Some(size) = page_size {
            onward = onward.header("x-page-size", size);
        }
        let (head, body) = http::Response::from(onward.body(request.body().clone()).send().await?).into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}
