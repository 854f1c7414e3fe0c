//! Recognises secrets, follows known ones by keyed fingerprints, and takes them out of text that is stored.
//!
//! A value is a secret by its shape (`shapes`), by its name (`fields`), or by where it came from (`stores`).
//! `positions` and `patterns` add what is only worth redacting, and `layers` undoes encodings. The [`Vault`] joins them.

mod discovery;
mod fields;
mod fingerprints;
mod known;
mod layers;
mod listings;
mod names;
mod patterns;
mod positions;
mod redaction;
mod search;
mod services;
mod shapes;
mod stores;
mod values;
mod vault;

use std::ops::Range;

pub use fingerprints::Key;
pub use known::Known;
pub use listings::files_shown;
pub use names::is_secret_name;
pub use search::Found;
pub(crate) use services::{is_shared, service_named};
pub use shapes::Shapes;
pub(crate) use values::looks_random;
pub use vault::{Entry, Vault};

/// A secret in a text.
struct Spotted {
    range: Range<usize>,
    known: Known,
}

impl Spotted {
    fn new(range: Range<usize>, label: &str, certain: bool, owners: &[&str]) -> Self {
        Self { range, known: Known::new(label, certain, owners) }
    }
}

/// Where `part`, a slice of `text`, lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}
