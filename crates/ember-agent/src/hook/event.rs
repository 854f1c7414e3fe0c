//! One thing that a client tells its hook, and our answer.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ember_core::Mode;
use ember_wire::transcript::HookInput;
use ember_wire::{Call, Unreadable};

use super::questions::Questions;
use super::{Duty, Launch, Prompts};
use crate::clients::hooks::Reply;
use crate::clients::{self, Hooks};
use crate::monitor::session::{Intake, Refusal, Session, Vantage, Verdict};
use crate::monitor::{Monitor, SessionKey, now_ms};
use crate::record::Observer;
use crate::watcher::{Bookmarks, Homes, feed};

pub struct Event<'a> {
    monitor: &'a Monitor,
    input: HookInput,
    hooks: &'static dyn Hooks,
    questions: Questions,
    mode: Mode,
    /// A person is at the session, and would see a prompt.
    can_ask: bool,
}

impl<'a> Event<'a> {
    pub fn read(monitor: &'a Monitor, json: &str, is_attended: bool) -> Result<Self> {
        let input = HookInput::parse(json).map_err(|reason| anyhow!("cannot read the hook's input: {reason}"))?;
        let (_, hooks) = clients::with_hooks().find(|(_, it)| it.sender() == input.sender).context("unknown client")?;
        let questions = Questions::of(monitor.data_dir(), &input.session_id);
        let can_ask = is_attended && hooks.can_ask(&input);
        Ok(Self { monitor, input, hooks, questions, mode: monitor.config().mode, can_ask })
    }

    pub fn answer(&self, launch: Option<&Launch>) -> Result<Reply> {
        self.hear_answer();
        if let Some(launch) = launch.filter(|launch| launch.duty != Duty::Guard && launch.client == self.input.sender) {
            if let Some(refusal) = self.left_by_proxy(&launch.prompts) {
                return Ok(self.refuse(&refusal));
            }
            if launch.duty == Duty::Ask {
                return Ok(Reply::default());
            }
        }
        self.judge()
    }

    /// A call that was asked about and has run got a yes.
    fn hear_answer(&self) {
        if self.input.event == "SessionEnd" {
            self.questions.close_all();
        }
        if let Some(finding_id) = self.input.ran.as_ref().and_then(|call_id| self.questions.close(call_id)) {
            self.with_session(|session| session.approve(self.vantage(self.mode), &finding_id));
        }
    }

    /// Tells the proxy whether this session can ask, and takes over a call that it delivered on that promise.
    fn left_by_proxy(&self, prompts: &Prompts) -> Option<Refusal> {
        let HookInput { session_id, event, agent_id, .. } = &self.input;
        if event == "SessionEnd" {
            prompts.check_in(session_id, false);
        } else if agent_id.is_none() && self.input.permission_mode.is_some() {
            prompts.check_in(session_id, self.can_ask);
        }
        if self.input.ran.as_ref().and_then(|call_id| prompts.claim(session_id, call_id)).is_some() {
            self.monitor.report("a call ran without the prompt that it was left to; please report this as a bug");
        }
        prompts.claim(session_id, self.call_id()?)
    }

    fn judge(&self) -> Result<Reply> {
        let input = &self.input;
        // Where a proxy runs too, advising and refusing are left to it.
        let is_proxied = self.monitor.seen_by(&input.session_id, Observer::Proxy);
        let intake_mode = match (is_proxied, input.response.is_some()) {
            (true, _) => Mode::Observe,
            (false, true) => self.mode,
            // What cannot be taken back can still be warned of.
            (false, false) => self.mode.min(Mode::Warn),
        };
        if input.is_told_again && intake_mode != Mode::Block {
            return Ok(Reply::default());
        }
        if matches!(input.event.as_str(), "SessionStart" | "UserPromptSubmit" | "PreToolUse") {
            self.read_transcript();
        }
        let (intakes, verdict) = self.with_session(|session| {
            let intakes = session.see(self.vantage(intake_mode), &input.history);
            if input.event == "SessionEnd" {
                session.end(self.vantage(self.mode));
            }
            (intakes, input.call.as_ref().map(|call| self.judge_call(session, call.as_ref(), is_proxied)))
        });
        if input.event == "SessionStart" {
            self.read_set_up()?;
        }
        if let Some(Verdict::Withhold(refusal)) = verdict {
            return Ok(self.refuse(&refusal));
        }
        if let Some(call_id) = self.call_id() {
            // An id can come again, and this call's run must not pass for a yes to an earlier one.
            self.questions.close(call_id);
        }
        let reply = intakes.iter().find_map(|intake| match intake {
            Intake::Pass => None,
            Intake::Advise { advisory } => Some(self.hooks.advise(&input.event, advisory)),
            Intake::Refuse { placeholder, .. } => Some(self.hooks.replace_result(input, placeholder)),
        });
        Ok(reply.unwrap_or_default())
    }

