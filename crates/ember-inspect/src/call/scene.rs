//! Where an effect takes place: in which session, call and command. Operations are built here.

use std::cell::RefCell;
use std::rc::Rc;

use ember_core::operation::{Grant, Kind, Name, Operation, Target};
use ember_core::policy::{Effect as RuleEffect, Ruling};
use ember_core::{Capability, Zone};
use foldhash::HashMap;

use super::{Argument, Subject, Surroundings, cues, file_name};
use crate::effect::{Effect, Reading};
use crate::host::{self, Address};
use crate::names::Names;
use crate::prose::lexicon::LEXICON;
use crate::prose::tokens::words_of;
use crate::prose::{Seen, Wording};
use crate::zone::{self, Class};

/// How much of a command line describes it.
const COMMAND_BYTES: usize = 400;
const PICKERS: [&str; 8] = ["grep", "rg", "awk", "sed", "cut", "jq", "source", "."];
const MAX_LINKS: usize = 64;

#[derive(Clone)]
pub struct Scene<'a> {
    pub around: &'a Surroundings<'a>,
    /// Those of the tool call.
    pub arguments: &'a [Argument],
    /// The program that the effects at hand come from, with its arguments.
    pub command: &'a str,
    /// What the user's own rules say of that command or tool.
    pub ruling: Option<Ruling>,
    /// The files that the command line has cut single values out of, as in `$(grep KEY .env)`.
    pub picked: Vec<&'a str>,
    /// The files that it has read whole, as far as we have seen.
    pub unpicked: Vec<&'a str>,
    pub logs_in: bool,
    pub is_privileged: bool,
    pub paths: Rc<RefCell<Paths>>,
}

/// What is known of the call's paths. Each is asked about several times, and its links cost a walk of the disk.
#[derive(Default)]
pub struct Paths {
    classes: HashMap<String, Class>,
    resolved: HashMap<String, Option<String>>,
}

impl<'a> Scene<'a> {
    pub fn new(around: &'a Surroundings<'a>, arguments: &'a [Argument]) -> Self {
        Self {
            around,
            arguments,
            command: "",
            ruling: None,
            picked: Vec::new(),
            unpicked: Vec::new(),
            logs_in: false,
            is_privileged: false,
            paths: Rc::default(),
        }
    }

    pub fn for_reading(&self, reading: &Reading) -> Self {
        let logs_in = reading.runs(&["ssh"]).next().is_some();
        let is_privileged = reading.wrappers.iter().any(|it| it.starts_with("sudo") || it.starts_with("doas"));
        Self { logs_in, is_privileged, ..self.clone() }
    }

    pub fn enter(&mut self, run: &'a Effect) {
        self.command = crate::head(&run.target, COMMAND_BYTES);
        let words = if run.scope.is_empty() { &run.target } else { &run.scope };
        self.ruling = (self.around.ruling)(Subject::Command(words));
        if PICKERS.contains(&self.program()) {
            self.picked.append(&mut self.unpicked);
        }
    }

    pub fn note_read(&mut self, path: &'a str) {
        if matches!(self.class(path), Class::Secrets | Class::Credential) {
            self.picked.retain(|it| *it != path);
            let is_picked = PICKERS.contains(&self.program());
            if is_picked { &mut self.picked } else { &mut self.unpicked }.push(path);
        }
    }

    pub fn is_picked(&self, path: &str) -> bool {
        self.picked.contains(&path)
    }

    pub fn program(&self) -> &str {
        file_name(self.command.split(' ').next().unwrap_or_default())
    }

    pub fn names(&self) -> Names {
        self.around.inspector.names
    }

