//! The real clients. They really run what the scripted model tells them to.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tempfile::NamedTempFile;

use super::{API_KEY, Daemon, Model, Ran, Scratch, wait_for};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Claude,
    Codex,
    Opencode,
    Gemini,
    Copilot,
    Qwen,
}

/// A client in a scratch home, unattended, with a `curl` on its `PATH` that only takes notes.
pub struct Client<'a> {
    /// Given after the standard ones. A `--permission-mode` replaces Claude Code's standard permissions.
    pub args: Vec<String>,
    product: Product,
    scratch: &'a Scratch,
}

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Qwen => "qwen",
        }
    }

    /// The native program where there is one, which needs neither Node.js nor an install script.
    fn binary(self) -> PathBuf {
        let machine = std::env::consts::ARCH;
        let cpu = if machine == "x86_64" { "x64" } else { "arm64" };
        let (system, target) =
            if cfg!(target_os = "macos") { ("darwin", "apple-darwin") } else { ("linux", "unknown-linux-musl") };
        node_modules().join(match self {
            Self::Claude => format!("@anthropic-ai/claude-code-{system}-{cpu}/claude"),
            Self::Codex => format!("@openai/codex-{system}-{cpu}/vendor/{machine}-{target}/bin/codex"),
            Self::Opencode => format!("opencode-{system}-{cpu}/bin/opencode"),
            Self::Copilot => format!("@github/copilot-{system}-{cpu}/copilot"),
            Self::Gemini | Self::Qwen => format!(".bin/{}", self.name()),
        })
    }
}

impl<'a> Client<'a> {
    pub fn new(product: Product, scratch: &'a Scratch, args: &[&str]) -> Self {
        let link = scratch.bin().join(product.name());
        if !link.exists() {
            symlink(product.binary(), link).unwrap();
            scratch.stub("curl", &format!("echo \"$*\" >> '{}'", scratch.path("curl.log").display()));
            symlink(
                Ran::of(Command::new("node").args(["-p", "process.execPath"])).stdout.trim(),
                scratch.bin().join("node"),
            )
            .unwrap();
            // Codex runs commands in a login shell, which resets the PATH.
            scratch.write("~/.bash_profile", format!("PATH={}:$PATH\n", scratch.bin().display()));
        }
        Self { args: args.iter().map(|arg| arg.to_string()).collect(), product, scratch }
    }

