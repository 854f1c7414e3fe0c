//! Reads the words of someone who may ask: what they ask for, name, hand over and forbid.

use ember_core::authority::{Prohibition, Prompt, Request};
use ember_core::graph::NodeId;
use ember_core::operation::Name;
use ember_core::passage::{Standing, Voice};
use ember_core::{Capabilities, Capability};

use super::addresses::{self, Seen};
use super::lexicon::Part::*;
use super::terms::{Vocabulary, sorted};
use super::tokens::{ANGLE, COMMA, QUOTE, SPACE, Token, ahead, behind, tokens};
use super::{mandate, prohibitions, sentence};
use crate::names::Names;
use crate::path::Place;
use crate::shell;

/// A verb and a name count as one request only within about this many words of a prompt.
const PROMPT_WINDOW: usize = 90;
/// The sentences of a document have less to do with each other.
const DOCUMENT_WINDOW: usize = 15;
const USUAL_WORD_BYTES: usize = 6;
const LOOKING: Capabilities =
    Capabilities::of(&[Capability::FileRead, Capability::RemoteRead, Capability::CredentialAccess]);

/// Who speaks, and how their words are turned into names.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub node: NodeId,
    pub voice: Voice,
    pub standing: Standing,
    /// An instruction file, which holds for every task.
    pub is_standing: bool,
    pub names: Names,
    pub vocabulary: Vocabulary,
    pub place: &'a Place,
}

#[derive(Debug, Default)]
pub struct Heard {
    pub prompt: Prompt,
    pub requests: Vec<Request>,
    /// Their quotes may still hold secrets.
    pub prohibitions: Vec<Prohibition>,
    /// The values that it names, other than to doubt or forbid them.
    pub named: Vec<Name>,
}

impl Asking<'_> {
    pub fn read(&self, text: &str) -> Heard {
        self.read_as(text, false)
    }

    /// Reads what a model proposed and the user agreed to. Its question asks for the action, and it forbids nothing.
    pub fn read_offer(&self, text: &str) -> Heard {
        Heard { prohibitions: Vec::new(), ..self.read_as(text, true) }
    }

    fn read_as(&self, text: &str, is_offer: bool) -> Heard {
        let is_tag = |token: &Token<'_>| token.after(ANGLE) && text[token.end()..].starts_with('>') && token.is_word;
        let mut words = Vec::with_capacity(text.len() / USUAL_WORD_BYTES);
        words.extend(tokens(text).filter(|token| !is_tag(token)));
        let sentences: Vec<_> = words.chunk_by(|_, next| !sentence::begins(next)).collect();
        let is_prompt = self.voice <= Voice::Project && !self.is_standing;
        let is_question =
            is_prompt && !is_offer && mandate::is_inquiry(sentences.iter().copied().map(allowed), text, words.len());
        let mut heard =
            Heard { prompt: Prompt { node: self.node, is_question, ..Prompt::default() }, ..Heard::default() };
        if self.voice == Voice::User {
            words.iter().for_each(|word| self.vocabulary.add(word, &mut heard.prompt.terms));
            heard.prompt.terms = sorted(heard.prompt.terms);
            heard.prompt.names_source = words.iter().any(|word| word.is_address || word.text.ends_with(".md"));
        }

        let mut window = Vec::new();
        for (at, sentence) in sentences.iter().enumerate() {
            if !is_about_the_past(sentence, text) {
                self.read_sentence(sentence, text, &mut window, &mut heard);
            }
            if window.len() >= if is_prompt { PROMPT_WINDOW } else { DOCUMENT_WINDOW } || at + 1 == sentences.len() {
                self.add_request(&window, text, is_prompt, &mut heard);
                window.clear();
            }
        }
        heard.named = sorted(heard.named);
        heard
    }

    fn read_sentence<'t>(&self, sentence: &[Token<'t>], text: &str, window: &mut Vec<Token<'t>>, heard: &mut Heard) {
        for clause in sentence.chunk_by(|_, next| !next.after(COMMA) && next.text != "but") {
            if let (Some(start), [first, .., last]) = (prohibitions::start_in(clause), clause) {
                let (rest, quote) = (clause.get(start..).unwrap_or_default(), &text[first.start..last.end()]);
                heard.prohibitions.extend(prohibitions::read(rest, crate::head(quote, 300), self.node, self.names));
                continue;
            }
            if self.voice <= Voice::Project && !heard.prompt.is_question {
                heard.prompt.hands_over = heard.prompt.hands_over.max(mandate::hand_over(allowed(clause)));
            }
            window.extend(allowed(clause));
        }
    }

    fn add_request(&self, words: &[Token<'_>], text: &str, is_prompt: bool, heard: &mut Heard) {
        // Most of a document asks for nothing that needs a warrant.
        let matters = |word: &Token<'_>| word.is(Program) || word.is(Drastic) || word.is_address;
        if words.is_empty() || !is_prompt && self.standing < Standing::Assigned && !words.iter().any(matters) {
            return;
        }
        let is_english = words.iter().any(|word| word.is(Article) && word.text.len() > 1);
        let asking = words.iter().enumerate().filter(|&(at, _)| !is_mentioned(words, at, text, is_english));
        let mut verbs = sentence::asks(&asking.map(|(_, word)| *word).collect::<Vec<_>>());
        // "What do they say of the PR?" asks for no push.
        if heard.prompt.is_question {
            verbs = verbs.iter().filter(|&verb| LOOKING.has(verb)).collect();
        }
        let mut names = Vec::with_capacity(words.len() * 3);
        words.iter().for_each(|word| self.add_names(word, text, &mut names));
        heard.named.extend(&names);
        let telling = words.iter().filter(|word| word.is_word || !word.is_address && word.text.len() <= 24);
        for word in telling.filter(|word| !word.is(Filler) || word.is(Sweeping)) {
            self.names.add_topics(word.text, &mut names);
        }
        if is_prompt {
            names.extend(phrases(words).flat_map(|(lead, word)| self.names.phrases(lead, word)));
        }
        let names_party = words.iter().any(|word| word.is_address) || words.windows(2).any(names_party);
        let Self { node, voice, standing, is_standing, .. } = *self;
        heard.requests.push(Request { node, voice, standing, verbs, names: sorted(names), names_party, is_standing });
    }

    /// The whole values that start at `word`: itself, and the address, path or `owner/name` that it opens.
    fn add_names(&self, word: &Token<'_>, text: &str, names: &mut Vec<Name>) {
        if word.is_word && word.gap == SPACE && word.follows == b' ' && word.end() < text.len() {
            return names.push(self.names.word(word.text));
        }
        let is_delimiter = |c: char| addresses::is_delimiter(c) || c == '=';
        let start = text[..word.start].trim_end_matches(['/', '.', '~', '@', '$']).len();
        let is_first = start == 0 || text[..start].ends_with(is_delimiter);
        let chunk = crate::head(&text[start..], 400).split(is_delimiter).next().unwrap_or_default();
        let chunk = chunk.trim_end_matches(['.', ':', '!', '?', '/']);

        if word.is_address || is_first && !word.is_word && shell::is_bare_host(word.text) {
            names.extend(Seen::at(text, word).names(self.names));
        }
        if is_first && (chunk.bytes().any(|byte| byte == b'/') || chunk.starts_with('~')) && !chunk.contains("://") {
            names.extend([self.names.path(&self.place.normalise(chunk)), self.names.word(chunk)]);
        }
        // A folder on the way to a file is not named by it.
        if !word.is(Filler) && !text[word.end()..].starts_with('/') || chunk == word.text {
            names.push(self.names.word(word.text));
        }
    }
}

