//! The HTTP proxy between an agent and its model API.
//!
//! A request is admitted (`admission`), given an upstream (`route`), and then either relayed or, if it asks for
//! inference, taken through a `turn`: received whole, shown to its session (`intake`), forwarded, and its `reply`
//! passed through the gate.

mod admission;
mod cache;
mod chains;
mod clearance;
mod detour;
mod encoding;
mod endpoint;
mod failure;
mod forward;
mod intake;
mod judge;
mod lanes;
mod limits;
mod listeners;
mod overlay;
mod receive;
mod reply;
mod route;
mod sealed;
mod server;
mod turn;
mod workload;

use std::net::SocketAddr;
use std::sync::Arc;

pub use admission::PROBE_PATH;
use cache::Cache;
use chains::Chains;
use detour::Detours;
use ember_core::Mode;
use endpoint::Endpoint;
use failure::Failure;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
pub use listeners::Listeners;
use route::Route;
pub use server::Server;

use crate::config::Config;
use crate::hook::Prompts;
use crate::monitor::Monitor;
use crate::upstream::{self, Body, body};

#[derive(Clone)]
struct Proxy {
    monitor: Arc<Monitor>,
    prompts: Arc<Prompts>,
    address: SocketAddr,
    /// This process's name in a `Via` header.
    pseudonym: String,
    client: upstream::Client,
    cache: Arc<Cache>,
    chains: Arc<Chains>,
    detours: Arc<Detours>,
}

/// A request's head, with the settings in force when it came.
struct Exchange {
    head: Parts,
    route: Route,
    config: Arc<Config>,
}

impl Proxy {
    fn new(monitor: Arc<Monitor>, prompts: Arc<Prompts>, address: SocketAddr) -> Self {
        let pseudonym = format!("1.1 ember-agent-{}-{}", std::process::id(), address.port());
        Self {
            chains: Arc::new(Chains::new(monitor.data_dir())),
            monitor,
            prompts,
            address,
            pseudonym,
            client: upstream::Client::new(),
            cache: Arc::default(),
            detours: Arc::default(),
        }
    }

    /// The same proxy with upstream connections of its own.
    fn sibling(&self) -> Self {
        Self { client: upstream::Client::new(), ..self.clone() }
    }

    /// `crowded` is set on a connection past the limit.
    async fn answer(&self, request: Request<Incoming>, crowded: bool) -> Response<Body> {
        let (head, mut incoming) = request.into_parts();
        let config = self.monitor.config();
        let exchange = Exchange { route: Route::choose(&head, &config, &self.detours), head, config };
        let answered = match (self.admit(&exchange, crowded), exchange.route.endpoint) {
            (Err(failure), _) => Err(failure),
            (Ok(()), _) if exchange.head.uri.path() == PROBE_PATH => Ok(Response::new(body::whole("ember-agent"))),
            (Ok(()), Endpoint::Inference(dialect) | Endpoint::Compaction(dialect)) => {
                self.take_turn(&exchange, dialect, &mut incoming).await
            }
            (Ok(()), Endpoint::Unguardable(api)) if exchange.config.mode != Mode::Observe => Err(Failure::new(
                StatusCode::BAD_REQUEST,
                format!(
                    "{api} cannot be guarded, so the request was not forwarded; \
                     use Messages, Responses, Chat Completions or generateContent, or `ember-agent hook`"
                ),
            )),
            (Ok(()), _) => {
                let relayed = self.relay(&exchange, incoming).await;
                return relayed.unwrap_or_else(|failure| failure.into_response(exchange.route.dialect()));
            }
        };
        receive::discard(incoming);
        answered.unwrap_or_else(|failure| failure.into_response(exchange.route.dialect()))
    }

    /// Passes a request and its reply on as they come, unread.
    async fn relay(&self, exchange: &Exchange, incoming: Incoming) -> Result<Response<Body>, Failure> {
        if let Endpoint::Unguardable(api) = exchange.route.endpoint {
            self.monitor.report(&format!("requests to {api} pass unread: it cannot be guarded"));
        }
        let response = self.forward(exchange, body::relayed(incoming)).await?;
        if exchange.route.endpoint == Endpoint::Other && forward::is_event_stream(response.headers()) {
            self.monitor.report("an event stream from an endpoint that is not a known model API passed unread");
        }
        Ok(response.map(body::relayed))
    }
}
