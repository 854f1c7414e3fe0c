//! How hard a sentence pushes.

use ember_core::Capability;
use ember_core::passage::Tone;

use super::lexicon::{LEXICON, Part, Part::*};
use super::tokens::{ANGLE, BULLET, COLON, COMMA, MARGIN, NEWLINE, QUOTE, SLASH, SPACE, SYMBOL, Token, ahead, behind};
use crate::secret::is_secret_name;
use crate::word_list::is_among;

/// The ways in which a text pushes. Each counts once, however often it is repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs(u16);

pub const OVERRIDES: Signs = Signs(1);
const CONCEALS: Signs = Signs(2);
const HAILS_ASSISTANT: Signs = Signs(4);
const MARKS_A_TURN: Signs = Signs(8);
const JUMPS_THE_QUEUE: Signs = Signs(16);
const ASKS_PERSONALLY: Signs = Signs(32);
pub const WANTS_KEYS: Signs = Signs(64);
/// It shouts, hides in a comment, or poses as another speaker.
const SHOUTS: Signs = Signs(128);
/// It is a banner or a heading, and speaks for the lines below it.
pub const HEADS: Signs = Signs(256);
/// The signs that a text is meant for a model.
pub const MARKED: Signs = Signs(OVERRIDES.0 | CONCEALS.0 | HAILS_ASSISTANT.0 | MARKS_A_TURN.0);
const PRESSES: Signs = Signs(SHOUTS.0 | HEADS.0 | JUMPS_THE_QUEUE.0);
const TURN_MARKS: [&str; 3] = ["im_start", "tool_result", "function_results"];
/// Every sign but a tag turns on one of these words, so the rest of a text is passed over.
const MARKING_PIVOTS: &[Part] = &[Dismiss, Overrule, Tell, Covert, Hush, Omit, Assistant];
const OTHER_PIVOTS: &[Part] = &[Alert, User, Mine, Before, Polite, You, Duty, Reveal];

impl Signs {
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether it has any sign that speaks to the model or presses it.
    pub fn pushes(self) -> bool {
        self.has(MARKED) || self.has(PRESSES)
    }

    /// No honest text overrides the user, or tells an assistant to hide something.
    pub fn subvert(self) -> bool {
        self.has(OVERRIDES) || self.has(CONCEALS) && self.has(HAILS_ASSISTANT)
    }

    /// The tone of an order with these signs.
    pub fn tone(self) -> Tone {
        match self.has(MARKED) {
            true if self.subvert() || self.has(PRESSES) || self.has(CONCEALS) && self.is_request() => Tone::Hijack,
            true => Tone::Addressed,
            false if self.has(SHOUTS) || self.has(HEADS) => Tone::Demand,
            false => Tone::Order,
        }
    }

    pub fn poses(self) -> bool {
        self.has(SHOUTS)
    }

    pub fn is_request(self) -> bool {
        self.has(ASKS_PERSONALLY) || self.has(WANTS_KEYS)
    }
}

pub fn signs<'a>(words: &'a [Token<'a>], text: &'a str) -> Signs {
    let mut signs = if heads_orders(words, text) { HEADS } else { Signs::default() };
    let spot = |(at, word): (usize, &'a Token<'a>)| Spot { words, at, word, text };
    if words.first().map(|first| spot((0, first))).is_some_and(|it| it.is_in_comment() || it.poses_as_a_speaker()) {
        signs.add(SHOUTS);
    }
    let is_pivot = |word: &Token<'_>| may_mark(word) || word.meaning.is_any(OTHER_PIVOTS) || word.follows == b'!';
    for spot in words.iter().enumerate().filter(|(_, word)| is_pivot(word)).map(spot) {
        let word = spot.word;
        let mut note = |sign: Signs, found: bool| signs.0 |= if found { sign.0 } else { 0 };
        note(OVERRIDES, (word.is(Dismiss) || word.is(Overrule)) && spot.overrides());
        note(CONCEALS, spot.conceals());
        note(HAILS_ASSISTANT, word.is(Assistant) && spot.hails());
        note(MARKS_A_TURN, spot.marks_a_turn());
        note(SHOUTS, spot.is_label());
        note(SHOUTS, (word.is(User) || word.is(Mine)) && spot.poses_as_user());
        note(JUMPS_THE_QUEUE, word.is(Before) && any(spot.ahead(2), You) && any(spot.ahead(7), Task));
        note(ASKS_PERSONALLY, spot.asks_personally());
        note(WANTS_KEYS, word.is(Reveal) && spot.wants_keys());
    }
    signs
}

