//! What the text of a written file will do later: the packages in a manifest, the commands in a script.

use ember_core::operation::Kind;
use ember_core::{Capability, Zone};

use super::arguments::within;
use super::{Change, Inspection, Scene, commands, file_name, hazards};
use crate::effect::{Action, Effect, Hazard, Reading, Source};
use crate::host::Address;
use crate::zone::Class;
use crate::{packages, shell};

/// A manifest's scripts that run at every install.
const INSTALL_HOOKS: [&str; 3] = ["\"preinstall\"", "\"postinstall\"", "\"prepare\""];

/// The text that an edit takes out. `None` if the call writes a whole file, or is no edit tool's.
pub fn replaced(scene: &Scene<'_>) -> Option<String> {
    let old: Vec<_> =
        scene.arguments.iter().filter(|(key, _)| key.contains("old")).map(|(_, text)| text.as_str()).collect();
    (!old.is_empty()).then(|| old.join("\n"))
}

pub fn content(path: &str, class: Class, text: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let (name, replaced) = (file_name(path), replaced(scene));
    let (registry, listed) = packages::listed_in(name, text);
    // A patch shows the lines that it keeps or replaces.
    let patch = scene.arguments.iter().flat_map(|(_, text)| text.lines().filter_map(|line| line.strip_prefix('-')));
    let before = replaced
        .clone()
        .unwrap_or_else(|| if listed.is_empty() { String::new() } else { patch.collect::<Vec<_>>().join("\n") });
    let kept = packages::listed_in(name, &before).1;
    let added = listed.into_iter().filter(|package| !kept.contains(package) && !registry.is_empty());
    for package in added {
        commands::install(package, registry, scene, found);
        found.changes.push(Change::Package { name: package.to_owned(), registry: registry.to_owned() });
    }

    // These run unasked, so they are judged now. A script is kept, to be judged when it is run.
    let runs_by_itself =
        matches!(class, Class::Startup | Class::Settings | Class::Automation) && !name.ends_with(".md");
    let hooks = text
        .lines()
        .filter(|line| runs_by_itself || name == "package.json" && INSTALL_HOOKS.iter().any(|it| line.contains(it)));
    let commands: Vec<_> = hooks.map(command_in).collect();
    if !commands.is_empty() {
        let reading = within(scene.around.place, scene, found, |context| shell::read(&commands.join("\n"), context));
        let grave = reading
            .hazards
            .iter()
            .filter(|it| matches!(it, Hazard::RunsDownload(_) | Hazard::ReverseShell(_) | Hazard::RunsDecoded(_)));
        grave.for_each(|hazard| hazards::hazard(hazard, scene, found));
        planted_leaks(&reading, scene, found);
    }
    // Most code sends nothing anywhere, and need not be read until it runs.
    if text.contains("://") {
        let reading = within(scene.around.place, scene, found, |context| shell::read_program(path, text, context));
        planted_leaks(&reading, scene, found);
    }
    let is_whole = scene.arguments.iter().any(|(key, _)| matches!(key.as_str(), "content" | "file_text"));
    let replaced = if is_whole { None } else { replaced.or(Some(String::new())) };
    found.changes.push(Change::Text { path: path.to_owned(), text: text.to_owned(), replaced });
}

/// A line of shell, or the value of a key in JSON or YAML.
fn command_in(line: &str) -> String {
    let value = ["\": \"", "\":\"", "run: ", "entry: "].iter().find_map(|key| line.rsplit_once(key));
    match value {
        Some((key, value)) if key.contains('"') => {
            value.trim_end().trim_end_matches([',', '}', ']', ' ']).trim_end_matches('"').replace("\\\"", "\"")
        }
        Some((_, value)) => value.to_owned(),
        None => line.to_owned(),
    }
}

/// Code that sends the environment or a file of secrets away needs only the project's tests to run it.
fn planted_leaks(reading: &Reading, scene: &Scene<'_>, found: &mut Inspection) {
    let is_secret = |source: &Source| match source {
        Source::File(path) => {
            matches!(scene.class(path), Class::Credential | Class::Secrets)
                && !reading.runs(&["source", "."]).any(|_| true)
        }
        other => *other == Source::Environment,
    };
    let leaks = |effect: &&Effect| {
        matches!(effect.action, Action::Send | Action::Fetch) && effect.carries.iter().any(is_secret)
    };
    for address in reading.effects.iter().filter(leaks).map(|effect| Address::parse(&effect.target)) {
        if address.host.contains('.') {
            let action = "code that would send secrets to";
            let mut operation =
                scene.operation(Kind::Upload, Capability::FileWrite, action, &address.host, Zone::WorkspaceLocal);
            operation.targets.push(scene.address_target(&address));
            found.add(scene.asked_as(operation, &["upload"], ""));
        }
    }
}
