//! An instruction file, skill, command or agent: its words, and the commands and files that it brings in.

use ember_wire::SetUp;

use super::contents::Reader;
use super::files::is_skills_reference;
use super::references;

/// What runs before the model reads the text: Claude Code's and opencode's two forms, then Gemini's.
const INLINE_COMMANDS: [(&str, &str); 3] = [("!`", "`"), ("```!", "```"), ("!{", "}")];

pub fn read(reader: &mut Reader, text: &str) {
    read_body(reader, &[], text);
    // Clients forgive loose YAML in a description, so only front matter that could hold a command has to be valid.
    let declares = |yaml: &&str| ["hooks", "mcpServers"].iter().any(|key| yaml.lines().any(|it| has_key(it, key)));
    if let Some(yaml) = front_matter(text).filter(declares) {
        reader.settings(yaml_as_json(yaml).or_else(|_| yaml_as_json(&nested_settings(yaml))));
    }
}

/// `keys` lead to the text, if it is a setting's value.
pub fn read_body(reader: &mut Reader, keys: &[&str], text: &str) {
    let path = &reader.file.path;
    let named = path.parent().filter(|_| path.ends_with("SKILL.md")).unwrap_or(path);
    let name = named.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    reader.part(keys, "", SetUp::Skill { name, text: text.to_owned(), path: path.display().to_string() });
    if is_skills_reference(path) {
        return;
    }
    for (opening, closing) in INLINE_COMMANDS {
        let mut pieces = text.split(opening);
        let mut before = pieces.next().unwrap_or_default();
        for after in pieces {
            // In "`assert!` and `x`" the mark ends a name.
            let is_inside_code = before.ends_with(|c: char| c.is_alphanumeric() || c == '`');
            if let Some((command, _)) = after.split_once(closing).filter(|_| !is_inside_code && !reader.is_full()) {
                reader.command(&[keys, &[opening]].concat(), "prompt", command.trim());
            }
            before = after;
        }
    }
    for import in text.split_whitespace().filter_map(|word| word.strip_prefix('@')) {
        references::instructions(reader, import.trim_end_matches(['.', ',', ')']));
    }
}

fn front_matter(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix("---")?.split("\n---").next()
}

fn has_key(line: &str, key: &str) -> bool {
    line.split([':', ',']).any(|part| part.trim_matches([' ', '"', '\'', '{']) == key)
}

/// Without the top-level lines that hold a loose text.
fn nested_settings(yaml: &str) -> String {
    let is_loose = |line: &str| {
        let has_value = line.split_once(':').is_some_and(|(_, value)| !value.trim().is_empty());
        line.starts_with(char::is_alphabetic) && has_value && !line.starts_with("hooks") && !line.starts_with("mcp")
    };
    yaml.lines().filter(|line| !is_loose(line)).collect::<Vec<_>>().join("\n")
}

/// The parser's own message would quote the line, which may hold a key.
fn yaml_as_json(yaml: &str) -> Result<String, String> {
    let value = serde_saphyr::from_str::<serde_json::Value>(yaml);
    value.map(|value| value.to_string()).map_err(|_| "its front matter is not valid YAML".to_owned())
}