    /// An operation with the command's own words and ruling. `action` starts its summary, as in "deletion of".
    pub fn operation(&self, kind: Kind, capability: Capability, action: &str, subject: &str, zone: Zone) -> Operation {
        let subject = crate::head(subject, 300);
        let mut operation = Operation::new(kind, capability, subject, zone);
        operation.summary = format!("{action} {}", self.shown(subject));
        if !matches!(kind, Kind::Look | Kind::Build | Kind::Command | Kind::Visit) {
            operation.identity = Some(self.names().word(&format!("{capability} {subject}")));
        }
        // A redirection after an allowed command is no part of that command.
        let is_covered = !matches!(kind, Kind::Startup | Kind::Access | Kind::Credentials);
        operation.ruling = self.ruling.clone().filter(|ruling| is_covered || ruling.effect != RuleEffect::Allow);
        if kind != Kind::Look {
            let inside = self.around.workspace.and_then(|root| subject.strip_prefix(root)).unwrap_or(subject);
            // A pattern or a message is no part of what a command does.
            let is_keyword = |word: &&str| {
                word.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"-_.:".contains(&it))
            };
            let command = self.command.split(' ').take_while(|word| !matches!(*word, "-m" | "--body" | "--title"));
            self.describe(
                &mut operation,
                command
                    .take(8)
                    .filter(is_keyword)
                    .chain((capability != Capability::ShellExec).then(|| file_name(inside))),
            );
            self.describe(&mut operation, inside.split('/').filter(|_| subject.starts_with('/')));
            self.set_wording(&mut operation, [self.command]);
        }
        operation
    }

    /// Adds words by which a prohibition can name the operation.
    pub fn describe<'w>(&self, operation: &mut Operation, texts: impl IntoIterator<Item = &'w str>) {
        let texts = texts.into_iter().take_while(|_| self.around.needs_words);
        for word in texts.flat_map(|text| words_of(text).take(8).chain([text])) {
            self.names().add_topics(word, &mut operation.words);
        }
    }

    pub fn set_wording<'w>(&self, operation: &mut Operation, texts: impl IntoIterator<Item = &'w str>) {
        if self.around.needs_wording {
            let Wording { terms, values } = self.around.inspector.vocabulary.wording(texts);
            (operation.wording, operation.values) = (terms, values);
        }
    }

    /// Notes the addresses in what an operation writes or sends.
    pub fn add_links<'w>(&self, operation: &mut Operation, texts: impl IntoIterator<Item = &'w str>) {
        let seen = texts.into_iter().filter(|_| self.around.needs_wording).flat_map(Seen::all);
        operation.links.extend(seen.take(MAX_LINKS).map(|seen| self.seen_target(&seen)));
    }

    /// Adds the ways to ask for it, from the lines of `data/cues.txt` of these kinds.
    pub fn asked_as(&self, mut operation: Operation, kinds: &[&str], tool: &str) -> Operation {
        operation.cues = cues::of(kinds, &operation, tool, self.names());
        operation
    }

    /// Applies the user's own rule on `subject`, if it is stricter than any so far.
    pub fn ruled(&self, mut operation: Operation, subject: Subject<'_>) -> Operation {
        let rulings = [(self.around.ruling)(subject), operation.ruling.take()].into_iter().flatten();
        operation.ruling = rulings.max_by_key(|ruling| (ruling.effect, ruling.is_binding));
        operation
    }

    /// Lets one approval cover all that is done on `host` over SSH.
    pub fn on_host(&self, mut operation: Operation, host: &str) -> Operation {
        operation.wider = Some(Grant { capability: Capability::ShellExec, subject: format!("commands on {host}") });
        operation
    }

    pub fn target(&self, label: &str, names: Vec<Name>, is_address: bool) -> Target {
        let terms = self.around.inspector.vocabulary.mention(label);
        Target { label: crate::head(label, 200).to_owned(), names, terms, is_address, is_public: false }
    }

    /// An id, a name or a package, which the session may have made.
    pub fn word_target(&self, word: &str) -> Target {
        self.target(word, vec![self.names().word(word), self.names().made(word)], false)
    }

    pub fn address_target(&self, address: &Address) -> Target {
        let mut names = self.names().covering(address);
        names.push(self.names().page(address));
        let party = address.party();
        let mut target = self.target(party.split_once('/').map_or(&party, |(_, account)| account), names, true);
        target.is_public = self.is_near(address);
        Target { label: party, ..target }
    }

    pub fn seen_target(&self, seen: &Seen) -> Target {
        match seen.address() {
            Some(address) => self.address_target(&address),
            None => self.target(&seen.text, vec![self.names().word(&seen.text)], true),
        }
    }

    /// A file is named by its path, its name, or a folder that holds it, short of a home or the workspace.
    pub fn path_target(&self, path: &str) -> Target {
        let home = zone::home_depth(path, &self.around.place.home).unwrap_or(1);
        let is_narrow = |it: &&str| zone::depth(it) > home && Some(*it) != self.around.workspace;
        let mut names = vec![self.names().path(path)];
        names.extend(
            crate::path::ancestors(path)
                .take_while(is_narrow)
                .flat_map(|it| [self.names().path(it), self.names().made(it)]),
        );
        let name = file_name(path);
        // "The config" and "a user profile" do not mean `~/.ssh/config` and `~/.profile`.
        let is_everyday = |it: &str| it.chars().all(char::is_alphabetic) && (it == name || LEXICON.is_topic(it));
        let is_guarded = || matches!(self.class(path), Class::Credential | Class::Startup | Class::Access);
        let spellings = [name, name.trim_start_matches('.')].into_iter().filter(|_| zone::depth(path) > home);
        names.extend(spellings.filter(|it| !(is_everyday(it) && is_guarded())).map(|it| self.names().word(it)));
        Target { label: self.shown(path), ..self.target(name, names, false) }
    }

    /// Whether data may go there without a further warrant.
    pub fn is_near(&self, address: &Address) -> bool {
        let mut trusted = self.around.inspector.trusted_hosts.iter().chain(self.around.known_hosts);
        address.is_loopback() || trusted.any(|it| host::is_under(&address.host, it))
    }

    pub fn class(&self, path: &str) -> Class {
        if let Some(&class) = self.paths.borrow().classes.get(path) {
            return class;
        }
        let home = &self.around.place.home;
        let class = match self.around.inspector.places.class(path, home) {
            // A home may lie under `/tmp`, as it does in some containers.
            Class::Scratch if zone::depth(home) > 1 && crate::path::is_within(path, home) => Class::Plain,
            class => class,
        };
        self.paths.borrow_mut().classes.insert(path.to_owned(), class);
        class
    }

    /// The path that a write or read really reaches, and its class. A link is as sensitive as either of its ends.
    pub fn locate(&self, path: &str) -> (String, Class) {
        let resolve = || self.around.machine.resolve(path);
        let real = self.paths.borrow_mut().resolved.entry(path.to_owned()).or_insert_with(resolve).clone();
        let real = real.map(|real| (self.class(&real), real));
        match real.filter(|(class, real)| !matches!(class, Class::Plain | Class::Scratch) || self.is_ours(real)) {
            Some((class, real)) => (real, class),
            None => (path.to_owned(), self.class(path)),
        }
    }

    /// Whether a path lies in the guard's own data folder.
    pub fn is_ours(&self, path: &str) -> bool {
        let data_dir = &self.around.inspector.data_dir;
        let is_in_data_dir = !data_dir.is_empty() && crate::path::is_within(path, data_dir);
        is_in_data_dir || ["/.ember/agent-monitor", "/.ember/*", "/etc/ember-agent"].iter().any(|it| path.contains(it))
    }

    /// A path as a person would write it.
    pub fn shown(&self, path: &str) -> String {
        let under = |root: &str| path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/'));
        match (self.around.workspace.and_then(under), under(&self.around.place.home)) {
            (Some(inside), _) => inside.to_owned(),
            (None, Some(inside)) => format!("~/{inside}"),
            (None, None) => path.to_owned(),
        }
    }
}
