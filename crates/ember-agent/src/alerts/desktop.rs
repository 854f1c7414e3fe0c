//! Desktop notifications, through the system's own program.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::incident::Incident;
use crate::store::DataDir;
use crate::store::files::{self, Stamp};
use crate::terminal::escape;

/// A model that retries a withheld call should not fill the screen.
const REPEAT_INTERVAL: Duration = Duration::from_secs(10);
const TITLE: &str = "ember-agent withheld a call";

/// `None` where there is no such program, or the same has just been shown.
pub fn show(data_dir: &DataDir, incident: &Incident) -> Option<Child> {
    let project = incident.project_name().map(|name| format!("In {name}: ")).unwrap_or_default();
    let story = escape(&(project + &incident.headline()));
    if is_repeat(data_dir, &story) {
        return None;
    }
    let text = format!("{story}. To see why: ember-agent explain {}", incident.id());
    let (program, arguments, text): (_, &[&str], _) = if cfg!(target_os = "macos") {
        let display = "display notification (item 2 of argv) with title (item 1 of argv)";
        ("osascript", &["-e", "on run argv", "-e", display, "-e", "end run"], text)
    } else {
        ("notify-send", &["--app-name=ember-agent", "--"], without_markup(&text))
    };
    let mut command = Command::new(program);
    command.args(arguments).args([TITLE, &text]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

/// The last story is kept in a file, because each `hook` is a process of its own.
fn is_repeat(data_dir: &DataDir, story: &str) -> bool {
    let marker = data_dir.state_file("notified");
    let digest = crate::store::digest(story).to_le_bytes();
    let is_recent = Stamp::of(&marker).is_some_and(|stamp| stamp.age() < REPEAT_INTERVAL);
    let is_repeat = is_recent && std::fs::read(&marker).is_ok_and(|last| last == digest);
    if !is_repeat {
        let _ = files::replace(&marker, &digest);
    }
    is_repeat
}

/// `notify-send` reads backslash escapes in a body, and the server reads tags and entities.
fn without_markup(text: &str) -> String {
    text.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
