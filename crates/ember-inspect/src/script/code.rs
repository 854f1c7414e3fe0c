//! Turns the library calls of a script into effects, by the functions that `data/programs.txt` lists.

use std::collections::BTreeSet;

use super::datum::{Datum, Entries};
use super::evaluate::{Call, Evaluator, Host};
use super::imports;
use super::tokens::Tokens;
use super::unlisted::Guesses;
use crate::effect::{Action, Effect, Hazard, Source};
use crate::path::is_within;
use crate::shell::notations::is_url;
use crate::shell::reader::Reader;
use crate::shell::table::{self, Invocation};
use crate::shell::value::Value;

struct Library<'a> {
    language: &'static str,
    words: &'a [Value],
    input: &'a Value,
    output: Value,
    /// The file or connection that was opened last, which is where a `write` is taken to go.
    outlet: Option<(Action, Value)>,
    socket: Option<String>,
    /// It has made a descriptor stand for another, as a reverse shell does with its socket.
    joins_streams: bool,
    guesses: Guesses,
}

/// Reads code that is run with `words` as its arguments, and gives what it prints.
pub fn run(reader: &mut Reader, language: &'static str, code: &Value, words: &[Value], input: &Value) -> Value {
    let script = super::parse(reader, &code.text, language);
    let file = words.first().map_or("-", |file| &file.text);
    read_modules(reader, language, &script, &reader.path(file));
    evaluate(reader, language, &script, words, input)
}

/// Reads the modules that a script loads, and those that they load.
fn read_modules(reader: &mut Reader, language: &'static str, script: Tokens, path: &str) {
    let beside = |path: &str, script: Tokens| {
        let files = imports::files(script, language).into_iter();
        Vec::from_iter(files.flat_map(|file| [format!("{path}/../{file}"), file]))
    };
    let (mut pending, mut seen) = (beside(path, script), BTreeSet::from([path.to_owned()]));
    let (directory, home) = (reader.path("."), reader.context.place.home.clone());
    // Which of a module's functions run is not known, so only what no library would do counts.
    let is_grave = |effect: &Effect| match effect.action {
        Action::Send | Action::Fetch => {
            let is_content = |it: &Source| matches!(it, Source::File(path) if !path.contains('*'));
            effect.carries.iter().any(|it| is_content(it) || matches!(it, Source::Environment | Source::Credential(_)))
        }
        Action::Write | Action::Delete | Action::DeleteTree => {
            is_within(&effect.target, &home) && !is_within(&effect.target, &directory)
        }
        action => action == Action::Persist,
    };
    while let Some(file) = pending.pop().filter(|file| reader.spend(file.len())) {
        let is_new = seen.insert(reader.path(&file));
        let Some((path, code)) = is_new.then(|| reader.code_at(&file)).flatten() else { continue };
        let module = super::parse(reader, &code.text, language);
        pending.extend(beside(&path, &module));
        reader.keeping(is_grave, |reader| evaluate(reader, language, &module, &[], &Value::default()));
    }
}

fn evaluate(reader: &mut Reader, language: &'static str, script: Tokens, words: &[Value], input: &Value) -> Value {
    let (output, outlet, socket, guesses) = Default::default();
    let mut library = Library { language, words, input, output, outlet, socket, guesses, joins_streams: false };
    let start = reader.reading.effects.len();
    Evaluator::new(reader, &mut library, language).run(script);
    let mut runs = reader.reading.effects.iter().skip(start).filter(|effect| effect.action == Action::Run);
    if let Some(address) = library.socket
        && (library.joins_streams || runs.any(|run| table::lists("bare-shell", run.target.trim_end_matches(" -i"))))
    {
        reader.hazard(Hazard::ReverseShell, &address);
    }
    library.guesses.conclude(reader, script, start);
    library.output.append(&Value::unknown([Source::Output(language.to_owned())]));
    library.output
}

impl Host for Library<'_> {
    fn call<'t>(&mut self, reader: &mut Reader, call: &Call<'t>) -> Option<Datum<'t>> {
        let (name, receiver, arguments) = (&*call.name, call.receiver.as_ref(), &call.arguments);
        let positional = arguments.iter().filter(|entry| entry.0.is_empty()).map(|entry| &entry.1);
        let mut choices = receiver.into_iter().chain(positional.clone()).next().cloned().map_or(vec![], Datum::choices);
        let mut values: Vec<Value> = receiver.into_iter().chain(positional).map(Datum::value).collect();
        if self.language == "perl"
            && name == "open"
            && let [_handle, rest @ ..] = &values[..]
            && !rest.is_empty()
        {
            values = perl_open(&Value::joined(rest, ""));
            choices = Vec::from_iter(values.first().cloned().map(Datum::Text));
        }
        let mut parts = name.rmatch_indices('.').map(|(at, _)| at);
        let (method, qualified) = (&name[parts.next().unwrap_or(0)..], &name[parts.next().map_or(0, |at| at + 1)..]);
        let spellings = [&format!("{}.{name}", self.language), qualified, method.trim_start_matches('.')];
        let spellings = if receiver.is_some() { &[method][..] } else { &spellings };
        let Some(function) = spellings.iter().find(|name| Invocation::of_function(name, &[]).is_some()) else {
            self.joins_streams |= name.ends_with("dup2");
            return self.guesses.call(reader, call).map(Datum::Text);
        };
        choices.resize_with(choices.len().max(1), Datum::unknown);
        let results = choices.into_iter().filter_map(|first| {
            values.iter_mut().take(1).for_each(|value| *value = first.value());
            let mut call = Invocation::of_function(function, &values)
                .filter(|_| reader.spend(values.iter().map(Value::weight).sum()))?;
            add_keywords(&mut call, arguments);
            Some(self.apply(reader, call, first, arguments))
        });
        Some(Datum::any_of(Vec::from_iter(results)))
    }

    fn global(&mut self, name: &str) -> Option<Datum<'static>> {
        let words = self.words.iter().cloned().map(Datum::Text);
        match name {
            "sys.argv" => Some(Datum::list(words)),
            "sys.executable" => Some(Datum::Text(Value::known("python"))),
            "process.execPath" => Some(Datum::Text(Value::known("node"))),
            "__dirname" => Some(Datum::Text(Value::known(format!("{}/..", self.words.first()?.text)))),
            "sys.stdin" | "process.stdin" | "STDIN" | "$stdin" => Some(Datum::Text(self.input.obscured())),
            "os.environ.HOME" | "process.env.HOME" | "ENV.HOME" | "$ENV.HOME" | "Dir.home" => {
                Some(Datum::Text(Value::known("~")))
            }
            _ => None,
        }
    }
}

