//! The socket on which `run` answers its agent's hooks, so that they share its flags and its tally.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use ember_wire::transcript::Sender;

use super::Prompts;
use crate::clients::hooks::LAUNCH_VARIABLE;
use crate::control::socket;
use crate::monitor::Monitor;
use crate::store::{DataDir, files};

/// Lets an exhausted process get a file descriptor back.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// There is no proxy.
    Guard,
    /// The proxy judges, and the hook only raises its prompts.
    Ask,
    /// The same, for a user whose installed hook would judge each call in any case.
    AskAndJudge,
}

pub struct Launch {
    /// The client that was launched. Another that it starts inherits the socket, and is not behind the proxy.
    pub client: Sender,
    pub duty: Duty,
    pub prompts: Arc<Prompts>,
}

impl Launch {
    /// Answers until the process ends. Returns the socket's path.
    pub fn serve(self, monitor: Arc<Monitor>, folder: &Path) -> anyhow::Result<PathBuf> {
        let path = folder.join("hook.sock");
        let listener = socket::bind(&path).with_context(|| files::cannot("listen on", &path))?;
        let launch = Arc::new(self);
        thread::Builder::new().name("hooks".to_owned()).spawn(move || {
            for stream in listener.incoming() {
                let (launch, monitor) = (Arc::clone(&launch), Arc::clone(&monitor));
                let respond = |stream| thread::Builder::new().spawn(move || launch.respond(stream, &monitor));
                if stream.and_then(respond).is_err() {
                    thread::sleep(PAUSE);
                }
            }
        })?;
        Ok(path)
    }

    fn respond(&self, mut stream: UnixStream, monitor: &Monitor) -> io::Result<()> {
        let mut request = Vec::new();
        stream.read_to_end(&mut request)?;
        if self.duty == Duty::Guard {
            monitor.note_traffic();
        }
        stream.write_all(&super::answer_for(monitor, Some(self), &request))
    }
}

/// The hook process's side. `None` if no `run` started the client, or it has ended.
pub fn ask(data_dir: &DataDir, request: &[u8]) -> Option<Vec<u8>> {
    let path = Path::new(&std::env::var_os(LAUNCH_VARIABLE)?).canonicalize().ok()?;
    // A project's settings can set the variable too.
    if !path.starts_with(data_dir.path().canonicalize().ok()?) {
        return None;
    }
    let mut stream = socket::connect(&path).ok()?;
    stream.write_all(request).and_then(|()| stream.shutdown(Shutdown::Write)).ok()?;
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).ok().map(|_| reply)
}
