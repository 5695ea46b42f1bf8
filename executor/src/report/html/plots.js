
// Ranges, time courses and the timeline.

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
  const label = (at, y, value, anchor, style) => svg("text", { x: at, y, "text-anchor": anchor, class: style }, rounded(value, 9));
  const ends =
    min === max
      ? [label(left, 52, min, "middle", "good")]
      : [min !== null && label(left, 52, min, "end", "good"), max !== null && label(right, 52, max, "start", "good")];
  return svg(
    "svg",
    { viewBox: "0 0 440 58", class: "range", role: "img", "aria-label": "The actual value beside the allowed range" },
    svg("line", { x1: 0, x2: 440, y1: 30, y2: 30, class: "axis", "stroke-width": 2 }),
    svg("rect", { x: left - 1, y: 22, width: right - left + 2, height: 16, rx: 2, class: "band" }),
    ends,
    svg("circle", { cx: x(actual), cy: 30, r: 5, class: "bad" }),
    label(x(actual), 15, actual, "middle", "bad"),
  );
}

// The values that a plot makes room for. A few that lie far from all others would flatten it.
function inScale({ expected, low, high, delivered }) {
  const core = [...expected, ...low, ...high].filter((value) => value !== null);
  const known = delivered.filter((value) => value !== null);
  if (core.length === 0) return known;
  const [least, most] = [core.reduce((a, b) => Math.min(a, b)), core.reduce((a, b) => Math.max(a, b))];
  const beyond = (value) => Math.max(least - value, value - most, 0);
  const usual = known.map(beyond).sort((a, b) => a - b)[Math.floor((known.length - 1) * 0.8)];
  return [least, most, ...known.filter((value) => beyond(value) <= Math.max(3 * (most - least), 10 * usual))];
}

function plot(time, series, failing, title) {
  const [left, right, top, bottom] = [66, 430, 30, 196];
  const x = scale(time, left, right, 0);
  const y = scale(inScale(series), bottom, top, 0.06);
  const isInside = (value) => value !== null && y(value) >= top - 0.5 && y(value) <= bottom + 0.5;
  const points = (values) => values.map((value, i) => isInside(value) && `${x(time[i]).toFixed(1)},${y(value).toFixed(1)}`);
  const line = (values) => points(values).map((point, i, all) => (point ? (all[i - 1] ? "L" : "M") + point : "")).join("");
  const band = [...points(series.high), ...points(series.low).reverse()].filter(Boolean).join(" ");
  const mark = ({ row, delivered }) => {
    const [value, at] = [series.delivered[row], x(time[row])];
    const tip = svg("title", {}, `${delivered} at time ${time[row]}`);
    if (isInside(value)) return svg("circle", { cx: at, cy: y(value), r: 3, class: "bad miss" }, tip);
    const isBelow = value === null ? delivered === "-inf" : y(value) > bottom;
    const hasSide = value !== null || delivered.endsWith("inf");
    const shape = !hasSide ? "m-4,-4l8,8m0,-8l-8,8" : isBelow ? "m-4,-4h8l-4,7z" : "m-4,4h8l-4,-7z";
    return svg("path", { d: `M${at},${isBelow ? bottom : top - 4}${shape}`, class: "bad miss outside" }, tip);
  };
  return svg(
    "svg",
    { viewBox: "0 0 440 218", role: "img", "aria-label": title },
    svg("text", { x: left, y: 12, class: "strong" }, title),
    y.ticks(5).map((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), class: "axis" }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, rounded(tick)),
    ]),
    x.ticks(6).map((tick) => svg("text", { x: x(tick), y: 214, "text-anchor": "middle" }, rounded(tick))),
    svg("polygon", { points: band, class: "band" }),
    svg("path", { d: line(series.expected), class: "expected" }),
    svg("path", { d: line(series.delivered), class: "delivered" }),
    failing.map(mark),
  );
}

// Reports of format 1 name only the worst point.
const failingPoints = ({ failing, worst, expected, delivered }) =>
  failing ?? [{ row: worst, expected: String(expected[worst] ?? "not finite"), delivered: String(delivered[worst] ?? "not finite") }];

// A tolerance band is often thinner than the line, so the difference gets a plot of its own.
function curvePlots(curve) {
  const { variable, time, expected, delivered, low, high } = curve;
  const series = { expected, delivered, low, high };
  const offset = (values) => values.map((value, i) => (value === null || expected[i] === null ? null : value - expected[i]));
  const differences = Object.fromEntries(Object.entries(series).map(([name, values]) => [name, offset(values)]));
  const failing = failingPoints(curve);
  return html("div", { class: "evidence" }, plot(time, series, failing, `${variable} over time`), plot(time, differences, failing, "Delivered minus expected"));
}

function curveFigure(first, query) {
  const curves = [first, ...(first.others ?? [])];
  const bound = (value) => (value === null ? "" : rounded(value, 7));
  const cells = (curve, { row, expected, delivered }) => [curve.variable, String(curve.time[row]), expected, delivered, bound(curve.low[row]), bound(curve.high[row])];
  const rows = curves.flatMap((curve) => failingPoints(curve).map((point) => cells(curve, point)));
  const show = (own) => table(["Variable", "Time", "Expected", "Delivered", "From", "To"], own, (row) => row);
  return html(
    "div",
    { class: "check" },
    curves.map(curvePlots),
    html("p", { class: "muted" }, "Solid: expected, in its tolerance band. Dashed: delivered. ● fails, ▲ ▼ fails beyond the scale, ✕ NaN was delivered or expected."),
    searchable(rows, rows.length, (row) => row.join(" "), show, query),
  );
}

function timelineFigure(uses, seconds, resultOf) {
  const slots = [...groupBy(uses, (use) => use.slot)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  const x = scale([0, seconds], 0, 1000, 0);
  const rows = slots.map(([slot, own], row) => {
    const top = row * 40;
    // Neighbours too thin to see are drawn as one, in the colour of the worse.
    const bars = [];
    for (const use of own) {
      const [last, result] = [bars.at(-1), resultOf(use)];
      const [start, end] = [x(use.start), x(use.start + use.seconds)];
      if (last && end - last.start < 3) Object.assign(last, { end, result: last.result === "passed" ? result : last.result, title: "several short commands" });
      else bars.push({ start, end, result, title: `${use.label}: ${duration(use.seconds)}` });
    }
    const busy = own.reduce((sum, use) => sum + use.seconds, 0);
    return [
      svg("text", { x: 0, y: top + 11, class: "strong" }, slot),
      svg("text", { x: 1000, y: top + 11, "text-anchor": "end" }, `${whole(own.length)} run, busy ${Math.round((100 * busy) / seconds)}% of the time`),
      svg("rect", { x: 0, y: top + 16, width: 1000, height: 16, rx: 3, class: "track" }),
      ...bars.map(({ start, end, result, title }) =>
        svg("rect", { x: start, y: top + 16, width: Math.max(end - start - 1, 1), height: 16, rx: 2, class: `use ${result}` }, svg("title", {}, title)),
      ),
    ];
  });
  const bottom = slots.length * 40 + 8;
  const ticks = x.ticks(8).filter((tick) => x(tick) < 970);
  const labels = ticks.map((tick) => svg("text", { x: x(tick), y: bottom, "text-anchor": tick ? "middle" : "start" }, `${rounded(tick)} s`));
  return svg("svg", { viewBox: `0 0 1000 ${bottom + 4}`, role: "img", "aria-label": "What each slot ran, over time" }, rows, labels);
}
