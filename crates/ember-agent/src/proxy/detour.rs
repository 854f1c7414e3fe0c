//! Upstreams that `run` adds for an agent with several providers, each under a path of its own.

use std::sync::Mutex;

use crate::threads::lock;

pub const PREFIX: &str = "/via/";

#[derive(Default)]
pub struct Detours(Mutex<Vec<String>>);

impl Detours {
    /// Returns the path that stands for `base_url`.
    pub fn add(&self, base_url: String) -> String {
        let mut bases = lock(&self.0);
        bases.push(base_url);
        format!("{PREFIX}{}", bases.len() - 1)
    }

    /// Where a request for `target` goes.
    pub fn url(&self, target: &str) -> Option<String> {
        let numbered = target.strip_prefix(PREFIX)?;
        let (number, rest) = numbered.split_at(numbered.find(['/', '?']).unwrap_or(numbered.len()));
        let bases = lock(&self.0);
        Some(format!("{}{rest}", bases.get(number.parse::<usize>().ok()?)?))
    }
}
