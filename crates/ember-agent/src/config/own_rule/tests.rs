use super::*;
use crate::config::Config;

const BASES: Bases = Bases { home: "/home/me", project: Some("/home/me/app") };

/// Each subject starts with what is expected of it: `+` a match, `-` none, `?` maybe.
#[track_caller]
fn assert_fits(effect: &str, fields: &str, subject: fn(&str) -> Subject<'_>, subjects: &[&str]) {
    let text = format!("[[rules]]\neffect = '{effect}'\nreason = 'Because.'\n{fields}");
    let rule = Config::parse(&text).unwrap().rules.remove(0);
    for case in subjects {
        let (sign, given) = case.split_at(1);
        let expected = [("+", Fit::Yes), ("-", Fit::No), ("?", Fit::Maybe)].iter().find(|it| it.0 == sign).unwrap().1;
        assert_eq!(rule.fit(subject(given), BASES), expected, "{effect} {fields}: {given:?}");
    }
}

fn command(line: &str) -> Subject<'_> {
    Subject::Command(line)
}

fn read(path: &str) -> Subject<'_> {
    Subject::Path { path, changes: false }
}

fn change(path: &str) -> Subject<'_> {
    Subject::Path { path, changes: true }
}

fn tree(path: &str) -> Subject<'_> {
    Subject::Tree(path)
}

#[test]
fn a_restriction_finds_a_command_in_any_spelling() {
    let deny = |pattern: &str, lines| assert_fits("deny", &format!("command = '{pattern}'"), command, lines);
    deny("git push --force", &["+git push --force", "+/usr/bin/git -C app push origin main -uf", "+GIT push -f"]);
    deny("git push --force", &["-git push", "-git push --force-with-lease", "-git stash push -f", "-gitk push -f"]);
    deny("git push", &["-git commit -m push", "-git add *", "?git * origin", "+git -c a=b push", "-git"]);
    deny("rm -rf", &["+rm -fr x", "+rm -R x -f", "+rm --recursive --force x", "-rm -r x"]);
    deny("rm -r ~", &["+rm -rf /home/me/", "-rm -rf /home/me/app/build", "-rm -rf /home/meg"]);
    deny("kubectl delete --namespace prod*", &["+kubectl --namespace=production delete pod x", "-kubectl delete pod"]);
    deny("make deploy", &["+make build deploy", "-make deploy-docs", "?make *"]);
    deny("gh pr merge", &["+gh pr merge 3", "-gh\0pr\0create\0--body\0please merge it"]);
    deny("./deploy.sh", &["+scripts/deploy.sh now", "+bash -x deploy.sh", "-cat deploy.sh"]);
    deny("pip install", &["+python3 -m pip install x", "-python3 -m pip list"]);
    deny("psql \"*drop table*\"", &["+psql\0-c\0DROP TABLE users", "-psql\0-c\0select 1"]);
    deny("find -delete", &["+find . -delete", "-find . -depth"]);
}

#[test]
fn an_allowance_covers_only_the_words_that_it_has() {
    let allow = |pattern: &str, lines| assert_fits("allow", &format!("command = '{pattern}'"), command, lines);
    allow("terraform apply", &["+terraform apply", "-terraform apply -destroy", "-./terraform apply", "-terraform"]);
    allow("terraform apply *", &["+terraform apply", "+terraform apply -auto-approve", "-terraform -x apply"]);
    allow("fly deploy -a staging-*", &["+fly deploy -a staging-2", "-fly deploy -a staging-*", "-fly deploy -a prod"]);
    allow(
        "rm -r ~/cache/*",
        &["+rm -r /home/me/cache/a", "-rm -r /home/me/cache/../work", "-rm -r /home/me/cache/a /"],
    );
    allow("git push * main", &["+git push origin main", "-git push --force main", "-git push * main"]);
}

#[test]
fn an_exception_leans_the_other_way() {
    let fields = "command = 'git push'\nexcept = 'git push origin feature/*'";
    assert_fits("deny", fields, command, &["-git push origin feature/a", "+git push origin feature/a main"]);
    let fields = "command = 'helm *'\nexcept = ['helm uninstall']";
    assert_fits("allow", fields, command, &["+helm upgrade a", "-helm -n a uninstall b", "-helm * b"]);
}

#[test]
fn a_restriction_covers_a_path_and_all_under_it() {
    let deny = |pattern: &str, paths| assert_fits("deny", &format!("path = '{pattern}'"), read, paths);
    deny("$HOME/vault/", &["+/home/me/vault", "+/home/me/Vault/a/b", "+/root/vault/a", "-/home/me/vaults"]);
    deny("~/vault/**", &["+/home/me/vault", "?/home/me/va*/key", "-/home/me/*", "-/home/me/v*.txt", "-/home/me"]);
    deny("db/*.sql", &["+/home/me/app/db/a.sql", "-/home/me/app/db/old/a.sql", "-/home/me/other/db/a.sql"]);
    deny("*.{pem,key}", &["+/home/me/app/a/b.pem", "+/etc/tls/b.key", "-/home/me/app/b.pem.md"]);
    deny(".env", &["+/srv/.env", "?/home/me/app/web/.en?", "-/home/me/app/.env.example"]);
    deny("app", &["+/home/me/app/src/app/a.rs", "-/home/me/app/README.md"]);
    deny("/etc", &["+/etc/hosts", "-/home/me/app/etc"]);
    deny(".", &["+/home/me/app/a", "-/home/me/a"]);
}

