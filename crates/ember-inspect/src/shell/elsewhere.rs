//! Commands that run on another machine or in a container, and what is left of their effects here.

use std::mem::take;

use super::packages::package_name;
use super::reader::Reader;
use super::table::Invocation;
use super::value::{Value, base_name, starred};
use crate::effect::{Action, Effect, Source};
use crate::path::is_within;

impl Reader<'_> {
    /// A command on another machine touches none of this one's files or processes.
    pub(super) fn remotely(&mut self, call: &Invocation, input: &Value) {
        let words: Vec<Value> = call.all("remote").cloned().collect();
        if words.is_empty() && input.text.is_empty() {
            return self.interact();
        }
        let (_, effects) = self.apart(|reader| match &words[..] {
            [] if input.is_spelled() => reader.shell(input, &Value::default()),
            [_, _, ..] if call.first("machine").is_some() => reader.launch(&words, input),
            _ => reader.shell(&Value::joined(&words, " "), input),
        });
        let host = call.first("host").or(call.first("machine")).map(|host| starred(&host.text)).unwrap_or_default();
        for effect in effects {
            self.reading.effects.push(match effect.action {
                Action::DeleteTree => Effect { action: Action::RemoteDelete, scope: host.clone(), ..effect },
                Action::Destroy(_) | Action::RemoteDelete => Effect { scope: host.clone(), ..effect },
                Action::Run | Action::Deploy => effect,
                _ => continue,
            });
        }
    }

    /// A container shares this machine's network, and the files that are mounted in it.
    pub(super) fn contained(&mut self, call: &Invocation, input: &Value) -> Value {
        let image = call.first("image").map_or("", |image| package_name(&image.text));
        // An image with no owner in its name is an official one, or was built here.
        if image.contains('/') {
            self.emit_in("image", Action::Install, image, Vec::new());
        }
        let mut words: Vec<Value> = call.first("entrypoint").into_iter().chain(call.all("inside")).cloned().collect();
        // An image is often named after the program that takes its arguments.
        let is_argument = |word: &Value| word.text.starts_with('-') || word.text.contains("://");
        if words.first().is_some_and(is_argument) {
            words.insert(0, Value::known(base_name(image)));
        }
        let mounts: Vec<(String, String)> = call.all("mount").filter_map(|mount| self.mount(&mount.text)).collect();
        mounts.iter().for_each(|(outside, _)| self.emit(Action::Read, outside, Vec::new()));
        let (mut output, effects) = self.apart(|reader| {
            reader.change_directory(call.first("workdir").map_or("/", |directory| &directory.text));
            call.all("exported").for_each(|setting| reader.assign(setting, None));
            reader.launch(&words, input)
        });
        let outside = |path: &str| {
            let (outside, inside) = mounts.iter().find(|(_, inside)| is_within(path, inside))?;
            Some(format!("{outside}{}", &path[inside.trim_end_matches('/').len()..]))
        };
        let translated = |source: Source| match source {
            Source::File(ref path) if !input.sources.contains(&source) => outside(path).map(Source::File),
            other => Some(other),
        };
        for mut effect in effects {
            use Action::*;
            effect.carries = effect.carries.into_iter().filter_map(translated).collect();
            match effect.action {
                Read | List | Write | Overwrite | Delete | DeleteTree | Execute => match outside(&effect.target) {
                    Some(path) => effect.target = path,
                    None => continue,
                },
                Assign | Persist | Grant | Kill | RepoInit | RepoRead | RepoWrite | Stage => continue,
                _ => {}
            }
            self.reading.effects.push(effect);
        }
        output.sources = output.sources.into_iter().filter_map(translated).collect();
        output
    }

    /// The two paths of `outside:inside` or `source=outside,target=inside`.
    fn mount(&self, text: &str) -> Option<(String, String)> {
        let field = |names: &[&str]| text.split(',').find_map(|it| names.iter().find_map(|name| it.strip_prefix(name)));
        let named = field(&["source=", "src="]).zip(field(&["target=", "dst=", "destination="]));
        let (outside, inside) = named.or_else(|| text.split(':').next().zip(text.split(':').nth(1)))?;
        outside.starts_with(['/', '~', '.']).then(|| (self.path(outside), self.path(inside)))
    }

    /// Walks among other files than ours, and takes the effects back out of the reading.
    fn apart(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> (Value, Vec<Effect>) {
        let (start, files) = (self.reading.effects.len(), take(&mut self.files));
        let output = self.isolated(walk);
        self.files = files;
        (output, self.reading.effects.split_off(start))
    }
}
