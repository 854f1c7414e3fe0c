//! Edits to a JSON document that leave every other byte as it was.

use std::cmp::Ordering;
use std::ops::Range;

use bytes::Bytes;
use serde_json::{Map, Value};

use super::outline::Node;

/// A stretch of an edited body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A range of the request's body.
    Original(Range<usize>),
    Inserted(Bytes),
}

#[derive(Clone, Debug, Default)]
pub struct Splices(Vec<(Range<usize>, Bytes)>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, with: impl Into<Bytes>) {
        self.0.push((range, with.into()));
    }

    /// Insertions at one place keep their order.
    pub fn insert(&mut self, at: usize, text: impl Into<Bytes>) {
        self.replace(at..at, text);
    }

    /// Adds `element` at the end of a list.
    pub fn append(&mut self, list: &Node, element: &str) {
        match list.elements().last() {
            Some(last) => self.insert(last.span().end, format!(",{element}")),
            None => self.replace(list.span(), format!("[{element}]")),
        }
    }

    /// Takes entries out of a list of which at least one stays. `entries` says of each where it lies and whether it goes.
    pub fn remove(&mut self, entries: &[(Range<usize>, bool)]) {
        let first_kept = entries.iter().position(|(_, goes)| !goes).unwrap_or_default();
        for (at, (span, _)) in entries.iter().enumerate().filter(|(_, (_, goes))| *goes) {
            match at.cmp(&first_kept) {
                Ordering::Less => self.replace(span.start..entries[at + 1].0.start, ""),
                Ordering::Equal => {}
                Ordering::Greater => self.replace(entries[at - 1].0.end..span.end, ""),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The edited form of `whole`. Of two edits that overlap, the first wins.
    pub fn pieces(mut self, whole: Range<usize>) -> Vec<Piece> {
        self.0.sort_by_key(|(range, _)| (range.start, !range.is_empty()));
        let mut pieces = Vec::new();
        let mut at = whole.start;
        for (range, text) in self.0 {
            if range.start >= at {
                pieces.extend((at < range.start).then_some(Piece::Original(at..range.start)));
                pieces.push(Piece::Inserted(text));
                at = range.end;
            }
        }
        pieces.extend((at < whole.end).then_some(Piece::Original(at..whole.end)));
        pieces
    }

    pub fn apply(self, node: &Node) -> Vec<u8> {
        let start = node.span().start;
        let mut edited = Vec::with_capacity(node.raw.len());
        for piece in self.pieces(node.span()) {
            edited.extend_from_slice(match &piece {
                Piece::Original(range) => &node.raw[range.start - start..range.end - start],
                Piece::Inserted(text) => text,
            });
        }
        edited
    }
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// `object` with the given members set, or removed where the value is `None`.
pub fn with_members(object: &Node, changes: &[(&str, Option<String>)]) -> String {
    let kept = object.members().filter(|(key, _)| changes.iter().all(|(changed, _)| changed != key));
    let kept = kept.map(|(key, value)| format!("{}:{}", quoted(key), value.json()));
    let set = changes.iter().filter_map(|(key, value)| Some(format!("{}:{}", quoted(key), value.as_ref()?)));
    format!("{{{}}}", kept.chain(set).collect::<Vec<_>>().join(","))
}

/// An object without its member `key`, as a value to build on. It is empty if only JavaScript could read the rest.
pub fn without(object: &Node, key: &str) -> Value {
    serde_json::from_str(&with_members(object, &[(key, None)])).unwrap_or_else(|_| Value::Object(Map::new()))
}
