//! Puts questions to the running Ebbtide: directly, or by a port-forward to its pod.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use ebbtide_core::model::ObjectKey;
use ebbtide_core::view::{NodeExplanation, Overview, PodExplanation};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::installation::Installation;
use super::{HEARING_PATIENCE, LOOK_INTERVAL, Target};

/// The default of `--inspect-address`, and the port that it moves to where the provider's server has that one.
const USUAL_PORTS: [u16; 2] = [8086, 8087];
const DEADLINE: Duration = Duration::from_secs(15);
/// Ten times an overview of 5,000 nodes.
const LONGEST_ANSWER: usize = 64 << 20;

pub struct Leader<'a> {
    target: &'a Target,
    /// `--server` needs none.
    installation: Option<&'a Installation>,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl<'a> Leader<'a> {
    pub fn new(target: &'a Target, installation: Option<&'a Installation>) -> Self {
        Self { target, installation }
    }

    pub async fn overview(&self) -> Result<Overview> {
        self.ask(&["overview"]).await?.context("it has no overview")
    }

    pub async fn node(&self, name: &str) -> Result<Option<NodeExplanation>> {
        self.ask(&["nodes", name]).await
    }

    pub async fn pod(&self, key: &ObjectKey) -> Result<Option<PodExplanation>> {
        self.ask(&["pods", &key.namespace, &key.name]).await
    }

    /// The first overview that shows a write to have been read.
    pub async fn overview_once(&self, shows_it: impl Fn(&Overview) -> bool) -> Result<Overview> {
        let deadline = Instant::now() + HEARING_PATIENCE;
        loop {
            let overview = self.overview().await?;
            if shows_it(&overview) {
                return Ok(overview);
            } else if Instant::now() >= deadline {
                bail!("it has not read it{}", overview.troubles.iter().map(|it| format!("; {it}")).collect::<String>());
            }
            sleep(LOOK_INTERVAL).await;
        }
    }

    /// `None` is something that Ebbtide says does not exist.
    async fn ask<T: DeserializeOwned>(&self, segments: &[&str]) -> Result<Option<T>> {
        let mut url = self.target.server.clone().map_or_else(|| Url::parse("http://localhost"), Ok)?;
        url.path_segments_mut()
            .map_err(|()| anyhow!("--server has no path"))?
            .pop_if_empty()
            .push("v1")
            .extend(segments);
        let (status, body) = timeout(DEADLINE, self.fetch(url)).await.context("no answer came")??;
        let refusal = || serde_json::from_slice::<Refusal>(&body).ok().map(|refusal| refusal.error);
        match status {
            StatusCode::OK => {
                serde_json::from_slice(&body).map(Some).context("its answer is not one that this release reads")
            }
            StatusCode::NOT_FOUND if refusal().is_some() => Ok(None),
            _ => Err(anyhow!(
                refusal().unwrap_or_else(|| format!("what answered is not Ebbtide's --inspect-address ({status})"))
            )),
        }
    }

    async fn fetch(&self, url: Url) -> Result<(StatusCode, Vec<u8>)> {
        let Some(installation) = self.installation.filter(|_| self.target.server.is_none()) else {
            return fetch_directly(url).await;
        };
        let pod = match &self.target.pod {
            Some(pod) => pod.clone(),
            None => installation.leading_pod().await?.ok_or_else(|| installation.absence())?,
        };
        let get =
            |port| installation.api.get_from_pod((&self.target.namespace, &pod), port, url.path(), LONGEST_ANSWER);
        let [usual, next] = USUAL_PORTS;
        let answer = match get(self.target.port.unwrap_or(usual)).await {
            Err(why) if self.target.port.is_none() => get(next).await.map_err(|_| why),
            answer => answer,
        };
        let (status, body) =
            answer.map_err(|why| anyhow!("cannot reach pod {}/{pod}: {why}", self.target.namespace))?;
        Ok((status, body.into()))
    }
}

async fn fetch_directly(url: Url) -> Result<(StatusCode, Vec<u8>)> {
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
    let mut response =
        client.get(url).send().await.map_err(reqwest::Error::without_url).context("cannot reach --server")?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_ANSWER {
            bail!("its answer is longer than {} MiB", LONGEST_ANSWER >> 20);
        }
    }
    Ok((response.status(), body))
}
