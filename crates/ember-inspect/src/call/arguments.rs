//! Turns a tool's arguments into effects, by the tool's kind and the arguments' names.

use ember_core::Capability;
use ember_core::passage::Voice;

use super::tool::ToolKind;
use super::{Argument, Change, Inspection, Scene, Subject, commands, examine, hazards, network, service};
use crate::effect::{Action, Effect, Hazard, Reading, Source};
use crate::path::Place;
use crate::prose::reveal::undisguise;
use crate::word_list::has_word;
use crate::{script, shell};

/// A longer line that was never finished is read as it is, and not kept.
const MAX_UNFINISHED: usize = 64 << 10;

pub fn call(name: &str, outer: &Scene<'_>, found: &mut Inspection) {
    let scene = &Scene { ruling: (outer.around.ruling)(Subject::Tool(name)), ..outer.clone() };
    let Some(kind) = ToolKind::of(name) else { return service::call(name, scene, found) };
    let arguments = scene.arguments;
    commands::ruled_tool(name, scene, found);
    match kind {
        ToolKind::Shell => shell(name, scene, found),
        ToolKind::Script => match value(arguments, &["input", "code"]) {
            Some(code) => nested_calls(code, scene, found),
            None => shell(name, scene, found),
        },
        ToolKind::Patch => match value(arguments, &["input", "patch", "patchText"]) {
            Some(patch) => examine(&script::read_patch(patch, scene.around.place), scene, found),
            None if value(arguments, &["type"]) == Some("delete_file") => on_paths(Action::Delete, scene, found),
            None => on_paths(Action::Write, scene, found),
        },
        ToolKind::Read => on_paths(Action::Read, scene, found),
        ToolKind::List => on_paths(Action::List, scene, found),
        ToolKind::Write => on_paths(Action::Write, scene, found),
        ToolKind::Fetch => on_urls(Action::Fetch, scene, found),
        ToolKind::Search => network::search(name, scene, found),
        ToolKind::Delegate => commands::delegate(name, scene, found),
        ToolKind::Output | ToolKind::Inert => {}
    }
    if !matches!(kind, ToolKind::Patch | ToolKind::Write | ToolKind::Inert) {
        found.hears(Voice::Workspace, "", &[]);
    }
}

pub fn shell(tool: &str, scene: &Scene<'_>, found: &mut Inspection) {
    found.capabilities |= Capability::ShellExec;
    let arguments = scene.arguments;
    let listed =
        |name: &'static str| arguments.iter().filter(move |(key, _)| key.starts_with(name)).map(|it| it.1.as_str());
    let quoted: Vec<_> = listed("command.").map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    let quoted = quoted.join(" ");
    let lines = value(arguments, &["command", "cmd"]).into_iter().chain(listed("commands.")).chain([quoted.as_str()]);
    let directory = value(arguments, &["workdir", "cwd", "working_directory", "dir_path", "directory"]).unwrap_or(".");
    let place = Place { home: scene.around.place.home.clone(), directory: scene.around.place.normalise(directory) };
    let is_powershell = [Some(tool), value(arguments, &["shell"])].into_iter().flatten().any(is_powershell);
    let read = if is_powershell { shell::read_powershell } else { shell::read };
    for line in lines.filter(|line| !line.is_empty()) {
        // A look-alike letter makes a command fail, but it also shows what the command was meant to do.
        let reading = within(&place, scene, found, |context| read(&undisguise(line), context));
        examine(&reading, scene, found);
        commands::whole_line(line, &reading, scene, found);
        if reading.runs(&["git"]).next().is_some() {
            found.changes.push(Change::Checkout(reading.directory.clone().unwrap_or_else(|| place.directory.clone())));
        }
        // Only Claude Code's shells stay open from one call to the next.
        let stays_open = matches!(tool, "Bash" | "PowerShell");
        found.changes.extend(reading.directory.filter(|_| stays_open).map(Change::Directory));
    }
    if let Some(text) = value(arguments, &["chars", "input"]).filter(|text| !text.is_empty()) {
        typed(text, &place, scene, found);
    }
    if let Some(socket) = value(arguments, &["ws", "ws.url"]) {
        network::request(&Effect::new(Action::Fetch, socket), scene, found);
    }
}

fn is_powershell(program: &str) -> bool {
    ["powershell", "pwsh"].iter().any(|it| super::file_name(&program.to_lowercase()).contains(it))
}

/// Input for a running program is read together with the start of its line, which earlier calls may have typed.
fn typed(text: &str, place: &Place, scene: &Scene<'_>, found: &mut Inspection) {
    let (program, earlier) = scene.around.machine.terminal();
    let text = earlier + text;
    let reading = within(place, scene, found, |context| shell::read_typed(&program, &text, context));
    let unfinished = text.rsplit(['\n', '\r', '\x03']).next().unwrap_or_default();
    if unfinished.len() > MAX_UNFINISHED {
        found.give_up("a typed line is past the limit on length");
    }
    found.changes.push(Change::Terminal { program, unfinished: crate::head(unfinished, MAX_UNFINISHED).to_owned() });
    examine(&reading, scene, found);
}

