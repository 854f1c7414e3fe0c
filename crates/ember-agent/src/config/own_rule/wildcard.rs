//! A name that may hold `*`, `?`, `[a-z]` or `{a,b}`.

use globset::{GlobBuilder, GlobSet};

pub const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug)]
pub enum Wildcard {
    /// Most names are plain, and the hook compiles every rule for each call.
    Plain(String),
    Glob(GlobSet),
}

impl Wildcard {
    pub fn new(text: &str) -> Result<Self, String> {
        Self::compile(text, false)
    }

    /// Only `**` goes past a `/`.
    pub fn for_paths(text: &str) -> Result<Self, String> {
        Self::compile(text, true)
    }

    fn compile(text: &str, stops_at_slash: bool) -> Result<Self, String> {
        if !text.contains(SPECIAL) {
            return Ok(Self::Plain(text.to_owned()));
        }
        let glob = GlobBuilder::new(text).literal_separator(stops_at_slash).build();
        let set = glob.and_then(|glob| GlobSet::new([glob]));
        set.map(Self::Glob).map_err(|error| format!("`{text}`: {}", error.kind()))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Plain(plain) => plain == text,
            Self::Glob(glob) => glob.is_match(text),
        }
    }
}