impl Library<'_> {
    fn apply<'t>(&mut self, reader: &mut Reader, mut call: Invocation, first: Datum<'t>, all: &Entries) -> Datum<'t> {
        let (subject, data) = (first.value(), Value::joined(call.all("text"), "/"));
        let shows =
            call.has("shows") && !all.iter().any(|entry| matches!(&*entry.0, "capture_output" | "stdout" | "file"));
        let result = match call.traits.first().copied().unwrap_or_default() {
            "imports" if is_url(&subject.text) => {
                reader.run_from(&subject);
                Value::unknown([])
            }
            "variable" if all.is_empty() => return Datum::Global("os.environ".to_owned()),
            "opens" if is_url(&subject.text) => reader.connect(Action::Fetch, &subject, &Value::default(), false),
            "imports" => return Datum::Global(subject.text.trim_start_matches("node:").to_owned()),
            "variable" => {
                let name = format!("os.environ.{}", subject.text);
                return self.global(&name).unwrap_or(Datum::Global(name));
            }
            "joins" => data,
            "lists" => {
                reader.emit(Action::List, &reader.path(&data.text), Vec::new());
                return Datum::list([Datum::Text(data)]);
            }
            "moves-to" => {
                reader.change_directory(&subject.text);
                Value::default()
            }
            "opens" if call.first("flags").is_some_and(|mode| mode.text.contains(['w', 'a', 'x', '>'])) => {
                self.outlet = Some((Action::Write, subject.clone()));
                reader.store(&subject, &Value::default(), call.all("flags").any(|mode| mode.text.contains('a')))
            }
            "opens" if subject.text == "0" => self.input.obscured(),
            "opens" => reader.load(&subject),
            "connects" => {
                let parts = all.iter().flat_map(|entry| spread(entry.1.clone()));
                let host =
                    parts.map(|part| part.value()).find(|part| part.text.parse::<u16>().is_err()).unwrap_or(subject);
                self.socket = call.has("live").then(|| host.text.clone());
                self.outlet = Some((Action::Send, host.clone()));
                self.guesses.peer = Some(host.clone());
                reader.connect(Action::Fetch, &host, &data, call.has("live"))
            }
            "writes" => match &self.outlet {
                Some((Action::Write, path)) => reader.store(path, &data, true),
                Some((_, host)) if !data.text.is_empty() => reader.connect(Action::Send, host, &data, false),
                _ if let Some(peer) = &self.guesses.peer => reader.connect(Action::Send, peer, &data, false),
                _ => Value::default(),
            },
            "spawns" => {
                let words = all.iter().filter(|entry| entry.0.is_empty()).skip(1).map(|entry| entry.1.clone());
                let words = [first].into_iter().chain(words.filter(is_word)).flat_map(spread);
                let words = Vec::from_iter(words.map(|word| word.value()));
                reader.isolated(|reader| {
                    call.all("cd").for_each(|directory| reader.change_directory(&directory.text));
                    match &words[..] {
                        [line] => reader.interpret("sh", line, &[], &Value::default()),
                        words => reader.launch(words, &Value::default()),
                    }
                })
            }
            _ => {
                call.traits.extend(call.first("code").map(|_| self.language));
                reader.apply(call, &Value::default())
            }
        };
        if shows {
            self.output.append(&result);
        }
        Datum::Text(result)
    }
}

/// The path and mode of Perl's `open`, which writes `>>path` for them.
fn perl_open(both: &Value) -> Vec<Value> {
    let path = both.text.trim_start_matches(['<', '>', '+', ' ']);
    let mode = [(">>", "a"), (">", "w")].into_iter().find(|(sign, _)| both.text.starts_with(sign));
    vec![both.with_text(path), Value::known(mode.map_or("r", |(_, mode)| mode))]
}

fn spread(datum: Datum) -> Vec<Datum> {
    if let Datum::Entries(_) = datum { datum.items() } else { vec![datum] }
}

/// Whether an argument after a program's name adds to its command line, as options and callbacks do not.
fn is_word(argument: &Datum) -> bool {
    match argument {
        Datum::Entries(entries) => entries.iter().all(|entry| entry.0.is_empty()),
        other => matches!(other, Datum::Text(_)),
    }
}

/// Keyword arguments, and the fields of a record of options.
fn add_keywords(call: &mut Invocation, arguments: &Entries) {
    let fields =
        arguments.iter().flat_map(|entry| if let Datum::Entries(fields) = &entry.1 { &fields[..] } else { &[] });
    for (key, datum) in arguments.iter().chain(fields) {
        let role = table::option_role("keywords", key);
        call.arguments.extend(role.map(|role| (role, datum.value())));
    }
}
