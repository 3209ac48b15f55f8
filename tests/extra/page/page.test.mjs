// report.html in a real browser. RUNS holds the runs; screenshots are left there too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const runs = process.env.RUNS ?? "";
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** Opens a run's page, and afterwards makes sure that it fetched nothing and complained of nothing.
 * @param {string} run @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page, report: RunReport) => Promise<void>} look */
async function visit(run, options, look) {
  const context = await browser.newContext({ viewport: { width: 1180, height: 900 }, permissions: ["clipboard-read", "clipboard-write"], ...options });
  const page = await context.newPage();
  const address = pathToFileURL(`${runs}/${run}/report.html`).href;
  /** @type {string[]} */
  const troubles = [];
  page.on("request", (request) => request.url() === address || troubles.push(request.url()));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  await page.goto(address);
  await look(page, JSON.parse(readFileSync(`${runs}/${run}/report.json`, "utf8")));
  await context.close();
  assert.deepEqual(troubles, []);
}

/** @param {import("playwright-core").Page} page */
async function openEverything(page) {
  await page.locator(".opener").evaluateAll((all) => all.forEach((one) => one instanceof HTMLElement && one.click()));
  const closed = page.locator("details:not([open])");
  while (await closed.count()) {
    await closed.evaluateAll((all) => all.forEach((one) => one.setAttribute("open", "")));
    await page.waitForFunction(() => !document.querySelector("details[open]:not(:has(> .content))"));
  }
}

test("the page carries report.json whole, and leads with the verdict", () =>
  visit("hostile", {}, async (page, report) => {
    assert.deepEqual(JSON.parse((await page.locator("#report").textContent()) ?? ""), report);
    assert.match(await page.locator(".verdict").innerText(), /Errors found\s+errorsFound, exit code 1/);
    assert.equal(await page.locator("svg g").count(), report.timeline.intervals.length);
  }));

test("hostile text stays text", () =>
  visit("hostile", {}, async (page) => {
    await openEverything(page);
    assert.equal(await page.locator("img, a:not([href^='#'])").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
    const text = await page.locator("main").innerText();
    assert.ok(text.includes("</script><img src=x onerror=alert(1)>"));
    assert.ok(!text.includes("\u202e"));
    assert.ok(text.includes("12345678901234567890"), "a large number keeps its digits");
  }));

test("the policy lets no other script run", async () => {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(`${runs}/hostile/report.html`).href);
  await assert.rejects(page.addScriptTag({ content: "document.title = 'taken'" }));
  await page.close();
});

test("the changed value is marked in the request", () =>
  visit("hostile", {}, async (page) => {
    await openEverything(page);
    assert.ok((await page.locator("pre mark").allInnerTexts()).some((text) => text.startsWith('"size": ')));
  }));

test("the buttons copy curl and a Markdown issue, by keyboard", () =>
  visit("hostile", {}, async (page, { bugs }) => {
    /** @param {string} name */
    const copied = async (name) => {
      const button = await page.getByRole("button", { name }).first().elementHandle();
      await button?.press("Enter");
      await page.waitForFunction((pressed) => pressed?.textContent === "Copied", button);
      return page.evaluate(() => navigator.clipboard.readText());
    };
    const curl = bugs[0]?.steps.map((step) => step.curl).join("\n") ?? "";
    assert.equal(await copied("Copy curl"), curl);
    const issue = await copied("Copy Markdown issue");
    assert.ok(issue.startsWith("## Internal server error (F100) in `GET /crash`") && issue.includes(curl));
    assert.ok(issue.includes("````text\n"), "the fence is longer than the API's");
  }));

test("a thousand operations sort and filter", () =>
  visit("large", {}, async (page, report) => {
    const rows = page.locator("tbody > tr");
    assert.equal(await rows.count(), report.operations.length);
    const loaded = await page.evaluate(() => performance.getEntriesByType("navigation")[0]?.duration);
    console.log(`${report.operations.length} operations were drawn in ${loaded?.toFixed(0)} ms`);
    await page.locator("th button").first().press("Enter");
    assert.match(await rows.first().innerText(), /GET \/binary/);
    await page.locator("th button").first().press("Enter");
    assert.match(await rows.first().innerText(), /GET \/picky/);
    await page.locator("select").selectOption("Never answered 2xx");
    assert.equal(await rows.count(), report.reach.testable - report.reach.reached);
    await page.locator("input").fill("/more/n993");
    await rows.locator("button").press("Enter");
    assert.match(await page.locator("tbody").innerText(), /Refused for its values[^]*size is wrong/);
    await page.locator("input").fill("");
    await page.screenshot({ path: `${runs}/large.png`, fullPage: true, clip: { x: 0, y: 0, width: 1180, height: 2400 } });
  }));

test("nothing overflows a phone", () =>
  visit("restest-demo", { viewport: { width: 360, height: 740 } }, async (page) => {
    await page.screenshot({ path: `${runs}/phone.png`, fullPage: true });
    await openEverything(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }));

test("it follows the reader's choice of light or dark", async () => {
  const backgrounds = new Set();
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    await visit("restest-demo", { colorScheme }, async (page) => {
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await page.screenshot({ path: `${runs}/${colorScheme}.png`, fullPage: true, clip: { x: 0, y: 0, width: 1180, height: 1830 } });
    });
  }
  assert.equal(backgrounds.size, 2);
});

test("without JavaScript it points to report.json", () =>
  visit("restest-demo", { javaScriptEnabled: false }, async (page) => {
    assert.match(await page.locator("noscript p").innerText(), /Errors found.*report\.json/);
  }));
