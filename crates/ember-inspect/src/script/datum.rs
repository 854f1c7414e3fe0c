//! What an expression in a script may be worth.

use super::tokens::Tokens;
use crate::effect::Source;
use crate::shell::value::{UNKNOWN, Value};

/// How many alternatives of one value are followed. Any more count as one unknown, of all their origins.
pub const MAX_CHOICES: usize = 64;

/// The entries of a list, record or argument list. The key of a positional one is empty.
pub type Entries<'t> = Vec<(String, Datum<'t>)>;

#[derive(Clone)]
pub enum Datum<'t> {
    Text(Value),
    /// Something that the script did not define, by its dotted name: `os.environ`, `tools.exec_command`.
    Global(String),
    Entries(Entries<'t>),
    AnyOf(Vec<Datum<'t>>),
    Function {
        parameters: Tokens<'t>,
        body: Tokens<'t>,
    },
}

impl<'t> Datum<'t> {
    pub fn unknown() -> Self {
        Self::Text(Value::unknown([]))
    }

    pub fn unknown_from<'d>(data: impl IntoIterator<Item = &'d Self>) -> Self
    where
        't: 'd,
    {
        Self::Text(Value::joined(&Vec::from_iter(data.into_iter().map(Self::value)), "").with_text(UNKNOWN))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Entries(items.into_iter().map(|item| (String::new(), item)).collect())
    }

    pub fn any_of(data: impl IntoIterator<Item = Self>) -> Self {
        let mut choices: Vec<Self> = data.into_iter().flat_map(Self::choices).collect();
        if choices.len() > MAX_CHOICES {
            let excess = choices.split_off(MAX_CHOICES);
            choices.push(Self::unknown_from(&excess));
        }
        choices.dedup_by(|a, b| matches!((a, b), (Self::Text(a), Self::Text(b)) if a == b));
        if choices.len() > 1 { Self::AnyOf(choices) } else { choices.pop().unwrap_or_else(Self::unknown) }
    }

    pub fn choices(self) -> Vec<Self> {
        if let Self::AnyOf(choices) = self { choices } else { vec![self] }
    }

    /// What a loop over it would see.
    pub fn items(self) -> Vec<Self> {
        match self {
            Self::Entries(entries) => entries.into_iter().map(|entry| entry.1).collect(),
            Self::AnyOf(choices) => choices.into_iter().flat_map(Self::items).collect(),
            other => vec![Self::Text(other.value().with_text(UNKNOWN))],
        }
    }

    pub fn member(self, key: &str) -> Self {
        match self {
            Self::Global(name) if matches!(&*name, "globalThis" | "this" | "self") => Self::Global(key.to_owned()),
            Self::Global(name) => Self::Global(format!("{name}.{key}")),
            Self::AnyOf(choices) => Self::any_of(choices.into_iter().map(|choice| choice.member(key))),
            Self::Entries(_) if key.contains(UNKNOWN) => Self::any_of(self.items()),
            Self::Entries(mut entries) => {
                let at = entries.iter().rposition(|entry| entry.0 == key).or(key.parse().ok());
                at.filter(|&at| at < entries.len()).map_or_else(Self::unknown, |at| entries.swap_remove(at).1)
            }
            other => Self::Text(other.value().with_text(UNKNOWN)),
        }
    }

    /// Whether nothing is known of it, not even where it comes from.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Text(value) => !value.is_spelled() && value.sources.is_empty(),
            Self::Entries(entries) => !entries.is_empty() && entries.iter().all(|entry| entry.1.is_blank()),
            _ => false,
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Text(value) => value.clone(),
            Self::Global(name) => Value::unknown(environment(name)),
            Self::Entries(entries) => Value::joined(&Vec::from_iter(entries.iter().map(|entry| entry.1.value())), " "),
            Self::AnyOf(choices) => Value::joined(&Vec::from_iter(choices.iter().map(Self::value)), " ").obscured(),
            Self::Function { .. } => Value::unknown([]),
        }
    }

    /// Roughly the bytes that a copy takes. It compounds with depth, so that the limit on work also limits nesting.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(value) => value.weight(),
            Self::Global(name) => name.len() + 16,
            Self::Entries(entries) => {
                entries.iter().map(|(key, item)| key.len() + item.weight()).sum::<usize>() * 9 / 8 + 16
            }
            Self::AnyOf(choices) => choices.iter().map(Self::weight).sum(),
            Self::Function { .. } => 16,
        }
    }
}

fn environment(name: &str) -> Option<Source> {
    let roots = ["os.environ", "process.env", "Bun.env", "Deno.env", "ENV", "$ENV"];
    match roots.iter().find_map(|root| name.strip_prefix(root))? {
        "" => Some(Source::Environment),
        rest if rest.contains(UNKNOWN) => Some(Source::Environment),
        rest => Some(Source::Variable(rest.strip_prefix('.')?.to_owned())),
    }
}
