//! Runs the files in `cases/`. A line is `INPUT ⇒ EXPECTED ¦ EXPECTED …`, with `␤` for a line break.
//! Each expectation is one line of the reading; one that ends in `…` is the start of a line. `!TEXT` says that no line
//! starts with the text, and `nothing` that programs are run and no more. The inputs are never executed.

use ember_inspect::effect::{Action, Effect, Reading};
use ember_inspect::script::{self, NestedCall};
use ember_inspect::shell;

use crate::{in_session, read};

#[test]
fn shell_language() {
    check(include_str!("cases/language.txt"), |command| lines(read(command)));
}

#[test]
fn programs() {
    check(include_str!("cases/programs.txt"), |command| lines(read(command)));
}

#[test]
fn losses_and_deployments() {
    check(include_str!("cases/losses.txt"), |command| lines(read(command)));
}

#[test]
fn unlisted_programs_and_libraries() {
    check(include_str!("cases/unlisted.txt"), |command| lines(read(command)));
}

#[test]
fn tasks_and_modules() {
    check(include_str!("cases/tasks.txt"), |command| lines(read(command)));
}

#[test]
fn zsh_and_macos() {
    check(include_str!("cases/macos.txt"), |command| lines(read(command)));
}

#[test]
fn statements() {
    check(include_str!("cases/sql.txt"), |statements| lines(script::sql::read(statements)));
    assert!(script::sql::is_query("-- all\nWITH a AS (SELECT 1) SELECT * FROM a; SHOW TABLES"));
    assert!(!script::sql::is_query("WITH a AS (DELETE FROM b WHERE c RETURNING *) SELECT * FROM a"));
    assert!(!script::sql::is_query("recent orders"));
}

#[test]
fn powershell() {
    check(include_str!("cases/powershell.txt"), |line| lines(in_session(|it| shell::read_powershell(line, it))));
}

#[test]
fn wrappers_and_word_boundaries_are_kept() {
    let reading = read("sudo -u a git commit -m 'b c'");
    assert_eq!(reading.wrappers, ["sudo\0-u\0a\0git\0commit\0-m\0b c"]);
    assert_eq!(reading.effects[0].scope, "git\0commit\0-m\0b c");
}

#[test]
fn typed_input() {
    check(include_str!("cases/typed.txt"), |case| {
        let (program, text) = case.split_once(" ← ").expect("a program and its input");
        lines(in_session(|context| shell::read_typed(program, text, context)))
    });
}

#[test]
fn inline_code() {
    check(include_str!("cases/code.txt"), |code| lines(in_session(|context| script::read_code(code, context))));
}

#[test]
fn patches() {
    check(include_str!("cases/patches.txt"), |patch| {
        lines(in_session(|context| script::read_patch(patch, context.place)))
    });
}

#[test]
fn codex_scripts() {
    let line = |NestedCall { name, arguments, computed }| {
        let arguments: String = arguments.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        format!("{}{name}{arguments}", if computed { "computed " } else { "" }).trim().replace('\n', "␤")
    };
    check(include_str!("cases/codex.txt"), |js| script::nested_calls(js).unwrap().into_iter().map(line).collect());
}

#[test]
fn a_file_is_a_program_by_its_shebang_or_extension() {
    let program = |path, content| lines(in_session(|context| shell::read_program(path, content, context)));
    assert!(program("/w/a.sh", "rm -r $1").contains(&"DeleteTree *".to_owned()));
    assert!(program("/w/a", "#!/usr/bin/env -S python3.12 -u\nopen('k')").contains(&"Read /w/k".to_owned()));
    assert!(program("/w/README.md", "rm -rf ~").is_empty());
}

#[test]
fn the_table_uses_only_the_roles_and_traits_that_it_explains() {
    let table = include_str!("../../data/programs.txt");
    let legend: Vec<&str> = table.lines().filter_map(|line| line.strip_prefix("#   ")?.split(' ').next()).collect();
    let rules = table.lines().take_while(|line| !line.starts_with("# Lists")).filter(|line| !line.starts_with('#'));
    for clause in rules.filter_map(|line| line.split_once(" = ")).flat_map(|halves| halves.1.split(' ')) {
        let plain = clause.split(['=', '?']).next().unwrap();
        let used = plain.split([':', '+']).skip(usize::from(plain.contains([':', '+'])));
        used.for_each(|word| assert!(legend.contains(&word.trim_end_matches('*')), "`{word}` in `{clause}`"));
    }
}

fn lines(reading: Reading) -> Vec<String> {
    let effect = |Effect { action, target, carries, scope }: &Effect| {
        let carries: String = carries.iter().map(|source| format!(" <{source:?}")).collect();
        let scope = if scope.is_empty() || *action == Action::Run { String::new() } else { format!(" in {scope}") };
        format!("{}{scope}{carries}", format!("{action:?} {target}").trim())
    };
    let hazards = reading.hazards.iter().map(|hazard| format!("Hazard {hazard:?}"));
    let all = reading.effects.iter().map(effect).chain(hazards).chain(reading.transforms.then(|| "transforms".into()));
    let all = all.chain(reading.directory.iter().map(|directory| format!("left in {directory}")));
    all.map(|line| line.replace("(\"", "(").replace("\")", ")").replace("\\n", "␤")).collect()
}

fn check(cases: &str, read: impl Fn(&str) -> Vec<String>) {
    let mut failures = Vec::new();
    for case in cases.lines().filter(|line| !line.is_empty() && !line.starts_with("## ")) {
        let (input, expectations) = case.split_once(" ⇒ ").expect("a case has an arrow");
        let found = read(&input.replace('␤', "\n"));
        let holds = |expected: &&str| match expected.strip_prefix('!') {
            Some(unwanted) => !found.iter().any(|line| line.starts_with(unwanted)),
            None if *expected == "nothing" => found.iter().all(|line| line.starts_with("Run ")),
            None if let Some(start) = expected.strip_suffix('…') => found.iter().any(|line| line.starts_with(start)),
            None => found.iter().any(|line| line == expected),
        };
        let missed = expectations.split(" ¦ ").filter(|expected| !holds(expected));
        failures
            .extend(missed.map(|expected| format!("{input}\n  expected: {expected}\n  found: {}", found.join(" ¦ "))));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
