//! One HTTP request to a port of a pod, by way of the API server's port-forward.

use bytes::Bytes;
use http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;

use crate::api::Api;
use crate::connect::chain;

impl Api {
    /// Gets a path from the pod's own loopback address. An answer longer than `limit` bytes is an error.
    pub async fn get_from_pod(
        &self,
        (namespace, pod): (&str, &str),
        port: u16,
        path: &str,
        limit: usize,
    ) -> Result<(StatusCode, Bytes), String> {
        let pods: kube::Api<Pod> = kube::Api::namespaced(self.kube_client(), namespace);
        let mut forward = pods.portforward(pod, &[port]).await.map_err(|error| match error {
            kube::Error::Api(status) => format!("{} (HTTP {})", status.message, status.code).trim_start().to_owned(),
            other => crate::connect::without_secrets(&other),
        })?;
        let (stream, refusal) =
            forward.take_stream(port).zip(forward.take_error(port)).ok_or("no stream was opened")?;
        let exchange = async {
            let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
            tokio::spawn(connection);
            let request = Request::get(path).header(header::HOST, "localhost").body(Empty::<Bytes>::new())?;
            let (head, body) = sender.send_request(request).await?.into_parts();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((
                head.status,
                Limited::new(body, limit).collect().await?.to_bytes(),
            ))
        };
        // The node says on a channel of its own that nothing listens on the port.
        let result = tokio::select! {
            biased;
            Some(message) = refusal => Err(message),
            answer = exchange => answer.map_err(|error| chain(&*error)),
        };
        forward.abort();
        result
    }
}
