//! In `observe` a reply passes as it comes, compressed or broken as it may be, and the gate reads a copy.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use ember_wire::api::Gate;
use http_body_util::BodyExt;
use hyper::Response;
use hyper::body::{Frame, Incoming};

use super::Screen;
use super::batches::{Batch, Batches};
use crate::proxy::judge::SessionJudge;
use crate::upstream::body::Body;

const UNREAD: &str = "a reply could not be read to its end, and passed as it was";

pub fn observed(response: Response<Incoming>, judge: SessionJudge) -> Response<Body> {
    let (head, upstream) = response.into_parts();
    let monitor = judge.monitor.clone();
    let screen = Screen::new(&head.headers, Gate::observing(judge.caller.dialect), judge)
        .inspect_err(|_| monitor.report(UNREAD));
    Response::from_parts(
        head,
        Observed { upstream: Batches::new(upstream), screen: screen.ok(), end: None, has_flushed: false }
            .boxed_unsync(),
    )
}

struct Observed {
    upstream: Batches,
    /// Gone once the reply cannot be read.
    screen: Option<Screen>,
    /// How the upstream ended, until the client has been told.
    end: Option<hyper::Result<()>>,
    has_flushed: bool,
}

impl hyper::body::Body for Observed {
    type Data = Bytes;
    type Error = anyhow::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<anyhow::Result<Frame<Bytes>>>> {
        // An error cuts the connection at once, so what came before it needs a moment to be written.
        if matches!(self.end, Some(Err(_))) && !std::mem::replace(&mut self.has_flushed, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        if let Some(end) = self.end.take() {
            return Poll::Ready(end.err().map(|error| Err(error.into())));
        }
        let Batch { bytes, end } = ready!(self.upstream.poll_next(context));
        if let Some(screen) = &mut self.screen
            && screen.push(bytes.clone(), end.is_some()).fault.is_some()
        {
            screen.judge.monitor.report(UNREAD);
            self.screen = None;
        }
        self.end = end;
        Poll::Ready(Some(Ok(Frame::data(bytes))))
    }
}
