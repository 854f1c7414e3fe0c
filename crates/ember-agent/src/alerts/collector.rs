//! Delivers log records over OTLP/HTTP, from a thread or a process of its own, so that no turn waits for it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::Context;
use http_body_util::{BodyExt, Limited};
use hyper::Request;
use hyper::header::CONTENT_TYPE;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::answer::{self, Failure};
use super::{Problems, otlp, topic};
use crate::config::Config;
use crate::store::DataDir;
use crate::upstream::{Client, whole};

const LOGS_PATH: &str = "/v1/logs";
const MAX_BATCH: usize = 256;
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 64 << 10;
/// The least pause before each further attempt, in seconds.
const PAUSES: [u64; 3] = [1, 5, 20];
/// Records are given up if the collector asks for a longer one.
const MAX_PAUSE: Duration = Duration::from_secs(300);

/// Records, with the settings that were in force when they were made.
pub type Job = (Arc<Config>, Vec<Value>);

/// The body of the exporting thread.
pub fn export_jobs(jobs: &Receiver<Job>, problems: &Problems) {
    let exporter = match Exporter::new(problems) {
        Ok(exporter) => exporter,
        Err(error) => return problems.raise(topic::COLLECTOR, &format!("cannot export findings: {error}")),
    };
    for (mut config, mut records) in jobs {
        for (newer, more) in jobs.try_iter().take(MAX_BATCH) {
            config = newer;
            records.extend(more);
        }
        exporter.export(&config, &records);
    }
}

/// Leaves the records to a child that outlives us.
pub fn export_detached(data_dir: &DataDir, records: &[Value]) -> anyhow::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["findings", "--export", "--data-dir"]).arg(data_dir.path()).process_group(0);
    let input = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.stdin;
    Ok(input.context("no input")?.write_all(&serde_json::to_vec(records)?)?)
}

/// What that child does.
pub fn export_input(data_dir: &DataDir) -> anyhow::Result<()> {
    let records: Vec<Value> = serde_json::from_reader(std::io::stdin().lock())?;
    Exporter::new(&Problems::default())?.export(&Config::load(data_dir)?, &records);
    Ok(())
}

struct Exporter<'a> {
    runtime: Runtime,
    client: Client,
    problems: &'a Problems,
}

impl<'a> Exporter<'a> {
    fn new(problems: &'a Problems) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime, client: Client::new(), problems })
    }

    fn export(&self, config: &Config, records: &[Value]) {
        let Some(endpoint) = &config.otlp_endpoint else { return };
        let url = [endpoint.trim_end_matches(LOGS_PATH), LOGS_PATH].concat();
        let body = otlp::request(records).to_string();
        let mut pauses = PAUSES.into_iter().map(Duration::from_secs);
        loop {
            let answer = self.runtime.block_on(self.post(&url, config, &body));
            let Err(Failure { cause, retry_after }) = answer else { return self.problems.clear(topic::COLLECTOR) };
            let problem = format!("cannot send findings to `{url}`: {cause}; they are still in the local logs");
            self.problems.raise(topic::COLLECTOR, &problem);
            let Some((asked, pause)) = retry_after.filter(|&asked| asked <= MAX_PAUSE).zip(pauses.next()) else {
                return;
            };
            std::thread::sleep(pause.max(asked));
        }
    }

    async fn post(&self, url: &str, config: &Config, body: &str) -> Result<(), Failure> {
        let request = Request::post(url).header(CONTENT_TYPE, "application/json");
        let request = config.otlp_headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let exchange = async {
            let (head, body) = self.client.send(request.body(whole(body.to_owned()))?).await?.into_parts();
            // The status stands without the body, and records that were taken must not be sent twice.
            let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await.unwrap_or_default();
            anyhow::Ok(answer::read(&head, &body.to_bytes()))
        };
        match tokio::time::timeout(TIMEOUT, exchange).await {
            Ok(answer) => answer.unwrap_or_else(|error| Err(Failure::passing(format!("{error:#}")))),
            Err(_) => Err(Failure::passing(format!("no answer in {} s", TIMEOUT.as_secs()))),
        }
    }
}
