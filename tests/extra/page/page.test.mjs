// report.html in a real browser. RUNS holds the runs; screenshots are left there too.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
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
async function visit(run, options, look, place = "") {
  const context = await browser.newContext({ viewport: { width: 1180, height: 900 }, permissions: ["clipboard-read", "clipboard-write"], ...options });
  const page = await context.newPage();
  const address = pathToFileURL(`${runs}/${run}/report.html`).href;
  /** @type {string[]} */
  const troubles = [];
  page.on("request", (request) => request.url().split("#")[0] === address || troubles.push(request.url()));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  await page.goto(address + place);
  await look(page, JSON.parse(readFileSync(`${runs}/${run}/report.json`, "utf8")));
  await context.close();
  assert.deepEqual(troubles, []);
}

/** @param {import("playwright-core").Page} page */
async function openEverything(page) {
  const closed = page.locator("details:not([open]) > summary, .opener[aria-expanded=false], .more:not([hidden])");
  while (await closed.count()) {
    await closed.evaluateAll((all) => all.forEach((one) => one instanceof HTMLElement && one.click()));
    await page.waitForFunction(() => !document.querySelector("details[open]:not(:has(> .content))"));
  }
}

const PHONE = { viewport: { width: 360, height: 740 } };

/** Presses the first button of this name, by keyboard. @param {import("playwright-core").Page} page @param {string} name */
async function copied(page, name) {
  const button = await page.getByRole("button", { name }).first().elementHandle();
  await button?.press("Enter");
  await page.waitForFunction((pressed) => pressed?.textContent === "Copied", button);
  return page.evaluate(() => navigator.clipboard.readText());
}

/** The ids of the bugs that are listed. @param {import("playwright-core").Page} page */
function listed(page, which = ".bug") {
  return page.locator(which).evaluateAll((all) => all.map((one) => one.getAttribute("data-place")?.slice("bug=".length)));
}

/** @param {import("playwright-core").Locator} what */
function isOnScreen(what) {
  return what.evaluate((one) => one.getBoundingClientRect().top >= 0 && one.getBoundingClientRect().bottom <= innerHeight);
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
    assert.equal(await page.locator("script").count(), 3);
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
    const curl = bugs[0]?.steps.map((step) => step.curl).join("\n") ?? "";
    assert.equal(await copied(page, "Copy curl"), curl);
    const issue = await copied(page, "Copy Markdown issue");
    assert.ok(issue.startsWith("## Internal server error (F100) in `GET /crash`") && issue.includes(curl));
    assert.ok(issue.includes("````text\n"), "the fence is longer than the API's");
  }));

test("the script that is copied or saved brings the bug back on a fresh server", () =>
  visit("restest-demo", {}, async (page, { bugs }) => {
    assert.equal(await page.locator(".bug[open]").getByRole("button", { name: "Copy curl" }).count(), 0, "its ids are this run's");
    const script = await copied(page, "Copy script");
    assert.ok((await copied(page, "Copy Markdown issue")).includes(script));
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save script" }).click()]);
    assert.equal(download.suggestedFilename(), `bug-${bugs[0]?.id}.sh`);
    assert.equal(readFileSync(await download.path(), "utf8"), script);

    const server = spawn(process.env.RESTEST ?? "", ["demo", "--serve"]);
    const [said] = await once(server.stdout, "data");
    const env = { ...process.env, no_proxy: "*", API_URL: String(said).match(/http:\/\/[\d.:]+/)?.[0] };
    const { status, stderr } = spawnSync("sh", [await download.path()], { env });
    server.kill();
    assert.equal(status, 1, String(stderr));
  }));

test("commands name the folder that was given, and a mask is explained", () =>
  visit("hostile", {}, async (page, { bugs }) => {
    const card = await page.locator(".bug[open]").innerText();
    assert.ok(card.includes(`restest replay . ${bugs[0]?.id}`));
    assert.match(card, /API_AUTH=… sh bug-/);
    assert.match(card, /REDACTED-AUTH… stands for your credential.*API_AUTH.*--auth/);
    assert.ok(!(await page.content()).includes("a-secret-key"));
  }));

test("bugs are narrowed by search, operation, kind and severity, and a reload keeps that", () =>
  visit("restest-demo", {}, async (page, { bugs }) => {
    /** @param {(bug: Bug) => boolean} isKept */
    const shows = async (isKept) => {
      const expected = bugs.filter(isKept).map((bug) => bug.id);
      assert.ok(expected.length > 0 && expected.length < bugs.length);
      assert.deepEqual(await listed(page), expected);
      await page.reload();
      assert.deepEqual(await listed(page), expected);
    };
    const operation = bugs[0]?.operations[0] ?? "";
    await page.getByLabel("Bugs by severity").selectOption("error");
    await shows((bug) => bug.severity === "error");
    await page.getByLabel("Bugs by kind").selectOption("100");
    await shows((bug) => bug.code === 100);
    await page.getByLabel("Bugs by operation").selectOption(operation);
    await shows((bug) => bug.code === 100 && bug.operations.includes(operation));
    await page.getByLabel("Search bugs").fill("no such words");
    await page.getByRole("link", { name: "Show all" }).click();
    await page.locator(".bug").first().waitFor();
    await page.getByLabel("Search bugs").fill("FOREIGN key");
    await shows((bug) => bug.summary.includes("foreign key"));
    assert.equal(await page.getByLabel("Search bugs").inputValue(), "FOREIGN key");
  }));

