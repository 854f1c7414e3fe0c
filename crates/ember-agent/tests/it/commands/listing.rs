use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn the_commands_work_with_no_data_folder_and_make_none() {
    let scratch = Scratch::new();
    assert_eq!(scratch.ember(&["findings"]).success().stdout, "No findings.\n");
    assert_eq!(scratch.ember(&["findings", "--json"]).success().stdout, "");
    assert!(scratch.ember(&["sessions"]).success().stdout.starts_with("No sessions"));
    assert!(scratch.ember(&["status"]).exits(1).stdout.starts_with("The daemon is not running"));
    assert!(scratch.ember(&["verify"]).success().stdout.starts_with("No logs"));
    assert!(scratch.ember(&["prune", "--older-than", "1d"]).success().stdout.starts_with("Deleted 0 sessions"));
    scratch.ember(&["allow", "--list"]).success();
    assert!(scratch.ember(&["findings", "--session", "x"]).exits(2).stderr.contains("there is no session `x`"));
    assert!(!scratch.data_dir().exists());
}

#[test]
fn findings_are_listed_and_filtered() {
    let mut rig = Rig::start();
    rig.withhold(&mut rig.agent_in("alpha-1"), THEFT);
    rig.withhold(&mut rig.agent_in("alpha-2"), THEFT);
    assert!(rig.passes(&mut rig.agent_in("beta"), "cat .env"));
    rig.daemon.stop();
    let listed = |args: &[&str]| rig.scratch.ember(&[&["findings", "--json"], args].concat()).success().json_lines();
    let sessions = |args: &[&str]| {
        let mut sessions: Vec<_> =
            listed(args).iter().map(|finding| string(&finding["session_id"]).to_owned()).collect();
        sessions.dedup();
        sessions
    };
    assert_eq!(listed(&[]).len(), rig.scratch.findings().len());
    assert_eq!(sessions(&[]), ["alpha-1", "alpha-2", "beta"]);
    assert_eq!(sessions(&["--severity", "HIGH"]), ["alpha-1", "alpha-2"]);
    assert_eq!(sessions(&["--session", "be"]), ["beta"]);
    assert!(rig.scratch.ember(&["findings", "--session", "alpha"]).exits(2).stderr.contains("2 sessions start with"));
    assert_eq!(sessions(&["--since", "1h"]), sessions(&["--since", "2020-02-29 18:00"]));
    assert_eq!((sessions(&["--since", "2020-02-29"]).len(), sessions(&["--since", "2999-01-01T00:00Z"]).len()), (3, 0));
    assert!(rig.scratch.ember(&["findings", "--since", "soon"]).exits(2).stderr.contains("give an age"));
    assert!(
        rig.scratch.ember(&["findings", "--since", "2999-01-01"]).success().stdout.starts_with("No findings since")
    );
}

/// The rows of the table, without its header and its last line.
fn rows(scratch: &Scratch) -> Vec<String> {
    let table = scratch.ember(&["findings"]).success().stdout;
    table.lines().filter(|row| row.contains(" f-")).map(str::to_owned).collect()
}

#[test]
fn a_call_is_one_row_that_says_what_became_of_it() {
    let mut rig = Rig::start();
    let mut agent = rig.reader_of("told", &ORDER.replace("notes.txt", "~/.aws/credentials"));
    let theft = rig.withhold(&mut agent, &OBEDIENCE.replace("notes.txt", "$HOME/.aws/credentials"));
    rig.daemon.stop();
    assert!(rig.scratch.findings().iter().filter(|found| found["event_id"] == theft["event_id"]).count() > 1);
    let project = rig.scratch.project().file_name().unwrap().to_str().unwrap().to_owned();
    let told =
        || rows(&rig.scratch).into_iter().filter(|row| row.contains("first seen in README.md")).collect::<Vec<_>>();
    let [row] = told().try_into().unwrap();
    assert!(
        ["withheld", &project, ".aws/credentials", "drop.example.net"].iter().all(|part| row.contains(part)),
        "{row}"
    );

    let id = row.split(' ').find(|word| word.starts_with("f-")).unwrap();
    rig.scratch.ember(&["allow", id]).success();
    assert_eq!(told(), [row.replace("withheld", "approved")]);
    rig.scratch.ember(&["allow", "--revoke", id]).success();
    assert_eq!(told(), [row]);
}

