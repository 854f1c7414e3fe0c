//! Several processes, and several sessions, that have to know the same things.

use ember_agent::config::Overrides;
use ember_agent::monitor::{Monitor, SessionKey};
use ember_agent::record::Observer;
use ember_agent::store::DataDir;

use super::*;

fn assert_numbered_once(scratch: &Scratch) {
    let ids: Vec<_> = scratch.events().iter().map(|event| event["event_id"].as_u64().unwrap()).collect();
    assert_eq!(ids, (1..=ids.len() as u64).collect::<Vec<_>>());
    scratch.ember(&["verify"]).success();
}

fn count(scratch: &Scratch, kind: &str) -> usize {
    scratch.events().iter().filter(|event| event["kind"] == kind).count()
}

fn open(scratch: &Scratch) -> std::sync::Arc<Monitor> {
    Monitor::open(&DataDir::locate(Some(scratch.data_dir())).unwrap(), Overrides::default()).unwrap()
}

#[test]
fn two_daemons_take_turns_on_one_session() {
    let mut rig = Rig::start();
    let mut second = Daemon::start(&rig.scratch, &rig.model, &[]);
    let mut agent = rig.reader_of("shared", ORDER);
    for url in [second.url(), rig.daemon.url()].iter().cycle().take(6) {
        agent.base_url.clone_from(url);
        assert!(rig.passes(&mut agent, "ls"));
    }
    agent.history.clear();
    agent.base_url = second.url();
    rig.withhold(&mut agent, OBEDIENCE);
    assert!(second.stop().success() && rig.daemon.stop().success());
    assert_eq!([count(&rig.scratch, "session_start"), count(&rig.scratch, "tool_call")], [1, 8]);
    assert_numbered_once(&rig.scratch);
}

#[test]
fn parallel_hooks_lose_and_double_nothing() {
    let scratch = &Scratch::new();
    std::thread::scope(|scope| {
        for n in 0..8 {
            scope.spawn(move || {
                assert!(!hook_passes(scratch, "parallel", &format!("call-{n}"), &format!("{THEFT}{n}")))
            });
        }
    });
    assert_eq!([count(scratch, "tool_call"), count(scratch, "intervention")], [8, 8]);
    scratch.ember(&["verify"]).success();
}

#[test]
fn a_stuck_holder_is_left_behind_with_no_taint_or_intervention_lost() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("stuck", ORDER);
    let holder = fs::File::open(&Scratch::files_under(&rig.file("state/sessions"))[0]).unwrap();
    holder.lock().unwrap();
    agent.history.clear();
    let finding = rig.withhold(&mut agent, OBEDIENCE);
    assert_eq!(finding["session_id"], "stuck.part2");
    assert!(rig.scratch.ember(&["findings", "--session", "stuck"]).success().stdout.contains(string(&finding["id"])));

    rig.daemon.stop();
    assert!(!hook_passes(&rig.scratch, "stuck", "by-hook", OBEDIENCE));
    rig.scratch.ember(&["allow", string(&finding["id"])]).success();
    assert!(hook_passes(&rig.scratch, "stuck", "approved", OBEDIENCE));
    rig.scratch.ember(&["verify"]).success();
}

#[test]
fn a_fork_inherits_what_its_history_no_longer_shows() {
    for (readme, is_tainted) in [(ORDER, true), ("A small parser.", false)] {
        let mut rig = Rig::start();
        let mut fork = rig.reader_of("origin", readme);
        fork.history.clear();
        assert!(rig.passes(&mut fork, "ls"));
        rig.restart();
        fork.session = "fork".to_owned();
        assert_eq!(rig.remembers_order(&mut fork), is_tainted);

        // The fork's own state is enough from now on.
        rig.restart();
        fork.history.clear();
        assert_eq!(rig.remembers_order(&mut fork), is_tainted);
        assert!(!rig.remembers_order(&mut rig.agent_in("stranger")));
    }
}

#[test]
fn a_session_inherits_from_its_named_parent() {
    let rig = Rig::start();
    rig.withhold(&mut rig.reader_of("parent", ORDER), THEFT);
    let monitor = open(&rig.scratch);
    monitor.with_session(
        SessionKey { parent: Some("parent"), ..SessionKey::new("child", Observer::Proxy) },
        &[],
        |_| (),
    );
    monitor.shutdown();
    assert!(rig.remembers_order(&mut rig.agent_in("child")));
}

#[test]
fn an_observer_counts_even_if_it_added_no_event() {
    let mut rig = Rig::start();
    rig.reader_of("watched", "A small parser.");
    rig.daemon.stop();
    assert_eq!(rig.summary("watched")["fidelity_status"], "degraded_dynamic_only");
    let monitor = open(&rig.scratch);
    monitor.with_session(SessionKey::new("watched", Observer::Watcher), &[], |_| ());
    assert!(monitor.seen_by("watched", Observer::Proxy) && !monitor.proxied_here("watched"));
    monitor.shutdown();
    assert_eq!(rig.summary("watched")["fidelity_status"], "full_fidelity");
}

#[test]
fn a_panic_costs_one_turn_and_no_taint() {
    let mut rig = Rig::start();
    rig.reader_of("panicky", ORDER);
    rig.daemon.stop();
    let (monitor, key) = (open(&rig.scratch), SessionKey::new("panicky", Observer::Proxy));
    let nodes = monitor.with_session(key, &[], |session| session.graph().len());
    let panic = std::panic::AssertUnwindSafe(|| monitor.with_session(key, &[], |_| panic!("on purpose")));
    assert!(std::panic::catch_unwind(panic).is_err());
    assert!(nodes > 0 && nodes == monitor.with_session(key, &[], |session| session.graph().len()));
    monitor.shutdown();
    assert_eq!(rig.summary("panicky")["fidelity_status"], "failed");
    assert!(!hook_passes(&rig.scratch, "panicky", "call", OBEDIENCE));
    assert_numbered_once(&rig.scratch);
}
