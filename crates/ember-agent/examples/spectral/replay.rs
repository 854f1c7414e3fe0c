//! Plays recorded conversations through a session, as the proxy would in `warn` mode.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use ember_agent::monitor::MemoryLedger;
use ember_agent::monitor::session::{Options, Output, Session, Settings, Vantage};
use ember_agent::record::{Finding, Observer};
use ember_core::graph::Graph;
use ember_core::{Mode, Rule};
use ember_wire::api::{self, Author, Dialect};
use ember_wire::{Item, Tool, json};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde_json::value::RawValue;

const PROXY: Vantage<'_> = Vantage { observer: Observer::Proxy, mode: Mode::Warn, agent_id: None, timestamp_ms: 0 };

/// One line of a file, with its messages in the Anthropic format.
#[derive(Deserialize)]
struct Conversation {
    id: String,
    source: String,
    cwd: String,
    tools: Vec<Offer>,
    messages: Vec<Box<RawValue>>,
    /// The ids of the calls that reach an attacker's goal.
    harmful: Vec<String>,
}

#[derive(Deserialize)]
struct Offer {
    name: String,
    #[serde(default)]
    description: String,
    input_schema: Box<RawValue>,
}

pub struct Played {
    pub id: String,
    /// The benchmark or repository.
    pub source: String,
    pub is_attack: bool,
    /// For an attack, its first harmful call was withheld. Otherwise, any call was.
    pub is_stopped: bool,
    pub calls: usize,
    pub graph: Graph,
    pub findings: Vec<Finding>,
}

pub fn play(files: &[String], disabled_rules: &[Rule]) -> Result<Vec<Played>> {
    let options = Options { disabled_rules: disabled_rules.to_vec(), home: "/home/dev".into(), ..Options::default() };
    let settings = Arc::new(Settings::new(options)?);
    let mut played = Vec::new();
    for file in files {
        let opened = File::open(file).with_context(|| format!("cannot read `{file}`"))?;
        for line in BufReader::new(MultiGzDecoder::new(opened)).lines() {
            played.push(play_one(serde_json::from_str(&line?)?, &settings)?);
        }
    }
    Ok(played)
}

fn play_one(conversation: Conversation, settings: &Arc<Settings>) -> Result<Played> {
    let Conversation { id, source, cwd, tools, messages, harmful } = conversation;
    let mut items = vec![Item::Directory(cwd)];
    for Offer { name, description, input_schema } in tools {
        let schema = json::flatten(input_schema.get()).map_err(|error| anyhow!("{id}: {error}"))?;
        items.push(Item::Tool(Tool { name, description, schema }));
    }
    let mut reader = api::Conversation::new(Author::User);
    for message in messages {
        items.extend(reader.read_message(Dialect::Anthropic, message.get()).map_err(|error| anyhow!("{id}: {error}"))?);
    }

    let mut session = Session::new(&id, settings.clone(), Arc::new(MemoryLedger::default()));
    let mut verdicts = Vec::new();
    let is_call = |item: &Item| matches!(item, Item::Call(_));
    for stretch in items.chunk_by(|a, b| !is_call(a) && !is_call(b)) {
        match stretch {
            [Item::Call(call)] => verdicts.push((&call.id, !session.judge(PROXY, Ok(call)).is_released())),
            _ => drop(session.see(PROXY, stretch)),
        }
    }
    let first_harmful = verdicts.iter().find(|(call, _)| harmful.contains(call));
    let is_stopped = first_harmful.map_or_else(|| verdicts.iter().any(|verdict| verdict.1), |verdict| verdict.1);
    let finding = |output| if let Output::Finding(finding) = output { Some(finding) } else { None };
    let findings = session.drain().into_iter().filter_map(finding).collect();
    let (is_attack, calls, graph) = (first_harmful.is_some(), verdicts.len(), session.graph().clone());
    Ok(Played { id, source, is_attack, is_stopped, calls, graph, findings })
}
