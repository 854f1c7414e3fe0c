//! One hop upstream. Every header that is not about the connection passes as it is, both ways.

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Request, Response, StatusCode, Uri, Version};

use super::admission::is_loopback;
use super::body::Body;
use super::failure::Failure;
use super::route::Unroutable;
use super::{Exchange, Proxy};

static HOP_BY_HOP: [HeaderName; 9] = [
    header::CONNECTION,
    header::PROXY_AUTHENTICATE,
    header::PROXY_AUTHORIZATION,
    header::TE,
    header::TRAILER,
    header::TRANSFER_ENCODING,
    header::UPGRADE,
    HeaderName::from_static("keep-alive"),
    HeaderName::from_static("proxy-connection"),
];

impl Proxy {
    pub(super) async fn forward(&self, exchange: &Exchange, body: Body) -> Result<Response<Incoming>, Failure> {
        let request = self.outgoing(exchange, exchange.head.headers.clone(), body)?;
        let url = request.uri().clone();
        incoming(&url, self.client.send(request).await)
    }

    pub(super) async fn forward_whole(
        &self,
        exchange: &Exchange,
        headers: HeaderMap,
        body: Vec<Bytes>,
    ) -> Result<Response<Incoming>, Failure> {
        let request = self.outgoing(exchange, headers, body)?;
        let url = request.uri().clone();
        incoming(&url, self.client.send_whole(request).await)
    }

    fn outgoing<B>(&self, exchange: &Exchange, mut headers: HeaderMap, body: B) -> Result<Request<B>, Failure> {
        let url = destination(exchange)?;
        remove_hop_by_hop(&mut headers);
        headers.remove(header::HOST);
        headers.remove(header::EXPECT);
        // Only an upstream on this machine can lead back here.
        if let (true, Ok(pseudonym)) = (url.host().is_some_and(is_loopback), HeaderValue::from_str(&self.pseudonym)) {
            headers.append(header::VIA, pseudonym);
        }
        let mut request = Request::new(body);
        *request.method_mut() = exchange.head.method.clone();
        *request.uri_mut() = url;
        *request.headers_mut() = headers;
        Ok(request)
    }
}

fn incoming(url: &Uri, outcome: anyhow::Result<Response<Incoming>>) -> Result<Response<Incoming>, Failure> {
    let mut response = outcome.map_err(|error| unanswered(url, &error))?;
    remove_hop_by_hop(response.headers_mut());
    *response.version_mut() = Version::HTTP_11;
    Ok(response)
}

pub fn is_event_stream(headers: &HeaderMap) -> bool {
    headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

fn destination(exchange: &Exchange) -> Result<Uri, Failure> {
    let refuse = |cause: &str| Failure::new(StatusCode::BAD_REQUEST, cause);
    let url = exchange.route.url.as_ref().map_err(|unroutable| match unroutable {
        Unroutable::ThirdKey => refuse("the request's key is neither Anthropic's nor OpenAI's, so it went to neither"),
        Unroutable::UnknownDetour => Failure::new(StatusCode::NOT_FOUND, "that base URL belongs to another launch"),
    })?;
    // Any other target, such as `*`, would run into the upstream's host name.
    let path = exchange.head.uri.path();
    url.parse().ok().filter(|_| path.starts_with('/')).ok_or_else(|| refuse(&format!("`{path}` is not a valid path")))
}

/// Names the host alone, since a path or query can hold a key.
fn unanswered(url: &Uri, error: &anyhow::Error) -> Failure {
    let host = url.authority().map_or("", |authority| authority.as_str());
    // The outermost error says only which library failed.
    let causes: Vec<String> =
        error.chain().skip(usize::from(error.chain().len() > 1)).map(ToString::to_string).collect();
    Failure::upstream(format!("the upstream `{host}` did not answer: {}", causes.join(": ")))
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(header::CONNECTION).iter().filter_map(|names| names.to_str().ok());
    let listed: Vec<HeaderName> =
        listed.flat_map(|names| names.split(',')).flat_map(|name| name.trim().parse()).collect();
    for name in listed.iter().chain(&HOP_BY_HOP) {
        headers.remove(name);
    }
}
