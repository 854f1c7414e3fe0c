//! The deciding half of `ember-agent`: facts go in, decisions come out.
//!
//! This crate uses nothing but `std`. It does no I/O, reads no clock and interprets no text, so the
//! proxy, the hook, `scan` and the fixtures all get the same answer from the same facts.
//!
//! Read [`operation`] first, then [`authority`], then the [`rules`], then [`engine`] and [`decision`].
#![forbid(unsafe_code)]
#![deny(clippy::indexing_slicing)]

pub mod authority;
pub mod decision;
pub mod engine;
pub mod fact;
#[expect(clippy::indexing_slicing, reason = "only the graph hands out node ids, and stored ones are checked")]
pub mod graph;
mod keyed;
pub mod operation;
pub mod passage;
pub mod policy;
pub mod rules;
#[expect(clippy::indexing_slicing, reason = "it indexes its own matrices, and reads no input")]
pub mod spectral;
mod vocabulary;

pub use vocabulary::{Capabilities, Capability, EventId, Mode, Rule, Severity, Zone};
