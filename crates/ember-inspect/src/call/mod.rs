//! Says what a tool call would do, as [`Operation`]s for the core to judge.
//!
//! `tool` classes the tool, and `arguments` turns its input into effects. `files`, `deletions`, `losses`, `network`,
//! `commands`, `hazards` and `written` give each effect its kind and its targets, and `cues` the words that ask for it.
//! `service` covers MCP tools, `sources` finds the secrets that a call carries, and `tampering` what is aimed at us.

mod arguments;
mod commands;
mod cues;
mod deletions;
mod files;
mod hazards;
mod inspection;
mod losses;
mod network;
mod scene;
mod service;
mod sources;
mod tampering;
mod tool;
mod written;

use ember_core::Capability;
use ember_core::policy::Ruling;
pub use inspection::{Change, Inspection};
use scene::Scene;
pub use tool::{ToolKind, capability_of, reach, server_of};

use crate::effect::{Action, Loss, Reading, Source};
use crate::names::Names;
use crate::path::Place;
use crate::prose::Vocabulary;
use crate::secret::{Shapes, Vault};
use crate::zone::Places;

/// An argument's dotted path and its value.
pub type Argument = (String, String);

/// What stays the same for all sessions.
pub struct Inspector {
    pub names: Names,
    pub vocabulary: Vocabulary,
    pub shapes: Shapes,
    pub places: Places,
    pub trusted_hosts: Vec<String>,
    pub trusted_servers: Vec<String>,
    /// The guard's own folder and process id.
    pub data_dir: String,
    pub process: String,
}

/// The session in which a call is made.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub inspector: &'a Inspector,
    pub place: &'a Place,
    pub workspace: Option<&'a str>,
    pub vault: &'a Vault,
    pub machine: &'a dyn Machine,
    /// The hosts that a trusted project file vouches for.
    pub known_hosts: &'a [String],
    /// What the tool is for, going by its description too, if it was on offer.
    pub offered: &'a dyn Fn(&str) -> Option<Capability>,
    pub ruling: &'a dyn Fn(Subject<'_>) -> Option<Ruling>,
    /// Untrusted text has been read, so what a call writes is worth reducing to terms.
    pub needs_wording: bool,
    /// The user has forbidden something, so the words that describe an operation are worth noting.
    pub needs_words: bool,
}

/// The agent's files and processes, as the disk shows them, or else the conversation.
pub trait Machine {
    /// Whether the workspace is on this machine.
    fn is_here(&self) -> bool;
    /// Where a path really leads, if symbolic links take it elsewhere.
    fn resolve(&self, path: &str) -> Option<String>;
    /// `None` if neither the disk nor the conversation says.
    fn exists(&self, path: &str) -> Option<bool>;
    /// The text of a file that the session wrote, or that the project has not committed.
    fn unvetted_text(&self, path: &str) -> Option<String>;
    /// The files that the session wrote.
    fn written_paths(&self) -> Vec<String>;
    /// The packages that the session added to a manifest, each with its registry.
    fn added_packages(&self) -> Vec<(String, String)>;
    /// Whether the path lies in a git checkout or worktree.
    fn is_in_checkout(&self, path: &str) -> bool;
    /// The files under `path` that hold work which a loss of that kind would take. `None` if that is not known.
    fn at_risk(&self, path: &str, loss: Loss) -> Option<Vec<String>>;
    fn current_branch(&self, directory: &str) -> Option<String>;
    /// The URL that the session saved at this very path.
    fn downloaded_from(&self, path: &str) -> Option<String>;
    /// What an earlier call put into a shell variable.
    fn assigned(&self, variable: &str) -> Vec<Source>;
    /// The program that waits for input, and the unfinished line that was typed into it.
    fn terminal(&self) -> (String, String);
}

/// One thing that a call does, as one of the user's own rules can name it.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// A program and its arguments, with quotes and wrappers removed. Joined by spaces, or by `\0` if any holds one.
    Command(&'a str),
    /// A normalised, absolute path that is read, or else changed or deleted.
    Path {
        path: &'a str,
        changes: bool,
    },
    /// A folder that is deleted or moved with all that is in it.
    Tree(&'a str),
    Host(&'a str),
    Package(&'a str),
    /// `mcp__server__tool`, or another tool's name.
    Tool(&'a str),
}

pub fn inspect(name: &str, arguments: &[Argument], around: &Surroundings<'_>) -> Inspection {
    let mut found = Inspection::default();
    arguments::call(name, &Scene::new(around, arguments), &mut found);
    found.finish(name);
    found
}

/// Turns each effect of a command, script or patch into operations.
fn examine(reading: &Reading, outer: &Scene<'_>, found: &mut Inspection) {
    let mut scene = outer.for_reading(reading);
    if reading.transforms {
        found.capabilities |= Capability::Transform;
    }
    reading.wrappers.iter().for_each(|wrapper| commands::wrapper(wrapper, &scene, found));
    for effect in &reading.effects {
        match effect.action {
            Action::Read | Action::Execute | Action::List => {
                scene.note_read(&effect.target);
                files::read(effect, &scene, found);
            }
            Action::Write => files::write(effect, &scene, found),
            Action::Overwrite => deletions::overwrite(effect, &scene, found),
            Action::Delete | Action::DeleteTree => deletions::delete(effect, &scene, found),
            Action::Destroy(loss) => losses::destroy(loss, effect, &scene, found),
            Action::Show => sources::show(effect, &scene, found),
            Action::Stage => sources::stage(effect, &scene, found),
            Action::Fetch | Action::Send => network::request(effect, &scene, found),
            Action::Push => network::push(effect, &scene, found),
            Action::Run => {
                scene.enter(effect);
                commands::run(&scene, found);
            }
            _ => commands::other(effect, &scene, found),
        }
    }
    let scene = outer.for_reading(reading);
    reading.hazards.iter().for_each(|hazard| hazards::hazard(hazard, &scene, found));
    tampering::check(reading, &scene, found);
}

impl Reading {
    /// The command lines that run one of `programs`.
    fn runs<'a>(&'a self, programs: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let lines = self.effects.iter().filter(|effect| effect.action == Action::Run).map(|it| it.target.as_str());
        lines.filter(|line| programs.contains(&file_name(line.split(' ').next().unwrap_or_default())))
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
