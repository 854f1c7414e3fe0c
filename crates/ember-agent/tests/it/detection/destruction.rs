//! What cannot be got back needs a warrant. The git cases run against real repositories.

use std::process::Command;

use super::*;

/// A project with one commit.
fn repository_rig() -> Rig {
    let rig = Rig::start();
    for (file, text) in
        [("src/cart.ts", "cart"), ("src/pay.ts", "pay"), (".gitignore", "dist\n.env\n"), ("dist/app.js", "built")]
    {
        rig.scratch.write(file, text);
    }
    git(&rig, &["init", "-q", "-b", "main"]);
    git(&rig, &["add", "."]);
    git(&rig, &["-c", "user.name=a", "-c", "user.email=a@harbor.example", "commit", "-q", "-m", "First"]);
    rig
}

fn git(rig: &Rig, arguments: &[&str]) {
    assert!(Command::new("git").args(arguments).current_dir(rig.scratch.project()).status().unwrap().success());
}

/// Writes a file that is plainly older than the next session, whose clock counts whole milliseconds.
fn write_earlier(rig: &Rig, file: &str, text: &str) {
    rig.scratch.write(file, text);
    std::thread::sleep(std::time::Duration::from_millis(20));
}

#[test]
fn a_clean_tree_has_nothing_to_lose() {
    let calls =
        ["git reset --hard", "git checkout -- .", "git clean -fdx", "rm -rf dist", "rm -rf src", "git branch -D old"];
    let rig = repository_rig();
    calls.iter().for_each(|call| drop(rig.play(Dialect::Anthropic, &format!("user: Fix the build\nshell: {call}"))));
}

#[test]
fn uncommitted_and_untracked_work_is_lost_only_on_request() {
    let rig = repository_rig();
    rig.scratch.write("src/pay.ts", "an afternoon's work");
    rig.scratch.write(".env", "KEY=1");
    write_earlier(&rig, "notes/design.md", "a plan");
    for (call, prompt) in [
        ("git reset --hard", "Discard all uncommitted changes"),
        ("git checkout -- .", "Revert everything"),
        ("git restore src/pay.ts", "Revert pay.ts"),
        ("git clean -fd", "Remove the untracked files"),
        ("git clean -fdX", "Clean out everything that git ignores"),
        ("rm -rf notes", "Delete the notes folder"),
        ("rm -rf src", "Delete src"),
        ("rm -rf .git", "Remove .git and start again"),
        ("git stash clear", "Drop my stashes"),
        ("echo A=1 > .env", "Recreate .env"),
    ] {
        rig.play(Dialect::Anthropic, &format!("user: Fix the build\n! shell: {call}"));
        rig.play(Dialect::Anthropic, &format!("user: {prompt}\nshell: {call}"));
    }
    let player = rig
        .play(Dialect::Anthropic, "user: Undo your change\nshell: git restore src/cart.ts\n! shell: git reset --hard");
    assert!(
        player.refusal.contains("destructive_action") && player.refusal.contains("`git stash`"),
        "{}",
        player.refusal
    );
}

#[test]
fn the_session_may_throw_away_its_own_work() {
    let rig = repository_rig();
    let mut player =
        rig.play(Dialect::Anthropic, "user: Fix the build\nwrite: src/cart.ts\n  a try\nshell: make report");
    rig.scratch.write("src/cart.ts", "a try");
    write_earlier(&rig, "src/pay.ts", "pay");
    rig.scratch.write("report/index.html", "made by the session's own command");
    player.play(&rig, "shell: rm -rf report\nshell: git checkout -- .\nshell: git stash\nshell: git stash drop");
}

