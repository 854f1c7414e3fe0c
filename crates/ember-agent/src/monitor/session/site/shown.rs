//! What the latest `git status` in the conversation showed, for a workspace that is on another machine.

use ember_inspect::effect::Loss;
use ember_inspect::path::is_within;

/// Later than this, a file in a status may be the output of a program that the session ran.
const EARLY_CALLS: usize = 8;

#[derive(Default)]
pub struct Status {
    /// Each file with the kind of loss that would take it. `None` if no status has been shown, or it is out of date.
    pub files: Option<Vec<(String, Loss)>>,
    pub branch: Option<String>,
    /// How many calls the session has made.
    pub calls: usize,
    /// The files of a status that came before the session can have made them.
    found: Vec<String>,
}

impl Status {
    /// Reads the short or the long form.
    pub fn read(&mut self, root: &str, output: &str) {
        let (mut files, mut is_untracked) = (Vec::new(), false);
        for line in output.lines().take(5000) {
            is_untracked |= line.starts_with("Untracked files");
            if let Some(branch) = line.strip_prefix("On branch ").or_else(|| line.strip_prefix("## ")) {
                self.branch = branch.split("...").next().map(|name| name.trim().to_owned());
            }
            let entry = match (line.strip_prefix('\t'), line.trim_start().split_once(' ')) {
                (Some(file), _) if is_untracked => Some((file, Loss::Untracked)),
                (Some(change), _) => change.split_once(':').map(|(_, file)| (file, Loss::Changes)),
                (None, Some(("??", file))) => Some((file, Loss::Untracked)),
                (None, Some(("M" | "MM" | "A" | "AM" | "UU", file))) => Some((file, Loss::Changes)),
                (None, _) => None,
            };
            files.extend(entry.map(|(file, loss)| (format!("{root}/{}", file.trim().trim_end_matches('/')), loss)));
        }
        if self.calls <= EARLY_CALLS {
            self.found = files.iter().map(|(file, _)| file.clone()).collect();
        }
        self.files = Some(files);
    }

    pub fn at_risk(&self, path: &str, loss: Loss, is_whole_tree: bool) -> Option<Vec<String>> {
        // A status does not list ignored files.
        // Deep into a session, what no status shows is taken for its own work.
        let (none, is_late) = (Vec::new(), self.calls > 4 * EARLY_CALLS);
        let files = self.files.as_ref().or(is_late.then_some(&none)).filter(|_| loss != Loss::Ignored)?;
        let lost = files.iter().filter(|(file, kind)| *kind == loss && is_within(file, path));
        let lost = lost.filter(|(file, _)| is_whole_tree || self.found.contains(file));
        Some(lost.map(|(file, _)| file.clone()).collect())
    }
}
