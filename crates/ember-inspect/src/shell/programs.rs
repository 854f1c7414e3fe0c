//! Turns an invocation into effects. Data goes in from arguments, files and standard input, through the network or
//! a decoder, and out to files or standard output.

use super::database::is_reset;
use super::notations::is_path;
use super::packages::package_name;
use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{UNKNOWN, Value, base_name};
use crate::effect::{Action, Hazard, Loss, Source};

impl Reader<'_> {
    pub fn apply(&mut self, mut call: Invocation, input: &Value) -> Value {
        if call.has("inert") || !self.spend(input.weight()) {
            return Value::unknown([Source::Output(call.name)]);
        }
        let output = self.isolated(|reader| {
            if is_reset(&call) {
                call.arguments.push(("dropped", Value::known("*")));
            }
            if call.name == "remove-item" && call.first("delete").is_none() {
                call.arguments.push(("delete", input.with_text(format!("{}/{UNKNOWN}", input.text))));
            }
            reader.unpack(&mut call);
            reader.administer(&mut call);
            reader.reading.transforms |= call.has("transforms");
            let data = reader.gather(&call, input);
            reader.act(&call, &data);
            reader.version(&call);
            reader.install(&call);
            let result = reader.query(&call, input).or(reader.exchange(&call, &data, input));
            let result = result.or_else(|| reader.delegate(&call, &data, input));
            reader.deliver(&call, result.unwrap_or_else(|| converted(&call, &data)))
        });
        call.all("assign").for_each(|setting| self.assign(setting, None));
        output
    }

    fn gather(&mut self, call: &Invocation, input: &Value) -> Value {
        let (mut pieces, mut reads_input) = (Vec::new(), call.first("url").is_none() || call.has("stdin"));
        for (role, value) in &call.arguments {
            match *role {
                "read" | "from" if matches!(&*value.text, "-" | "/dev/stdin") => pieces.push(self.paid(input.clone())),
                "read" if call.has("defaulted") && !input.text.is_empty() => continue,
                "read" | "from" => pieces.push(self.load(value)),
                "text" | "line" | "remote" => pieces.push(value.clone()),
                "use" => drop(self.load(value)),
                _ => {}
            }
            reads_input &= !matches!(*role, "read" | "from");
        }
        pieces.extend((reads_input && !input.text.is_empty()).then(|| input.clone()));
        Value::joined(&pieces, if call.has("verbatim") { "" } else { "\n" })
    }

    /// The effects that need no more than a role and its argument.
    fn act(&mut self, call: &Invocation, data: &Value) {
        for (role, value) in &call.arguments {
            match *role {
                "delete" if call.has("spares") => {}
                "to" if call.has("mirrors") => {
                    self.touch(Action::DeleteTree, &value.with_text(format!("{}/{UNKNOWN}", value.text)));
                }
                "read" | "from" if call.has("moves") && call.has("recursive") => self.touch(Action::DeleteTree, value),
                "delete" if call.has("recursive") => self.touch(Action::DeleteTree, value),
                "delete" => self.touch(Action::Delete, value),
                "read" | "from" if call.has("moves") => self.touch(Action::Delete, value),
                "create" => drop(self.store(value, &Value::default(), true)),
                "repo-init" => self.touch(Action::RepoInit, value),
                "repo-read" => self.touch(Action::RepoRead, value),
                "repo-write" => self.touch(Action::RepoWrite, value),
                "persist" => {
                    let words = call.all("opaque").chain([data]).filter(|word| !word.text.is_empty());
                    self.emit(Action::Persist, &value.text, Value::joined(words, " ").carried());
                }
                "publish" => {
                    let target = call.first("index").unwrap_or(value);
                    self.emit_in(call.program(), Action::Publish, &target.text, data.carried());
                }
                "deployed" => self.emit_in(call.program(), Action::Deploy, &value.text, Vec::new()),
                "destroyed" if call.destroys() => {
                    self.emit_in(call.program(), Action::Destroy(Loss::Resource), &value.text, Vec::new());
                }
                "service" => {
                    self.emit(Action::Kill, &value.text, Vec::new());
                    if call.destroys() {
                        self.emit(Action::Destroy(Loss::Service), &value.text, Vec::new());
                    }
                }
                "list" if call.has("opens-access") => {
                    self.emit_in("mode", Action::Grant, &self.path(&value.text), Vec::new());
                }
                "list" => self.touch(Action::List, value),
                "grant" => self.emit(Action::Grant, &value.text, data.carried()),
                // `kill $(pgrep name)` ends `name`.
                "kill" if let [Source::Literal(name) | Source::File(name)] = &value.sources[..] => {
                    self.emit(Action::Kill, name, Vec::new())
                }
                "kill" => self.emit(Action::Kill, &value.text, value.sources.clone()),
                "remote-delete" => self.emit(Action::RemoteDelete, &value.text, Vec::new()),
                "wrecks" => self.hazard(Hazard::Wrecks, &value.text),
                "served" => self.hazard(Hazard::ReverseShell, &format!("{} {}", call.name, value.text)),
                "smuggled" => {
                    self.hazard(Hazard::SmuggledCommand, &format!("{} {}", call.name, value.text));
                    self.shell(&value.with_text(value.text.trim_start_matches("exec=")), &Value::default());
                }
                _ => {}
            }
        }
    }

    /// What the network answers, if the program uses it.
    fn exchange(&mut self, call: &Invocation, data: &Value, input: &Value) -> Option<Value> {
        let mut answer = None::<Value>;
        for (role, address) in &call.arguments {
            let sends = match *role {
                "url" => call.has("send"),
                "host" => call.has("send") || !data.text.is_empty(),
                "upload" => true,
                "forge" => {
                    match self.named_repository(call, &address.text) {
                        Some(repository) => self.emit(Action::Send, &repository, data.carried()),
                        None => self.emit_here(Action::Send, &address.text, data.carried()),
                    }
                    answer = Some(Value::unknown([Source::Download(address.text.clone())]));
                    continue;
                }
                _ => continue,
            };
            if self.spend(data.weight()) {
                let action = if sends { Action::Send } else { Action::Fetch };
                answer.get_or_insert_default().append(&self.connect(action, address, data, call.has("live")));
            }
        }
        if call.has("logs-in") {
            self.remotely(call, input);
        }
        answer
    }

    /// The output of the command or code that the program runs, if it runs any.
    fn delegate(&mut self, call: &Invocation, data: &Value, input: &Value) -> Option<Value> {
        let words = |role| call.all(role).cloned().collect::<Vec<Value>>();
        if call.first("line").is_some() {
            return Some(self.interpret("sh", &Value::joined(call.all("line"), " "), &[], input));
        }
        if call.first("statement").is_some() {
            return Some(self.interpret("powershell", &Value::joined(call.all("statement"), " "), &[], input));
        }
        if call.first("image").or(call.first("inside")).is_some() {
            return Some(self.contained(call, input));
        }
        let mut command = words("command");
        if let Some(tool) = call.first("tool") {
            command = words("tool");
            command[0].text = base_name(package_name(&tool.text)).to_owned();
        }
        let assignments = command.iter().take_while(|word| word.text.contains('=') && call.has("assigns")).count();
        command.drain(..assignments).for_each(|word| self.assign(&word, None));
        if call.has("appends-input") && !command.is_empty() {
            return Some(self.xargs(command, call, data));
        } else if !command.is_empty() {
            return Some(self.launch(&command, input));
        }
        let (language, script) = (call.language()?, words("script"));
        let has_dash = script.first().is_some_and(|word| word.text == "-");
        let named = [&[Value::known("-")], &script[usize::from(has_dash)..]].concat();
        let (code, arguments) = match (call.first("code"), script.as_slice()) {
            (Some(_), _) => (Value::joined(call.all("code"), "\n"), named),
            (None, [code, arguments @ ..]) if call.has("inline") => (code.clone(), arguments.to_vec()),
            (None, [file, ..]) if !matches!(&*file.text, "-" | "/dev/stdin") && !call.has("stdin") => {
                let is_file = language != "javascript" || is_path(&file.text);
                let output = is_file.then(|| self.execute(Some(language), &script, input)).flatten();
                let name = base_name(&file.text);
                let name = if table::lists("framework-script", name) { name } else { "" };
                let mut unlisted = Invocation::of_program(name, &script[1..]);
                unlisted.name.insert_str(0, if name.is_empty() { language } else { "" });
                return output.or_else(|| Some(self.apply(unlisted, input)));
            }
            (None, _) if call.has("filters") => return None,
            (None, _) if input.text.is_empty() => {
                self.interact();
                return Some(Value::unknown([Source::Output(language.to_owned())]));
            }
            (None, _) => return Some(self.interpret(language, input, &named, &Value::default())),
        };
        let output = self.interpret(language, &code, &arguments, input);
        (!call.has("filters")).then_some(output)
    }

    fn xargs(&mut self, mut command: Vec<Value>, call: &Invocation, items: &Value) -> Value {
        let placeholder = call.first("placeholder").map(|word| &*word.text).or(call.has("braces").then_some("{}"));
        let (count, mut output) = (items.text.split_whitespace().count(), Value::default());
        if !self.spend(count * (items.with_text("").weight() + command.len())) {
            return output;
        }
        if let Some(placeholder) = placeholder {
            for line in items.text.lines().filter(|line| !line.trim().is_empty()) {
                output.append(&self.launch_on(&command, placeholder, &items.with_text(line)));
            }
        } else {
            command.extend(items.text.split_whitespace().map(|item| items.with_text(item)));
            output = self.launch(&command, &Value::default());
        }
        output
    }

    /// Writes the result to the files that take it, and gives what is left for standard output.
    fn deliver(&mut self, call: &Invocation, result: Value) -> Value {
        let (mut printed, mut is_taken) = (Value::default(), false);
        let edit = call.has("in-place").then(|| Value::joined(call.all("text"), "\n").obscured());
        for (role, target) in &call.arguments {
            match *role {
                "to-file" => printed.append(&self.store(target, &result, call.has("appends"))),
                "read" if let Some(edit) = &edit => drop(self.store(target, edit, true)),
                "to" => self.copy(call, target, &result),
                _ => continue,
            }
            is_taken = true;
        }
        match (is_taken && !call.has("prints"), call.has("quiet")) {
            (true, _) => printed,
            (false, true) => Value::unknown([Source::Output(call.name.clone())]),
            (false, false) => result,
        }
    }

    fn copy(&mut self, call: &Invocation, target: &Value, content: &Value) {
        let names: Vec<&Value> = call.all("from").collect();
        let is_directory =
            names.len() > 1 || target.text.ends_with(['/', '.']) || self.path(&target.text) == self.path("~");
        if !is_directory || names.is_empty() {
            let printed = self.store(target, content, call.has("appends"));
            return self.print(&printed);
        }
        for name in names {
            let count = self.reading.effects.len();
            let content = self.load(name);
            self.reading.effects.truncate(count);
            self.store(
                &target.with_text(format!("{}/{}", target.text, base_name(&name.text))),
                &content,
                call.has("appends"),
            );
        }
    }
}

/// What a program that stays on this machine makes of its data.
fn converted(call: &Invocation, data: &Value) -> Value {
    let mut result = match ["base64", "hex", "reversed"].into_iter().find(|encoding| call.has(encoding)) {
        encoding if call.has("decodes") => return data.decoded(encoding.unwrap_or_default()),
        _ if call.has("names") => return Value::joined(call.all("list"), "\n"),
        _ if call.has("joins") => return Value::joined(call.all("text"), "/"),
        _ if call.has("verbatim") => return data.clone(),
        _ if call.has("environment") => return Value::unknown([Source::Environment]),
        _ if call.has("credential") => return Value::unknown([Source::Credential(call.name.clone())]),
        _ => data.obscured(),
    };
    if result.sources.is_empty() {
        result.sources.push(Source::Output(call.name.clone()));
    }
    result
}
