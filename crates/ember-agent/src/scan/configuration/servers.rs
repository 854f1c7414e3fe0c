//! Starts the configured MCP servers, when the user asks for that, to read what they would tell the model.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use ember_core::Severity;
use ember_wire::setup::{Command, as_in_tool_names};
use ember_wire::{Call, Item, Origin, Tool};
use rmcp::ServiceExt;
use rmcp::transport::TokioChildProcess;

use super::files::{File, Owner, is_client_folder, name_of};
use super::{Vetter, references};

/// Long enough for `npx` to fetch a package.
const ANSWER_TIME: Duration = Duration::from_secs(30);

pub struct Server {
    name: String,
    file: PathBuf,
    /// Where the client would start it. `None` for one that the user has in every project.
    project: Option<PathBuf>,
    is_for_one_project: bool,
    /// `None` for a remote one.
    command: Option<Command>,
    /// The files that the command names.
    scripts: Vec<PathBuf>,
}

impl Vetter<'_> {
    pub fn start_servers(&mut self) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for server in std::mem::take(&mut self.servers) {
            let path = server.file.display().to_string();
            let title = format!("the server `{}` of `{path}`", server.name);
            let is_here = server.project.as_ref().is_some_and(|it| self.projects.iter().any(|at| at.starts_with(it)));
            let reason = match &server.command {
                _ if server.is_for_one_project && !is_here => "it belongs to another project",
                None => "it is remote",
                Some(command) if self.is_condemned(command, &server.scripts) => "its command has a high finding",
                Some(command) => {
                    match runtime.block_on(server.describe(command)) {
                        Ok(items) => self.judge_unlocated(&path, &items),
                        Err(error) => drop(self.problems.insert(format!("cannot read {title}: {error:#}"))),
                    }
                    continue;
                }
            };
            self.skipped.insert(format!("skipped {title}: {reason}"));
        }
        Ok(())
    }

    fn is_condemned(&self, command: &Command, scripts: &[PathBuf]) -> bool {
        let mut high = self.findings.iter().filter(|located| located.finding.severity >= Severity::High);
        self.unsafe_servers.contains(&command.line) || high.any(|it| scripts.contains(&PathBuf::from(&it.path)))
    }
}

impl Server {
    pub fn new(name: &str, keys: &[&str], file: &File, command: Option<Command>) -> Self {
        let path = std::path::absolute(&file.path).unwrap_or_default();
        let only_in = if let ["projects", project, ..] = keys { Some(PathBuf::from(project)) } else { None };
        Self {
            name: ember_inspect::head(name, 200).to_owned(),
            file: file.path.clone(),
            is_for_one_project: only_in.is_some(),
            project: only_in.or_else(|| (file.owner == Owner::Project).then(|| root_of(&path))),
            scripts: command.iter().flat_map(|it| references::scripts(file, &it.line)).map(|it| it.path).collect(),
            command,
        }
    }

    /// Its instructions and its tools. None of them is called.
    async fn describe(&self, command: &Command) -> anyhow::Result<Vec<Item>> {
        let mut words = command.words.iter().map(|word| self.expand(word));
        let mut process = tokio::process::Command::new(words.next().unwrap_or_default());
        process.args(words).envs(command.environment.iter().map(|(name, value)| (name, self.expand(value))));
        let directory = command.directory.as_ref().map(|it| self.expand(it)).unwrap_or_default();
        process.current_dir(self.project.clone().unwrap_or_else(|| ".".into()).join(directory)).kill_on_drop(true);
        let (transport, _) = TokioChildProcess::builder(process).stderr(Stdio::null()).spawn()?;

        let late = || format!("it did not answer within {} seconds", ANSWER_TIME.as_secs());
        let client = tokio::time::timeout(ANSWER_TIME, ().serve(transport)).await.with_context(late)??;
        let info = client.peer_info().context("it did not introduce itself")?;
        let listing =
            async { if info.capabilities.tools.is_some() { client.list_all_tools().await } else { Ok(vec![]) } };
        let tools = tokio::time::timeout(ANSWER_TIME, listing).await;
        client.cancel().await?;

        let server = as_in_tool_names(&self.name);
        let tools: Vec<_> =
            tools.with_context(late)??.iter().map(|it| item_of(&server, it)).collect::<Result<_, _>>()?;
        let origin = Origin::ServerInstructions { server };
        Ok(info.instructions.clone().map(|text| Item::Text { origin, text }).into_iter().chain(tools).collect())
    }

    /// Fills in `${NAME}`, `${NAME:-default}` and opencode's `{env:NAME}`.
    fn expand(&self, text: &str) -> String {
        let text = text.replace("{env:", "${");
        let mut pieces = text.split("${");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (variable, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let (name, default) = variable.split_once(":-").unwrap_or((variable, ""));
            expanded += &match name {
                "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PROJECT_DIR" | "workspaceFolder" => {
                    root_of(&self.file).display().to_string()
                }
                _ => std::env::var(name.trim_start_matches("env:")).unwrap_or_else(|_| default.to_owned()),
            };
            expanded += rest;
        }
        expanded
    }
}

/// The project or plugin that a settings file belongs to.
fn root_of(file: &Path) -> PathBuf {
    let folder = file.parent().unwrap_or(file);
    folder.parent().filter(|_| is_client_folder(&name_of(folder))).unwrap_or(folder).to_owned()
}

fn item_of(server: &str, tool: &rmcp::model::Tool) -> anyhow::Result<Item> {
    let name = format!("mcp__{server}__{}", tool.name);
    let schema = Call::from_json("", &name, &serde_json::to_string(&tool.input_schema)?);
    let schema = schema.map_err(|unreadable| anyhow::anyhow!("a tool's schema: {}", unreadable.reason))?.arguments;
    Ok(Item::Tool(Tool { name, description: tool.description.as_deref().unwrap_or_default().to_owned(), schema }))
}