#[test]
fn a_rule_can_be_about_changes_alone_and_a_deleted_folder_takes_its_content_along() {
    let fields = "path = 'db/migrations'\naccess = 'change'";
    assert_fits("deny", fields, read, &["-/home/me/app/db/migrations/1.sql"]);
    assert_fits("deny", fields, change, &["+/home/me/app/db/migrations/1.sql", "-/home/me/app/db"]);
    assert_fits("deny", fields, tree, &["+/home/me/app/db", "+/", "?/home/me/app/*", "-/home/me/app/db/seeds"]);
    assert_fits("deny", "path = 'db'\naccess = 'Read'", change, &["-/home/me/app/db"]);
}

#[test]
fn an_allowed_path_is_that_path_and_no_other() {
    let allow = |pattern: &str, subject, paths| assert_fits("allow", &format!("path = '{pattern}'"), subject, paths);
    allow("~/notes", change, &["+/home/me/notes/a", "+/home/me/notes/*", "-/home/me/Notes/a", "-/home/you/notes/a"]);
    allow("~/notes", tree, &["+/home/me/notes", "-/home/me", "-/home/me/no*"]);
    allow("*.log", change, &["+/home/me/app/a/b.log", "-/var/b.log", "-/home/me/app/*.log"]);
}

#[test]
fn hosts_packages_and_tools_are_compared_whole() {
    let hosts = ["+example.com", "+a.b.example.com", "-badexample.com", "-example.com.evil.test", "-*"];
    assert_fits("allow", "host = '.Example.com'", |it| Subject::Host(it), &hosts);
    let fields = "host = '*'\nexcept = ['example.com']";
    assert_fits("ask", fields, |it| Subject::Host(it), &["+a.test", "+*", "+*.example.com", "-api.example.com"]);
    assert_fits("deny", "package = 'left-pad'", |it| Subject::Package(it), &["+Left_Pad", "-left-pad2"]);
    assert_fits(
        "allow",
        "package = ['@acme/*', 'a-b']",
        |it| Subject::Package(it),
        &["+@acme/ui", "-@acme2/ui", "-a_b"],
    );
    assert_fits("deny", "tool = 'mcp__db'", |it| Subject::Tool(it), &["+mcp__db__query", "-mcp__dbt__run"]);
    assert_fits("deny", "tool = 'mcp__*__delete_*'", |it| Subject::Tool(it), &["+mcp__a__Delete_b", "-mcp__a__get_b"]);
    assert_fits("deny", "tool = 'git'", command, &["-git"]);
}

#[test]
fn a_mistaken_rule_is_named_with_its_line() {
    for (fields, message) in [
        ("effect = 'block'\ncommand = 'a'", "line 4: unknown value `block`, expected one of: allow, ask, deny"),
        ("effect = 'deny'\ncomand = 'a'", "line 5: unknown field `comand`"),
        ("effect = 'deny'\ncommand = 3", "line 5: invalid type: integer `3`, expected a string or a list"),
        ("effect = 'deny'\ncommand = ''", "line 5: an entry is empty"),
        ("command = 'a'", "line 2: missing field `effect`"),
        ("effect = 'deny'", "line 2: a rule needs one of"),
        ("effect = 'deny'\ncommand = 'a'\nhost = 'b'", "line 2: a rule has both `command` and `host`"),
        ("effect = 'deny'\nhost = 'a'\naccess = 'read'", "line 2: `access` belongs"),
        ("effect = 'deny'\ncommand = 'curl * | sh'", "line 2: `curl * | sh` is not one program"),
        ("effect = 'deny'\ncommand = 'Bash(git push:*)'", "is not one program"),
        ("effect = 'deny'\ncommand = 'a \"b'", "unclosed quote"),
        ("effect = 'allow'\ncommand = 'sudo make install'", "leave `sudo` out"),
        ("effect = 'deny'\npath = '$DATA/x'", "holds a variable"),
        ("effect = 'deny'\nhost = 'https://a.test/'", "is not a host name"),
        ("effect = 'deny'\npackage = 'lodash@4'", "with no version"),
        ("effect = 'deny'\ntool = 'github/delete'", "is not a tool's name"),
    ] {
        let error = Config::parse(&format!("\n[[rules]]\nreason = 'Because.'\n{fields}")).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn no_pattern_or_subject_causes_a_panic() {
    let pieces = ["", " ", "/", "*", "**", "-", "--", "=", "~", ".", "é", "İ", "\0", "{", "a", "git ", "/home/me"];
    let mut state = 1_usize;
    let mut text = || -> String {
        let mut next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            pieces[(state >> 33) % pieces.len()]
        };
        (0..4).map(|_| next()).collect()
    };
    let mut matches = 0;
    for round in 0..600 {
        let kind = [Kind::Command, Kind::Path, Kind::Host][round % 3];
        let Ok(pattern) = Pattern::new(kind, &text(), [Matching::Exact, Matching::Generous][round % 2]) else {
            continue;
        };
        for given in std::iter::repeat_with(&mut text).take(20) {
            let subjects = [command(&given), read(&given), tree(&given), Subject::Host(&given)];
            matches += subjects.into_iter().filter(|subject| pattern.fit(*subject, BASES) == Fit::Yes).count();
        }
    }
    assert!(matches > 0);
}
