// Every view of an incident: its badges, its row in a list, and its whole story. The words come with the data.

const INCIDENTS_PER_PAGE = 25;

const isGrave = (incident) => rank(incident.severity) >= rank("high");
const gotThrough = (incident) => isGrave(incident) && incident.outcome === "ran";
const isStopped = (incident) => incident.outcome === "withheld" || incident.outcome === "refused";

// What ran can no longer be prevented, so it comes before anything that was stopped.
const mostUrgentFirst = (a, b) =>
  gotThrough(b) - gotThrough(a) || rank(b.severity) - rank(a.severity) || b.timestamp_ms - a.timestamp_ms;

function incidentBadges(incident) {
  const tone = (gotThrough(incident) && "alarm") || (isStopped(incident) && "stopped") || "low";
  return [badge(incident.severity), badge(tone, incident.outcome)];
}

function incidentList(incidents) {
  const shown = filtered(incidents);
  return card("Incidents", quiet(`${shown.length.toLocaleString("en")} of ${count(incidents.length, "incident")}`),
    filterControls(incidents), paged("page", shown, INCIDENTS_PER_PAGE, incidentRow));
}

function incidentRow(incident) {
  const href = address.of({ incident: incident.id, ...Object.fromEntries(setFilters()) });
  return html("div", { class: "row", "data-incident": incident.id },
    incidentBadges(incident),
    html("b", { class: "project", title: incident.project ?? undefined }, incident.project_name),
    html("a", { class: "subject", href }, incident.headline),
    html("time", { class: "quiet" }, dateTime(incident.timestamp_ms)));
}

function incidentStory(incident) {
  const { passage, tool, call, carries } = incident;
  const facts = [incident.project, dateTime(incident.timestamp_ms), incident.id, incident.rules.join(", ")];
  const section = (name, ...content) => html("div", {}, html("h3", {}, name), content);
  const lines = (name, texts) => html("ul", { class: name }, texts.map((text) => html("li", {}, withCode(text))));
  const advice = (name, text) => text && html("p", { class: name }, withCode(text));
  const callDetail = call ? `to ${tool}` : "with no arguments";
  const callName = incident.is_about_call ? `The call, ${callDetail}` : "The set-up";

  return html("section", { class: "card story", "aria-label": "Incident" },
    html("div", { class: "controls" }, incidentBadges(incident), quiet(facts.filter(Boolean).join(" · "))),
    html("h1", {}, incident.headline),
    html("p", { class: "outcome" }, incident.outcome_sentence),
    html("div", { class: "pair" },
      section("Why",
        lines("reasons", [...incident.reasons, ...incident.remarks]),
        carries.length > 0 && html("p", {}, "It carries ", html("code", { class: "carries" }, carries.join(", ")))),
      section("What to do", advice("remedy", incident.remedy), advice("approve", incident.how_to_approve))),
    html("div", { class: "pair" },
      passage && quote("passage untrusted_tool_output", `From ${incident.origin}`, passage.excerpt),
      call !== null && quote(`call ${incident.severity}`, callName, call || tool)));
}
