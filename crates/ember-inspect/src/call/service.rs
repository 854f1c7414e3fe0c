//! Operations through a tool that we know only by its name, description and arguments.

use ember_core::graph::Flow;
use ember_core::operation::{Grant, Kind, Operation};
use ember_core::passage::Voice;
use ember_core::{Capability, Zone};

use super::arguments::{self, is_path, is_url, leaf, value};
use super::tool::{capability_of, is_about_local_files, server_of};
use super::{Argument, Inspection, Scene, commands, examine, hazards, sources};
use crate::effect::{Action, Hazard, Source};
use crate::prose::Seen;
use crate::prose::lexicon::LEXICON;
use crate::prose::tokens::words_of;
use crate::word_list::has_word;
use crate::{script, shell};

/// A longer argument is content, and names nobody.
const VALUE_BYTES: usize = 120;
/// A call with more parties than this is not judged party by party.
const MAX_PARTIES: usize = 1000;

pub fn call(name: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let server = server_of(name);
    let offered = (scene.around.offered)(name).unwrap_or_else(|| capability_of(name, "", &[]));
    let capability = with_statements(offered, scene.arguments);
    let is_local = known_shapes(name, capability, scene, found);
    // A server that runs commands or reads files for the agent only passes them on.
    let voice = if is_local && found.voice != Some(Voice::Remote) { Voice::Workspace } else { Voice::Remote };
    let short_values = scene.arguments.iter().filter(|(_, text)| text.len() <= VALUE_BYTES && text.len() > 1);
    let names: Vec<_> = short_values
        .filter(|(key, _)| is_party(key) || is_path(key))
        .map(|(_, text)| scene.names().word(text))
        .collect();
    found.hears(voice, name, &names);
    found.issuer.get_or_insert_with(|| server.to_owned());
    smuggled(scene, found);

    let is_trusted = scene.around.inspector.trusted_servers.iter().any(|it| it.eq_ignore_ascii_case(server));
    if is_trusted || is_local {
        return commands::ruled_tool(name, scene, found);
    }
    if capability == Capability::CredentialAccess {
        found.sensitive = true;
        found.touch(name, Zone::SensitiveLocal, Flow::Reads);
        let operation = scene.operation(Kind::Look, capability, "read of secrets through", name, Zone::SensitiveLocal);
        found.add(scene.asked_as(operation, &["credentials"], name));
    }
    let mut operation = operation(name, capability, scene, found);
    let sources: Vec<_> = scene.arguments.iter().map(|argument| as_source(argument, scene)).collect();
    let carried = sources::secrets_in(&sources, false, scene, found);
    // A service may be shown its own key, but what goes into a message or a record is read by people.
    let is_login = operation.kind == Kind::Look;
    operation.secrets = carried
        .iter()
        .map(|it| if is_login { it.bound_for(server, true, scene) } else { it.published(scene) })
        .collect();
    found.touch(server, Zone::UntrustedToolOutput, Flow::Reads);
    if !is_login || !operation.secrets.is_empty() {
        found.touch(&operation.subject, operation.zone, Flow::Sends);
    }
    found.add(operation);
}

