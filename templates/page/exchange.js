// A request beside its reply, with the changed value marked.

/** Lays JSON out from its text, which keeps large numbers and repeated names as they were sent.
 * @param {string} text @param {(string | null)[]} [changed] Member names; null is the first item. */
function indented(text, changed) {
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g) ?? [];
  /** @type {(string | number)[]} */
  const path = [];
  /** @type {{text: string, marked: boolean}[]} */
  const runs = [];
  const newLine = () => `\n${"  ".repeat(Math.min(path.length, 20))}`;
  tokens.forEach((token, index) => {
    const last = path.length - 1;
    let shown = token === ":" ? ": " : token;
    if (tokens[index + 1] === ":") path[last] = JSON.parse(token);
    if (token === "}" || token === "]") {
      path.pop();
      shown = newLine() + token;
    }
    const endsIt = token === "," && path.length === changed?.length;
    const marked = !endsIt && !!changed?.every((name, depth) => path[depth] === (name ?? 0));
    if (token === "{" || token === "[") path.push(token === "[" ? 0 : "");
    if (token === "," && typeof path[last] === "number") path[last] += 1;
    if (["{", "[", ","].includes(token)) shown += newLine();
    const run = runs.at(-1);
    if (run?.marked === marked) run.text += shown;
    else runs.push({ text: shown, marked });
  });
  return runs.map((run) => markedIf(run.marked, run.text));
}

/** @param {boolean} isChanged @param {string} text */
function markedIf(isChanged, text) {
  return isChanged ? el("mark", "", text) : text;
}

/** @param {string} text A query or a form. @param {string | null | undefined} name */
function pairs(text, name) {
  return text.split(/(&)/).map((pair) => {
    const [key] = new URLSearchParams(pair).keys();
    return markedIf(!!name && key?.split("[")[0] === name, pair);
  });
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {Payload | undefined} body @param {(string | null)[]} [changed] @returns {Child} */
function bodyText(body, changed) {
  if (!body) return null;
  const cut = body.wireLength && el("span", "dim", `\n… cut; it had ${counted(body.wireLength, "byte")}`);
  if (body.text === undefined) return ["\n", el("span", "dim", "Not text. In Base64: "), body.base64, cut];
  if (isJson(body.text)) return ["\n", indented(body.text, changed), cut];
  const isForm = body.mediaType.includes("x-www-form-urlencoded");
  return ["\n", isForm ? pairs(body.text, changed?.[0]) : markedIf(changed?.length === 0, body.text), cut];
}

/** @param {Header[]} headers @param {string | null} [changed] */
function headerLines(headers, changed) {
  return headers.map(({ name, value }) => {
    const isChanged = name.toLowerCase() === changed?.toLowerCase();
    return [el(isChanged ? "mark" : "span", isChanged ? "" : "dim", `${name}: ${value}`), "\n"];
  });
}

/** @param {SentRequest} request @param {TestCase} testCase */
function requestText(request, { mutation, operation }) {
  /** @param {string} location */
  const changedIn = (location) => (mutation?.in === location ? mutation.place.path : undefined);
  const [path = "", ...query] = request.url.split("?");
  // Counted from the end, since the base URL adds segments at the start.
  const template = operationsByName.get(operation)?.path?.split(/[?#]/)[0]?.split(/(\/)/) ?? [];
  const segments = path.split(/(\/)/).map((segment, index, all) => {
    const name = changedIn("PATH")?.[0];
    return markedIf(!!name && !!template.at(index - all.length)?.includes(`{${name}}`), segment);
  });
  const target = [segments, query.length > 0 && ["?", pairs(query.join("?"), changedIn("QUERY")?.[0])]];
  const header = changedIn("COOKIE") ? "cookie" : changedIn("HEADER")?.[0];
  return [el("b", "", request.method), " ", target, "\n", headerLines(request.headers, header), bodyText(request.body, changedIn("BODY"))];
}

/** @param {Outcome} outcome */
function statusLine(outcome) {
  const status = outcome.status ? `${outcome.status} ${outcome.statusText ?? ""}`.trim() : "No reply";
  return outcome.reason ? `${status}: ${outcome.reason}` : status;
}

/** @param {Step} step */
function exchange({ request, outcome, testCase }) {
  /** @param {string} title @param {Child[]} text */
  const side = (title, ...text) => el("div", "", el("h4", "", title), set(el("pre", "", text), { tabindex: 0 }));
  const change = testCase.mutation;
  return [
    change && el("p", "", "Changed ", el("mark", "", change.path), `: ${change.description}`),
    el("div", "exchange",
      side("Request", request ? requestText(request, testCase) : testCase.operation),
      outcome && side("Reply",
        el("b", `ink ${tone(String(outcome.status))}`, statusLine(outcome)), "\n",
        headerLines(outcome.headers ?? []), bodyText(outcome.body))),
  ];
}
