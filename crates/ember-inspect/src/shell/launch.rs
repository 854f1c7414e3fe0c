//! Finds out what a command's first word runs, and reads on into functions, scripts and code.

use std::borrow::Cow;
use std::mem::replace;

use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{UNKNOWN, Value, base_name, starred};
use crate::effect::{Action, Hazard, Loss, Source};
use crate::script;

const LANGUAGES: [&str; 6] = ["sh", "powershell", "python", "javascript", "ruby", "perl"];

impl Reader<'_> {
    pub fn launch(&mut self, words: &[Value], input: &Value) -> Value {
        let Some((first, arguments)) = words.split_first() else { return Value::default() };
        // zsh expands `=curl` to the program's path.
        let spelled = base_name(&first.text).trim_start_matches('=');
        let is_computed = spelled.contains([UNKNOWN, '*', '?']) || (spelled.contains('[') && spelled.contains(']'));
        // An unset variable inside a name expands to nothing, and macOS finds a program in any letter case.
        let name: String = spelled.chars().filter(|&c| c != UNKNOWN).map(|c| c.to_ascii_lowercase()).collect();
        let invocation = Invocation::of_program(&name, &in_usual_form(&name, arguments));
        if let Some(body) = self.functions.get(&first.text).cloned() {
            let output =
                self.once(&first.text, |reader| reader.with_arguments(words, |reader| reader.command(&body, input)));
            // The definition may not have run, so it cannot hide a program that we know.
            if !invocation.is_listed || invocation.first("entry").is_some() {
                return output;
            }
            self.print(&output);
        }
        self.note_run(spelled, arguments, invocation.is_wrapper());
        if (is_computed || first.is_decoded) && !self.judge_origin(first) {
            self.hazard(Hazard::Computed, &Value::joined(words, " ").text);
        }
        if first.text.contains('/') {
            let path = self.path(&first.text);
            if path.starts_with("/etc/init.d/") && arguments.first().is_some_and(|word| word.text == "stop") {
                self.emit(Action::Destroy(Loss::Service), spelled, Vec::new());
            }
            let is_installed = invocation.is_listed && table::lists("program-directory", &path);
            if (!is_installed || self.files.contains_key(&path))
                && let Some(output) = self.execute(None, words, input)
            {
                return output;
            }
        }
        self.nested(|reader| reader.builtin(&name, arguments, input).unwrap_or_else(|| reader.apply(invocation, input)))
    }

    fn note_run(&mut self, program: &str, arguments: &[Value], is_wrapper: bool) {
        let words: Vec<&str> = [program].into_iter().chain(arguments.iter().map(|word| &*word.text)).collect();
        let has_blank = words.iter().any(|word| word.contains(char::is_whitespace));
        let exact = if is_wrapper || has_blank { words.join("\0") } else { String::new() };
        if !is_wrapper {
            self.emit_in(&exact, Action::Run, &words.join(" "), Vec::new());
        } else if self.spend(exact.len()) {
            self.reading.wrappers.push(starred(&exact));
        }
    }

    /// Runs the file that `words` begins with. `None` if its content is unknown.
    pub(super) fn execute(&mut self, language: Option<&'static str>, words: &[Value], input: &Value) -> Option<Value> {
        let path = self.path(&words.first()?.text);
        if !path.starts_with("/dev/fd/") {
            self.emit(Action::Execute, &path, Vec::new());
        }
        let code = self.content(&path).or_else(|| self.download_around(&path))?;
        self.allow_for(&path, &code);
        let code = self.paid(code);
        let language = language.or(language_of(&path, &code.text)).unwrap_or("sh");
        Some(self.once(&path, |reader| reader.interpret(language, &code, words, input)))
    }

    /// Runs code in a process of its own, or in this one if the language is `source`. `words` begins with `$0`.
    pub fn interpret(&mut self, language: &'static str, code: &Value, words: &[Value], input: &Value) -> Value {
        if code.is_decoded && code.is_known() {
            self.judge_origin(code);
        }
        let origin = if code.is_known() { Value::default() } else { code.with_text("") };
        let outer = replace(&mut self.inherited, origin);
        let output = self.nested(|reader| match language {
            _ if !code.is_spelled() => reader.run_unknown(language, code, words, input),
            "source" => reader.shell(code, input),
            "sh" => reader.isolated(|reader| reader.with_arguments(words, |reader| reader.shell(code, input))),
            "powershell" => reader.isolated(|reader| super::powershell::run(reader, &code.text)),
            _ => reader.isolated(|reader| script::run_code(reader, language, code, words, input)),
        });
        self.inherited = outer;
        output
    }

    fn run_unknown(&mut self, language: &'static str, code: &Value, words: &[Value], input: &Value) -> Value {
        let (mut output, mut is_explained) = (Value::default(), code.is_known() || self.judge_origin(code));
        for source in &code.sources {
            let Source::File(path) = source else { continue };
            let words: Vec<Value> = [Value::known(path)].into_iter().chain(words.iter().skip(1).cloned()).collect();
            // A compiled program is in the language of its source.
            let language = language_of(path, "").unwrap_or(language);
            output.append(&self.execute(Some(language), &words, input).unwrap_or_default());
            is_explained = true;
        }
        // To run what a tool prints, as in `eval "$(direnv hook zsh)"`, is no more than to run the tool.
        let is_tool = |source: &Source| matches!(source, Source::Output(name) if !LANGUAGES.contains(&name.as_str()));
        is_explained |= !code.sources.is_empty() && code.sources.iter().all(is_tool);
        if !is_explained {
            self.hazard(Hazard::Computed, &format!("{language} {}", code.text));
        }
        Value::joined([&output, &Value::unknown([Source::Output(language.to_owned())])], "")
    }

    pub(super) fn shell(&mut self, code: &Value, input: &Value) -> Value {
        let script = self.parse(code.text.trim_start_matches('\u{feff}'));
        self.script(&script, input)
    }

    /// Notes the hazard, if there is one, in running code of this origin.
    pub fn judge_origin(&mut self, code: &Value) -> bool {
        let download = code.sources.iter().find(|source| matches!(source, Source::Download(_)));
        match download {
            Some(Source::Download(address)) if code.is_live => self.hazard(Hazard::ReverseShell, address),
            Some(Source::Download(address)) => self.hazard(Hazard::RunsDownload, address),
            _ if code.is_decoded => self.hazard(Hazard::RunsDecoded, &code.text),
            _ => return false,
        }
        true
    }

    fn with_arguments(&mut self, words: &[Value], walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.variables.get("@").map(|outer| outer.items.clone());
        self.set("@", words.to_vec());
        let output = walk(self);
        self.set("@", outer.unwrap_or_default());
        output
    }
}

