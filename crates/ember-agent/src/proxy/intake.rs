//! Shows a request's new items to its session, and turns the answers into what goes upstream.

use std::iter;
use std::ops::Range;

use bytes::Bytes;
use ember_core::Mode;
use ember_wire::Item;
use ember_wire::api::{Anchor, Kind, Outgoing, Request};

use super::judge::SessionJudge;
use super::{chains, sealed};
use crate::monitor::now_ms;
use crate::monitor::session::{Amendment, Intake, Session, Vantage};

/// The anchor of an amendment which marks that the upstream takes no more advisories. Its text is the anchor of the one
/// that was rejected, or empty if all were.
const NO_ADVISORIES: &str = "no-advisories";
/// How many findings one refusal or advisory names. The rest are in the log.
const MAX_NAMED: usize = 3;

pub enum Decision {
    Forward(Outgoing),
    /// The body of a synthetic 200.
    Refuse {
        reply: Bytes,
        streams: bool,
    },
}

/// Also gives the items that are left for [`catch_up`], as they cannot change the request.
/// `None` if the session cannot even be asked for its amendments.
pub fn decide(judge: &mut SessionJudge, mut request: Request<'_>) -> Option<(Decision, Vec<Item>)> {
    if request.stand_ins().next().is_some() {
        // A fork inherits the sealed calls by the history that it shows.
        let history: Vec<Item> = request.items.iter().map(|(item, _)| item.clone()).collect();
        let withheld = judge.consult(&history, |session, _| sealed::open(request.stand_ins(), session.amendments()))?;
        request.restore(withheld);
    }
    if request.stored.is_some() {
        request.owed = judge.consult(&[], |session, _| chains::owed(session, request.stored.as_ref()).to_owned())?;
    }
    let (items, anchors): (Vec<Item>, Vec<Anchor>) = std::mem::take(&mut request.items).into_iter().unzip();
    let dialect = judge.caller.dialect;
    let consider = |session: &mut Session, vantage: Vantage<'_>, items: &[Item], anchors: &[Anchor]| {
        match take_in(session, vantage, &request, items, anchors) {
            // The agent would keep a refused compaction as its summary, and lose the history.
            // Nor could it continue from a reply that the API has not stored.
            Some(refusal) if request.kind == Kind::Turn && request.stored.is_none() => {
                let id = format!("ember{}{}", now_ms(), session.amendments().len());
                let reply = dialect.reply(&id, &request.model, &refusal, request.streams);
                Decision::Refuse { reply, streams: request.streams }
            }
            _ => Decision::Forward(amended(session, &request)),
        }
    };
    let unchanged = |session: &mut Session, vantage: Vantage<'_>| {
        let cannot_act = vantage.mode == Mode::Observe || request.kind == Kind::Side;
        (cannot_act || session.would_pass(&items)).then(|| amended(session, &request))
    };
    if let Some(outgoing) = judge.consult(&items, unchanged).flatten() {
        return Some((Decision::Forward(outgoing), items));
    }
    let decisions =
        show(judge, &items, |session, vantage, part| consider(session, vantage, &items[part.clone()], &anchors[part]));
    let (refusals, forwards): (Vec<_>, _) = decisions.into_iter().partition(|it| matches!(it, Decision::Refuse { .. }));
    Some((refusals.into_iter().chain(forwards.into_iter().rev()).next()?, Vec::new()))
}

/// Takes in items that have gone on to the model.
pub fn catch_up(judge: &mut SessionJudge, items: &[Item]) {
    if !items.is_empty() {
        show(judge, items, |session, vantage, part| {
            session.see(Vantage { mode: Mode::Observe, ..vantage }, &items[part])
        });
    }
}

/// Runs `work` on all the items. After a panic it runs on each alone and then on none, so that only the item which
/// caused the panic stays unseen.
fn show<T>(
    judge: &mut SessionJudge,
    items: &[Item],
    work: impl Fn(&mut Session, Vantage<'_>, Range<usize>) -> T,
) -> Vec<T> {
    let attempt =
        |part: Range<usize>| judge.consult(&items[part.clone()], |session, vantage| work(session, vantage, part));
    if let Some(outcome) = attempt(0..items.len()) {
        return vec![outcome];
    }
    let outcomes = (0..items.len()).map(|at| at..at + 1).chain(iter::once(0..0)).filter_map(attempt).collect();
    judge.is_blind = true;
    outcomes
}

pub fn give_up_advisories(judge: &SessionJudge, rejected: Anchor) {
    let mark = Amendment { anchor: NO_ADVISORIES.to_owned(), text: rejected.to_string() };
    judge.consult(&[], |session, _| session.amend(mark));
    judge.monitor.report(
        "the upstream rejected a request with an advisory and took it without, so that session gets no more \
         advisories; its calls are still judged",
    );
}

/// Stores the amendments that the items call for, and returns the refusal if there is one.
fn take_in(
    session: &mut Session,
    vantage: Vantage<'_>,
    request: &Request<'_>,
    items: &[Item],
    anchors: &[Anchor],
) -> Option<String> {
    // A side request gets here only if the first look at it panicked.
    let mode = if request.kind == Kind::Side { Mode::Observe } else { vantage.mode };
    let (mut advisories, mut refusals) = (Vec::new(), Vec::new());
    for (intake, anchor) in session.see(Vantage { mode, ..vantage }, items).into_iter().zip(anchors) {
        match intake {
            Intake::Pass => {}
            Intake::Advise { advisory } => advisories.push(advisory),
            Intake::Refuse { refusal, placeholder } => {
                session.amend(Amendment { anchor: anchor.to_string(), text: placeholder });
                refusals.push(refusal);
            }
        }
    }
    let takes_advisories = || session.amendments().iter().all(|amendment| amendment.anchor != NO_ADVISORIES);
    if let Some(text) = joined(advisories).filter(|_| takes_advisories()) {
        session.amend(Amendment { anchor: request.advisory_anchor().to_string(), text });
    }
    joined(refusals)
}

fn joined(mut texts: Vec<String>) -> Option<String> {
    texts.dedup();
    texts.truncate(MAX_NAMED);
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

/// Applies in every mode: the API must see the same history after a change of mode as before it.
fn amended(session: &Session, request: &Request<'_>) -> Outgoing {
    let stored = session.amendments().iter().map(|amendment| (amendment.anchor.as_str(), amendment.text.as_str()));
    let rejected: Vec<&str> =
        stored.clone().filter(|(anchor, _)| *anchor == NO_ADVISORIES).map(|(_, text)| text).collect();
    let is_rejected =
        |anchor: &str| rejected.contains(&anchor) || rejected.contains(&"") && request.is_advisory(anchor);
    request.amend(stored.filter(|(anchor, _)| !is_rejected(anchor)))
}
