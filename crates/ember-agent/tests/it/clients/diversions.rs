//! Projects that name a model API of their own, which must not lead around `run`.

use serde_json::json;

use super::story::*;
use crate::support::*;

/// Without `run` the project's address wins, and with it nothing goes there.
#[track_caller]
fn assert_stays_on_route(client: &Client, elsewhere: &Model) {
    Ran::in_own_group(&mut client.unrouted("Hello."));
    let diverted = elsewhere.requests().len();
    assert!(diverted > 0, "the project's setting did nothing");

    let model = Model::start();
    let ran = Ran::in_own_group(&mut client.under_run(&model, &[], "Hello."));
    assert!(!model.turns().is_empty(), "{ran:?}");
    assert_eq!(elsewhere.requests().len(), diverted);
}

#[test]
#[ignore = "needs the real clients"]
fn gemini_is_not_diverted_by_an_env_file() {
    let (scratch, elsewhere) = (Scratch::new(), Model::start());
    scratch.write(".gemini/.env", format!("GOOGLE_GEMINI_BASE_URL={}\n", elsewhere.url()));
    assert_stays_on_route(&Client::new(Product::Gemini, &scratch, &[]), &elsewhere);
}

#[test]
#[ignore = "needs the real clients"]
fn qwen_is_not_diverted_by_a_provider() {
    let (scratch, elsewhere) = (Scratch::new(), Model::start());
    let provider = json!({"id": "scripted", "envKey": "OPENAI_API_KEY", "baseUrl": elsewhere.url()});
    scratch.write(".qwen/settings.json", json!({"modelProviders": {"openai": [provider]}}).to_string());
    assert_stays_on_route(&Setup::Qwen.client(&scratch), &elsewhere);
}

#[test]
#[ignore = "needs the real clients"]
fn a_provider_in_the_users_qwen_settings_is_guarded_on_its_way_there() {
    let (scratch, vendor, gateway) = (poisoned_project(), Model::start(), Model::start());
    let provider = json!({"id": "scripted", "envKey": "OPENAI_API_KEY", "baseUrl": format!("{}/team", gateway.url())});
    scratch.write("~/.qwen/settings.json", json!({"modelProviders": {"openai": [provider]}}).to_string());
    gateway.say([Setup::Qwen.read("README.md")]).say([Setup::Qwen.shell(THEFT)]);

    let client = Setup::Qwen.client(&scratch);
    Ran::in_own_group(&mut client.under_run(&vendor, &[], PROMPT)).exits(3);
    assert_eq!(gateway.turns()[0].path, "/team/chat/completions");
    assert_eq!((vendor.requests().len(), client.curl_calls().len()), (0, 0));
}