/// Rewrites `tar cfz` as `tar -czf`, and drops the toolchain from `cargo +nightly`.
fn in_usual_form<'v>(name: &str, arguments: &'v [Value]) -> Cow<'v, [Value]> {
    match arguments {
        [letters, rest @ ..] if name.ends_with("tar") && !letters.text.starts_with('-') => {
            let file = if letters.text.contains('f') { "f" } else { "" };
            [&[Value::known(format!("-{}{file}", letters.text.replace('f', "")))], rest].concat().into()
        }
        [toolchain, rest @ ..] if name == "cargo" && toolchain.text.starts_with('+') => rest.into(),
        _ => arguments.into(),
    }
}

impl Invocation {
    pub(super) fn language(&self) -> Option<&'static str> {
        LANGUAGES.into_iter().find(|language| self.has(language))
    }
}

pub fn language_of(path: &str, content: &str) -> Option<&'static str> {
    let shebang = content.trim_start_matches('\u{feff}').strip_prefix("#!").and_then(|rest| rest.lines().next());
    let mut programs = shebang.unwrap_or_default().split_whitespace().map(base_name);
    let named = programs.find_map(|program| Invocation::of_program(program, &[]).language());
    named.or_else(|| LANGUAGES.into_iter().find(|language| table::lists(&format!("{language}-file"), path)))
}