    /// A call that passes as it stands may still lead to others that only a proxy would see.
    fn judge_call(&self, session: &mut Session, call: Result<&Call, &Unreadable>, is_proxied: bool) -> Verdict {
        let verdict = session.judge(self.vantage(self.mode), call);
        let Some(call) = call.ok().filter(|_| verdict.is_released() && !is_proxied) else { return verdict };
        let Some(reason) = self.hooks.blind_spot(call) else { return verdict };
        let unseen = Unreadable { id: call.id.clone(), name: call.name.clone(), reason: reason.to_owned() };
        session.judge(self.vantage(self.mode), Err(&unseen))
    }

    fn refuse(&self, refusal: &Refusal) -> Reply {
        if let (Some(question), Some(call_id)) = (&refusal.question, self.call_id())
            && self.can_ask
            && !self.project_answers_prompts()
        {
            return match self.questions.open(call_id, &refusal.finding_id) {
                Ok(()) => Reply::ask(question),
                Err(error) => Reply::ask(question).with_notice(&format!("a yes will not be remembered: {error:#}")),
            };
        }
        if refusal.ends_turn { self.hooks.deny_and_stop(&refusal.text) } else { Reply::deny(&refusal.text) }
    }

    fn project_answers_prompts(&self) -> bool {
        let Ok(homes) = Homes::locate() else { return true };
        let workspace = self.with_session(|session| session.workspace().map(str::to_owned));
        workspace
            .iter()
            .chain(&self.input.directory)
            .any(|folder| self.hooks.answers_prompts(&homes, Path::new(folder)))
    }

    /// Brings in what no hook is told: attached files, skills, tool descriptions, and what came before the hook did.
    fn read_transcript(&self) {
        let bookmarks = Bookmarks::new(self.monitor.data_dir(), Observer::Hook);
        // A new session has no transcript yet, and some never get one.
        let path = self.input.transcript_path.as_ref().map(Path::new);
        let Some(transcript) = path.and_then(|path| bookmarks.open(path).ok()) else { return };
        let (before, mut transcripts) = (transcript.position, [transcript]);
        feed::history(self.monitor, &self.input.session_id, Observer::Hook, &mut transcripts);
        if transcripts[0].position != before {
            // Without a bookmark the next call reads again from the start.
            let _ = bookmarks.save(&transcripts[0]);
        }
    }

    fn read_set_up(&self) -> Result<()> {
        if let Some(inventory) = self.hooks.inventory(&Homes::locate()?, self.input.directory.as_ref().map(Path::new)) {
            feed::set_up(self.monitor, &self.input.session_id, Observer::Hook, &inventory.items());
        }
        Ok(())
    }

    /// Of the call that is about to run.
    fn call_id(&self) -> Option<&str> {
        Some(self.input.call.as_ref()?.as_ref().map_or_else(|unreadable| &unreadable.id, |call| &call.id))
    }

    fn with_session<R>(&self, work: impl FnOnce(&mut Session) -> R) -> R {
        self.monitor.with_session(SessionKey::new(&self.input.session_id, Observer::Hook), &self.input.history, work)
    }

    fn vantage(&self, mode: Mode) -> Vantage<'_> {
        Vantage { observer: Observer::Hook, mode, agent_id: self.input.agent_id.as_deref(), timestamp_ms: now_ms() }
    }
}
