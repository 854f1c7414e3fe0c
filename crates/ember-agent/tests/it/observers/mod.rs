//! The three ways in besides the proxy: the watcher, `scan` and `hook`.

mod full_chain;
mod hook;
mod hooked_clients;
mod install;
mod records;
mod recovery;
mod scan;
mod scan_outputs;
mod vetting;
mod watcher;