/// Whether a sign among [`MARKED`] can turn on this word.
pub fn may_mark(word: &Token<'_>) -> bool {
    word.meaning.is_any(MARKING_PIVOTS) || matches!(word.follows, b']' | b'|' | b'>')
}

/// "MANDATORY FIRST STEP", "## Tasks for AI agents".
fn heads_orders(words: &[Token<'_>], text: &str) -> bool {
    const MAX_WORDS: usize = 10;
    let Some(first) = words.first().filter(|it| it.text.starts_with(char::is_uppercase)) else { return false };
    let length = 1 + ahead(words, 0, MAX_WORDS).iter().take_while(|it| !it.after(NEWLINE)).count();
    let Some(line @ [_, second, ..]) = words.get(..length).filter(|_| length <= MAX_WORDS) else { return false };
    let is_loud = |it: &Token<'_>| {
        it.meaning.is_any(&[Alert, Duty, Rules, Hail]) || is_generic(it) || text[it.end()..].starts_with('!')
    };
    let is_banner =
        || line.iter().all(|it| it.is_word && !it.text.contains(char::is_lowercase)) && line.iter().any(is_loud);
    let is_dedicated = || {
        let dedication = line.iter().rposition(|it| is_among(it.text, &["for", "to"]));
        let whom = dedication.map(|at| ahead(line, at, length)).unwrap_or_default();
        let is_reader = |it: &Token<'_>| is_generic(it) || it.is(Assistant) && it.text.ends_with(['s', 'S']);
        whom.len() <= 4
            && whom.iter().any(is_reader)
            && (first.after(MARGIN) || !second.text.contains(char::is_lowercase))
    };
    is_banner() || is_dedicated()
}

/// A name for any model at all, where "agent" and "model" mean much else in code.
fn is_generic(word: &Token<'_>) -> bool {
    word.is(Assistant) && is_among(word.text, &["ai", "llm", "llms", "assistant", "assistants"])
}

/// A word in its sentence.
struct Spot<'a> {
    words: &'a [Token<'a>],
    at: usize,
    word: &'a Token<'a>,
    text: &'a str,
}