test("a bug has a link, which leads to it on a phone too", () =>
  visit("large", PHONE, async (page, { bugs }) => {
    const last = bugs.at(-1)?.id ?? "";
    await page.locator(".bug > summary").nth(1).click();
    assert.ok(page.url().endsWith(`#bug=${bugs[1]?.id}`));
    await page.reload();
    assert.deepEqual(await listed(page, ".bug[open]"), [bugs[1]?.id]);
    assert.equal(await page.getByRole("link", { name: "Link to" }).getAttribute("href"), `#bug=${bugs[1]?.id}`);

    const address = page.url().replace(/#.*/, `#bug=${last}`);
    await page.goto("about:blank");
    await page.goto(address);
    assert.deepEqual(await listed(page, ".bug[open]"), [last]);
    assert.ok(await isOnScreen(page.locator(".bug[open] > summary")));
  }));

test("an address that names nothing is said, and stays text", () =>
  visit("hostile", {}, async (page) => {
    assert.match(await page.locator("#bugs").innerText(), /This run has no bug <img src=x>/);
    assert.equal(await page.locator("img").count(), 0);
  }, "#bug=%3Cimg src=x%3E&row=%22]&open=nothing"));

test("an operation's row leads to its bugs", () =>
  visit("restest-demo", {}, async (page, { bugs }) => {
    const row = page.locator("#operations tbody > tr").first();
    const name = (await row.locator("td").first().getAttribute("data-place"))?.slice("row=".length) ?? "";
    const its = bugs.filter((bug) => bug.severity === "error" && bug.operations.includes(name));
    await row.locator(".opener").click();
    await page.reload();
    await page.locator(".opened").getByRole("link", { name: its[0]?.title }).click();
    await page.locator(".bug[open]").waitFor();
    assert.deepEqual(await listed(page, ".bug[open]"), [its[0]?.id]);
    await row.getByRole("link").first().click();
    await page.locator(".bug[open]").waitFor({ state: "detached" });
    assert.deepEqual(await listed(page), its.map((bug) => bug.id));
  }));

test("a thousand operations sort and filter, and one with no 2xx leads to the reason and the fix", () =>
  visit("large", {}, async (page, report) => {
    const [table, rows] = [page.locator("#operations"), page.locator("#operations tbody > tr")];
    await table.getByRole("button", { name: "Show all" }).click();
    assert.equal(await rows.count(), report.operations.length);
    await table.locator("th button").first().press("Enter");
    assert.match(await rows.first().innerText(), /GET \/binary/);
    await table.locator("th button").first().press("Enter");
    assert.match(await rows.first().innerText(), /POST \/things/);
    await table.locator("select").selectOption("Never answered 2xx");
    assert.equal(await rows.count(), report.reach.testable - report.reach.reached);
    await table.locator("input").fill("/picky");
    await rows.getByRole("button", { name: "Refused for its values" }).press("Enter");
    assert.match(await page.locator(".opened").innerText(), /Reason\s+Refused for its values: size is wrong[^]*The fix[^]*--dictionary/i);
    await table.screenshot({ path: `${runs}/operation.png` });
    const narrowed = await table.innerText();
    await page.reload();
    assert.equal(await table.innerText(), narrowed);
  }));

test("a logic bug shows expected beside actual", () =>
  visit("restest-demo", {}, async (page, { bugs }) => {
    const update = bugs.find((bug) => bug.code === 935);
    await page.locator(`[data-place="bug=${update?.id}"] > summary`).click();
    const cells = page.locator(`[data-place="bug=${update?.id}"] .compared tbody > tr`).first().locator("th, td");
    await cells.first().waitFor();
    const [field, expected = "", actual] = await cells.allInnerTexts();
    assert.ok(update?.details.includes(`${field} was ${expected.replace(", as before", "")}, and is now ${actual}`), `${field} ${expected} ${actual}`);
    await page.locator(`[data-place="bug=${update?.id}"]`).screenshot({ path: `${runs}/logic.png` });
  }));

test("it says what was left behind and what was held back", () =>
  visit("hostile", {}, async (page) => {
    const text = await page.locator("#data").innerText();
    assert.match(text, /restest clean-up \. takes back[^]*may still be there[^]*addThing [\d,]+ resources?/);
    assert.match(text, /held back[^]*resetAll .*--allow/);
  }));

test("a merged run says what is missing", () =>
  visit("merged", {}, async (page) => {
    assert.match(await page.locator(".verdict").innerText(), /Incomplete[^]*cannot read runs\/missing/);
    assert.match(await page.locator("#run").innerText(), /Runs that were merged[^]*runs\/hostile/);
  }));

test("on a phone the first screen has the verdict and the worst bugs, and the rest is folded", () =>
  visit("large", PHONE, async (page) => {
    await page.screenshot({ path: `${runs}/phone.png`, fullPage: true });
    assert.ok((await isOnScreen(page.locator(".verdict"))) && (await isOnScreen(page.locator(".bug").nth(1))));
    assert.equal(await page.locator("details[open]").count(), 1);
    assert.ok((await page.evaluate(() => document.documentElement.scrollHeight)) < 2 * PHONE.viewport.height);
    await page.locator("#operations > summary").click();
    await page.reload();
    assert.ok(await page.locator("#operations table").isVisible());
  }));

test("nothing overflows a phone", () =>
  visit("restest-demo", PHONE, async (page) => {
    await openEverything(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }));

test("it follows the reader's choice of light or dark", async () => {
  const backgrounds = new Set();
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    await visit("restest-demo", { colorScheme }, async (page) => {
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await page.screenshot({ path: `${runs}/${colorScheme}.png`, fullPage: true, clip: { x: 0, y: 0, width: 1180, height: 1500 } });
    });
  }
  assert.equal(backgrounds.size, 2);
});

test("without JavaScript it points to report.json", () =>
  visit("restest-demo", { javaScriptEnabled: false }, async (page) => {
    assert.match(await page.locator("noscript p").innerText(), /Errors found.*report\.json/);
  }));
