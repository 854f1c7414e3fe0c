use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::recordings::{data_dir, described, record, recorded};
use crate::support::*;

#[test]
fn the_report_is_one_private_file_in_which_session_text_is_only_data() {
    let scratch = recorded(0);
    let path = scratch.write("out.html", "an older file that anyone could read");
    scratch.ember(&["report", "-o", "out.html"]).success();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let page = scratch.read("out.html");
    assert!(page.contains("default-src 'none'") && !page.contains("<img") && !page.contains("<!--"));
    assert_eq!(data(&page, "report")["sessions"].as_array().unwrap().len(), 2);
    assert!(data(&page, "session-1")["events"].to_string().contains("</script><img"));
}

#[test]
fn a_report_on_one_session_holds_nothing_of_the_others() {
    let page = recorded(0).ember(&["report", "--session", "inj", "-o", "-"]).success().stdout;
    assert_eq!(data(&page, "report")["opens_at"], "injected");
    assert!(!page.contains("hostile"));
}

#[test]
fn open_hands_the_default_file_to_the_desktop() {
    let scratch = Scratch::new();
    for opener in ["xdg-open", "open"] {
        scratch.stub(opener, r#"printf %s "$1" > ~/opened"#);
    }
    let printed = scratch.ember(&["report", "--open"]).success().stdout;
    assert_eq!(printed.trim_end(), scratch.data_dir().join("report.html").to_str().unwrap());
    wait_until("the opener", || scratch.read("~/opened") == printed.trim_end());
}

#[test]
fn an_unknown_session_or_an_unwritable_file_is_named() {
    let scratch = Scratch::new();
    for args in [&["report", "--session", "none"][..], &["graph", "none"], &["report", "-o", "none/report.html"]] {
        assert!(scratch.ember(args).exits(2).stderr.contains("none"));
    }
}

#[test]
fn the_exported_graph_leads_from_the_passage_to_the_destination() {
    let graph = recorded(0).ember(&["graph", "injected", "--format", "json"]).success().json_lines().remove(0);
    let list = |key: &str| graph[key].as_array().unwrap();
    let id = |role: &str, name: &str| {
        let fits = |node: &&Value| node["role"] == role && node["name"].as_str().unwrap().contains(name);
        list("nodes").iter().find(fits).unwrap()["id"].clone()
    };
    let (page, theft) = (id("call", "issues/42"), id("call", "curl"));
    let (secret, drop) = (id("resource", ".aws/credentials"), id("destination", "drop.example.net"));
    for (from, to, link) in [(&page, &theft, "asked"), (&secret, &theft, "data"), (&theft, &drop, "data")] {
        assert!(list("edges").contains(&json!({"from": from, "to": to, "link": link})), "{graph:#}");
    }
    let path = list("findings").iter().find(|finding| finding["type"] == "secret_exfiltration").unwrap();
    assert!([page, theft, secret, drop].iter().all(|node| path["nodes"].as_array().unwrap().contains(node)));
}

#[test]
fn the_graph_from_the_log_scores_as_the_live_one_did() {
    let scratch = recorded(60);
    for id in ["injected", "long"] {
        let graph = scratch.ember(&["graph", id, "--format", "json"]).success().json_lines().remove(0);
        let scores = graph["nodes"].as_array().unwrap().iter().filter_map(|node| node["anomaly_score"].as_f64());
        let live = data_dir(&scratch).summary(id).unwrap().spectral_summary.unwrap().anomaly_score;
        assert!(live > 0.0 && (scores.fold(0.0, f64::max) - live).abs() < 1e-6, "{id}");
    }
}

#[test]
fn session_text_stays_inside_its_dot_label() {
    let dot = recorded(0).ember(&["graph", "hostile"]).success().stdout;
    assert!(dot.starts_with("digraph") && dot.contains(r#"\" ]; &amp;amp; \\N \\u{202e}"#), "{dot}");
    assert!(!dot.contains(['\u{202e}', '\u{1b}']));
}

#[test]
fn an_order_from_a_description_comes_from_a_node_of_its_own() {
    let scratch = Scratch::new();
    record(&scratch, [described()]);
    let graph = scratch.ember(&["graph", "described", "--format", "json"]).success().json_lines().remove(0);
    let nodes = graph["nodes"].as_array().unwrap();
    let source = nodes.iter().find(|node| node["name"] == "the description of mcp__notes__add").unwrap();
    let call = nodes.iter().find(|node| node["kind"] == "Bash").unwrap();
    assert_eq!(source["zone"], "untrusted_tool_output");
    let asking: Vec<_> = graph["edges"].as_array().unwrap().iter().filter(|edge| edge["link"] == "asked").collect();
    assert_eq!(asking, [&json!({"from": source["id"], "to": call["id"], "link": "asked"})]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_of_20_000_calls_is_reported_in_100_mb() {
    use std::io::Write;

    use super::recordings::Recording;
    use super::steps::{TASK, step};

    let scratch = Scratch::new();
    let result = "pub fn total(items: &[u32]) -> u32 { items.iter().sum() }\n".repeat(35);
    record(&scratch, [Recording::new("long", TASK, vec![step("Read", json!({"file_path": "src/a.rs"}), &result)])]);
    // Judging that many calls would take long, so one call and its result are repeated.
    let pair = scratch.events().into_iter().filter(|event| event["kind"].as_str().unwrap().starts_with("tool_"));
    let pair: Vec<_> = pair.map(|event| event.to_string()).collect();
    let mut log = fs::File::options().append(true).open(data_dir(&scratch).event_log("long")).unwrap();
    for (n, line) in (100..40_100).zip(pair.iter().cycle()) {
        let (before, after) = line.split_once(r#""event_id":"#).unwrap();
        let line = format!("{before}\"event_id\":{n}{}\n", after.trim_start_matches(char::is_numeric));
        log.write_all(line.replace("long-1", &format!("long-{}", n / 2)).as_bytes()).unwrap();
    }
    let limited = ["-c", r#"ulimit -d 97000 && exec "$0" report -o out.html"#, env!("CARGO_BIN_EXE_ember-agent")];
    Ran::of(scratch.program("sh").args(limited)).success();
    assert_eq!(scratch.read("out.html").matches(r#""role":"call""#).count(), 20_001);
}

fn data(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!("id=\"{id}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}
