//! The daemon as a service of the user's own. Both commands return what to tell the user, line by line.

mod manager;
mod routes;
mod unit;

use anyhow::{Context, bail, ensure};
use manager::Manager;
use routes::Routes;
pub use routes::names_daemon;

use crate::config::Config;
use crate::store::{DataDir, files};
use crate::watcher::Homes;

pub fn install(data_dir: &DataDir) -> anyhow::Result<Vec<String>> {
    // A service with a broken configuration would fail out of sight.
    let listen = Config::load(data_dir)?.listen;
    let manager = Manager::find()?;
    let file = manager.file(&Homes::locate()?.user);
    let is_new = !file.exists();
    if is_new {
        let advice = "stop what listens there, or set `listen` in config.toml";
        std::net::TcpListener::bind(listen)
            .with_context(|| format!("the service could not use `{listen}`; {advice}"))?;
    }
    data_dir.create()?;
    std::fs::create_dir_all(file.parent().unwrap_or(&file)).with_context(|| files::cannot("create", &file))?;
    files::replace(&file, manager.describe(&unit::Unit::new(data_dir)?).as_bytes())?;
    if let Err(error) = manager.start(&file) {
        if is_new {
            manager.forget(&file)?;
        }
        return Err(error);
    }
    Ok(vec![
        format!("Installed `{}`. The daemon starts now and at each login.", file.display()),
        "To send a client through it:".into(),
        format!(r#"  ~/.claude/settings.json   "env": {{"ANTHROPIC_BASE_URL": "http://{listen}"}}"#),
        format!(r#"  ~/.codex/config.toml      openai_base_url = "http://{listen}/v1""#),
        "Then check with `ember-agent doctor`.".into(),
    ])
}

pub fn uninstall(data_dir: &DataDir, force: bool) -> anyhow::Result<Vec<String>> {
    let (manager, homes) = (Manager::find()?, Homes::locate()?);
    let file = manager.file(&homes.user);
    let installed = files::if_present(std::fs::read_to_string(&file)).with_context(|| files::cannot("read", &file))?;
    let Some(installed) = installed else { return Ok(vec!["The service is not installed.".into()]) };
    // Only that folder's configuration tells which port is about to close.
    ensure!(
        force || installed.contains(&manager.quote(&data_dir.path().to_string_lossy())),
        "the service uses another data folder; pass the `--data-dir` that `{}` names",
        file.display()
    );

    let routes = Routes::find(&homes, &Config::load(data_dir)?)?;
    let stranded = routes.stranded.join(", ");
    if !stranded.is_empty() && !force {
        bail!("the daemon's address is still in {stranded}; remove it there and try again, or pass `--force`");
    }
    // Clients first: if the rest fails, nothing points at a dead port.
    let mut lines = routes.undo()?;
    manager.stop()?;
    manager.forget(&file)?;
    if !stranded.is_empty() {
        lines.push(format!("The daemon's address is still in {stranded}. Clients that read it will fail to connect."));
    }
    lines.push(format!("Removed the service. Your logs and settings stay in `{}`.", data_dir.path().display()));
    Ok(lines)
}
