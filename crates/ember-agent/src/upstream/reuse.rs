//! Tells a pooled connection that had gone stale from an upstream that fails.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Mutex;

use hyper::http::Extensions;
use hyper_util::client::legacy::{self, connect::HttpInfo};

use crate::threads::lock;

/// How many replies back a connection still counts as used.
const REMEMBERED: usize = 512;

/// Our end of the connection that each of the latest replies came by.
#[derive(Default)]
pub struct UsedConnections(Mutex<VecDeque<SocketAddr>>);

impl UsedConnections {
    pub fn note(&self, reply: &Extensions) {
        let mut used = lock(&self.0);
        used.truncate(REMEMBERED - 1);
        reply.get::<HttpInfo>().inspect(|info| used.push_front(info.local_addr()));
    }

    /// Whether a request failed, before its reply began, on a connection that had served before.
    pub fn was_stale(&self, error: &anyhow::Error) -> bool {
        let mut extras = Extensions::new();
        error.downcast_ref().and_then(legacy::Error::connect_info).inspect(|it| it.get_extras(&mut extras));
        let is_garbled = error.chain().filter_map(|cause| cause.downcast_ref()).any(hyper::Error::is_parse);
        !is_garbled && extras.get::<HttpInfo>().is_some_and(|info| lock(&self.0).contains(&info.local_addr()))
    }
}
