//! Takes secrets out of text that is stored or shown.

use std::ops::Range;

use super::search::Search;
use super::{Shapes, Vault, layers, positions, range_in, stores};
use crate::prose::reveal::undisguise;

/// How little is enough to count as a secret.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Reach {
    Name,
    Text,
    Credentials,
}

pub(super) fn redact(vault: &Vault, shapes: &Shapes, text: &str, reach: Reach) -> String {
    let plain = undisguise(text);
    let ranges = secret_ranges(vault, shapes, &plain, reach);
    // Invisible characters are evidence, so they stay unless they may be hiding a secret.
    if ranges.is_empty() && secret_ranges(vault, shapes, &layers::in_tag_characters(text), reach).is_empty() {
        return text.to_owned();
    }
    masked(&plain, ranges)
}

fn secret_ranges(vault: &Vault, shapes: &Shapes, text: &str, reach: Reach) -> Vec<Range<usize>> {
    if text.is_empty() {
        return Vec::new();
    }
    let found = Search::new(vault, shapes, text).locate(text, 0);
    let mut ranges: Vec<_> = found.into_iter().map(|it| it.range).collect();
    ranges.extend(if reach == Reach::Name { positions::in_address(text) } else { positions::likely(text) });
    if reach == Reach::Credentials {
        // A command carries the file's lines in quotes.
        for part in text.split(['"', '\'']).skip(1).step_by(2).chain([text]) {
            let start = range_in(text, part).start;
            ranges.extend(stores::secrets(part).into_iter().map(|it| start + it.range.start..start + it.range.end));
        }
    }
    ranges
}

fn masked(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_unstable_by_key(|range| range.start);
    let (mut clean, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            clean.push_str(&text[done..range.start]);
            clean.push_str("[secret]");
        }
        done = done.max(range.end);
    }
    clean + &text[done..]
}
