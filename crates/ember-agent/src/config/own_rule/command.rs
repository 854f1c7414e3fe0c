//! Patterns for a program and its arguments.

use ember_inspect::path::is_within;

use super::wildcard::Wildcard;
use super::{Fit, Matching};

/// How the readers write a word that is only known at run time.
const UNKNOWN: &str = "*";
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&", "&&", ";", "<", ">", ">>"];
const WRAPPERS: [&str; 3] = ["sudo", "doas", "env"];
/// `bash deploy.sh` runs `deploy.sh`, and `python -m pip` runs `pip`.
const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "source", ".", "python", "python3", "node", "ruby"];
/// Spellings that nearly all programs share.
const SYNONYMS: [&[&str]; 2] = [&["--force", "-f"], &["--recursive", "-r", "-R"]];
/// A longer word with one dash is an option of its own, as in `find -delete`.
const MAX_BUNDLED_OPTIONS: usize = 5;
const GIT_OPTIONS_WITH_VALUE: [&str; 6] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

#[derive(Clone, Debug)]
pub enum CommandPattern {
    Exact(Sequence),
    Generous(Signature),
}

/// These words in this order, and no others unless a last `*` stands for them.
#[derive(Clone, Debug)]
pub struct Sequence {
    words: Vec<(String, Wildcard)>,
    is_open_ended: bool,
}

/// This program, with at least these options and operands, in any order.
#[derive(Clone, Debug)]
pub struct Signature {
    program: Wildcard,
    options: Vec<Wildcard>,
    operands: Vec<Wildcard>,
}

impl CommandPattern {
    pub fn new(text: &str, matching: Matching) -> Result<Self, String> {
        let words = split_quoted(text).ok_or_else(|| format!("`{text}` has an unclosed quote"))?;
        let words: Vec<_> = words.iter().map(|word| with_tilde(word, "$HOME")).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let program = words.first().copied().unwrap_or_default();
        let is_compound = words.iter().any(|word| SHELL_OPERATORS.contains(word));
        if is_compound || program.is_empty() || program.contains(['(', '=']) {
            return Err(format!("`{text}` is not one program with its arguments; write it like `git push --force`"));
        }
        match matching {
            Matching::Exact if WRAPPERS.contains(&program) => {
                Err(format!("`{text}` would never match, since wrappers are looked through; leave `{program}` out"))
            }
            Matching::Exact => Sequence::new(&words).map(Self::Exact),
            Matching::Generous => Signature::new(program, &words[1..]).map(Self::Generous),
        }
    }

    pub fn fit(&self, line: &str, home: &str) -> Fit {
        let words: Vec<_> = line.split(if line.contains('\0') { '\0' } else { ' ' }).collect();
        match self {
            Self::Exact(sequence) => sequence.matches(&words, home).into(),
            Self::Generous(signature) => {
                let is_interpreter = INTERPRETERS.contains(&program_name(words[0]).as_str());
                let script = words.iter().skip(1).position(|word| !is_option(word)).filter(|_| is_interpreter);
                let of_script = script.map_or(Fit::No, |at| signature.fit(&words[1 + at..], home));
                signature.fit(&words, home).max(of_script)
            }
        }
    }
}

impl Sequence {
    fn new(words: &[&str]) -> Result<Self, String> {
        let fixed = words.strip_suffix(&["*"]);
        let compile = |word: &&str| Ok(((*word).to_owned(), Wildcard::new(word)?));
        let words = fixed.unwrap_or(words).iter().map(compile).collect::<Result<_, String>>()?;
        Ok(Self { words, is_open_ended: fixed.is_some() })
    }

    fn matches(&self, given: &[&str], home: &str) -> bool {
        let has_length = given.len() == self.words.len() || self.is_open_ended && given.len() > self.words.len();
        let fits = |((text, wanted), word): (&(String, Wildcard), &&str)| {
            // A wildcard is no licence for an option, for a way out of its folder, or for what nobody can see yet.
            let is_plain = is_option(word) == is_option(text) && !word.split('/').any(|part| part == "..");
            let is_matched = wanted.matches(word) || wanted.matches(&with_tilde(word, home));
            !word.contains(UNKNOWN) && (text == word || is_plain && is_matched)
        };
        has_length && self.words.iter().zip(given).all(fits)
    }
}

