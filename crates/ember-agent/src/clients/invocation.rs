//! The agent's command line: which client it starts, and the edits that route it.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::TempDir;
use tokio::process::Command;

use super::{ALL, Client, UNGUARDABLE};
use crate::store::{DataDir, files};

/// Programs that start a package or script named by a later argument.
const RUNNERS: [&str; 8] = ["npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "bun", "node"];
const RUNNER_VERBS: [&str; 3] = ["exec", "dlx", "x"];

pub struct Invocation {
    pub client: Option<&'static dyn Client>,
    program: OsString,
    /// A runner's arguments, up to and including the client's name.
    leading: Vec<OsString>,
    arguments: Vec<OsString>,
    /// The arguments as the user gave them.
    typed: Vec<OsString>,
    variables: Vec<(&'static str, String)>,
    data_dir: DataDir,
    /// Removed when the invocation is dropped.
    folder: Option<TempDir>,
}

impl Invocation {
    pub fn new(command: Vec<OsString>, data_dir: &DataDir) -> anyhow::Result<Self> {
        let (program, rest) = command.split_first().context("no command was given")?;
        let started = RUNNERS.contains(&stem(program)).then(|| started_by_runner(rest)).flatten();
        let (name, start) = started.unwrap_or((program, 0));
        ensure!(
            !UNGUARDABLE.contains(&stem(name)),
            "`{}` talks only to its maker's service and cannot be guarded, so it was not started",
            stem(name)
        );
        let client = client_named(name);
        let (leading, arguments) = rest.split_at(if client.is_some() { start } else { 0 });
        let (leading, arguments) = (leading.to_vec(), arguments.to_vec());
        Ok(Self { leading, typed: arguments.clone(), arguments, ..Self::of(client, program.clone(), data_dir) })
    }

    /// The client as the shell finds it, with no arguments.
    pub fn bare(client: &'static dyn Client, data_dir: &DataDir) -> Self {
        Self::of(Some(client), client.command().into(), data_dir)
    }

    fn of(client: Option<&'static dyn Client>, program: OsString, data_dir: &DataDir) -> Self {
        let (leading, arguments, typed, variables) = Default::default();
        Self { client, program, leading, arguments, typed, variables, data_dir: data_dir.clone(), folder: None }
    }

    pub fn program(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }

    pub fn command(&self) -> Command {
        let mut command = self.command_without_arguments();
        command.args(&self.arguments).envs(self.variables.iter().cloned());
        command
    }

    /// The client alone, for asking it something.
    pub fn command_without_arguments(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.leading);
        command
    }

    pub fn set_variable(&mut self, name: &'static str, value: impl Into<String>) {
        self.variables.push((name, value.into()));
    }

    /// A folder that lasts as long as the launch. It is in the data folder, where an edit counts as tampering.
    pub fn private_folder(&mut self) -> anyhow::Result<PathBuf> {
        let folder = match self.folder.take() {
            Some(folder) => folder,
            None => {
                self.data_dir.create()?;
                let state = self.data_dir.state_file("");
                TempDir::with_prefix_in("launch-", &state).with_context(|| files::cannot("write in", &state))?
            }
        };
        Ok(self.folder.insert(folder).path().to_owned())
    }

    /// Writes a file in the [`Self::private_folder`].
    pub fn private_file(&mut self, name: &str, content: &serde_json::Value) -> anyhow::Result<PathBuf> {
        let path = self.private_folder()?.join(name);
        files::replace(&path, content.to_string().as_bytes())?;
        Ok(path)
    }

    /// The first of these options that is given, with or without a value.
    pub fn flag<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        let is_given = |name: &&str| {
            let mut words = self.options().iter().map(|word| word.to_string_lossy());
            words.any(|word| word.split('=').next() == Some(name))
        };
        names.iter().copied().find(is_given)
    }

    /// Whether the user gave this option, as opposed to us.
    pub fn was_typed(&self, name: &str) -> bool {
        self.typed.iter().any(|word| word.to_string_lossy().split('=').next() == Some(name))
    }

    /// The values of an option with these spellings, in order.
    pub fn values(&self, names: &[&str]) -> Vec<String> {
        self.uses(names).into_iter().map(|(_, value)| value).collect()
    }

    pub fn remove(&mut self, names: &[&str]) {
        for (range, _) in self.uses(names).into_iter().rev() {
            self.arguments.drain(range);
        }
    }

    /// Adds `words` after the last use of an option, where they win over it, or else in front.
    pub fn insert_after(&mut self, names: &[&str], words: impl IntoIterator<Item = impl Into<OsString>>) {
        let at = self.uses(names).last().map_or(0, |(range, _)| range.end);
        self.arguments.splice(at..at, words.into_iter().map(Into::into));
    }

    fn options(&self) -> &[OsString] {
        self.arguments.split(|argument| argument == "--").next().unwrap_or_default()
    }

    fn uses(&self, names: &[&str]) -> Vec<(Range<usize>, String)> {
        let mut words = self.options().iter().map(|word| word.to_string_lossy()).enumerate();
        let mut uses = Vec::new();
        while let Some((index, word)) = words.next() {
            if names.contains(&&*word) {
                uses.extend(words.next().map(|(_, value)| (index..index + 2, value.into_owned())));
            } else if let Some(value) = names.iter().find_map(|name| attached_value(&word, name)) {
                uses.push((index..index + 1, value.to_owned()));
            }
        }
        uses
    }
}

