// What the run did to the API's data, and what it kept from doing.

/** @type {Left[]} */
const left = report.safety.left ?? report.cleanUp?.left.map(({ operation, things }) => ({ operation, resources: things })) ?? [];

/** Why an operation was held back, or why the gate may have kept it from a 2xx. @param {Operation} row */
function whyHeldBack(row) {
  return (row.state === "leftAloneByThePlan" && row.reason) || (!row.reached && row.vetoes?.[0]?.why) || undefined;
}

/** What happened to data that was there before. It comes before all else. */
function harm() {
  /** @param {string} heading @param {string[]} rows */
  const banner = (heading, rows) => el("div", "verdict c5", el("strong", "", heading), rows.map((row) => el("p", "", row)));
  const { disturbed, notPutBack } = report.safety;
  return [
    disturbed.map(({ summary, details }) => banner(summary, details)),
    notPutBack.length > 0 && banner("What these overwrote is not put back yet", notPutBack),
  ];
}

function dataSection() {
  const heldBack = report.operations.filter(whyHeldBack);
  const [resources, { putBack }] = [sum(left.map((one) => one.resources)), report.safety];
  const glance = `up to ${counted(resources, "resource")}, ${counted(heldBack.length, "operation")}`;
  return (left.length + heldBack.length + putBack > 0 || !!report.cleanUp) && section("data", "Left behind and held back", glance, () => [
    report.cleanUp && el("p", "", `Clean-up deleted ${counted(report.cleanUp.deleted, "resource")}.`),
    putBack > 0 && el("p", "", `What ${counted(putBack, "operation")} overwrote was put back.`),
    left.length > 0 && el("p", "", el("code", "", command("clean-up")), " takes back what can be."),
    listCard("Operations whose resources may still be there", left.map((one) =>
      [operationLink(one.operation), ` ${counted(one.resources, "resource")}${one.why ? `: ${one.why}` : ""}`])),
    listCard("Operations held back, to spare existing data", heldBack.map((row) =>
      [operationLink(row.operation), ` ${whyHeldBack(row)}`, row.allow && ["; ", el("code", "", row.allow), " sends it"]])),
  ]);
}
