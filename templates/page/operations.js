// Every operation in a table that sorts and filters, and what became of each.

/** @type {Record<string, string>} */
const OUTCOMES = {
  prerequisiteFailed: "A prerequisite failed",
  notFound: "Not found",
  refusedValues: "Refused for its values",
  notAuthorised: "Not authorised",
  rateLimited: "Rate-limited",
  serverError: "Server error",
  notSupported: "Not supported",
  redirected: "Redirected",
  noReply: "No reply",
  nothingSent: "Got no request",
  couldNotBeTested: "Could not be tested",
  leftAloneByThePlan: "Left alone",
  outOfFocus: "Out of focus",
};

const findingsByOperation = grouped(report.findings, (finding) => finding.operation);
const bugsByOperation = grouped(report.bugs.flatMap((bug) => bug.operations.map((name) => ({ name, bug }))), ({ name }) => name);

/** @param {Operation} row */
function bugsOf(row) {
  return bugsByOperation.get(row.operation)?.map(({ bug }) => bug) ?? [];
}

/** @param {string} name */
function operationLink(name) {
  return link({ open: "operations", row: name }, el("code", "", name));
}

/** @param {Operation} row */
function outcomeOf(row) {
  if (row.reached) return row.state === "outOfFocus" ? "Out of focus" : "Answered 2xx";
  if (row.state === "leftAloneByThePlan" && row.reason) return "Held back";
  return OUTCOMES[row.whyNotReached?.reason ?? row.state] ?? row.state;
}

/** @param {Operation} row */
function explanation(row) {
  /** @param {boolean} isMet @param {string} text */
  const chip = (isMet, text) => el("span", isMet ? "chip" : "chip unmet", text);
  const why = row.whyNotReached;
  const refusals = row.refusals.map(({ count, status, message }) => el("div", "", `${number(count)} × `, el("b", "", status), ` ${message}`));
  if (row.otherRefusals) refusals.push(el("div", "dim", `${number(row.otherRefusals)} more, not read`));
  const kinds = grouped(findingsByOperation.get(row.operation) ?? [], (finding) => String(finding.category.code));
  return [
    facts([
      ["Summary", row.summary],
      ["Bugs", bugsOf(row).map((bug) => el("div", "", badge(bug), " ", link({ bug: bug.id }, bug.title)))],
      ["Reason", row.reason ?? (why && `${outcomeOf(row)}${why.message ? `: ${why.message}` : ""}`)],
      ["To send it", row.allow && el("code", "", row.allow)],
      ["First 2xx", row.first2xxAfter && `after ${time(seconds(row.first2xxAfter))}`],
      ["Prerequisite", why?.prerequisite && [operationLink(why.prerequisite), " never answered 2xx"]],
      ["Refusals", refusals],
      ["Vetoes", row.vetoes?.map(({ count, averted, why }) => el("div", "", `${number(count + averted)} × ${why}`))],
      ["Statuses seen", row.statuses.map(({ status, count }) => chip(true, `${status} × ${number(count)}`))],
      ["Declared", row.declaredStatuses.map(({ status, replies }) => chip(replies > 0, replies ? status : `${status}: not seen`))],
      ["Parameters", row.parameters.map(({ name, sent, accepted }) =>
        chip(accepted, accepted ? name : `${name}: ${sent ? "never accepted" : "never sent"}`))],
    ]),
    report.fixes.filter((fix) => fix.unblocks.includes(row.operation)).map((fix) => [el("h4", "", "The fix"), fixCard(fix, true)]),
    why?.sample && el("div", "step", stepList([why.sample])),
    [...kinds.values()].map(([first]) => first && findingCard(first)),
  ];
}

