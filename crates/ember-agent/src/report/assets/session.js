// One session's page. An open incident stands at its top, and lights its path in the graph.

const FIDELITY = { degraded_static_only: "seen in transcripts only", failed: "the log is incomplete" };

// The page is drawn again at every step, and a session may be tens of megabytes.
let loaded = {};

function loadSession(session) {
  if (loaded.session !== session) loaded = { session, ...load(`session-${report.sessions.indexOf(session)}`) };
  return loaded;
}

function sessionPage(session, incident) {
  const incidents = report.incidents.filter((other) => other.session_id === session.id);
  const top = incident
    ? incidentStory(incident)
    : title(`Session ${session.id}`, session.project, session.model, dateTime(session.started_ms),
      count(session.event_count, "event"), FIDELITY[session.fidelity]);
  if (!session.is_drawn) return [top, notDrawn(session), incidentList(incidents)];
  const record = loadSession(session);
  const pictures = graphCards(record, incidents, incident);
  const parts = incident ? [pictures, incidents.length > 1 && incidentList(incidents)] : [incidentList(incidents), pictures];
  return [top, parts, timeline(record.events, incidents)];
}

const notDrawn = (session) => card("Data flow", null,
  html("p", {}, "This report had no room for this session's events. To see them, run ",
    html("code", {}, `ember-agent report --session ${session.id}`)));

function graphCards(record, incidents, incident) {
  const { graph, events } = record;
  if (!graph.nodes.length) return card("Data flow", null, html("p", {}, quiet("This session made no tool call.")));
  const focus = focusOf(record, incidents, incident);
  const choose = (id) => address.amend({ node: id });
  const legend = html("div", { class: "controls legend" },
    report.zones.map((zone) => zoneName(zone)), quiet("── data"), quiet("╌╌ asked for"));
  return [
    card("Data flow", legend,
      html("div", { class: "scroll" }, flowDiagram(graph, focus, choose)),
      graph.nodes.length > MAX_BOXES && html("div", { class: "scroll" }, sessionMap(graph, report.zones, focus, choose))),
    html("div", { class: "columns" },
      card("Selected node", null, nodeDetails(graph.nodes[focus.chosen], events)),
      card("Heat kernel", null, heatChart(report.baseline, graph.nodes, graph.nodes[focus.chosen]))),
  ];
}

// Which nodes are lit, which have a note, which one is chosen, and around which the boxes are drawn.
function focusOf({ graph, trails }, incidents, incident) {
  const calls = new Map(graph.nodes.filter((node) => node.role === "call").map((node) => [node.event_id, node]));
  const callOf = (it) => (it?.is_about_call ? calls.get(it.event_id) : undefined);
  const trail = trails[incident?.id] ?? { nodes: [], source: null };
  const notes = new Map([[trail.source, "the source"], ...incidents.filter(isGrave).map((it) => [callOf(it)?.id, it.outcome])]);
  const mostUnusual = () => [...calls.values()].reduce(
    (most, call) => ((call.anomaly_score ?? 0) >= (most.anomaly_score ?? 0) ? call : most), graph.nodes[0]);
  const wanted = graph.nodes[Number.parseInt(address.get("node"), 10)];
  const chosen = (wanted ?? callOf(incident) ?? graph.nodes[trail.source] ?? mostUnusual()).id;
  return { lit: new Set(trail.nodes), notes, chosen, seeds: trail.nodes.includes(chosen) ? trail.nodes : [chosen] };
}

function nodeDetails(node, events) {
  // A file or a host comes with the call that first touched it. A tool's description has no event.
  const position = events.findIndex((event) => event.id === node.event_id && (node.role !== "text" || event.node === node.id));
  const event = events[position];
  const labels = [...node.capabilities, ...(node.marks ?? [])];
  return [
    quote(node.zone, `${node.kind}, ${words(node.zone)}`, event?.node === node.id ? event.text : node.name),
    labels.length > 0 && html("p", { class: "quiet" }, labels.map(words).join(", ")),
    event && html("p", {}, jump(`event-${event.id}`, eventAddress(event, position), `Event ${event.id} in the timeline`)),
  ];
}
