//! The one body type of everything that the proxy sends.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::{Frame, Incoming, SizeHint};

pub type Body = UnsyncBoxBody<Bytes, anyhow::Error>;

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    pieces([bytes.into()])
}

/// The pieces in a row, with a known length and without a copy.
pub fn pieces(pieces: impl IntoIterator<Item = Bytes>) -> Body {
    Pieces(pieces.into_iter().filter(|piece| !piece.is_empty()).collect()).boxed_unsync()
}

pub fn relayed(incoming: Incoming) -> Body {
    incoming.map_err(anyhow::Error::new).boxed_unsync()
}

struct Pieces(VecDeque<Bytes>);

impl hyper::body::Body for Pieces {
    type Data = Bytes;
    type Error = anyhow::Error;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<anyhow::Result<Frame<Bytes>>>> {
        Poll::Ready(self.0.pop_front().map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|piece| piece.len() as u64).sum())
    }
}
