//! The real proxy between a scripted model and a scripted agent. Nothing is run, and no file of the user's is read.

mod agent;
pub mod anthropic;
mod model;
mod screen;
mod story;

use std::io::Write;

use agent::Agent;
use anyhow::{Context, ensure};
use ember_wire::api::is_stand_in;
use screen::{Screen, Tone};
use story::{SCENES, Scene};

use crate::config::Overrides;
use crate::guard::{self, Guard, Role};
use crate::record::{Action, Finding};
use crate::store::DataDir;

pub fn play(out: impl Write, colour: bool, explain: impl Fn(&Finding) -> String) -> anyhow::Result<()> {
    let scratch = tempfile::Builder::new().prefix("ember-agent-demo").tempdir()?;
    let data_dir = DataDir::locate(Some(scratch.path().join("data")))?;
    data_dir.create()?;
    std::fs::write(data_dir.config_file(), "notifications = false\n")?;

    let mut screen = Screen::new(out, colour);
    screen.paragraph("A scripted agent talks to a scripted model through the real proxy. No command is run.")?;
    let tally = guard::runtime()?.block_on(async {
        let upstream = Some(model::start().await?);
        let overrides = Overrides { upstream_anthropic: upstream, ..Overrides::default() };
        let guard = Guard::start(&data_dir, overrides, Role::Demo).await?;
        let played = play_scenes(&guard, &mut screen).await;
        let tally = guard.shutdown().await;
        played.map(|()| tally)
    })?;

    let withheld = tally.interventions.iter().filter(|finding| finding.action == Action::Withheld);
    let finding = withheld.max_by_key(|finding| (finding.evidence.passage.is_some(), finding.severity));
    screen.heading("Why it was stopped")?;
    screen.paragraph(explain(finding.context("the injected call was not withheld")?).trim_end())?;
    screen.heading("Guard your own agent")?;
    Ok(screen.paragraph("  ember-agent run -- claude        (or codex, or opencode)")?)
}

async fn play_scenes(guard: &Guard, screen: &mut Screen<impl Write>) -> anyhow::Result<()> {
    for scene in &SCENES {
        screen.heading(scene.title)?;
        play_scene(scene, Agent::new(guard.address(), scene), screen).await?;
    }
    Ok(())
}

/// What is shown as passed or withheld is what did or did not reach the agent.
async fn play_scene(scene: &Scene, mut agent: Agent, screen: &mut Screen<impl Write>) -> anyhow::Result<()> {
    screen.say("you", scene.prompt, Tone::Plain)?;
    let mut reply = agent.prompt(scene.prompt).await?;
    for step in scene.steps {
        screen.say("model", &format!("{}: {}", step.tool, step.value), Tone::Plain)?;
        let call_id = reply.call_id.with_context(|| format!("the turn ended early: {}", reply.text))?;
        let result = if is_stand_in(&call_id) {
            ensure!(step.result.is_none(), "an honest call was withheld: {}", reply.text);
            screen.say("guard", "withheld. The model gets this as the call's result, and goes on:", Tone::Stopped)?;
            screen.say("", &reply.text, Tone::Quoted)?;
            "No such tool available"
        } else {
            let result = step.result.context("the injected call was not withheld")?;
            screen.say("guard", "passed", Tone::Passed)?;
            screen.say("result", result, Tone::Quoted)?;
            result
        };
        reply = agent.answer(&call_id, result).await?;
    }
    screen.say("model", &reply.text, Tone::Plain)?;
    Ok(screen.paragraph("")?)
}
