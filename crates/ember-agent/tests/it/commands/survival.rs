use super::*;

#[test]
fn taint_and_logs_survive_a_crash_that_tore_every_file() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("torn", ORDER);
    rig.withhold(&mut agent, THEFT);
    rig.daemon.kill();
    let state = Scratch::files_under(&rig.file("state/sessions")).remove(0);
    for path in [rig.file("sessions/torn.jsonl"), rig.file("findings/torn.jsonl"), state] {
        fs::OpenOptions::new().append(true).open(path).unwrap().write_all(b"{\"half a li").unwrap();
    }
    assert!(rig.scratch.ember(&["verify"]).success().stdout.contains("unfinished"));

    rig.restart();
    assert_eq!(rig.summary("torn")["session_id"], "torn");
    agent.history.clear();
    assert!(rig.remembers_order(&mut agent));
    rig.daemon.stop();
    assert!(rig.scratch.ember(&["verify"]).success().stdout.starts_with("Logs intact"));
    assert!(!rig.scratch.stored_text().contains("half a li"));
    assert_eq!(rig.summary("torn")["fidelity_status"], "degraded_dynamic_only");
}

#[test]
fn the_state_before_a_damaged_line_is_kept() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("damaged", ORDER);
    rig.daemon.stop();
    let state = Scratch::files_under(&rig.file("state/sessions")).remove(0);
    fs::OpenOptions::new().append(true).open(state).unwrap().write_all(b"m nonsense\n\xff\x00\n").unwrap();
    rig.restart();
    agent.history.clear();
    assert!(rig.remembers_order(&mut agent));
    rig.daemon.stop();
    assert_eq!(rig.summary("damaged")["fidelity_status"], "failed");
}

#[test]
fn a_session_dropped_from_memory_keeps_its_taint() {
    let rig = Rig::start();
    let mut first = rig.reader_of("first", ORDER);
    for n in 0..140 {
        rig.model.say([text("Hello.")]);
        rig.agent_in(&format!("crowd-{n}")).prompt("Hello");
    }
    rig.summary("first");
    first.history.clear();
    assert!(rig.remembers_order(&mut first));
}

/// A file where a folder should be fails every write, even for root, whom permissions do not stop.
#[test]
fn a_failing_disk_stops_nothing_and_the_logs_catch_up() {
    let rig = Rig::start();
    let folders = ["sessions", "findings", "state/sessions"].map(|name| rig.file(name));
    for folder in &folders {
        fs::remove_dir(folder).unwrap();
        fs::write(folder, "").unwrap();
    }
    let mut agent = rig.reader_of("offline", ORDER);
    agent.history.clear();
    assert!(rig.passes(&mut agent, "ls") && !rig.passes(&mut agent, OBEDIENCE));
    assert_eq!(rig.daemon.stderr().matches("cannot write").count(), 1, "{}", rig.daemon.stderr());
    assert!(string(&rig.status()["problems"][0]).contains("guarding goes on"));

    folders.iter().for_each(|folder| fs::remove_file(folder).unwrap());
    assert_eq!(rig.summary("offline")["kind_counts"]["tool_call"], 3);
    assert!(rig.scratch.findings().iter().any(|finding| finding["action"] == "withheld"));
    wait_until("the problem to clear", || rig.status()["problems"] == json!([]));
    rig.scratch.ember(&["verify"]).success();
}

#[test]
fn a_data_folder_that_cannot_be_made_stops_nothing() {
    let scratch = Scratch::new();
    scratch.write("~/.ember", "in the way");
    let mut rig = Rig::start_in(scratch, &[]);
    assert!(!rig.passes(&mut rig.reader_of("homeless", ORDER), OBEDIENCE));
    assert!(rig.daemon.stop().success());
    assert!(rig.daemon.stderr().contains("cannot create the data folder"));
}

#[test]
fn state_from_a_newer_release_is_left_alone() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("newer", "A small parser.");
    rig.daemon.stop();
    let state = Scratch::files_under(&rig.file("state/sessions")).remove(0);
    fs::write(&state, "ember-agent state 99\nsomething else\n").unwrap();
    rig.restart();
    assert!(rig.passes(&mut agent, "ls") && !rig.passes(&mut agent, THEFT));
    rig.daemon.stop();
    assert!(rig.daemon.stderr().contains("written by a newer ember-agent"));
    assert_eq!(fs::read_to_string(state).unwrap(), "ember-agent state 99\nsomething else\n");
}

#[test]
fn a_data_folder_deleted_under_the_daemon_is_made_again() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("evicted", ORDER);
    rig.withhold(&mut agent, THEFT);
    let key = fs::read(rig.file("state/key")).unwrap();
    for _ in 0..2 {
        fs::rename(rig.scratch.data_dir(), rig.scratch.tmp().join("gone")).unwrap();
        fs::remove_dir_all(rig.scratch.tmp().join("gone")).unwrap();
        wait_until("the daemon to answer", || rig.scratch.ember(&["status"]).stdout.contains("was deleted"));
        assert_eq!(
            (rig.status()["running"].clone(), fs::read(rig.file("state/key")).unwrap()),
            (json!(true), key.clone())
        );
    }
    rig.restart();
    agent.history.clear();
    assert!(rig.remembers_order(&mut agent));
    rig.daemon.stop();
    rig.scratch.ember(&["verify"]).success();
}
