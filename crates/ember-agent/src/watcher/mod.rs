//! Follows the clients' transcripts and configuration, on the operating system's file events.
//!
//! The files lag the wire, so the watcher records and reports but stops nothing. `scan` and `hook` read the same
//! files with the same [`Timeline`] and [`Inventory`].

mod bookmarks;
mod compressed;
pub mod feed;
mod folders;
mod follower;
mod growth;
mod homes;
mod inventory;
mod timeline;
mod transcript;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Context;
pub use bookmarks::Bookmarks;
pub use compressed::is_compressed;
use folders::Folders;
use follower::Follower;
pub use homes::{Client, Homes};
pub use inventory::{Inventory, as_json, read_text};
use notify::event::{EventKind, ModifyKind};
pub use timeline::{Damage, Step, Timeline};
pub use transcript::{Transcript, Writer, is_transcript};

use crate::monitor::Monitor;

/// Clients write in bursts. One pass takes in all of a burst.
const BURST: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every session of the user.
    Everything,
    /// Only the sessions that this monitor's proxy has seen.
    Own,
}

pub struct Handle {
    messages: Sender<Message>,
    thread: JoinHandle<()>,
}

enum Message {
    Change(notify::Result<notify::Event>),
    Stop,
}

pub fn start(monitor: Arc<Monitor>, scope: Scope) -> anyhow::Result<Handle> {
    let (messages, inbox) = channel();
    let changes = messages.clone();
    let folders = Folders::new(move |event| drop(changes.send(Message::Change(event))))
        .context("cannot watch for transcripts and settings")?;
    let mut follower = Follower::new(monitor, scope, Homes::locate()?, folders);
    let thread = std::thread::Builder::new().name("watcher".to_owned()).spawn(move || {
        follower.sweep();
        follower.catch_up();
        let mut is_running = true;
        while is_running {
            is_running = take_burst(&inbox, &mut follower);
            follower.catch_up();
        }
    })?;
    Ok(Handle { messages, thread })
}

impl Handle {
    /// Reads what has been written so far, then ends the watcher.
    pub fn stop(self) {
        if self.messages.send(Message::Stop).is_ok() {
            let _ = self.thread.join();
        }
    }
}

/// Sleeps until something happens. Returns whether to go on afterwards.
fn take_burst(inbox: &Receiver<Message>, follower: &mut Follower) -> bool {
    let mut message = match inbox.recv_timeout(follower.growth.pause()) {
        Err(RecvTimeoutError::Timeout) => return true,
        received => received.ok().or(Some(Message::Stop)),
    };
    let deadline = Instant::now() + BURST;
    let (mut changes, mut has_lost_events) = (BTreeMap::new(), false);
    while let Some(Message::Change(change)) = message {
        has_lost_events |= change.as_ref().map_or(true, notify::Event::need_rescan);
        if let Ok(event) = change {
            let is_replaced = matches!(
                event.kind,
                EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
            );
            for path in event.paths.iter().flat_map(|path| follower.folders.translate(path)) {
                *changes.entry(path).or_default() |= is_replaced;
            }
        }
        message = deadline.checked_duration_since(Instant::now()).and_then(|left| inbox.recv_timeout(left).ok());
    }
    changes.iter().for_each(|(path, is_replaced)| follower.notice(path, *is_replaced));
    if has_lost_events || message.is_some() {
        follower.sweep();
    }
    message.is_none()
}