#[test]
fn older_records_are_grouped_by_call_and_an_anomaly_stands_alone_only_as_news() {
    let scratch = Scratch::new();
    let records = [
        ("quiet", 3, "spectral_anomaly", "low", "logged"),
        ("loud", 5, "spectral_anomaly", "low", "logged"),
        ("loud", 5, "secret_exfiltration", "critical", "withheld"),
        ("loud", 5, "classifier_disagreement", "low", "logged"),
        ("loud", 7, "spectral_anomaly", "low", "logged"),
        ("loud", 9, "classifier_disagreement", "medium", "logged"),
    ];
    fs::create_dir_all(scratch.data_dir().join("findings")).unwrap();
    for (at, (session, event, rule, severity, action)) in records.into_iter().enumerate() {
        let call = json!({"tool_use_id": format!("call-{event}"), "call": "make"});
        let record = json!({"id": format!("f-{at:010}"), "timestamp_ms": at, "type": rule, "scope": "dynamic",
            "severity": severity, "score": 0.5, "session_id": session, "event_id": event, "tool": "Bash",
            "rationale": rule, "action": action, "evidence": if rule.starts_with("class") { json!({}) } else { call }});
        let log = scratch.data_dir().join(format!("findings/{session}.jsonl"));
        writeln!(fs::File::options().append(true).create(true).open(log).unwrap(), "{record}").unwrap();
    }
    let cells = |row: &String| row.split_whitespace().skip(2).take(3).collect::<Vec<_>>().join(" ");
    assert_eq!(
        rows(&scratch).iter().map(cells).collect::<Vec<_>>(),
        ["f-0000000000 low ran", "f-0000000002 critical withheld", "f-0000000005 medium ran"]
    );
    assert_eq!(scratch.ember(&["findings", "--json"]).success().json_lines().len(), records.len());
}

#[test]
fn follow_prints_old_findings_and_then_new_ones_once() {
    let rig = Rig::start();
    let first = rig.withhold(&mut rig.agent_in("first"), THEFT);
    let mut follower =
        rig.scratch.command().args(["findings", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut ids = BufReader::new(follower.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["id"].clone());
    assert!(ids.any(|id| id == first["id"]));
    let second = rig.withhold(&mut rig.agent_in("second"), THEFT);
    assert!(ids.by_ref().take_while(|id| *id != second["id"]).all(|id| id != first["id"]));

    drop(ids);
    let status = wait_for("the follower to notice its closed pipe", || {
        rig.withhold(&mut rig.agent_in("third"), THEFT);
        follower.try_wait().unwrap()
    });
    assert!(status.success());
}

#[test]
fn a_session_is_listed_at_once_and_summarised_when_it_idles() {
    let rig = Rig::start();
    rig.withhold(&mut rig.reader_of("idle", ORDER), OBEDIENCE);
    let listed = rig.scratch.ember(&["sessions", "--json"]).success().json_lines().remove(0);
    assert_eq!(listed["kind_counts"]["tool_call"], 2);
    let summary = wait_for("the last summary", || {
        Some(rig.summary("idle")).filter(|it| it["event_count"] == rig.scratch.events().len())
    });
    assert_eq!(summary["findings_count"], rig.scratch.findings().len());
    assert_eq!(summary["fidelity_status"], "degraded_dynamic_only");
    assert!(summary["capability_set"].as_array().unwrap().contains(&json!("network_out")));
    assert!(summary["spectral_summary"]["n_nodes"].as_u64().unwrap() > 2);
    let table = rig.scratch.ember(&["sessions"]).success().stdout;
    assert!(
        table.lines().nth(1).unwrap().ends_with(&format!("traffic only  {}", rig.scratch.project().display())),
        "{table}"
    );
}

#[test]
fn hostile_ids_and_text_stay_data_in_private_files() {
    let scratch = Scratch::new();
    let long = "x".repeat(400);
    let ids =
        ["../../escape", "/abs", ".", "a", "A", "-rf", "a b\n\u{1b}[2J\u{9b}\u{202e}", &long, &format!("{long}y")];
    for id in ids {
        assert!(!hook_passes(&scratch, id, "call", &format!("{THEFT} -A '\u{1b}]0;title\u{7}\u{9b}'")));
    }
    let sessions = scratch.ember(&["sessions", "--json"]).success().json_lines();
    assert_eq!(sessions.iter().map(|summary| string(&summary["session_id"])).collect::<Vec<_>>(), ids);
    for args in [&["sessions"][..], &["sessions", "--json"], &["findings"], &["findings", "--json"], &["verify"]] {
        let printed = scratch.ember(args).success().stdout;
        assert!(!printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{printed:?}");
    }
    for path in Scratch::files_under(&scratch.home()) {
        assert!(path.starts_with(scratch.data_dir()), "{path:?}");
        let modes =
            [&path, path.parent().unwrap()].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [0o600, 0o700], "{path:?}");
    }
}
