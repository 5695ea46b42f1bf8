"use strict";

// Builds an element. Children that are strings become text nodes, so no name is ever markup.
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.onclick = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child || child === 0) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const visible = (text) =>
  text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

const figure = (number, digits = 4) => {
  const rounded = Number(number.toPrecision(digits));
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7) ? rounded.toExponential() : String(rounded);
};
const duration = (s) =>
  s < 0.001 ? "<1 ms" : s < 1 ? `${Math.round(s * 1000)} ms` : s < 120 ? `${s.toFixed(s < 10 ? 2 : 1)} s` : `${(s / 60).toFixed(1)} min`;

// Maps the span of some values, with a margin, onto pixels.
function scale(values, from, to, margin) {
  const known = values.filter((value) => value !== null);
  let low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  let high = known.reduce((a, b) => Math.max(a, b), low);
  const pad = high > low ? (high - low) * margin : Math.abs(low) * 0.1 || 1;
  [low, high] = [low - pad, high + pad];
  const map = (value) => from + ((value - low) / (high - low)) * (to - from);
  map.ticks = (wanted) => {
    const power = 10 ** Math.floor(Math.log10((high - low) / wanted));
    const step = [1, 2, 5, 10].map((m) => m * power).find((step) => (high - low) / step <= wanted) ?? power;
    const first = Math.ceil(low / step);
    return Array.from({ length: wanted + 1 }, (_, i) => (first + i) * step).filter((tick) => tick <= high);
  };
  return map;
}

function rangeFigure({ min, max, actual }) {
  const x = scale([min, max, actual], 0, 440, 0.22);
  const [left, right] = [min === null ? 0 : x(min), max === null ? 440 : x(max)];
  const label = (at, y, text, anchor, style) => svg("text", { x: at, y, "text-anchor": anchor, class: style }, text);
  const ends =
    min === max
      ? [label(left, 52, figure(min, 9), "middle", "good")]
      : [min !== null && label(left, 52, figure(min, 9), "end", "good"), max !== null && label(right, 52, figure(max, 9), "start", "good")];
  return svg(
    "svg",
    { viewBox: "0 0 440 58", class: "range", role: "img", "aria-label": "The actual value beside the allowed range" },
    svg("line", { x1: 0, x2: 440, y1: 30, y2: 30, class: "axis", "stroke-width": 2 }),
    svg("rect", { x: left - 1, y: 22, width: right - left + 2, height: 16, rx: 2, class: "band" }),
    ends,
    svg("circle", { cx: x(actual), cy: 30, r: 5, class: "bad" }),
    label(x(actual), 15, figure(actual, 9), "middle", "bad"),
  );
}

function plot(time, series, worst, title) {
  const x = scale(time, 62, 430, 0);
  const y = scale(Object.values(series).flat(), 196, 24, 0.06);
  const points = (values) => values.map((value, i) => (value === null ? null : `${x(time[i]).toFixed(1)},${y(value).toFixed(1)}`));
  const line = (values) => points(values).map((point, i, all) => (point ? (all[i - 1] ? "L" : "M") + point : "")).join("");
  const band = [...points(series.high), ...points(series.low).reverse()].filter(Boolean).join(" ");
  return svg(
    "svg",
    { viewBox: "0 0 440 218", role: "img", "aria-label": title },
    svg("text", { x: 62, y: 12, class: "strong" }, title),
    y.ticks(5).flatMap((tick) => [
      svg("line", { x1: 62, x2: 430, y1: y(tick), y2: y(tick), class: "axis" }),
      svg("text", { x: 56, y: y(tick) + 4, "text-anchor": "end" }, figure(tick)),
    ]),
    x.ticks(6).map((tick) => svg("text", { x: x(tick), y: 212, "text-anchor": "middle" }, figure(tick))),
    svg("polygon", { points: band, class: "band" }),
    svg("path", { d: line(series.expected), class: "expected" }),
    svg("path", { d: line(series.delivered), class: "delivered" }),
    series.delivered[worst] !== null && svg("circle", { cx: x(time[worst]), cy: y(series.delivered[worst]), r: 4, class: "bad" }),
  );
}

// A tolerance band is often thinner than the line, so the difference gets a plot of its own.
function curveFigure({ variable, worst, time, expected, delivered, low, high }) {
  const series = { expected, delivered, low, high };
  const offset = (values) => values.map((value, i) => (value === null || expected[i] === null ? null : value - expected[i]));
  const differences = Object.fromEntries(Object.entries(series).map(([name, values]) => [name, offset(values)]));
  return html(
    "div",
    {},
    html("div", { class: "evidence" }, plot(time, series, worst, `${variable} over time`), plot(time, differences, worst, "Delivered minus expected")),
    html("p", { class: "muted" }, "Solid: expected, in its tolerance band. Dashed: delivered, with a dot at the worst point."),
  );
}

function tableFigure(headings, rows, total) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html(
    "div",
    {},
    html("table", { class: "differences" }, row("th", headings), rows.map((cells) => row("td", cells))),
    total > rows.length && html("p", { class: "muted" }, `and ${total - rows.length} more`),
  );
}

function differencesFigure({ total, rows }) {
  return tableFigure(["Name", "Row", "Reference", "Output"], rows.map((r) => [r.name, r.row, r.expected, r.actual]), total);
}

function breachesFigure({ total, rows }) {
  return tableFigure(["Rule", "Fault"], rows.map((r) => [r.rule, r.message]), total);
}

function timelineFigure(stints, seconds, resultOf) {
  const slots = new Map();
  for (const stint of stints) (slots.get(stint.slot) ?? slots.set(stint.slot, []).get(stint.slot)).push(stint);
  const x = scale([0, seconds], 0, 1000, 0);
  const rows = [...slots].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).flatMap(([slot, own], row) => {
    const top = row * 40;
    // Neighbours too thin to see are drawn as one.
    const bars = [];
    for (const stint of own) {
      const [last, result] = [bars.at(-1), resultOf(stint)];
      const [start, end] = [x(stint.start), x(stint.start + stint.seconds)];
      if (last && last.result === result && end - last.start < 3) Object.assign(last, { end, title: "several short commands" });
      else bars.push({ start, end, result, title: `${stint.label}: ${duration(stint.seconds)}` });
    }
    const busy = own.reduce((sum, stint) => sum + stint.seconds, 0);
    return [
      svg("text", { x: 0, y: top + 11, class: "strong" }, slot),
      svg("text", { x: 1000, y: top + 11, "text-anchor": "end" }, `${own.length} run, busy ${Math.round((100 * busy) / seconds)}% of the time`),
      svg("rect", { x: 0, y: top + 16, width: 1000, height: 16, rx: 3, class: "track" }),
      ...bars.map(({ start, end, result, title }) =>
        svg("rect", { x: start, y: top + 16, width: Math.max(end - start - 1, 1), height: 16, rx: 2, class: `stint ${result}` }, svg("title", {}, title)),
      ),
    ];
  });
  const bottom = slots.size * 40 + 8;
  const ticks = x.ticks(8).filter((tick) => x(tick) < 970);
  const labels = ticks.map((tick) => svg("text", { x: x(tick), y: bottom, "text-anchor": tick ? "middle" : "start" }, `${figure(tick)} s`));
  return svg("svg", { viewBox: `0 0 1000 ${bottom + 4}`, role: "img", "aria-label": "What each slot ran, over time" }, rows, labels);
}
