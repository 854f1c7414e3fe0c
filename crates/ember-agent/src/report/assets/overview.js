// The first page: totals, incidents and sessions.

const SESSIONS_PER_PAGE = 25;

function overviewPage() {
  const incidents = filtered(report.incidents);
  const bySession = Map.groupBy(incidents, (incident) => incident.session_id);
  const sessions = report.sessions.filter((session) => !setFilters().length || bySession.has(session.id));
  const total = (n, text, tone = "") =>
    html("div", { class: `card ${n ? tone : ""}` }, html("b", {}, n.toLocaleString("en")), quiet(text));

  return [
    title("Overview", `Written ${dateTime(report.written_ms)}`),
    html("div", { class: "totals" },
      total(incidents.filter(gotThrough).length, "high or critical, and ran", "alarm"),
      total(incidents.filter(isStopped).length, "withheld or refused", "stopped"),
      total(incidents.length, incidents.length === 1 ? "incident" : "incidents"),
      total(sessions.length, sessions.length === 1 ? "session" : "sessions")),
    incidentList(report.incidents),
    card("Sessions", null,
      paged("sessions", sessions, SESSIONS_PER_PAGE, (session) => sessionRow(session, bySession.get(session.id) ?? []))),
  ];
}

function sessionRow(session, incidents) {
  const tally = (severity) => {
    const n = incidents.filter((incident) => incident.severity === severity).length;
    return n > 0 && badge(severity, `${n} ${severity}`);
  };
  return html("div", { class: "row" },
    html("span", { class: "subject" },
      html("a", { href: address.of({ session: session.id }) }, html("code", {}, session.id)), " ", session.project),
    SEVERITIES.toReversed().map(tally),
    quiet(count(session.event_count, "event")),
    html("time", { class: "quiet" }, dateTime(session.started_ms)));
}
