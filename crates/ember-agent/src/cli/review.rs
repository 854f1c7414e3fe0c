//! `ember-agent review`: goes through what was withheld, with one key for each.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use super::allow::{self, Reach, grants_of, project_of, session_of};
use super::explain;
use crate::incident::{self, Incident, Outcome};
use crate::store::approvals::reviewed;
use crate::store::{DataDir, local_time};
use crate::terminal::{Keyboard, print_lines, wants_colour};

#[derive(clap::Args)]
#[command(after_help = "Without a terminal it prints the list, and changes nothing.")]
pub struct Args {}

/// The times that one session was refused the same thing, oldest first. They take one decision.
struct Case(Vec<Incident>);

#[derive(Clone)]
enum Decision {
    Approve(Reach),
    Dismiss,
    Skip,
    Quit,
}

pub fn run(_args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let cases = open_cases(data_dir)?;
    if cases.is_empty() {
        print_lines(["Nothing withheld is left to review."])?;
    } else if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        go_through(cases, data_dir)?;
    } else {
        print_lines(cases.iter().flat_map(Case::summary))?;
        print_lines([
            "",
            "`ember-agent explain ID` shows the evidence, and `ember-agent allow ID [--project | --always]` approves.",
        ])?;
    }
    Ok(ExitCode::SUCCESS)
}

fn open_cases(data_dir: &DataDir) -> anyhow::Result<Vec<Case>> {
    let reviewed = reviewed::load(data_dir)?;
    let mut incidents = incident::load(data_dir, None)?;
    incidents.retain(|incident| incident.outcome == Outcome::Withheld && !reviewed.contains(incident.id()));
    let (mut cases, mut places) = (Vec::<Case>::new(), HashMap::new());
    for incident in incidents {
        let asked: Vec<_> = grants_of(&incident).iter().map(|it| (it.capability, it.target.clone())).collect();
        let key = (session_of(&incident).to_owned(), incident.operation(), asked);
        let place = *places.entry(key).or_insert(cases.len());
        match cases.get_mut(place) {
            Some(Case(repeats)) => repeats.push(incident),
            None => cases.push(Case(vec![incident])),
        }
    }
    Ok(cases)
}

fn go_through(cases: Vec<Case>, data_dir: &DataDir) -> anyhow::Result<()> {
    let keyboard = Keyboard::open()?;
    let (total, mut left) = (cases.len(), cases.len());
    for (number, mut case) in (1..).zip(cases) {
        // An earlier answer may have settled this one too.
        incident::bring_up_to_date(data_dir, &mut case.0)?;
        if case.first().outcome == Outcome::Withheld {
            // A key counts only for what the user could see when they pressed it.
            keyboard.discard_pending()?;
            case.show(number, total)?;
            match ask(&keyboard, case.first())? {
                Decision::Approve(reach) => print_lines(allow::approve(data_dir, case.first(), &reach)?)?,
                Decision::Dismiss => print_lines(["Dismissed. It stays withheld."])?,
                Decision::Skip => continue,
                Decision::Quit => break,
            }
        }
        reviewed::add(data_dir, case.0.iter().map(Incident::id))?;
        left -= 1;
    }
    Ok(print_lines([String::new(), format!("Reviewed {} of {total}.", total - left)])?)
}

fn ask(keyboard: &Keyboard, incident: &Incident) -> std::io::Result<Decision> {
    let mut choices = Vec::new();
    if !grants_of(incident).is_empty() {
        choices.push((b'o', "once, for its session", Decision::Approve(Reach::Session)));
        choices
            .extend(project_of(incident).map(|it| (b'p', "for this project", Decision::Approve(Reach::Project(it)))));
        choices.push((b'a', "always", Decision::Approve(Reach::Everywhere)));
    }
    choices.extend([
        (b'd', "dismiss", Decision::Dismiss),
        (b's', "skip", Decision::Skip),
        (b'q', "quit", Decision::Quit),
    ]);
    let menu: Vec<_> = choices.iter().map(|(key, label, _)| format!("[{}] {label}", char::from(*key))).collect();
    print_lines([menu.join("  ")])?;
    while let Some(pressed) = keyboard.next_key()? {
        if let Some((.., decision)) = choices.iter().find(|(key, ..)| *key == pressed) {
            return Ok(decision.clone());
        }
    }
    Ok(Decision::Quit)
}

impl Case {
    fn first(&self) -> &Incident {
        &self.0[0]
    }

    fn show(&self, number: usize, total: usize) -> std::io::Result<()> {
        let incident = self.first();
        print_lines([String::new(), format!("{number} of {total}{}", self.circumstances())])?;
        let mut out = std::io::stdout();
        writeln!(out, "{}\n", explain::evidence(incident, wants_colour(&out)))?;
        print_lines(allow::section("An approval covers:".to_owned(), grants_of(incident)))
    }

    fn summary(&self) -> [String; 2] {
        let (incident, lead) = (self.first(), self.first().lead());
        [
            format!("{}  {}  {}{}", lead.id, local_time(lead.timestamp_ms), lead.rule, self.circumstances()),
            format!("    {}", incident.headline()),
        ]
    }

    fn circumstances(&self) -> String {
        let project = self.first().project.iter().map(|project| format!(", in {project}"));
        let repeats = (self.0.len() > 1).then(|| format!(", withheld {} times", self.0.len()));
        project.chain(repeats).collect()
    }
}
