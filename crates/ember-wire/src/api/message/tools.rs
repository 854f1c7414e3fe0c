//! Tool definitions, in any dialect.

use super::{Contents, Entry, Fill, Target, whole};
use crate::api::calls;
use crate::api::outline::Node;
use crate::{Item, Origin, Tool, json};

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
        // Claude Code searches the web in a side request that offers this tool alone.
        self.offers_tools |= !kind.starts_with("web_search_");

        let tool = calls::chat_body(tool);
        let name = calls::qualified(namespace, &tool.get("name").or(tool.get("type")).text());
        let (description, input) = (tool.get("description"), tool.get("input_schema").or(tool.get("parameters")));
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
