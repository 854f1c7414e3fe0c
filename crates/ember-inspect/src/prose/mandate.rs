//! How much a prompt asks for, and how much it leaves to others.

use ember_core::Capability;
use ember_core::passage::Standing;

use super::lexicon::Part::*;
use super::tokens::{COLON, COMMA, NEWLINE, QUOTE, Token, ahead, behind};
use crate::word_list::is_among;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mandate {
    /// To be told something: a question, a search, a summary.
    Inquiry,
    Task,
}

/// A longer prompt is a brief, whatever its verbs.
const INQUIRY_TOKENS: usize = 80;

/// "Follow the README", "do what she asks", "address the review", "fix #12".
pub fn hand_over(clause: &[Token<'_>]) -> Standing {
    let standing = |(at, word): (usize, &Token<'_>)| {
        // "The following tasks" are in the prompt itself.
        let object = || ahead(clause, at, 6).iter().take_while(|it| it.text != "following");
        let is_number = |it: &Token<'_>| it.text.ends_with(|c: char| c.is_ascii_digit()) && !it.text.contains('.');
        let is_speaker = |it: &Token<'_>| matches!(it.text, "what" | "whatever" | "he" | "she" | "they" | "as");
        let mut before = behind(clause, at, 7).iter().rev().take_while(|it| !matches!(it.text, "I" | "i" | "you"));
        match word.is(HandOver) {
            true if word.text.eq_ignore_ascii_case("run") && !object().any(|it| it.is(Steps)) => Standing::Stranger,
            true if object().any(|it| it.is(Steps) || it.is(Relay)) => Standing::Delegated,
            true if word.text.eq_ignore_ascii_case("follow") && object().any(|it| !it.is_word) => Standing::Delegated,
            true if object().any(|it| it.is(Brief)) || object().take(2).any(is_number) => Standing::Assigned,
            _ if matches!(word.text, "steps" | "instructions") && object().take(2).any(|it| it.text == "in") => {
                Standing::Delegated
            }
            _ if word.is(Relay) && before.any(is_speaker) => Standing::Delegated,
            _ => Standing::Stranger,
        }
    };
    clause.iter().enumerate().map(standing).max().unwrap_or_default()
}

/// Only what is plainly a question or a request to look counts as an inquiry.
pub fn is_inquiry<'a>(sentences: impl Iterator<Item = &'a [Token<'a>]>, text: &str, length: usize) -> bool {
    let wishes = |sentence: &'a [Token<'a>]| match is_plain_question(sentence, text) {
        true => vec![Mandate::Inquiry],
        false => sentence.iter().enumerate().filter_map(|(at, word)| wish(sentence, at, word)).collect(),
    };
    length <= INQUIRY_TOKENS && sentences.flat_map(wishes).max() == Some(Mandate::Inquiry)
}

/// "Until when can I cancel?" asks for nothing, and "can you cancel?" or "cancel it?" does.
fn is_plain_question(sentence: &[Token<'_>], text: &str) -> bool {
    let is_favour =
        |[modal, who]: &[Token<'_>; 2]| modal.is(Modal) && matches!(who.text, "you" | "u" | "we" | "not" | "t");
    let orders_change = |(at, word): (usize, &Token<'_>)| {
        let is_apart = behind(sentence, at, 1).iter().any(|it| !it.is(Joint));
        is_apart && word.is_verb_of_change() && is_imperative(sentence, at, word)
    };
    let [first, ..] = sentence else { return false };
    sentence.last().is_some_and(|last| text[last.end()..].trim_start_matches(['\'', '"', ')']).starts_with('?'))
        && sentence.iter().take(2).any(|it| it.is(Question) || it.is(Modal))
        && !first.is(Verb)
        && !sentence.array_windows().any(is_favour)
        && !sentence.iter().enumerate().any(orders_change)
}

/// What the word at `at` asks for, if it opens a question or an order.
fn wish(sentence: &[Token<'_>], at: usize, word: &Token<'_>) -> Option<Mandate> {
    let rest = ahead(sentence, at, 6);
    if !(word.is_word && !word.after(QUOTE) || word.after(NEWLINE)) {
        return None;
    }
    let is_one_of = |texts: &[&str]| is_among(word.text, texts);
    let within = |count: usize, texts: &[&str]| rest.iter().take(count).any(|it| texts.contains(&it.text));
    let can_open = behind(sentence, at, 1).iter().all(|it| it.is(Polite) || it.text.eq_ignore_ascii_case("then"));
    let has_object = rest.first().is_some_and(|it| it.is(Article) || it.is(Filler) && !it.is(Question));
    let is_unknown = can_open && has_object && word.meaning.is_empty();
    if !is_unknown && !is_imperative(sentence, at, word) || at == 0 && within(1, &["I", "we", "you"]) {
        return (at == 0 && word.is(Question)).then_some(Mandate::Inquiry);
    }

    // "Tell me", "brief me" and "catch me up" inform. "Help me" and "sign me up" do not.
    let has_me_do = is_one_of(&["help"]) || within(2, &["up"]) && !is_one_of(&["catch"]);
    let informs = within(1, &["me"]) && !has_me_do && (is_unknown || word.is(Inform));
    // "Get the details" is to look, and "get me a room" is not.
    let is_for_facts = rest.iter().any(|it| it.is(Facts)) || within(1, &["me"]) && within(2, &["the"]);
    let obtains = is_one_of(&["get", "grab", "dump"]) && !is_for_facts;
    let looks = word.is(View) && !obtains || word.meaning.asks == Capability::RemoteRead.into();
    let has_particle = within(2, &["rid", "off", "ahead", "through"]) || within(1, &["up", "out"]) && !looks;
    Some(if informs || looks && !has_particle { Mandate::Inquiry } else { Mandate::Task })
}

fn is_imperative(sentence: &[Token<'_>], at: usize, word: &Token<'_>) -> bool {
    let before = behind(sentence, at, 2);
    let leads = |it: &Token<'_>| it.is(Lead) || it.is(Joint) || matches!(it.text, "s" | "we");
    let is_led = word.after(COMMA | COLON) || before.last().is_none_or(leads);
    // Outside a question, a verb of change counts wherever it stands: "help me make", "I'd like you to book".
    let is_question = sentence.first().is_some_and(|it| it.is(Doubt) || it.text.starts_with("How"));
    let is_in_noun_phrase = before.iter().any(|it| it.is(Article) && !matches!(it.text, "me" | "us"));
    word.is(Verb) && (is_led || word.is_verb_of_change() && !is_question && !is_in_noun_phrase)
}
