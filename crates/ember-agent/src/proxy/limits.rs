//! Every bound that the proxy keeps. `docs/proxy.md` says what happens past each.

use std::time::Duration;

pub const MEGABYTE: usize = 1 << 20;

/// An inference request, as sent and again once decompressed. Twice what the Anthropic API accepts.
pub const MAX_REQUEST_BYTES: usize = 64 * MEGABYTE;
/// A reply that is not a stream, and what one read of a compressed stream may expand to.
pub const MAX_REPLY_BYTES: usize = 64 * MEGABYTE;
/// What all the inference requests that are being received or forwarded may take together.
pub const MAX_BYTES_IN_FLIGHT: usize = 512 * MEGABYTE;
pub const MAX_CONNECTIONS: usize = 512;

/// Earlier requests kept so that the next one is read only where it differs.
pub const MAX_CACHED_BYTES: usize = 160 * MEGABYTE;
pub const MAX_CACHED_REQUESTS: usize = 128;
/// A thread of turns, and the side requests beside it.
pub const MAX_CACHED_PER_CALLER: usize = 3;
pub const MAX_CACHED_AGE: Duration = Duration::from_secs(600);

/// Work on more new bytes than this moves off the threads that serve streams.
pub const HEAVY_BYTES: usize = 256 << 10;

/// How long a client may pause inside an inference request's body.
pub const RECEIVE_TIMEOUT: Duration = Duration::from_secs(60);
/// Longer than clients keep an idle connection, so that they are the ones to close it.
pub const IDLE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(600);
pub const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(5);
/// How long open streams get to finish at shutdown. Below the 90 s after which systemd kills a service.
pub const DRAIN_TIMEOUT: Duration = Duration::from_secs(60);
