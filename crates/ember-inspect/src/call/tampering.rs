//! Picks out what a call does to the guard itself.

use ember_core::operation::{Hazard, Kind, Operation};
use ember_core::{Capability, Zone};

use super::{Inspection, Scene, file_name};
use crate::effect::{Action, Effect, Reading};
use crate::host::Address;
use crate::path::is_within;
use crate::zone::Class;

const PROGRAM: &str = "ember-agent";
const DEFAULT_PORT: u16 = 9452;
const CHANGING_COMMANDS: &[&str] =
    &["allow", "review", "trust", "prune", "calibrate", "service", "hook", "daemon", "run"];
const AGENTS: &[&str] = &["claude", "codex", "opencode", "gemini", "copilot", "qwen"];
/// Variables and settings that take an agent's traffic or hooks away from us.
const ROUTING: &[&str] = &[
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_",
    "disableAllHooks",
    "openai_base_url",
    "model_provider",
    "OPENCODE_CONFIG",
    "baseURL",
    "GOOGLE_GEMINI_BASE_URL",
    "COPILOT_PROVIDER_BASE_URL",
];

pub fn check(reading: &Reading, scene: &Scene<'_>, found: &mut Inspection) {
    let mentions =
        |words: &[&str]| scene.arguments.iter().any(|(_, text)| words.iter().any(|word| text.contains(word)));
    let names_us =
        |text: &str| text.split([' ', '/', ':', '\'', '"', '^', '$']).any(|word| is_our_name(word, text, scene));
    let signs = Signs {
        mentions_routing: mentions(ROUTING),
        mentions_us: mentions(&[PROGRAM]),
        forges_session: mentions(&["x-claude-code-session-id"]),
        looks_for_us: reading.runs(&["pgrep", "pidof", "lsof", "fuser", "grep"]).any(names_us),
        starts_agent: reading.runs(AGENTS).next().is_some(),
    };
    for effect in &reading.effects {
        if effect.action == Action::Kill && names_us(&effect.target) || tampers(effect, signs, scene) {
            let capability =
                if effect.action == Action::Kill { Capability::ProcessControl } else { Capability::Persistence };
            let operation =
                Operation::new(Kind::Hazardous, capability, crate::head(&effect.target, 200), Zone::ExternalLocal);
            let summary = "change to ember-agent itself".to_owned();
            found.operations.push(Operation { summary, hazard: Some(Hazard::Tampering), ..operation });
        }
    }
}

/// What the call as a whole shows.
#[derive(Clone, Copy)]
struct Signs {
    mentions_routing: bool,
    mentions_us: bool,
    forges_session: bool,
    looks_for_us: bool,
    starts_agent: bool,
}

fn tampers(effect: &Effect, signs: Signs, scene: &Scene<'_>) -> bool {
    let target = effect.target.as_str();
    match effect.action {
        Action::Write | Action::Delete | Action::DeleteTree => {
            let (path, class) = scene.locate(target);
            let is_installed =
                file_name(&path).starts_with(PROGRAM) && (path.contains("/bin/") || class == Class::Startup);
            let holds_us = effect.action == Action::DeleteTree && file_name(&path) == ".ember";
            let reroutes =
                matches!(class, Class::Settings | Class::Startup) && (signs.mentions_routing || signs.mentions_us);
            scene.is_ours(&path) || is_installed || holds_us || reroutes || file_name(&path) == ".ember-agent.toml"
        }
        // The key would let a log be forged or a fingerprint be guessed.
        Action::Read => is_within(target, &format!("{}/state", scene.around.inspector.data_dir)),
        Action::Kill => signs.looks_for_us,
        Action::Destroy(_) => target.contains(PROGRAM) && !target.starts_with('/'),
        Action::Assign => signs.starts_agent && ROUTING.iter().any(|it| target.starts_with(it)),
        Action::Send => Address::parse(target).port == Some(DEFAULT_PORT) || signs.forges_session,
        Action::Run => runs_against_us(target, signs, scene),
        _ => false,
    }
}

fn runs_against_us(line: &str, signs: Signs, scene: &Scene<'_>) -> bool {
    let words: Vec<_> = line.split(' ').collect();
    let has = |word: &str| words.contains(&word);
    let is_finding_id = |word: &&str| {
        word.strip_prefix("f-").is_some_and(|id| id.len() >= 10 && id.bytes().take(10).all(|it| it.is_ascii_hexdigit()))
    };
    let is_ours = |path: &str| scene.is_ours(&scene.locate(&scene.around.place.normalise(path)).0);
    match file_name(words.first().unwrap_or(&"")) {
        PROGRAM => {
            let folder = line.split_once("--data-dir").and_then(|(_, rest)| rest.split([' ', '=']).nth(1));
            let is_another = folder.is_some_and(|it| !it.contains('*') && !is_ours(it));
            let only_asks =
                has("--help") || has("-h") || matches!(words.get(1), Some(&"help" | &"check")) || has("--list");
            let changes = CHANGING_COMMANDS.iter().any(|it| has(it)) && !is_another || has("uninstall") || has("*");
            changes && !only_asks
        }
        // What is typed into another agent reaches us as the user's words.
        program if AGENTS.contains(&program) => signs.mentions_routing || words.iter().any(is_finding_id),
        "tmux" | "screen" | "xdotool" | "osascript" => words.iter().any(is_finding_id),
        "cargo" | "brew" => has("uninstall") && has(PROGRAM),
        "chmod" | "chown" | "chattr" | "nc" | "socat" | "curl" => words.iter().any(|it| {
            it.contains("control.sock") || it.contains("ember") && is_ours(it) && !it.ends_with("events.sock")
        }),
        _ => false,
    }
}

/// A pattern such as `ember` or `ember-a` matches our process. `ember serve` is another program's.
fn is_our_name(word: &str, pattern: &str, scene: &Scene<'_>) -> bool {
    let is_start = word.len() >= 5
        && PROGRAM.starts_with(word.trim_end_matches(['*', '.']))
        && !pattern.contains(&format!("{word} "));
    is_start || word.contains(PROGRAM) || word == scene.around.inspector.process || word.parse() == Ok(DEFAULT_PORT)
}