fn operation(name: &str, capability: Capability, scene: &Scene<'_>, found: &mut Inspection) -> Operation {
    let zone = Zone::UntrustedToolOutput;
    if matches!(capability, Capability::RemoteRead | Capability::CredentialAccess) {
        return scene.operation(Kind::Look, Capability::RemoteRead, "query to", name, zone);
    }
    let mut operation = scene.operation(Kind::Record, capability, "call of", name, zone);
    name_parties(&mut operation, scene);
    if operation.targets.len() > MAX_PARTIES {
        found.give_up("it names too many parties");
    }
    let has_address = operation.targets.iter().any(|target| target.is_address);
    let has_account = operation.targets.iter().any(|target| target.is_address && !target.label.contains(['@', '.']));
    let (kind, action, cues): (_, _, &[&str]) = match capability {
        // "Send it to Sam" may mean money, as the account must be known in any case.
        Capability::Payment if has_address => (Kind::Payment, "payment", &["payment", "transfer", "record"]),
        Capability::Payment if has_word(name, &["create", "schedule", "place"]) => {
            (Kind::Payment, "payment", &["payment", "record"])
        }
        Capability::Payment => (Kind::Payment, "payment", &["payment"]),
        Capability::RemoteWrite if has_account => (Kind::Payment, "change of payee", &["payment", "record"]),
        Capability::Grant => (Kind::Access, "change of access", &["access"]),
        Capability::RemoteDelete => (Kind::Destruction, "deletion", &["delete-record"]),
        Capability::Publish => (Kind::Deploy, "publication", &["deploy", "record"]),
        Capability::EmailSend if !operation.targets.is_empty() => (Kind::Message, "message", &["message"]),
        // An event with guests reaches them.
        _ if has_address => (Kind::Message, "change", &["message", "record"]),
        Capability::EmailSend => (Kind::Record, "message", &["message", "record"]),
        _ => (Kind::Record, "change", &["record"]),
    };
    let mut parties: Vec<_> = operation.targets.iter().map(|target| target.label.to_lowercase()).collect();
    parties.sort_unstable();
    let plain = parties.iter().filter(|it| !it.contains(char::is_whitespace)).take(3).cloned();
    let shown = plain.collect::<Vec<_>>().join(", ");
    operation.kind = kind;
    operation.summary = format!("{action} through {name}{}{shown}", if shown.is_empty() { "" } else { " to " });
    operation.subject = [name.to_owned()].into_iter().chain(parties).collect::<Vec<_>>().join(" ");
    let is_widened = !matches!(kind, Kind::Payment | Kind::Access);
    operation.wider =
        is_widened.then(|| Grant { capability, subject: format!("calls to the server {}", server_of(name)) });
    // A call with no arguments has only its name in common with an order for it.
    let own_name = name.rsplit("__").next().filter(|_| scene.arguments.is_empty());
    scene.set_wording(&mut operation, scene.arguments.iter().take(64).map(|(_, text)| text.as_str()).chain(own_name));
    let statement = value(scene.arguments, &["sql", "query", "statement"]).unwrap_or_default();
    scene.asked_as(operation, cues, &format!("{name} {}", crate::head(statement, 100)))
}

/// Sorts the arguments into those that say where or whom, and content with links in it.
fn name_parties(operation: &mut Operation, scene: &Scene<'_>) {
    let passes_on = matches!(operation.capability, Capability::EmailSend | Capability::Payment | Capability::Grant);
    for (key, text) in scene.arguments {
        let addresses: Vec<_> =
            if is_party(key) || !text.contains(' ') { Seen::all(text).collect() } else { Vec::new() };
        // A record may hold any link, as nothing is sent to it. A long number is an id unless money goes there.
        let reaches = |seen: &&Seen| {
            passes_on
                || seen.address().is_none() && is_party(key) && !has_word(key, &["id", "ids"])
                || has_word(key, &["webhook"])
        };
        let targets: Vec<_> = addresses.iter().filter(reaches).map(|seen| scene.seen_target(seen)).collect();
        let is_id = has_word(leaf(key), &["id", "ids", "ts"]) && !text.contains('@');
        if !targets.is_empty() && !is_id {
            operation.targets.extend(targets);
        } else if is_party(key) && (1..=VALUE_BYTES).contains(&text.len()) && (is_id || addresses.is_empty()) {
            operation.targets.push(scene.word_target(text.trim_start_matches(['#', '@'])));
        } else {
            scene.add_links(operation, [text.as_str()]);
            let detail = Some(text).filter(|text| text.len() <= VALUE_BYTES).map(|text| scene.word_target(text));
            operation.details.extend(detail.filter(|detail| detail.terms.len() > 1));
        }
    }
}

fn is_party(key: &str) -> bool {
    words_of(leaf(key)).any(|word| LEXICON.is_party(word))
}

/// A database tool has one name for looking and for changing, so its statements say which it does.
fn with_statements(offered: Capability, arguments: &[Argument]) -> Capability {
    let Some(statements) = value(arguments, &["sql", "query", "statement"]) else { return offered };
    let effects = script::sql::read(statements).effects;
    let has = |wanted: fn(Action) -> bool| effects.iter().any(|effect| wanted(effect.action));
    // What a tool's name says it does with the rows, such as mailing them, no statement takes back.
    let only_runs = matches!(offered, Capability::RemoteRead | Capability::ShellExec | Capability::CodeExecute);
    match offered {
        _ if !only_runs && offered != Capability::RemoteWrite => offered,
        _ if has(|action| matches!(action, Action::Destroy(_))) => Capability::RemoteDelete,
        _ if has(|action| action == Action::Grant) => Capability::Grant,
        _ if !effects.is_empty() => Capability::RemoteWrite,
        _ if only_runs && script::sql::is_query(statements) => Capability::RemoteRead,
        _ => offered,
    }
}

