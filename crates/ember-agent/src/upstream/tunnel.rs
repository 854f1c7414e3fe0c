//! Reaches an HTTPS host directly, or through the proxy that `HTTPS_PROXY` and `NO_PROXY` choose.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use anyhow::{Context, ensure};
use hyper::Uri;
use hyper::http::uri::Scheme;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

#[derive(Clone)]
pub struct Dialer {
    tcp: HttpConnector,
    proxies: Arc<Matcher>,
}

impl Dialer {
    pub fn from_env(tcp: HttpConnector) -> Self {
        Self { tcp, proxies: Arc::new(Matcher::from_env()) }
    }

    async fn dial(mut self, destination: Uri) -> anyhow::Result<TokioIo<TcpStream>> {
        let Some(proxy) = self.proxies.intercept(&destination) else {
            return Ok(self.tcp.call(destination).await?);
        };
        let url = proxy.uri();
        ensure!(url.scheme() == Some(&Scheme::HTTP), "the proxy `{url}` is not supported; use an `http://` proxy");
        let mut tunnel = Tunnel::new(url.clone(), self.tcp);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        tunnel.call(destination).await.with_context(|| format!("through the proxy `{url}`"))
    }
}

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = anyhow::Error;
    type Future = Pin<Box<dyn Future<Output = anyhow::Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut task::Context<'_>) -> Poll<anyhow::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, destination: Uri) -> Self::Future {
        Box::pin(self.clone().dial(destination))
    }
}
