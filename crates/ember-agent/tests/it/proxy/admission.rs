//! Requests that the proxy answers itself.

use std::net::{Ipv6Addr, TcpListener};

use super::*;

#[test]
fn both_loopbacks_answer_to_localhost() {
    let rig = Rig::new("warn");
    let port = rig.daemon.address().port();
    let has_ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
    for address in ["127.0.0.1"].into_iter().chain(has_ipv6.then_some("[::1]")) {
        for host in ["localhost", "LocalHost", address] {
            let url = format!("http://{address}:{port}/v1/messages");
            assert_eq!(http::post(&url, &[("host", &format!("{host}:{port}"))], hello()).status, 200);
        }
    }
}

#[test]
fn a_foreign_host_is_refused() {
    let rig = Rig::new("observe");
    for host in ["rebound.test", "localhost.rebound.test:9452", "127.0.0.1.rebound.test", "192.0.2.1", ""] {
        assert_fails(rig.post("/v1/messages", &[("host", host)], hello()), 403, "is not this proxy");
    }
    assert!(rig.model.requests().is_empty());
}

#[test]
fn a_browser_is_refused() {
    let rig = Rig::new("observe");
    for header in [("origin", "https://page.test"), ("origin", "null"), ("sec-fetch-site", "cross-site")] {
        assert_fails(rig.post("/v1/messages", &[header], hello()), 403, "browser");
        assert_fails(rig.send("OPTIONS", "/v1/messages", &[header]), 403, "browser");
    }
    assert!(rig.model.requests().is_empty());
    // Node's `fetch` sends this one.
    assert_eq!(rig.post("/v1/messages", &[("sec-fetch-mode", "cors")], hello()).status, 200);
}

#[test]
fn a_request_cannot_name_its_upstream() {
    let (rig, other) = (Rig::new("observe"), Model::start());
    let (ours, theirs) = (rig.daemon.address().to_string(), other.url().replace("http://", ""));
    let ask = |line: &str| http::send_bytes(&ours, format!("{line} HTTP/1.1\r\nhost: {ours}\r\n\r\n").as_bytes());
    assert_fails(ask(&format!("CONNECT {theirs}")), 400, "not a forward proxy");
    assert_fails(ask("GET http://model.test/v1/models"), 400, "not a forward proxy");
    assert_fails(ask("OPTIONS *"), 400, "not a valid path");
    assert_fails(ask("GET /via/0/v1/models"), 404, "another launch");
    assert!(rig.model.requests().is_empty());
    ask(&format!("GET http://{theirs}/v1/models"));
    ask(&format!("GET //{theirs}/v1/models"));
    rig.send("GET", "/v1/models", &[("host", &theirs), ("x-forwarded-host", &theirs)]);
    assert_eq!((rig.model.requests().len(), other.requests().len()), (3, 0));
}

#[test]
fn a_websocket_gets_426_so_that_codex_falls_back_at_once() {
    let rig = Rig::new("observe");
    let upgrade = [("connection", "Upgrade"), ("upgrade", "websocket"), ("sec-websocket-version", "13")];
    for path in ["/v1/responses", "/backend-api/codex/responses"] {
        assert_fails(rig.send("GET", path, &upgrade), 426, "websocket");
    }
    assert!(rig.model.requests().is_empty());
}

#[test]
fn a_malformed_request_gets_an_error_in_its_own_api_s_shape() {
    let rig = Rig::new("warn");
    for (dialect, body) in
        Dialect::ALL.into_iter().flat_map(|dialect| ["", "{\"messages\":[", "[]"].map(|it| (dialect, it)))
    {
        let error = assert_fails(rig.post(dialect.path(), &[], body), 400, "malformed");
        let (key, kind) =
            if dialect == Dialect::Gemini { ("status", "INVALID_ARGUMENT") } else { ("type", "invalid_request_error") };
        assert_eq!(error["error"][key], kind);
        assert_eq!(error["type"] == "error", dialect == Dialect::Anthropic, "{error}");
    }
    assert!(rig.model.requests().is_empty());
}

#[test]
fn observe_forwards_what_it_cannot_read_and_says_so() {
    let rig = Rig::new("observe");
    rig.post("/v1/messages", &[], "not json").text();
    assert_eq!(rig.model.last_request().text(), "not json");
    rig.wait_for_notice("passed unread");
}

const UNGUARDABLE: [(&str, &str, &str); 9] = [
    ("POST", "/v1beta/models/gemini:streamGenerateContent", "Gemini"),
    ("POST", "/model/anthropic.claude/invoke-with-response-stream", "Bedrock"),
    ("POST", "/v1/projects/p/locations/l/publishers/anthropic/models/claude:streamRawPredict", "Vertex"),
    ("POST", "/v1/complete", "legacy completions"),
    ("POST", "/v1/completions", "legacy completions"),
    ("POST", "/v1/messages/batches", "batch"),
    ("POST", "/v1/threads/thread_1/runs", "Assistants"),
    ("POST", "/api/chat", "Ollama"),
    ("GET", "/v1/responses/resp_1?stream=true", "stored responses"),
];

#[test]
fn inference_that_cannot_be_guarded_is_refused() {
    for rig in ["warn", "block"].map(Rig::new) {
        for (method, path, api) in UNGUARDABLE {
            assert_fails(rig.send(method, path, &[]), 400, api);
        }
        assert!(rig.model.requests().is_empty());
    }
}

#[test]
fn observe_relays_inference_that_cannot_be_guarded_and_says_so() {
    let rig = Rig::new("observe");
    for (method, path, api) in UNGUARDABLE {
        rig.send(method, path, &[]).text();
        assert_eq!(rig.model.last_request().path, path);
        rig.wait_for_notice(api);
    }
}

#[test]
fn a_stream_from_an_unknown_endpoint_is_reported() {
    let rig = Rig::new("warn");
    rig.model.reply(Raw::sse(["data: {}\n\n"]));
    assert_eq!(rig.post("/v9/imagine", &[], "{}").text(), "data: {}\n\n");
    rig.wait_for_notice("not a known model API");
}

#[test]
fn the_probe_is_answered_without_the_upstream() {
    let rig = Rig::new("warn");
    assert_eq!(rig.send("GET", "/.ember-agent", &[]).text(), "ember-agent");
    assert!(rig.model.requests().is_empty());
}

#[test]
fn a_name_in_allowed_hosts_is_served_and_no_other() {
    let rig = Rig::configured("allowed_hosts = ['ember']");
    for host in ["ember:9460", "EMBER", "ember.:1"] {
        assert_eq!(rig.post("/v1/messages", &[("host", host)], hello()).status, 200, "{host}");
    }
    for host in ["ember.example.net", "not-ember:9460"] {
        assert_fails(rig.post("/v1/messages", &[("host", host)], hello()), 403, "`allowed_hosts`");
    }
    assert_fails(rig.post("/v1/messages", &[("host", "ember"), ("origin", "http://ember")], hello()), 403, "browser");
}
