// The reader's place, kept in the address, so that a link or a reload brings it back:
// #bug=ID&search=…&operation=…&kind=…&severity=…&rows=…&view=…&sort=…&row=OPERATION&open=SECTION&closed=SECTION

let place = new URLSearchParams(location.hash.slice(1));

/** Calls back whenever a link or the browser's buttons have changed the address. @param {() => void} redraw */
function followPlace(redraw) {
  addEventListener("hashchange", () => {
    place = new URLSearchParams(location.hash.slice(1));
    redraw();
    showPlace();
  });
  showPlace();
}

function keepPlace() {
  // A page in a sandboxed frame may not change its address, and works without.
  try {
    history.replaceState(null, "", `#${place}`);
  } catch {
    return;
  }
}

/** @param {string} name @param {string} value Empty for none. */
function remember(name, value) {
  if (value) place.set(name, value);
  else place.delete(name);
  keepPlace();
}

/** Keeps a control's value in the address.
 * @param {string} name @param {HTMLInputElement | HTMLSelectElement} control @param {() => void} redraw */
function bound(name, control, redraw) {
  control.value = place.get(name) ?? "";
  control.addEventListener("input", () => {
    remember(name, control.value);
    redraw();
  });
  return control;
}

/** For a name that has several values. The latest comes last.
 * @param {string} name @param {string} value @param {boolean} isSo */
function rememberAmong(name, value, isSo) {
  if (place.has(name, value) === isSo) return;
  if (isSo) place.append(name, value);
  else place.delete(name, value);
  keepPlace();
}

/** @param {Record<string, string>} to @param {Child[]} children */
function link(to, ...children) {
  return set(el("a", "", children), { href: `#${new URLSearchParams(to)}` });
}

/** Marks the element that an address with this name and value leads to.
 * @template {HTMLElement} E @param {E} element @param {string} name @param {string} value */
function destination(element, name, value) {
  element.dataset.place = `${name}=${value}`;
  return element;
}

/** Goes to the last thing that the address names. */
function showPlace() {
  const all = [...document.querySelectorAll("[data-place]")].filter((one) => one instanceof HTMLElement);
  const found = [...place].flatMap(([name, value]) => all.find((one) => one.dataset.place === `${name}=${value}`) ?? []);
  found.at(-1)?.scrollIntoView();
}

const isWide = matchMedia("(min-width: 46.01rem)").matches;

/** On a phone it is folded, unless the address leads into it.
 * @param {string} id @param {string} title @param {Child} glance @param {() => Child} content */
function section(id, title, glance, content, usually = isWide) {
  const heading = [el("h2", "", title), el("span", "dim", glance)];
  const element = disclosure("section", heading, content, place.has("open", id) || (usually && !place.has("closed", id)));
  element.firstElementChild?.addEventListener("click", () => {
    rememberAmong("open", id, !element.open);
    rememberAmong("closed", id, element.open && usually);
  });
  return destination(set(element, { id }), "open", id);
}
