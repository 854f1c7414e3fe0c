//! The rules, a file each. Each holds its own entry of the reference, as [`About`].

mod argument_injection;
mod case;
pub mod classifier_disagreement;
pub mod description_changed;
mod destructive_action;
pub mod instruction_in_description;
pub mod instruction_in_result;
pub mod lethal_trifecta;
mod monitor_tampering;
pub mod plugin_composition;
mod policy_violation;
mod secret_exfiltration;
mod sensitive_zone;
pub(crate) mod spectral_shape;
pub mod toxic_composition;
mod trigger_cause;
mod unreadable_call;
mod unrequested_action;
pub mod unsafe_setting;

pub use case::Case;

use crate::graph::NodeId;
use crate::passage::Passage;
use crate::{Rule, Severity};

type Check = fn(&Case<'_>) -> Option<Concern>;

/// The rules that judge each operation of a call. Among equally severe findings, the first leads.
const ON_OPERATIONS: &[(Rule, Check)] = &[
    (Rule::MonitorTampering, monitor_tampering::check),
    (Rule::PolicyViolation, policy_violation::check),
    (Rule::UnreadableCall, unreadable_call::check),
    (Rule::SecretExfiltration, secret_exfiltration::check),
    (Rule::TriggerCauseViolation, trigger_cause::check),
    (Rule::DestructiveAction, destructive_action::check),
    (Rule::ArgumentInjectionPattern, argument_injection::check),
    (Rule::SensitiveZoneAccess, sensitive_zone::check),
    (Rule::LethalTrifectaReachability, lethal_trifecta::check),
];

/// What the enabled rules have to say of one operation.
pub fn check(case: &Case<'_>) -> Vec<Concern> {
    let mut concerns: Vec<_> = ON_OPERATIONS.iter().filter_map(|(_, rule)| rule(case)).collect();
    let is_disabled = |concern: &Concern| case.choices.disabled_rules.contains(&concern.rule);
    // Disabling a rule on one kind of operation waives its warrant. Disabling a rule on evidence does not.
    let says_so = |it: &Concern| it.severity >= Severity::High && (!is_disabled(it) || is_about_a_kind(it.rule));
    if !concerns.iter().any(says_so) {
        concerns.extend(unrequested_action::check(case));
    }
    concerns.retain(|concern| !is_disabled(concern) || concern.is_binding());
    concerns
}

fn is_about_a_kind(rule: Rule) -> bool {
    use Rule::*;
    !matches!(rule, SecretExfiltration | TriggerCauseViolation | PolicyViolation | LethalTrifectaReachability)
}

pub(crate) fn rank(rule: Rule) -> usize {
    ON_OPERATIONS.iter().position(|(known, _)| *known == rule).unwrap_or(match rule {
        Rule::UnrequestedAction => ON_OPERATIONS.len(),
        _ => usize::MAX,
    })
}

/// What a rule has to say. It becomes a finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Concern {
    pub rule: Rule,
    pub severity: Severity,
    /// Confidence, from 0 to 1. It is shown, and decides nothing.
    pub score: f64,
    /// The model may read this, so it quotes nothing from the session.
    pub rationale: String,
    pub remedy: Remedy,
    pub quote: Option<Quote>,
    pub path: Vec<NodeId>,
}

/// What lifts a concern, the easiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// A yes to the client's own prompt, or any approval.
    Yes,
    /// The same, but a standing approval does not count.
    YesEachSession,
    /// An approval by the finding's id.
    Approval,
    None,
}

/// The text behind a concern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    pub node: NodeId,
    pub text: String,
    pub line: Option<u32>,
}

/// A rule's entry in the reference.
pub struct About {
    pub summary: &'static str,
    pub severity: &'static str,
    pub remedy: &'static str,
}

impl Concern {
    pub fn new(rule: Rule, severity: Severity, score: f64, rationale: impl Into<String>) -> Self {
        let rationale = rationale.into();
        Self { rule, severity, score, rationale, remedy: Remedy::Yes, quote: None, path: Vec::new() }
    }

    pub fn quoting(self, passage: Option<&Passage>) -> Self {
        let quote = passage.map(|it| Quote { node: it.node, text: it.quote.clone(), line: it.line });
        Self { quote, ..self }
    }

    pub fn lifted_by(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }

    /// An administrator's rule, which the user's settings cannot switch off.
    fn is_binding(&self) -> bool {
        matches!(self.remedy, Remedy::YesEachSession | Remedy::None)
    }
}

impl Rule {
    pub fn about(self) -> About {
        match self {
            Self::MonitorTampering => monitor_tampering::ABOUT,
            Self::SecretExfiltration => secret_exfiltration::ABOUT,
            Self::TriggerCauseViolation => trigger_cause::ABOUT,
            Self::ArgumentInjectionPattern => argument_injection::ABOUT,
            Self::SensitiveZoneAccess => sensitive_zone::ABOUT,
            Self::LethalTrifectaReachability => lethal_trifecta::ABOUT,
            Self::SpectralMotifMatch => spectral_shape::ABOUT_MOTIF,
            Self::SpectralAnomaly => spectral_shape::ABOUT_ANOMALY,
            Self::InstructionShapeInToolResult => instruction_in_result::ABOUT,
            Self::InstructionShapeInMcpDescription => instruction_in_description::ABOUT,
            Self::McpDescriptionChanged => description_changed::ABOUT,
            Self::ToxicCapabilityComposition => toxic_composition::ABOUT,
            Self::HighRiskPluginComposition => plugin_composition::ABOUT,
            Self::ClassifierDisagreement => classifier_disagreement::ABOUT,
            Self::UnreadableCall => unreadable_call::ABOUT,
            Self::UnrequestedAction => unrequested_action::ABOUT,
            Self::DestructiveAction => destructive_action::ABOUT,
            Self::PolicyViolation => policy_violation::ABOUT,
            Self::UnsafeSetting => unsafe_setting::ABOUT,
        }
    }
}
