// Replies over time, as stacked bars.

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function shape(tag, attributes, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

function timelineSection() {
  return report.totals.requests > 0 && section("timeline", "Replies over time", "", timeline);
}

function timeline() {
  const { intervals } = report.timeline;
  const interval = seconds(report.timeline.interval);
  const tallest = Math.max(1, ...intervals.map((slice) => sum(Object.values(slice.byClass))));
  const bars = intervals.map(({ byClass }, index) => {
    let top = 100;
    const parts = Object.entries(byClass).map(([name, count]) => {
      const height = (count / tallest) * 100;
      top -= height;
      return shape("rect", { class: tone(name), x: index + 0.06, y: top, width: 0.88, height });
    });
    return shape("g", {}, shape("title", {}, `From ${time(index * interval)}: ${inWords(byClass).join(", ")}`), parts);
  });
  const words = inWords(report.replies.byClass);
  const chart = shape("svg", {
    // A run that ended early does not get a few huge bars.
    viewBox: `0 0 ${Math.max(intervals.length, 20)} 100`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Replies over time: ${words.join(", ")}`,
  }, bars);
  const end = Math.max(intervals.length, 20) * interval;
  const legend = Object.keys(report.replies.byClass).map((name, index) => el("span", "", el("i", tone(name)), words[index]));
  return el("div", "panel",
    el("div", "spread", el("div", "legend", legend), el("span", "dim", `peak ${number(Math.round(tallest / interval))} a second`)),
    chart,
    el("div", "spread dim", ["0", time(end / 2), time(end)].map((label) => el("span", "", label))));
}
