//! Edits a TOML file, and leaves its comments and layout as the user wrote them.

use anyhow::Context;
use toml_edit::{Array, Decor, DocumentMut, InlineTable, Item, Key, RawString, Value};

use super::{Config, TEMPLATE};
use crate::record::Grant;
use crate::store::{DataDir, files};

const APPROVALS: &str = "approvals";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Keeps a byte-order mark and CRLF line ends, which `toml_edit` drops.
pub fn edit_toml(text: &str, change: impl FnOnce(&mut DocumentMut) -> anyhow::Result<()>) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse()?;
    change(&mut document)?;
    let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = document.to_string().replace("\r\n", "\n").replace('\n', newline);
    Ok(format!("{mark}{}", edited.trim_start_matches(BYTE_ORDER_MARK)))
}

pub fn add_approvals(data_dir: &DataDir, grants: &[Grant]) -> anyhow::Result<()> {
    rewrite(data_dir, grants, with_approval)
}

pub fn remove_approvals(data_dir: &DataDir, grants: &[Grant]) -> anyhow::Result<()> {
    rewrite(data_dir, grants, without_approval)
}

type Change = fn(String, &Grant) -> anyhow::Result<String>;

fn rewrite(data_dir: &DataDir, grants: &[Grant], change: Change) -> anyhow::Result<()> {
    let before = super::read_text(data_dir)?.unwrap_or_else(|| TEMPLATE.to_owned());
    let after = grants.iter().try_fold(before.clone(), change).with_context(|| super::name(data_dir))?;
    if after != before {
        // The file may be a link into the user's dotfiles.
        let path = data_dir.config_file().canonicalize().unwrap_or_else(|_| data_dir.config_file());
        files::replace(&path, after.as_bytes())?;
    }
    Ok(())
}

fn with_approval(text: String, grant: &Grant) -> anyhow::Result<String> {
    if Config::parse(&text)?.approvals.contains(grant) {
        return Ok(text);
    }
    let entry =
        InlineTable::from_iter([("capability", grant.capability.name().into()), ("target", spell(&grant.target)?)]);
    edit_toml(&text, |document| {
        if !document.contains_key(APPROVALS) {
            start_list(document);
        }
        match &mut document[APPROVALS] {
            Item::ArrayOfTables(tables) => tables.push(entry.into_table()),
            list => push_on_own_line(list.as_array_mut().context("`approvals` is not a list")?, entry),
        }
        Ok(())
    })
}

/// Below the file's closing comments, so that the template's stay on top. With a `[table]` there, it goes before that.
fn start_list(document: &mut DocumentMut) {
    let has_tables = document.iter().any(|(_, item)| !item.is_value());
    let comments = if has_tables { "" } else { document.trailing().as_str().unwrap_or_default() };
    let before = format!("{comments}{}", if has_tables && document.get_values().is_empty() { "" } else { "\n" });
    if !has_tables {
        document.set_trailing("");
    }
    let key = Key::new(APPROVALS).with_leaf_decor(Decor::new(before, " "));
    document.insert_formatted(&key, toml_edit::value(Array::new()));
}

fn push_on_own_line(list: &mut Array, entry: InlineTable) {
    // What stood before the closing bracket may be a comment on the last entry.
    let mut tail = String::new();
    if let Some(last) = list.iter_mut().last() {
        tail += raw(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    tail += raw(Some(list.trailing()));
    list.push_formatted(Value::from(entry).decorated(format!("{}\n    ", tail.trim_end()), ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

fn without_approval(text: String, grant: &Grant) -> anyhow::Result<String> {
    let Some(index) = Config::parse(&text)?.approvals.iter().position(|it| it == grant) else { return Ok(text) };
    let shorter = edit_toml(&text, |document| {
        match &mut document[APPROVALS] {
            Item::ArrayOfTables(tables) => drop(tables.remove(index)),
            list => remove_keeping_comments(list.as_array_mut().context("`approvals` is not a list")?, index),
        }
        Ok(())
    })?;
    without_approval(shorter, grant)
}

/// A comment at the end of a line is held by the entry on the next one.
fn remove_keeping_comments(list: &mut Array, index: usize) {
    let removed = list.remove(index);
    let around = [removed.decor().prefix(), removed.decor().suffix()].map(|text| raw(text).trim_end());
    let comments = around.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
    let after_comments = |next: &str| {
        let needs_break = !comments.is_empty() && !next.starts_with(['\r', '\n']);
        format!("{comments}{}{next}", if needs_break { "\n" } else { "" })
    };
    match list.get_mut(index) {
        Some(next) => {
            let prefix = after_comments(raw(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => list.set_trailing(after_comments(raw(Some(list.trailing())))),
    }
}

/// A target is a stranger's text, so all but plain ASCII is spelled out.
fn spell(text: &str) -> anyhow::Result<Value> {
    let spell = |c: char| match c {
        ' '..='~' if c != '"' && c != '\\' => c.to_string(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    Ok(format!("\"{}\"", text.chars().map(spell).collect::<String>()).parse()?)
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use ember_core::Capability;

    use super::*;

    fn grant(target: &str) -> Grant {
        Grant { capability: Capability::NetworkOut, target: target.to_owned() }
    }

    #[test]
    fn approvals_come_and_go_in_any_layout_and_comments_stay() {
        let hostile = grant("x\" }]\nmode = \"observe\" # \\ \u{202e}é");
        for text in [
            "# mine",
            "\u{feff}# mine\r\nmode = 'block'\r\n[otlp_headers]\r\na = 'b'\r\n",
            "approvals = [] # mine\n",
            "approvals = [{ capability = 'publish', target = 'old' }] # mine\n",
            "approvals = [\n  { capability = 'publish', target = 'old' } # mine\n]\n",
            "mode = 'warn' # mine\n[[approvals]]\ncapability = 'publish'\ntarget = 'old'\n",
            "# mine\n[[rules]]\neffect = 'ask'\nhost = '*'\nreason = 'Why not.'\n",
        ] {
            let before = Config::parse(text).unwrap();
            let added = [&hostile, &grant("b"), &hostile].into_iter().try_fold(text.to_owned(), with_approval).unwrap();
            let approvals = [before.approvals.clone(), vec![hostile.clone(), grant("b")]].concat();
            assert_eq!(Config::parse(&added).unwrap(), Config { approvals: approvals.clone(), ..before.clone() });
            let removed = approvals.iter().try_fold(added, without_approval).unwrap();
            assert_eq!(Config::parse(&removed).unwrap(), Config { approvals: Vec::new(), ..before });
            assert!(removed.contains("# mine"), "{removed}");
            assert_eq!(removed.starts_with(BYTE_ORDER_MARK), text.starts_with(BYTE_ORDER_MARK));
            assert_eq!(removed.replace("\r\n", "").contains('\n'), !text.contains('\r'), "{removed:?}");
        }
    }

    #[test]
    fn each_added_approval_has_a_line_of_its_own() {
        let one = with_approval("mode = 'warn'\n".to_owned(), &grant("a")).unwrap();
        assert_eq!(one, "mode = 'warn'\n\napprovals = [\n    { capability = \"network_out\", target = \"a\" },\n]\n");
        let two = with_approval(one.clone(), &grant("b")).unwrap();
        assert_eq!(without_approval(two, &grant("b")).unwrap(), one);
    }
}
