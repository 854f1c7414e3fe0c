// Building blocks. Session text reaches the page only through `fill`, as text nodes.

const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const load = (id) => JSON.parse(document.getElementById(id).textContent);
const spell = (text) => text.replace(INVISIBLE, (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`);
const words = (name) => name.replaceAll("_", " ");
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const dateTime = (ms) => new Date(ms).toLocaleString("sv");

function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : spell(String(child)))));
  return element;
}

const builder = (namespace) => (tag, attributes, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
};
const html = builder("http://www.w3.org/1999/xhtml");
const svg = builder("http://www.w3.org/2000/svg");

const quiet = (...text) => html("span", { class: "quiet" }, text);
const badge = (tone, text = tone) => html("span", { class: `badge ${tone}` }, text);
const zoneName = (zone, text = words(zone)) => html("span", { class: `zone ${zone}`, title: words(zone) }, text);
const quote = (tone, name, text) =>
  html("div", { class: `quote ${tone}` }, html("h3", {}, name), html("pre", {}, text));
// For our own sentences, which put commands in backticks.
const withCode = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
const title = (name, ...facts) => html("div", {}, html("h1", {}, name), quiet(facts.filter(Boolean).join(" · ")));

function card(name, aside, ...content) {
  const heading = html("div", { class: "heading" }, html("h2", {}, name), aside);
  return html("section", { class: "card", "aria-label": name }, heading, content);
}
