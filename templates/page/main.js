// The verdict, and the page as a whole.

/** What the budget went to, if not to all operations. */
function focusInWords() {
  const { patterns = [], changes, shard } = report.run.focus ?? {};
  const changed = changes && `${counted(changes.changed.length, "operation")} that changed`;
  const parts = [...patterns, changed, shard && `shard ${shard.number}/${shard.of}`].filter(Boolean);
  return parts.length > 0 && `In focus: ${parts.join(", ")}`;
}

function overview() {
  const { totals, reach, exitCode } = report;
  /** @param {string} classes @param {Child} figure @param {string} label */
  const tile = (classes, figure, label) => el("div", "panel", el("b", classes, figure), el("span", "dim", label));
  /** @param {Severity} severity @param {number} faults @param {string} classes */
  const bugs = (severity, faults, classes) => {
    const count = report.bugs.filter((bug) => bug.severity === severity).length;
    return tile(count ? classes : "", counted(count, severity), `behind ${counted(faults, "fault")}`);
  };
  const mood = exitCode === 0 ? "c2" : exitCode === 1 || exitCode === 4 ? "c5" : "c4";
  const code = el("span", "dim", exitCode === null ? report.verdict : `${report.verdict}, exit code ${exitCode}`);
  const remarks = [...(report.merged?.gaps ?? []), ...report.toolFailures, focusInWords()];
  return [
    harm(),
    el("div", `verdict ${mood}`, el("div", "spread", el("strong", "", report.conclusion), code), remarks.map((one) => one && el("p", "", one))),
    el("div", "tiles",
      bugs("error", totals.errors, "ink c5"),
      bugs("warning", totals.warnings, "ink c4"),
      tile("", `${number(reach.reached)} of ${number(reach.testable)}`, "operations answered 2xx"),
      tile("", number(totals.requests), `requests in ${time(seconds(totals.elapsed))}`)),
  ];
}

function page() {
  const sections = [bugsSection(), taughtSection(), fixesSection(), dataSection(), timelineSection(), operationsSection(), gapsSection(), runSection()];
  const links = sections.map((one) => one && link({ open: one.id }, one.querySelector("h2")?.textContent));
  const written = `${report.createdAt.slice(0, 16).replace("T", " ")} UTC`;
  const where = (report.merged?.apis ?? [report.api]).map((api) => api.baseUrl).join(", ");
  return el("div", "",
    el("header", "", el("h1", "", report.api.title), el("p", "dim", `${where} · ${written} · ${report.tool.name} ${report.tool.version}`)),
    el("main", "", overview(), el("nav", "", links), sections));
}

let drawn = document.body.appendChild(page());
followPlace(() => drawn.replaceWith((drawn = page())));
