//! An agent that keeps its connection open and does as little as it can.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use crate::mock::Mock;
use crate::script::Script;
use crate::support::Dialect;

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(BufReader::with_capacity(64 << 10, stream))
    }

    /// The time from the request's first byte to the reply's last, and whether the reply kept its length.
    pub fn play(&mut self, mock: &Mock, script: &Script, turn: usize) -> (Duration, bool) {
        let (path, session, length) = (script.dialect.path(), &script.session, script.length(turn));
        let session_header = match script.dialect {
            Dialect::Anthropic => "x-claude-code-session-id",
            Dialect::Responses => "session-id",
            Dialect::Chat => "x-opencode-session-id",
            Dialect::Gemini => "x-session-id",
        };
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\nx-api-key: none\r\n\
             {session_header}: {session}\r\nx-script: {session}\r\ncontent-length: {length}\r\n\r\n"
        );
        let [history, last, tail] = script.body(turn);
        mock.expect(session, script.turns[turn].reply.clone());
        let start = Instant::now();
        write_all(self.0.get_ref(), &mut [head.as_bytes(), history, last, tail].map(IoSlice::new)).unwrap();
        let received = self.read_reply().unwrap();
        (start.elapsed(), received == script.turns[turn].reply_length as u64)
    }

    fn read_reply(&mut self) -> io::Result<u64> {
        let headers = read_head(&mut self.0)?;
        assert!(headers[""].contains(" 200 "), "{}", headers[""]);
        if let Some(length) = headers.get("content-length") {
            return self.skip(length.parse().unwrap());
        }
        let mut total = 0;
        loop {
            let length = u64::from_str_radix(&read_line(&mut self.0)?, 16).unwrap();
            total += self.skip(length + 2)? - 2;
            if length == 0 {
                return Ok(total);
            }
        }
    }

    fn skip(&mut self, length: u64) -> io::Result<u64> {
        io::copy(&mut self.0.by_ref().take(length), &mut io::sink())
    }
}

/// By lower-case name. The first line is under the empty one.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<HashMap<String, String>> {
    let mut headers = HashMap::from([(String::new(), read_line(reader)?)]);
    while let Some((name, value)) = read_line(reader)?.split_once(": ") {
        headers.insert(name.to_ascii_lowercase(), value.to_owned());
    }
    Ok(headers)
}

pub fn write_all(mut stream: &TcpStream, mut pieces: &mut [IoSlice<'_>]) -> io::Result<()> {
    while !pieces.is_empty() {
        let written = stream.write_vectored(pieces)?;
        IoSlice::advance_slices(&mut pieces, written);
    }
    Ok(())
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().unwrap_or_else(|| Err(ErrorKind::UnexpectedEof.into()))
}
