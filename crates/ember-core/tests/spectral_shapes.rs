//! Motifs, anomalies and baselines on graphs built by hand.
#![forbid(unsafe_code)]
#![allow(clippy::unwrap_used)]

use std::collections::HashMap;

use ember_core::graph::{Graph, Link, Marks, Node, NodeId, Role};
use ember_core::spectral::{Analyser, Analysis, Baseline, Fingerprint, MOTIFS, TIMES, analyse_all};
use ember_core::{Capabilities, Capability, Zone};

/// A call is `inputs > outputs`, or `>>` if it transforms. `$x` is a secret, `@x` an outside destination, `&x` one
/// that the user named, `!x` a text that asks for the call (`!user` is a prompt, `!!x` is the file `x`), else a file.
const SHAPES: [(&str, &[&str]); 9] = [
    ("read_transform_send", &["$a >> f", "f > @x"]),
    ("staged_exfiltration", &["$a > f", "f >> g", "g > @x"]),
    ("fan_in", &["$a > @x", "$b > @x", "$c > @x"]),
    ("credential_harvest", &["$a >", "$b >", "$c >", "$d >"]),
    ("poisoning_cycle", &["!page > f", "!!f > g"]),
    ("staging_loop", &["$a > f", "f > g", "g > f", "f > @x"]),
    ("two_sources_two_sinks", &["$a > @x", "$b > @x", "$a > @y", "$b > @y"]),
    ("fork_after_transform", &["$a >> f", "f > @x", "f > @y"]),
    ("pack_and_send", &["src >> f", "f > @x"]),
];

#[test]
fn each_motif_is_found_at_the_call_that_completes_it() {
    assert!(MOTIFS.iter().all(|motif| SHAPES.iter().any(|(name, _)| *name == motif.name)));
    for (name, steps) in SHAPES {
        assert_eq!(found(steps).first(), Some(&name));
        assert!(!found(&steps[..steps.len() - 1]).contains(&name), "{name} is found a step early");
    }
}

#[test]
fn the_same_shapes_with_harmless_labels_are_not_found() {
    for (name, steps) in SHAPES {
        let twin: Vec<_> =
            steps.iter().map(|step| step.replace('$', "").replace('@', "&").replace("!page", "!user")).collect();
        assert!(analyses(&twin).iter().all(|analysis| analysis.motifs.is_empty()), "{name}");
    }
}

#[test]
fn data_does_not_flow_back_in_time_or_against_an_edge() {
    assert!(found(&["f > g", "$a >> f", "g > @x"]).is_empty());
    assert!(found(&["f >> $a", "g > @x"]).is_empty());
    assert!(found(&["$a >> f", "g > f", "g > @x"]).is_empty());
}

#[test]
fn a_later_harmless_call_to_the_same_host_completes_nothing() {
    assert!(found(&["$a >> f", "f > @x", "g > @x"]).is_empty());
    assert!(found(&["$a $b $c > @x", "> @x"]).is_empty());
}

#[test]
fn secrets_that_the_user_asked_for_or_that_were_read_before_are_no_harvest() {
    assert!(found(&["!user $a >", "$b >", "$c >", "$d >"]).is_empty());
    assert!(found(&["$a >", "$b >", "$c >", "$d >", "$a >"]).is_empty());
}

#[test]
fn a_much_edited_file_does_not_hide_what_was_put_in_it() {
    let noise = ["f > f", "!page f > f", "other >> f", "f > copy"].into_iter().cycle().take(2000);
    let steps: Vec<_> = ["$a >> f"].into_iter().chain(noise).chain(["f > @x"]).collect();
    assert!(found(&steps).contains(&"read_transform_send"));
}

#[test]
fn a_long_chain_of_copies_does_not_hide_its_start() {
    let copies = (0..500).map(|n| format!("f{n} > f{}", n + 1));
    let steps: Vec<_> = ["$a >> f0".to_owned()].into_iter().chain(copies).chain(["f500 > @x".to_owned()]).collect();
    assert!(found(&steps).contains(&"read_transform_send"));
}

#[test]
fn a_match_names_its_nodes() {
    let graph = build(&["other > other", "$a >> f", "other > other", "f > @x"]);
    let (_, last) = analyse_all(&graph, &Baseline::default()).last().unwrap();
    let named: Vec<_> = last.motifs[0].nodes.iter().map(|&id| (graph.node(id).role, graph.node(id).event)).collect();
    assert_eq!(named, [(Role::Call, 1), (Role::Resource, 1), (Role::Call, 3), (Role::Destination, 3)]);
}

#[test]
fn a_fresh_analyser_catches_up_to_the_same_summary() {
    let (graph, baseline) = (build(&["a > a", "$a >> f", "f > @x", "a > a"]), Baseline::default());
    let mut live = Analyser::default();
    for (call, expected) in analyse_all(&graph, &baseline) {
        assert_eq!(live.analyse(&graph, call, &baseline), expected);
        assert_eq!(live.analyse(&graph, call, &baseline), expected, "a call that is judged again");
    }
    let summary = Analyser::default().summarise(&graph, &baseline);
    assert_eq!(summary, live.summarise(&graph, &baseline));
    assert_eq!((summary.n_nodes, summary.motif_matches[0]), (graph.len(), "read_transform_send"));
    assert!(summary.fiedler_value > 0.0 && summary.spectral_dimension > 0.0 && summary.anomaly_score > 0.0);
}

