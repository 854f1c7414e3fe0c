//! Looks a program up in `data/programs.txt`, which explains its own format, and gives each argument its role.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, OnceLock};

use super::value::Value;

pub type Role = &'static str;

/// Roles that take every later word as well.
const COMMANDS: [Role; 8] = ["task", "command", "tool", "script", "line", "remote", "inside", "opaque"];

/// A name's lines, which are parsed when they are first used.
type Lines = (Vec<&'static str>, OnceLock<Vec<Rule>>);

static TABLE: LazyLock<HashMap<&str, Lines>> = LazyLock::new(|| {
    let lines = include_str!("../../data/programs.txt").lines().filter(|line| !line.starts_with('#'));
    let mut table = HashMap::<_, Lines>::with_capacity(800);
    for (names, rule) in lines.filter_map(|line| line.split_once(' ')) {
        names.split(',').for_each(|name| table.entry(name).or_default().0.push(rule));
    }
    table
});

#[derive(Default)]
struct Rule {
    subcommands: Vec<Vec<&'static str>>,
    /// Each option's name, with `:role` if it takes a value or `+trait` if not.
    options: Vec<(&'static str, &'static str)>,
    operands: Vec<&'static str>,
    constants: Vec<(Role, &'static str)>,
    traits: Vec<&'static str>,
}

/// One use of a program, in the table's terms.
#[derive(Default)]
pub struct Invocation {
    /// The program's name and subcommands.
    pub name: String,
    pub is_listed: bool,
    pub traits: Vec<&'static str>,
    pub arguments: Vec<(Role, Value)>,
}

/// Whether the named list has a pattern that matches `word`.
pub fn lists(list: &str, word: &str) -> bool {
    self::list(list).any(|pattern| fits(pattern, word))
}

pub fn list(name: &str) -> impl Iterator<Item = &'static str> {
    rules(name).flat_map(|rule| &rule.operands).copied()
}

/// The role that the named rule gives to an option's value.
pub fn option_role(rule: &str, option: &str) -> Option<Role> {
    rules(rule).flat_map(|rule| &rule.options).find(|entry| entry.0 == option)?.1.strip_prefix(':')
}

fn rules(name: &str) -> impl Iterator<Item = &'static Rule> {
    let parsed =
        |(lines, rules): &'static Lines| rules.get_or_init(|| lines.iter().copied().map(Rule::parse).collect());
    TABLE.get(name).into_iter().flat_map(parsed)
}

fn fits(pattern: &str, word: &str) -> bool {
    let alike =
        pattern.bytes().zip(word.bytes()).take_while(|&(wanted, byte)| wanted == byte && wanted != b'*').count();
    let (Some(pattern), Some(rest)) = (pattern.get(alike..), word.get(alike..)) else { return false };
    let Some(end) = pattern.strip_prefix('*') else { return pattern.is_empty() && rest.is_empty() };
    end.strip_suffix('*').map_or(rest.ends_with(end), |middle| rest.contains(middle))
}

impl Rule {
    fn parse(line: &'static str) -> Self {
        let (subcommands, clauses) = line.split_once('=').unwrap_or_default();
        let subcommands = subcommands.split_whitespace().map(|names| names.split(',').collect()).collect();
        let mut rule = Self { subcommands, ..Self::default() };
        for clause in clauses.split_whitespace() {
            match clause.find([':', '+', '=', '?']).map(|at| clause.split_at(at)) {
                Some(("", name)) => rule.traits.push(&name[1..]),
                Some((role, value)) if value.starts_with('=') => rule.constants.push((role, &value[1..])),
                Some((names, meaning)) if !meaning.starts_with('?') => {
                    rule.options.extend(names.split(',').map(|name| (name, meaning)));
                }
                _ => rule.operands.push(clause),
            }
        }
        rule
    }

    fn begins_with(&self, words: &[&str]) -> bool {
        let mut pairs = self.subcommands.iter().zip(words);
        words.len() <= self.subcommands.len() && pairs.all(|(names, word)| names.iter().any(|name| fits(name, word)))
    }
}

