// A session's events in order, each opening to its recorded text. The filters on incidents do not apply to it.

const EVENTS_PER_PAGE = 50;
const GIST_LETTERS = 160;
const LETTERS_BEFORE_MATCH = 20;

// The changes to the address that open the event at `position` of the whole timeline.
const eventAddress = (event, position) =>
  ({ event: event.id, events: Math.floor(position / EVENTS_PER_PAGE) + 1, search: "", flagged: "" });

function timeline(events, incidents) {
  const incidentAt = new Map(incidents.toReversed().map((incident) => [incident.event_id, incident]));
  const [search, onlyFlagged] = [address.get("search"), Boolean(address.get("flagged"))];
  const pattern = search && new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  const matches = (event) => !pattern || pattern.test(event.kind) || pattern.test(event.text);
  const shown = events.filter((event) => (!onlyFlagged || incidentAt.has(event.id)) && matches(event));

  const flaggedBox = html("input", {
    id: "flagged",
    type: "checkbox",
    checked: onlyFlagged ? "" : undefined,
    change: () => address.go({ flagged: onlyFlagged ? "" : "yes", events: "" }),
  });
  // Drawing again would break off a character that is being composed.
  const searchFor = (event) => event.isComposing || address.amend({ search: event.target.value, events: "" });
  const searchBox = html("input", { id: "search", type: "search", value: search, input: searchFor, compositionend: searchFor });
  const controls = html("div", { class: "controls" },
    html("label", {}, flaggedBox, " With incidents"), html("label", {}, "Search ", searchBox));
  return card("Timeline", controls,
    paged("events", shown, EVENTS_PER_PAGE, (event) => eventRow(event, incidentAt.get(event.id), pattern)));
}

function eventRow(event, incident, pattern) {
  const marked = (text) => (pattern ? text.split(pattern).map((part, at) => (at % 2 ? html("mark", {}, part) : part)) : text);
  const start = pattern ? Math.max(0, event.text.search(pattern) - LETTERS_BEFORE_MATCH) : 0;
  const gist = (start ? "…" : "") + event.text.slice(start, start + GIST_LETTERS);
  const zone = event.zone ?? "ours";
  const isOpen = () => address.get("event") === String(event.id);
  const toggle = ({ target }) => target.open !== isOpen() && target.isConnected && address.note({ event: target.open ? event.id : "" });

  return html("details", { "data-event": event.id, open: isOpen() ? "" : undefined, toggle },
    html("summary", { id: `event-${event.id}` },
      html("code", { class: "event-id quiet" }, event.id),
      quiet(dateTime(event.timestamp_ms).slice(11)),
      html("span", { class: "event-kind" }, zoneName(zone, marked(event.kind))),
      html("code", { class: "gist" }, marked(gist)),
      incident && incidentBadges(incident)),
    html("div", {},
      quote(zone, [words(event.zone ?? "ember-agent"), event.agent_id && `, subagent ${event.agent_id}`], marked(event.text)),
      html("p", { class: "controls" },
        event.node !== null && jump(`node-${event.node}`, { node: event.node }, "Show in the graph"),
        incident && html("a", { href: address.of({ incident: incident.id }) }, "Open the incident"))));
}
