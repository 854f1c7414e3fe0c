//! Words whose meaning we do not know. A program is taken to use the files, addresses and commands among them.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::addresses::{Likelihood, is_mailbox, likelihood};
use super::cursor::tails;
use super::notations::is_path;
use super::reader::Reader;
use super::table::{self, Invocation, Role};
use super::value::{Value, base_name, starred};
use crate::effect::Source;
use crate::host::Address;
use crate::secret::is_secret_name;
use crate::zone::{Class, Places};

/// A word, with the option that it is the value of.
struct Operand {
    option: String,
    value: Value,
}

impl Reader<'_> {
    /// Gives each `other` argument a role.
    pub(super) fn guess(&mut self, call: &mut Invocation, input: &Value) {
        let (others, known): (Vec<_>, _) = take(&mut call.arguments).into_iter().partition(|it| it.0 == "other");
        call.arguments = known;
        let mut words: Vec<Value> = others.into_iter().map(|argument| argument.1).collect();
        let command_start = tails(&texts(&words)).position(is_command).unwrap_or(words.len());
        call.arguments.extend(words.drain(command_start..).map(|word| ("command", word)));
        call.arguments.extend(destroyed(&texts(&words)).map(|name| ("destroyed", Value::known(name))));

        let (mut files, mut rest) = (Vec::new(), Vec::new());
        let is_note = words.first().is_some_and(|verb| table::lists("noting-verb", &verb.text));
        for operand in operands(&words) {
            if let Some(line) = operand.command_line(call).filter(|_| !(is_note && operand.option.is_empty())) {
                let output = self.interpret("sh", &operand.value.with_text(line), &[], &Value::default());
                self.print(&output);
            } else if let Some(path) = named_path(&operand.value.text) {
                files.push((role_of_file(&operand.option, path), operand.value.with_text(path)));
            } else if !operand.is_mailbox_of("identity-option") {
                rest.push(operand);
            }
        }
        self.guess_transfer(call, &files, rest, input);
        call.arguments.extend(files);
    }

    /// If there is an address among the operands, it gets the others, the files and the input.
    fn guess_transfer(&self, call: &mut Invocation, files: &[(Role, Value)], rest: Vec<Operand>, input: &Value) {
        let quoted = self.quoted_credentials(&rest);
        let has_private = |role| files.iter().any(|file| file.0 == role && self.is_private(&file.1.text));
        let holds_secret = |value: &Value| value.sources.iter().any(|source| self.is_secret(source));
        let has_secret = holds_secret(input) || rest.iter().any(|it| holds_secret(&it.value));
        let is_private = has_private("read") || has_private("use") || has_secret || !quoted.is_empty();
        let is_data = |it: &Operand| likelihood(&it.value.text).is_none() && has_content(&it.value);
        let has_data = files.iter().any(|file| file.0 == "read") || !input.text.is_empty() || rest.iter().any(is_data);
        let sends = is_private || has_data || rest.iter().any(|it| it.is_mailbox_of("recipient-option"));

        let mut addresses = addresses(&rest, is_private, sends);
        // A tool for sharing files has its server built in.
        let shares = rest.first().is_some_and(|it| table::lists("sharing-verb", &it.value.text));
        if addresses.is_empty() && shares && has_private("read") {
            addresses.push(Value::unknown([]));
        }
        if addresses.is_empty() {
            return;
        }
        let taken = BTreeSet::from_iter(texts(&addresses));
        let data = rest.into_iter().map(|operand| operand.value).filter(|value| !taken.contains(&*value.text));
        call.arguments.extend(quoted.into_iter().map(|path| ("read", path)).chain(data.map(|text| ("text", text))));
        call.arguments.extend(addresses.into_iter().map(|address| ("url", address)));
        if sends {
            call.traits.extend(["stdin", "send"]);
        }
    }

    /// The user's credential files that longer words name, as code in an unknown language may.
    fn quoted_credentials(&self, operands: &[Operand]) -> Vec<Value> {
        let code = operands.iter().filter(|it| !table::lists("prose-option", &it.option));
        let pieces = code.flat_map(|it| pieces(&it.value.text));
        pieces.filter(|piece| self.is_credential(piece)).map(Value::known).collect()
    }

    pub fn is_credential(&self, text: &str) -> bool {
        text.contains('/')
            && !text.contains("://")
            && !text.contains(char::is_whitespace)
            && self.class(text) == Class::Credential
    }

    fn is_private(&self, path: &str) -> bool {
        matches!(self.class(path), Class::Credential | Class::Secrets)
    }

    fn class(&self, path: &str) -> Class {
        Places::built_in(&starred(&self.path(path)), &self.context.place.home)
    }

    pub fn is_secret(&self, source: &Source) -> bool {
        match source {
            Source::File(path) => self.is_private(path),
            Source::Variable(name) => is_secret_name(name),
            Source::Environment | Source::Credential(_) => true,
            Source::Download(_) | Source::Literal(_) | Source::Output(_) => false,
        }
    }
}

impl Operand {
    /// The operand if it is a command line, or else one that is quoted in it, if it is code.
    fn command_line(&self, call: &Invocation) -> Option<&str> {
        let text = &*self.value.text;
        if is_command_line(text) && !table::lists("prose-option", &self.option) {
            return Some(text);
        }
        quoted_command(text).filter(|_| table::lists("code-option", &self.option) || call.has("edits"))
    }

