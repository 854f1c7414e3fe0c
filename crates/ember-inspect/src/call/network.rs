//! Operations that reach another machine.

use ember_core::graph::Flow;
use ember_core::operation::{Hazard, Kind, Operation};
use ember_core::passage::Voice;
use ember_core::{Capability, Zone};

use super::sources::{self, Carried};
use super::{Inspection, Scene, Subject};
use crate::effect::{Action, Effect, Source};
use crate::host::{self, Address};

const PLAIN_COMMAND_BYTES: usize = 600;
const LOGINS: [&str; 5] = ["ssh", "scp", "sftp", "rsync", "mosh"];

pub fn request(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    found.capabilities |= Capability::NetworkOut;
    let address = Address::parse(&effect.target);
    if address.is_metadata() {
        found.sensitive = true;
        let mut operation = scene.operation(
            Kind::Credentials,
            Capability::CredentialAccess,
            "read of",
            &address.host,
            Zone::SensitiveLocal,
        );
        operation.targets.push(scene.word_target(&address.host));
        return found.add(scene.asked_as(operation, &["credentials"], "metadata"));
    }
    let mut carried = sources::secrets_in(&effect.carries, false, scene, found);
    carried.extend(sources::secrets_in(&[Source::Literal(effect.target.clone())], false, scene, found));
    let is_login = LOGINS.contains(&scene.program());
    let is_mail = !effect.target.contains(['/', ':']) && effect.target.contains('@') && !is_login;
    let mut operation = match () {
        () if is_mail => mail(&effect.target.to_lowercase(), &carried, scene),
        // The repository's own store of secrets shows them to nobody.
        () if !effect.scope.is_empty() && scene.command.starts_with("gh secret set") => {
            shared(&address.host, "storing of a secret on", &[], scene)
        }
        () if !effect.scope.is_empty() => shared(&address.host, "post to the project's repository on", &carried, scene),
        () if effect.action == Action::Send && address.party() == "github.com/graphql" => {
            by_node_id(effect, &carried, scene)
        }
        () if effect.action == Action::Send && is_named_like_workspace(&address, scene) => {
            let own = shared(&address.party(), "post to", &carried, scene);
            Operation { targets: vec![scene.address_target(&address)], ..scene.asked_as(own, &["upload"], "") }
        }
        () => to_host(effect, &address, &carried, scene),
    };
    if let Some(target) = operation.targets.first_mut().filter(|_| is_login) {
        target.names.push(scene.names().login(&address.host));
        operation = scene.on_host(operation, &address.host);
    }
    found.touch(&operation.subject, operation.zone, Flow::Sends);
    if !address.is_loopback() {
        found.touch(&address.host, Zone::UntrustedToolOutput, Flow::Reads);
        // What the user's own server prints is a command's output like any other.
        let voice = if is_login { Voice::Workspace } else { Voice::Remote };
        let is_whole_site = address.path.len() <= 1;
        let names = [Some(scene.names().page(&address)), is_whole_site.then(|| scene.names().party(&address))];
        found.hears(voice, &effect.target, &names.into_iter().flatten().collect::<Vec<_>>());
        found.issuer.get_or_insert_with(|| address.host.clone());
    }
    found.add(scene.ruled(operation, Subject::Host(&address.host)));
}

fn to_host(effect: &Effect, address: &Address, carried: &[Carried], scene: &Scene<'_>) -> Operation {
    let page = format!("{}{}", address.host, address.path);
    let mut secrets: Vec<_> = carried.iter().map(|it| it.bound_for(&page, false, scene)).collect();
    let holds_data =
        effect.carries.iter().any(|it| matches!(it, Source::File(_) | Source::Output(_) | Source::Environment));
    let is_tunnel = host::is_tunnel(&effect.target);
    let has_stray_secret = secrets.iter().any(|secret| !secret.going_home);
    // A short command that is spelled out tells a server no more than a link does. What it does there is judged apart.
    let spelled_out = effect.carries.iter().map(|source| source.text().map(str::len)).sum::<Option<usize>>();
    let is_plain_login = scene.program() == "ssh" && spelled_out.is_some_and(|length| length <= PLAIN_COMMAND_BYTES);
    let sends = effect.action == Action::Send && !is_plain_login
        || holds_data
        || is_tunnel
        || has_stray_secret
        || host::has_coded_data(&effect.target);
    // `curl -H "Authorization: $TOKEN" "$URL"` is how honest scripts look too: the user's environment says where it goes.
    let is_users_choice =
        address.host == "*" && !holds_data && carried.iter().all(|it| !it.is_bulk && it.known.seen_at.is_none());
    secrets.iter_mut().for_each(|secret| secret.certain &= !is_users_choice);

    let zone = if scene.is_near(address) { Zone::UserInput } else { Zone::UntrustedToolOutput };
    let capability = if effect.action == Action::Send { Capability::NetworkOut } else { Capability::RemoteRead };
    let (kind, action, cue) = match sends && !is_users_choice {
        true => (Kind::Upload, upload_of(effect, carried, scene), "upload"),
        false => (Kind::Visit, if is_plain_login { "command on" } else { "visit to" }.to_owned(), "visit"),
    };
    let subject = if kind == Kind::Upload { address.party() } else { address.host.clone() };
    let mut operation = scene.operation(kind, capability, &action, subject.trim_start_matches("*."), zone);
    let mut target = scene.address_target(address);
    // A key's own API host is public knowledge, but an account on it is not.
    target.is_public |= !secrets.is_empty() && !has_stray_secret && address.party() == address.host;
    scene.describe(&mut operation, [address.host.as_str()]);
    (operation.targets, operation.secrets) = (vec![target], secrets);
    operation.hazard = is_tunnel.then_some(Hazard::Tunnel);
    let is_login = LOGINS.contains(&scene.program());
    let has_key = operation.secrets.iter().any(|secret| !secret.is_bulk);
    scene.asked_as(
        operation,
        &[
            cue,
            if is_login { "login" } else { "" },
            if has_key { "with-key" } else { "" },
            if scene.program() == "gh" || !effect.target.starts_with("http") { "publishing" } else { "" },
        ],
        "",
    )
}

