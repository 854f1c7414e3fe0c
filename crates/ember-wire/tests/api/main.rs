//! The model APIs, byte by byte: requests, amendments and the gate.

mod amendments;
mod callers;
mod fast_path;
mod gate_anthropic;
mod gate_common;
mod gate_openai;
mod gemini;
mod oddities;
mod origins;
mod replies;
mod requests;
mod stand_ins;
mod support;
