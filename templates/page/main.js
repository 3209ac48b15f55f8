// The verdict, and the page as a whole.

/** What happened to data that was there before. */
function harm() {
  /** @param {string} heading @param {string[]} rows */
  const banner = (heading, rows) => el("div", "verdict c5", el("strong", "", heading), rows.map((row) => el("p", "", row)));
  const { disturbed, notPutBack } = report.safety;
  return [
    disturbed.map(({ summary, details }) => banner(summary, details)),
    notPutBack.length > 0 && banner("What these overwrote is not put back yet", notPutBack),
  ];
}

function overview() {
  const { totals, reach, exitCode } = report;
  /** @param {string} classes @param {string} figure @param {string} label */
  const tile = (classes, figure, label) => el("div", "panel", el("b", classes, figure), el("span", "dim", label));
  /** @param {Severity} severity @param {number} faults @param {string} classes */
  const bugs = (severity, faults, classes) => {
    const count = report.bugs.filter((bug) => bug.severity === severity).length;
    return tile(count ? classes : "", counted(count, severity), `behind ${counted(faults, "fault")}`);
  };
  const mood = exitCode === 0 ? "c2" : exitCode === 1 || exitCode === 4 ? "c5" : "c4";
  const code = el("span", "dim", exitCode === null ? report.verdict : `${report.verdict}, exit code ${exitCode}`);
  return [
    harm(),
    el("div", `verdict ${mood}`, el("div", "spread", el("strong", "", report.conclusion), code),
      report.toolFailures.map((failure) => el("p", "", failure))),
    el("div", "tiles",
      bugs("error", totals.errors, "ink c5"),
      bugs("warning", totals.warnings, "ink c4"),
      tile("", `${number(reach.reached)} of ${number(reach.testable)}`, "operations answered 2xx"),
      tile("", number(totals.requests), `requests in ${time(seconds(totals.elapsed))}`)),
  ];
}

function page() {
  const sections = [bugsSection(), fixesSection(), timelineSection(), operationsSection(), gapsSection(), runSection()];
  const links = sections.map((one) => one && set(el("a", "", one.querySelector("h2")?.textContent), { href: `#${one.id}` }));
  const written = `${report.createdAt.slice(0, 16).replace("T", " ")} UTC`;
  return [
    el("header", "", el("h1", "", report.api.title), el("p", "dim", `${report.api.baseUrl} · ${written} · ${report.tool.name} ${report.tool.version}`)),
    el("main", "", overview(), el("nav", "", links), sections),
  ];
}

fill(document.body, page());
