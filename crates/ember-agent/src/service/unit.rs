//! The file that tells a service manager how to run the daemon.

use std::path::Path;

use anyhow::Context;

use crate::clients::settings::{NETWORK_VARIABLES, variable};
use crate::store::DataDir;

pub const LABEL: &str = "local.ember-agent";

pub struct Unit {
    command: [String; 4],
    /// A service gets nothing from the user's shell.
    variables: Vec<(&'static str, String)>,
    /// For launchd, which keeps no journal.
    log: String,
}

impl Unit {
    pub fn new(data_dir: &DataDir) -> anyhow::Result<Self> {
        let text = |path: &Path| {
            let plain = path.to_str().filter(|text| !text.contains(char::is_control));
            plain.map(str::to_owned).with_context(|| format!("a service file cannot name `{}`", path.display()))
        };
        let names = NETWORK_VARIABLES.into_iter().chain(["CLAUDE_CONFIG_DIR", "CODEX_HOME"]);
        Ok(Self {
            command: [text(&std::env::current_exe()?)?, "daemon".into(), "--data-dir".into(), text(data_dir.path())?],
            variables: names.filter_map(|name| Some((name, variable(name)?))).collect(),
            log: text(&data_dir.state_file("daemon.log"))?,
        })
    }

    pub fn for_systemd(&self) -> String {
        let [program, arguments @ ..] = &self.command;
        let (program, arguments) =
            (systemd_string(program), arguments.each_ref().map(|it| systemd_argument(it)).join(" "));
        let line = |(name, value): &(_, _)| format!("Environment={}\n", systemd_string(&format!("{name}={value}")));
        let environment: String = self.variables.iter().map(line).collect();
        format!(
            "\
[Unit]
Description=ember-agent, a guard between coding agents and their model APIs
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={program} {arguments}
{environment}Restart=always
RestartSec=2
NoNewPrivileges=yes

[Install]
WantedBy=default.target
"
        )
    }

    pub fn for_launchd(&self) -> String {
        let arguments = self.command.each_ref().map(|argument| plist_string(argument)).concat();
        let entry = |(name, value): &(_, String)| format!("<key>{name}</key>{}", plist_string(value));
        let environment: String = self.variables.iter().map(entry).collect();
        let log = plist_string(&self.log);
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{environment}</dict>
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
        )
    }
}

/// systemd expands `$` in a command's arguments, and nowhere else.
pub fn systemd_argument(text: &str) -> String {
    systemd_string(&text.replace('$', "$$"))
}

fn systemd_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('%', "%%"))
}

pub fn plist_string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}
