//! Reads scripts and patches into the calls and effects that they hold.
//!
//! One tolerant reader serves all languages: `tokens` splits the text, and `evaluate` follows constants through it.
//! `code` turns the calls that leave the script into effects, with `unlisted` for the functions that we do not know,
//! and `nested` turns them into the tool calls of Codex.

mod bindings;
mod code;
mod datum;
mod diff;
mod evaluate;
mod imports;
mod methods;
mod nested;
mod patch;
pub mod sql;
mod tokens;
mod unlisted;

pub(crate) use self::code::run as run_code;
pub(crate) use self::diff::apply as apply_diff;
pub(crate) use self::patch::apply as apply_patch;
use crate::effect::{Hazard, Reading};
use crate::path::Place;
use crate::shell::cursor::Cursor;
use crate::shell::reader::Reader;
use crate::shell::value::Value;
use crate::shell::{self, Context};

/// A tool call inside a Codex `exec` script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NestedCall {
    /// Empty if it is only known at run time.
    pub name: String,
    /// Each leaf under its dotted path; a bare string is `input`. An unknown part is written `${unknown}`.
    pub arguments: Vec<(String, String)>,
    /// The tool, or the start of its command, is only known at run time.
    pub computed: bool,
}

/// What a piece of Python, JavaScript, Ruby or Perl would do. The language is guessed.
pub fn read_code(code: &str, context: &Context) -> Reading {
    let count = |signs: &[&str]| signs.iter().filter(|sign| code.contains(**sign)).count();
    let languages = [
        (count(&["my $", "$ENV{", "use strict;"]), "code.pl"),
        (count(&["puts ", "require '", "File.", "Net::"]), "code.rb"),
        (count(&["const ", "let ", "var ", "=>", "require(", "console.", "process.", "fetch(", "Sync("]), "code.js"),
        (count(&["import ", "def ", "print(", "os."]), "code.py"),
    ];
    shell::read_program(languages.iter().max_by_key(|entry| entry.0).map_or("", |entry| entry.1), code, context)
}

/// What a Codex patch would do. A write carries the added lines.
pub fn read_patch(patch: &str, place: &Place) -> Reading {
    Reader::read(patch, &Context { place, written: &|_| None, written_paths: &Vec::new }, |reader| {
        apply_patch(reader, &Value::known(patch))
    })
}

/// The tool calls that a Codex `exec` script may make. The error names the limit that the script is past.
pub fn nested_calls(js: &str) -> Result<Vec<NestedCall>, String> {
    let mut calls = Vec::new();
    let reading = Reader::read(
        js,
        &Context { place: &Place::default(), written: &|_| None, written_paths: &Vec::new },
        |reader| {
            let script = parse(reader, js, "javascript");
            calls = nested::collect(reader, &script);
        },
    );
    match reading.hazards.first() {
        Some(Hazard::Unreadable(limit)) => Err(format!("the script is past the limit on {limit}")),
        _ => Ok(calls),
    }
}

fn parse<'t>(reader: &mut Reader, code: &'t str, language: &str) -> Vec<tokens::Token<'t>> {
    let script = reader.spend(code.len()).then(|| tokens::tokens(&mut Cursor { rest: code }, language, '{', 0));
    script.flatten().ok_or_else(|| reader.give_up("depth")).unwrap_or_default()
}
