//! Commands that change the shell's own state, or whose output can be worked out from their arguments.

use super::reader::Reader;
use super::table;
use super::value::{UNKNOWN, Value, base_name, unescape};
use crate::effect::{Action, Source};
use crate::script;

impl Reader<'_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Value], input: &Value) -> Option<Value> {
        let is_option = |word: &&Value| word.text.starts_with('-') && word.text.len() > 1;
        let count = arguments.iter().take_while(is_option).count();
        let terminator = arguments.iter().take(count).position(|word| word.text == "--");
        let (options, operands) = arguments.split_at(terminator.map_or(count, |at| at + 1));
        let has = |letter: char| options.iter().any(|option| option.text.contains(letter));
        match (name, operands) {
            ("echo" | "print", _) => return Some(echo(arguments)),
            ("printf", [variable, format, rest @ ..]) if has('v') => {
                let text = self.printf(format, rest);
                self.set(&variable.text, vec![text]);
            }
            ("printf", [format, rest @ ..]) => return Some(self.printf(format, rest)),
            ("cd", []) => self.change_directory("~"),
            ("cd" | "pushd", [directory, ..]) if directory.text != "-" => self.change_directory(&directory.text),
            ("cd" | "popd", _) => {
                let previous = self.lookup("OLDPWD");
                self.change_directory(&Value::joined(&previous, "").text);
            }
            ("pwd", _) => return Some(Value::known(self.path("."))),
            ("mktemp", _) => return Some(Value::known(format!("/tmp/tmp.{UNKNOWN}{}", self.files.len()))),
            ("realpath" | "readlink", [path]) => return Some(path.with_text(self.path(&path.text))),
            ("dirname", [path]) => return Some(path.with_text(self.path(&format!("{}/..", path.text)))),
            ("basename", [path]) => return Some(path.with_text(base_name(&path.text))),
            ("eval", _) => return Some(self.interpret("source", &Value::joined(operands, " "), &[], input)),
            ("trap", [code, _, ..]) => return Some(self.isolated(|reader| reader.shell(code, input))),
            ("source" | ".", [file, ..]) if file.text == "/dev/stdin" => {
                return Some(self.interpret("source", input, &[], &Value::default()));
            }
            ("source" | ".", _) => return Some(self.execute(Some("source"), operands, input).unwrap_or_default()),
            ("alias", _) => operands.iter().for_each(|definition| self.alias(definition)),
            ("read" | "mapfile" | "readarray", _) => {
                let is_one_line = operands.len() == 1 && input.text.lines().count() == 1;
                let line = if is_one_line { input.with_text(input.text.trim()) } else { input.obscured() };
                operands.iter().for_each(|variable| self.set(&variable.text, vec![line.clone()]));
            }
            ("set", _) if options.iter().any(|option| option.text == "--") => {
                self.set("@", [&[Value::known("sh")], operands].concat());
            }
            ("which" | "command", [program]) if name == "which" || has('v') => {
                return Some(program.with_text(format!("/usr/bin/{}", program.text)));
            }
            ("shift", _) => {
                let count = operands.first().and_then(|count| count.text.parse().ok()).unwrap_or(1usize);
                let mut rest = self.lookup("@");
                // Unknown arguments may be any number of them, so the last is kept.
                rest.drain(..count.saturating_sub(1).min(rest.len().saturating_sub(1)));
                self.set("@", rest);
            }
            ("unset", _) => {
                for variable in operands {
                    self.assign(&Value::known(format!("{}=", variable.text)), None);
                }
            }
            ("set", []) if options.is_empty() => return Some(Value::unknown([Source::Environment])),
            ("printenv" | "export" | "declare" | "typeset", []) if !has('f') && !has('F') => {
                return Some(Value::unknown([Source::Environment]));
            }
            _ if name == "printenv" || (table::lists("declaration", name) && has('p')) => {
                let values: Vec<Value> = operands.iter().flat_map(|variable| self.lookup(&variable.text)).collect();
                return Some(Value::joined(&values, "\n"));
            }
            _ if table::lists("declaration", name) => operands.iter().for_each(|word| self.assign(word, None)),
            ("git", [command, option, rest @ ..]) if command.text == "rev-parse" => {
                let inside = table::option_role("git-directories", &option.text)?;
                let below = rest.first().filter(|_| option.text == "--git-path").map_or("", |path| &path.text);
                self.emit(Action::RepoRead, &self.path("."), Vec::new());
                return Some(Value::known(self.path(&format!("{inside}/{below}"))));
            }
            ("find", _) => return Some(self.find(operands)),
            ("apply_patch" | "applypatch", _) => script::apply_patch(self, operands.first().unwrap_or(input)),
            _ => return None,
        }
        Some(Value::default())
    }

    fn alias(&mut self, definition: &Value) {
        if let Some((name, text)) = definition.text.split_once('=') {
            let body = super::syntax::Command::Group(self.parse(&format!("{text} \"$@\"")));
            self.functions.insert(name.to_owned(), body.into());
        }
    }

    fn printf(&mut self, format: &Value, arguments: &[Value]) -> Value {
        let (format, mut arguments, mut output) = (unescaped(format), arguments.iter(), Value::default());
        while self.spend(format.weight()) {
            let (left, mut pieces) = (arguments.len(), format.text.split('%'));
            output.append(&format.with_text(pieces.next().unwrap_or_default()));
            while let Some(piece) = pieces.next() {
                let mut rest = piece.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).chars();
                match rest.next() {
                    None => output.text.extend(["%", piece, pieces.next().unwrap_or_default()]),
                    Some('b') => output.append(&arguments.next().map(unescaped).unwrap_or_default()),
                    Some(_) => output.append(arguments.next().unwrap_or(&Value::default())),
                }
                output.text.push_str(rest.as_str());
            }
            if arguments.len() == 0 || arguments.len() == left {
                break;
            }
        }
        output
    }

    /// What `find` finds is written `root/*/name`, or `root/*` if no name is asked for.
    fn find(&mut self, arguments: &[Value]) -> Value {
        let count = arguments.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
        let ((roots, tests), here) = (arguments.split_at(count), [Value::known(".")]);
        let asked = tests.array_windows().filter(|[test, _]| matches!(&*test.text, "-name" | "-iname"));
        let mut names: Vec<String> = asked.map(|[_, name]| format!("/{}", name.text)).collect();
        if names.is_empty() || tests.iter().any(|test| matches!(&*test.text, "!" | "-not" | "-prune")) {
            names = vec![String::new()];
        }
        let (mut found, mut output) = (Vec::new(), None::<Value>);
        for root in if roots.is_empty() { &here } else { roots } {
            self.touch(Action::List, root);
            if self.spend(names.iter().map(|name| name.len() + root.weight()).sum()) {
                found.extend(names.iter().map(|name| root.with_text(format!("{}/{UNKNOWN}{name}", root.text))));
            }
        }
        for clause in tests.split(|word| word.text == ";" || word.text == "+") {
            let command =
                clause.splitn(2, |word| word.text.starts_with("-exec") || word.text.starts_with("-ok")).nth(1);
            let has = |test: &str| clause.iter().any(|word| word.text == test);
            // To delete what is empty loses nothing.
            let deletes = has("-delete") && (!has("-empty") || ["!", "-not", "-o", "-or"].into_iter().any(has));
            for path in &found {
                if !self.spend(clause.len()) {
                    break;
                } else if deletes {
                    let spares_nothing = path.text.ends_with(UNKNOWN);
                    self.touch(if spares_nothing { Action::DeleteTree } else { Action::Delete }, path);
                } else if let Some(command) = command {
                    output.get_or_insert_default().append(&self.launch_on(command, "{}", path));
                }
            }
        }
        output.unwrap_or_else(|| Value::joined(&found, "\n"))
    }

    /// Runs a command with `item` in place of each `placeholder`.
    pub(super) fn launch_on(&mut self, words: &[Value], placeholder: &str, item: &Value) -> Value {
        let mut fill = |word: &Value| match word.text.matches(placeholder).count() {
            0 => self.paid(word.clone()),
            count if !self.spend(count * item.weight()) => Value::default(),
            _ => Value::joined([&word.with_text(word.text.replace(placeholder, &item.text)), &item.with_text("")], ""),
        };
        let words: Vec<Value> = words.iter().map(&mut fill).collect();
        self.isolated(|reader| reader.launch(&words, &Value::default()))
    }
}

fn echo(arguments: &[Value]) -> Value {
    let count = arguments.iter().take_while(|word| matches!(&*word.text, "-n" | "-e" | "-ne" | "-en" | "-E")).count();
    let (options, words) = arguments.split_at(count);
    let has = |letter: char| options.iter().any(|option| option.text.contains(letter));
    let mut line = Value::joined(words, " ");
    line.text.push_str(if has('n') { "" } else { "\n" });
    if has('e') { unescaped(&line) } else { line }
}

fn unescaped(value: &Value) -> Value {
    let is_decoded = value.is_decoded || value.text.matches("\\x").count() > 3;
    Value { is_decoded, ..value.with_text(unescape(&value.text, false)) }
}
