// What the run did not reach, test or check, and how it was set up.

/** @param {Fix} fix */
function fixCard(fix, isOpen = false) {
  const summary = [el("span", "badge", `+${counted(fix.unblocks.length, "operation")}`), el("span", "headline", fix.problem)];
  return disclosure("card", summary, () => [
    el("p", "", fix.advice),
    fix.additions.map(({ arguments: words, file, project }, index) => [
      el("p", "", index ? "Or add " : "Add ", el("code", "", words), file && ", a file with:"),
      file && [el("pre", "", file), el("div", "actions", copyButton("Copy the file", () => file))],
      project && report.run.projectFile && [el("p", "", "Or add to ", el("code", "", "restest.toml"), ":"), el("pre", "", project)],
    ]),
    facts([["Unblocks", firstFew(fix.unblocks, 12, (name) => el("span", "chip", operationLink(name)))]]),
  ], isOpen);
}

function fixesSection() {
  const glance = counted(sum(report.fixes.map((fix) => fix.unblocks.length)), "operation");
  return report.fixes.length > 0 && section("fixes", "To reach more", glance, () => firstFew(report.fixes, 5, (fix) => fixCard(fix)));
}

function taughtSection() {
  const { rules = [], workflows = [] } = report;
  /** @param {RuleRow} row */
  const counts = (row) => {
    if (row.error) return `could not be evaluated: ${row.error}`;
    if (row.held + row.broken > 0) return `held ${counted(row.held, "time")}, broken ${counted(row.broken, "time")}`;
    return row.leftOut ? "left out" : "never checked";
  };
  const count = rules.length + workflows.length;
  return count > 0 && section("taught", "Rules and workflows", number(count), () => [
    listCard("Rules", rules.map((row) => [el("b", "", row.rule.name), ` ${counts(row)}`])),
    listCard("Workflows", workflows.map((row) =>
      [el("b", "", row.id), ` ${row.result.replace("leftOut", "left out")}`, row.reason && `: ${row.reason}`])),
  ]);
}

function gapsSection() {
  /** @param {string} name @param {string} text */
  const named = (name, text) => [el("code", "", name), ` ${text}`];
  const leftAlone = report.operations.filter((row) => row.state === "leftAloneByThePlan" && !row.reason);
  /** @type {[string, Child[]][]} */
  const lists = [
    ["Operations that could not be tested", report.skippedOperations.map((one) => named(one.operation, one.reason))],
    ["Operations left alone by the plan or a filter", leftAlone.map((row) => operationLink(row.operation))],
    ["Checks that could not be made", report.notChecked.map((row) => `F${row.code}, ${row.what}, ${counted(row.replies, "time")}: ${row.why}`)],
    ["Problems in the document", report.documentIssues.map((issue) => named(issue.location, issue.message))],
    ["Keys not given", report.keysNotGiven.map((key) => named(key.scheme, `(${key.in} ${key.name}), for ${counted(key.operations, "operation")}`))],
    ["Dictionaries refused", report.dictionaries.refused.map((one) => named(one.from, one.reason))],
    ["Hints never used", report.unusedHints],
    ["In the baseline, but no longer seen", report.baseline?.notSeen.map((one) => named(one.id, `${one.operation} F${one.code} ${one.summary}`)) ?? []],
  ];
  const count = sum(lists.map(([, rows]) => rows.length));
  return count > 0 && section("gaps", "Not tested or checked", number(count), () => lists.map(([title, rows]) => listCard(title, rows)));
}

function runSection() {
  const { run, engine, settings } = report;
  /** @param {RunReport["settings"][number]} row */
  const setting = (row) => el("div", "", el("code", "", `${row.key}=${row.value}`), el("span", "dim", ` ${row.source}`));
  const waited = seconds(report.toldToWait?.idle ?? "");
  return section("run", "The run", "", () => [
    el("div", "panel", facts([
      ["Document", run.document],
      ["Budget", time(seconds(report.timeline.budget))],
      ["Seed", run.seed],
      ["Plan", run.plan ?? "built in"],
      ["Settings file", run.settingsFile],
      ["Dictionaries", report.dictionaries.read.map((one) => el("div", "", `${one.name} (${one.from})`))],
      ["Baseline", report.baseline?.file],
      ["Changed settings", settings.filter((row) => row.source !== "default").map(setting)],
      ["Exchanges", run.stored ? "stored in run.sqlite" : "not stored"],
      ["Concurrency", `${engine.peakConcurrency} at most; the limit was ${engine.concurrencyLimit}`],
      ["Mean reply", time(seconds(engine.meanResponseTime))],
      ["Idle", `${(engine.idleFraction * 100).toFixed(1)}%${waited ? `; told to wait for ${time(waited)}` : ""}`],
      ["Notices", report.notices.map((notice) => el("div", "", notice))],
    ])),
    listCard("Operations that changed", run.focus?.changes?.changed.map((one) => [operationLink(one.operation), ` ${one.differences.join(", ")}`]) ?? []),
    listCard("Runs that were merged", report.merged?.runs.map((one) =>
      [el("code", "", one.source), ` ${one.shard ? `shard ${one.shard}, ` : ""}seed ${one.seed}, ${counted(one.requests, "request")}, ${one.verdict}`]) ?? []),
    disclosure("card", el("span", "headline", "All settings"), () => settings.map(setting)),
  ]);
}
