//! The findings about one call or text, told as one story. Every view for people shows these.
//!
//! [`Incident::group`] needs only findings. [`load`] and [`find`] read the data folder, and so also know what became of
//! a call afterwards. All text here may be a stranger's: escape it for whatever shows it.

mod aftermath;
mod grouping;
mod outcome;
mod wording;

use ember_core::{Rule, Severity};

pub use aftermath::{bring_up_to_date, find, load};
pub use grouping::Grouping;
pub use outcome::Outcome;

use crate::record::{Evidence, Finding, Passage};

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// The leading finding first. Never empty.
    findings: Vec<Finding>,
    pub outcome: Outcome,
    /// The session's workspace.
    pub project: Option<String>,
}

impl Incident {
    /// In the order of their first findings.
    pub fn group(findings: impl IntoIterator<Item = Finding>) -> Vec<Self> {
        let mut grouping = Grouping::default();
        grouping.extend(findings);
        grouping.take_new()
    }

    /// The finding that speaks for the incident. Its id is the one to show, explain and approve.
    pub fn lead(&self) -> &Finding {
        &self.findings[0]
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn id(&self) -> &str {
        &self.lead().id
    }

    pub fn severity(&self) -> Severity {
        self.findings.iter().map(|finding| finding.severity).fold(Severity::Low, Severity::max)
    }

    /// Where the action or its target came from, or the flagged text itself.
    pub fn passage(&self) -> Option<&Passage> {
        self.evidence().find_map(|evidence| evidence.passage.as_ref())
    }

    /// The call's arguments, or the piece of set-up. Empty for a call that has none.
    pub fn call(&self) -> Option<&str> {
        self.evidence().find_map(|evidence| evidence.call.as_deref())
    }

    /// The paths, variables and kinds of secret that the call carries.
    pub fn carries(&self) -> Vec<&str> {
        distinct(self.evidence().flat_map(|evidence| &evidence.carries))
    }

    /// The leading objection with the steps of its verdict, then the other objections. Their steps are left out: they
    /// are about other operations of the call, and would seem to contradict the first.
    pub fn reasons(&self) -> Vec<&str> {
        let lead = self.lead();
        let others = self.findings[1..].iter().filter(|finding| !is_remark(finding)).map(|finding| &finding.rationale);
        distinct(std::iter::once(&lead.rationale).chain(&lead.evidence.reasons).chain(others))
    }

    /// What an anomaly or the client's classifier adds.
    pub fn remarks(&self) -> Vec<&str> {
        distinct(self.findings[1..].iter().filter(|finding| is_remark(finding)).map(|finding| &finding.rationale))
    }

    pub fn remedy(&self) -> &'static str {
        self.lead().rule.about().remedy
    }

    /// Whether it is about a call, as opposed to a text or a piece of set-up.
    pub fn is_about_call(&self) -> bool {
        self.findings.iter().any(is_about_call)
    }

    fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        self.findings.iter().map(|finding| &finding.evidence)
    }

    fn new(finding: Finding) -> Self {
        Self { outcome: Outcome::of(&finding), project: finding.evidence.project.clone(), findings: vec![finding] }
    }

    fn add(&mut self, finding: Finding) {
        let rank = |it: &Finding| (it.incident.as_ref() == Some(&it.id) && !is_remark(it), it.severity, !is_remark(it));
        let place = if rank(&finding) > rank(self.lead()) { 0 } else { self.findings.len() };
        self.outcome = self.outcome.max(Outcome::of(&finding));
        self.findings.insert(place, finding);
    }
}

/// A second opinion on a call, which is no objection in itself.
fn is_remark(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::SpectralAnomaly | Rule::ClassifierDisagreement)
}

fn is_about_call(finding: &Finding) -> bool {
    finding.evidence.tool_use_id.is_some() || is_remark(finding)
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    texts.map(String::as_str).filter(|text| seen.insert(*text)).collect()
}
