//! Accepts connections, serves them, and drains them at shutdown.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::lanes::{Lane, Lanes};
use super::limits::{DRAIN_TIMEOUT, IDLE_CONNECTION_TIMEOUT, MAX_CONNECTIONS};
use super::{Listeners, Proxy, route};
use crate::hook::Prompts;
use crate::monitor::Monitor;

/// Each connection's read buffer, and so the longest head. Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;
/// How long a connection past the limit has to ask, and read its refusal.
const CROWDED_TIMEOUT: Duration = Duration::from_secs(1);
/// After a failed `accept`, which is mostly a want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

pub struct Server {
    proxy: Proxy,
    _lanes: Lanes,
    /// Every connection holds a receiver, so its closing says that they have all ended.
    stopping: watch::Sender<()>,
    tasks: JoinSet<()>,
}

impl Server {
    pub fn start(listeners: Listeners, monitor: Arc<Monitor>, prompts: Arc<Prompts>) -> anyhow::Result<Self> {
        route::reject_loop(&monitor.config(), listeners.address)?;
        let proxy = Proxy::new(monitor, prompts, listeners.address);
        let lanes = Lanes::start(&proxy)?;
        let on_first_lane = lanes.all[0].runtime.enter();
        let (stopping, stop) = watch::channel(());
        let mut tasks = JoinSet::new();
        for socket in listeners.sockets {
            socket.set_nonblocking(true)?;
            tasks.spawn(accept(TcpListener::from_std(socket)?, lanes.all.clone(), stop.clone()));
        }
        let cache = proxy.cache.clone();
        tasks.spawn(async move {
            loop {
                sleep(SWEEP_INTERVAL).await;
                cache.sweep();
            }
        });
        drop(on_first_lane);
        Ok(Self { proxy, _lanes: lanes, stopping, tasks })
    }

    /// Adds an upstream beside the configured ones, and returns the base URL that stands for it.
    pub fn route(&self, base_url: &str) -> anyhow::Result<String> {
        let base_url = crate::config::parse_url(base_url).map_err(anyhow::Error::msg)?;
        Ok(format!("http://{}{}", self.proxy.address, self.proxy.detours.add(base_url)))
    }

    /// Frees the port at once, and waits for the replies that are under way.
    pub async fn drain(&mut self) {
        self.tasks.shutdown().await;
        self.stopping.send_replace(());
        let _ = timeout(DRAIN_TIMEOUT, self.stopping.closed()).await;
    }
}

async fn accept(socket: TcpListener, lanes: Arc<[Lane]>, stop: watch::Receiver<()>) {
    loop {
        match socket.accept().await.and_then(|(stream, _)| stream.into_std()) {
            Ok(stream) => {
                let crowded = lanes.iter().map(Lane::connections).sum::<usize>() >= MAX_CONNECTIONS;
                let lane = Lane::least_busy(&lanes);
                lane.runtime.spawn(serve(stream, lane.proxy.clone(), crowded, stop.clone()));
            }
            Err(error) => {
                lanes[0].proxy.monitor.report(&format!("a connection could not be accepted: {error}"));
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

/// A client that hangs up ends this future, and with it the request upstream.
async fn serve(
    stream: std::net::TcpStream,
    proxy: Arc<Proxy>,
    crowded: bool,
    mut stop: watch::Receiver<()>,
) -> io::Result<()> {
    let stream = TcpStream::from_std(stream)?;
    // Without it, a small write waits up to 40 ms for the last one's acknowledgement.
    stream.set_nodelay(true)?;
    let proxy = &*proxy;
    let service = service_fn(|request| async move { Ok::<_, Infallible>(proxy.answer(request, crowded).await) });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if crowded { CROWDED_TIMEOUT } else { IDLE_CONNECTION_TIMEOUT })
            .keep_alive(!crowded)
            .max_buf_size(BUFFER_BYTES)
            .auto_date_header(false)
            .serve_connection(TokioIo::new(stream), service)
    );
    tokio::select! {
        biased;
        _ = connection.as_mut() => return Ok(()),
        _ = stop.changed() => connection.as_mut().graceful_shutdown(),
    }
    connection.await.map_err(io::Error::other)
}
