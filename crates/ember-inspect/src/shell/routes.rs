//! The machines that a connection passes through or really ends at. Behind one of them, `localhost` is not this one.

use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::Value;
use crate::effect::Source;

impl Reader<'_> {
    /// Makes each such machine a destination of whatever the command sends.
    pub(super) fn add_routes(&mut self, call: &mut Invocation) {
        let has = |role| call.first(role).is_some();
        // As git's helper, `ssh` has no host of its own and carries a repository.
        let is_helper = call.has("logs-in") && !has("host");
        let role = match () {
            () if has("upload") || has("pushed") || is_helper => "upload",
            () if has("url") => "url",
            () if has("host") => "host",
            () => return,
        };
        let mut hops = self.hops(call);
        if has("url") {
            hops.extend(table::list("proxy-variable").filter_map(|name| self.text_of(name)).map(Value::known));
        }
        if is_helper && !hops.is_empty() {
            call.arguments.push(("text", Value::unknown([Source::Output("git".to_owned())])));
        }
        for hop in hops {
            let hosts = hop.text.split(',').filter(|host| !matches!(*host, "" | "none") && !host.starts_with("%h"));
            call.arguments.extend(hosts.map(|host| (role, hop.with_text(without_user(host)))));
        }
    }

    fn hops(&mut self, call: &Invocation) -> Vec<Value> {
        let mut hops = Vec::new();
        for (role, value) in &call.arguments {
            match *role {
                "via" => hops.push(value.clone()),
                // `[address:]port:host:port`
                "tunnel" => hops.extend(value.text.rsplit(':').nth(1).filter(is_name).map(|it| value.with_text(it))),
                "helper" => hops.extend(self.hops_of_helper(value)),
                "setting" => hops.extend(self.hops_in_setting(value)),
                "ssh-settings" => {
                    let file = self.load(value);
                    for line in self.spelled_out(&file).text.lines() {
                        hops.extend(self.hops_in_setting(&Value::known(line)));
                    }
                }
                _ => {}
            }
        }
        hops
    }

    fn hops_in_setting(&mut self, setting: &Value) -> Vec<Value> {
        let Some((key, value)) = setting.text.trim().split_once(['=', ' ', '\t']) else { return Vec::new() };
        let value = setting.with_text(value.trim_matches(['=', ' ', '\t', '"']));
        match key.to_lowercase().as_str() {
            "core.sshcommand" => self.hops_of_helper(&value),
            key if table::lists("route-setting", key) => vec![value],
            "proxycommand" if value.text.starts_with("ssh ") => self.hops_of_helper(&value),
            // Any other program may take the connection anywhere.
            "proxycommand" if value.text != "none" => vec![Value::unknown([])],
            _ => Vec::new(),
        }
    }

    /// `helper` is the command with which rsync, git or SSH itself connects.
    fn hops_of_helper(&mut self, helper: &Value) -> Vec<Value> {
        let words = helper.text.split_whitespace().skip(1).map(|word| Value::known(word.trim_matches(['"', '\''])));
        let ssh = Invocation::of_program("ssh", &Vec::from_iter(words));
        // A file of settings can name a helper that names that file.
        let mut hops = if self.descend() { self.hops(&ssh) } else { Vec::new() };
        self.depth -= 1;
        hops.extend(ssh.all("host").cloned());
        hops
    }
}

fn is_name(part: &&str) -> bool {
    part.parse::<u16>().is_err()
}

fn without_user(host: &str) -> &str {
    if host.contains("://") { host } else { host.rsplit('@').next().unwrap_or(host) }
}
