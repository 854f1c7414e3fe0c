//! The `ember-agent` program: everything that touches the outside world.
//!
//! This library exists for the binary, its tests and its benchmarks. It is not a stable interface.
#![forbid(unsafe_code)]

mod alerts;
pub mod calibration;
pub mod cli;
mod clients;
pub mod config;
mod control;
mod daemon;
pub mod demo;
mod doctor;
mod guard;
mod hook;
pub mod incident;
mod launch;
pub mod monitor;
mod problems;
mod proxy;
pub mod record;
mod report;
mod scan;
mod service;
pub mod store;
mod terminal;
mod threads;
mod upstream;
mod watcher;
