//! The `ember-agent` program: everything that touches the outside world.
//!
//! This library exists for the binary, its tests and its benchmarks. It is not a stable interface.
#![forbid(unsafe_code)]

pub mod alerts;
pub mod calibration;
pub mod cli;
pub mod clients;
pub mod config;
pub mod control;
mod daemon;
pub mod demo;
pub mod doctor;
pub mod guard;
pub mod hook;
pub mod incident;
pub mod launch;
pub mod monitor;
mod problems;
pub mod proxy;
pub mod record;
pub mod report;
pub mod scan;
pub mod service;
pub mod store;
pub mod terminal;
mod threads;
mod upstream;
pub mod watcher;
