//! The state of one reading, and its limits.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::scopes::Scopes;
use super::syntax::{Command, Script};
use super::value::{Value, starred, weight};
use super::{Context, MAX_BYTES, MAX_DEPTH, MAX_EXPANSION, parser};
use crate::effect::{Action, Effect, Hazard, Reading, Source};

const EXCERPT_CHARS: usize = 120;
const FUEL_PER_BYTE: usize = 32;

pub struct Reader<'a> {
    pub context: Context<'a>,
    pub reading: Reading,
    /// Also holds the positional parameters under `@`, and the current directory under `.`.
    pub(super) variables: Scopes<Variable>,
    pub(super) functions: BTreeMap<String, Rc<Command>>,
    /// What this command line has written so far.
    pub(super) files: BTreeMap<String, Value>,
    /// The directories that it has filled from the network, with their origin.
    pub(super) downloads: BTreeMap<String, Value>,
    /// The symbolic links that it has made, with their targets.
    pub(super) links: BTreeMap<String, String>,
    /// The commands behind each `>( )`, by the path that stands for them.
    pub(super) consumers: BTreeMap<String, Rc<Script>>,
    /// The path that each redirected descriptor leads to.
    pub(super) descriptors: Scopes<Value>,
    /// The functions and files being read, so that recursion ends.
    pub(super) running: Vec<String>,
    /// The origin of the unknown parts in the code being read, as in `sh -c "echo $TOKEN"`.
    pub inherited: Value,
    pub depth: usize,
    fuel: usize,
    /// The files whose length has been added to the fuel.
    allowed: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub(super) struct Variable {
    pub items: Vec<Value>,
    /// What it holds instead if a branch did not run.
    pub alternatives: Vec<Vec<Value>>,
}

impl<'a> Reader<'a> {
    pub fn read(text: &str, context: &Context<'a>, walk: impl FnOnce(&mut Self)) -> Reading {
        let mut reader = Self {
            context: *context,
            reading: Reading::default(),
            variables: Scopes::new(),
            functions: BTreeMap::new(),
            files: BTreeMap::new(),
            downloads: BTreeMap::new(),
            links: BTreeMap::new(),
            consumers: BTreeMap::new(),
            descriptors: Scopes::new(),
            running: Vec::new(),
            inherited: Value::default(),
            depth: 0,
            fuel: MAX_EXPANSION + FUEL_PER_BYTE * text.len(),
            allowed: BTreeSet::new(),
        };
        if text.len() > MAX_BYTES {
            reader.give_up("size")
        } else {
            walk(&mut reader)
        }
        reader.reading
    }

    pub(super) fn parse(&mut self, text: &str) -> Script {
        let parsed = if self.spend(text.len()) { parser::parse(text, self.depth) } else { None };
        parsed.ok_or_else(|| self.give_up("depth")).unwrap_or_default()
    }

    pub fn emit(&mut self, action: Action, target: &str, carries: Vec<Source>) {
        self.emit_in("", action, target, carries);
    }

    pub fn emit_in(&mut self, scope: &str, action: Action, target: &str, mut carries: Vec<Source>) {
        if self.spend(scope.len() + target.len() + weight(&carries)) {
            if carries.len() > 1 {
                let mut seen = BTreeSet::new();
                carries.retain(|source| seen.insert(source.clone()));
            }
            self.reading.effects.push(Effect { action, target: starred(target), carries, scope: starred(scope) });
        }
    }

    /// The program that was run last waits for input.
    pub(super) fn interact(&mut self) {
        let run = self.reading.effects.iter().rev().take(64).find(|effect| effect.action == Action::Run);
        if let Some(program) = run.map(|run| run.target.clone()) {
            self.emit(Action::Interact, &program, Vec::new());
        }
    }

    pub fn hazard(&mut self, kind: fn(String) -> Hazard, evidence: &str) {
        let hazard = kind(starred(&evidence.trim().chars().take(EXCERPT_CHARS).collect::<String>()));
        if self.spend(self.reading.hazards.len()) && !self.reading.hazards.contains(&hazard) {
            self.reading.hazards.push(hazard);
        }
    }

    /// Whether there is fuel left for `cost` bytes of work.
    pub fn spend(&mut self, cost: usize) -> bool {
        if cost < self.fuel {
            self.fuel -= cost
        } else {
            self.give_up("expansion")
        }
        self.fuel > 0
    }

    pub fn refund(&mut self, cost: usize) {
        if self.fuel > 0 {
            self.fuel += cost;
        }
    }

    /// Lets a file that was there before the command cost as much as a command of its length.
    pub(super) fn allow_for(&mut self, path: &str, code: &Value) {
        if code.text.len() > MAX_BYTES {
            self.give_up("size");
        } else if self.fuel > 0 && !self.files.contains_key(path) && self.allowed.insert(path.to_owned()) {
            self.fuel += FUEL_PER_BYTE * code.text.len();
        }
    }

    /// The value, if there is fuel left to copy it.
    pub fn paid(&mut self, value: Value) -> Value {
        if self.spend(value.weight()) { value } else { Value::default() }
    }

    pub fn give_up(&mut self, limit: &str) {
        if std::mem::take(&mut self.fuel) > 0 {
            self.reading.hazards.push(Hazard::Unreadable(limit.to_owned()));
        }
    }

    /// Goes one level deeper, and tells whether the limits allow work there.
    pub fn descend(&mut self) -> bool {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.give_up("depth");
        }
        self.spend(32)
    }

    pub(super) fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let output = if self.descend() { walk(self) } else { Value::default() };
        self.depth -= 1;
        self.paid(output)
    }

    /// Walks with the variables and the directory put back afterwards.
    pub fn isolated(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let mark = self.variables.mark();
        let output = walk(self);
        self.variables.undo(mark..);
        output
    }

    /// Walks a function or file, unless that is what we are in already.
    pub(super) fn once(&mut self, name: &str, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.running.iter().any(|running| running == name) {
            return Value::default();
        }
        self.running.push(name.to_owned());
        let output = self.nested(walk);
        self.running.pop();
        output
    }

    pub(super) fn set(&mut self, name: &str, items: Vec<Value>) {
        if self.spend(name.len() + items.iter().map(Value::weight).sum::<usize>()) {
            self.variables.set(name, Variable { items, alternatives: Vec::new() });
        }
    }

    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        Some(&self.variables.get(name)?.items.first()?.text)
    }
}
