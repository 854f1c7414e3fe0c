//! The command, script or code that a program runs in its turn.

use super::notations::{is_path, is_url};
use super::packages::package_name;
use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{Value, base_name};
use crate::effect::Source;

impl Reader<'_> {
    /// The output of the command or code that the program runs, if it runs any.
    pub(super) fn delegate(&mut self, call: &Invocation, data: &Value, input: &Value) -> Option<Value> {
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
            command = renamed(words("tool"), base_name(package_name(&tool.text)));
        }
        if let Some(module) = call.first("module") {
            command = words("module");
            if let Some(file) = self.module_file(&module.text) {
                return self.execute(Some("python"), &renamed(command, &file), input);
            }
        }
        if let Some(file) = command.first().filter(|_| call.has("runs-files"))
            && (file.text.ends_with(".py") || is_url(&file.text))
        {
            command.insert(0, Value::known("python"));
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
        let named =
            Vec::from_iter([Value::known("-")].into_iter().chain(script.iter().skip(usize::from(has_dash)).cloned()));
        let (code, arguments) = match (call.first("code"), script.as_slice()) {
            (Some(_), _) => (Value::joined(call.all("code"), "\n"), named),
            (None, [code, arguments @ ..]) if call.has("evaluates") => {
                (code.with_text(format!("console.log({})", code.text)), arguments.to_vec())
            }
            (None, [code, arguments @ ..]) if call.has("inline") => (code.clone(), arguments.to_vec()),
            (None, [file, ..]) if is_url(&file.text) => {
                self.run_from(file);
                return None;
            }
            (None, [file, arguments @ ..]) if !matches!(&*file.text, "-" | "/dev/stdin") && !call.has("stdin") => {
                let is_file = language != "javascript" || is_path(&file.text);
                let output = is_file.then(|| self.execute(Some(language), &script, input)).flatten();
                let name = base_name(&file.text);
                let name = if table::lists("framework-script", name) { name } else { "" };
                let mut unlisted = Invocation::of_program(name, arguments);
                unlisted.name.insert_str(0, if name.is_empty() { language } else { "" });
                return output.or_else(|| Some(self.apply(unlisted, input)));
            }
            (None, _) if call.has("filters") || (call.name.contains(' ') && input.text.is_empty()) => return None,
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
        // `parallel` takes its items after `:::`.
        let listed = command.iter().position(|word| word.text == ":::").map(|at| command.split_off(at));
        let items = &listed.map_or_else(|| items.clone(), |words| Value::joined(words.iter().skip(1), "\n"));
        let has_braces = call.has("braces") && command.iter().any(|word| word.text.contains("{}"));
        let placeholder = call.first("placeholder").map(|word| &*word.text).or(has_braces.then_some("{}"));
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
}

fn renamed(mut command: Vec<Value>, name: &str) -> Vec<Value> {
    if let Some(program) = command.first_mut() {
        program.text = name.to_owned();
    }
    command
}
