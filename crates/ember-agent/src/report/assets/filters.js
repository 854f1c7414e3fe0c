// The filters on incidents. Each is a part of the address.

const SEVERITIES = ["low", "medium", "high", "critical"];
const HOUR_MS = 3_600_000;
const HOURS = { "1h": 1, "24h": 24, "7d": 7 * 24, "30d": 30 * 24 };

const rank = (severity) => SEVERITIES.indexOf(severity);
const choicesOf = (values) => [...new Set(values)].filter(Boolean).sort().map((value) => [value, value]);

// Time counts back from when the report was written, so that a link shows the same on any day.
const isRecent = (ms, age) => ms >= report.written_ms - HOURS[age] * HOUR_MS;

const FILTERS = {
  project: {
    label: "Project",
    choices: (incidents) => choicesOf(incidents.map((incident) => incident.project)),
    admits: (incident, project) => incident.project === project,
  },
  outcome: {
    label: "Outcome",
    choices: (incidents) => choicesOf(incidents.map((incident) => incident.outcome)),
    admits: (incident, outcome) => incident.outcome === outcome,
  },
  since: {
    label: "Time",
    choices: () => [["1h", "last hour"], ["24h", "last 24 hours"], ["7d", "last 7 days"], ["30d", "last 30 days"]],
    admits: (incident, age) => isRecent(incident.timestamp_ms, age),
  },
  severity: {
    label: "Severity",
    choices: () => [["medium", "medium and above"], ["high", "high and above"], ["critical", "critical"]],
    admits: (incident, severity) => rank(incident.severity) >= rank(severity),
  },
  rule: {
    label: "Rule",
    choices: (incidents) => choicesOf(incidents.flatMap((incident) => incident.rules)),
    admits: (incident, rule) => incident.rules.includes(rule),
  },
};

// The filters that are set, each with its value.
const setFilters = () => Object.keys(FILTERS).map((name) => [name, address.get(name)]).filter(([, value]) => value);

function filtered(incidents) {
  const filters = setFilters();
  return incidents.filter((incident) => filters.every(([name, value]) => FILTERS[name].admits(incident, value)));
}

function filterControls(incidents) {
  const control = ([name, { label, choices }]) => {
    const value = address.get(name);
    const options = new Map([["", "all"], ...choices(incidents)]);
    // A link from another report may name what this one lacks. The filter still shows, so that it can be lifted.
    if (!options.has(value)) options.set(value, value);
    const change = (event) => address.go({ [name]: event.target.value, page: "", sessions: "" });
    const select = html("select", { id: `filter-${name}`, change },
      [...options].map(([choice, text]) => html("option", { value: choice }, text)));
    select.value = value;
    return html("label", {}, `${label} `, select);
  };
  return html("div", { class: "controls filters" }, Object.entries(FILTERS).map(control));
}
