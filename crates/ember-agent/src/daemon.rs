//! The daemon's side of the sockets.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use crate::control::{CONTROL, EVENTS, HOOK, OK, PATIENCE, PUBLISH, STATUS, Status, socket};
use crate::monitor::{Monitor, now_ms};
use crate::store::files;
use crate::store::follow::Changes;
use crate::threads::lock;

const MAX_REQUEST_BYTES: u64 = 128 << 20;
/// Lets an editor finish saving, and an exhausted process get a file descriptor back.
const PAUSE: Duration = Duration::from_millis(100);

const RESTORED: &str = "the data folder was deleted and has been made again; its logs and approvals are gone, \
    and the settings in force last until a restart";

/// Removes the sockets when dropped.
#[must_use]
pub struct Serving(Arc<Server>);

struct Server {
    monitor: Arc<Monitor>,
    listen: SocketAddr,
    started_ms: u64,
    /// The lock of the one daemon that owns the sockets, once we have it.
    ownership: Mutex<Option<File>>,
    /// Of the lock file that we hold or wait for.
    claimed_inode: AtomicU64,
    is_stopped: AtomicBool,
}

/// The proxy can guard without the sockets, so a failure is only reported.
pub fn serve(monitor: &Arc<Monitor>, listen: SocketAddr) -> Serving {
    let server = Arc::new(Server {
        monitor: Arc::clone(monitor),
        listen,
        started_ms: now_ms(),
        ownership: Mutex::new(None),
        claimed_inode: AtomicU64::default(),
        is_stopped: AtomicBool::default(),
    });
    let changes = Changes::watch(monitor.data_dir().path());
    server.report_failure(server.start());
    let keeper = Arc::clone(&server);
    thread::spawn(move || keeper.keep_folder(changes?));
    Serving(server)
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::SeqCst);
        if let Some(_ownership) = lock(&self.0.ownership).take() {
            for name in [CONTROL, EVENTS] {
                let _ = std::fs::remove_file(self.0.monitor.data_dir().path().join(name));
            }
        }
    }
}

impl Server {
    /// Follows the data folder until the daemon stops.
    fn keep_folder(self: &Arc<Self>, mut changes: Changes) -> anyhow::Result<()> {
        loop {
            changes.wait_for_calm(PAUSE)?;
            if self.is_stopped.load(Ordering::SeqCst) {
                return Ok(());
            }
            if self.has_lost_lock() {
                self.report_failure(self.monitor.restore_folder());
                changes = Changes::watch(self.monitor.data_dir().path())?;
                self.monitor.report(RESTORED);
                self.report_failure(self.start());
            }
            // Requests notice an edit by themselves. This tells the user of a mistake while the editor is still open.
            self.monitor.config();
        }
    }

    fn lock_path(&self) -> PathBuf {
        self.monitor.data_dir().state_file("daemon.lock")
    }

    fn has_lost_lock(&self) -> bool {
        let claimed = self.claimed_inode.load(Ordering::SeqCst);
        claimed != 0 && !self.lock_path().metadata().is_ok_and(|file| file.ino() == claimed)
    }

    fn start(self: &Arc<Self>) -> anyhow::Result<()> {
        let path = self.lock_path();
        let file = files::open(&path).with_context(|| files::cannot("write", &path))?;
        self.claimed_inode.store(file.metadata()?.ino(), Ordering::SeqCst);
        match file.try_lock() {
            Ok(()) => self.own(file),
            Err(TryLockError::WouldBlock) => {
                crate::terminal::notice("another daemon uses this data folder, and answers `status` until it stops");
                let server = Arc::clone(self);
                thread::spawn(move || {
                    let inode = server.claimed_inode.load(Ordering::SeqCst);
                    let locked = file.lock();
                    // The lock of a deleted folder says nothing of who owns the new one.
                    if server.claimed_inode.load(Ordering::SeqCst) == inode {
                        server.report_failure(locked.map_err(Into::into).and_then(|()| server.own(file)));
                    }
                });
                Ok(())
            }
            Err(TryLockError::Error(error)) => Err(error).with_context(|| files::cannot("lock", &path)),
        }
    }

    fn own(self: &Arc<Self>, ownership: File) -> anyhow::Result<()> {
        *lock(&self.ownership) = Some(ownership);
        let bind = |name| {
            let path = self.monitor.data_dir().path().join(name);
            socket::bind(&path).with_context(|| files::cannot("listen on", &path))
        };
        self.monitor.feed().serve(bind(EVENTS)?)?;
        let (server, listener) = (Arc::clone(self), bind(CONTROL)?);
        thread::Builder::new().name("control".to_owned()).spawn(move || server.accept(&listener))?;
        let monitor = Arc::clone(&self.monitor);
        thread::Builder::new().spawn(move || monitor.summarise_leftovers())?;
        Ok(())
    }

    fn report_failure(&self, result: anyhow::Result<()>) {
        if let Err(error) = result {
            self.monitor.report(&format!("{error:#}; guarding goes on, without `status` and `{EVENTS}`"));
        }
    }

    fn accept(self: &Arc<Self>, listener: &UnixListener) {
        for stream in listener.incoming() {
            let server = Arc::clone(self);
            // A client that gets no `ok` reports the failure, and a hook then judges by itself.
            if stream.and_then(|stream| thread::Builder::new().spawn(move || server.answer(stream))).is_err() {
                thread::sleep(PAUSE);
            }
        }
    }

    fn answer(&self, mut stream: UnixStream) -> anyhow::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut request = Vec::new();
        ensure!((&stream).take(MAX_REQUEST_BYTES).read_to_end(&mut request)? < MAX_REQUEST_BYTES as usize);
        let (verb, payload) = request.split_at(memchr::memchr(b'\n', &request).context("no verb")? + 1);
        let reply = match str::from_utf8(verb)?.trim_end() {
            STATUS => serde_json::to_vec(&self.status())?,
            HOOK => {
                self.monitor.note_traffic();
                crate::hook::answer(&self.monitor, payload)
            }
            PUBLISH => {
                self.monitor.feed().publish(payload.to_vec());
                Vec::new()
            }
            _ => bail!("unknown verb"),
        };
        Ok(stream.write_all(&[OK.as_bytes(), &reply].concat())?)
    }

    fn status(&self) -> Status {
        let (mode, tally) = (self.monitor.config().mode, self.monitor.tally());
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            listen: self.listen,
            mode,
            started_ms: self.started_ms,
            last_traffic_ms: tally.last_traffic_ms,
            requests: tally.requests,
            withheld: tally.withheld,
            problems: tally.problems,
        }
    }
}
