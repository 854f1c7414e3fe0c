//! Where the clients keep their files.

use std::path::{Path, PathBuf};

use anyhow::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    Claude,
    Codex,
}

#[derive(Clone, Debug)]
pub struct Homes {
    pub user: PathBuf,
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    pub claude: PathBuf,
    /// `.claude.json`.
    pub claude_state: PathBuf,
    /// `~/.codex`, or `CODEX_HOME`.
    pub codex: PathBuf,
}

impl Client {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    pub fn of_transcript(path: &Path) -> Self {
        let is_rollout = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"));
        if is_rollout { Self::Codex } else { Self::Claude }
    }
}

impl Homes {
    pub fn locate() -> anyhow::Result<Self> {
        let user = std::env::home_dir().context("there is no home directory; set `HOME`")?;
        let given = |name| std::env::var_os(name).and_then(|path| std::path::absolute(path).ok());
        let claude = given("CLAUDE_CONFIG_DIR");
        // Codex resolves links in this one, and its trust in a hook is tied to the resolved path.
        let codex = given("CODEX_HOME").map(|path| path.canonicalize().unwrap_or(path));
        Ok(Self {
            claude_state: claude.as_ref().unwrap_or(&user).join(".claude.json"),
            claude: claude.unwrap_or_else(|| user.join(".claude")),
            codex: codex.unwrap_or_else(|| user.join(".codex")),
            user,
        })
    }

    pub fn of(&self, client: Client) -> &Path {
        match client {
            Client::Claude => &self.claude,
            Client::Codex => &self.codex,
        }
    }

    /// The folders in which running sessions write.
    pub fn transcripts(&self) -> [PathBuf; 2] {
        [self.claude.join("projects"), self.codex.join("sessions")]
    }
}
