//! In `warn` and `block` the client gets only what the gate passes, and keep-alives while it holds a call.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use anyhow::anyhow;
use bytes::Bytes;
use ember_wire::api::Gate;
use http_body_util::BodyExt;
use hyper::Response;
use hyper::body::{Frame, Incoming};
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use tokio::time::{Instant, Sleep, sleep};

use super::batches::{Batch, Batches};
use super::{Screen, Screened};
use crate::config::Config;
use crate::proxy::failure::Failure;
use crate::proxy::judge::SessionJudge;
use crate::proxy::limits::KEEP_ALIVE_INTERVAL;
use crate::upstream::body::{self, Body};

/// Waits for the gate's first bytes, so that a reply that is broken from its start gets an error status.
pub async fn enforced(
    response: Response<Incoming>,
    judge: SessionJudge,
    config: &Config,
) -> Result<Response<Body>, Failure> {
    let (mut head, upstream) = response.into_parts();
    let mut reply = Enforced {
        screen: Screen::new(&head.headers, Gate::enforcing_for(&judge.caller), judge).map_err(unusable)?,
        upstream: Some(Batches::new(upstream)),
        passed: VecDeque::new(),
        failure: None,
        stall: Duration::from_secs(config.stall_seconds),
        last_heard: Instant::now(),
        keep_alive: None,
    };
    poll_fn(|context| reply.poll_passed(context)).await;
    head.headers.remove(CONTENT_ENCODING);
    head.headers.remove(CONTENT_LENGTH);
    let body = match (reply.failure.take_if(|_| reply.passed.is_empty()), &reply) {
        (Some(failure), _) => return Err(failure),
        (_, Enforced { upstream: None, failure: None, .. }) => body::pieces(reply.passed),
        _ => reply.boxed_unsync(),
    };
    Ok(Response::from_parts(head, body))
}

struct Enforced {
    screen: Screen,
    /// Gone once nothing more will be read, which cancels the request.
    upstream: Option<Batches>,
    passed: VecDeque<Bytes>,
    /// What follows `passed`, if not a clean end.
    failure: Option<Failure>,
    stall: Duration,
    last_heard: Instant,
    /// Runs from when the client last got anything.
    keep_alive: Option<Pin<Box<Sleep>>>,
}

impl Enforced {
    /// Ready when there is something for the client, or nothing more to read.
    fn poll_passed(&mut self, context: &mut Context<'_>) -> Poll<()> {
        while let Some(upstream) = self.upstream.as_mut().filter(|_| self.passed.is_empty()) {
            match upstream.poll_next(context) {
                Poll::Ready(Batch { bytes, end }) => {
                    self.take(bytes, end.is_some());
                    if let Some(Err(error)) = end {
                        self.fail(unusable(format!("it broke off: {:#}", anyhow!(error))));
                    }
                }
                Poll::Pending => ready!(self.poll_keep_alive(context)),
            }
        }
        Poll::Ready(())
    }

    fn take(&mut self, piece: Bytes, is_last: bool) {
        self.last_heard = Instant::now();
        let Screened { bytes, fault } = self.screen.push(piece, is_last);
        if !bytes.is_empty() {
            self.passed.push_back(bytes);
            self.keep_alive = None;
        }
        if let Some(fault) = fault {
            self.fail(unusable(fault));
        } else if is_last {
            self.upstream = None;
        }
    }

    fn poll_keep_alive(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let Some(frame) = self.screen.gate.keep_alive() else {
            return Poll::Pending;
        };
        let interval = KEEP_ALIVE_INTERVAL.min(self.stall / 4);
        ready!(self.keep_alive.get_or_insert_with(|| Box::pin(sleep(interval))).as_mut().poll(context));
        self.keep_alive = None;
        // Keep-alives would hide a dead upstream from the client's own timer.
        if self.last_heard.elapsed() >= self.stall {
            self.fail(unusable(format!("it stalled for {} s inside a tool call", self.stall.as_secs())));
        } else {
            self.passed.push_back(frame);
        }
        Poll::Ready(())
    }

    fn fail(&mut self, failure: Failure) {
        self.upstream = None;
        self.failure = Some(failure);
    }
}

impl hyper::body::Body for Enforced {
    type Data = Bytes;
    type Error = anyhow::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<anyhow::Result<Frame<Bytes>>>> {
        ready!(self.poll_passed(context));
        let dialect = self.screen.judge.caller.dialect;
        let bytes = self.passed.pop_front().or_else(|| Some(dialect.error_event(self.failure.take()?.message())));
        Poll::Ready(bytes.map(|bytes| Ok(Frame::data(bytes))))
    }
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    Failure::upstream(format!("the upstream's reply is unusable: {cause}"))
}