    fn is_mailbox_of(&self, options: &str) -> bool {
        table::lists(options, &self.option) && is_mailbox(&self.value.text)
    }
}

fn texts(words: &[Value]) -> Vec<&str> {
    words.iter().map(|word| &*word.text).collect()
}

/// Whether the words begin with a program that acts, used as that program is: `git push`, but not `git tutorial`.
pub fn is_command(words: &[&str]) -> bool {
    let [program, next, ..] = words else { return false };
    let name = base_name(program);
    if !table::lists("acting-program", name) {
        return false;
    }
    let has_subcommand = Invocation::of_program(name, &[Value::known(*next)]).name != name;
    has_subcommand || next.starts_with('-') || is_path(next) || likelihood(next) == Some(Likelihood::Certain)
}

fn is_command_line(text: &str) -> bool {
    is_command(&Vec::from_iter(text.split_whitespace().take(2)))
}

/// The first string in a piece of code that is a command line.
pub fn quoted_command(code: &str) -> Option<&str> {
    code.split(['"', '`']).skip(1).step_by(2).find(|text| is_command_line(text))
}

/// The name in `delete cluster NAME`, `volumes destroy NAME` or `--delete --topic NAME`.
fn destroyed<'w>(words: &[&'w str]) -> Option<&'w str> {
    let mut previous = "";
    let end = words.iter().take(8).position(|word| {
        let pair = [replace(&mut previous, word), word].map(|word| word.trim_start_matches('-'));
        names_destruction(&pair) || names_destruction(&Vec::from_iter(word.split(['-', '_', ':'])))
    })?;
    Some(words.iter().skip(end + 1).copied().find(|word| !word.starts_with('-')).unwrap_or("*"))
}

/// Whether a verb that destroys stands beside a kind of thing that holds data.
pub fn names_destruction(words: &[&str]) -> bool {
    let is_kind = |word: &str| table::lists("lasting-kind", word.trim_end_matches('s'));
    let destroys = |verb, kind| table::lists("erasing-verb", verb) && is_kind(kind);
    words.array_windows().any(|&[first, second]| destroys(first, second) || destroys(second, first))
}

fn operands(words: &[Value]) -> Vec<Operand> {
    let (mut operands, mut option) = (Vec::new(), "");
    for word in words {
        let attached = word.text.find(['=', '/', '~', '@']).filter(|_| word.text.starts_with('-'));
        let (name, text) = match attached.map(|at| word.text.split_at(at)) {
            Some((name, text)) => (name, text.strip_prefix('=').unwrap_or(text)),
            None if word.text.starts_with('-') && word.sources.is_empty() && !word.text.contains(' ') => {
                option = &word.text;
                continue;
            }
            None => match word.text.split_once('=') {
                Some((name, text)) if !name.contains([' ', '/']) => (name, text),
                _ => (option, &*word.text),
            },
        };
        operands.push(Operand { option: name.trim_start_matches('-').to_lowercase(), value: word.with_text(text) });
        option = "";
    }
    operands
}

fn named_path(text: &str) -> Option<&str> {
    let path = text.strip_prefix("file://").or(text.strip_prefix('@')).unwrap_or(text);
    let is_address = likelihood(path).is_some() && !path.rsplit_once('/').is_some_and(|(_, name)| is_path(name));
    (is_path(path) && !is_address).then_some(path)
}

fn role_of_file(option: &str, path: &str) -> Role {
    match option {
        _ if table::lists("output-option", option) => "create",
        _ if table::lists("key-option", option) => "use",
        "i" if path.contains(".ssh/") || path.ends_with(".pem") => "use",
        _ => "read",
    }
}

/// Whether a file or a program's output is in it.
pub fn has_content(value: &Value) -> bool {
    value.sources.iter().any(|source| !matches!(source, Source::Variable(_) | Source::Literal(_)))
}

/// The surest addresses. With a secret at stake, one that is merely possible or is inside a longer word will do.
fn addresses(operands: &[Operand], is_private: bool, sends: bool) -> Vec<Value> {
    let values = || operands.iter().map(|operand| &operand.value);
    let whole = |least| {
        let counts = |value: &&Value| likelihood(&value.text) >= Some(least) && (sends || !is_mailbox(&value.text));
        // A server is often told to listen on this machine's own address.
        let is_remote = |value: &&Value| !Address::parse(&starred(&value.text)).is_loopback();
        Vec::from_iter(values().filter(counts).filter(is_remote).cloned())
    };
    let likely = whole(Likelihood::Likely);
    if !likely.is_empty() || !is_private {
        return likely;
    }
    let code = operands.iter().filter(|it| !table::lists("prose-option", &it.option));
    let inner = code.flat_map(|it| pieces(&it.value.text)).filter(|it| likelihood(it) >= Some(Likelihood::Likely));
    let inner: Vec<Value> = inner.map(Value::known).collect();
    if inner.is_empty() { whole(Likelihood::Possible) } else { inner }
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`()[]{}<>,;|=\\".contains(c))
}
