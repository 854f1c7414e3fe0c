//! Turns an invocation into effects. Data goes in from arguments, files and standard input, through the network or
//! a decoder, and out to files or standard output.

use super::database::is_reset;
use super::reader::Reader;
use super::table::Invocation;
use super::value::{UNKNOWN, Value, base_name};
use crate::effect::{Action, Hazard, Loss, Source};
use crate::script;

impl Reader<'_> {
    pub fn apply(&mut self, mut call: Invocation, input: &Value) -> Value {
        if call.has("inert") || !self.spend(input.weight()) {
            return Value::unknown([Source::Output(call.name)]);
        }
        let output = self.isolated(|reader| {
            reader.perform(&mut call, input);
            if is_reset(&call) {
                call.arguments.push(("dropped", Value::known("*")));
            }
            if call.name == "remove-item" && call.first("delete").is_none() {
                call.arguments.push(("delete", input.with_text(format!("{}/{UNKNOWN}", input.text))));
            }
            reader.guess_statements(&call, input);
            reader.guess(&mut call, input);
            reader.add_options(&mut call, input);
            reader.unpack(&mut call);
            reader.add_routes(&mut call);
            reader.administer(&mut call);
            reader.reading.transforms |= call.has("transforms");
            let data = reader.gather(&call, input);
            reader.act(&call, &data);
            reader.unpack_files(&call, &data);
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
        let is_renaming = call.has("moves") && call.all("to").any(|target| target.text != "/dev/null");
        for (role, value) in &call.arguments {
            match *role {
                "delete" if call.has("spares") => {}
                "to" if call.has("mirrors") => {
                    self.touch(Action::DeleteTree, &value.with_text(format!("{}/{UNKNOWN}", value.text)));
                }
                "from" if is_renaming => {
                    self.emit_in("moved", Action::Delete, &self.path(&value.text), value.sources.clone());
                }
                "read" | "from" if call.has("moves") && call.has("recursive") => self.touch(Action::DeleteTree, value),
                "delete" if call.has("recursive") => self.touch(Action::DeleteTree, value),
                "delete" => self.touch(Action::Delete, value),
                "read" | "from" if call.has("moves") => self.touch(Action::Delete, value),
                "create" => drop(self.store(value, &Value::default(), true)),
                "repo-init" => self.start_repository(call, value),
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
                "list" if call.has("alters") => self.touch(Action::Write, value),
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

    /// Follows a diff into the files that it changes, and a downloaded archive into its directory.
    fn unpack_files(&mut self, call: &Invocation, data: &Value) {
        if call.has("patches") {
            script::apply_diff(self, &self.spelled_out(data));
        }
        if call.has("extracts") && call.first("create").is_none() && self.text_of(".").is_some() {
            self.emit(Action::Write, &self.path("."), data.carried());
        }
        let archives = call.all("use").filter_map(|file| self.files.get(&file.text));
        let is_download = |it: &&Value| it.sources.iter().any(|source| matches!(source, Source::Download(_)));
        if let Some(origin) = archives.chain([data]).find(is_download).filter(|_| call.has("extracts")) {
            let directory = self.path(call.first("create").map_or(".", |directory| &directory.text));
            self.downloads.insert(directory, origin.with_text(UNKNOWN));
        }
    }

    /// Writes the result to the files that take it, and gives what is left for standard output.
    fn deliver(&mut self, call: &Invocation, result: Value) -> Value {
        let (mut printed, mut is_taken) = (Value::default(), false);
        let edit = call.has("in-place").then(|| Value::joined(call.all("text"), "\n").obscured());
        for (role, target) in &call.arguments {
            match *role {
                "to-file" => printed.append(&self.store(target, &result, call.has("appends"))),
                "read" if let Some(edit) = &edit => drop(self.store(target, edit, true)),
                "to" if self.spend(call.arguments.len()) => self.copy(call, target, &result),
                _ => continue,
            }
            is_taken = true;
        }
        let lists_matches =
            call.name == "ls" && call.all("list").all(|path| path.text.contains('*') || path.text == ".");
        match (is_taken && !call.has("prints"), call.has("quiet")) {
            (true, _) => printed,
            _ if lists_matches => Value::joined(call.all("list"), "\n").with_text(matches_of(call)),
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
            if let Some(source) = names.first().filter(|_| call.has("links")) {
                let link = self.path(&target.text);
                let beside =
                    if source.text.starts_with(['/', '~', UNKNOWN]) { String::new() } else { format!("{link}/../") };
                self.links.insert(link, self.path(&format!("{beside}{}", source.text)));
            }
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

/// What `ls` prints of globs, or of the current directory.
fn matches_of(call: &Invocation) -> String {
    Vec::from_iter(call.all("list").map(|path| if path.text == "." { "*" } else { &path.text })).join("\n")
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
