use std::fs;
use std::path::PathBuf;

use super::*;
use crate::config::trust::Project;

const RULES: &str = "known_hosts = ['ci.example.com']\nrunbooks = ['./DEPLOY.md']\n\
    [[rules]]\neffect = 'deny'\ncommand = 'npm publish'\nreason = 'CI publishes.'\n\
    [[rules]]\neffect = 'allow'\ncommand = 'fly deploy'\nreason = 'Staging only.'\n";

struct Fixture {
    project: PathBuf,
    data_dir: DataDir,
    problems: Arc<Problems>,
    policies: Policies,
    _removed_on_drop: tempfile::TempDir,
}

impl Fixture {
    fn new(rules: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().canonicalize().unwrap().join("app");
        fs::create_dir_all(project.join("web")).unwrap();
        fs::write(project.join("DEPLOY.md"), "Run `fly deploy`.").unwrap();
        fs::write(project.join(".ember-agent.toml"), rules).unwrap();
        let (data_dir, problems) =
            (DataDir::locate(Some(root.path().join("data"))).unwrap(), Arc::<Problems>::default());
        problems.hold_notices();
        let policies = Policies::guarding(&data_dir, &Config::default(), &problems);
        Self { project, data_dir, problems, policies, _removed_on_drop: root }
    }

    /// As a session in a subfolder has it.
    fn policy(&self) -> Arc<Policy> {
        self.policies.of(self.project.join("web").to_str())
    }

    fn effect(&self, command: &str) -> Option<Effect> {
        self.policy().ruling(Subject::Command(command)).map(|ruling| ruling.effect)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.project.join(name), text).unwrap();
    }

    fn trust(&self) -> anyhow::Result<()> {
        Project::nearest(&self.data_dir, &self.project.join("web"))?.trust(&self.data_dir)
    }
}

#[test]
fn a_project_restricts_at_once_and_allows_only_while_its_trusted_content_stands() {
    let fixture = Fixture::new(RULES);
    let is_loosened = || {
        let policy = fixture.policy();
        [fixture.effect("fly deploy").is_some(), !policy.known_hosts.is_empty(), !policy.runbooks.is_empty()]
    };
    assert_eq!((fixture.effect("npm publish"), is_loosened()), (Some(Effect::Deny), [false; 3]));
    assert!(fixture.problems.list()[0].contains("run `ember-agent trust`"));

    fixture.trust().unwrap();
    assert_eq!((fixture.effect("npm publish"), is_loosened()), (Some(Effect::Deny), [true; 3]));
    assert_eq!(fixture.policy().runbooks, [fixture.project.join("DEPLOY.md").to_str().unwrap()]);
    assert_eq!(fixture.problems.list(), [""; 0]);

    fixture.write("DEPLOY.md", "Run `fly apps destroy`.");
    assert_eq!(is_loosened(), [true, true, false]);
    fixture.write(".ember-agent.toml", &format!("{RULES}# edited\n"));
    assert_eq!(is_loosened(), [false; 3]);
}

#[test]
fn the_model_reads_a_projects_reason_only_once_it_is_trusted() {
    let fixture = Fixture::new(RULES);
    let ruling = || fixture.policy().ruling(Subject::Command("npm publish")).unwrap();
    assert_eq!(ruling().reason, "the project has a rule about this (.ember-agent.toml line 3)");
    assert_eq!(ruling().untrusted_reason.unwrap(), "CI publishes.");
    fixture.trust().unwrap();
    assert_eq!(ruling().reason, "CI publishes. (.ember-agent.toml line 3)");
}

#[test]
fn a_restriction_outlasts_its_file_and_a_restart_until_the_user_accepts_that() {
    let mut fixture = Fixture::new(RULES);
    fixture.policy();
    fixture.write("web/.ember-agent.toml", "");
    for edit in [RULES.replace("'deny'", "'allow'"), RULES.replace("reason", "except = 'npm *'\nreason"), "[".into()] {
        fixture.write(".ember-agent.toml", &edit);
        assert_eq!(fixture.effect("npm publish"), Some(Effect::Deny), "{edit}");
    }
    fs::remove_file(fixture.project.join(".ember-agent.toml")).unwrap();
    fixture.policies = Policies::guarding(&fixture.data_dir, &Config::default(), &fixture.problems);
    assert_eq!(fixture.effect("npm publish"), Some(Effect::Deny));
    Project::nearest(&fixture.data_dir, &fixture.project).unwrap().trust(&fixture.data_dir).unwrap();
    assert_eq!(fixture.effect("npm publish"), None);
}

#[test]
fn a_broken_file_is_reported_allows_nothing_and_keeps_the_restrictions_that_can_be_read() {
    for (mistake, message) in [
        ("[[rules]]\neffect = 'dney'", "line 12: unknown value `dney`"),
        ("[[rules]]\neffect = deny", "line 12: "),
        ("[mode]", "line 11: unknown field `mode`"),
    ] {
        let fixture = Fixture::new(&format!("{RULES}{mistake}"));
        assert!(format!("{:#}", fixture.trust().unwrap_err()).contains(message));
        assert_eq!((fixture.effect("npm publish"), fixture.effect("fly deploy")), (Some(Effect::Deny), None));
        assert!(fixture.problems.list()[0].contains(message), "{:?}", fixture.problems.list());
    }
}

#[test]
fn a_file_that_could_not_be_read_to_its_end_is_refused() {
    let fixture = Fixture::new(&"#".repeat(65 << 10));
    assert!(fixture.policy().notes[0].contains("larger than 64 KB"));
    std::os::unix::fs::symlink("/dev/zero", fixture.project.join("web/.ember-agent.toml")).unwrap();
    assert!(fixture.policy().notes[0].contains("not a regular file"));
}

#[test]
fn a_runbook_is_a_file_of_the_project() {
    for (runbook, message) in [("../outside.md", "outside the project"), ("missing.md", "No such file")] {
        let fixture = Fixture::new(&format!("runbooks = ['{runbook}']"));
        fixture.write("../outside.md", "");
        assert!(format!("{:#}", fixture.trust().unwrap_err()).contains(message));
    }
}
