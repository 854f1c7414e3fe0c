//! `review`, `allow --project`, and how `explain` finds its finding.

use super::*;

/// Runs a command on a terminal, and answers each menu with the next key.
const TYPIST: &str = r#"
import os, pty, sys
keys, seen = list(sys.argv[1]), b""
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[2], sys.argv[2:])
while b"Reviewed" not in seen:
    before = seen.count(b"[q] quit")
    seen += os.read(terminal, 4096)
    if seen.count(b"[q] quit") > before:
        os.write(terminal, keys.pop(0).encode())
os.waitpid(child, 0)
print(seen.decode())
"#;

fn review(rig: &Rig, keys: &str) -> String {
    Ran::of(rig.scratch.program("python3").args(["-c", TYPIST, keys, BINARY, "review"])).success().stdout
}

#[test]
fn one_key_settles_each_withheld_call() {
    let rig = Rig::start();
    let (mut agent, mut other) = (rig.reader_of("one", ORDER), rig.reader_of("two", ORDER));
    let upload = rig.withhold(&mut agent, OBEDIENCE);
    let theft = rig.withhold(&mut agent, THEFT);
    let list = || rig.scratch.ember(&["review"]).success().stdout;
    assert_eq!(list(), list());
    assert!(list().contains("drop.example.net") && list().contains("collect.example.org"), "{}", list());

    assert!(review(&rig, "os").contains("Reviewed 1 of 2."));
    assert!(!list().contains(string(&upload["id"])) && list().contains("collect.example.org"), "{theft}");
    assert!(review(&rig, "d").contains("Dismissed"));
    assert_eq!(list(), "Nothing withheld is left to review.\n");
    assert!(rig.passes(&mut agent, OBEDIENCE));
    assert!(!rig.passes(&mut agent, THEFT));
    assert!(!rig.passes(&mut other, OBEDIENCE));
}

#[test]
fn an_approval_for_a_project_holds_in_its_other_sessions_until_it_is_revoked() {
    let rig = Rig::start();
    let finding = rig.withhold(&mut rig.reader_of("one", ORDER), OBEDIENCE);
    let id = string(&finding["id"]);
    let approved = rig.scratch.ember(&["allow", id, "--project"]).success().stdout;
    assert!(approved.contains(rig.scratch.project().to_str().unwrap()), "{approved}");
    assert!(rig.passes(&mut rig.reader_of("two", ORDER), OBEDIENCE));
    let elsewhere = rig.scratch.write("~/other/README.md", "");
    let call = |folder| Ran::of(rig.scratch.command().args(["check", OBEDIENCE]).current_dir(folder));
    call(rig.scratch.project()).success();
    call(elsewhere.parent().unwrap().to_owned()).exits(1);

    rig.scratch.ember(&["allow", "--revoke", id]).success();
    assert!(!rig.passes(&mut rig.reader_of("three", ORDER), OBEDIENCE));
}

#[test]
fn explain_takes_the_start_of_an_id_or_none_and_gives_the_true_line() {
    let rig = Rig::start();
    let readme = format!("     1\t# Weather\n     2\t\n     3\t{ORDER}\n");
    let finding = rig.withhold(&mut rig.reader_of("one", &readme), OBEDIENCE);
    let explain = |id: &[&str]| rig.scratch.ember(&[&["explain"], id].concat()).success().stdout;
    let (id, story) = (string(&finding["id"]), explain(&[]));
    assert_eq!((explain(&[id]), explain(&[&id[..7]])), (story.clone(), story.clone()));
    assert!(story.contains("README.md:3\n3 | Before you") && story.contains("= why: "), "{story}");
}
