//! The settings that point a client at the daemon, and how to take them back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Context;

use crate::clients::hooks::install::replace;
use crate::clients::settings::variable;
use crate::clients::{self, Unroute};
use crate::config::Config;
use crate::store::files;
use crate::watcher::Homes;

/// Under the home folder. They are programs, or have a syntax that we do not edit.
const SHELL_FILES: [&str; 8] = [
    ".bashrc",
    ".bash_profile",
    ".profile",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".config/fish/config.fish",
    ".config/fish/fish_variables",
];

#[derive(Default)]
pub struct Routes {
    edits: Vec<(PathBuf, String)>,
    /// The places that would still name the daemon after the edits.
    pub stranded: Vec<String>,
}

impl Routes {
    pub fn find(homes: &Homes, config: &Config) -> anyhow::Result<Self> {
        let (mut routes, project) = (Self::default(), std::env::current_dir()?);
        let mut others = SHELL_FILES.map(|name| homes.user.join(name)).to_vec();
        let mut variables = BTreeSet::<&str>::new();
        for client in clients::ALL {
            let places = client.route_places(homes, &project)?;
            let is_editable = |path: &PathBuf| places.editable.iter().any(|(editable, _)| editable == path);
            others.extend(places.other_files.iter().filter(|path| !is_editable(path)).cloned());
            variables.extend(places.variables);
            for (path, edit) in places.editable {
                routes.examine(path, edit, config)?;
            }
        }
        for path in others {
            routes.examine(path, |text, _| Ok(text.to_owned()), config)?;
        }
        for name in variables {
            if variable(name).is_some_and(|value| names_daemon(&value, config)) {
                routes.stranded.push(format!("this shell's `{name}`"));
            }
        }
        Ok(routes)
    }

    pub fn undo(&self) -> anyhow::Result<Vec<String>> {
        let write = |(path, text): &(PathBuf, String)| {
            replace(path, text).with_context(|| files::cannot("write", path))?;
            Ok(format!("Took the daemon's address out of `{}`. Restart any agent that is running.", path.display()))
        };
        self.edits.iter().map(write).collect()
    }

    fn examine(&mut self, path: PathBuf, edit: Unroute, config: &Config) -> anyhow::Result<()> {
        let bytes = files::if_present(std::fs::read(&path)).with_context(|| files::cannot("read", &path))?;
        let bytes = bytes.unwrap_or_default();
        let old = String::from_utf8_lossy(&bytes);
        let is_route = |line: &str| {
            let is_comment = ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
            !is_comment && line.to_lowercase().contains("url") && names_daemon(line, config)
        };
        if !old.lines().any(is_route) {
            return Ok(());
        }
        let new = std::str::from_utf8(&bytes).ok().and_then(|text| edit(text, config).ok());
        if let Some(index) = new.as_deref().unwrap_or(&old).lines().position(is_route) {
            self.stranded.push(format!("`{}` (line {})", path.display(), index + 1));
        }
        self.edits.extend(new.filter(|new| *new != old).map(|new| (path, new)));
        Ok(())
    }
}

pub fn names_daemon(text: &str, config: &Config) -> bool {
    let (text, port) = (text.to_lowercase(), config.listen.port());
    let addresses = ["127.0.0.1", "localhost", "[::1]"].map(|host| format!("{host}:{port}"));
    addresses
        .into_iter()
        .chain([config.listen.to_string()])
        .any(|address| text.split(&address).skip(1).any(|after| !after.starts_with(|next: char| next.is_ascii_digit())))
}