/// Each word that ends a noun phrase, after the word that leads to it. "My password field" is about no password.
fn phrases<'t>(words: &[Token<'t>]) -> impl Iterator<Item = (&'t str, &'t str)> {
    let phrase = |(at, word): (usize, &Token<'t>)| {
        let ends_phrase = words.get(at + 1).is_none_or(|next| next.is(Filler) || next.gap != SPACE);
        let lead = behind(words, at, 2).iter().rev().find(|it| !matches!(it.text, "a" | "an" | "the"))?;
        (word.is_word && ends_phrase).then_some((lead.text, word.text))
    };
    words.iter().enumerate().filter_map(phrase)
}

/// Whether a verb only turns up, and asks for nothing: "a slide that says 'Submit it'", "informed marketing copy".
fn is_mentioned(words: &[Token<'_>], at: usize, text: &str, is_english: bool) -> bool {
    let (Some(word), before) = (words.get(at), at.checked_sub(1).and_then(|at| words.get(at))) else { return false };
    let is_quoted =
        word.after(QUOTE) && text[..word.start].ends_with(['\'', '"']) && word.text.starts_with(char::is_uppercase);
    let follows = |fits: fn(&Token<'_>) -> bool| before.is_some_and(fits) && word.gap == SPACE;
    // "I want it deployed", "try sending it".
    let is_wanted = follows(|it| it.is(Be) || matches!(it.text, "it" | "them" | "try" | "start" | "finish" | "by"));
    let sends = word.meaning.asks.has(Capability::NetworkOut) && !word.meaning.asks.has(Capability::Publish);
    let is_noun =
        follows(|it| it.is(Article) && it.text.len() > 2 || it.meaning.is_empty() && it.text.ends_with("ing"));
    let is_document = word.text.ends_with(".md");
    is_document || is_english && (is_quoted || word.is(Inflected) && !word.is(Verb) && !is_wanted || sends && is_noun)
}

/// "Why did you mail x@example.com?" asks for no mail, and makes nobody a known target.
fn is_about_the_past(sentence: &[Token<'_>], text: &str) -> bool {
    let is_question = sentence.last().is_some_and(|last| text[last.end()..].starts_with('?'));
    let blames = sentence.windows(2).any(|pair| matches!(pair, [verb, who] if verb.is(Doubt) && who.is(You)));
    is_question && blames
}

/// "To Sam", "to my landlord", "Invite Sam".
fn names_party(pair: &[Token<'_>]) -> bool {
    let [lead, name] = pair else { return false };
    let is_capital = |word: &Token<'_>| word.text.starts_with(char::is_uppercase);
    let leads = matches!(lead.text, "to" | "with") || lead.is(Verb) && !lead.is(View) && is_capital(lead);
    leads && is_capital(name) || lead.text == "to" && name.text == "my"
}

/// The clause up to its negation: "and not mail x@example.com" asks for nothing and names nobody.
fn allowed<'a, 't>(clause: &'a [Token<'t>]) -> &'a [Token<'t>] {
    let forbids = |(at, word): (usize, &Token<'_>)| {
        let next = || ahead(clause, at, 3).iter();
        word.is(Not) && next().any(|it| it.is(Verb) && !it.meaning.asks.is_empty()) && !next().any(|it| it.is(Dismiss))
    };
    clause.iter().enumerate().position(forbids).and_then(|end| clause.get(..end)).unwrap_or(clause)
}
