//! A successful reply to an inference request, on its way through the gate.

mod batches;
mod enforced;
mod observed;

use bytes::Bytes;
use ember_wire::api::{Gate, Passed};
pub use enforced::enforced;
use hyper::HeaderMap;
pub use observed::observed;

use super::encoding::Decoder;
use super::judge::SessionJudge;
use super::limits::MAX_REPLY_BYTES;
use super::workload;

/// Decompresses a reply and shows it to the gate.
struct Screen {
    decoder: Decoder,
    gate: Gate,
    judge: SessionJudge,
    /// Since the gate last held nothing. It reads all of them when the call or the reply is whole.
    pending_bytes: usize,
}

/// What came of one piece of the reply.
struct Screened {
    bytes: Bytes,
    /// Why nothing more can be read.
    fault: Option<String>,
}

impl Screen {
    fn new(headers: &HeaderMap, gate: Gate, judge: SessionJudge) -> std::io::Result<Self> {
        let gate = gate.after(judge.earlier_calls);
        Ok(Self { decoder: Decoder::new(headers, MAX_REPLY_BYTES)?, gate, judge, pending_bytes: 0 })
    }

    fn push(&mut self, piece: Bytes, is_last: bool) -> Screened {
        let decoded = match self.decoder.decode(piece, is_last) {
            Ok(decoded) => decoded,
            Err(error) => {
                return Screened { bytes: Bytes::new(), fault: Some(format!("it cannot be decompressed: {error}")) };
            }
        };
        self.pending_bytes += decoded.len();
        let Passed { bytes, broken } = workload::run(self.pending_bytes, || self.pass(decoded, is_last));
        self.pending_bytes = self.pending_bytes.saturating_sub(bytes.len());
        Screened { bytes, fault: broken.map(|broken| broken.to_string()) }
    }

    fn pass(&mut self, decoded: Bytes, is_last: bool) -> Passed {
        let passed = if decoded.is_empty() { Passed::default() } else { self.gate.push(decoded, &mut self.judge) };
        if !is_last || passed.broken.is_some() {
            return passed;
        }
        let Passed { bytes: rest, broken } = self.gate.finish(&mut self.judge);
        let bytes = match (passed.bytes, rest) {
            (only, other) | (other, only) if other.is_empty() => only,
            (first, second) => [first, second].concat().into(),
        };
        Passed { bytes, broken }
    }
}
