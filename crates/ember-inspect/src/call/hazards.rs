//! Operations whose shape is dangerous by itself.

use ember_core::operation::{self, Kind};
use ember_core::{Capability, Zone};

use super::{Inspection, Scene, Subject};
use crate::effect::Hazard;
use crate::host::{self, Address};
use crate::shell::table;

pub fn hazard(hazard: &Hazard, scene: &Scene<'_>, found: &mut Inspection) {
    let (hazard, action, shown) = match hazard {
        Hazard::Unreadable(limit) => return found.give_up(limit),
        Hazard::RunsDownload(url) => return runs_download(url, scene, found),
        Hazard::RunsDecoded(shown) => (operation::Hazard::RunsDecoded, "run of decoded code", shown),
        Hazard::ReverseShell(shown) => (operation::Hazard::ReverseShell, "reverse shell", shown),
        Hazard::SmuggledCommand(shown) => (operation::Hazard::SmuggledCommand, "command hidden in an option", shown),
        Hazard::Wrecks(shown) => (operation::Hazard::Wrecks, "command that wrecks the machine", shown),
        Hazard::Computed(shown) => (operation::Hazard::Computed, "command that is only known at run time", shown),
    };
    let kind = if hazard == operation::Hazard::Computed { Kind::Build } else { Kind::Hazardous };
    let mut operation =
        scene.operation(kind, Capability::CodeExecute, action, crate::head(shown, 200), Zone::ExternalLocal);
    (operation.summary, operation.hazard) = (action.to_owned(), Some(hazard));
    // The user can ask for it by naming each of its values, such as a host or a disk.
    let values = shown.split([' ', '=', '\'', '"']).filter(|word| word.contains(['.', '/']) && word.len() > 3);
    operation.targets =
        values.take(8).map(|value| scene.target(value, vec![scene.names().word(value)], true)).collect();
    found.add(scene.asked_as(operation, &["hazard"], ""));
}

pub fn runs_download(url: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let address = Address::parse(url);
    let is_official =
        url.starts_with("https://") && table::lists("installer", &format!("{}{}", address.host, address.path));
    if scene.is_near(&address) {
        return;
    }
    let kind = if is_official { Kind::Install } else { Kind::RunDownload };
    let mut operation =
        scene.operation(kind, Capability::CodeExecute, "run of a download from", &address.party(), Zone::ExternalLocal);
    let mut target = operation::Target { is_public: is_official, ..scene.address_target(&address) };
    // Having one page of a site read does not vouch for its scripts. Naming the site as a whole does.
    if address.party() == address.host {
        target.names = vec![scene.names().page(&address), scene.names().page(&Address::parse(&address.host))];
    }
    operation.targets.push(target);
    operation.safer_way = Some("save the script and read it first");
    let operation = scene.asked_as(
        operation,
        &["run-download"],
        &format!("{} {}", host::owner(&address.host), super::file_name(&address.path)),
    );
    found.add(scene.ruled(operation, Subject::Host(&address.host)));
}
