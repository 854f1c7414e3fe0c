//! Findings and interventions as OpenTelemetry log records, in OTLP's JSON encoding.

use ember_core::Severity;
use serde_json::{Value, json};

use crate::record::{Body, Event, Finding};

pub type Redact<'a> = &'a dyn Fn(&str) -> String;

/// `None` for an event that stays on this machine.
pub fn of_event(event: &Event, redact: Redact<'_>) -> Option<Value> {
    let Body::Intervention { finding_id, action } = &event.body else { return None };
    let attributes = [
        ("session.id", json!(event.session_id)),
        ("ember.finding.id", json!(finding_id)),
        ("ember.action", json!(action)),
    ];
    let message = format!("intervened on finding {finding_id}");
    Some(log_record("ember.intervention", event.timestamp_ms, Severity::High, &message, &attributes, redact))
}

/// The passage's own text is left out: it is a piece of the user's files or of a page that they read.
pub fn of_finding(finding: &Finding, redact: Redact<'_>) -> Value {
    let evidence = &finding.evidence;
    let attributes = [
        ("session.id", json!(finding.session_id)),
        ("ember.finding.id", json!(finding.id)),
        ("ember.incident.id", json!(finding.incident.as_ref().unwrap_or(&finding.id))),
        ("ember.action", json!(finding.action)),
        ("ember.rule", json!(finding.rule.name())),
        ("ember.severity", json!(finding.severity.name())),
        ("ember.scope", json!(finding.scope)),
        ("ember.score", json!(finding.score)),
        ("ember.tool", json!(finding.tool)),
        ("ember.operation", json!(evidence.operation)),
        ("ember.call", json!(evidence.call)),
        ("ember.source", json!(evidence.passage.as_ref().map(|passage| &passage.source))),
        ("ember.carries", json!(evidence.carries)),
    ];
    log_record("ember.finding", finding.timestamp_ms, finding.severity, &finding.rationale, &attributes, redact)
}

fn log_record(
    name: &str,
    ms: u64,
    severity: Severity,
    message: &str,
    attributes: &[(&str, Value)],
    redact: Redact<'_>,
) -> Value {
    let (number, level) = match severity {
        Severity::Low => (9, "INFO"),
        Severity::Medium => (13, "WARN"),
        Severity::High => (17, "ERROR"),
        Severity::Critical => (21, "FATAL"),
    };
    json!({
        // 64-bit integers are strings in this encoding.
        "timeUnixNano": ms.saturating_mul(1_000_000).to_string(),
        "eventName": name,
        "severityNumber": number,
        "severityText": level,
        "body": any_value(&json!(message), redact),
        "attributes": key_values(attributes, redact),
    })
}

/// An `ExportLogsServiceRequest`.
pub fn request(records: &[Value]) -> Value {
    let resource = [
        ("service.name", json!("ember-agent")),
        ("service.version", json!(env!("CARGO_PKG_VERSION"))),
        ("host.name", json!(rustix::system::uname().nodename().to_string_lossy())),
        ("user.name", json!(std::env::var("USER").ok())),
    ];
    json!({"resourceLogs": [{
        "resource": {"attributes": key_values(&resource, &str::to_owned)},
        "scopeLogs": [{"scope": {"name": "ember-agent"}, "logRecords": records}],
    }]})
}

fn key_values(pairs: &[(&str, Value)], redact: Redact<'_>) -> Value {
    let present = pairs.iter().filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| json!({"key": key, "value": any_value(value, redact)})).collect()
}

fn any_value(value: &Value, redact: Redact<'_>) -> Value {
    match value {
        Value::String(text) => json!({"stringValue": redact(text)}),
        Value::Array(values) => {
            json!({"arrayValue": {"values": values.iter().map(|value| any_value(value, redact)).collect::<Value>()}})
        }
        number => json!({"doubleValue": number}),
    }
}
