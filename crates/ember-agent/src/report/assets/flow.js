// The data-flow graph: boxes for the part in focus, and a map of the whole session.

const BOX = { width: 168, height: 58, across: 210, down: 88, margin: 18, letters: 22 };
const MIN_SCALE = 0.8;

function flowDiagram(graph, focus, choose) {
  const ids = surroundings(graph, focus.seeds);
  const edges = graph.edges.filter(({ from, to }) => ids.includes(from) && ids.includes(to));
  const places = arrange(ids, edges, focus.lit);
  const corner = (id) => ({ x: BOX.margin + places.get(id).column * BOX.across, y: BOX.margin + places.get(id).row * BOX.down });
  const width = Math.max(...ids.map((id) => corner(id).x)) + BOX.width + BOX.margin;
  const height = Math.max(...ids.map((id) => corner(id).y)) + BOX.height + BOX.margin;

  const arrow = (id) => svg("marker",
    { id, viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
    svg("path", { d: "M0 0 10 5 0 10z" }));
  const line = (edge) => {
    const isLit = focus.lit.has(edge.from) && focus.lit.has(edge.to);
    return svg("path", {
      class: `edge ${edge.link} ${isLit ? "lit" : ""}`,
      d: route(corner(edge.from), corner(edge.to)),
      "marker-end": `url(#${isLit ? "lit-arrow" : "arrow"})`,
    });
  };
  const diagram = svg("svg", { class: "flow", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Data flow in focus" },
    arrow("arrow"), arrow("lit-arrow"), edges.map(line), ids.map((id) => box(graph.nodes[id], corner(id), focus, choose)));
  Object.assign(diagram.style, { maxWidth: `${width}px`, minWidth: `${width * MIN_SCALE}px` });
  return diagram;
}

function route(from, to) {
  // An edge that runs back lies a little lower, clear of the one that it answers.
  const isBack = to.x < from.x;
  const [y1, y2] = [from, to].map(({ y }) => y + BOX.height / 2 + (isBack ? 14 : 0));
  const gap = (BOX.across - BOX.width) * (isBack ? -1 : 1);
  const bend = (x, start, end) => `C${x + gap / 2} ${start} ${x + gap / 3} ${end} ${x + gap} ${end}`;
  const [start, end] = isBack ? [from.x, to.x + BOX.width] : [from.x + BOX.width, to.x];
  if (end - start === gap) return `M${start} ${y1}${bend(start, y1, y2)}`;
  // A long edge runs in the lane between two rows, so that it crosses no box.
  const lane = y2 < y1 ? from.y - 20 : from.y + BOX.height + 9;
  return `M${start} ${y1}${bend(start, y1, lane)}H${end - gap}${bend(end - gap, lane, y2)}`;
}

function box(node, { x, y }, focus, choose) {
  const note = focus.notes.get(node.id);
  return svg("g", {
    class: `node ${node.zone} ${focus.lit.has(node.id) ? "lit" : ""}`,
    transform: `translate(${x} ${y})`,
    tabindex: 0,
    role: "button",
    id: `node-${node.id}`,
    "aria-pressed": node.id === focus.chosen,
    click: () => choose(node.id),
    keydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(node.id);
    },
  },
  svg("title", {}, `${node.kind}, ${words(node.zone)}: ${node.name}`),
  svg("rect", { width: BOX.width, height: BOX.height, rx: node.role === "call" ? 3 : 14 }),
  note && svg("text", { class: "note", x: 2, y: -6 }, note),
  svg("text", { class: "kind", x: 10, y: 17 }, endOf(node.kind)),
  twoLines(node.name).map((line, n) => svg("text", { class: "name", x: 10, y: 33 + 14 * n }, line)));
}

// A path is known by its folder and file name, anything else by its beginning.
function twoLines(name) {
  const text = spell(name).replace(/\s+/g, " ");
  const path = text.match(/^(\/\S*\/)([^\s/]+)/);
  if (text.length <= BOX.letters) return [text];
  if (path) return [endOf(path[1]), startOf(path[2])];
  const first = text.match(new RegExp(`^.{6,${BOX.letters - 1}}[ /]`))?.[0] ?? text.slice(0, BOX.letters);
  return [first, startOf(text.slice(first.length))];
}

const startOf = (text) => (text.length > BOX.letters ? `${text.slice(0, BOX.letters - 1)}…` : text);
const endOf = (text) => (text.length > BOX.letters ? `…${text.slice(1 - BOX.letters)}` : text);

// Every node as a dot: time runs to the right, and each zone has a lane.
function sessionMap(graph, zones, focus, choose) {
  const [width, left, lane] = [1200, 150, 17];
  const lanes = zones.filter((zone) => graph.nodes.some((node) => node.zone === zone));
  const x = (id) => (left + ((width - left - 12) * (id + 0.5)) / graph.nodes.length).toFixed(1);
  const laneY = (zone) => 16 + lanes.indexOf(zone) * lane;
  const y = (id) => laneY(graph.nodes[id].zone);
  const lines = (edges) => edges.map(({ from, to }) => `M${x(from)} ${y(from)}L${x(to)} ${y(to)}`).join("");
  const dots = (zone) => graph.nodes.filter((node) => node.zone === zone).map(({ id }) => `M${x(id)} ${y(id)}h0`).join("");
  const click = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());
    const distance = ({ id }) => Math.hypot(x(id) - point.x, y(id) - point.y);
    choose(graph.nodes.reduce((best, node) => (distance(node) < distance(best) ? node : best)).id);
  };
  const label = `The whole session: ${count(graph.nodes.length, "node")} by time and trust zone`;
  return svg("svg", { class: "map", viewBox: `0 0 ${width} ${lanes.length * lane + 10}`, role: "img", "aria-label": label, click },
    svg("path", { class: "edge", d: lines(graph.edges) }),
    svg("path", { class: "edge lit", d: lines(graph.edges.filter(({ from, to }) => focus.lit.has(from) && focus.lit.has(to))) }),
    lanes.map((zone) => [
      svg("text", { class: "quiet", x: 0, y: laneY(zone) + 4 }, words(zone)),
      svg("path", { class: `dots ${zone}`, d: dots(zone) }),
    ]),
    focus.seeds.map((id) => svg("circle", { class: "ring", cx: x(id), cy: y(id), r: 6 })));
}
