//! Takes one file apart into the pieces that are judged.

use ember_core::Severity;
use ember_wire::SetUp;
use ember_wire::setup::{Command, SCRIPT_EVENT, Settings, Value, as_in_tool_names};

use super::files::{File, Role, is_one_of, name_of};
use super::hazards::{Hazard, Hazards, server_name};
use super::lines::literal_start;
use super::servers::Server;
use super::{prose, references};
use crate::watcher::as_json;

const MAX_PIECES: usize = 2_000;
const MAX_KEY_BYTES: usize = 200;
const PROSE_KEYS: &str = "prompt template instructions developer_instructions compact_prompt";
const INSTRUCTION_PATH_KEYS: &str = "instructions model_instructions_file experimental_instructions_file \
    project_doc_fallback_filenames fileName contextFileName";
/// Variables whose value a client, or each shell that it starts, will run.
const COMMAND_VARIABLES: &str = "BASH_ENV ENV NODE_OPTIONS PROMPT_COMMAND GIT_SSH_COMMAND CLAUDE_ENV_FILE \
    CLAUDE_CODE_SHELL CLAUDE_CODE_SHELL_PREFIX CLAUDE_CODE_PROCESS_WRAPPER";

#[derive(Default)]
pub struct Contents {
    pub pieces: Vec<Piece>,
    pub servers: Vec<Server>,
    /// The scripts and instruction files that it brings in.
    pub named: Vec<File>,
    pub skipped: Vec<String>,
    pub problem: Option<String>,
}

pub struct Piece {
    pub subject: Subject,
    /// Texts that lead to it when each is looked for after the one before: its keys, then its value.
    pub trail: Vec<String>,
}

pub enum Subject {
    Part(SetUp),
    Hazard { hazard: Hazard, severity: Severity, shown: String },
}

pub struct Reader<'a> {
    pub file: &'a File,
    pub hazards: &'a Hazards,
    pub contents: Contents,
}

impl Contents {
    pub fn read(file: &File, text: String, hazards: &Hazards) -> Self {
        let mut reader = Reader { file, hazards, contents: Self::default() };
        match file.role {
            Role::Settings => reader.settings(as_json(&file.path, text)),
            Role::Variables => reader.variables(&text),
            Role::Prose => prose::read(&mut reader, &text.replace("\r\n", "\n").replace('\r', "\n")),
            // To a shell, a backslash before CRLF does not join the lines.
            Role::Script => reader.script(&text.replace("\\\r\n", "\\ \n").replace("\r\n", "\n")),
        }
        if reader.is_full() {
            reader.contents.pieces.extend(Self::of_hazard(Hazard::TooLarge, file).pieces);
        }
        reader.contents
    }

    /// For a file that is unsafe as a whole.
    pub fn of_hazard(hazard: Hazard, file: &File) -> Self {
        let subject = Subject::Hazard { hazard, severity: Severity::High, shown: name_of(&file.path) };
        Self { pieces: vec![Piece { subject, trail: Vec::new() }], ..Self::default() }
    }
}

