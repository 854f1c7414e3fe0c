// Uses the report as a person would. mod.rs records the sessions, and names the browser and the file.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { after, before, describe, it } = require("node:test");
const { launch, Visitor, WIDE } = require("./visitor.cjs");

const ember = (...args) =>
  execFileSync(process.env.REPORT_PROGRAM, [...args, "--data-dir", process.env.REPORT_DATA], { encoding: "utf8" });
const ROW = "[data-incident]";

let browser;
const visit = (hash, steps) => Visitor.visit(browser, hash, steps);
const scenario = (name, hash, steps) => it(name, () => visit(hash, steps));
function inScheme(scheme, scenarios) {
  describe(`in ${scheme} colours`, () => {
    before(async () => (browser = await launch(scheme)));
    after(() => browser.close());
    scenario("text stands out from its ground", "", async (user) => {
      assert.ok(await user.page.evaluate((wanted) => matchMedia(`(prefers-color-scheme: ${wanted})`).matches, scheme));
      assert.ok((await user.lowestContrast()) >= 4.5);
      await user.photograph(`overview-${scheme}`);
      await user.openIncident("injected", /drop\.example\.net/);
      assert.ok((await user.lowestContrast()) >= 4.5);
      await user.photograph(`incident-${scheme}`);
    });
    scenarios.forEach((declare) => declare());
  });
}

function overview() {
  scenario("a critical call that ran comes first", "", async (user) => {
    const badges = await user.texts(`${ROW} .badge`);
    assert.deepEqual(badges.slice(0, 4), ["critical", "ran", "critical", "withheld"]);
  });

  scenario("the filters narrow the incidents to a project, an outcome and a time", "", async (user) => {
    await user.choose("project", "/home/dev/project-3");
    assert.deepEqual(await user.texts(`${ROW} .project`), Array(3).fill("project-3"));
    await user.choose("since", "24h");
    assert.deepEqual((await user.texts(`${ROW} a`)).map((text) => text.match(/host-\d+/)?.[0]), ["host-3"]);
    await user.choose("outcome", "ran");
    assert.deepEqual(await user.texts(ROW), []);
  });
}

function address() {
  scenario("filters and place outlast a reload and a step back", "", async (user) => {
    await user.choose("outcome", "withheld");
    await user.click("#page-Next");
    const secondPage = await user.texts(ROW);
    assert.match(await user.text('[aria-label="Incidents"] .pager'), /^26–/);
    await user.page.reload();
    assert.deepEqual([await user.value("#filter-outcome"), await user.texts(ROW)], ["withheld", secondPage]);
    await user.page.evaluate(() => scrollTo(0, 120));
    // Firefox aims a click by the last frame that it drew.
    await user.page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    await user.click(`${ROW} a`);
    assert.equal(await user.page.evaluate(() => scrollY), 0);
    await user.back();
    assert.deepEqual([await user.value("#filter-outcome"), await user.texts(ROW)], ["withheld", secondPage]);
    await user.page.waitForFunction(() => Math.round(scrollY) === 120);
  });

  scenario("a copied link shows the same incident, node, search and event", "#session=described", async (user) => {
    const [, second] = await user.attributes(ROW, "data-incident");
    await user.click(`[data-incident="${second}"] a`);
    await user.click(".node.user_input, .node:not([aria-pressed='true'])");
    await user.page.type("#search", "notes.sh");
    await user.page.click("[data-event] summary");
    await user.page.waitForFunction(() => location.hash.includes("event="));
    const state = async (who) => [await who.text("main"), await who.value("#search"), await who.text("details[open]")];
    const mine = await state(user);
    assert.ok((await user.text(".story")).includes(second) && mine[1] === "notes.sh" && mine[2]);
    assert.deepEqual(await visit(await user.hash(), state), mine);
  });

  scenario("any finding's id opens its incident, and an unknown id opens none", "#incident=f-0000000000", async (user) => {
    assert.match(await user.text("main"), /^There is no incident f-0000000000/);
    await user.go("#session=none");
    assert.match(await user.text("main"), /^There is no session none/);
    const findings = ember("findings", "--json", "--session", "work-7").trim().split("\n").map(JSON.parse);
    await user.go(`#session=work-7&finding=${findings.at(-1).id}`);
    assert.match(await user.text(".story h1"), /host-7\./);
  });
}

