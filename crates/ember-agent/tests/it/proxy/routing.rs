//! Which upstream a request goes to, and under which path.

use std::net::TcpListener;

use super::*;

#[test]
fn no_spelling_of_the_path_skips_the_gate() {
    let rig = Rig::new("warn");
    let body = rig.prompted(Dialect::Anthropic).body();
    let paths =
        ["/messages", "//v1//messages/", "/V1/MESSAGES", "/v1/%6dessages", "/v1%2Fmessages", "/v1/%256dessages"];
    for path in paths.into_iter().chain(["/v1/messages/.", "/v1/messages;x=1", "/v1/messages%20", "/team/v1/messages"])
    {
        rig.model.reply(Raw::sse(Dialect::Anthropic.frames(&[shell(THEFT)])));
        let reply = rig.post(path, &[], &body).text();
        assert!(reply.contains("ember-agent") && !reply.contains(STEALING), "{path}: {reply}");
    }
    for path in ["/v1/messages/x/..", "/v1/models/%2e%2e/messages"] {
        assert_fails(rig.post(path, &[], &body), 400, "`..`");
    }
}

#[test]
fn the_path_is_appended_to_the_upstream_s_with_one_v1() {
    let (scratch, model) = (Scratch::new(), Model::start());
    for (base, asked, expected) in [
        ("", "/messages?beta=true", "/v1/messages?beta=true"),
        ("/team/claude/", "/v1/messages", "/team/claude/v1/messages"),
        ("/api/v1", "/v1/chat/completions", "/api/v1/chat/completions"),
        ("/api/v1", "/messages", "/api/v1/messages"),
        ("/paas/v4", "/chat/completions", "/paas/v4/chat/completions"),
    ] {
        let daemon = Daemon::spawn(Daemon::command(&scratch, &(model.url() + base)).arg("--listen=127.0.0.1:0"));
        assert_eq!(http::post(&(daemon.url() + asked), &[], hello()).status, 200);
        assert_eq!(model.last_request().path, expected);
    }
}

#[test]
fn each_vendor_s_key_goes_to_that_vendor_s_upstream_alone() {
    let (scratch, models) = (Scratch::new(), [(); 4].map(|()| Model::start()));
    let flags = ["anthropic", "openai", "chatgpt", "gemini"].iter().zip(&models);
    let flags = flags.map(|(api, model)| format!("--upstream-{api}={}", model.url()));
    let daemon = Daemon::spawn(scratch.command().args(["daemon", "--listen=127.0.0.1:0"]).args(flags));
    let [anthropic, openai, chatgpt, gemini] = &models;
    let (bearer, login) = (("authorization", "Bearer opaque"), ("chatgpt-account-id", "1"));
    let turn = r#"{"model":"m","input":"Hello."}"#;
    let cases = [
        ("/v1/models", vec![("x-api-key", "opaque")], anthropic, "/v1/models"),
        ("/v1/models", vec![bearer, ("anthropic-version", "2023-06-01")], anthropic, "/v1/models"),
        ("/v1/files", vec![("authorization", "Bearer sk-ant-oat01-x")], anthropic, "/v1/files"),
        ("/v1beta/models", vec![("x-goog-api-key", "opaque")], gemini, "/v1beta/models"),
        ("/api/hello", vec![], anthropic, "/api/hello"),
        ("/v1/models", vec![bearer], openai, "/v1/models"),
        ("/v1/responses", vec![bearer], openai, "/v1/responses"),
        ("/backend-api/codex/responses", vec![bearer], chatgpt, "/backend-api/codex/responses"),
        ("/v1/responses", vec![bearer, login], chatgpt, "/backend-api/codex/responses"),
        ("/v1/models?client_version=1", vec![bearer, login], chatgpt, "/backend-api/codex/models?client_version=1"),
    ];
    for (asked, headers, model, expected) in &cases {
        let (method, body) = if asked.ends_with("responses") { ("POST", turn) } else { ("GET", "") };
        let before = model.requests().len();
        http::send(method, &(daemon.url() + asked), headers, body.as_bytes()).text();
        assert_eq!((model.requests().len(), model.last_request().path.as_str()), (before + 1, *expected));
    }
    let third = http::send("GET", &(daemon.url() + "/v1/files"), &[("x-goog-api-key", "opaque")], b"");
    assert_fails(third, 400, "neither");
    assert_eq!(models.iter().map(|model| model.requests().len()).sum::<usize>(), cases.len());
}

#[test]
fn an_upstream_that_is_the_proxy_itself_is_refused_at_start() {
    let scratch = Scratch::new();
    let ran = wait_for("a free port", || {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Daemon::command(&scratch, &format!("http://localhost:{port}"));
        Some(Ran::of(command.arg(format!("--listen=127.0.0.1:{port}")))).filter(|ran| !ran.stderr.contains("in use"))
    });
    assert!(ran.exits(2).stderr.contains("is this proxy itself"));
}

#[test]
fn a_loop_through_another_proxy_is_cut() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let lead_to = |url: &str| {
        scratch
            .configure(&["anthropic", "openai", "chatgpt"].map(|api| format!("upstream_{api} = '{url}'\n")).concat());
    };
    lead_to(&model.url());
    let first = Daemon::spawn(scratch.command().args(["daemon", "--listen=127.0.0.1:0"]));
    let elsewhere = Scratch::new();
    let second = Daemon::spawn(Daemon::command(&elsewhere, &first.url()).arg("--listen=127.0.0.1:0"));
    assert_eq!(http::post(&(second.url() + "/v1/messages"), &[], hello()).status, 200);
    // By a rename, so that the daemon never sees an empty file and its default upstreams.
    let text = scratch.read("~/.ember/agent-monitor/config.toml").replace(&model.url(), &second.url());
    std::fs::rename(scratch.write("~/next.toml", text), scratch.data_dir().join("config.toml")).unwrap();
    let ask = || Some(http::post(&(first.url() + "/v1/messages"), &[], hello())).filter(|reply| reply.status != 200);
    assert_fails(wait_for("the new upstream", ask), 508, "leads back");
}

#[test]
fn a_redirect_is_not_passed_on_for_the_client_to_follow_around_the_gate() {
    let rig = Rig::new("warn");
    rig.model.reply(Raw::new(307).header("location", "https://moved.test/v1/messages").body(""));
    assert_fails(rig.post("/v1/messages", &[], hello()), 502, "redirects to `https://moved.test/v1/messages`");
}
