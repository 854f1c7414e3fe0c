//! A running guard: the proxy, the watcher and the sockets around one monitor.

use std::net::{Ipv4Addr, SocketAddr};
use std::panic::PanicHookInfo;
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use crate::config::Overrides as Flags;
use crate::hook::Prompts;
use crate::monitor::Monitor;
pub use crate::monitor::Tally;
use crate::proxy::{Listeners, Server};
use crate::store::DataDir;
use crate::terminal::notice;
use crate::{daemon, watcher};

/// Two for each connection, and the logs. The usual soft limits are 256 and 1,024.
const OPEN_FILES: u64 = 4096;

pub struct Guard {
    address: SocketAddr,
    monitor: Arc<Monitor>,
    prompts: Arc<Prompts>,
    server: Server,
    watcher: Option<watcher::Handle>,
    sockets: Option<daemon::Serving>,
}

/// Which command the guard serves. That decides what starts beside the proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The watcher and the control and event sockets, on the configured port.
    Daemon,
    /// The watcher, on any free port. Prints nothing, since the terminal is the agent's.
    Run,
    /// The proxy alone, on any free port.
    Demo,
}

impl Guard {
    pub async fn start(data_dir: &DataDir, flags: Flags, role: Role) -> anyhow::Result<Self> {
        std::panic::set_hook(Box::new(report_panic));
        let asked = flags.listen;
        let monitor = Monitor::open(data_dir, flags)?;
        let wanted = if role == Role::Daemon {
            allow_more_open_files();
            monitor.config().listen
        } else {
            monitor.hold_notices();
            asked.unwrap_or((Ipv4Addr::LOCALHOST, 0).into())
        };
        let listeners = Listeners::bind(wanted)?;
        let address = listeners.address;
        let prompts = Arc::<Prompts>::default();

        let server = Server::start(listeners, monitor.clone(), prompts.clone())?;

        if !address.ip().is_loopback() {
            monitor.report(&format!("`{address}` is not a loopback address: other machines can use this proxy"));
        }
        let sockets = (role == Role::Daemon).then(|| daemon::serve(&monitor, address));
        let watcher = start_watcher(&monitor, role);
        Ok(Self { address, monitor, prompts, server, watcher, sockets })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Guards one more upstream, and returns the base URL to give the agent in its place.
    pub fn route(&self, base_url: &str) -> anyhow::Result<String> {
        self.server.route(base_url)
    }

    pub fn monitor(&self) -> &Arc<Monitor> {
        &self.monitor
    }

    pub fn prompts(&self) -> &Arc<Prompts> {
        &self.prompts
    }

    /// Lets open streams finish, then writes the summaries.
    pub async fn shutdown(self) -> Tally {
        self.shutdown_unless(std::future::pending()).await
    }

    /// The same, but stops waiting for streams once `impatience` is ready.
    pub async fn shutdown_unless(mut self, impatience: impl Future<Output = ()>) -> Tally {
        tokio::select! {
            () = self.server.drain() => {}
            () = impatience => {}
        }
        if let Some(watcher) = self.watcher {
            watcher.stop();
        }
        self.monitor.shutdown();
        drop(self.sockets);
        self.monitor.tally()
    }
}

/// A runtime for what goes on around a guard. The proxy has threads of its own.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

/// Waits for one piece of work, from code that is not asynchronous.
pub fn block_on<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

/// The proxy guards without it, so its failure is only reported.
fn start_watcher(monitor: &Arc<Monitor>, role: Role) -> Option<watcher::Handle> {
    let scope = match role {
        Role::Daemon => watcher::Scope::Everything,
        Role::Run => watcher::Scope::Own,
        Role::Demo => return None,
    };
    let started = watcher::start(monitor.clone(), scope);
    started.inspect_err(|error| monitor.report(&format!("the watcher did not start: {error:#}"))).ok()
}

/// The usual message can quote the text that was being read, with its secrets and escape codes.
fn report_panic(panic: &PanicHookInfo<'_>) {
    let place = panic.location().map(ToString::to_string).unwrap_or_default();
    notice(&format!("internal error at {place}; please report it as a bug"));
}

/// Not for `run`, whose agent would inherit the limit.
fn allow_more_open_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(OPEN_FILES).min(OPEN_FILES);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}
