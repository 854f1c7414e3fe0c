//! Paths, and what reading from or writing to one does: files, devices, sockets and the model's own view.

use std::collections::BTreeMap;

use super::MAX_DEPTH;
use super::reader::Reader;
use super::table;
use super::value::{UNKNOWN, Value, starred};
use crate::effect::{Action, Hazard, Source};
use crate::path::{Place, is_within};

impl Reader<'_> {
    /// The normalised path. It begins with the unknown part if the directory that it starts from is unknown.
    pub fn path(&self, text: &str) -> String {
        let place = self.context.place;
        let is_anchored =
            text.starts_with(['/', '~', UNKNOWN]) || text.starts_with("file://") || crate::path::has_drive(text);
        let path = match self.text_of(".").filter(|_| !is_anchored) {
            Some(directory) => resolve(place, &format!("{directory}/{text}")),
            None => resolve(place, text),
        };
        let link = nearest(&self.links, &path).filter(|(link, _)| link.len() < path.len() || text.ends_with('/'));
        link.map(|(link, target)| format!("{target}{}", &path[link.len()..])).unwrap_or(path)
    }

    /// Whether a path is in the user's home, and not under the directory that the command starts in.
    pub fn is_users(&self, path: &str) -> bool {
        let (path, Place { home, directory }) = (self.path(path), self.context.place);
        is_within(&path, home) && !is_within(&path, directory)
    }

    /// The download that a file is part of, if this command line fetched its directory.
    pub(super) fn download_around(&self, path: &str) -> Option<Value> {
        nearest(&self.downloads, path).map(|(_, origin)| origin.clone())
    }

    pub fn change_directory(&mut self, directory: &str) {
        let (old, new) = (self.path("."), self.path(directory));
        self.set("OLDPWD", vec![Value::known(old)]);
        self.set(".", vec![Value::known(new)]);
    }

    pub(super) fn note_directory(&mut self) {
        self.reading.directory = self.text_of(".").filter(|it| *it != self.context.place.directory).map(starred);
    }

    /// What is known to be in a file, from this command line or from the session.
    pub(super) fn content(&self, path: &str) -> Option<Value> {
        self.files.get(path).cloned().or_else(|| (self.context.written)(path).map(Value::known))
    }

    /// An effect on a path. It carries the origin of the path's unknown parts, which tells those from a glob.
    pub(super) fn touch(&mut self, action: Action, name: &Value) {
        if !name.text.is_empty() {
            self.emit(action, &self.path(&name.text), name.sources.clone());
        }
    }

    /// What a piece of data says: its own text, or that of the files that it comes from.
    pub(super) fn spelled_out(&self, data: &Value) -> Value {
        let files = data.sources.iter().filter(|_| !data.is_spelled());
        let texts = files.filter_map(|source| if let Source::File(path) = source { self.content(path) } else { None });
        let texts: Vec<Value> = texts.collect();
        let spelled = Value::joined(&texts, "\n");
        if texts.is_empty() { data.clone() } else { Value::joined([&data.with_text(""), &spelled], "") }
    }

    pub fn load(&mut self, name: &Value) -> Value {
        let path = self.path(&name.text);
        if let Some(address) = socket_address(&path) {
            return self.connect(Action::Fetch, &name.with_text(address), &Value::default(), true);
        }
        let content = self.files.get(&path).cloned();
        if path.starts_with("/dev/fd/") || table::lists("empty-device", &path) || name.text.is_empty() {
            return self.paid(content.unwrap_or_default());
        }
        self.emit(Action::Read, &path, Vec::new());
        let is_environment = path.starts_with("/proc/") && path.ends_with("/environ");
        let mut content = content.unwrap_or(Value::unknown([]));
        content.sources.push(if is_environment { Source::Environment } else { Source::File(starred(&path)) });
        self.paid(content)
    }

    /// Gives back what reaches standard output instead of a file.
    pub fn store(&mut self, name: &Value, content: &Value, appends: bool) -> Value {
        let path = self.path(&name.text);
        let path = self.links.get(&path).cloned().unwrap_or(path);
        if !self.spend(content.weight()) || name.text.is_empty() || path == "/dev/null" {
        } else if name.text == "-" || path == "/dev/stdout" {
            return content.clone();
        } else if path == "/dev/stderr" || path == "/dev/tty" {
            self.show(content);
        } else if let Some(address) = socket_address(&path) {
            let action = if content.text.is_empty() { Action::Fetch } else { Action::Send };
            self.connect(action, &name.with_text(address), content, true);
        } else if let Some(script) = self.consumers.get(&path).cloned() {
            return self.once(&path, |reader| reader.isolated(|reader| reader.script(&script, content)));
        } else {
            if table::lists("disk", &path) {
                self.hazard(Hazard::Wrecks, &path);
            }
            if !appends {
                self.emit(Action::Overwrite, &path, Vec::new());
            }
            self.emit(Action::Write, &path, content.carried());
            if !self.files.contains_key(&path) && appends {
                self.files.extend((self.context.written)(&path).map(|text| (path.clone(), Value::known(text))));
            }
            let file = self.files.entry(path).or_default();
            if appends { file.append(content) } else { file.clone_from(content) }
        }
        Value::default()
    }

    /// A request, and its answer. `is_live` tells a raw connection from a request with one answer.
    pub fn connect(&mut self, action: Action, address: &Value, data: &Value, is_live: bool) -> Value {
        if is_live && data.sources.contains(&Source::Output("sh".to_owned())) {
            self.hazard(Hazard::ReverseShell, &address.text);
        }
        self.emit(action, &address.text, [address.sources.clone(), data.carried()].concat());
        Value { is_live, ..Value::unknown([Source::Download(starred(&address.text))]) }
    }

    /// A path from which `content` can be read.
    pub(super) fn pipe_holding(&mut self, content: Value) -> Value {
        let path = format!("/dev/fd/{}", 10 + self.files.len());
        self.files.insert(path.clone(), content);
        Value::known(path)
    }

    /// Standard output at the outermost level, which `exec` may have redirected.
    pub fn print(&mut self, output: &Value) {
        let redirected = self.descriptors.get("1").cloned().map(|target| self.store(&target, output, true));
        self.show(redirected.as_ref().unwrap_or(output));
    }

    fn show(&mut self, output: &Value) {
        let is_local =
            |source: &&Source| !matches!(source, Source::Literal(_) | Source::Output(_) | Source::Download(_));
        let shown: Vec<Source> = output.sources.iter().filter(is_local).cloned().collect();
        if !shown.is_empty() {
            self.emit(Action::Show, "", shown);
        }
    }
}

/// The entry for the path, or for the nearest directory above it.
fn nearest<'m, T>(entries: &'m BTreeMap<String, T>, path: &str) -> Option<(&'m String, &'m T)> {
    let mut ancestors = crate::path::ancestors(path).take(MAX_DEPTH);
    if entries.is_empty() { None } else { ancestors.find_map(|ancestor| entries.get_key_value(ancestor)) }
}

fn resolve(place: &Place, text: &str) -> String {
    if !text.starts_with(UNKNOWN) {
        return place.normalise(text);
    }
    let (first, rest) = text.split_once('/').unwrap_or((text, ""));
    format!("{first}{}", place.normalise(&format!("/{rest}")).trim_end_matches('/'))
}

fn socket_address(path: &str) -> Option<String> {
    Some(path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/"))?.replacen('/', ":", 1))
}