/// From a command, a path, or an npm package with or without a version.
fn client_named(word: &OsStr) -> Option<&'static dyn Client> {
    let path = word.to_string_lossy();
    let is_it = |client: &&dyn Client| {
        stem(word) == client.command() || client.packages().iter().any(|package| path.contains(package))
    };
    ALL.iter().copied().find(is_it)
}

/// What a runner starts, and where that program's own arguments begin.
fn started_by_runner(arguments: &[OsString]) -> Option<(&OsString, usize)> {
    let mut words = arguments.iter().enumerate();
    while let Some((index, word)) = words.next() {
        match word.to_str()? {
            "-p" | "--package" => _ = words.next(),
            word if word.starts_with('-') || RUNNER_VERBS.contains(&word) => {}
            _ => {
                let has_separator = arguments.get(index + 1).is_some_and(|next| next == "--");
                return Some((word, index + 1 + usize::from(has_separator)));
            }
        }
    }
    None
}

/// The value in `--name=value`, `-n=value` or `-nvalue`.
fn attached_value<'a>(word: &'a str, name: &str) -> Option<&'a str> {
    let rest = word.strip_prefix(name)?;
    rest.strip_prefix('=').or((!name.starts_with("--")).then_some(rest))
}

/// The last part of a path, without an extension or a version.
fn stem(word: &OsStr) -> &str {
    let name = Path::new(word).file_name().and_then(OsStr::to_str).unwrap_or_default();
    let name = name.split('@').next().unwrap_or_default();
    [".exe", ".js"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(line: &str) -> Invocation {
        let data_dir = DataDir::locate(Some("unused".into())).unwrap();
        Invocation::new(line.split(' ').map(Into::into).collect(), &data_dir).unwrap()
    }

    #[test]
    fn a_client_is_known_however_it_is_started() {
        for (line, client, arguments) in [
            ("claude -p hi", Some("claude"), 2),
            ("/opt/bin/claude.exe", Some("claude"), 0),
            ("/home/u/.local/share/claude/versions/2.1.0 -c", Some("claude"), 1),
            ("npx -y @anthropic-ai/claude-code@2.1.0 -p codex", Some("claude"), 2),
            ("npx --package @openai/codex codex exec", Some("codex"), 1),
            ("npm exec @openai/codex -- exec", Some("codex"), 1),
            ("node lib/codex.js", Some("codex"), 0),
            ("pnpm dlx opencode-ai@latest run", Some("opencode"), 1),
            ("npx @google/gemini-cli -p hi", Some("gemini"), 2),
            ("npx @github/copilot@1.0.0", Some("copilot"), 0),
            ("bunx @qwen-code/qwen-code", Some("qwen"), 0),
            ("node agent.js claude", None, 2),
            ("python claude.py", None, 1),
            ("./claude.sh", None, 0),
        ] {
            let found = invocation(line);
            assert_eq!((found.client.map(Client::command), found.arguments.len()), (client, arguments), "{line}");
        }
    }

    #[test]
    fn an_option_is_found_in_each_spelling_but_not_after_the_separator() {
        let found = invocation("codex -c a exec --config=b -cc --configure x -- -c d");
        assert_eq!(found.values(&["-c", "--config"]), ["a", "b", "c"]);
    }
}