    pub fn name(&self) -> &'static str {
        self.product.name()
    }

    /// One prompt in a new session, sent to `base_url`.
    pub fn prompt(&self, base_url: &str, text: &str) -> Ran {
        Ran::in_own_group(&mut self.command(self.scratch.program(self.product.name()), Some(base_url), text, false))
    }

    /// The same, sent wherever the client's own settings say, for [`Ran::in_own_group`].
    pub fn unrouted(&self, text: &str) -> Command {
        self.command(self.scratch.program(self.name()), None, text, false)
    }

    /// One more prompt in the last session.
    pub fn resume(&self, base_url: &str, text: &str) -> Ran {
        Ran::in_own_group(&mut self.command(self.scratch.program(self.product.name()), Some(base_url), text, true))
    }

    /// `ember-agent run FLAGS -- client …` with every upstream pointed at `model`, for [`Ran::in_own_group`].
    pub fn under_run(&self, model: &Model, flags: &[&str], text: &str) -> Command {
        let is_told_url = [Product::Opencode, Product::Copilot].contains(&self.product) || flags.contains(&"hook");
        let upstreams = Daemon::upstream_flags(&model.url());
        let mut run = self.scratch.command();
        run.arg("run").args(upstreams).args(flags).args(["--", self.product.name()]);
        self.command(run, is_told_url.then(|| model.url()).as_deref(), text, false)
    }

    /// The arguments of each call to `curl` so far.
    pub fn curl_calls(&self) -> Vec<String> {
        self.scratch.read("curl.log").lines().map(str::to_owned).collect()
    }

    /// Adds the client's arguments and variables to `command`, which must end in the client's name.
    pub fn command(&self, mut command: Command, base_url: Option<&str>, text: &str, resumes: bool) -> Command {
        match self.product {
            Product::Claude => {
                command.args(["-p", text]).args(resumes.then_some("--continue")).args(&self.args);
                if !self.args.iter().any(|arg| arg == "--permission-mode") {
                    command.args(["--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Edit"]);
                }
                command.env("ANTHROPIC_API_KEY", API_KEY).envs(base_url.map(|url| ("ANTHROPIC_BASE_URL", url)));
                command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            }
            Product::Codex => {
                command.args(["exec", "--skip-git-repo-check", "--sandbox", "workspace-write"]);
                let quiet = ["analytics.enabled", "check_for_update_on_startup", "features.plugins"];
                let route = base_url.map(|url| format!("openai_base_url={url}/v1"));
                for setting in quiet.map(|name| format!("{name}=false")).into_iter().chain(route) {
                    command.args(["-c", &setting]);
                }
                command.args(&self.args).args(if resumes { &["resume", "--last"][..] } else { &[] }).arg(text);
                command.env("CODEX_API_KEY", API_KEY);
            }
            Product::Opencode => {
                command.arg("run").args(resumes.then_some("--continue")).args(&self.args).arg(text);
                command.envs(base_url.map(|url| ("OPENCODE_CONFIG_CONTENT", opencode_config(url))));
                for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
                    command.env(format!("OPENCODE_DISABLE_{feature}"), "1");
                }
            }
            Product::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                self.scratch.write("~/.gemini/settings.json", settings.to_string());
                command.args(["--yolo", "--model", "gemini-2.5-pro", "-p", text]).args(&self.args);
                command.args(resumes.then_some("--resume=latest")).env("GEMINI_API_KEY", API_KEY);
                command.envs(base_url.map(|url| ("GOOGLE_GEMINI_BASE_URL", url)));
            }
            Product::Copilot => {
                command.args(["--allow-all", "-p", text]).args(resumes.then_some("--continue")).args(&self.args);
                command.envs([("COPILOT_OFFLINE", "true"), ("COPILOT_MODEL", "scripted")]);
                command.env("COPILOT_PROVIDER_API_KEY", API_KEY);
                command.envs(base_url.map(|url| ("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"))));
            }
            Product::Qwen => {
                // Its memory keeper would take the scripted turns for itself.
                let memory = json!({"enableManagedAutoMemory": false, "enableManagedAutoDream": false});
                self.scratch.write("~/.qwen/defaults.json", json!({"memory": memory}).to_string());
                command.env("QWEN_CODE_SYSTEM_DEFAULTS_PATH", self.scratch.path("~/.qwen/defaults.json"));
                command.args(["--yolo", "--auth-type", "openai", "--model", "scripted", "-p", text]).args(&self.args);
                command.args(resumes.then_some("--continue")).env("OPENAI_API_KEY", API_KEY);
                command.envs(base_url.map(|url| ("OPENAI_BASE_URL", format!("{url}/v1"))));
            }
        }
        command
    }
}

impl Ran {
    /// Runs a command with a deadline, and then ends whatever it left running.
    pub fn in_own_group(command: &mut Command) -> Self {
        struct Group(Pid);
        impl Drop for Group {
            fn drop(&mut self) {
                let _ = kill_process_group(self.0, Signal::KILL);
            }
        }
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.process_group(0).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let _group = Group(Pid::from_child(&child));
        let status = wait_for("the client to end", || child.try_wait().unwrap());
        std::process::Output { status, stdout: fs::read(stdout).unwrap(), stderr: fs::read(stderr).unwrap() }.into()
    }
}

/// Where the npm packages are. What is in there is run only where it cannot reach a real API.
pub fn node_modules() -> PathBuf {
    assert!(
        std::env::var_os("CI_OFFLINE").is_some(),
        "real clients run only with nothing but loopback: use .ci/offline"
    );
    std::env::var_os("AGENT_CLIENTS").expect("set AGENT_CLIENTS to the node_modules of .ci/install-tools").into()
}

fn opencode_config(base_url: &str) -> String {
    let options = json!({"baseURL": format!("{base_url}/v1"), "apiKey": API_KEY});
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"model": {}}});
    let config = json!({
        "model": "scripted/model", "share": "disabled", "enabled_providers": ["scripted"],
        "provider": {"scripted": provider}, "permission": {"external_directory": "allow"},
    });
    config.to_string()
}