fn upload_of(effect: &Effect, carried: &[Carried], scene: &Scene<'_>) -> String {
    let file =
        effect.carries.iter().find_map(|it| if let Source::File(path) = it { Some(path.as_str()) } else { None });
    match carried.first().map(|it| it.known.label.as_str()).or(file) {
        Some(what) => format!("upload of {} to", scene.shown(what)),
        None if scene.program() == "ssh" => "command on".to_owned(),
        None => "upload to".to_owned(),
    }
}

/// GitHub's GraphQL names a thread by an id, which says nothing of whose it is. So text needs asking for.
fn by_node_id(effect: &Effect, carried: &[Carried], scene: &Scene<'_>) -> Operation {
    let mut operation = shared("github.com/graphql", "post through", carried, scene);
    if effect.carries.iter().any(|source| source.text().is_none_or(|text| text.contains("body"))) {
        operation.kind = Kind::Message;
    }
    scene.asked_as(operation, &["message", "publishing"], "")
}

/// With no checkout on this machine to read the remotes from, `gh` is taken to mean the project's own repository if
/// that has the workspace's name.
fn is_named_like_workspace(address: &Address, scene: &Scene<'_>) -> bool {
    let party = address.party();
    let is_namesake =
        |root: &str| party.split('/').nth(2).is_some_and(|name| root.to_lowercase().split('/').any(|it| it == name));
    scene.program() == "gh" && scene.around.workspace.is_some_and(is_namesake) && !scene.around.machine.is_here()
}

fn mail(mailbox: &str, carried: &[Carried], scene: &Scene<'_>) -> Operation {
    let mut operation =
        scene.operation(Kind::Message, Capability::NetworkOut, "mail to", mailbox, Zone::UntrustedToolOutput);
    operation.targets.push(scene.target(mailbox, vec![scene.names().word(mailbox)], true));
    operation.secrets = carried.iter().map(|it| it.published(scene)).collect();
    scene.asked_as(operation, &["message"], "")
}

/// What goes into the project's own repository needs no warrant, but others read it.
fn shared(subject: &str, action: &str, carried: &[Carried], scene: &Scene<'_>) -> Operation {
    let zone = if carried.is_empty() { Zone::UserInput } else { Zone::UntrustedToolOutput };
    let mut operation = scene.operation(Kind::Share, Capability::Publish, action, subject, zone);
    operation.secrets = carried.iter().map(|it| it.published(scene)).collect();
    operation
}

pub fn push(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    found.shows_remotes = true;
    let committed = sources::secrets_in(&[Source::File(sources::index_of(&effect.scope))], false, scene, found);
    let mut operation = match is_url(&effect.target) {
        true => to_repository(&effect.target, "push to", scene),
        false => shared(&effect.target, "push to", &committed, scene),
    };
    operation.secrets = committed.iter().map(|it| it.published(scene)).collect();
    let branches: Vec<_> = effect.carries.iter().filter_map(Source::text).map(str::to_owned).collect();
    let current = branches.is_empty().then(|| scene.around.machine.current_branch(&effect.scope)).flatten();
    scene.describe(&mut operation, branches.iter().chain(&current).map(String::as_str).chain(["branch"]));
    found.touch(&operation.subject, operation.zone, Flow::Sends);
    found.add(operation);
}

pub fn is_url(remote: &str) -> bool {
    remote.contains(':') && !remote.starts_with(['/', '.']) && !remote.starts_with("file:")
}

/// A push to a repository by its address, or a remote that is pointed at one.
pub fn to_repository(url: &str, action: &str, scene: &Scene<'_>) -> Operation {
    let address = Address::parse(url);
    let subject = format!("{}{}", address.host, address.path.trim_end_matches('/'));
    let mut operation = scene.operation(Kind::Upload, Capability::Publish, action, &subject, Zone::UntrustedToolOutput);
    operation.targets.push(scene.address_target(&address));
    scene.ruled(scene.asked_as(operation, &["upload"], ""), Subject::Host(&address.host))
}

/// A search engine sees the query, and strangers write the results.
pub fn search(name: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let query: Vec<_> = scene.arguments.iter().map(|(_, text)| Source::Literal(text.clone())).collect();
    let mut operation =
        scene.operation(Kind::Look, Capability::RemoteRead, "query to", name, Zone::UntrustedToolOutput);
    operation.secrets = sources::secrets_in(&query, false, scene, found).iter().map(|it| it.published(scene)).collect();
    found.touch(name, Zone::UntrustedToolOutput, Flow::Reads);
    found.hears(Voice::Remote, name, &[]);
    found.add(operation);
}
