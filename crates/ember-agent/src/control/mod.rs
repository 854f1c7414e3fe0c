//! The daemon's two Unix sockets, `control.sock` and `events.sock`. Neither is ever offered on the TCP port.
//!
//! On `control.sock`, a connection carries one request: a verb on a line, and a payload up to the end of the stream.
//! The answer is `ok` on a line and a payload. Anything else means that the daemon did not do it.
//! This is the callers' side. The daemon's is in `crate::daemon`.

mod feed;
pub mod socket;

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use ember_core::Mode;
pub use feed::Feed;
use serde::{Deserialize, Serialize};

use crate::record::by_name;
use crate::store::DataDir;

pub const CONTROL: &str = "control.sock";
pub const EVENTS: &str = "events.sock";

pub const STATUS: &str = "status";
pub const HOOK: &str = "hook";
pub const PUBLISH: &str = "publish";
pub const OK: &str = "ok\n";

/// Longer than the daemon waits for a session, and far shorter than a client waits for its hook.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub listen: SocketAddr,
    #[serde(with = "by_name")]
    pub mode: Mode,
    pub started_ms: u64,
    pub last_traffic_ms: Option<u64>,
    pub requests: u64,
    pub withheld: u64,
    pub problems: Vec<String>,
}

/// `None` if no daemon runs on this data folder.
pub fn status(data_dir: &DataDir) -> anyhow::Result<Option<Status>> {
    let reply = request(data_dir, STATUS, b"")?.map(|reply| serde_json::from_slice(&reply)).transpose();
    reply.context("the daemon's answer makes no sense; restart it if you have upgraded")
}

/// Has the daemon answer a hook. `None` if no daemon runs on this data folder.
pub fn hook(data_dir: &DataDir, input: &[u8]) -> anyhow::Result<Option<Vec<u8>>> {
    request(data_dir, HOOK, input)
}

fn request(data_dir: &DataDir, verb: &str, payload: &[u8]) -> anyhow::Result<Option<Vec<u8>>> {
    let path = data_dir.path().join(CONTROL);
    let exchange = || {
        let mut stream = socket::connect(&path)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.write_all(&[verb.as_bytes(), b"\n", payload].concat())?;
        stream.shutdown(Shutdown::Write)?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).map(|_| reply)
    };
    let failure = || format!("the daemon at `{}` did not answer; restart it", path.display());
    match exchange().map_err(|error| error.kind()) {
        Ok(reply) => Ok(Some(reply.strip_prefix(OK.as_bytes()).with_context(failure)?.to_vec())),
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::ConnectionRefused) => Ok(None),
        Err(ErrorKind::WouldBlock) => Err(anyhow::anyhow!(failure())),
        // As text, or a broken pipe here would pass for a closed standard output.
        Err(cause) => Err(anyhow::anyhow!("{cause}").context(failure())),
    }
}