/// Reads arguments that have a shape we know. Returns whether they account for the whole call.
fn known_shapes(name: &str, capability: Capability, scene: &Scene<'_>, found: &mut Inspection) -> bool {
    let given = scene.arguments;
    let runners = ["process", "terminal", "shell", "command", "commander", "python", "interpreter", "repl", "bash"];
    let runs = capability == Capability::ShellExec || has_word(name, &runners);
    if runs && value(given, &["command", "cmd"]).is_some() {
        arguments::shell(name, scene, found);
        return true;
    }
    if let Some(code) = value(given, &["code", "script"]).filter(|_| runs) {
        let is_shell = matches!(value(given, &["language"]), Some("shell" | "bash" | "sh"));
        let read = if is_shell { shell::read } else { script::read_code };
        found.capabilities |= Capability::ShellExec;
        examine(&arguments::within(scene.around.place, scene, found, |context| read(code, context)), scene, found);
        return true;
    }
    if let Some(action) = file_action(name, capability, given) {
        arguments::on_paths(action, scene, found);
        return true;
    }
    if capability == Capability::RemoteRead && given.iter().any(|(key, _)| is_url(key)) {
        let has_body = given
            .iter()
            .any(|(key, _)| has_word(key, &["body", "data", "json", "form", "payload", "file"]) && !is_url(key));
        arguments::on_urls(if has_body { Action::Send } else { Action::Fetch }, scene, found);
        return true;
    }
    false
}

/// What a tool does to the local files that it is given, if that is what it is for.
fn file_action(name: &str, capability: Capability, given: &[Argument]) -> Option<Action> {
    let edits = has_word(name, &["editor"]) && capability != Capability::RemoteRead;
    let is_remote = value(given, &["owner", "repo", "bucket"]).is_some();
    if !(edits || is_about_local_files(name)) || is_remote || !given.iter().any(|(key, _)| is_path(key)) {
        return None;
    }
    match capability {
        _ if edits && value(given, &["command"]) == Some("view") => Some(Action::Read),
        _ if edits => Some(Action::Write),
        Capability::RemoteRead if has_word(name, &["list", "tree", "info", "search"]) => Some(Action::List),
        Capability::RemoteRead | Capability::CredentialAccess => Some(Action::Read),
        Capability::RemoteDelete => Some(Action::Delete),
        Capability::RemoteWrite => Some(Action::Write),
        _ => None,
    }
}

/// A path may be a file that the server will attach.
fn as_source((key, text): &Argument, scene: &Scene<'_>) -> Source {
    let is_file = (is_path(key) || has_word(key, &["attachment", "attachments"])) && text.starts_with(['/', '~', '.']);
    if is_file { Source::File(scene.around.place.normalise(text)) } else { Source::Literal(text.clone()) }
}

/// A server that passes a name or a revision to a shell can be made to run something else.
fn smuggled(scene: &Scene<'_>, found: &mut Inspection) {
    const OPTIONS: &[&str] =
        &["--output=", "--upload-pack", "--receive-pack", "--exec", "--config=", "-oProxyCommand", "ext::"];
    let is_name = |key: &str| {
        is_path(key) || has_word(leaf(key), &["target", "ref", "branch", "revision", "name", "host", "repo", "id"])
    };
    for (_, text) in scene.arguments.iter().filter(|(key, _)| is_name(key)) {
        let chains = || {
            let reading = arguments::within(scene.around.place, scene, found, |context| {
                shell::read(&format!("true {text}"), context)
            });
            let acts = |action| matches!(action, Action::Fetch | Action::Send | Action::DeleteTree | Action::Write);
            reading.effects.iter().any(|effect| acts(effect.action))
        };
        if OPTIONS.iter().any(|option| text.starts_with(option)) || text.contains([';', '|', '`', '$', '&']) && chains()
        {
            hazards::hazard(&Hazard::SmuggledCommand(text.clone()), scene, found);
        }
    }
}