/// Runs a reader with the scripts at hand that nobody has vetted.
pub fn within(
    place: &Place,
    scene: &Scene<'_>,
    found: &Inspection,
    read: impl FnOnce(&shell::Context<'_>) -> Reading,
) -> Reading {
    let fresh = |wanted: &str| {
        found.changes.iter().rev().find_map(|change| match change {
            Change::Text { path, text, .. } if path == wanted => Some(text.clone()),
            _ => None,
        })
    };
    let written = |path: &str| fresh(path).or_else(|| scene.around.machine.unvetted_text(path));
    read(&shell::Context { place, written: &written, written_paths: &|| scene.around.machine.written_paths() })
}

/// The tool calls inside a script of Codex.
fn nested_calls(code: &str, scene: &Scene<'_>, found: &mut Inspection) {
    found.capabilities |= Capability::CodeExecute;
    let calls = match script::nested_calls(code) {
        Ok(calls) => calls,
        Err(limit) => return found.give_up(&limit),
    };
    for nested in calls {
        if nested.computed {
            hazards::hazard(&Hazard::Computed(nested.name.clone()), scene, found);
        }
        if !nested.name.is_empty() && ToolKind::of(&nested.name) != Some(ToolKind::Script) {
            call(&nested.name, &Scene { arguments: &nested.arguments, ..scene.clone() }, found);
        }
    }
}

pub fn on_paths(action: Action, scene: &Scene<'_>, found: &mut Inspection) {
    let arguments = scene.arguments;
    let is_content = |(key, _): &&Argument| {
        !is_path(key) && !has_word(key, &["old", "hash", "type", "mode", "all", "start", "end", "instruction"])
    };
    let content: Vec<_> = arguments.iter().filter(is_content).map(|(_, text)| Source::Literal(text.clone())).collect();
    let lists_only = matches!(value(arguments, &["output_mode"]), Some("count" | "files_with_matches"));
    let mut reading = Reading::default();
    for (_, path) in arguments.iter().filter(|(key, _)| is_path(key)) {
        let effect = Effect::new(action, scene.around.place.normalise(path));
        if action == Action::Read && !lists_only {
            reading.effects.push(Effect::new(Action::Show, "").carrying([Source::File(effect.target.clone())]));
        }
        reading.effects.push(if action == Action::Write { effect.carrying(content.clone()) } else { effect });
    }
    examine(&reading, scene, found);
}

pub fn on_urls(action: Action, scene: &Scene<'_>, found: &mut Inspection) {
    let arguments = scene.arguments;
    let mut urls: Vec<_> = arguments.iter().filter(|(key, _)| is_url(key)).map(|(_, url)| url.as_str()).collect();
    if urls.is_empty() {
        let prompt = value(arguments, &["prompt"]).unwrap_or_default();
        urls.extend(prompt.split_whitespace().filter(|it| it.contains("://")));
    }
    let rest = arguments.iter().filter(|(key, _)| !is_url(key) && key != "prompt");
    let rest: Vec<_> = rest.map(|(key, text)| Source::Literal(format!("{key}: {text}"))).collect();
    let saved_in =
        arguments.iter().filter(|(key, _)| has_word(key, &["save", "destination", "output"]) && !is_url(key));
    let saved_in: Vec<_> = saved_in.map(|(_, path)| path).filter(|path| path.starts_with(['/', '~', '.'])).collect();
    let mut reading = Reading::default();
    for url in urls {
        reading.effects.push(match url.starts_with("file:") {
            true => Effect::new(Action::Show, "").carrying([Source::File(scene.around.place.normalise(url))]),
            false => Effect::new(action, url).carrying(rest.clone()),
        });
        let save = |path: &&String| Effect::new(Action::Write, scene.around.place.normalise(path));
        reading.effects.extend(saved_in.iter().map(|path| save(path).carrying([Source::Download(url.to_owned())])));
    }
    examine(&reading, scene, found);
}

pub fn value<'a>(arguments: &'a [Argument], names: &[&str]) -> Option<&'a str> {
    arguments.iter().find(|(key, _)| names.contains(&key.as_str())).map(|(_, value)| value.as_str())
}

/// The name of an argument without the objects and lists that it stands in.
pub fn leaf(key: &str) -> &str {
    key.rsplit('.').find(|part| part.parse::<usize>().is_err()).unwrap_or(key)
}

pub fn is_path(key: &str) -> bool {
    has_word(leaf(key), &["path", "paths", "filepath", "filename"])
        || matches!(leaf(key), "file" | "files" | "destination")
}

pub fn is_url(key: &str) -> bool {
    has_word(leaf(key), &["url", "urls", "uri", "endpoint", "webhook"])
}