impl Signature {
    fn new(program: &str, arguments: &[&str]) -> Result<Self, String> {
        let (options, operands) = sort_arguments(arguments);
        let operands = operands.into_iter().filter(|operand| *operand != "*");
        Ok(Self {
            program: Wildcard::new(&program_name(program))?,
            options: options.iter().map(|option| Wildcard::new(option)).collect::<Result<_, _>>()?,
            operands: operands.map(|operand| Wildcard::new(&fold_operand(operand))).collect::<Result<_, _>>()?,
        })
    }

    fn fit(&self, words: &[&str], home: &str) -> Fit {
        let program = program_name(words[0]);
        if !self.program.matches(&program) {
            return Fit::No;
        }
        let (options, operands) = sort_arguments(&words[1..]);
        if !self.options.iter().all(|wanted| options.iter().any(|option| wanted.matches(option))) {
            return Fit::No;
        }
        // git's subcommands share words, as `push` and `stash push` do, so there the place of the first counts.
        let subcommand = (program == "git").then(|| git_subcommand(&words[1..]));
        let is_missing = |(at, wanted): &(usize, &Wildcard)| {
            let candidates = subcommand.as_ref().filter(|_| *at == 0).map_or(&operands[..], Option::as_slice);
            let spellings = candidates.iter().flat_map(|it| [fold_operand(it), fold_operand(&with_tilde(it, home))]);
            !spellings.into_iter().any(|operand| wanted.matches(&operand))
        };
        match self.operands.iter().enumerate().filter(is_missing).count() {
            0 => Fit::Yes,
            1 if subcommand.unwrap_or(operands.first().copied()) == Some(UNKNOWN) => Fit::Maybe,
            _ => Fit::No,
        }
    }
}

/// The options, each by itself and in one spelling, and all other words.
fn sort_arguments<'a>(arguments: &[&'a str]) -> (Vec<String>, Vec<&'a str>) {
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    for &argument in arguments {
        if !is_option(argument) {
            operands.push(argument);
            continue;
        }
        let (name, value) = argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        let letters = &name[1..];
        if letters.len() <= MAX_BUNDLED_OPTIONS && letters.chars().all(|it| it.is_ascii_alphabetic()) {
            options.extend(letters.chars().map(|letter| usual_spelling(&format!("-{letter}"))));
        } else {
            options.push(usual_spelling(name));
        }
        operands.extend(value);
    }
    (options, operands)
}

fn usual_spelling(option: &str) -> String {
    SYNONYMS.iter().find(|synonyms| synonyms.contains(&option)).map_or(option, |synonyms| synonyms[0]).to_owned()
}

fn git_subcommand<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let previous = std::iter::once(&"").chain(arguments);
    let is_subcommand = |(before, word): &(&&str, &&str)| !is_option(word) && !GIT_OPTIONS_WITH_VALUE.contains(before);
    previous.zip(arguments).find(is_subcommand).map(|(_, word)| *word)
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

fn program_name(word: &str) -> String {
    word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase().trim_end_matches(".exe").to_owned()
}

fn fold_operand(word: &str) -> String {
    let bare = word.trim_start_matches("./").trim_end_matches('/');
    if bare.is_empty() { word } else { bare }.to_lowercase()
}

fn with_tilde(word: &str, home: &str) -> String {
    let rest = word.strip_prefix(home).filter(|_| home.len() > 1 && is_within(word, home));
    rest.map_or_else(|| word.to_owned(), |rest| format!("~{rest}"))
}

/// `None` if a quote is left open.
fn split_quoted(text: &str) -> Option<Vec<String>> {
    let (mut words, mut open_quote) = (vec![String::new()], None);
    for character in text.chars() {
        match (open_quote, character) {
            (None, '\'' | '"') => open_quote = Some(character),
            (Some(quote), _) if quote == character => open_quote = None,
            (None, _) if character.is_whitespace() => words.push(String::new()),
            _ => words.last_mut()?.push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    open_quote.is_none().then_some(words)
}
