//! A scan as a SARIF 2.1.0 log, which code hosts show beside the lines that it names.

use std::path::Path;

use ember_core::{Rule, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Located;
use crate::terminal::escape;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Default)]
pub struct Log {
    results: Vec<Value>,
    notices: Vec<Value>,
}

impl Log {
    pub fn add_findings(&mut self, findings: &[Located]) {
        self.results.extend(findings.iter().map(result));
    }

    pub fn add_notice(&mut self, text: &str) {
        self.notices.push(json!({"level": "warning", "message": message(text)}));
    }

    pub fn to_json(&self, is_complete: bool) -> Value {
        let rules: Vec<_> = Rule::ALL.iter().map(descriptor).collect();
        json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "ember-agent", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": self.notices}],
                "results": self.results,
            }],
        })
    }
}

fn descriptor(rule: &Rule) -> Value {
    let about = rule.about();
    json!({
        "id": rule.to_string(),
        "shortDescription": {"text": rule.to_string().replace('_', " ")},
        "fullDescription": {"text": about.summary},
        "help": {"text": about.remedy},
        "properties": {"tags": ["security"]},
    })
}

fn result(Located { finding, path, line }: &Located) -> Value {
    let level = match finding.severity {
        Severity::Low => "note",
        Severity::Medium => "warning",
        Severity::High | Severity::Critical => "error",
    };
    let shown = finding.evidence.call.as_ref().map(|call| format!(": {call}")).unwrap_or_default();
    json!({
        "ruleId": finding.rule.to_string(),
        "level": level,
        "message": message(&format!("{}{shown}", finding.rationale)),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path)}, "region": {"startLine": line}}}],
        "properties": {"severity": finding.severity.to_string()},
    })
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = escape(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// Relative to the current folder where it can be, since that is how a code host finds the file.
fn uri(path: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let encode = |path: &Path| utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_PATHS).to_string();
    absolute.strip_prefix(here).map_or_else(|_| format!("file://{}", encode(&absolute)), encode)
}
