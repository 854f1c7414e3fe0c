//! The proxy's own error replies, in the shape that the client expects of its API.

use ember_wire::api::Dialect;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};

use super::body::{self, Body};

#[derive(Debug)]
pub struct Failure {
    status: StatusCode,
    message: String,
    refuses_thread: bool,
}

impl Failure {
    pub fn new(status: StatusCode, cause: impl std::fmt::Display) -> Self {
        Self { status, message: format!("ember-agent: {cause}"), refuses_thread: false }
    }

    /// The upstream is at fault. Clients retry these.
    pub fn upstream(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, cause)
    }

    pub fn thread() -> Self {
        let cause = "a thread cannot be guarded; send the whole conversation without `thread`";
        Self { refuses_thread: true, ..Self::new(StatusCode::BAD_REQUEST, cause) }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn into_response(self, dialect: Dialect) -> Response<Body> {
        let error = if self.refuses_thread {
            dialect.thread_refusal(&self.message)
        } else {
            dialect.error_body(self.status.as_u16(), &self.message)
        };
        let mut response = Response::new(body::whole(error));
        *response.status_mut() = self.status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}
