// Building blocks. The files of this folder are joined into one script.
// Text reaches the page only through `fill`, as text nodes.
"use strict";

/** @type {RunReport} */
const report = JSON.parse(document.getElementById("report")?.textContent ?? "");

/** Characters that would be invisible, or reorder their neighbours, are spelled out.
 * @param {string} text */
function visible(text) {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

/** @template {Element} E @param {E} parent @param {Child[]} children */
function fill(parent, children) {
  for (const child of children) {
    if (Array.isArray(child)) fill(parent, child);
    else if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(visible(String(child)));
  }
  return parent;
}

/** @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {string} classes @param {Child[]} children */
function el(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  return fill(element, children);
}

/** @template {Element} E @param {E} element @param {Record<string, string | number>} attributes */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} classes @param {Child} label @param {(pressed: HTMLButtonElement) => void} act */
function button(classes, label, act) {
  const element = set(el("button", classes, label), { type: "button" });
  element.addEventListener("click", () => act(element));
  return element;
}

/** @param {string} label @param {() => string} text */
function copyButton(label, text) {
  const element = button("copy", label, async (pressed) => {
    try {
      await navigator.clipboard.writeText(text());
      pressed.textContent = "Copied";
    } catch {
      // A page that a build server shows over plain HTTP has no clipboard API.
      const area = el("textarea", "unseen");
      area.value = text();
      pressed.after(area);
      area.select();
      pressed.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
      area.remove();
      pressed.focus();
    }
    setTimeout(() => (pressed.textContent = label), 1500);
  });
  return set(element, { "aria-live": "polite" });
}

/** Its content is built when it is first opened.
 * @param {string} classes @param {Child} summary @param {() => Child} content */
function disclosure(classes, summary, content, open = false) {
  const element = el("details", classes, el("summary", "", summary));
  const build = () => element.append(el("div", "content", content()));
  if (open) build();
  else element.addEventListener("toggle", build, { once: true });
  element.open = open;
  return element;
}

/** The first few items, and a button for the rest.
 * @template T @param {T[]} items @param {number} most @param {(item: T, index: number) => Child} draw */
function firstFew(items, most, draw) {
  const more = button("more", `Show ${number(items.length - most)} more`, (pressed) => {
    const rest = set(el("div", "", items.slice(most).map((item, index) => draw(item, most + index))), { tabindex: -1 });
    pressed.replaceWith(rest);
    rest.focus({ preventScroll: true });
  });
  return [items.slice(0, most).map(draw), items.length > most && more];
}

/** A card of rows, or nothing if there are none. @param {string} title @param {Child[]} rows */
function listCard(title, rows) {
  const summary = [el("span", "badge", number(rows.length)), el("span", "headline", title)];
  return rows.length > 0 && disclosure("card", summary, () => firstFew(rows, 100, (row) => el("p", "", row)), rows.length <= 3);
}

/** Whether the text has each word of a search. @param {string} text @param {string} search */
function hasWords(text, search) {
  return search.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

/** @param {[string, Child][]} pairs */
function facts(pairs) {
  const known = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return el("dl", "facts", known.map(([name, value]) => [el("dt", "", name), el("dd", "", value)]));
}

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
function grouped(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}

const numbers = new Intl.NumberFormat("en");

/** @param {number} value */
function number(value) {
  return numbers.format(value);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${number(count)} ${count === 1 ? noun : `${noun.replace(/ly$/, "lie")}s`}`;
}

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {string} iso A duration, such as PT1M2.3S. */
function seconds(iso) {
  /** @param {string} unit */
  const part = (unit) => Number(iso.match(new RegExp(`([\\d.]+)${unit}`))?.[1] ?? 0);
  return part("H") * 3600 + part("M") * 60 + part("S");
}

/** @param {number} length In seconds. */
function time(length) {
  /** @type {[number, string]} */
  const [value, unit] =
    length >= 7200 ? [length / 3600, "h"] : length >= 120 ? [length / 60, "min"] : length >= 1 ? [length, "s"] : [length * 1000, "ms"];
  return `${Number(value.toPrecision(value < 10 ? 2 : 3))} ${unit}`;
}

/** @param {string} name A class of status, such as 2xx. */
function tone(name) {
  return /^[2-5]/.test(name) ? `c${name[0]}` : "c0";
}

/** @param {ByClass} byClass */
function inWords(byClass) {
  return Object.entries(byClass).map(([name, count]) => `${number(count)} ${name.replace("noReply", "no reply")}`);
}
