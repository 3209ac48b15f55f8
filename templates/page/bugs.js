// The list of bugs, which can be searched and narrowed, and the card of each.

const operationsByName = new Map(report.operations.map((row) => [row.operation, row]));
const kindsByCode = new Map(report.faultsByCategory.map((kind) => [kind.code, kind]));
const causesById = grouped(report.causes, (cause) => cause.id);

/** @param {string} name */
function route(name) {
  const row = operationsByName.get(name);
  return row?.method ? `${row.method} ${row.path}` : name;
}

/** @param {Kind & {known?: boolean}} kind */
function standing(kind) {
  return kind.known ? "known" : kind.severity;
}

/** @param {Kind & {known?: boolean}} kind */
function badge(kind) {
  return el("span", `badge ${standing(kind)}`, `${standing(kind)} F${kind.code}`);
}

/** @param {Finding} finding */
function findingCard({ category, operation, summary, details, curl, interaction }) {
  const series = interaction.testCase.sequence;
  return disclosure(`card ${category.severity}`, [badge(category), el("span", "headline", summary)], () => [
    series && el("p", "dim", `Step ${series.step} of the sequence ${series.shape}.`),
    evidence(category, operation, { summary, details, steps: [{ ...interaction, curl }] }),
  ]);
}

/** @param {Cause} cause */
function causeRow(cause) {
  const summary = [el("code", "", route(cause.operation)), el("span", "dim", ` ${cause.summary}`)];
  return disclosure("step", summary, () => reproduction(cause, cause, cause.operation));
}

/** @param {Bug} bug @param {boolean} isOpen */
function bugCard(bug, isOpen) {
  // Two APIs of a merged run may have causes of one id.
  const causes = bug.causes.flatMap((id) => causesById.get(id) ?? []).filter((cause) => bug.operations.includes(cause.operation));
  const [first] = causes;
  if (!first) return null;
  const said = bug.title.includes(bug.summary) ? first.title : bug.summary;
  const summary = [badge(bug), el("span", "headline", el("b", "", bug.title), el("span", "dim", `${said}; ${counted(bug.count, "time")}`))];
  const content = () => [
    el("p", "spread", el("span", "", kindsByCode.get(bug.code)?.advice), link({ bug: bug.id }, `Link to ${bug.id}`)),
    reproduction(bug, first, first.operation),
    causes.length > 1 && [el("p", "dim", `It is behind ${counted(causes.length, "cause")}:`), firstFew(causes, 10, causeRow)],
  ];
  const card = disclosure(`card bug ${standing(bug)}`, summary, content, isOpen);
  card.firstElementChild?.addEventListener("click", () => rememberAmong("bug", bug.id, !card.open));
  return destination(card, "bug", bug.id);
}

/** The choices of each filter that a bug is under, each a value and its label.
 * @type {Record<string, {all: string, of: (bug: Bug) => [string, string][]}>} */
const BUG_FILTERS = {
  operation: { all: "Operation", of: (bug) => bug.operations.map((name) => [name, name === route(name) ? name : `${route(name)} (${name})`]) },
  kind: { all: "Kind", of: (bug) => [[String(bug.code), `F${bug.code} ${kindsByCode.get(bug.code)?.title ?? ""}`]] },
  severity: { all: "Severity", of: (bug) => [[standing(bug), standing(bug)]] },
};

/** @param {Bug} bug */
function isWanted(bug) {
  const { id, code, title, summary, details, trigger, operations } = bug;
  const text = [id, `F${code}`, kindsByCode.get(code)?.title, title, summary, trigger, ...details, ...operations, ...operations.map(route)].join(" ");
  const passes = Object.entries(BUG_FILTERS).every(([name, { of }]) => !place.has(name) || of(bug).some(([value]) => place.has(name, value)));
  return passes && hasWords(text, place.get("search") ?? "");
}

function bugList() {
  const [list, shown] = [el("div", ""), set(el("span", "dim"), { role: "status" })];
  /** @param {boolean} opensFirst */
  const draw = (opensFirst) => {
    const kept = report.bugs.filter(isWanted);
    const lastOpen = kept.findLastIndex((bug) => place.has("bug", bug.id));
    const cards = firstFew(kept, Math.max(isWide ? 20 : 5, lastOpen + 1), (bug, index) =>
      bugCard(bug, place.has("bug", bug.id) || (opensFirst && index === 0)));
    list.replaceChildren();
    fill(list, kept.length > 0 ? cards : [el("p", "", "No bug matches. ", link({ open: "bugs" }, "Show all"))]);
    shown.textContent = `${number(kept.length)} of ${number(report.bugs.length)}`;
  };
  const redraw = () => draw(false);
  const search = set(el("input", ""), { type: "search", placeholder: "Search bugs", "aria-label": "Search bugs" });
  const filters = Object.entries(BUG_FILTERS).map(([name, { all, of }]) => {
    const choices = [...new Map(report.bugs.flatMap(of))].sort(([, a], [, b]) => a.localeCompare(b));
    const options = [["", all], ...choices].map(([value = "", label]) => set(el("option", "", label), { value }));
    return bound(name, set(el("select", "", options), { "aria-label": `Bugs by ${name}` }), redraw);
  });
  draw(isWide && place.size === 0);
  const unknown = place.getAll("bug").filter((id) => !report.bugs.some((bug) => bug.id === id));
  return [
    el("div", "controls", bound("search", search, redraw), filters, shown),
    unknown.map((id) => el("p", "", `This run has no bug ${id}.`)),
    list,
  ];
}

function bugsSection() {
  return report.bugs.length > 0 && section("bugs", "What to fix first", counted(report.bugs.length, "bug"), bugList, true);
}
