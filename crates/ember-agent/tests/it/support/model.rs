//! A scripted model API on loopback.

use std::collections::VecDeque;
use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::http::{Framing, Headers, read_head};
use super::{Block, Dialect, Raw, Signal, text};

/// Answers in the dialect that a request's path names, streaming if it asks for that.
///
/// A scripted turn goes to the next request that offers tools, and a raw reply to the next request of any kind. Side
/// requests, and all requests once the script has run out, get the text `Done.`
pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

/// One request, and the body of its reply as far as it has been sent.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
    pub sent: Vec<u8>,
    /// Counts the model's connections from 0.
    pub connection: usize,
}

#[derive(Default)]
struct State {
    script: VecDeque<Scripted>,
    requests: Vec<Received>,
    is_closed: bool,
}

enum Scripted {
    Turn(Vec<Block>, Option<Pause>),
    Raw(Raw),
}

struct Pause {
    before: String,
    signal: Signal,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = model.state.clone();
        thread::spawn(move || {
            let open = listener.incoming().flatten().take_while(|_| !state.lock().unwrap().is_closed);
            for (connection, stream) in open.enumerate() {
                let state = state.clone();
                thread::spawn(move || serve(stream, connection, &state));
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Queues a turn.
    pub fn say(&self, blocks: impl IntoIterator<Item = Block>) -> &Self {
        self.queue(Scripted::Turn(blocks.into_iter().collect(), None))
    }

    /// Queues a turn whose stream waits for the returned signal before the first frame that contains `before`.
    pub fn say_and_pause(&self, blocks: impl IntoIterator<Item = Block>, before: &str) -> Signal {
        let signal = Signal::default();
        let pause = Pause { before: before.to_owned(), signal: signal.clone() };
        self.queue(Scripted::Turn(blocks.into_iter().collect(), Some(pause)));
        signal
    }

    /// Queues a raw reply.
    pub fn reply(&self, raw: Raw) -> &Self {
        self.queue(Scripted::Raw(raw))
    }

    pub fn requests(&self) -> Vec<Received> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The requests that offered tools.
    pub fn turns(&self) -> Vec<Received> {
        self.requests().into_iter().filter(Received::offers_tools).collect()
    }

    #[track_caller]
    pub fn last_request(&self) -> Received {
        self.requests().pop().expect("the model got no request")
    }

    fn queue(&self, scripted: Scripted) -> &Self {
        self.state.lock().unwrap().script.push_back(scripted);
        self
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.state.lock().unwrap().is_closed = true;
        // Wakes the accepting thread.
        let _ = TcpStream::connect(self.address);
    }
}

impl Received {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// `Null` if the body is not JSON.
    pub fn json(&self) -> Value {
        let parsed = match self.headers.get("content-encoding") {
            Some("zstd") => ruzstd::decoding::StreamingDecoder::new(&*self.body)
                .ok()
                .and_then(|plain| serde_json::from_reader(plain).ok()),
            _ => serde_json::from_slice(&self.body).ok(),
        };
        parsed.unwrap_or_default()
    }

    fn offers_tools(&self) -> bool {
        let body = self.json();
        let mut holders = body["input"].as_array().into_iter().flatten().chain([&body]);
        Dialect::of_path(&self.path).is_some() && holders.any(|holder| holder["tools"].get(0).is_some())
    }
}

impl State {
    fn answer(&mut self, request: &Received) -> Raw {
        let is_due = |next: &mut Scripted| matches!(next, Scripted::Raw(_)) || request.offers_tools();
        let (blocks, pause) = match self.script.pop_front_if(is_due) {
            Some(Scripted::Raw(raw)) => return raw,
            Some(Scripted::Turn(blocks, pause)) => (blocks, pause),
            None => (vec![text("Done.")], None),
        };
        let Some(dialect) = Dialect::of_path(&request.path).filter(|_| request.method == "POST") else {
            return answer_other_path(request);
        };
        let body = request.json();
        let whole = dialect.whole(&blocks, &body);
        if body["stream"] != true && !request.path.contains(":streamGenerateContent") {
            return Raw::json(200, &whole);
        }
        let frames = dialect.stream(&whole);
        let Some(Pause { before, signal }) = pause else { return Raw::sse(frames) };
        let (early, late) = frames.split_at(frames.iter().position(|frame| frame.contains(&before)).unwrap());
        Raw::sse(early).wait(&signal).chunks(late)
    }
}

fn answer_other_path(request: &Received) -> Raw {
    // Codex tries a websocket first, and falls back at once only on this status.
    if request.headers.get("upgrade").is_some() {
        return Raw::new(426).body("");
    }
    if request.path.contains("/count_tokens") {
        return Raw::json(200, &json!({"input_tokens": request.body.len() / 4}));
    }
    Raw::json(404, &json!({"type": "error", "error": {"type": "not_found_error", "message": "not scripted"}}))
}

fn serve(stream: TcpStream, connection: usize, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(&stream);
    loop {
        let (line, headers) = read_head(&mut reader)?;
        let mut words = line.split(' ').map(str::to_owned);
        let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let mut body = Vec::new();
        Framing::of(&headers).unwrap_or(Framing::Left(0)).read_all(&mut reader, &mut body)?;

        let with_body = method != "HEAD";
        let request = Received { method, path, headers, body, sent: Vec::new(), connection };
        let mut locked = state.lock().unwrap();
        let (reply, index) = (locked.answer(&request), locked.requests.len());
        locked.requests.push(request);
        drop(locked);
        reply.play(&mut &stream, with_body, |bytes| state.lock().unwrap().requests[index].sent.extend(bytes))?;
    }
}