/** @param {Operation} row */
function operationRow(row) {
  /** @param {Severity} severity */
  const bugs = (severity) => bugsOf(row).filter((bug) => standing(bug) === severity).length;
  /** @param {Severity} severity */
  const toBugs = (severity) => (bugs(severity) ? link({ operation: row.operation, severity, open: "bugs" }, number(bugs(severity))) : 0);
  const [errors, warnings, mean, outcome] = [bugs("error"), bugs("warning"), seconds(row.meanResponseTime), outcomeOf(row)];
  const shares = Object.entries(row.replies.byClass).map(([name, count]) => {
    const share = el("i", tone(name));
    share.style.flexGrow = String(count);
    return share;
  });
  const replies = inWords(row.replies.byClass).join(", ");
  const where = route(row.operation);
  const toggle = () => {
    if (rows.length > 1) rows.pop()?.remove();
    else rows.push(el("tr", "opened", set(el("td", "", explanation(row)), { colspan: 6 })));
    rows[0]?.after(...rows.slice(1));
    set(opener, { "aria-expanded": String(rows.length > 1) });
    rememberAmong("row", row.operation, rows.length > 1);
  };
  const open = () => {
    rememberAmong("open", "operations", true);
    toggle();
  };
  const opener = button("opener", [el("code", "", where), where !== row.operation && el("span", "dim", row.operation)], open);
  const hasReason = !!row.whyNotReached || !!row.reason;
  const rows = [el("tr", "",
    destination(el("td", "", set(opener, { "aria-expanded": "false" })), "row", row.operation),
    el("td", row.reached && row.state === "tested" ? "ink c2" : "dim", hasReason ? button("why", outcome, open) : outcome),
    el("td", "figure wide", number(row.requests), set(el("div", "bar", shares), { title: replies, role: "img", "aria-label": replies })),
    el("td", errors ? "figure ink c5" : "figure dim", toBugs("error")),
    el("td", warnings ? "figure wide ink c4" : "figure wide dim", toBugs("warning")),
    el("td", "figure wide dim", row.requests > 0 && time(mean)))];
  if (place.has("row", row.operation)) toggle();
  const keys = [`${row.path} ${row.method}`, outcome, row.requests, errors, warnings, mean];
  return { rows, keys, words: `${where} ${row.operation} ${outcome}`, row, errors, warnings };
}

function operationsSection() {
  return section("operations", "Operations", number(report.operations.length), operationsTable);
}

function operationsTable() {
  const entries = report.operations.map(operationRow);
  /** @type {Record<string, (entry: ReturnType<typeof operationRow>) => boolean>} */
  const views = {
    "All operations": () => true,
    "With errors": (entry) => entry.errors > 0,
    "With warnings": (entry) => entry.warnings > 0,
    "Never answered 2xx": (entry) => !!entry.row.whyNotReached,
    "Not tested": (entry) => entry.row.state !== "tested",
  };
  const search = set(el("input", ""), { type: "search", placeholder: "Filter by path, name or outcome", "aria-label": "Filter operations" });
  const view = set(el("select", "", Object.keys(views).map((name, index) => set(el("option", "", name), { value: index ? name : "" }))), { "aria-label": "Which operations" });
  const [body, shown] = [el("tbody", ""), set(el("span", "dim"), { role: "status" })];
  let most = 25;
  const more = button("more", "Show all", () => {
    most = Infinity;
    draw();
  });
  const draw = () => {
    const kept = entries.filter((entry) => (views[view.value]?.(entry) ?? true) && hasWords(entry.words, search.value));
    body.replaceChildren();
    fill(body, kept.filter((entry, index) => index < most || entry.rows.length > 1).map((entry) => entry.rows));
    more.hidden = kept.length <= most;
    shown.textContent = `${number(kept.length)} of ${number(entries.length)}`;
  };
  /** @param {number} column */
  const turn = (column) => {
    const was = headings[column]?.getAttribute("aria-sort");
    remember("sort", `${(was ? was === "ascending" : column > 1) ? "-" : ""}${column}`);
    sort();
  };
  const sort = () => {
    const order = place.get("sort") ?? "-3";
    const [column, descends] = [Math.abs(Number(order)), order.startsWith("-")];
    headings.forEach((heading, index) => {
      if (index === column) set(heading, { "aria-sort": descends ? "descending" : "ascending" });
      else heading.removeAttribute("aria-sort");
    });
    entries.sort((one, other) => {
      const [a = 0, b = 0] = [one.keys[column], other.keys[column]];
      return (Number(a > b) - Number(a < b)) * (descends ? -1 : 1);
    });
    draw();
  };
  const columns = { Operation: "", Outcome: "outcome", Requests: "figure wide", Errors: "figure", Warnings: "figure wide", Mean: "figure wide" };
  const headings = Object.entries(columns).map(([title, classes], column) =>
    set(el("th", classes, button("", title, () => turn(column))), { scope: "col" }));
  bound("rows", search, draw);
  bound("view", view, draw);
  sort();
  return [el("div", "controls", search, view, shown), el("table", "panel", el("thead", "", el("tr", "", headings)), body), more];
}
