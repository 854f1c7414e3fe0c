//! Turns text into the facts that `ember-core` decides on. No I/O.
//!
//! [`prose`] finds the passages that ask for something, [`call`] says what a call would do (with [`shell`] and
//! [`script`] beneath it), and [`secret`] follows secrets from where they appear to where they would go.
#![forbid(unsafe_code)]
#![deny(clippy::indexing_slicing)]

pub mod call;
pub mod effect;
mod encoding;
pub mod host;
pub mod names;
pub mod packages;
pub mod path;
pub mod project;
pub mod prose;
pub mod script;
pub mod secret;
pub mod shell;
mod word_list;
pub mod zone;

/// Builds the tables that the first call would otherwise wait for.
pub fn load_tables() {
    std::sync::LazyLock::force(&prose::lexicon::LEXICON);
    secret::Vault::new(secret::Key(0, 0)).redact(&secret::Shapes::default(), " ");
    shell::table::lists("everyday", "");
    zone::Places::built_in("", "");
}

/// The `left: right` lines of a data file, without its comments.
fn entries(data: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    data.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
}

/// The lines of `text`, found with `memchr`, as whole tool results go through here.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain((!text.ends_with('\n')).then_some(text.len()));
    let lines = ends.filter_map(move |end| text.get(std::mem::replace(&mut start, end + 1)..end));
    lines.map(|line| line.strip_suffix('\r').unwrap_or(line))
}

/// At most `limit` bytes from the start of `text`.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}