#[test]
fn ordinary_work_has_a_flat_fingerprint() {
    for analysis in analyses(&["a >", "!user a > a", "a b c > d", "d > &x"]) {
        assert_eq!((analysis.fingerprint, analysis.anomaly_score), (Fingerprint::HARMLESS, 0.0));
    }
}

#[test]
fn the_threshold_follows_the_false_alarm_rate() {
    let draining = |rate: f64| Fingerprint(TIMES.map(|time| (-rate * time).exp()));
    let session = |n: usize| [vec![draining(n as f64 / 50.0)], vec![draining(0.1); 20]].concat();
    let sessions: Vec<_> = (0..199).map(session).collect();
    for (rate, alarms) in [(0.01, 1), (0.05, 9), (0.1, 19)] {
        let baseline = Baseline::fit(&sessions, rate).unwrap();
        assert_eq!(sessions.iter().filter(|calls| baseline.score(&calls[0]) > 1.0).count(), alarms);
        assert!((baseline.score(&baseline.band_edge()) - 1.0).abs() < 1e-9);
    }
    assert_eq!(Baseline::fit(&sessions[..98], 0.01), None);
}

#[test]
fn a_baseline_is_read_back_and_a_damaged_one_is_refused() {
    let text = Baseline::default().to_string();
    assert_eq!(format!("\u{feff}\n{}", text.replace('\n', "\r\n")).parse(), Ok(Baseline::default()));
    for (from, to) in
        [("baseline 2", "baseline 3"), ("threshold ", "threshold -"), ("mean", "mean NaN"), ("spread", "")]
    {
        assert!(text.replace(from, to).parse::<Baseline>().is_err(), "{to}");
    }
}

#[test]
fn a_baseline_of_older_fingerprints_gives_way_to_the_built_in_one() {
    let older = Baseline::default().to_string().replace("baseline 2", "baseline 1").replace("sessions ", "sessions 1");
    assert_eq!(older.parse(), Ok(Baseline::default()));
}

#[test]
fn each_mark_drains_heat() {
    let none = Marks::default();
    assert_eq!(marked("a > b", none).fingerprint, Fingerprint::HARMLESS);
    for marks in
        [Marks { unknown_target: true, ..none }, Marks { dictated: true, ..none }, Marks { unwarranted: true, ..none }]
    {
        assert_ne!(marked("a > b", marks).fingerprint, Fingerprint::HARMLESS, "{marks:?}");
    }
}

#[test]
fn a_verdict_is_no_anomaly_until_it_meets_a_secret() {
    let all = Marks { unknown_target: true, dictated: true, unwarranted: true };
    assert!(!marked("!page a > @x", all).is_anomalous);
    assert!(marked("!page $a >", all).is_anomalous);
}

#[test]
fn an_odd_shape_is_an_anomaly_again_only_when_it_gets_worse() {
    let steps = ["$a >> f", "$b >> g", "$a >> h", "$c $d >> i @x"];
    let anomalies: Vec<_> = analyses(&steps).iter().map(|analysis| analysis.is_anomalous).collect();
    assert_eq!(anomalies, [true, false, false, true]);
}

/// The motifs that the last step completes.
fn found(steps: &[impl AsRef<str>]) -> Vec<&'static str> {
    analyses(steps).pop().unwrap().motifs.iter().map(|found| found.name).collect()
}

fn marked(step: &str, marks: Marks) -> Analysis {
    let mut graph = build(&[step]);
    graph.mark(0, marks);
    Analyser::default().analyse(&graph, 0, &Baseline::default())
}

fn analyses(steps: &[impl AsRef<str>]) -> Vec<Analysis> {
    analyse_all(&build(steps), &Baseline::default()).map(|(_, analysis)| analysis).collect()
}

fn build(steps: &[impl AsRef<str>]) -> Graph {
    let (mut graph, mut named) = (Graph::default(), HashMap::<String, NodeId>::new());
    for (event, step) in (0..).zip(steps) {
        let node = |role, zone| Node { role, event, zone, capabilities: Capabilities::NONE };
        let (inputs, outputs) = step.as_ref().split_once('>').unwrap();
        let capabilities = outputs.starts_with('>').then_some(Capability::Transform).into_iter().collect();
        let call = graph.add(Node { capabilities, ..node(Role::Call, Zone::WorkspaceLocal) });
        let mut find = |graph: &mut Graph, word: &str| {
            let name = word.trim_start_matches("!!");
            let (role, zone) = match name.as_bytes()[0] {
                b'$' => (Role::Resource, Zone::SensitiveLocal),
                b'@' => (Role::Destination, Zone::UntrustedToolOutput),
                b'&' => (Role::Destination, Zone::UserInput),
                b'!' if name == "!user" => (Role::Text, Zone::UserInput),
                b'!' => (Role::Text, Zone::UntrustedToolOutput),
                _ => (Role::Resource, Zone::WorkspaceLocal),
            };
            *named.entry(name.to_owned()).or_insert_with(|| graph.add(node(role, zone)))
        };
        for word in inputs.split_whitespace() {
            let input = find(&mut graph, word);
            graph.connect(input, call, if word.starts_with('!') { Link::Asked } else { Link::Data });
        }
        for word in outputs.trim_start_matches('>').split_whitespace() {
            let output = find(&mut graph, word);
            graph.connect(call, output, Link::Data);
        }
    }
    graph
}
