// What shows a bug, and the ways to take it along: a script, a command and a Markdown issue.

/** @type {Record<string, BugAid | undefined>} */
const aids = JSON.parse(document.getElementById("aids")?.textContent ?? "");

/** @type {Record<string, string>} */
const REPRODUCES = {
  alone: "One request brings it back",
  afterSteps: "These requests bring it back, in this order",
  onlyConcurrently: "It comes back only when requests are sent at once",
  sometimes: "It comes back only sometimes",
  notAgain: "It did not come back when sent again",
  notTried: "It was not sent again",
};

/** @type {Record<string, string>} */
const CIRCUMSTANCES = {
  load: "It was seen only while other requests of the run were out",
  madeUpAddress: "The API could not reach an address that the run had made up",
};

/** One word for a POSIX shell. @param {string} text */
function shellWord(text) {
  return /^[\w./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command of restest's on this run. @param {string} name @param {string[]} words */
function command(name, ...words) {
  return ["restest", name, ...[report.run.out ?? "OUT", ...words].map(shellWord)].join(" ");
}

/** @param {Step[]} steps */
function curls(steps) {
  return steps.map((step) => step.curl ?? `# ${visible(step.testCase.operation).replace(/\s+/g, " ")}`).join("\n");
}

/** Whether they name nothing that a reply of this run gave. @param {Step[]} steps */
function standAlone(steps) {
  return steps.every(({ testCase, curl }) => curl && !JSON.stringify(testCase).includes('"kind":"derived"'));
}

/** Others' text goes only in code blocks, fenced by more backticks than it has in a row.
 * @param {Kind} kind @param {string} operation @param {string[]} said @param {Step[]} steps @param {ExportedScript} [script] */
function markdownIssue(kind, operation, said, steps, script) {
  /** @param {string} text @param {string} language */
  const block = (text, language) => {
    const longest = (text.match(/`+/g) ?? [""]).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = "`".repeat(longest + 1);
    return `${fence}${language}\n${visible(text)}\n${fence}`;
  };
  const outcome = steps.at(-1)?.outcome;
  const reply = outcome && `${statusLine(outcome)}\n\n${outcome.body?.text?.slice(0, 2000) ?? ""}`.trim();
  return [
    `## ${kind.title} (F${kind.code}) in \`${visible(route(operation)).replace(/[`\s]+/g, " ")}\``,
    block(said.join("\n"), "text"),
    standAlone(steps) ? "### To reproduce" : "### What was sent\n\nThe ids are those of that run.",
    block(curls(steps), "sh"),
    ...(reply ? ["### Reply", block(reply, "text")] : []),
    ...(script ? ["<details><summary>A script that fails on a fresh server until this is fixed</summary>", block(script.text, "sh"), "</details>"] : []),
    `Found by ${report.tool.name} ${report.tool.version}.\n`,
  ].join("\n\n");
}

/** @param {ExportedScript} script */
function saveButton({ fileName, text }) {
  return button("copy", "Save script", () => {
    const address = URL.createObjectURL(new Blob([text], { type: "application/x-sh" }));
    set(el("a", ""), { href: address, download: fileName }).click();
  });
}

/** @param {Compared[]} rows */
function comparison(rows) {
  const headings = ["", "Expected", "Actual"].map((title) => set(el("th", "", title), { scope: "col" }));
  return el("table", "panel compared", el("thead", "", el("tr", "", headings)), el("tbody", "", rows.map(({ about, expected, actual }) =>
    el("tr", "", set(el("th", "", about), { scope: "row" }), el("td", "ink c2", expected), el("td", "ink c5", actual)))));
}

/** What each kind of mask in these steps stands for, and how to supply it. @param {Step[]} steps */
function masks(steps) {
  const sent = JSON.stringify(steps.map((step) => step.request));
  /** @param {string} text */
  const code = (text) => el("code", "", text);
  return [
    sent.includes("REDACTED-AUTH") && el("p", "dim masks", code("REDACTED-AUTH…"), " stands for your credential. Give it to a script as ",
      code("API_AUTH"), " and to replay as ", code("--auth"), "; in curl, put it in the mask's place."),
    sent.includes("REDACTED-Secret") && el("p", "dim masks", code("REDACTED-Secret.1"), " stands for a password or a token. A script and replay ",
      "make up a new one, or take it from the new reply. For one that you pinned, give replay your ", code("--dictionary"), "; a script names its variable."),
  ];
}

/** @param {Step[]} steps */
function stepList(steps) {
  /** @param {Step} step @param {number} index */
  const heading = (step, index) => [`${index + 1}. `, el("code", "", route(step.testCase.operation))];
  const last = steps.at(-1);
  return last && [
    firstFew(steps.slice(0, -1), 12, (step, index) => disclosure("step", heading(step, index), () => exchange(step))),
    steps.length > 1 && el("p", "step", heading(last, steps.length - 1)),
    exchange(last),
    masks(steps),
  ];
}

/** @param {Kind} kind @param {string} operation @param {Shown} shown @param {BugAid} [aid] */
function evidence(kind, operation, { summary, details, steps }, aid) {
  const script = aid?.script;
  return [
    aid?.compared.length ? comparison(aid.compared) : details.length > 0 && el("ul", "details", details.map((detail) => el("li", "", detail))),
    stepList(steps),
    el("div", "actions",
      script && [copyButton("Copy script", () => script.text), saveButton(script)],
      standAlone(steps) && copyButton("Copy curl", () => curls(steps)),
      copyButton("Copy Markdown issue", () => markdownIssue(kind, operation, [summary, ...details], steps, script))),
  ];
}

/** @param {Bug | Cause} found @param {Kind} kind @param {string} operation */
function reproduction(found, kind, operation) {
  const aid = aids[found.id];
  const circumstance = "circumstance" in found && CIRCUMSTANCES[found.circumstance ?? ""];
  const api = report.merged?.apis[operationsByName.get(operation)?.api ?? 0] ?? report.api;
  const variables = aid?.script?.variables.map((name) => `${name}=… `).join("");
  const test = aid?.script
    ? [el("code", "", `API_URL=${shellWord(api.baseUrl)} ${variables}sh ${aid.script.fileName}`),
      el("div", "dim", "The script makes what it needs, and fails until this is fixed. ", aid.script.cautions.map((one) => `${one}. `))]
    : aid?.gap ? el("span", "dim", `There is no script: ${aid.gap}.`) : el("code", "", command("export", found.id));
  return [
    facts([
      ["Trigger", found.trigger && el("mark", "", found.trigger)],
      ["Comes back", REPRODUCES[found.reproduces]],
      ["Only a warning", found.severity === "warning" && circumstance],
      ["Send again", el("code", "", command("replay", found.id))],
      ["Test", test],
    ]),
    evidence(kind, operation, found, aid),
  ];
}
