//! The project's own modules that a script loads.

use super::tokens::Token::{Group, Mark, Template, Text, Word};
use super::tokens::Tokens;
use crate::shell::cursor::tails;

/// The files that the imports may stand for, relative to the script's directory.
pub fn files(script: Tokens, language: &str) -> Vec<String> {
    let mut files = Vec::new();
    for tail in tails(script) {
        match (language, tail) {
            ("python", [Word("from"), rest @ ..]) => {
                let (package, rest) = dotted(rest);
                if let [Word("import"), Word(name), ..] = rest {
                    files.push(format!("{package}/{name}.py"));
                }
            }
            (_, [Word("from" | "import" | "require_relative"), Text(name), ..]) => files.extend(named(name)),
            (_, [Word("require" | "import"), Group('(', inside), ..]) if let [Text(name)] = &inside[..] => {
                files.extend(named(name));
            }
            (_, [Group(_, inside) | Template(inside), ..]) => files.extend(self::files(inside, language)),
            _ => {}
        }
        if let ("python", [Word("from" | "import"), rest @ ..]) = (language, tail) {
            let module = dotted(rest).0;
            files.extend([format!("{module}.py"), format!("{module}/__init__.py")]);
        }
    }
    files
}

/// `./a/b` for `a.b`, and the tokens after it.
fn dotted(mut rest: Tokens) -> (String, Tokens) {
    let mut path = String::from(".");
    loop {
        rest = match rest {
            [Mark("."), tail @ ..] => tail,
            [Word("import" | "from"), ..] => return (path, rest),
            [Word(name), tail @ ..] => {
                path.extend(["/", name]);
                if !matches!(tail, [Mark("."), ..]) {
                    return (path, tail);
                }
                tail
            }
            _ => return (path, rest),
        };
    }
}

fn named(name: &str) -> Vec<String> {
    let endings = if name.starts_with(['.', '/']) { &["", ".js", ".ts", ".rb", "/index.js"][..] } else { &[] };
    endings.iter().map(|ending| format!("{name}{ending}")).collect()
}
