//! `events.sock`: the lines of every event log, as they are written.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{CONTROL, PUBLISH, request};
use crate::store::DataDir;
use crate::threads::{Worker, lock};

const MAX_READERS: usize = 16;
/// A reader that falls this far behind is dropped.
const MAX_LAG_BYTES: usize = 4 << 20;
/// How long the last events get to reach their readers when we stop.
const PARTING: Duration = Duration::from_millis(250);

/// In the daemon it serves the readers. In any other process it passes the lines to the daemon, if there is one.
pub struct Feed {
    data_dir: DataDir,
    audience: Mutex<Option<(UnixListener, Vec<Reader>)>>,
    forwarder: Worker<Vec<u8>>,
}

struct Reader {
    stream: Arc<UnixStream>,
    queue: Sender<Arc<Vec<u8>>>,
    lag: Arc<AtomicUsize>,
    thread: JoinHandle<io::Result<()>>,
}

impl Feed {
    pub fn new(data_dir: &DataDir) -> Self {
        Self { data_dir: data_dir.clone(), audience: Mutex::new(None), forwarder: Worker::default() }
    }

    pub fn serve(&self, listener: UnixListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let mut audience = lock(&self.audience);
        let readers = audience.take().map(|(_, readers)| readers).unwrap_or_default();
        *audience = Some((listener, readers));
        Ok(())
    }

    /// Never waits.
    pub fn publish(&self, lines: Vec<u8>) {
        if lines.is_empty() {
            return;
        }
        if let Some((listener, readers)) = &mut *lock(&self.audience) {
            // Accepting here, and not on a thread, means that a reader misses nothing written after it connected.
            readers.extend(listener.incoming().map_while(Result::ok).filter_map(|stream| Reader::start(stream).ok()));
            let lines = Arc::new(lines);
            readers.retain(|reader| reader.send(&lines));
            readers.truncate(MAX_READERS);
        } else if self.data_dir.path().join(CONTROL).exists() {
            let data_dir = self.data_dir.clone();
            let forward = move |batches: Receiver<Vec<u8>>| {
                batches.iter().for_each(|lines| drop(request(&data_dir, PUBLISH, &lines)))
            };
            self.forwarder.send(lines, || forward);
        }
    }

    pub fn finish(&self) {
        self.forwarder.finish(PARTING);
        let is_behind = || lock(&self.audience).iter().any(|(_, readers)| readers.iter().any(Reader::is_behind));
        let deadline = Instant::now() + PARTING;
        while is_behind() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Reader {
    fn start(stream: UnixStream) -> io::Result<Self> {
        // On macOS it inherits the listener's mode.
        stream.set_nonblocking(false)?;
        // This fails if the reader has already left, and then it must not take a place.
        (&stream).write(b"").map(drop)?;
        let (stream, lag) = (Arc::new(stream), Arc::new(AtomicUsize::new(0)));
        let (queue, batches) = mpsc::channel::<Arc<Vec<u8>>>();
        let (out, behind) = (Arc::clone(&stream), Arc::clone(&lag));
        let thread = thread::Builder::new().spawn(move || {
            for lines in batches {
                (&*out).write_all(&lines)?;
                behind.fetch_sub(lines.len(), Ordering::Relaxed);
            }
            Ok(())
        })?;
        Ok(Self { stream, queue, lag, thread })
    }

    /// Whether the reader is still there, and keeps up.
    fn send(&self, lines: &Arc<Vec<u8>>) -> bool {
        self.lag.fetch_add(lines.len(), Ordering::Relaxed) < MAX_LAG_BYTES && self.queue.send(Arc::clone(lines)).is_ok()
    }

    fn is_behind(&self) -> bool {
        self.lag.load(Ordering::Relaxed) > 0 && !self.thread.is_finished()
    }
}

impl Drop for Reader {
    /// Ends a write that would otherwise block its thread for good.
    fn drop(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_reader_that_never_reads_is_dropped_and_holds_up_nobody() {
        let folder = tempfile::tempdir().unwrap();
        let (feed, path) = (Feed::new(&DataDir::locate(Some(folder.path().into())).unwrap()), folder.path().join("s"));
        feed.serve(UnixListener::bind(&path).unwrap()).unwrap();
        let [mut stalled, mut attentive] = [(); 2].map(|()| UnixStream::connect(&path).unwrap());
        let mut batch = vec![b'\n'; MAX_LAG_BYTES / 8];
        for _ in 0..16 {
            feed.publish(batch.clone());
            attentive.read_exact(&mut batch).unwrap();
        }
        assert!(stalled.read_to_end(&mut Vec::new()).unwrap() < MAX_LAG_BYTES);
    }
}