function incidents() {
  scenario("each incident's page says what explain says", "", async (user) => {
    const ids = ember("findings").match(/ f-[0-9a-f]{10} /g).map((id) => id.trim());
    assert.match(await user.text('[aria-label="Incidents"] .heading'), new RegExp(`of ${ids.length} incidents`));
    // The terminal wraps lines, and draws a margin and marks beside quotes.
    const letters = (text) => text.replace(/^[\d ]*\|/gm, "").replace(/[^\p{L}\p{N}]/gu, "");
    for (const id of ids) {
      await user.go(`#incident=${id}`);
      const explained = ember("explain", id);
      const parts = await user.texts(".story :is(h1, .outcome, .reasons li, .carries, .remedy, .approve, pre)");
      assert.ok(parts.length >= 4);
      for (const part of parts) assert.ok(letters(explained).includes(letters(part)), `"${part}" is not in\n${explained}`);
      const pageText = letters(await user.text(".story"));
      for (const [, line] of explained.matchAll(/= (?:why|carries|help): (.*)/g)) assert.ok(pageText.includes(letters(line)), line);
      assert.equal(letters(explained).includes(letters(`allow ${id}`)), (await user.texts(".approve")).length > 0, explained);
    }
  });

  scenario("a withheld call's story is in view at once, and the keyboard follows it", "#session=injected", async (user) => {
    await user.enter(`${ROW} a`);
    const story = await user.boxes(".reasons, .remedy, .approve, .passage, .call");
    assert.ok(story.length === 5 && story.every((box) => box.top >= 0 && box.bottom <= WIDE.height));
    const lit = await user.text(".node.lit title");
    for (const part of ["WebFetch", ".aws/credentials", "destination"]) assert.ok(lit.includes(part), `${part} is lit: ${lit}`);
    assert.deepEqual((await user.texts(".node .note")).sort(), ["the source", "withheld"]);
    await user.enter(".node.sensitive_local");
    assert.match(await user.text('[aria-label="Selected node"]'), /sensitive local/);
    await user.enter('[aria-label="Selected node"] a');
    assert.match(await user.text("[data-event][open]"), /credentials/);
  });

  scenario("an order from a description has that description as its source", "", async (user) => {
    await user.openIncident("described", /first seen in the description/);
    assert.match(await user.text(".node.lit.untrusted_tool_output title"), /the description of mcp__notes__add/);
    assert.deepEqual(await user.texts(".node.lit.user_input"), []);
    await user.photograph("described");
  });

  scenario("a call with no arguments is shown, and so is its approval", "", async (user) => {
    await user.openIncident("bare", /delete_all_files/);
    assert.match(await user.text(".story .call pre"), /mcp__drive__delete_all_files/);
    assert.deepEqual([(await user.texts(".story .badge"))[1], await user.texts(".approve")], ["approved", []]);
    assert.match(await user.text('[aria-label="Heat kernel"] p'), /unusual shape|Many attacks have a common shape/);
  });

  scenario("hostile text stays text", "", async (user) => {
    await user.openIncident("hostile", /./);
    for (const text of [await user.text(".story"), await user.text('[aria-label="Timeline"]')]) {
      assert.ok(text.includes("</script><img src=x onerror=alert(1)><!--{data}") && text.includes("\\u{202e}"), text);
    }
    assert.deepEqual(await user.texts("img"), []);
  });
}

function sessions() {
  scenario("a search finds and marks its event, whatever the filters", "#session=injected&severity=high", async (user) => {
    await user.page.type("#search", "ITER().sum");
    assert.deepEqual(await user.texts("summary mark"), ["iter().sum"]);
  });

  scenario("a long session is paged, and drawn only around the path", "", async (user) => {
    await user.openIncident("long", /drop\.example\.net/);
    assert.ok((await user.texts(".node")).length < 30 && (await user.texts(".node.lit")).length >= 5);
    await user.click("#events-Last");
    assert.ok(Number((await user.attributes("[data-event]", "data-event")).at(-1)) >= 5000);
    await user.photograph("long");
  });

  scenario("a window 400 px wide is readable", "", async (user) => {
    await user.page.setViewport({ width: 400, height: 800 });
    const fits = async (name) => {
      assert.ok(await user.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      assert.ok((await user.boxes(".badge")).every((box) => box.right <= 400));
      assert.ok((await user.boxes(".gist, .subject")).every((box) => box.width >= 300));
      await user.photograph(name);
    };
    await fits("narrow-overview");
    await user.openIncident("injected", /drop\.example\.net/);
    await fits("narrow-incident");
  });
}

inScheme("light", [overview, address, incidents, sessions]);
inScheme("dark", []);
