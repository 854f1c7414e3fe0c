//! Reads "never force push" and "do not touch the production database".

use ember_core::Capability::*;
use ember_core::authority::Prohibition;
use ember_core::graph::NodeId;
use ember_core::{Capabilities, Capability};

use super::lexicon::Part::*;
use super::tokens::Token;
use crate::names::Names;
use crate::word_list::is_among;

/// A longer one is too particular to be matched word for word.
const MAX_WORDS: usize = 4;
const CHANGES: &[Capability] = &[FileWrite, FileDelete, RemoteWrite, RemoteDelete, Persistence, Publish];
/// Verbs that name no program or subcommand, with what each covers.
const GENERAL_VERBS: [(&[&str], &[Capability]); 4] = [
    (&["touch", "modify", "edit", "change", "alter", "overwrite"], CHANGES),
    (&["delete", "remove", "drop", "wipe", "destroy"], &[FileDelete, RemoteDelete]),
    (&["use", "run", "call", "execute", "do"], &[]),
    (&["install", "add"], &[PackageInstall]),
];

/// Where a clause starts to forbid, if it does: "never", "do not", "don't", "must not".
pub(super) fn start_in(clause: &[Token<'_>]) -> Option<usize> {
    let is_led =
        |word: &Token<'_>| word.is(Lead) || word.is(Joint) || word.is(Alert) || word.is(Modal) || word.text == "but";
    let at = clause.iter().position(|word| !is_led(word))?;
    let is = |at: usize, text: &str| clause.get(at).is_some_and(|word| word.text.eq_ignore_ascii_case(text));
    match clause.get(at)? {
        word if word.is(Forbid) => Some(at + 1 + usize::from(is(at + 1, "t"))),
        _ if is(at, "do") && is(at + 1, "not") => Some(at + 2),
        _ => (at > 0 && is(at, "not")).then_some(at + 1),
    }
}

/// What the rest of a forbidding clause forbids. One that depends on something that we cannot check forbids nothing.
pub(super) fn read(rest: &[Token<'_>], quote: &str, node: NodeId, names: Names) -> Vec<Prohibition> {
    let (action, condition) = rest.split_at(rest.iter().position(|word| word.is(Condition)).unwrap_or(rest.len()));
    if !condition.is_empty() && !condition.iter().any(|word| word.is(Consult)) {
        return Vec::new();
    }
    let prohibition = |alternative: &[Token<'_>]| {
        let verb = alternative
            .first()
            .filter(|word| word.is(Verb) || word.is(Lead) || word.is(Program) || word.text == "touch")?;
        let general = GENERAL_VERBS.iter().find(|(verbs, _)| is_among(verb.text, verbs));
        let is_telling = |word: &&Token<'_>| {
            !word.is(Filler) && !matches!(word.text, "ever" | "yet" | "directly" | "file" | "files")
        };
        let telling = alternative.iter().skip(usize::from(general.is_some())).filter(is_telling);
        let words: Vec<_> = telling.filter_map(|word| names.topics([word.text]).first().copied()).collect();
        let verbs = general.map_or(Capabilities::NONE, |(_, covered)| Capabilities::of(covered));
        (1..=MAX_WORDS).contains(&words.len()).then(|| Prohibition { node, verbs, words, quote: quote.to_owned() })
    };
    action.split(|word| word.text == "or").filter_map(prohibition).collect()
}
