//! What counts as a secret, where it may go, and what is left of it in a record.
#![allow(clippy::unwrap_used)]

mod following;
mod homes;
mod redaction;
