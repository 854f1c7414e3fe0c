//! Puts the assets and the data together in one HTML file that can load nothing else.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use ember_core::Zone;
use ember_core::spectral::{Baseline, TIMES};
use ring::digest::{SHA256, digest};
use serde_json::json;

use super::block::Block;
use super::data::{Overview, SessionRow, Story, write_session};
use crate::incident::{self, Incident};
use crate::monitor::now_ms;
use crate::store::{DataDir, Summary};

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/page.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("assets/dom.js"),
    include_str!("assets/address.js"),
    include_str!("assets/pager.js"),
    include_str!("assets/filters.js"),
    include_str!("assets/incident.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/layout.js"),
    include_str!("assets/flow.js"),
    include_str!("assets/heat.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/session.js"),
    include_str!("assets/main.js"),
);

/// Once the sessions drawn take this much, the rest are only listed. The worst and latest come first.
const MAX_DRAWN_BYTES: usize = 24 << 20;

/// The report on one session, or on all of them.
pub struct Page<'a> {
    data_dir: &'a DataDir,
    only: Option<&'a str>,
    summaries: Vec<Summary>,
    incidents: Vec<Incident>,
    baseline: Baseline,
}

impl<'a> Page<'a> {
    /// Reads all but the events.
    pub fn prepare(data_dir: &'a DataDir, only: Option<&'a str>) -> anyhow::Result<Self> {
        let summaries = match only {
            Some(id) => vec![data_dir.summary(id)?],
            None => data_dir.sessions()?,
        };
        Ok(Self {
            data_dir,
            only,
            summaries,
            incidents: incident::load(data_dir, only)?,
            baseline: data_dir.baseline()?,
        })
    }

    pub fn write(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let page = TEMPLATE.replace("{policy}", &policy()).replace("{style}", STYLE).replace("{script}", SCRIPT);
        let (before, after) = page.split_once("{data}").expect("the template has a slot for the data");
        out.write_all(before.as_bytes())?;
        let overview = Overview {
            written_ms: now_ms(),
            opens_at: self.only,
            zones: Zone::ALL.iter().map(|zone| zone.name()).collect(),
            baseline: json!({ "times": TIMES, "band_edge": self.baseline.band_edge().0 }),
            sessions: self.write_sessions(out)?,
            incidents: self.incidents.iter().map(Story::of).collect(),
        };
        Block::element(out, "report", |block| block.json(&overview))?;
        out.write_all(after.as_bytes())?;
        Ok(out.flush()?)
    }

    fn write_sessions(&self, out: &mut impl Write) -> anyhow::Result<Vec<SessionRow<'_>>> {
        let mut by_session = HashMap::<&str, Vec<&Incident>>::new();
        for incident in &self.incidents {
            by_session.entry(&incident.lead().session_id).or_default().push(incident);
        }
        let incidents_of = |id: &str| by_session.get(id).map_or(&[][..], Vec::as_slice);
        let mut summaries: Vec<_> = self.summaries.iter().collect();
        summaries.sort_by_cached_key(|summary| {
            let worst = incidents_of(&summary.session_id).iter().map(|incident| incident.severity()).max();
            Reverse((worst, summary.started_ms))
        });

        let (mut drawn_bytes, mut rows) = (0, Vec::new());
        for (at, summary) in summaries.into_iter().enumerate() {
            let (id, is_drawn) = (&summary.session_id, drawn_bytes < MAX_DRAWN_BYTES);
            if is_drawn {
                drawn_bytes += Block::element(out, &format!("session-{at}"), |block| {
                    write_session(block, self.data_dir, id, incidents_of(id), &self.baseline)
                })?;
            }
            rows.push(SessionRow::of(summary, is_drawn));
        }
        Ok(rows)
    }
}

fn policy() -> String {
    // A browser hashes the text after turning CRLF into LF, and a checkout may have either.
    let hash = |text: &str| BASE64_STANDARD.encode(digest(&SHA256, text.replace("\r\n", "\n").as_bytes()));
    format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash(SCRIPT),
        hash(STYLE),
    )
}
