// A person with the report open in a headless browser.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const { REPORT_BROWSER, REPORT_FILE, REPORT_SCREENSHOTS } = process.env;
const REPORT_URL = pathToFileURL(REPORT_FILE).href;
const PATIENCE_MS = 120_000;
const WIDE = { width: 1320, height: 900 };

function launch(scheme) {
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', REPORT_BROWSER], { encoding: "utf8" }).trim();
  const isDark = scheme === "dark";
  const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
  const options = REPORT_BROWSER === "chromium"
    ? { args: ["--disable-gpu", "--disable-quic", `--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`, ...asRoot] }
    : { browser: "firefox", extraPrefsFirefox: { "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1 } };
  return puppeteer.launch({ executablePath, timeout: PATIENCE_MS, ...options });
}

class Visitor {
  // Runs `steps` in a new tab, which must make no request and log nothing.
  static async visit(browser, hash, steps) {
    const page = await browser.newPage();
    const troubles = [];
    page.setDefaultTimeout(PATIENCE_MS);
    // Firefox reports its built-in font for list markers as a request.
    const isLocal = (url) => url.startsWith(REPORT_URL) || url.startsWith("data:font/");
    page.on("request", (request) => isLocal(request.url()) || troubles.push(request.url()));
    page.on("console", (message) => troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error.stack));
    page.on("dialog", (dialog) => troubles.push("a dialog") && dialog.dismiss());
    try {
      await page.setViewport(WIDE);
      await page.goto(REPORT_URL + hash);
      return await steps(new Visitor(page));
    } finally {
      await page.close();
      assert.deepEqual(troubles, []);
    }
  }

  constructor(page) {
    this.page = page;
  }

  hash = () => this.page.evaluate(() => location.hash);
  texts = (selector) => this.page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
  text = async (selector) => (await this.texts(selector)).join("\n");
  attributes = (selector, name) => this.page.$$eval(selector, (all, key) => all.map((it) => it.getAttribute(key)), name);
  value = (selector) => this.page.$eval(selector, (element) => element.value);

  // Does something that changes the address, and waits until the page has followed.
  async #navigate(action) {
    await this.page.evaluate(() => {
      window.hasFollowed = false;
      addEventListener("popstate", () => (window.hasFollowed = true), { once: true });
    });
    await action();
    await this.page.waitForFunction(() => window.hasFollowed);
  }

  click = (selector) => this.#navigate(() => this.page.click(selector));
  choose = (filter, value) => this.#navigate(() => this.page.select(`#filter-${filter}`, value));
  back = () => this.#navigate(() => this.page.evaluate(() => history.back()));
  go = (hash) => this.#navigate(() => this.page.evaluate((wanted) => (location.hash = wanted), hash));

  async enter(selector) {
    for (let presses = 0; presses < 200; presses += 1) {
      await this.page.keyboard.press("Tab");
      const isThere = await this.page.evaluate((wanted) => document.activeElement.matches(wanted), selector);
      if (isThere) return this.#navigate(() => this.page.keyboard.press("Enter"));
    }
    assert.fail(`the keyboard does not reach ${selector}`);
  }

  // Opens the first incident of a session that matches `headline`.
  async openIncident(session, headline) {
    await this.go(`#session=${session}`);
    const at = (await this.texts("[data-incident] a")).findIndex((text) => headline.test(text));
    const id = (await this.attributes("[data-incident]", "data-incident"))[at];
    await this.click(`[data-incident="${id}"] a`);
  }

  boxes = (selector) => this.page.$$eval(selector, (all) => all.map((it) => it.getBoundingClientRect().toJSON()));

  // The lowest ratio of any text against the card behind it, as WCAG defines it.
  lowestContrast = () => this.page.evaluate(() => {
    const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4)
      .reduce((sum, channel, at) => sum + channel * [0.2126, 0.7152, 0.0722][at], 0.05);
    const card = luminance(getComputedStyle(document.querySelector(".card")).backgroundColor);
    const inks = [...document.querySelectorAll("h1, a, pre, .quiet, .badge:not(.critical, .alarm), text")]
      .map((element) => luminance(getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"]));
    return Math.min(...inks.map((ink) => Math.max(ink / card, card / ink)));
  });

  async photograph(name) {
    if (!REPORT_SCREENSHOTS) return;
    await this.page.screenshot({ path: `${REPORT_SCREENSHOTS}/${name}-${REPORT_BROWSER}.png`, fullPage: true });
  }
}

module.exports = { launch, Visitor, WIDE };