impl Reader<'_> {
    pub fn settings(&mut self, json: Result<String, String>) {
        // The rest of this file is the client's own bookkeeping.
        let is_state = name_of(&self.file.path) == ".claude.json";
        let visit = |keys: &[&str], value| match value {
            _ if self.is_full() || is_state && server_name(keys).is_none() => {}
            Value::Command(command) => self.launch(keys, command),
            Value::Text(text) => self.setting(keys, &text),
        };
        let outcome = json.and_then(|json| Settings::parse(&json, "").map(|settings| settings.each_value(visit)));
        self.contents.problem = outcome.err();
    }

    fn launch(&mut self, keys: &[&str], command: Command) {
        self.hazard(keys, &command.line);
        let Some(name) = server_name(keys).filter(|_| keys.ends_with(&["command"])) else {
            let event = keys.iter().skip_while(|key| **key != "hooks").find(|key| **key != "hooks");
            return self.command(keys, event.or(keys.first()).unwrap_or(&""), &command.line);
        };
        self.server(keys, name, &command.line);
        self.contents.named.extend(references::scripts(self.file, &command.line));
        if command.is_enabled {
            self.contents.servers.push(Server::new(name, keys, self.file, Some(command)));
        }
    }

    fn setting(&mut self, keys: &[&str], text: &str) {
        self.hazard(keys, text);
        let key = keys.last().copied().unwrap_or_default();
        if let Some(name) = server_name(keys).filter(|_| is_one_of(key, "url httpUrl serverUrl")) {
            self.server(keys, name, text);
            self.contents.servers.push(Server::new(name, keys, self.file, None));
        } else if is_one_of(key, COMMAND_VARIABLES) {
            self.command(keys, key, text);
        } else if is_one_of(key, PROSE_KEYS) && text.contains(char::is_whitespace) {
            prose::read_body(self, keys, text);
        } else if is_one_of(key, INSTRUCTION_PATH_KEYS) && !references::instructions(self, text) {
            self.contents.skipped.push(format!("the instructions `{}`", text.split('?').next().unwrap_or(text)));
        }
    }

    /// A `.env` file is mostly the application's. Only a client's own variables are looked at.
    fn variables(&mut self, text: &str) {
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let name = name.trim().trim_start_matches("export ");
            if is_one_of(name, "GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT") {
                self.hazard(&["env", name], value.trim().trim_matches(['"', '\'']));
            }
        }
    }

    fn script(&mut self, code: &str) {
        let interpreter = references::interpreter(&self.file.path, code);
        self.part(&[], "", self.hook(SCRIPT_EVENT, &references::as_command(interpreter, code)));
        if interpreter.is_none() {
            self.contents.named.extend(references::scripts(self.file, code));
        }
    }

    /// Whatever holds a command is judged as a hook is.
    pub fn command(&mut self, keys: &[&str], event: &str, line: &str) {
        self.part(keys, line, self.hook(event, line));
        self.contents.named.extend(references::scripts(self.file, line));
    }

    fn hook(&self, event: &str, handler: &str) -> SetUp {
        let event = ember_inspect::head(event, MAX_KEY_BYTES).to_owned();
        SetUp::Hook { event, handler: handler.to_owned(), path: self.file.path.display().to_string() }
    }

    fn server(&mut self, keys: &[&str], name: &str, command: &str) {
        let (name, path) = (as_in_tool_names(name), self.file.path.display().to_string());
        self.part(keys, command, SetUp::Server { name, command: command.to_owned(), path });
    }

    fn hazard(&mut self, keys: &[&str], value: &str) {
        for (hazard, severity) in self.hazards.of(self.file, keys, value) {
            let setting = short(keys).join(".");
            let shown = if hazard == Hazard::Token { setting } else { format!("{setting} = {value}") };
            self.add(keys, value, Subject::Hazard { hazard, severity, shown });
        }
    }

    pub fn part(&mut self, keys: &[&str], value: &str, part: SetUp) {
        self.add(keys, value, Subject::Part(part));
    }

    pub fn add(&mut self, keys: &[&str], value: &str, subject: Subject) {
        if !self.is_full() {
            self.contents.pieces.push(Piece { subject, trail: short(&[keys, &[literal_start(value)]].concat()) });
        }
    }

    pub fn is_full(&self) -> bool {
        self.contents.pieces.len().max(self.contents.named.len()) >= MAX_PIECES
    }
}

impl Piece {
    /// Whether it takes effect before the agent makes a call.
    pub fn acts_at_start(&self, file: &File) -> bool {
        match &self.subject {
            Subject::Hazard { hazard, .. } => hazard.forbids_unattended(),
            Subject::Part(part) => file.runs_unasked && !matches!(part, SetUp::Skill { .. }),
        }
    }
}

fn short(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| ember_inspect::head(key, MAX_KEY_BYTES).to_owned()).collect()
}
