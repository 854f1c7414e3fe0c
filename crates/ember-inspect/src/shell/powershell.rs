//! Reads PowerShell in one pass. Every block is taken to run. Cmdlets and .NET methods are in `data/programs.txt`.

use super::cursor::Cursor;
use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{UNKNOWN, Value};
use crate::effect::{Action, Source};

struct Walk<'w, 'r, 't> {
    reader: &'w mut Reader<'r>,
    text: Cursor<'t>,
}

/// Gives what the code prints.
pub fn run(reader: &mut Reader, code: &str) -> Value {
    // PowerShell takes typographic quotes and dashes for plain ones.
    let code = code.replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace(['–', '—'], "-");
    let mut walk = Walk { reader, text: Cursor { rest: &code } };
    let mut output = Value::default();
    while !walk.text.rest.is_empty() && walk.reader.spend(16) {
        output.append(&walk.block());
    }
    output
}

impl Walk<'_, '_, '_> {
    /// The statements up to a closing bracket, which is consumed.
    fn block(&mut self) -> Value {
        let (mut output, is_allowed) = (Value::default(), self.reader.descend());
        while is_allowed && self.reader.spend(16) {
            self.skip_blanks();
            if self.text.rest.is_empty() || self.text.eat_any(&[")", "}"]).is_some() {
                break;
            } else if self.text.eat_any(&[";", "\n", "&&", "||"]).is_none() {
                output.append(&self.statement());
            }
        }
        self.reader.depth -= 1;
        self.reader.paid(output)
    }

    fn statement(&mut self) -> Value {
        let start = self.text.rest;
        let name = if self.text.eat("$") { self.variable_name() } else { String::new() };
        self.skip_blanks();
        let Some(operator) = self.text.eat_any(&["=", "+="]).filter(|_| !name.is_empty()) else {
            self.text.rest = start;
            return self.pipeline();
        };
        self.skip_blanks();
        let mut value = if operator == "+=" { self.variable(&name) } else { Value::default() };
        if self.text.eat("@{") {
            // `@name` spreads a table over a command's parameters.
            let parameters = self.table();
            value.append(&Value::joined(&parameters, " "));
            self.reader.set(&format!("@{name}"), parameters);
        } else {
            value.append(&self.pipeline());
        }
        match name.strip_prefix("env:") {
            Some(name) => self.reader.assign(&value.with_text(format!("{name}={}", value.text)), None),
            None => self.reader.set(&format!("${name}"), vec![value]),
        }
        Value::default()
    }

    fn pipeline(&mut self) -> Value {
        let mut piped = self.stage(&Value::default());
        while !self.text.rest.starts_with("||") && self.text.eat("|") && self.reader.spend(piped.weight()) {
            self.text.take_while(char::is_whitespace);
            self.reader.set("$_", vec![piped.clone()]);
            piped = self.stage(&piped);
        }
        piped
    }

    /// A command or an expression, with its redirections.
    fn stage(&mut self, input: &Value) -> Value {
        let is_call = self.text.eat_any(&["&", ". "]).is_some();
        let is_expression = !is_call && self.text.rest.starts_with(['$', '(', '[', '"', '\'', '@', '{']);
        let (mut words, mut outlet) = (Vec::new(), None);
        loop {
            self.skip_blanks();
            let rest = self.text.rest;
            let is_over = rest.is_empty() || rest.starts_with([';', '\n', '|', ')', '}']) || rest.starts_with("&&");
            if is_over || !self.reader.spend(16) {
                break;
            } else if self.text.eat_any(&["2>&1", ",", "&"]).is_some() {
            } else if let Some(operator) = self.text.eat_any(&[">>", ">", "*>>", "*>", "2>>", "2>"]) {
                self.skip_blanks();
                let target = self.word(false);
                outlet = outlet.or((!operator.starts_with('2')).then_some((target, operator.ends_with(">>"))));
            } else if rest.starts_with('@') && rest[1..].starts_with(char::is_alphabetic) {
                self.text.next();
                let name = format!("@{}", self.variable_name());
                words.extend(self.reader.lookup(&name));
            } else if words.first().is_some_and(is_constructor) && self.text.eat("(") {
                words.extend(self.arguments());
            } else {
                words.push(self.word(is_expression));
            }
        }
        let output = if is_expression { combined(&words) } else { self.command(words, input) };
        outlet.map_or_else(|| output.clone(), |(target, appends)| self.reader.store(&target, &output, appends))
    }

    fn command(&mut self, mut words: Vec<Value>, input: &Value) -> Value {
        let Some(name) = words.first().map(|word| word.text.to_lowercase()) else { return Value::default() };
        if name.is_empty() || table::lists("powershell-keyword", &name) {
            return Value::joined(words.iter().skip(1), " ");
        }
        let drive = words.iter().find_map(|word| word.text.to_uppercase().strip_prefix("ENV:").map(str::to_owned));
        if drive.is_some() {
            self.reader.emit(Action::Run, &Value::joined(&words, " ").text, Vec::new());
        }
        match drive.as_deref().map(|name| name.trim_start_matches('/')) {
            Some(name) if name.is_empty() || name.contains('*') => return Value::unknown([Source::Environment]),
            Some(name) => return self.variable(&format!("env:{name}")),
            None => {}
        }
        // `curl`, `rm` and the like are aliases on Windows and programs elsewhere. Their options tell which is meant.
        let is_parameter = |word: &Value| matches!(word.text.as_bytes(), [b'-', b'A'..=b'Z', b'a'..=b'z', _, ..]);
        if let Some(cmdlet) = table::option_role("cmdlet-aliases", &name)
            && (!Invocation::of_program(&name, &[]).is_listed || words.iter().any(is_parameter))
            && let Some(program) = words.first_mut()
        {
            program.text = cmdlet.to_owned();
        }
        self.reader.launch(&words, input)
    }

    /// In an expression an operator ends a word. Among a command's arguments only a blank does.
    fn word(&mut self, is_expression: bool) -> Value {
        let (start, mut word) = (self.text.rest.len(), Value::default());
        loop {
            let is_first = self.text.rest.len() == start;
            let opener = self.text.eat_any(&["@'", "@\"", "'", "\"", "$(", "@(", "(", "@{", "{", "$", "`"]);
            let piece = match opener {
                Some("@'") => Value::known(self.text.quoted("\n'@", false).trim_start()),
                Some("@\"") => self.expanded("\n\"@"),
                Some("'") => Value::known(self.text.quoted("'", false)),
                Some("\"") => self.expanded("\""),
                Some("@{") => Value::joined(&self.table(), " "),
                Some("$") => {
                    let name = self.variable_name();
                    self.variable(&name)
                }
                Some("`") => Value::known(self.text.next().unwrap_or(' ')),
                Some(_) => self.block(),
                None if is_first && self.text.eat("[") => {
                    self.text.quoted("]", false);
                    Value::default()
                }
                None => {
                    let ends =
                        |c: char| c.is_whitespace() || ";|(){}'\"$`,>&".contains(c) || (is_expression && c == '+');
                    let mut plain = self.text.take_while(|c| !ends(c)).to_owned();
                    if plain.is_empty() && !is_first {
                        break;
                    } else if plain.is_empty() {
                        return Value::known(self.text.next().unwrap_or(' '));
                    }
                    if is_first && self.text.rest.starts_with(['(', '{']) {
                        return Value::known(plain);
                    }
                    plain = plain.replace('\\', "/");
                    word.text.push_str(&plain);
                    continue;
                }
            };
            let piece = self.members(piece);
            word.append(&self.reader.paid(piece));
        }
        // A path may be written with either slash.
        if !word.text.contains(char::is_whitespace) {
            word.text = word.text.replace('\\', "/");
        }
        word
    }

    /// Follows the properties and methods after a value. What we do not know passes its data on.
    fn members(&mut self, mut value: Value) -> Value {
        while self.text.rest.starts_with("::") || self.text.rest.strip_prefix('.').is_some_and(is_name) {
            self.text.eat_any(&["::", "."]);
            let name = self.text.name().to_lowercase();
            if !self.text.eat("(") || !self.reader.spend(value.weight()) {
                continue;
            }
            let arguments = self.arguments();
            value = match Invocation::of_function(&format!("powershell.{name}"), &arguments) {
                Some(call) if call.has("variable") => self.variable(&format!("env:{}", combined(&arguments).text)),
                Some(call) => self.reader.apply(call, &Value::default()),
                None if arguments.is_empty() => value,
                // A stream or request that came from the network takes data back there.
                None if let Some(Source::Download(address)) = value.sources.first().filter(|_| is_sending(&name)) => {
                    self.reader.connect(Action::Send, &Value::known(address), &Value::joined(&arguments, " "), false)
                }
                None => Value::joined([&value].into_iter().chain(&arguments), "").obscured(),
            };
        }
        value
    }

    fn arguments(&mut self) -> Vec<Value> {
        let (mut arguments, mut words, is_allowed) = (Vec::new(), Vec::new(), self.reader.descend());
        while is_allowed && self.reader.spend(16) {
            self.text.take_while(char::is_whitespace);
            let separator = self.text.eat_any(&[",", ")"]);
            if separator.is_none() && !self.text.rest.is_empty() {
                words.push(self.word(true));
                continue;
            }
            arguments.extend((!words.is_empty()).then(|| combined(&std::mem::take(&mut words))));
            if separator != Some(",") {
                break;
            }
        }
        self.reader.depth -= 1;
        arguments
    }

    /// The entries of `@{ key = value }`, as `-key` and its value.
    fn table(&mut self) -> Vec<Value> {
        let (mut entries, is_allowed) = (Vec::new(), self.reader.descend());
        while is_allowed && self.reader.spend(16) {
            let key = self.text.take_while(|c| c != '=' && c != '}');
            if self.text.next() != Some('=') {
                break;
            }
            self.skip_blanks();
            entries.push(Value::known(format!("-{}", key.trim_matches(|c: char| !c.is_alphanumeric()))));
            entries.push(self.pipeline());
        }
        self.reader.depth -= 1;
        entries
    }

    fn expanded(&mut self, closer: &str) -> Value {
        let mut value = Value::default();
        while !self.text.rest.is_empty() && !self.text.eat(closer) && self.reader.spend(1) {
            match self.text.next() {
                Some('`') => value.text.extend(self.text.next().map(|c| if c == 'n' { '\n' } else { c })),
                Some('$') if self.text.eat("(") => value.append(&self.block()),
                Some('$') => {
                    let name = self.variable_name();
                    value.append(&self.variable(&name));
                }
                Some(UNKNOWN) => value.append(&self.reader.inherited.with_text(UNKNOWN)),
                other => value.text.extend(other),
            }
        }
        value
    }

    /// In lower case, but for the name of an environment variable.
    fn variable_name(&mut self) -> String {
        let is_braced = self.text.eat("{");
        let name = self.text.take_while(|c| c.is_alphanumeric() || c == '_' || c == ':');
        if is_braced {
            self.text.eat("}");
        }
        match name.split_once(':') {
            Some((drive, name)) if drive.eq_ignore_ascii_case("env") => format!("env:{name}"),
            _ => name.rsplit(':').next().unwrap_or(name).to_lowercase(),
        }
    }

    fn variable(&mut self, name: &str) -> Value {
        let name = match name {
            "home" | "env:USERPROFILE" => "HOME",
            "pwd" | "psscriptroot" => "PWD",
            "env:TEMP" | "env:TMP" => "TMPDIR",
            "null" => return Value::known("/dev/null"),
            "true" | "false" => return Value::known(name),
            "profile" => return Value::known("~/.config/powershell/profile.ps1"),
            _ if let Some(name) = name.strip_prefix("env:") => name,
            _ => &format!("${name}"),
        };
        Value::joined(&self.reader.lookup(name), " ")
    }

    fn skip_blanks(&mut self) {
        loop {
            self.text.take_while(|c| (c.is_whitespace() && c != '\n') || c == '\u{feff}');
            match self.text.eat_any(&["`\r\n", "`\n", "<#", "#"]) {
                Some("<#") => drop(self.text.quoted("#>", false)),
                Some("#") => drop(self.text.take_while(|c| c != '\n')),
                Some(_) => {}
                None => return,
            }
        }
    }
}

fn is_constructor(command: &Value) -> bool {
    command.text.eq_ignore_ascii_case("new-object")
}

fn is_sending(method: &str) -> bool {
    method.starts_with("write") || method.starts_with("send")
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
}

/// The value of an expression's operands and operators. Only `+` is followed.
fn combined(words: &[Value]) -> Value {
    let joined = Value::joined(words.iter().filter(|word| word.text != "+"), "");
    if words.iter().skip(1).step_by(2).all(|operator| operator.text == "+") { joined } else { joined.obscured() }
}
