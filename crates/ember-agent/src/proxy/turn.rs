//! One inference request, from its first byte to the head of its reply.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use ember_core::Mode;
use ember_wire::api::{Caller, Dialect, Kind, Outgoing, Piece, Stored};
use hyper::body::Incoming;
use hyper::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::{Response, StatusCode};
use tokio::task::JoinHandle;

use super::body::{self, Body};
use super::endpoint::{Endpoint, GeminiMethod};
use super::failure::Failure;
use super::intake::{self, Decision};
use super::judge::SessionJudge;
use super::overlay::Overlaid;
use super::receive::{Received, receive};
use super::{Exchange, Proxy, reply, workload};

const REJECTIONS: [StatusCode; 2] = [StatusCode::BAD_REQUEST, StatusCode::UNPROCESSABLE_ENTITY];

impl Proxy {
    pub(super) async fn take_turn(
        &self,
        exchange: &Exchange,
        dialect: Dialect,
        incoming: &mut Incoming,
    ) -> Result<Response<Body>, Failure> {
        self.monitor.note_traffic();
        let observing = exchange.config.mode == Mode::Observe;
        let announced = exchange.caller(dialect, b"");
        let Received { original, decoded, claim } =
            receive(incoming, &exchange.head.headers, &self.cache, &announced).await?;
        let (intake, Outgoing { body, without_newest }, decoded) =
            match decoded.and_then(|decoded| self.read(exchange, announced, decoded)) {
                Ok((intake, Decision::Forward(outgoing), decoded)) => (intake, outgoing, decoded),
                Ok((intake, Decision::Refuse { reply, streams }, _)) => {
                    return intake.await.map(|_| synthetic(reply, streams)).map_err(|_| unjudged());
                }
                Err(_) if observing => {
                    self.monitor.report("a request could not be read, and passed unread with its reply");
                    return Ok(self.send(exchange, Payload::AsReceived(&original)).await?.map(body::relayed));
                }
                Err(failure) => return Err(failure),
            };

        let sent = self.send(exchange, Payload::assemble(body, &decoded, &original)).await;
        // Only a session that has taken in the whole request gives back its judge.
        let judge = intake.await.map_err(|_| unjudged())?;
        let mut response = sent?;
        if let Some((advisory, plain)) = without_newest.filter(|_| REJECTIONS.contains(&response.status())) {
            // If this fails too, the advisory was not the cause, and the first error is the true one.
            let second = self.send(exchange, Payload::assemble(plain, &decoded, &original)).await;
            if let Some(second) = second.ok().filter(|second| second.status().is_success()) {
                intake::give_up_advisories(&judge, advisory);
                response = second;
            }
        }
        drop((original, decoded, claim));

        match response.status() {
            status if status.is_success() && observing => Ok(reply::observed(response, judge)),
            status if status.is_success() => reply::enforced(response, judge, &exchange.config).await,
            // The client would follow it, around the gate.
            status if status.is_redirection() && !observing => {
                let to = response.headers().get(LOCATION).and_then(|url| url.to_str().ok()).unwrap_or_default();
                Err(Failure::upstream(format!("the upstream redirects to `{to}`; set the upstream to its new address")))
            }
            _ => Ok(response.map(body::relayed)),
        }
    }

    /// Also gives the body back, which the decision refers to. What cannot change the request is taken in while the
    /// model thinks, by a task that goes on even if the client leaves.
    fn read(
        &self,
        exchange: &Exchange,
        announced: Caller,
        overlaid: Overlaid,
    ) -> Result<(JoinHandle<SessionJudge>, Decision, Bytes), Failure> {
        let (dialect, new_bytes) = (announced.dialect, overlaid.new_bytes());
        let Overlaid { body, mut reader, unchanged } = overlaid;
        let reading = || {
            let mut caller = exchange.caller(dialect, &body);
            let is_followed = self.chains.follow(&mut caller);
            let mut judge = SessionJudge::new(self, &caller, exchange.config.mode);
            let mut request = reader
                .read(&caller, &body, unchanged)
                .map_err(|cause| Failure::new(StatusCode::BAD_REQUEST, format!("the request is malformed: {cause}")))?;
            if matches!(exchange.route.endpoint, Endpoint::Compaction(_)) {
                request.kind = Kind::Compaction;
            }
            if let Some(GeminiMethod { model, streams }) = GeminiMethod::of(exchange.head.uri.path()) {
                request.name_model(model);
                request.streams = streams;
            }
            judge.earlier_calls = request.earlier_calls();
            judge.stored = request.stored.clone();
            // A thread would keep a withheld call, which we could then neither answer nor take back.
            if request.stored == Some(Stored::Thread) && exchange.config.mode != Mode::Observe {
                return Err(Failure::thread());
            }
            if !is_followed {
                judge.consult(&[], |session, _| session.lose_history());
            }
            let (decision, unseen) = intake::decide(&mut judge, request).ok_or_else(unjudged)?;
            Ok((judge, decision, unseen))
        };
        let read = workload::run(new_bytes, || catch_unwind(AssertUnwindSafe(reading)));
        let (mut judge, decision, unseen) = read.map_err(|_| unjudged())??;
        let (cache, kept) = (self.cache.clone(), body.clone());
        let intake = tokio::spawn(async move {
            // The upstream connection shares this thread, and sends the request first.
            tokio::task::yield_now().await;
            workload::run(new_bytes, || intake::catch_up(&mut judge, &unseen));
            // Until now, a request that repeats this one has had to show its items itself.
            cache.store(announced, judge.caller.clone(), kept, reader);
            judge
        });
        Ok((intake, decision, body))
    }

    async fn send(&self, exchange: &Exchange, payload: Payload<'_>) -> Result<Response<Incoming>, Failure> {
        let mut headers = exchange.head.headers.clone();
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let pieces = match payload {
            Payload::AsReceived(original) => vec![original.clone()],
            Payload::Amended(pieces) => {
                headers.remove(CONTENT_ENCODING);
                pieces
            }
        };
        headers.insert(CONTENT_LENGTH, pieces.iter().map(Bytes::len).sum::<usize>().into());
        self.forward_whole(exchange, headers, pieces).await
    }
}

enum Payload<'a> {
    /// Byte for byte, and still compressed if it came so.
    AsReceived(&'a Bytes),
    Amended(Vec<Bytes>),
}

impl<'a> Payload<'a> {
    fn assemble(pieces: Vec<Piece>, decoded: &Bytes, original: &'a Bytes) -> Self {
        if matches!(pieces.as_slice(), [Piece::Original(range)] if range.len() == decoded.len()) {
            return Self::AsReceived(original);
        }
        let bytes = |piece| match piece {
            Piece::Original(range) => decoded.slice(range),
            Piece::Inserted(bytes) => bytes,
        };
        Self::Amended(pieces.into_iter().map(bytes).collect())
    }
}

impl Exchange {
    fn caller(&self, dialect: Dialect, body: &[u8]) -> Caller {
        Caller::identify(dialect, |name| self.head.headers.get(name).and_then(|value| value.to_str().ok()), body)
    }
}

fn unjudged() -> Failure {
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error kept the request from being judged")
}

fn synthetic(reply: Bytes, streams: bool) -> Response<Body> {
    let mut response = Response::new(body::whole(reply));
    let kind = if streams { "text/event-stream" } else { "application/json" };
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
