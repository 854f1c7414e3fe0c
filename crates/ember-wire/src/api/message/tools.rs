//! Tool definitions, in any dialect.

use super::{Contents, Entry, Fill, Target, whole};
use crate::api::outline::Node;
use crate::api::{calls, gemini};
use crate::{Item, Origin, Tool, json};

const SCHEMA_KEYS: [&str; 3] = ["parameters", "parametersJsonSchema", "parameters_json_schema"];

impl Contents {
    pub fn of_tools(tools: &Node) -> Self {
        let mut contents = Self::default();
        contents.tools(tools, "");
        contents
    }

    pub(super) fn tools(&mut self, tools: &Node, namespace: &str) {
        tools.elements().for_each(|tool| self.tool(tool, namespace));
    }

    pub(super) fn tool(&mut self, tool: &Node, namespace: &str) {
        let kind = tool.get("type").text();
        if kind == "namespace" {
            return self.namespace(tool);
        }
        let declarations = tool.get("functionDeclarations").or(tool.get("function_declarations"));
        if kind.is_empty() && tool.get("name").or(tool.get("function")).is_null() {
            // Gemini's own tools have no name, and come beside the declarations.
            for declaration in declarations.elements() {
                self.offers_tools = true;
                self.define(gemini::tool_name(&declaration.get("name").text()), declaration);
            }
            return;
        }
        // Claude Code searches the web in a side request that offers this tool alone.
        self.offers_tools |= !kind.starts_with("web_search_");

        let tool = calls::chat_body(tool);
        let name = calls::qualified(namespace, &tool.get("name").or(tool.get("type")).text());
        self.define(name, tool);
    }

    fn define(&mut self, name: String, tool: &Node) {
        let description = tool.get("description");
        let input = SCHEMA_KEYS.iter().fold(tool.get("input_schema"), |found, key| found.or(tool.get(key)));
        let examples = tool.get("input_examples");
        // An order can hide in any key or value of a schema, so a placeholder leaves none of it.
        let targets = [(description, Fill::String), (input, Fill::EmptySchema), (examples, Fill::EmptyList)]
            .into_iter()
            .filter(|(value, _)| !value.is_null())
            .map(|(value, fill)| Target { value: value.span(), fill })
            .collect();
        let parts = [("", input), ("input_examples.", examples), ("annotations.", tool.get("annotations"))];
        let schema = parts.into_iter().flat_map(|(prefix, part)| leaves(prefix, part)).collect();
        let item = Item::Tool(Tool { name, description: description.text().into_owned(), schema });
        self.entries.push(Entry { item, targets });
    }

    fn namespace(&mut self, namespace: &Node) {
        let (name, description) = (namespace.get("name").text(), namespace.get("description"));
        if let Some(server) = name.strip_prefix("mcp__") {
            let origin = Origin::ServerInstructions { server: server.trim_end_matches('_').to_owned() };
            self.parts(description, whole(origin, &description.text()));
        }
        self.tools(namespace.get("tools"), &name);
    }
}

/// A part that cannot be flattened still reaches the model, and so is given whole.
fn leaves(prefix: &str, part: &Node) -> impl Iterator<Item = (String, String)> {
    let json = part.json();
    let leaves = json::flatten(&json).unwrap_or_else(|_| vec![(String::new(), json.into_owned())]);
    // Only the server's own annotations may go by that name, and no member of a schema.
    let is_posing = move |path: &str| prefix.is_empty() && path.starts_with("annotations.");
    leaves
        .into_iter()
        .map(move |(path, value)| (format!("{}{path}", if is_posing(&path) { "schema." } else { prefix }), value))
}
