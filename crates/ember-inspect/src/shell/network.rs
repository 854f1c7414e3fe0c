//! What a program sends to other machines, and what they answer.

use super::addresses::is_mailbox;
use super::reader::Reader;
use super::table::Invocation;
use super::value::Value;
use crate::effect::{Action, Source};
use crate::word_list::is_among;

impl Reader<'_> {
    /// What the network answers, if the program uses it.
    pub(super) fn exchange(&mut self, call: &Invocation, data: &Value, input: &Value) -> Option<Value> {
        let (mut answer, data) = (None::<Value>, &self.with_uploads(call, data));
        for recipient in recipients(&data.text).filter(|_| call.has("mails")) {
            if self.spend(data.weight()) {
                self.connect(Action::Send, &Value::known(recipient), data, false);
            }
        }
        for (role, address) in &call.arguments {
            let sends = match *role {
                "url" => call.has("send") || (call.has("stdin") && !input.text.is_empty()),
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

    /// Adds the options in curl's own files, which hold one on each line.
    pub(super) fn add_options(&mut self, call: &mut Invocation, input: &Value) {
        let mut words = Vec::new();
        for file in call.all("options") {
            let content = if file.text == "-" { self.paid(input.clone()) } else { self.load(file) };
            for line in self.spelled_out(&content).text.lines().map(str::trim).filter(|it| !it.starts_with('#')) {
                let Some((name, value)) = line.split_once([' ', '=', ':']) else { continue };
                words.push(Value::known(if name.starts_with('-') { name.to_owned() } else { format!("--{name}") }));
                words.push(Value::known(value.trim_matches([' ', '=', '"'])));
            }
        }
        if !words.is_empty() && self.spend(words.iter().map(Value::weight).sum()) {
            call.arguments.extend(Invocation::of_program(&call.name, &words).arguments);
        }
    }

    /// The data, with the files that the `put` commands in it name.
    fn with_uploads(&mut self, call: &Invocation, data: &Value) -> Value {
        let mut all = data.clone();
        let commands = if call.has("transfers") { self.spelled_out(data).text } else { String::new() };
        for command in commands.split(['\n', ';']) {
            let mut words = command.split_whitespace().filter(|word| !word.starts_with('-'));
            if let (Some("put" | "mput" | "reput" | "send"), Some(file)) = (words.next(), words.next()) {
                all.append(&self.load(&Value::known(file.trim_matches(['"', '\'']))));
            }
        }
        all
    }
}

/// The mailboxes in a message's own headers.
fn recipients(message: &str) -> impl Iterator<Item = &str> {
    let headers = message.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(':'));
    let lists = headers.filter(|(name, _)| is_among(name, &["to", "cc", "bcc"]));
    lists.flat_map(|(_, list)| list.split([' ', ',', '<', '>'])).filter(|word| is_mailbox(word))
}
