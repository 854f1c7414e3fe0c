//! A settings file, read so that each mistake names its line.

use anyhow::anyhow;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use super::own_rule::{OwnRule, WrittenRule};

pub struct Document<'a> {
    text: &'a str,
    /// As much as could be read.
    table: Spanned<DeTable<'a>>,
    syntax_errors: Vec<Error>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (table, syntax_errors) = DeTable::parse_recoverable(text);
        Self { text, table, syntax_errors }
    }

    /// All but the rules, whose field is marked with `values::read_apart`.
    pub fn settings<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        match self.syntax_errors.first() {
            Some(error) => Err(self.locate(error)),
            None => T::deserialize(self.table.clone().into_deserializer()).map_err(|error| self.locate(&error)),
        }
    }

    /// Each is read by itself, so that one mistake need not take the others with it.
    pub fn rules(&self) -> impl Iterator<Item = anyhow::Result<OwnRule>> {
        let entries = self.table.get_ref().get("rules").and_then(|rules| rules.get_ref().as_array());
        entries.into_iter().flat_map(|entries| entries.iter()).map(|entry| self.rule(entry))
    }

    fn rule(&self, entry: &Spanned<DeValue<'a>>) -> anyhow::Result<OwnRule> {
        let written = WrittenRule::deserialize(entry.clone().into_deserializer()).map_err(|it| self.locate(&it))?;
        let line = self.line_at(entry.span().start);
        OwnRule::new(written, line).map_err(|mistake| anyhow!("line {line}: {mistake}"))
    }

    fn locate(&self, error: &Error) -> anyhow::Error {
        let line = self.line_at(error.span().map_or(0, |span| span.start));
        anyhow!("line {line}: {}", error.message().trim_end())
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', self.text.as_bytes()).take_while(|&at| at < offset).count()
    }
}
