//! Decides which values are worth following, by where they appeared.

use std::collections::HashMap;

use super::names::is_secret_name;
use super::values::{is_placeholder, is_plain_word, is_reference, may_be_password};
use super::{Known, Shapes, Spotted, patterns, positions, stores};
use crate::word_list::is_among;

const MAX_ANSWER_BYTES: usize = 4096;
const LEAST_ISSUED_BYTES: usize = 20;
/// A longer argument is no field's label.
const MAX_LABEL_BYTES: usize = 60;
const MAX_OWNERS: usize = 8;

pub(super) fn in_result(shapes: &Shapes, text: &str, sensitive: bool, issuer: Option<&str>) -> Vec<Spotted> {
    // A short answer from a service may be a login. Looking for that in all output would cost too much.
    let is_answer = issuer.is_some() && text.len() <= MAX_ANSWER_BYTES;
    let mut found = if is_answer { shapes.all(text) } else { shapes.marked(text) };
    if sensitive {
        found.extend(stores::secrets(&stores::without_public_keys(text)));
    }
    for Spotted { range, known } in &mut found {
        known.certain |= is_answer && range.len() >= LEAST_ISSUED_BYTES;
        known.owners.extend(issuer.map(str::to_owned));
    }
    found
}

pub(super) fn in_prompt(shapes: &Shapes, text: &str) -> Vec<Spotted> {
    let placed = patterns::exact(text).into_iter().chain(positions::announced(text));
    let passwords = placed.filter(|range| may_be_password(&text[range.clone()]));
    let typed = passwords.map(|range| Spotted::new(range, "a secret that the user typed", false, &[""]));
    shapes.all(text).into_iter().chain(typed).collect()
}

/// Whether one argument names a secret that another gives, as in `{"element": "Password", "text": "…"}`.
pub(super) fn fills_secret_field(arguments: &[(&str, &str)]) -> bool {
    arguments.iter().any(|(_, value)| value.len() <= MAX_LABEL_BYTES && is_secret_name(value))
}

pub(super) fn in_argument(key: &str, value: &str, fills_secret_field: bool) -> Vec<Spotted> {
    let last_key = key.rsplit('.').next().unwrap_or(key);
    let is_filled_in = fills_secret_field && is_among(last_key, &["value", "text"]) && !is_secret_name(value);
    let is_whole = (is_secret_name(key) || is_filled_in) && !is_reference(value) && !value.contains(' ');
    let placed = patterns::exact(value).into_iter().filter(|range| may_be_password(&value[range.clone()]));
    let ranges = is_whole.then_some(0..value.len()).into_iter().chain(placed);
    ranges.map(|range| Spotted::new(range, "a password in a call", false, &[""])).collect()
}

/// One reading of each value, without those that everyone has.
pub(super) fn once_each(text: &str, found: Vec<Spotted>) -> Vec<Spotted> {
    let (mut merged, mut numbers) = (Vec::<Spotted>::new(), HashMap::new());
    for mut spotted in found {
        let value = &text[spotted.range.clone()];
        if is_placeholder(value) {
            continue;
        }
        // A development password is often the project's name, which honest text is full of.
        spotted.known.certain &= !is_plain_word(value);
        let number = *numbers.entry(value).or_insert(merged.len());
        match merged.get_mut(number) {
            Some(first) => absorb(&mut first.known, spotted.known),
            None => merged.push(spotted),
        }
    }
    merged
}

/// A token's prefix gives its service, and its variable the hosts beside it.
fn absorb(first: &mut Known, later: Known) {
    first.certain |= later.certain;
    for (at, owner) in later.owners.into_iter().enumerate() {
        if !owner.is_empty() && !first.owners.contains(&owner) && first.owners.len() < MAX_OWNERS {
            first.owners.insert(if at == 0 { 0 } else { first.owners.len() }, owner);
        }
    }
}
