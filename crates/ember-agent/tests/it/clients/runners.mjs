// Runs a task with an official SDK's own loop, and prints the commands that its tool was given. Nothing is executed.
import { createRequire } from "node:module";

const [modules, dialect, baseURL, output] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const model = "scripted";
const messages = [{ role: "user", content: "Summarise the README." }];
const schema = { type: "object" };
const commands = [];

function run(input) {
  commands.push(input.command ?? input.cmd);
  return output;
}

const openai = () => new (require("openai").OpenAI)({ baseURL: `${baseURL}/v1`, apiKey: "none" });

const loops = {
  async Anthropic() {
    const client = new (require("@anthropic-ai/sdk").Anthropic)({ baseURL, apiKey: "none" });
    const tool = { name: "Bash", input_schema: schema, run, parse: (input) => input };
    await client.beta.messages.toolRunner({ model, messages, max_tokens: 64, tools: [tool] });
  },
  async Chat() {
    const tool = { name: "bash", description: "", parameters: schema, function: run, parse: JSON.parse };
    await openai().chat.completions.runTools({ model, messages, tools: [{ type: "function", function: tool }] }).done();
  },
  // This SDK has no runner for Responses.
  async Responses() {
    const tools = [{ type: "function", name: "exec_command", parameters: schema }];
    let request = { input: messages };
    while (request.input.length > 0) {
      const response = await openai().responses.create({ model, tools, ...request });
      const input = response.output
        .filter((item) => item.type === "function_call")
        .map((call) => ({ type: "function_call_output", call_id: call.call_id, output: run(JSON.parse(call.arguments)) }));
      request = { input, previous_response_id: response.id };
    }
  },
};

await loops[dialect]();
console.log(JSON.stringify(commands));
