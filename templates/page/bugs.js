// Bugs and findings, and the Markdown issue that either can be copied as.

const operationsByName = new Map(report.operations.map((row) => [row.operation, row]));

// The folder that the page lies in, if its name is one plain word for a shell.
const folder = location.pathname.match(/\/(\w[\w.-]*)\/[^/]*$/)?.[1] ?? "OUT";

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

const causesById = new Map(report.causes.map((cause) => [cause.id, cause]));

/** @param {string} name */
function route(name) {
  const row = operationsByName.get(name);
  return row?.method ? `${row.method} ${row.path}` : name;
}

/** @param {Kind} kind */
function badge(kind, known = false) {
  return el("span", `badge ${known ? "known" : kind.severity}`, `${known ? "known" : kind.severity} F${kind.code}`);
}

/** @param {Step[]} steps */
function script(steps) {
  return steps.map((step) => step.curl ?? `# ${visible(step.testCase.operation).replace(/\s+/g, " ")}`).join("\n");
}

/** Others' text goes only in code blocks, fenced by more backticks than it has in a row.
 * @param {Kind} kind @param {string} operation @param {string[]} said @param {Step[]} steps */
function markdownIssue(kind, operation, said, steps) {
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
    "### To reproduce",
    block(script(steps), "sh"),
    ...(reply ? ["### Reply", block(reply, "text")] : []),
    `Found by ${report.tool.name} ${report.tool.version}.\n`,
  ].join("\n\n");
}

/** @param {Kind} kind @param {string} operation @param {string} summary @param {string[]} details @param {Step[]} steps */
function evidence(kind, operation, summary, details, steps) {
  const earlier = steps.slice(0, -1).map((step, index) =>
    disclosure("step", [`${index + 1}. `, el("code", "", route(step.testCase.operation))], () => exchange(step)));
  const last = steps.at(-1);
  return [
    details.length > 0 && el("ul", "details", details.map((detail) => el("li", "", detail))),
    earlier,
    last && earlier.length > 0 && el("p", "step", `${steps.length}. `, el("code", "", route(last.testCase.operation))),
    last && exchange(last),
    el("div", "actions",
      copyButton("Copy curl", () => script(steps)),
      copyButton("Copy Markdown issue", () => markdownIssue(kind, operation, [summary, ...details], steps))),
  ];
}

/** @param {Bug | Cause} found @param {Kind} kind @param {string} operation */
function reproduction(found, kind, operation) {
  const newIds = found.steps.length > 1 && " (curl repeats this run's ids; replay takes new ones)";
  const circumstance = "circumstance" in found && CIRCUMSTANCES[found.circumstance ?? ""];
  return [
    facts([
      ["Trigger", found.trigger && el("mark", "", found.trigger)],
      ["Comes back", REPRODUCES[found.reproduces]],
      ["Only a warning", found.severity === "warning" && circumstance],
      ["Send again", [el("code", "", `restest replay ${folder} ${found.id}`), el("span", "dim", newIds)]],
    ]),
    evidence(kind, operation, found.summary, found.details, found.steps),
  ];
}

/** @param {Finding} finding */
function findingCard({ category, operation, summary, details, curl, interaction }) {
  const series = interaction.testCase.sequence;
  return disclosure(`card ${category.severity}`, [badge(category), el("span", "headline", summary)], () => [
    series && el("p", "dim", `Step ${series.step} of the sequence ${series.shape}; curl sends only this step.`),
    evidence(category, operation, summary, details, [{ ...interaction, curl }]),
  ]);
}

/** @param {Cause} cause */
function causeRow(cause) {
  const summary = [el("code", "", route(cause.operation)), el("span", "dim", ` ${cause.summary}`)];
  return disclosure("step", summary, () => reproduction(cause, cause, cause.operation));
}

/** @param {Bug} bug @param {number} index */
function bugCard(bug, index) {
  const causes = bug.causes.flatMap((id) => causesById.get(id) ?? []);
  const [first] = causes;
  if (!first) return null;
  const said = bug.title.includes(bug.summary) ? first.title : bug.summary;
  const summary = [
    badge(bug, bug.known),
    el("span", "headline", el("b", "", bug.title), el("span", "dim", `${said}; ${counted(bug.count, "time")}`)),
  ];
  const content = () => [
    el("p", "", report.faultsByCategory.find((kind) => kind.code === bug.code)?.advice),
    reproduction(bug, first, first.operation),
    causes.length > 1 && [el("p", "dim", `It is behind ${counted(causes.length, "cause")}:`), firstFew(causes, 10, causeRow)],
  ];
  return disclosure(`card ${bug.known ? "known" : bug.severity}`, summary, content, index === 0);
}

function bugsSection() {
  return report.bugs.length > 0 && section("bugs", "What to fix first", firstFew(report.bugs, 20, bugCard));
}
