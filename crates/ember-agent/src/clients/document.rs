//! Edits JSON text in place, so that every byte outside an edit stays as its owner wrote it.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use ember_wire::json::Members;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

/// A JSON document. A value in it is addressed by its position among its siblings at each level.
pub struct Document {
    text: String,
}

struct Child {
    key: Option<String>,
    value: Range<usize>,
}

impl Document {
    /// A blank text is an empty object.
    pub fn new(text: &str) -> Result<Self> {
        let blank = text.trim_start_matches('\u{feff}').trim().is_empty();
        let document = Self { text: if blank { "{}\n" } else { text }.to_owned() };
        document.children(&[])?;
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self, path: &[usize]) -> Result<Value> {
        Ok(serde_json::from_str(&self.text[self.span(path)?])?)
    }

    /// An object's keys, or one `None` for each element of an array.
    pub fn keys(&self, path: &[usize]) -> Result<Vec<Option<String>>> {
        Ok(self.children(path)?.into_iter().map(|child| child.key).collect())
    }

    /// Of a repeated key, the last counts, as it does for the clients.
    pub fn position(&self, path: &[usize], key: &str) -> Result<Option<usize>> {
        Ok(self.keys(path)?.iter().rposition(|known| known.as_deref() == Some(key)))
    }

    /// Adds a last member (with a key) or element (without), indented like the rest. Returns its position.
    pub fn append(&mut self, path: &[usize], key: Option<&str>, value: &impl Serialize) -> Result<usize> {
        let (span, children) = (self.span(path)?, self.children(path)?);
        if self.text[span.clone()].starts_with('{') != key.is_some() {
            bail!("expected {} on line {}", if key.is_some() { "an object" } else { "a list" }, self.line(span.start));
        }
        let unit = self.indent_unit();
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let outer = format!("{newline}{}", unit.repeat(path.len()));
        let inner = format!("{outer}{unit}");
        let mut pretty = Vec::new();
        value.serialize(&mut Serializer::with_formatter(&mut pretty, PrettyFormatter::with_indent(unit.as_bytes())))?;
        let label = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let entry = format!("{inner}{label}{}", String::from_utf8(pretty)?.replace('\n', &inner));
        match children.last() {
            Some(last) => self.text.insert_str(last.value.end, &format!(",{entry}")),
            None => self.text.replace_range(span.start + 1..span.end - 1, &format!("{entry}{outer}")),
        }
        Ok(children.len())
    }

    /// Returns how many children are left.
    pub fn remove(&mut self, path: &[usize], position: usize) -> Result<usize> {
        let (span, children) = (self.span(path)?, self.children(path)?);
        let end = children.get(position).context("no such value")?.value.end;
        let gone = match (position, self.text[end..span.end].find(',')) {
            (0, Some(comma)) => span.start + 1..end + comma + 1,
            (0, None) => span.start + 1..span.end - 1,
            _ => children[position - 1].value.end..end,
        };
        self.text.replace_range(gone, "");
        Ok(children.len() - 1)
    }

    fn span(&self, path: &[usize]) -> Result<Range<usize>> {
        match path.split_last() {
            Some((&position, parent)) => {
                Ok(self.children(parent)?.get(position).context("no such value")?.value.clone())
            }
            None => Ok(self.locate(serde_json::from_str(self.text.trim_start_matches('\u{feff}'))?)),
        }
    }

    fn children(&self, path: &[usize]) -> Result<Vec<Child>> {
        let span = self.span(path)?;
        let json = &self.text[span.clone()];
        let child = |key, value| Child { key, value: self.locate(value) };
        if json.starts_with('{') {
            let Members(members) = serde_json::from_str(json)?;
            Ok(members.into_iter().map(|(key, value)| child(Some(key.0.into_owned()), value)).collect())
        } else if json.starts_with('[') {
            Ok(serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(|value| child(None, value)).collect())
        } else {
            bail!("expected an object or a list on line {}", self.line(span.start))
        }
    }

    /// `value` must borrow from this document's text.
    fn locate(&self, value: &RawValue) -> Range<usize> {
        let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + value.get().len()
    }

    fn line(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    fn indent_unit(&self) -> String {
        let indents = self.text.lines().map(|line| line.strip_suffix(line.trim_start()).unwrap_or_default());
        indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ").to_owned()
    }
}
