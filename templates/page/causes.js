// Causes and findings, and the Markdown issue that either can be copied as.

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

/** @param {Cause} cause */
function causeEvidence(cause) {
  const newIds = cause.steps.length > 1 && " (curl repeats this run's ids; replay takes new ones)";
  return [
    facts([
      ["Trigger", cause.trigger && el("mark", "", cause.trigger)],
      ["Comes back", REPRODUCES[cause.reproduces]],
      ["Send again", [el("code", "", `restest replay ${folder} ${cause.id}`), el("span", "dim", newIds)]],
    ]),
    evidence(cause, cause.operation, cause.summary, cause.details, cause.steps),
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

/** One message, in one operation or in many.
 * @param {Cause[]} fold @param {number} index */
function causeCard(fold, index) {
  const [first] = fold;
  if (!first) return null;
  const place = fold.length > 1 ? counted(fold.length, "operation") : el("code", "", route(first.operation));
  const times = counted(sum(fold.map((cause) => cause.count)), "time");
  const summary = [
    badge(first, first.known),
    el("span", "headline", el("b", "", first.summary), el("span", "dim", `${first.title}, ${times} in `, place)),
  ];
  /** @param {Cause} cause @param {number} position */
  const inOperation = (cause, position) =>
    disclosure("step", [el("code", "", route(cause.operation)), el("span", "dim", ` ${counted(cause.count, "time")}`)],
      () => causeEvidence(cause), position === 0);
  const advice = report.faultsByCategory.find((kind) => kind.code === first.code)?.advice;
  const content = () => [el("p", "", advice), fold.length > 1 ? firstFew(fold, 10, inOperation) : causeEvidence(first)];
  return disclosure(`card ${first.known ? "known" : first.severity}`, summary, content, index === 0);
}

function causesSection() {
  const folds = [...grouped(report.causes, (cause) => `${cause.known} ${cause.code} ${cause.summary}`).values()];
  return folds.length > 0 && section("causes", "What to fix first", firstFew(folds, 20, causeCard));
}
