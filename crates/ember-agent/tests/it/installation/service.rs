use serde_json::{Value, json};

use crate::support::*;

const UNIT: &str = "~/.config/systemd/user/ember-agent.service";
/// No daemon is started, so nothing ever listens or connects here.
const DAEMON: &str = "http://localhost:19452";

fn home_with(manager: &str) -> Scratch {
    let scratch = Scratch::new();
    // The other manager may be real here, so only stubs and bash are on the PATH.
    let bash = Ran::of(scratch.program("bash").args(["-c", "echo -n $BASH"])).stdout;
    std::os::unix::fs::symlink(bash, scratch.bin().join("bash")).unwrap();
    scratch.stub(manager, r#"echo "$*" >> ~/calls; if [[ -e ~/broken ]]; then echo 'no bus' >&2; exit 1; fi"#);
    scratch.configure("listen = '127.0.0.1:0'");
    scratch
}

fn service(scratch: &Scratch, args: &[&str]) -> Ran {
    let mut command = scratch.command();
    command.env("HTTPS_PROXY", "http://a%40b&c@proxy").env("ALL_PROXY", "http://any").env("SSL_CERT_DIR", "/certs");
    Ran::of(command.arg("service").args(args).env("PATH", scratch.bin()))
}

fn installed(config: &str) -> Scratch {
    let scratch = home_with("systemctl");
    service(&scratch, &["install"]).success();
    scratch.configure(&format!("listen = '127.0.0.1:19452'\n{config}"));
    scratch
}

#[test]
fn a_systemd_unit_is_written_started_and_removed() {
    let scratch = home_with("systemctl");
    scratch.write("~/my 100% $data/config.toml", "listen = '127.0.0.1:0'");
    let folder = format!("--data-dir={}", scratch.path("~/my 100% $data").display());
    service(&scratch, &["install", &folder]).success();
    let unit = scratch.read(UNIT);
    let start = format!(r#"ember-agent" "daemon" "--data-dir" "{}/my 100%% $$data""#, scratch.home().display());
    assert!(unit.contains(&start) && unit.contains(r#"Environment="HTTPS_PROXY=http://a%%40b&c@proxy""#), "{unit}");
    assert!(unit.contains("ALL_PROXY=http://any") && unit.contains("SSL_CERT_DIR=/certs"), "{unit}");

    assert!(service(&scratch, &["uninstall"]).exits(2).stderr.contains("another data folder"));
    service(&scratch, &["uninstall", &folder]).success();
    assert!(!scratch.path(UNIT).exists());
    let calls = scratch.read("~/calls").replace("--user ", "").replace(" ember-agent.service", "");
    assert_eq!(calls, "daemon-reload\nenable\nrestart\ndisable --now\ndaemon-reload\n");
    assert!(service(&scratch, &["uninstall"]).success().stdout.contains("not installed"));
}

#[test]
fn a_launchd_agent_is_written_started_and_removed() {
    let scratch = home_with("launchctl");
    let file = "~/Library/LaunchAgents/local.ember-agent.plist";
    service(&scratch, &["install"]).success();
    assert!(scratch.read(file).contains("<key>HTTPS_PROXY</key><string>http://a%40b&amp;c@proxy</string>"));
    assert!(scratch.read("~/calls").lines().last().unwrap().starts_with("bootstrap gui/"));
    service(&scratch, &["uninstall"]).success();
    assert!(
        scratch.read("~/calls").lines().last().unwrap().starts_with("bootout gui/") && !scratch.path(file).exists()
    );
}

#[test]
fn a_second_install_waits_until_launchd_takes_the_service_again() {
    let scratch = home_with("launchctl");
    let refuses_twice = r#"case $1 in
        bootout) echo 2 > ~/refusals ;;
        bootstrap) read -r left < ~/refusals; echo $((left - 1)) > ~/refusals; ((left == 0)) ;;
    esac"#;
    scratch.stub("launchctl", refuses_twice);
    service(&scratch, &["install"]).success();
    assert_eq!(scratch.read("~/refusals"), "-1\n");
}

#[test]
fn a_failed_install_names_the_cause_and_leaves_no_unit() {
    let scratch = home_with("systemctl");
    scratch.write("~/broken", "");
    assert!(service(&scratch, &["install"]).exits(2).stderr.contains("no bus"));
    assert!(!scratch.path(UNIT).exists());
    assert!(service(&home_with("other"), &["install"]).exits(2).stderr.contains("neither"));
}

#[test]
fn uninstalling_takes_the_route_out_and_keeps_the_rest() {
    let scratch = installed("");
    let settings =
        |route: &str| format!("{{\n  \"theme\": \"dark\",\n  \"env\": {{\n{route}    \"A\": \"1\"\n  }}\n}}\n");
    scratch.write("~/.claude/settings.json", settings(&format!("    \"ANTHROPIC_BASE_URL\": \"{DAEMON}\",\n")));
    scratch.write("~/.codex/config.toml", format!("# mine\r\nopenai_base_url = '{DAEMON}/v1'\r\nmodel = 'x'\r\n"));
    scratch.write("~/.bashrc", format!("# export ANTHROPIC_BASE_URL={DAEMON}\nexport OTHER_URL={DAEMON}0\n"));
    service(&scratch, &["uninstall"]).success();
    assert_eq!(scratch.read("~/.claude/settings.json"), settings(""));
    assert_eq!(scratch.read("~/.codex/config.toml"), "# mine\r\nmodel = 'x'\r\n");
}

#[test]
fn uninstalling_hands_a_client_back_to_the_gateway_behind_the_daemon() {
    let scratch =
        installed("upstream_anthropic = 'https://gateway.invalid/a'\nupstream_openai = 'https://gateway.invalid/v1'");
    scratch.write("~/.claude/settings.json", json!({"env": {"ANTHROPIC_BASE_URL": DAEMON}}).to_string());
    scratch.write("~/.codex/config.toml", format!("openai_base_url = '{DAEMON}/v1'\n"));
    service(&scratch, &["uninstall"]).success();
    let settings: Value = serde_json::from_str(&scratch.read("~/.claude/settings.json")).unwrap();
    assert_eq!(settings["env"]["ANTHROPIC_BASE_URL"], "https://gateway.invalid/a");
    assert_eq!(scratch.read("~/.codex/config.toml"), "openai_base_url = \"https://gateway.invalid/v1\"\n");
}

#[test]
fn the_daemon_stays_while_a_file_that_we_do_not_edit_points_at_it() {
    let scratch = installed("");
    scratch.write("~/.zshrc", format!("alias l=ls\nexport ANTHROPIC_BASE_URL={DAEMON}\n"));
    assert!(service(&scratch, &["uninstall"]).exits(2).stderr.contains(".zshrc` (line 2)"));
    assert!(scratch.path(UNIT).exists() && !scratch.read("~/calls").contains("disable"));
    assert!(service(&scratch, &["uninstall", "--force"]).success().stdout.contains("will fail to connect"));
}
