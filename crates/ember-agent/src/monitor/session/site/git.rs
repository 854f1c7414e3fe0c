//! Asks a checkout what it holds, without running anything that the repository configures.

use std::fs::Metadata;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use ember_inspect::effect::Loss;

/// If git takes longer, the path is taken to hold work.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn root_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").is_file() || folder.join(".git/HEAD").exists())
}

/// The folder with a checkout's `HEAD` and index. A worktree's `.git` is a file that names it.
fn git_folder(root: &Path) -> PathBuf {
    let link = std::fs::read_to_string(root.join(".git")).ok();
    root.join(link.as_deref().and_then(|text| text.strip_prefix("gitdir:")).map_or(".git", str::trim))
}

pub fn config_file(directory: &Path) -> Option<PathBuf> {
    let folder = git_folder(root_of(directory)?);
    let common = std::fs::read_to_string(folder.join("commondir")).unwrap_or_default();
    Some(folder.join(common.trim()).join("config"))
}

pub fn branch(directory: &Path) -> Option<String> {
    let head = std::fs::read_to_string(git_folder(root_of(directory)?).join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
}

/// Whether the index lists the file, and was written after it. This is asked for every script that runs, so it
/// starts no process. A wrong no only has the script read.
pub fn is_committed(file: &Path, metadata: &Metadata) -> bool {
    let is_listed = || {
        let root = root_of(file)?;
        let index = git_folder(root).join("index");
        let is_unchanged = metadata.modified().ok()? <= index.metadata().ok()?.modified().ok()?;
        let name = file.strip_prefix(root).ok()?.to_str()?;
        // An entry's name follows the low byte of its length.
        let entry = [&[name.len() as u8], name.as_bytes(), &[0]].concat();
        Some(is_unchanged && memchr::memmem::find(&std::fs::read(index).ok()?, &entry).is_some())
    };
    is_listed().unwrap_or(false)
}

/// The files under `path` that a loss of that kind would take. Outside a checkout, all is untracked.
pub fn at_risk(path: &Path, loss: Loss) -> Vec<String> {
    let whole = || path.to_str().filter(|_| path.exists()).map(str::to_owned).into_iter().collect();
    let Some(root) = root_of(path) else { return if loss == Loss::Untracked { whole() } else { Vec::new() } };
    let Some(status) = status(root, path, loss) else { return whole() };
    let is_lost = |state: &str| match state {
        "??" => loss == Loss::Untracked,
        "!!" => loss == Loss::Ignored,
        " D" | "D " => false,
        _ => loss == Loss::Changes,
    };
    let entries = status.split('\0').filter_map(|entry| Some((entry.get(..2)?, entry.get(3..)?)));
    entries
        .filter(|(state, _)| is_lost(state))
        .map(|(_, file)| root.join(file).to_string_lossy().into_owned())
        .collect()
}

fn status(root: &Path, path: &Path, loss: Loss) -> Option<String> {
    // To compare a file, git would run the filters that the repository names.
    let filters = output(git(root).args(["config", "-z", "--name-only", "--get-regexp", r"^filter\."]), true)?;
    let mut command = git(root);
    let blanked: Vec<_> = filters.split('\0').filter(|key| !key.is_empty()).collect();
    command.env("GIT_CONFIG_COUNT", blanked.len().to_string());
    for (at, key) in blanked.iter().enumerate() {
        command.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), "");
    }
    command.args(["status", "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=all"]);
    command.arg(if loss == Loss::Changes { "--untracked-files=no" } else { "--untracked-files=all" });
    command.args((loss == Loss::Ignored).then_some("--ignored=matching"));
    output(command.arg("--").arg(path), false)
}

fn git(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(root).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    git.args([
        "--no-optional-locks",
        "--literal-pathspecs",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.hooksPath=/dev/null",
    ]);
    git
}

fn output(command: &mut Command, may_fail: bool) -> Option<String> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut pipe, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    });
    let bytes = receiver.recv_timeout(PATIENCE).inspect_err(|_| drop(child.kill()));
    let has_succeeded = child.wait().is_ok_and(|status| status.success());
    let bytes = bytes.ok()?.ok().filter(|_| has_succeeded || may_fail)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
