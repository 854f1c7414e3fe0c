//! What a collector's answer means, by the rules of OTLP/HTTP.

use std::time::Duration;

use hyper::header::RETRY_AFTER;
use hyper::http::response::Parts;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;

const MAX_MESSAGE_CHARS: usize = 200;

pub struct Failure {
    pub cause: String,
    /// The pause that the collector asks for. `None` if the records must not be sent again.
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn passing(cause: String) -> Self {
        Self { cause, retry_after: Some(Duration::ZERO) }
    }
}

pub fn read(head: &Parts, body: &[u8]) -> Result<(), Failure> {
    if head.status.is_success() {
        return rejection(body).map_or(Ok(()), |cause| Err(Failure { cause, retry_after: None }));
    }
    let may_pass = matches!(head.status.as_u16(), 429 | 502..=504);
    let retry_after = may_pass.then(|| pause(head).unwrap_or_default());
    Err(Failure { cause: format!("it answered {}", head.status), retry_after })
}

/// `Retry-After` is a number of seconds or a date.
fn pause(head: &Parts) -> Option<Duration> {
    let value = head.headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until_date =
        || DateTimeParser::new().parse_timestamp(value).ok()?.duration_since(Timestamp::now()).try_into().ok();
    value.parse().map(Duration::from_secs).ok().or_else(until_date)
}

fn rejection(body: &[u8]) -> Option<String> {
    let answer: Value = serde_json::from_slice(body).ok()?;
    let partial = &answer["partialSuccess"];
    // A 64-bit integer may be written as a string.
    let rejected = &partial["rejectedLogRecords"];
    let count = rejected.as_u64().or_else(|| rejected.as_str()?.parse().ok()).filter(|&count| count > 0)?;
    let message = partial["errorMessage"].as_str().unwrap_or("it gave no reason");
    Some(format!("it rejected {count} of the records: {message:.MAX_MESSAGE_CHARS$}"))
}