impl Invocation {
    pub fn of_program(name: &str, words: &[Value]) -> Self {
        let listed = Vec::from_iter(rules(if rules(name).next().is_some() { name } else { unversioned(name) }));
        let mut invocation = Self { name: name.to_owned(), is_listed: !listed.is_empty(), ..Self::default() };
        if listed.is_empty() {
            invocation.arguments.extend(words.iter().map(|word| ("other", word.clone())));
            invocation.traits.extend(matches!(words, [word] if word.text == "--help").then_some("inert"));
            return invocation;
        }
        let mut active: Vec<&Rule> = listed.iter().copied().filter(|rule| rule.subcommands.is_empty()).collect();
        let (mut words, mut path, mut operands, mut takes_options) = (words.iter(), Vec::new(), Vec::new(), true);
        while let Some(word) = words.next() {
            if takes_options && word.text == "--" {
                let rest = active.iter().flat_map(|rule| &rule.options).find(|option| option.0 == "--");
                if let Some((_, meaning)) = rest {
                    invocation.arguments.extend(words.by_ref().map(|word| (&meaning[1..], word.clone())));
                }
                takes_options = false;
            } else if takes_options && invocation.option(&active, word, &mut words) {
                match invocation.arguments.last().map(|argument| argument.0) {
                    Some(role @ ("command" | "module" | "script" | "statement")) => {
                        invocation.arguments.extend(words.by_ref().map(|word| (role, word.clone())))
                    }
                    Some("code") => takes_options = !active.iter().any(|rule| rule.traits.contains(&"python")),
                    _ => {}
                }
            } else if !(word.text.is_empty() && invocation.has("in-place")) {
                path.push(word.text.as_str());
                let mut deeper = listed.iter().filter(|rule| operands.is_empty() && rule.begins_with(&path)).peekable();
                if deeper.peek().is_some() {
                    active.extend(deeper.filter(|rule| rule.subcommands.len() == path.len()));
                    invocation.name.extend([" ", &word.text]);
                    continue;
                }
                let takes_rest = slots(&active).get(operands.len()).is_some_and(|slot| COMMANDS.contains(slot));
                operands.push(word);
                operands.extend(words.by_ref().take(if takes_rest { usize::MAX } else { 0 }));
            }
        }
        invocation.drop_repeated_traits();
        invocation.bind(&active, &operands);
        invocation
    }

    /// Keeps the cost of `has` from growing with the number of options.
    pub fn drop_repeated_traits(&mut self) {
        let mut seen = BTreeSet::new();
        self.traits.retain(|name| seen.insert(*name));
    }

    /// A library function, which the table lists with `()` after its name.
    pub fn of_function(name: &str, arguments: &[Value]) -> Option<Self> {
        let active: Vec<&Rule> = rules(&format!("{name}()")).collect();
        let mut invocation = Self { name: name.to_owned(), is_listed: true, ..Self::default() };
        invocation.bind(&active, &arguments.iter().collect::<Vec<_>>());
        (!active.is_empty()).then_some(invocation)
    }

