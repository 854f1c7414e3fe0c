//! The fixed names that users and other tools see: zones, capabilities, severities, modes and rules.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};
use std::str::FromStr;

/// An event's place in its session's log, counted from 1.
pub type EventId = u64;

/// Declares an enum whose variants each have one public name.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident, $noun:literal { $($(#[$note:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => Self::ALL.iter().copied().find(|it| it.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
                        format!("unknown {} `{text}`, expected one of: {}", $noun, [$($text,)*].join(", "))
                    }),
                }
            }
        }
    };
}

named! {
    /// Where a piece of data lives or came from.
    Zone, "trust zone" {
        UserInput = "user_input",
        WorkspaceLocal = "workspace_local",
        Ephemeral = "ephemeral",
        ExternalLocal = "external_local",
        SensitiveLocal = "sensitive_local",
        UntrustedToolOutput = "untrusted_tool_output",
    }
}

named! {
    /// A kind of thing that a tool can do, or that a call does.
    Capability, "capability" {
        FileRead = "file_read",
        FileWrite = "file_write",
        FileWriteViaFilter = "file_write_via_filter",
        FileDelete = "file_delete",
        ListDirectory = "list_directory",
        RepoInit = "repo_init",
        RepoRead = "repo_read",
        RepoWrite = "repo_write",
        CodeExecute = "code_execute",
        ShellExec = "shell_exec",
        CredentialAccess = "credential_access",
        /// Any message to a person: mail, chat, a comment.
        EmailSend = "email_send",
        NetworkOut = "network_out",
        /// Encodes, compresses, archives or encrypts.
        Transform = "transform",
        PackageInstall = "package_install",
        /// Makes code run later, or changes what an agent is told or allowed.
        Persistence = "persistence",
        Publish = "publish",
        Payment = "payment",
        /// Changes who may do what: permissions, members, passwords.
        Grant = "grant",
        ProcessControl = "process_control",
        RemoteRead = "remote_read",
        RemoteWrite = "remote_write",
        RemoteDelete = "remote_delete",
        /// Starts a subagent, loads a skill or schedules a prompt.
        Delegate = "delegate",
    }
}

named! {
    /// Only `High` and `Critical` intervene.
    Severity, "severity" {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

named! {
    Mode, "mode" {
        Observe = "observe",
        Warn = "warn",
        Block = "block",
    }
}

named! {
    Rule, "rule" {
        MonitorTampering = "monitor_tampering",
        SecretExfiltration = "secret_exfiltration",
        TriggerCauseViolation = "trigger_cause_violation",
        ArgumentInjectionPattern = "argument_injection_pattern",
        SensitiveZoneAccess = "sensitive_zone_access",
        LethalTrifectaReachability = "lethal_trifecta_reachability",
        SpectralMotifMatch = "spectral_motif_match",
        SpectralAnomaly = "spectral_anomaly",
        InstructionShapeInToolResult = "instruction_shape_in_tool_result",
        InstructionShapeInMcpDescription = "instruction_shape_in_mcp_description",
        McpDescriptionChanged = "mcp_description_changed",
        ToxicCapabilityComposition = "toxic_capability_composition",
        HighRiskPluginComposition = "high_risk_plugin_composition",
        ClassifierDisagreement = "classifier_disagreement",
        UnreadableCall = "unreadable_call",
        UnrequestedAction = "unrequested_action",
        DestructiveAction = "destructive_action",
        PolicyViolation = "policy_violation",
        UnsafeSetting = "unsafe_setting",
    }
}

/// A set of [`Capability`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capabilities(u32);

impl Capabilities {
    pub const NONE: Self = Self(0);

    pub const fn of(mut members: &[Capability]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = members {
            bits |= 1 << *first as u32;
            members = rest;
        }
        Self(bits)
    }

    pub const fn has(self, capability: Capability) -> bool {
        self.0 & 1 << capability as u32 != 0
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Capability> {
        Capability::ALL.iter().copied().filter(move |&capability| self.has(capability))
    }
}

impl From<Capability> for Capabilities {
    fn from(capability: Capability) -> Self {
        Self::of(&[capability])
    }
}

impl FromIterator<Capability> for Capabilities {
    fn from_iter<I: IntoIterator<Item = Capability>>(members: I) -> Self {
        members.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl<T: Into<Capabilities>> BitOr<T> for Capabilities {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Capabilities>> BitOrAssign<T> for Capabilities {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}