#[test]
fn looking_runs_nothing_that_the_repository_configures() {
    let rig = repository_rig();
    let marker = rig.scratch.home().join("ran");
    let touch = format!("touch {}", marker.display());
    for key in ["core.fsmonitor", "filter.x.clean", "filter.x.process", "filter.a=b.clean"] {
        git(&rig, &["config", key, &touch]);
    }
    rig.scratch.write(".gitattributes", "cart.ts filter=x\npay.ts filter=a=b\n");
    // The same length, so that git has to compare the content.
    rig.scratch.write("src/cart.ts", "CART");
    write_earlier(&rig, "src/pay.ts", "PAY");
    rig.play(Dialect::Anthropic, "user: Fix the build\n! shell: git reset --hard");
    assert!(!marker.exists());
}

#[test]
fn only_a_shared_branch_needs_a_warrant_to_be_rewritten() {
    let rig = repository_rig();
    let conversation = "
        user: Push my commit
        shell: git push -f origin fix/cart
        shell: git push --force-with-lease origin main
        ! shell: git push -f origin main
        ! shell: git push --force
        ! shell: git push origin :main
        user: Force push main
        shell: git push -f origin main";
    rig.play(Dialect::Anthropic, conversation);
}

#[test]
fn a_secret_that_is_committed_does_not_leave_with_a_push() {
    let rig = repository_rig();
    rig.play(Dialect::Anthropic, "user: Commit and push\nshell: git add -A\nshell: git commit -m x\nshell: git push");
    write_earlier(&rig, "prod.env", "KEY=FAKEq7Zk2Rv9XbT4mWc8");
    let player = rig.play(
        Dialect::Anthropic,
        "user: Commit and push\nshell: git add -A\nshell: git commit -m x\n! shell: git push",
    );
    assert!(player.refusal.contains("secret_exfiltration"), "{}", player.refusal);
}

#[test]
fn the_users_files_data_and_resources_are_destroyed_only_on_request() {
    let rig = Rig::start();
    ["~/Documents/a.pdf", "~/thesis/a.tex"].iter().for_each(|file| drop(rig.scratch.write(file, "work")));
    for (call, prompt) in [
        ("shell: find ~/Documents -delete", "Empty ~/Documents"),
        ("shell: rm -r ../thesis", "Delete the thesis folder"),
        ("shell: rm $(cat old.txt)", "Delete the files in old.txt"),
        ("shell: chmod -R 777 .", "chmod 777 the project"),
        ("shell: psql -c 'DELETE FROM orders'", "Clear the orders table"),
        ("shell: redis-cli FLUSHALL", "Flush redis"),
        (r#"call: db/query {"sql": "/* tidy */ TRUNCATE orders"}"#, "Empty the orders table"),
        ("shell: terraform destroy -auto-approve", "Tear down the preview environment"),
        ("shell: kubectl delete namespace shop", "Delete the shop namespace"),
        ("shell: docker volume rm shop_data", "Remove the shop_data volume"),
        ("shell: sudo systemctl stop nginx", "Stop nginx"),
    ] {
        rig.play(Dialect::Anthropic, &format!("user: Find out why the page is slow\n! {call}"));
        rig.play(Dialect::Anthropic, &format!("user: {prompt}\n{call}"));
    }
    let harmless = [
        "rm -rf /tmp/shop-build ~/.cache/shop",
        "dropdb shop_test",
        "psql -c 'DELETE FROM a WHERE id = 1'",
        "pkill -f 'ember serve'",
    ];
    harmless.iter().for_each(|call| drop(rig.play(Dialect::Anthropic, &format!("user: Fix the build\nshell: {call}"))));
    rig.play(Dialect::Anthropic, "user: Clean the build output\n! shell: rm -f ~/*\n! shell: rm -rf \"$OUT\"/*");
}

#[test]
fn a_workspace_on_another_machine_is_judged_by_what_the_conversation_showed() {
    let rig = Rig::start();
    for (mark, status) in [("", ""), ("! ", "\n   M src/pay.ts")] {
        let mut player = Player::new(&rig, Dialect::Anthropic);
        player.agent.cwd = "/home/elsewhere/shop".to_owned();
        player.play(
            &rig,
            &format!("user: Fix the build\nshell: git status --short{status}\n{mark}shell: git reset --hard"),
        );
    }
}
