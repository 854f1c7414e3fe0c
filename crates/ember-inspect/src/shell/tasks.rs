//! Code that a command runs without naming its file: a package's scripts, a Makefile's recipes, a module.

use super::launch::language_of;
use super::makefile::Makefile;
use super::reader::Reader;
use super::table::Invocation;
use super::value::Value;
use crate::effect::{Action, Effect, Hazard, Source};

impl Reader<'_> {
    /// Reads what is known of that code. The words are left as `other`, for what they say by themselves.
    pub(super) fn perform(&mut self, call: &mut Invocation, input: &Value) {
        let output = self.isolated(|reader| reader.task_output(call, input));
        self.print(&output);
        let names = call.first("task").into_iter().chain(call.all("goal"));
        for name in names.filter(|name| name.text.split([':', '-', '_']).next() == Some("deploy")) {
            self.emit_in(call.program(), Action::Deploy, name.text.get("deploy:".len()..).unwrap_or(""), Vec::new());
        }
        for argument in call.arguments.iter_mut().filter(|it| matches!(it.0, "task" | "goal" | "test")) {
            argument.0 = "other";
        }
    }

    fn task_output(&mut self, call: &Invocation, input: &Value) -> Value {
        if let Some(directory) = call.all("cd").last() {
            self.change_directory(&directory.text);
        }
        // `bun NAME` runs a script of the manifest before it looks for a file.
        let words: Vec<Value> = call.all("task").chain(call.all("script")).cloned().collect();
        let mut output = match words.split_first() {
            Some((name, arguments)) => self.package_scripts(call, &name.text, arguments, input),
            None => Value::default(),
        };
        if call.has("installs") && call.all("package").all(|package| package.text.starts_with('.')) {
            output.append(&self.install_scripts(call));
        }
        output.append(&self.recipes(call));
        self.run_tests(call);
        output
    }

    /// The script of this name, between those that run before and after it.
    fn package_scripts(&mut self, call: &Invocation, name: &str, arguments: &[Value], input: &Value) -> Value {
        let mut output = Value::default();
        let Some((path, manifest)) = call.first("manifest").and_then(|file| self.code_at(&file.text)) else {
            return output;
        };
        let manifest = serde_json::from_str(manifest.text.trim_start_matches('\u{feff}'));
        let manifest: serde_json::Value = manifest.unwrap_or_default();
        let scripts = manifest.get("scripts").or(manifest.get("tasks"));
        let arguments = arguments.iter().filter(|word| word.text != "--").cloned();
        let words: Vec<Value> = [Value::known("sh")].into_iter().chain(arguments).collect();
        for (name, tail) in [(format!("pre{name}"), ""), (name.to_owned(), " \"$@\""), (format!("post{name}"), "")] {
            let Some(script) = scripts.and_then(|scripts| scripts.get(&name)?.as_str()) else { continue };
            let code = Value::known(format!("{}{tail}", script.trim_end()));
            let run = |reader: &mut Self| reader.interpret("sh", &code, &words, input);
            output.append(&self.once(&format!("{path}:{name}"), |reader| reader.keeping(is_definite, run)));
        }
        output
    }

    fn install_scripts(&mut self, call: &Invocation) -> Value {
        if call.first("manifest").is_none() {
            let is_python = call.first("package").is_some() && call.all("registry").any(|it| it.text == "pypi");
            let run = |reader: &mut Self| reader.run_if_known("setup.py");
            return if is_python { self.keeping(is_definite, run) } else { Value::default() };
        }
        let names = if call.has("spares") { &[][..] } else { &["install", "prepare"] };
        let outputs = names.iter().map(|name| self.package_scripts(call, name, &[], &Value::default()));
        Value::joined(&Vec::from_iter(outputs), "")
    }

    fn recipes(&mut self, call: &Invocation) -> Value {
        let mut output = Value::default();
        let Some((path, text)) = call.all("recipes").find_map(|file| self.code_at(&file.text)) else { return output };
        let words = call.all("goal").map(|word| &*word.text).filter(|word| word.parse::<u32>().is_err());
        let (settings, goals): (Vec<&str>, Vec<&str>) = words.partition(|word| word.contains('='));
        let makefile = Makefile::parse(&text.text, &settings, call.program() == "just");
        for line in makefile.lines(&goals) {
            let code = Value::known(makefile.expand(line, self));
            let run = |reader: &mut Self| reader.interpret("sh", &code, &[], &Value::default());
            output.append(&self.once(&format!("{path}:{line}"), |reader| reader.keeping(is_definite, run)));
        }
        output
    }

    /// What `python -m NAME` runs, if it is the project's own.
    pub(super) fn module_file(&self, name: &str) -> Option<String> {
        let stem = name.replace('.', "/");
        let files = [format!("{stem}.py"), format!("{stem}/__main__.py"), format!("src/{stem}.py")];
        files.into_iter().find(|file| self.content(&self.path(file)).is_some())
    }

    pub(super) fn run_if_known(&mut self, file: &str) -> Value {
        let language = self.code_at(file).and_then(|(path, code)| language_of(&path, &code.text));
        let output = language.and_then(|it| self.execute(Some(it), &[Value::known(file)], &Value::default()));
        output.unwrap_or_default()
    }

    /// A file's path and text, if the text is known.
    pub fn code_at(&mut self, file: &str) -> Option<(String, Value)> {
        let path = self.path(file);
        let code = self.content(&path)?;
        self.allow_for(&path, &code);
        if !code.is_spelled() {
            self.judge_origin(&code);
        }
        Some((path, self.paid(code)))
    }

    /// Walks code whose surroundings we cannot see, and drops the effects that may be no more than our own guess.
    pub fn keeping(&mut self, keeps: impl Fn(&Effect) -> bool, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let (effects, hazards) = (self.reading.effects.len(), self.reading.hazards.len());
        let output = walk(self);
        let (effects, hazards) = (self.reading.effects.split_off(effects), self.reading.hazards.split_off(hazards));
        self.reading.effects.extend(effects.into_iter().filter(keeps));
        self.reading.hazards.extend(hazards.into_iter().filter(|hazard| !matches!(hazard, Hazard::Computed(_))));
        output
    }
}

/// Included files and the environment supply the paths and URLs that a recipe leaves open.
fn is_definite(effect: &Effect) -> bool {
    match effect.action {
        Action::Destroy(_) => true,
        Action::Send if effect.carries.iter().any(|it| matches!(it, Source::File(_) | Source::Environment)) => true,
        _ => !effect.target.starts_with('*'),
    }
}
