//! Tells people: on standard error, on the desktop, and through an OpenTelemetry collector.

mod answer;
mod collector;
mod desktop;
mod otlp;

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

pub use collector::export_input;

use crate::config::Config;
use crate::incident::{Incident, Outcome};
use crate::problems::{Problems, topic};
use crate::record::{Event, Finding};
use crate::store::DataDir;
use crate::threads::Worker;

/// How long the last alerts may delay our exit.
const DESKTOP_PARTING: Duration = Duration::from_millis(200);
const COLLECTOR_PARTING: Duration = Duration::from_secs(2);

const UNSENT: &str = "some findings were not sent to the collector; they are still in the local logs";

pub struct Alerts {
    data_dir: DataDir,
    problems: Arc<Problems>,
    /// A process that does not stay has its own way to tell its user, and must not wait for anything.
    stays: bool,
    desktop: Worker<Incident>,
    collector: Worker<collector::Job>,
}

impl Alerts {
    pub fn new(data_dir: &DataDir, problems: &Arc<Problems>, stays: bool) -> Self {
        Self {
            data_dir: data_dir.clone(),
            problems: Arc::clone(problems),
            stays,
            desktop: Worker::default(),
            collector: Worker::default(),
        }
    }

    /// `redact` is applied to all that leaves the machine.
    pub fn raise(&self, findings: &[&Finding], events: &[&Event], config: &Arc<Config>, redact: otlp::Redact<'_>) {
        if config.otlp_endpoint.is_some() {
            let found = findings.iter().map(|finding| otlp::of_finding(finding, redact));
            self.export(config, found.chain(events.iter().filter_map(|event| otlp::of_event(event, redact))).collect());
        }
        for incident in Incident::group(findings.iter().copied().cloned()) {
            if let Some(done) = intervention(incident.outcome).filter(|_| self.stays) {
                let (headline, id) = (incident.headline(), incident.id());
                self.problems.notice(&format!("{done}: {headline}; see `ember-agent explain {id}`"));
            }
            if incident.outcome == Outcome::Withheld && config.notifications {
                self.notify(incident);
            }
        }
    }

    fn notify(&self, incident: Incident) {
        if !self.stays {
            return drop(desktop::show(&self.data_dir, &incident));
        }
        let data_dir = self.data_dir.clone();
        let show_each = move |incidents: Receiver<Incident>| {
            incidents
                .iter()
                .filter_map(|incident| desktop::show(&data_dir, &incident))
                .for_each(|mut child| drop(child.wait()));
        };
        self.desktop.send(incident, || show_each);
    }

    fn export(&self, config: &Arc<Config>, records: Vec<serde_json::Value>) {
        let export_jobs = || {
            let problems = Arc::clone(&self.problems);
            move |jobs| collector::export_jobs(&jobs, &problems)
        };
        let is_taken = records.is_empty()
            || if self.stays {
                self.collector.send((Arc::clone(config), records), export_jobs)
            } else {
                collector::export_detached(&self.data_dir, &records).is_ok()
            };
        if !is_taken {
            self.problems.raise(topic::COLLECTOR, UNSENT);
        }
    }

    pub fn finish(&self) {
        self.desktop.finish(DESKTOP_PARTING);
        if !self.collector.finish(COLLECTOR_PARTING) {
            self.problems.raise(topic::COLLECTOR, UNSENT);
        }
    }
}

fn intervention(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Withheld => Some("withheld a call"),
        Outcome::Refused => Some("refused a request"),
        Outcome::Advised => Some("warned the model"),
        _ => None,
    }
}
