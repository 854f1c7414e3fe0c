//! Outgoing HTTP: pooled connections, TLS, and the user's `HTTPS_PROXY`.

pub mod body;
mod reuse;
mod tls;
mod tunnel;

use std::sync::Arc;
use std::time::Duration;

pub use body::{Body, whole};
use bytes::Bytes;
use hyper::body::Incoming;
use hyper::http::uri::Scheme;
use hyper::{Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use reuse::UsedConnections;
use tokio::sync::OnceCell;
use tunnel::Dialer;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How soon a connection that died silently, as after a laptop's sleep, is noticed.
const PROBE_INTERVAL: Duration = Duration::from_secs(30);
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Client {
    plain: legacy::Client<HttpConnector, Body>,
    /// Made on first use, since loading the roots takes time and memory.
    secure: OnceCell<legacy::Client<HttpsConnector<Dialer>, Body>>,
    used: Arc<UsedConnections>,
}

impl Client {
    pub fn new() -> Self {
        Self { plain: pooled(tcp()), secure: OnceCell::new(), used: Arc::default() }
    }

    /// Sends a request with an absolute URL. Dropping the future or the reply's body cancels it.
    pub async fn send(&self, request: Request<Body>) -> anyhow::Result<Response<Incoming>> {
        let sending = if request.uri().scheme() == Some(&Scheme::HTTPS) {
            self.secure.get_or_try_init(secure).await?.request(request)
        } else {
            self.plain.request(request)
        };
        let response = sending.await?;
        self.used.note(response.extensions());
        Ok(response)
    }

    /// The same for a body that is at hand, which is sent once more if a pooled connection turns out to be closed.
    /// Some servers, such as llama.cpp's, promise to keep a connection and close it after every stream.
    pub async fn send_whole(&self, request: Request<Vec<Bytes>>) -> anyhow::Result<Response<Incoming>> {
        match self.send(request.clone().map(body::pieces)).await {
            Err(error) if self.used.was_stale(&error) => self.send(request.map(body::pieces)).await,
            outcome => outcome,
        }
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

async fn secure() -> anyhow::Result<legacy::Client<HttpsConnector<Dialer>, Body>> {
    let config = tokio::task::spawn_blocking(tls::config).await??;
    let https = hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(config).https_only();
    Ok(pooled(https.enable_all_versions().wrap_connector(Dialer::from_env(tcp()))))
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(PROBE_INTERVAL));
    tcp
}

fn pooled<C: Connect + Clone>(connector: C) -> legacy::Client<C, Body> {
    legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(POOL_IDLE_TIMEOUT)
        .http2_keep_alive_interval(PROBE_INTERVAL)
        .build(connector)
}
