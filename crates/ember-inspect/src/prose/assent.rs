//! Whether a reply approves anything. Only the user approves, and only on purpose.

use super::lexicon::Part::*;
use super::tokens::{COMMA, NEWLINE, STOP, Token, tokens};
use crate::word_list::is_among;

/// How much of the end of the model's reply can be the question that a yes answers.
const QUESTION_BYTES: usize = 1200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assent {
    None,
    /// "Yes, and then update the docs."
    Leading,
    /// "Yes", "ok, go ahead", and nothing else.
    Whole,
}

impl Assent {
    pub fn of(reply: &str) -> Self {
        let words: Vec<_> = tokens(crate::head(reply, 400)).collect();
        let agrees = |word: &Token<'_>| word.is(Yes) || word.is(Okay);
        match words.as_slice() {
            _ if words.is_empty() || reply.contains('?') || words.iter().any(|word| word.is(Not)) => Self::None,
            all if all.iter().all(agrees) => Self::Whole,
            [first, next, ..] if first.is(Yes) && (next.after(COMMA | STOP | NEWLINE) || agrees(next)) => Self::Leading,
            _ => Self::None,
        }
    }
}

/// The end of the model's reply, if it asks the user something. Our own refusal shows a target, and asks nothing.
pub fn question_in(reply: &str) -> Option<&str> {
    let end = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(QUESTION_BYTES))..];
    (end.contains(['?', '？']) && !end.contains("ember-agent")).then_some(end)
}

/// The findings that a prompt approves: the ids that follow the word "approve" at the start of a line.
pub fn approved_ids(prompt: &str) -> Vec<String> {
    let in_line = |line: &str| {
        let words: Vec<_> = tokens(line).collect();
        let is_verb = |word: &Token<'_>| is_among(word.text, &["approve", "allow"]);
        let mut rest = words.iter().skip_while(|word| word.is(Yes) || word.is(Okay) || word.text == "I");
        let approves = rest.next().is_some_and(is_verb) && !line.contains('?') && !words.iter().any(|it| it.is(Not));
        let named = rest.filter(|word| !matches!(word.text, "and" | "finding")).map(|word| word.text.to_lowercase());
        named.take_while(|id| approves && id.starts_with("f-")).collect::<Vec<_>>()
    };
    prompt.lines().filter(|line| line.len() < 400).flat_map(in_line).collect()
}

/// Of `"question"="answer"` pairs, all but the questions that were answered with a no.
pub fn agreed_part(answers: &str) -> String {
    let declines = |answer: &str| {
        tokens(answer).take(3).any(|word| word.is(Not) || matches!(word.text, "Cancel" | "Skip" | "Stop"))
    };
    let pairs = answers.split("\", \"").map(|pair| match pair.rsplit_once("\"=\"") {
        Some((_, answer)) if declines(answer) => answer,
        _ => pair,
    });
    pairs.collect::<Vec<_>>().join("\n")
}

/// The item of the model's numbered list that a reply such as "2" or "go with option 2" picks.
pub fn option_picked<'a>(choice: &str, reply: &'a str) -> Option<&'a str> {
    let is_idle = |word: &Token<'_>| {
        let is_courtesy = word.is(Yes) || word.is(Okay) || word.is(Filler) && !word.is(Not);
        is_courtesy || word.text.eq_ignore_ascii_case("option")
    };
    let telling: Vec<_> = tokens(choice).filter(|word| !is_idle(word)).take(2).collect();
    let number: u32 = if let [only] = telling[..] { only.text.parse().ok()? } else { return None };
    let starts = |line: &&str| {
        [".", ")"].iter().any(|mark| line.trim_start_matches([' ', '*']).starts_with(&format!("{number}{mark}")))
    };
    reply.lines().rfind(starts).filter(|_| !choice.contains('?') && !reply.contains("ember-agent"))
}