    /// Takes `word` if it is an option, and the next word if that is its value.
    fn option<'v>(&mut self, active: &[&Rule], word: &Value, words: &mut impl Iterator<Item = &'v Value>) -> bool {
        let is_cmdlet = active.iter().any(|rule| rule.traits.contains(&"cmdlet"));
        let options = || active.iter().rev().flat_map(|rule| &rule.options);
        let find = |name: &str| {
            let abbreviated = || {
                let name = name.to_lowercase();
                options().find(|option| option.0 == name).or_else(|| options().find(|it| it.0.starts_with(&name)))
            };
            options().find(|option| option.0 == name).or_else(|| (is_cmdlet && name.len() > 1).then(abbreviated)?)
        };
        let mut take = |meaning: &'static str, attached: Option<&str>| match meaning.split_at(1) {
            (":", "pair") => drop(words.nth(1)),
            // A letter in a bundle, or `--dry-run=false`, cannot excuse a command.
            ("+", "plain") if matches!(attached, Some("none" | "false")) => {}
            ("+", "inert") if is_cmdlet && attached.is_none() => self.traits.push("inert"),
            ("+", "inert") if word.text.contains('=') || find(&word.text).is_none() => {}
            (":", role) => {
                let value = attached.map(|text| word.with_text(text)).or_else(|| words.next().cloned());
                self.arguments.extend(value.map(|value| (role, value)));
            }
            (_, traits) => self.traits.extend(traits.split('+')),
        };
        let (name, attached) = match word.text.split_once(if is_cmdlet { ':' } else { '=' }) {
            Some((name, text)) if name.len() > 2 || !name.starts_with('-') => (name, Some(text)),
            _ => (&*word.text, None),
        };
        if let Some((_, meaning)) = find(name).filter(|_| name.starts_with(['-', '/']) || attached.is_some()) {
            take(meaning, attached);
        } else if !name.starts_with('-') || name == "-" {
            return false;
        } else if is_cmdlet {
        } else if name == "--help" {
            take("+help", None);
        } else if name.starts_with("--") {
            let meaning = if slots(active).contains(&"other*") { ":other" } else { ":skip" };
            attached.into_iter().for_each(|text| take(meaning, Some(text)));
        } else {
            for (at, letter) in word.text.char_indices().skip(1) {
                let Some((_, meaning)) = find(&format!("-{letter}")) else { continue };
                take(meaning, Some(&word.text[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty()));
                if meaning.starts_with(':') {
                    break;
                }
            }
        }
        true
    }

    fn bind(&mut self, active: &[&Rule], mut operands: &[&Value]) {
        // An option may have filled a slot already, as `-e` does for grep's pattern.
        let slots: Vec<_> =
            slots(active).iter().filter(|slot| **slot == "skip" || self.first(slot).is_none()).collect();
        if self.has("help") && operands.is_empty() && self.arguments.is_empty() {
            self.traits.push("inert");
        }
        for (index, slot) in slots.iter().enumerate() {
            let (role, default) = slot.split_once('?').unwrap_or((slot, ""));
            let repeats = role.ends_with('*') || COMMANDS.contains(&role);
            let count = if repeats { operands.len().saturating_sub(slots.len() - index - 1) } else { 1 };
            let (role, (taken, rest)) = (role.trim_end_matches('*'), operands.split_at(count.min(operands.len())));
            self.arguments.extend(taken.iter().map(|&value| (role, value.clone())));
            if taken.is_empty() && !default.is_empty() {
                self.arguments.push((role, Value::known(default)));
                self.traits.push("defaulted");
            }
            operands = rest;
        }
        for rule in active {
            self.traits.extend(&rule.traits);
            let value = |text: &str| Value::known(if text.is_empty() { &self.name } else { text });
            self.arguments.extend(rule.constants.iter().map(|(role, text)| (*role, value(text))));
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.traits.contains(&name) && (name != "inert" || !self.traits.contains(&"in-earnest"))
    }

    /// The program's name without its subcommands.
    pub fn program(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    /// Whether the options let it throw away what its arguments name.
    pub fn destroys(&self) -> bool {
        !self.has("spares") && (self.has("forced") || !self.has("cautious"))
    }

    pub fn all(&self, role: &str) -> impl Iterator<Item = &Value> {
        self.arguments.iter().filter(move |argument| argument.0 == role).map(|argument| &argument.1)
    }

    pub fn first(&self, role: &str) -> Option<&Value> {
        self.all(role).next()
    }

    pub fn is_wrapper(&self) -> bool {
        ["command", "tool", "module"].iter().any(|role| self.first(role).is_some()) && !self.has("inert")
    }
}

/// `python` for `python3.12`, `mkfs` for `mkfs.ext4` and `curl` for `curl.exe`. `install.sh` is not `install`.
fn unversioned(name: &str) -> &str {
    let (stem, ending) = name.split_once('.').unwrap_or((name, ""));
    let is_variant = stem == "mkfs" || matches!(ending.trim_matches(|c: char| !c.is_alphabetic()), "" | "exe" | "cmd");
    if is_variant { stem.trim_end_matches(|c: char| c.is_ascii_digit()) } else { name }
}

/// The operands of the most specific rule that has any.
fn slots<'r>(active: &[&'r Rule]) -> &'r [&'static str] {
    active.iter().rev().find(|rule| !rule.operands.is_empty()).map_or(&["other*"], |rule| &rule.operands)
}
