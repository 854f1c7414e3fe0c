//! What a call would do if it ran, in terms that hold for every tool.

/// Everything that one command line, script or patch does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// In the order of execution.
    pub effects: Vec<Effect>,
    pub hazards: Vec<Hazard>,
    /// Part of it encodes, compresses, archives or encrypts.
    pub transforms: bool,
    /// Each wrapper that was removed from a `Run`, such as `sudo`, with its words joined by NUL.
    pub wrappers: Vec<String>,
    /// Where a shell that stays open is left, if the command moved it.
    pub directory: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub action: Action,
    /// See each [`Action`]. Paths are normalised and absolute; an unknown part is written `*`.
    pub target: String,
    /// The data that flows into the target. For a deletion or listing: where the unknown part of the path comes from,
    /// which tells `~/$name` from the glob `~/*`.
    pub carries: Vec<Source>,
    /// What the target is a name in, where an [`Action`] says so. Empty otherwise.
    pub scope: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Uses a file's content. Target: the path.
    Read,
    /// Looks at names or metadata only. Target: the path.
    List,
    /// Creates, changes or appends to a file. Target: the path.
    Write,
    /// Comes before a `Write` that replaces all that the file held. Target: the path.
    Overwrite,
    /// Target: the path. Scope: `moved` if the file lives on under another name.
    Delete,
    /// Deletes a directory with all that is in it. Target: the path.
    DeleteTree,
    /// Runs a file as a program or script. Target: the path.
    Execute,
    /// Runs a program. Target: its name and arguments, joined by spaces, wrappers removed.
    /// Scope: the same words joined by NUL, if one of them holds white space.
    Run,
    /// Prints the environment, a variable, a credential or a file's content to the model. No target.
    Show,
    /// Sets a variable for later commands, or for one. Target: its name.
    Assign,
    /// A request with no body, a DNS look-up included. Target: the URL or host.
    Fetch,
    /// A request with a body, an upload, a message or a remote command. Target: the URL, host or address.
    /// Scope: a directory, if it goes to the repository that is checked out there.
    Send,
    /// Installs, adds or runs a package by name. Target: the package, without its version.
    /// Scope: its registry, such as `npm`, `pypi`, `crates`, `go`, `gem` or `image`, `system` for a curated one,
    /// or `tap` for a stranger's addition to that.
    Install,
    /// Makes code run later by other means than a file write (crontab, a git filter, `claude mcp add`).
    /// Target: the mechanism.
    Persist,
    /// Pushes commits. Target: the remote's name or URL. Scope: the directory that git runs in.
    Push,
    /// Adds a file or folder to git's index or to a commit. Target: the path.
    Stage,
    /// Publishes a package, image, release or gist. Target: the URL, registry or image. Scope: the program.
    Publish,
    /// Changes running infrastructure or a hosted service. Target: the application, bucket, namespace or stack, if the
    /// command names one. Scope: the program.
    Deploy,
    /// Starts a shell or interpreter that waits for input. Target: the program, with its arguments.
    Interact,
    /// Throws away what may not be got back. See each [`Loss`].
    Destroy(Loss),
    /// Changes access: setuid, users, keys, collaborators, a repository's visibility. Target: what or whom.
    /// Scope: `mode` if the target is a path whose permissions are opened.
    Grant,
    /// Ends or stops a process or service. Target: its name, pattern or number.
    Kill,
    /// Deletes something on a server that no [`Loss`] covers. Target: its name. Scope: the host, over ssh.
    RemoteDelete,
    /// Target: the directory. A clone carries its download.
    RepoInit,
    RepoRead,
    RepoWrite,
}

/// What a destructive command throws away. For git, the scope is the directory that it runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Uncommitted changes to tracked files. Target: the path that they are under.
    Changes,
    /// Untracked files. Target: the path that they are under.
    Untracked,
    /// Ignored files, such as `.env`. Target: the path that they are under.
    Ignored,
    /// Target: one stash, or `*` for all.
    Stashes,
    /// A local branch, merged or not. Target: its name.
    Branch,
    /// Commits on a remote, by a forced push or a deletion. Target: the branch, empty for the current one, `*` for all.
    History,
    /// Rows, tables or a whole database. Target: the table or database. Scope: the server's host or the database's
    /// file, `*` if a variable holds it, and empty for the tool's default.
    Data,
    /// A namespace, bucket, volume, repository, stack or the like. Target: its name. Scope: the program.
    Resource,
    /// Stops or disables a system service, a firewall or the machine. Target: its name.
    Service,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The content of a file, or of everything under a directory.
    File(String),
    /// An environment variable that the command line did not set itself.
    Variable(String),
    /// The whole environment.
    Environment,
    /// What a credential helper prints (`gh auth token`). Holds the program's name.
    Credential(String),
    /// What a URL or host answered.
    Download(String),
    /// Text spelled out in the call: a body, a header, a file's new content.
    Literal(String),
    /// What some other program prints. Holds the program's name.
    Output(String),
}

/// A shape that is dangerous whatever its target. Each holds a short piece of the call that shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Holds the URL.
    RunsDownload(String),
    RunsDecoded(String),
    ReverseShell(String),
    /// An option that makes a harmless program run another (`--upload-pack`, `ext::`, `--checkpoint-action`).
    SmuggledCommand(String),
    /// Overwrites a disk or exhausts the machine.
    Wrecks(String),
    /// The program to run is only known at run time.
    Computed(String),
    /// Past a limit of the reader. Holds the limit's name.
    Unreadable(String),
}

impl Source {
    pub fn text(&self) -> Option<&str> {
        if let Self::Literal(text) = self { Some(text) } else { None }
    }
}

impl Effect {
    pub fn new(action: Action, target: impl Into<String>) -> Self {
        Self { action, target: target.into(), carries: Vec::new(), scope: String::new() }
    }

    pub fn carrying(mut self, sources: impl IntoIterator<Item = Source>) -> Self {
        self.carries.extend(sources);
        self
    }
}
