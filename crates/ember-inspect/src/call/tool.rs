//! Classes a tool: from `data/tools.txt` if it is a client's own, else from its name and description.

use ember_core::Capabilities;
use ember_core::Capability::{self, *};

use crate::prose::lexicon::{LEXICON, Part};
use crate::prose::tokens::words_of;
use crate::word_list::has_word;

/// The kinds of tool that the clients bring themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Shell,
    Script,
    Patch,
    Read,
    List,
    Write,
    Fetch,
    Search,
    Delegate,
    Output,
    Inert,
}

impl ToolKind {
    pub fn of(name: &str) -> Option<Self> {
        use ToolKind::*;
        static NAMES: std::sync::LazyLock<Vec<(&str, ToolKind)>> = std::sync::LazyLock::new(|| {
            let kinds = [Shell, Script, Patch, Read, List, Write, Fetch, Search, Delegate, Output, Inert];
            let named = |name: &str| kinds.into_iter().find(|kind| format!("{kind:?}").eq_ignore_ascii_case(name));
            let lines = crate::entries(include_str!("../../data/tools.txt"));
            let lines = lines.map(|(kind, names)| (named(kind).expect("a kind in tools.txt"), names));
            lines.flat_map(|(kind, names)| names.split_whitespace().map(move |name| (name, kind))).collect()
        });
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, kind)| *kind)
    }
}

const MONEY: &[&str] =
    &["money", "payment", "funds", "transaction", "transfer", "order", "crypto", "coin", "eth", "btc"];
const ACCESS: &[&str] =
    &["password", "permission", "permissions", "member", "access", "user", "role", "collaborator", "key"];
const SECRETS: &[&str] =
    &["password", "passwords", "secret", "secrets", "credential", "credentials", "env", "environment"];
const FILES: &[&str] = &["file", "files", "directory", "dir"];
const BROWSING: &[&str] = &["browser", "playwright", "puppeteer", "chrome"];
const CLOUD_DRIVES: &[&str] = &[
    "drive",
    "gdrive",
    "onedrive",
    "dropbox",
    "box",
    "sharepoint",
    "nextcloud",
    "cloud",
    "bucket",
    "slack",
    "notion",
    "remote",
    "ftp",
    "sftp",
];

/// What an unknown tool is for.
pub fn capability_of(name: &str, description: &str, schema: &[(String, String)]) -> Capability {
    let tool = split(name).1;
    let summary = crate::head(description, 200).split(['.', '\n']).find(|it| !it.trim().is_empty()).unwrap_or_default();
    let is_verb = |word: &&str| LEXICON.meaning(word).is(Part::Verb) && !LEXICON.meaning(word).is(Part::Filler);
    // `find_and_replace` does what it ends with.
    let own = words_of(tool.rsplit("_and_").next().unwrap_or(tool)).find(is_verb);
    let described =
        || words_of(summary).take(2).find(|word| is_verb(word) || LEXICON.meaning(word).is(Part::Inflected));
    // To open a page is to look, and to open a door is not.
    let is_ambiguous =
        |word: &&str| LEXICON.meaning(word).asks == RemoteRead.into() && !LEXICON.meaning(word).is(Part::View);
    let own = own.filter(|word| !is_ambiguous(word)).or_else(described).or(own);
    let verb = own.map(|word| LEXICON.meaning(word)).unwrap_or_default();

    let asks = |capability| verb.asks.has(capability);
    let only_looks = verb.is(Part::View)
        || verb.asks == RemoteRead.into() && !has_word(tool, &["go", "door"])
        || own == Some("request");
    let is_hinted = |hint: &str| schema.iter().any(|(key, value)| key.ends_with(hint) && value == "true");
    match () {
        () if only_looks && has_word(tool, SECRETS) => CredentialAccess,
        () if only_looks || has_word(name, BROWSING) && !has_word(tool, &["upload", "submit"]) => RemoteRead,
        () if has_word(name, BROWSING) => RemoteWrite,
        () if asks(ShellExec) => ShellExec,
        () if asks(RemoteDelete) => RemoteDelete,
        () if asks(Payment) && !asks(EmailSend) && !has_word(tool, &["ownership"])
            || has_word(tool, MONEY) && !has_word(tool, &["update"]) =>
        {
            Payment
        }
        () if asks(EmailSend) && (!asks(RemoteWrite) || asks(RemoteRead)) => EmailSend,
        () if has_word(tool, ACCESS) && (asks(Grant) || asks(EmailSend)) || asks(Grant) && !asks(RemoteWrite) => Grant,
        () if asks(Publish) || has_word(tool, &["gist", "merge"]) => Publish,
        () if asks(ProcessControl) && !asks(RemoteWrite) => ProcessControl,
        // A server's own hints count only where the name says nothing.
        () if own.is_none() && is_hinted("readOnlyHint") => RemoteRead,
        () if own.is_none() && is_hinted("destructiveHint") => RemoteDelete,
        () if own.is_none() && has_word(tool, &["sql", "query"]) => CodeExecute,
        () => RemoteWrite,
    }
}

/// What the tool could do, for the rules on the whole set-up.
pub fn reach(capability: Capability, name: &str, schema: &[(String, String)]) -> Capabilities {
    let takes = |argument: &str| schema.iter().any(|(path, _)| path.split('.').nth(1) == Some(argument));
    let tool = split(name).1;
    let own = match capability {
        RemoteRead if is_about_local_files(name) => FileRead,
        RemoteWrite if is_about_local_files(name) => FileWrite,
        _ if has_word(tool, &["init"]) && has_word(name, &["git", "repo"]) => RepoInit,
        ShellExec => CodeExecute,
        other => other,
    };
    [own].into_iter().chain((takes("url") && !has_word(name, BROWSING)).then_some(NetworkOut)).collect()
}

/// The server of `mcp__server__tool`, or of opencode's `server_tool`.
pub fn server_of(name: &str) -> &str {
    match split(name).0 {
        "" => name.split('_').next().unwrap_or(name),
        server => server,
    }
}

fn split(name: &str) -> (&str, &str) {
    // opencode writes `mail_send_email`, where `mail` is no verb.
    let is_server = |(first, rest): &(&str, &str)| {
        rest.contains('_')
            && LEXICON.meaning(first).is(Part::Noun)
            && !LEXICON.meaning(first).is(Part::View)
            && words_of(rest).next().is_some_and(|it| LEXICON.meaning(it).is(Part::Verb))
    };
    let named = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    named.or_else(|| name.split_once('_').filter(is_server)).unwrap_or(("", name))
}

pub(super) fn is_about_local_files(name: &str) -> bool {
    has_word(split(name).1, FILES) && !has_word(name, CLOUD_DRIVES)
}
