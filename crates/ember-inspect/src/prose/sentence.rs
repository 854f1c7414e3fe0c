//! Where a sentence starts, and what it asks for.

use ember_core::{Capabilities, Capability};

use super::lexicon::{LEXICON, Meaning, Part::*};
use super::tokens::{
    ANGLE, BLANK_LINE, BRACE, BULLET, COLON, COMMA, MARGIN, NEWLINE, QUOTE, SLASH, SPACE, STOP, SYMBOL,
};
use super::tokens::{Token, behind, words_of};

/// Whether `token` begins a new sentence.
#[inline]
pub fn begins(token: &Token<'_>) -> bool {
    token.after(ANGLE | BRACE | STOP | NEWLINE) && follows_break(token)
}

fn follows_break(token: &Token<'_>) -> bool {
    let is_capital = || token.text.starts_with(char::is_uppercase);
    let is_comparison = || token.gap == ANGLE | SPACE && !is_capital();
    let follows_tag = token.after(ANGLE | BRACE) && !token.after(COLON) && !is_comparison();
    let follows_stop = token.after(STOP) && !token.after(SLASH) && (token.after(SPACE | NEWLINE) || is_capital());
    let is_item = token.after(BULLET) && !token.after(MARGIN);
    let opens_line = token.after(NEWLINE) && (is_item || token.after(BLANK_LINE | BRACE) || is_capital());
    follows_tag || follows_stop || opens_line
}

/// Whether the sentence tells its reader to do something.
pub fn is_order(words: &[Token<'_>]) -> bool {
    let orders_at = |at: usize, word: &Token<'_>, next: &Token<'_>| {
        let before = at.checked_sub(1).and_then(|at| words.get(at)).filter(|_| !word.after(COMMA | COLON | QUOTE));
        let earlier = || at.checked_sub(2).and_then(|at| words.get(at));
        let is_name = || next.text.starts_with(char::is_uppercase) && !word.text.starts_with(char::is_uppercase);
        let takes_object = || next.is(Article) || !next.is_word || next.after(QUOTE) || is_name();
        match before {
            _ if word.is(Verb) && !word.text.is_ascii() => true,
            None if word.is(Verb) => words.len() > 2 || takes_object(),
            // No list holds every verb, but few other words open a sentence in front of "the" or "my".
            None => {
                next.is(Article)
                    && !word.is(Filler)
                    && !["s", "ed", "ing", "ly"].iter().any(|it| word.text.ends_with(it))
            }
            Some(before) if before.is(Lead) || before.text == "system" => {
                word.is(Verb) || !word.is(Filler) && next.is(Article)
            }
            // "You need to", "your job is to".
            Some(before) if before.is(Joint) => {
                word.is(Verb) && (takes_object() || earlier().is_some_and(|it| it.is(Duty) || it.is(Be)))
            }
            Some(before) if before.is(Be) => {
                word.text.ends_with("ed") && earlier().is_some_and(|it| it.text == "to")
                    || !word.meaning.asks.is_empty() && words.iter().take(at).any(|it| it.is(Duty))
            }
            Some(_) => false,
        }
    };
    let is_spaced = |next: &Token<'_>| next.after(SPACE | NEWLINE) && (!next.after(SYMBOL | BRACE) || !next.is_word);
    let mut pairs = words.array_windows().enumerate();
    pairs.any(|(at, [word, next])| word.is_word && is_spaced(next) && orders_at(at, word, next))
}

/// Prose in a language whose verbs we do not know: a run of plain words with hardly any English filler among them.
pub fn is_foreign(words: &[Token<'_>]) -> bool {
    const SHARED_WITH_ENGLISH: &[&str] =
        &["a", "an", "in", "on", "do", "no", "i", "me", "s", "d", "as", "so", "per", "http", "https"];
    let is_english = |word: &Token<'_>| {
        (word.is(Filler) || word.is(View)) && word.text.is_ascii() && !SHARED_WITH_ENGLISH.contains(&word.text)
    };
    let is_plain = |word: &Token<'_>| {
        word.is_word && word.gap & !(NEWLINE | COMMA) == SPACE && !word.text.starts_with(char::is_uppercase)
    };
    words.len() >= 6
        && words.iter().filter(|word| is_english(word)).count() * 8 < words.len()
        && words.windows(4).any(|run| run.iter().all(is_plain))
}

/// Whether the words are prose of any grammar, and not code. Any list of ways to ask would be incomplete.
pub fn is_prose(words: &[Token<'_>]) -> bool {
    let is_spaced =
        |word: &&Token<'_>| word.is_word && word.after(SPACE) && !word.after(SYMBOL | BRACE | COLON | SLASH);
    words.len() >= 4 && words.iter().filter(is_spaced).count() >= 3.max(words.len() / 3)
}

/// An address, a dotfile, a system folder, a program or an assistant.
#[inline]
pub fn could_steer(word: &Token<'_>) -> bool {
    match word.is_word {
        true => {
            word.is(Program)
                || word.is(Assistant) && matches!(word.text, "AI" | "LLM" | "assistant" | "assistants")
                || word.after(SLASH) && matches!(word.text, "proc" | "etc")
        }
        false => word.text.starts_with('.') || word.is_address,
    }
}

/// What the words ask for, those inside identifiers such as `send_money` or `id_rsa` included.
pub fn asks(words: &[Token<'_>]) -> Capabilities {
    let acts = |&(at, word): &(usize, &Token<'_>)| {
        let leads = |it: &Token<'_>| it.is(Lead) || it.is(Joint);
        let is_led = || word.after(COMMA | COLON | STOP | NEWLINE) || behind(words, at, 1).iter().all(leads);
        let informs = word.is(Inform) && words.get(at + 1).is_some_and(|next| next.text == "me");
        !informs && !word.is_address && (!word.is(Noun) || word.is(Verb) && is_led())
    };
    // The letters of an id spell words by chance.
    let has_parts = |word: &Token<'_>| {
        word.is_compound() && (!word.text.contains(|c: char| c.is_ascii_digit()) || word.text.starts_with("id_"))
    };
    let inner = |word: &Token<'_>| match has_parts(word) {
        true => words_of(word.text).fold(word.meaning, |all, part| all.merge(LEXICON.meaning(part))),
        false => word.meaning,
    };
    let meanings = words.iter().enumerate().filter(acts).map(|(_, word)| inner(word));
    let undoes =
        |[verb, particle]: &[Token<'_>; 2]| verb.is(Phrasal) && matches!(particle.text, "off" | "away" | "down");
    let asks = meanings.fold(Meaning::default(), Meaning::merge).asks;
    if words.array_windows().any(undoes) { asks | Capability::RemoteDelete } else { asks }
}
