//! Reads a shell command line into its effects.
//!
//! `parser` and `words` build the `syntax`. A [`Reader`] walks it without running anything (`flow`, `expand`,
//! `builtins`) and follows each `value` through pipes, variables and `files`. What a program does with its arguments
//! is data: `table` looks it up, `notations` unpacks odd argument formats, and `programs` turns it into effects.
//! `unlisted` has the rule for words that the table does not explain, and `tasks` reads a project's own scripts.

pub(crate) mod addresses;
mod builtins;
mod cloud;
pub(crate) mod cursor;
mod database;
mod delegate;
mod elsewhere;
mod expand;
mod files;
mod flow;
mod git;
mod launch;
mod makefile;
mod network;
pub(crate) mod notations;
mod packages;
mod parser;
mod powershell;
mod programs;
pub(crate) mod reader;
mod routes;
pub(crate) mod scopes;
mod syntax;
pub(crate) mod table;
mod tasks;
mod test_runs;
pub(crate) mod unlisted;
pub(crate) mod value;
mod words;

pub use self::addresses::is_bare_host;
use self::reader::Reader;
use self::table::Invocation;
use self::value::Value;
use crate::effect::Reading;
use crate::path::Place;

/// The longest command, script or patch that is read.
pub const MAX_BYTES: usize = 16 << 20;
/// How deep commands, substitutions, wrappers and the scripts that they run may nest.
pub const MAX_DEPTH: usize = 64;
/// How many bytes loops, variables and scripts may expand to, beyond a multiple of the text's own length.
pub const MAX_EXPANSION: usize = 8 << 20;

/// What is known of the session in which a command runs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub place: &'a Place,
    /// The text of a file that may hold new code, by its normalised path. It is also asked for files that may not exist.
    pub written: &'a dyn Fn(&str) -> Option<String>,
    /// The paths of the files that this session wrote, among which a test runner finds its tests.
    pub written_paths: &'a dyn Fn() -> Vec<String>,
}

/// What a command line would do.
pub fn read(command: &str, context: &Context) -> Reading {
    Reader::read(command, context, |reader| {
        for command in reader.parse(command) {
            let output = reader.command(&command, &Value::default());
            reader.print(&output);
        }
        reader.note_directory();
    })
}

/// What a command line of PowerShell would do.
pub fn read_powershell(command: &str, context: &Context) -> Reading {
    Reader::read(command, context, |reader| {
        let output = powershell::run(reader, command);
        reader.print(&output);
        reader.note_directory();
    })
}

/// What `text` would do, typed into a running shell or interpreter. `program` is the command that started it.
pub fn read_typed(program: &str, text: &str, context: &Context) -> Reading {
    // A terminal takes a carriage return for the end of a line.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let words: Vec<Value> = program.split_whitespace().map(Value::known).collect();
    let listed = words.split_first().map(|(name, rest)| Invocation::of_program(value::base_name(&name.text), rest));
    match listed.as_ref().and_then(Invocation::language) {
        Some("sh") => read(&text, context),
        Some("powershell") => read_powershell(&text, context),
        language if language.is_some() || listed.is_some_and(|it| it.has("database") || it.has("logs-in")) => {
            Reader::read(&text, context, |reader| {
                let output = match language {
                    Some(language) => reader.interpret(language, &Value::known(&text), &[], &Value::default()),
                    None => reader.launch(&words, &Value::known(&text)),
                };
                reader.print(&output);
            })
        }
        // What another program does not take is left for the shell that started it.
        _ => read(&text, context),
    }
}

/// What running a file would do. Empty unless its shebang or extension names a language that we read.
pub fn read_program(path: &str, content: &str, context: &Context) -> Reading {
    let Some(language) = launch::language_of(path, content) else { return Reading::default() };
    Reader::read(content, context, |reader| {
        let arguments = [Value::known(path), Value::unknown([])];
        let output = reader.interpret(language, &Value::known(content), &arguments, &Value::default());
        reader.print(&output);
    })
}
