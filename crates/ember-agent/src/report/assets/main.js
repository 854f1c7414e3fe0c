// Draws the page that the address names, whenever the address changes.

const report = load("report");
const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));

// Any finding's id leads to its incident.
const wantedIncident = () => address.get("incident") || address.get("finding");
const pageName = () => `${wantedIncident()} ${address.get("session")}`;

function wantedPage() {
  const id = wantedIncident();
  const incident = report.incidents.find((known) => known.finding_ids.includes(id));
  if (id && !incident) return { content: missingPage("incident", id) };
  const sessionId = incident?.session_id ?? address.get("session");
  if (!sessionId) return { content: overviewPage(), isOverview: true };
  const session = report.sessions.find((known) => known.id === sessionId);
  if (session) return { content: sessionPage(session, incident), parent: incident && session };
  return { content: incident ? incidentStory(incident) : missingPage("session", sessionId) };
}

const missingPage = (noun, id) =>
  title(`There is no ${noun} ${id} in this report`, `It holds what was recorded by ${dateTime(report.written_ms)}.`);

function draw() {
  const { content, isOverview, parent } = wantedPage();
  const { id, selectionStart, selectionEnd } = document.activeElement;
  fill(nav,
    isOverview ? quiet("report") : html("a", { href: address.of(Object.fromEntries(setFilters())) }, "Overview"),
    parent && html("a", { href: address.of({ session: parent.id }) }, `Session ${parent.id.slice(0, 13)}`));
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · ember-agent`;

  const successor = document.getElementById(id || "none");
  successor?.focus({ preventScroll: true });
  if (typeof selectionStart === "number") successor?.setSelectionRange(selectionStart, selectionEnd);
  centreChosenNode();
}

// In a narrow window the graph scrolls sideways.
function centreChosenNode() {
  const box = main.querySelector('.node[aria-pressed="true"]');
  if (!box) return;
  const middle = (element) => element.getBoundingClientRect().left + element.getBoundingClientRect().width / 2;
  const frame = box.closest(".scroll");
  frame.scrollLeft += middle(box) - middle(frame);
}

// The browser puts back the scroll position of an entry that was shown before. A new page starts at its top.
function follow(lastPage) {
  const isNewPage = pageName() !== lastPage;
  draw();
  if (isNewPage) main.focus({ preventScroll: true });
  if (isNewPage && !history.state?.wasShown) scrollTo(0, 0);
  history.replaceState({ wasShown: true }, "");
  return pageName();
}

report.incidents.sort(mostUrgentFirst);
if (report.opens_at && !location.href.includes("#")) address.note({ session: report.opens_at });
let shownPage = follow(pageName());
addEventListener("popstate", () => (shownPage = follow(shownPage)));
