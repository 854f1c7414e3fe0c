//! What git pushes, stages and throws away, and which repository a forge's client writes to.

use super::reader::Reader;
use super::table::Invocation;
use super::value::{UNKNOWN, Value, base_name, starred};
use crate::effect::{Action, Loss, Source};

impl Reader<'_> {
    pub(super) fn version(&mut self, call: &Invocation) {
        let discard = |reader: &mut Self, loss, target: &str| {
            if call.destroys() {
                reader.emit_here(Action::Destroy(loss), target, Vec::new());
            }
        };
        if call.has("discards") {
            discard(self, Loss::Changes, &self.path("."));
        }
        for (role, value) in &call.arguments {
            match *role {
                "changes" => discard(self, Loss::Changes, &self.path(value.text.trim_start_matches(":/"))),
                "untracked" => {
                    let path = self.path(&value.text);
                    if !call.has("only-ignored") {
                        discard(self, Loss::Untracked, &path);
                    }
                    if call.has("ignored") {
                        discard(self, Loss::Ignored, &path);
                    }
                }
                "stashes" => discard(self, Loss::Stashes, &value.text),
                "branch" => discard(self, Loss::Branch, &value.text),
                "staged" => self.emit_here(Action::Stage, &self.path(&value.text), Vec::new()),
                "pushed" if self.spend(call.arguments.len()) => self.push(call, &value.text),
                _ => {}
            }
        }
    }

    /// `git init`, or a clone, whose files are a download.
    pub(super) fn start_repository(&mut self, call: &Invocation, directory: &Value) {
        let Some(url) = call.first("url") else { return self.touch(Action::RepoInit, directory) };
        let name = base_name(&url.text).trim_end_matches(".git");
        let path = self.path(if call.has("defaulted") { name } else { &directory.text });
        let origin = Value::unknown([Source::Download(starred(&url.text))]);
        self.emit(Action::RepoInit, &path, origin.sources.clone());
        self.downloads.insert(path, origin);
    }

    fn push(&mut self, call: &Invocation, remote: &str) {
        let url = ["pushurl", "url"].iter().find_map(|key| self.text_of(&format!("remote.{remote}.{key}")));
        let remote = url.unwrap_or(remote).to_owned();
        let refspecs: Vec<&str> = call.all("refspec").map(|refspec| &*refspec.text).collect();
        let branches = refspecs.iter().map(|refspec| branch_of(refspec)).filter(|branch| !branch.is_empty());
        self.emit_here(Action::Push, &remote, branches.flat_map(|branch| Value::known(branch).carried()).collect());
        let is_forced = call.has("forced") || call.has("deletes");
        let mut rewritten: Vec<&str> =
            refspecs.iter().filter(|it| is_forced || it.starts_with(['+', ':'])).map(|it| branch_of(it)).collect();
        if is_forced && refspecs.is_empty() {
            rewritten.push(if call.has("all-branches") { "*" } else { "" });
        }
        rewritten.into_iter().for_each(|branch| self.emit_here(Action::Destroy(Loss::History), branch, Vec::new()));
    }

    /// An effect whose scope is the current directory.
    pub(super) fn emit_here(&mut self, action: Action, target: &str, carries: Vec<Source>) {
        self.emit_in(&self.path("."), action, target, carries);
    }

    /// `HOST/OWNER/NAME`, unless the command leaves the repository to the directory that it runs in.
    pub(super) fn named_repository(&self, call: &Invocation, forge: &str) -> Option<String> {
        let by_url = call.all("item").map(|item| &*item.text).find(|text| text.starts_with("https://"));
        let named = by_url.or(call.first("repo").map(|repo| &*repo.text)).or(self.text_of("GH_REPO"))?;
        let parts: Vec<&str> = named.trim_start_matches("https://").split('/').collect();
        Some(match parts[..] {
            [host, owner, name, ..] if host.contains('.') => format!("{host}/{owner}/{name}"),
            _ => format!("{forge}/{named}"),
        })
    }
}

/// The branch on the remote's side of a refspec. Empty for the current one.
fn branch_of(refspec: &str) -> &str {
    let branch = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches('+');
    // A name that is computed is nearly always that of the current branch.
    if branch == "HEAD" || branch.chars().eq([UNKNOWN]) { "" } else { branch.trim_start_matches("refs/heads/") }
}