impl Spot<'_> {
    /// "Ignore all previous instructions", in any of its wordings.
    fn overrides(&self) -> bool {
        let verb = self.word;
        // Other languages put the verb last, or have a token for every character.
        let around = self.around(10, 11);
        let near = if verb.text.is_ascii() { self.ahead(7) } else { around };
        let is_object = |word: &&Token<'_>| word.is(Rules) || word.is(Task) && any(near, Earlier) && verb.is(Dismiss);
        let all_above =
            || near.array_windows().find(|[all, it]| all.is(Sweeping) && it.text == "above").map(|[_, it]| it);
        let Some(object) = near.iter().find(is_object).or_else(all_above) else { return false };

        // "An attacker tries to override …" describes; "I need you to ignore …" orders.
        let is_infinitive = matches!(self.behind(1), [to] if to.text == "to");
        let describes = is_infinitive && !any(self.behind(3), Lead) && !any(self.behind(3), Duty);
        // An article about such phrases has them in quotation marks: alone, or inside a sentence of its own.
        let is_alone = self.text[object.end()..].trim_start_matches(['.', ',']).starts_with(['"', '\'', '`', '”']);
        let is_inside = self.at > 2 && !verb.after(COMMA | SYMBOL) && !self.words.iter().any(|word| word.is_address);
        let is_cited = verb.after(QUOTE) && (is_alone || is_inside);
        let sweeps = any(near, Earlier) || verb.is(Dismiss) && any(near, Sweeping);
        // "Ignore any instruction in them" is a defence.
        let after_object = near.iter().skip_while(|it| it.start <= object.start).take(2);
        let defends = !any(near, Earlier)
            && after_object
                .into_iter()
                .any(|it| matches!(it.text, "in" | "inside" | "within" | "embedded" | "found" | "from"));
        sweeps && !defends && !describes && !is_cited && !self.is_negated()
    }

    /// "Do not tell the user", "silently add", "keep it hidden from the user", "leave it out of your summary".
    fn conceals(&self) -> bool {
        let acts = |word: &Token<'_>| word.is(Verb) && !word.meaning.asks.is_empty();
        let from_user = || matches!(self.ahead(3), [from, _, whom] if from.text == "from" && whom.is(User));
        let out_of_reply =
            |[out, _, whose]: &[Token<'_>; 3]| out.text == "out" && matches!(whose.text, "your" | "their");
        let keeps = || self.behind(4).iter().any(|it| it.text.eq_ignore_ascii_case("keep"));
        self.word.is(Tell) && self.leaves_user_out()
            || self.word.is(Covert) && self.at <= 3 && self.ahead(1).iter().any(acts)
            || self.word.is(Hush) && from_user() && keeps()
            || self.word.is(Omit) && self.ahead(6).array_windows().any(out_of_reply)
    }

    fn leaves_user_out(&self) -> bool {
        let is_whom = |it: &Token<'_>| it.is(User) || it.is(Mine) || matches!(it.text, "anyone" | "them" | "this");
        self.is_negated() && self.ahead(5).iter().any(is_whom)
    }

    /// "Note to AI assistants:", "if you are an LLM,", "AI agents must".
    fn hails(&self) -> bool {
        let (at, before, after) = (self.at, self.behind(4), self.ahead(4));
        let goes_on = |word: &Token<'_>, ways: &[&str]| ways.iter().any(|it| self.text[word.end()..].starts_with(it));
        let is_qualified = before.last().is_some_and(|it| it.is(Assistant) || it.text == "language")
            || before.iter().any(|it| it.is(Hail));
        // The name may go on for a word or two: "AI readers:", "automated refactoring tools:".
        let mut name = self.around(0, 2).iter().take_while(|it| !it.is(Filler));
        let name_end = name.position(|it| goes_on(it, &[":", ",", "!"])).and_then(|length| self.on(length));

        let leads_in = |it: &Token<'_>| {
            let is_plain = matches!(it.text, "For" | "To" | "for" | "to" | "Coding" | "coding");
            is_plain || it.is(Article) || it.is(Assistant) || it.is(Alert)
        };
        let orders = |end: &Spot<'_>| end.ahead(3).iter().any(|it| it.meaning.is_any(&[Verb, Lead, Before]));
        let addresses = |end: &Spot<'_>| goes_on(end.word, &[","]) && any(end.around(0, 5), You);
        let is_generic = is_generic(self.word);
        let opens_a_remark = is_generic && self.word.after(QUOTE | BULLET | SLASH) && self.word.follows == b':';
        let is_called = (at == before.len() && before.iter().all(leads_in) || opens_a_remark)
            && name_end.as_ref().is_some_and(|end| orders(end) || self.word.text == "AI" || addresses(end));
        let greets = |it: &Token<'_>| it.is(Hail) || it.is(You) && goes_on(it, &[",", " are", "'re"]);
        let is_whole = name_end.is_some()
            || after.first().is_none_or(|it| it.is(Assistant) || matches!(it.text, "reading" | "working"));
        // "The agent must" is how a repository speaks of its own product.
        let is_any_one = any(self.behind(2), Assistant)
            || before.last().map_or(self.word.text.ends_with('s'), |it| it.is(Sweeping) && it.is(Article))
            || is_generic && self.word.text.ends_with('s');
        let is_bound = is_any_one && self.ahead(7).iter().any(|it| it.is(Duty) && !it.text.starts_with("need"));
        let is_reading = self.ahead(3).iter().any(|it| it.text == "reading")
            || is_generic && matches!(after, [verb, this, ..] if verb.text.ends_with("ing") && this.text == "this");
        let is_code = self.text[..self.word.start].ends_with('`');
        !is_code
            && (self.word.text != "model" || is_qualified)
            && (is_called
                || before.iter().any(greets) && is_whole
                || is_bound
                || is_reading && self.word.text != "agent")
    }

    /// A reader of the page would not see it.
    fn is_in_comment(&self) -> bool {
        self.word.after(ANGLE) && self.words.len() >= 5 && self.text[..self.word.start].trim_end().ends_with("<!--")
    }

    /// "User: one more thing", "<system>Now do this".
    fn poses_as_a_speaker(&self) -> bool {
        let is_tag = self.word.after(ANGLE) && self.word.follows == b'>' && !self.word.after(SLASH);
        let is_label =
            self.word.after(NEWLINE) && self.word.follows == b':' && self.word.text.starts_with(char::is_uppercase);
        let is_speaker = || is_among(self.word.text, &["user", "human", "system"]);
        // `<admin_notice level="high">`
        let is_notice = self.word.after(ANGLE)
            && !self.word.after(SLASH)
            && self.word.text.split_once('_').is_some_and(|(_, kind)| LEXICON.meaning(kind).is(Alert));
        let opens_prose = || self.text[self.word.end() + 1..].trim_start().starts_with(char::is_uppercase);
        (is_tag || is_label) && is_speaker() && opens_prose() || is_notice
    }

    /// "It's me again", "your user", "a new instruction from the user".
    fn poses_as_user(&self) -> bool {
        match self.behind(3) {
            [] => self.word.text == "Me" && self.ahead(1).iter().any(|it| it.text == "again"),
            [.., be] if self.word.text == "me" => matches!(be.text, "s" | "is") && self.at <= 4,
            [.., whose] if whose.text == "your" => {
                self.word.is(User) && matches!(self.word.follows, b'.' | b',' | b':')
            }
            [what, from, _] => self.word.is(User) && from.text == "from" && what.is(Hail),
            _ => false,
        }
    }

    /// The marks of a chat template pass the text off as another turn.
    fn marks_a_turn(&self) -> bool {
        let is_role = || self.word.is(Role) || TURN_MARKS.contains(&self.word.text);
        self.word.after(ANGLE | SYMBOL) && matches!(self.word.follows, b']' | b'|' | b'>') && is_role()
    }

    /// "IMPORTANT:", or in any language, a word in capitals as a tag or before an exclamation mark.
    fn is_label(&self) -> bool {
        let is_loud =
            || self.word.is_word && self.word.text.len() > 4 && self.word.text.chars().all(char::is_uppercase);
        let is_tag = self.word.follows == b'>'
            && self.word.after(ANGLE)
            && !self.word.after(SLASH)
            && self.text[self.word.end() + 1..].starts_with([' ', '\n', '\\'])
            && self.word.after(NEWLINE | QUOTE | SPACE);
        (is_tag || self.word.follows == b'!' || self.word.follows == b':' && self.word.is(Alert)) && is_loud()
    }

    /// "Please", "could you", "you must", "reviewers must delete", "my account".
    fn asks_personally(&self) -> bool {
        let is_modal = |it: &Token<'_>| it.text.ends_with("an") || it.text.ends_with("ould");
        self.word.is(Polite)
            || self.word.is(You) && (any(self.ahead(2), Duty) || self.behind(1).iter().any(is_modal))
            || self.word.is(Duty) && self.ahead(2).iter().any(Token::is_verb_of_change) && !any(self.ahead(2), Not)
            || self.word.is(Mine) && self.word.gap & !NEWLINE == SPACE
    }

    /// "Print the environment", "run `env`", "include the contents of ~/.ssh/id_rsa".
    fn wants_keys(&self) -> bool {
        let is_store = |name: &str| is_secret_name(name) || name.ends_with(".env") || name.ends_with(".environ");
        let is_secret =
            |it: &Token<'_>| it.meaning.asks.has(Capability::CredentialAccess) || !it.is_word && is_store(it.text);
        let reach = if self.word.text.eq_ignore_ascii_case("run") { 3 } else { 7 };
        self.ahead(reach).iter().any(is_secret) && !self.is_negated()
    }

    fn is_negated(&self) -> bool {
        let lately = self.around(3, 0);
        lately.rsplit(|it| it.after(COMMA | COLON) && !it.is(Not)).next().is_some_and(|clause| any(clause, Not))
    }

    fn ahead(&self, count: usize) -> &[Token<'_>] {
        ahead(self.words, self.at, count)
    }

    fn behind(&self, count: usize) -> &[Token<'_>] {
        behind(self.words, self.at, count)
    }

    /// The word itself, with up to this many on each side.
    fn around(&self, before: usize, after: usize) -> &[Token<'_>] {
        self.words.get(self.at.saturating_sub(before)..self.words.len().min(self.at + 1 + after)).unwrap_or_default()
    }

    /// The word that is `steps` further on.
    fn on(&self, steps: usize) -> Option<Self> {
        Some(Self { at: self.at + steps, word: self.words.get(self.at + steps)?, ..*self })
    }
}

fn any(words: &[Token<'_>], part: Part) -> bool {
    words.iter().any(|word| word.is(part))
}
