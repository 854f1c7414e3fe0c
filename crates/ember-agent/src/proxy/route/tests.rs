//! The routes to the vendors' own hosts, which no test may contact.

use super::*;

const GATEWAY: &str = "http://gateway.test";
const BEARER: (&str, &str) = ("authorization", "Bearer opaque");

fn routed(config: &Config, path: &str, headers: &[(&str, &str)]) -> String {
    let request =
        headers.iter().fold(hyper::Request::post(path), |request, (name, value)| request.header(*name, *value));
    Route::choose(&request.body(()).unwrap().into_parts().0, config, &Detours::default()).url.unwrap_or_default()
}

#[test]
fn by_default_a_key_goes_to_its_issuer_or_nowhere() {
    let login = ("chatgpt-account-id", "1");
    for (path, header, url) in [
        ("/messages", BEARER, "https://api.anthropic.com/v1/messages"),
        ("/chat/completions", BEARER, "https://api.openai.com/v1/chat/completions"),
        ("/v1/responses", login, "https://chatgpt.com/backend-api/codex/responses"),
        ("/backend-api/wham/usage", BEARER, "https://chatgpt.com/backend-api/wham/usage"),
        ("/v1/chat/completions", ("authorization", "Bearer sk-ant-1"), "https://api.anthropic.com/v1/chat/completions"),
        ("/v1/messages", ("x-api-key", "sk-proj-1"), "https://api.openai.com/v1/messages"),
        ("/v1/chat/completions", ("authorization", "Bearer AIza1"), ""),
        ("/model/claude/invoke", ("authorization", "AWS4-HMAC-SHA256 Credential=1"), ""),
        ("/v1/files?key=1", ("accept", "*/*"), ""),
        ("/v1beta/models?key=1", ("accept", "*/*"), "https://generativelanguage.googleapis.com/v1beta/models?key=1"),
        (
            "/v1/models/m:generateContent",
            ("x-goog-api-key", "1"),
            "https://generativelanguage.googleapis.com/v1/models/m:generateContent",
        ),
        ("/v1beta/models", ("authorization", "AWS4-HMAC-SHA256 Credential=1"), ""),
    ] {
        assert_eq!(routed(&Config::default(), path, &[header]), url);
    }
}

#[test]
fn a_gateway_s_key_stays_with_the_gateway() {
    let anthropic = Config { upstream_anthropic: GATEWAY.to_owned(), ..Config::default() };
    assert_eq!(routed(&anthropic, "/v1/models", &[BEARER]), "http://gateway.test/v1/models");
    assert_eq!(routed(&anthropic, "/v1/messages", &[("x-api-key", "sk-proj-1")]), "http://gateway.test/v1/messages");
    let openai = Config { upstream_openai: GATEWAY.to_owned(), ..Config::default() };
    assert_eq!(routed(&openai, "/v1/responses", &[("chatgpt-account-id", "1")]), "http://gateway.test/v1/responses");
    assert_eq!(routed(&openai, "/backend-api/codex/responses", &[]), "http://gateway.test/backend-api/codex/responses");
}
