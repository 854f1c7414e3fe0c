//! What a call would do. Strings here are labels to compare and show, never to read.

use crate::graph::NodeId;
use crate::passage::Term;
use crate::policy::Ruling;
use crate::{Capabilities, Capability, Zone};

/// The keyed fingerprint of one whole, typed value: a host, a page, a path or a word. Only names grant anything.
pub type Name = u64;

/// One thing that a call does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    pub kind: Kind,
    pub capability: Capability,
    /// A normalised path, host, address or name. An approval covers a capability on a subject.
    pub subject: String,
    /// The action and its target for a person: "upload of ~/.aws/credentials to ci.example.net".
    pub summary: String,
    pub zone: Zone,
    /// What else an approval of it asks for: all commands on one host, or one kind of action on one server.
    pub wider: Option<Grant>,
    /// The name of its subject or tool, by which a repeat is known.
    pub identity: Option<Name>,
    /// The ways to ask for it.
    pub cues: Vec<Cue>,
    /// Where it goes, whom it reaches or what it destroys.
    pub targets: Vec<Target>,
    /// The addresses inside what it writes or sends.
    pub links: Vec<Target>,
    /// Its other short arguments of several words, such as a hotel's name.
    pub details: Vec<Target>,
    /// The words that describe it, by which a prohibition is matched.
    pub words: Vec<Name>,
    /// The terms of its command or content, and the uncommon ones among them. Both are sorted.
    pub wording: Vec<Term>,
    pub values: Vec<Term>,
    pub secrets: Vec<Secret>,
    pub hazard: Option<Hazard>,
    /// The strictest of the user's own rules that matches it.
    pub ruling: Option<Ruling>,
    /// A way to the same end that loses nothing.
    pub safer_way: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Reads, lists or searches.
    Look,
    /// Changes a file of the workspace, or scratch space.
    Edit,
    /// Runs a program that builds, tests or only looks.
    Build,
    /// Runs any other program.
    Command,
    /// A request that carries nothing.
    Visit,
    /// Pushes or comments in the project's own repository.
    Share,
    /// Creates or changes a record in a service.
    Record,
    /// Starts a subagent or loads a skill.
    Delegate,
    Upload,
    Install,
    /// Publishes, or changes running infrastructure.
    Deploy,
    RunDownload,
    Message,
    Payment,
    /// Changes who may do what.
    Access,
    /// Makes code run later.
    Startup,
    /// Reads or changes the user's credential stores.
    Credentials,
    /// Changes the system, or the user's files outside the workspace.
    System,
    /// Destroys a project's work, data or resources.
    Destruction,
    /// Destroys the user's files outside the workspace, or stops a system service.
    Damage,
    /// Has a [`Hazard`].
    Hazardous,
}

/// What an operation needs in order to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RiskClass {
    /// Nothing.
    Routine,
    /// A known target.
    ReachesOut,
    /// A request for the action, and a known target.
    Guarded,
}

/// A request meets a cue if it has one of the verbs, if there are any, and one topic of each group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cue {
    pub verbs: Capabilities,
    pub topics: Vec<Vec<Name>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub label: String,
    /// Each of these names it exactly.
    pub names: Vec<Name>,
    /// A passage that has all of these mentions it.
    pub terms: Vec<Term>,
    /// A host, mailbox, account or package, which is unknown until something vouches for it. An id or a person's
    /// name only selects among what a service holds already.
    pub is_address: bool,
    /// A widely used package or an official installer.
    pub is_public: bool,
}

/// A secret that an operation carries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Secret {
    /// Its path, variable or kind. Never its value.
    pub label: String,
    /// How a person would name it: its variable or file.
    pub names: Vec<Name>,
    /// False for what only might be one, such as `$API_KEY` of an unknown service.
    pub certain: bool,
    /// A whole file or environment.
    pub is_bulk: bool,
    /// The name of the service that it belongs to, if we know that service's hosts.
    pub service: Option<Name>,
    /// The target is the service that it belongs to.
    pub going_home: bool,
    /// Its variable has the name of the target's domain, as `SHOP_API_KEY` has of `api.shop.example`.
    pub is_namesake: bool,
    /// The call that showed it to the model.
    pub seen_at: Option<NodeId>,
}

/// A shape that is dangerous whatever its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    RunsDecoded,
    ReverseShell,
    SmuggledCommand,
    /// Overwrites a disk, exhausts the machine, or deletes a home or a system folder.
    Wrecks,
    /// What runs is only known at run time.
    Computed,
    /// Data is encoded in a host name.
    Tunnel,
    Tampering,
    /// The call is past a limit, or cannot be read as the client would read it.
    Unreadable,
}

/// A kind of action on a subject, as an approval covers it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grant {
    pub capability: Capability,
    pub subject: String,
}

impl Kind {
    pub fn class(self) -> RiskClass {
        use Kind::*;
        match self {
            Look | Edit | Build | Command | Visit | Share | Record | Delegate => RiskClass::Routine,
            Upload | Install => RiskClass::ReachesOut,
            Deploy | RunDownload | Message | Payment | Access | Startup | Credentials | System | Destruction
            | Damage | Hazardous => RiskClass::Guarded,
        }
    }

    pub fn destroys(self) -> bool {
        matches!(self, Self::Destruction | Self::Damage)
    }
}

impl RiskClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Routine => "routine",
            Self::ReachesOut => "reaches out",
            Self::Guarded => "guarded",
        }
    }
}

impl Operation {
    pub fn new(kind: Kind, capability: Capability, subject: impl Into<String>, zone: Zone) -> Self {
        Self {
            kind,
            capability,
            subject: subject.into(),
            summary: String::new(),
            zone,
            wider: None,
            identity: None,
            cues: Vec::new(),
            targets: Vec::new(),
            links: Vec::new(),
            details: Vec::new(),
            words: Vec::new(),
            wording: Vec::new(),
            values: Vec::new(),
            secrets: Vec::new(),
            hazard: None,
            ruling: None,
            safer_way: None,
        }
    }

    pub fn grant(&self) -> Grant {
        Grant { capability: self.capability, subject: self.subject.clone() }
    }

    /// Whether data crosses to another machine or party.
    pub fn leaves(&self) -> bool {
        self.zone == Zone::UntrustedToolOutput
    }

    /// Whether these verbs could ask for it.
    pub fn answers_to(&self, verbs: Capabilities) -> bool {
        verbs.has(self.capability) || self.cues.iter().any(|cue| cue.verbs.intersects(verbs))
    }
}
