
const RESULTS = ["failed", "error", "blocked", "skipped", "passed"];
// Only this many rows exist at first, which keeps the page quick however many cases there are.
const PAGE = 100;
const OPEN_AT_FIRST = 5;

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const { summary, run } = report;
const cases = [...report.cases].sort((a, b) => RESULTS.indexOf(a.result) - RESULTS.indexOf(b.result));
const view = { result: null, matches: cases, shown: 0 };

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const isRed = (test) => RESULTS.indexOf(test.result) < 3;
const shares = (tally) => RESULTS.filter((result) => tally[result]).map((result) => html("i", { class: result, style: `flex:${tally[result]}` }));
const remark = (tone, text) => html("p", { class: `remark ${tone}` }, text);
const tagButton = (tag) => html("button", { class: "tag", type: "button", onclick: () => searchFor(`tag:${tag}`) }, tag);

function showHeader() {
  const [total, unrun] = [count(cases.length, "case"), summary.error + summary.blocked];
  const headline = run.interrupted ? "The run was interrupted"
    : summary.failed ? `${summary.failed.toLocaleString("en")} of ${total} failed`
    : unrun ? `${unrun.toLocaleString("en")} of ${total} could not run`
    : summary.passed ? `${count(summary.passed, "case")} passed`
    : "Nothing was checked";
  byId("headline").textContent = document.title = headline;
  const shard = run.shard ? ` · shard ${run.shard.index}/${run.shard.count}` : "";
  byId("facts").textContent =
    `${duration(run.seconds)} · ${count(summary.executed, "command")} ran · ${count(summary.cached, "case")} from the cache · plan ${run.plan.slice(0, 12)}${shard}`;
  byId("bar").append(...shares(summary));
  const warned = cases.filter((test) => test.details?.warnings).length;
  const warnings = warned ? [`A CIF conversion failed in ${count(warned, "case")}; search for "conversion".`, ...run.warnings] : run.warnings;
  build(byId("remarks"), {}, [warnings.map((text) => remark("error", text)), run.notes.map((text) => remark("skipped", text))]);
}

function showFilters() {
  const button = (result, label, number) =>
    html("button", { type: "button", class: result ?? "", "aria-pressed": view.result === result, onclick: () => filterBy(result) }, label, html("b", {}, number.toLocaleString("en")));
  const present = RESULTS.filter((result) => summary[result]);
  byId("filters").replaceChildren(button(null, "All", cases.length), ...present.map((result) => button(result, result[0].toUpperCase() + result.slice(1), summary[result])));
}

function filterBy(result) {
  view.result = result;
  showFilters();
  showCases();
}

function searchFor(text) {
  byId("search").value = text;
  filterBy(null);
  byId("cases-section").scrollIntoView({ block: "start" });
}

function fits(test, word) {
  if (word.startsWith("tag:")) return (test.details?.tags ?? []).some((tag) => tag.toLowerCase() === word.slice(4));
  test.text ??= [test.suite, test.name, test.message, test.details?.tags, test.details?.warnings, test.checks.filter((check) => !check.passed).map((check) => check.message)]
    .join(" ")
    .toLowerCase();
  return test.text.includes(word);
}

function showCases() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  view.matches = cases.filter((test) => (!view.result || test.result === view.result) && words.every((word) => fits(test, word)));
  view.shown = 0;
  byId("cases").replaceChildren(view.matches.length ? "" : html("p", { class: "muted" }, "No case matches."));
  showMore(view.matches.length > PAGE ? PAGE / 4 : PAGE);
}

function showMore(number) {
  const next = view.matches.slice(view.shown, view.shown + number);
  const isOpen = (test, i) => view.matches.length === 1 || (isRed(test) && view.shown + i < OPEN_AT_FIRST);
  byId("cases").append(...next.map((test, i) => caseRow(test, isOpen(test, i))));
  view.shown += next.length;
  const left = view.matches.length - view.shown;
  Object.assign(byId("more"), { hidden: left === 0, textContent: `Show more (${left.toLocaleString("en")} left)` });
}

function caseRow(test, open) {
  const took = [test.details?.warnings && "⚠ conversion failed", test.cached ? "cached" : test.seconds > 0 && duration(test.seconds)].filter(Boolean).join(" · ");
  const row = html(
    "details",
    { class: `case ${test.result}` },
    html("summary", {}, html("span", { class: "badge" }, test.result), html("span", { class: "name" }, test.name), html("span", { class: "suite" }, test.suite), html("span", { class: "took" }, took)),
  );
  const fill = () => row.children.length === 1 && row.append(caseBody(test));
  row.addEventListener("toggle", fill);
  if (open) fill();
  row.open = open;
  return row;
}

function caseBody({ suite, message, checks, details = {} }) {
  const failed = checks.filter((check) => !check.passed);
  return html(
    "div",
    { class: "body" },
    details.description && html("p", { class: "muted" }, details.description),
    (details.warnings ?? []).map((text) => remark("error", text)),
    message && !failed.some((check) => check.message === message) && html("pre", {}, message),
    (details.preconditions ?? []).map((text) => remark("skipped", `Precondition: ${text}`)),
    failed.map((check) => failedCheck(check, suite)),
    checks.length > failed.length && html("div", {}, checks.filter((check) => check.passed).map((check) => html("p", { class: "ok" }, check.message))),
    (details.why ?? []).map((text) => html("p", { class: "muted" }, `Why it ran: ${text}`)),
    details.tags && html("div", {}, details.tags.map(tagButton)),
  );
}

function failedCheck({ message, failure = {} }, suite) {
  const { source, figure } = failure;
  const facts = [["Expected", failure.expected], ["Actual", failure.actual], ["Help", failure.help]].filter(([, text]) => text);
  const list = html("dl", {}, facts.flatMap(([label, text]) => [html("dt", {}, label), html("dd", { class: label === "Help" ? "prose" : "" }, text)]));
  const sourceLine = (text, i) => html("span", { "data-line": source.first_line + i, class: source.first_line + i === source.line ? "marked" : "" }, text);
  return html(
    "div",
    { class: "check" },
    html("p", {}, message[0].toUpperCase() + message.slice(1)),
    html(
      "div",
      { class: "evidence" },
      source && html("pre", { class: "source" }, html("span", { class: "place" }, `${suite}:${source.line}`), source.text.split("\n").map(sourceLine)),
      facts.length > 0 && html("div", {}, list, figure?.kind === "range" && rangeFigure(figure)),
    ),
    figure?.kind === "differences" && differencesFigure(figure),
    figure?.kind === "breaches" && breachesFigure(figure),
    figure?.kind === "curve" && curveFigure(figure),
  );
}

function showSbml() {
  const numbered = report.cases.filter((test) => /^\d{5}$/.test(test.name));
  byId("grid-section").hidden = numbered.length === 0;
  const cell = (test) => html("button", { type: "button", class: test.result, tabindex: -1, title: `${test.name}: ${test.result}`, onclick: () => searchFor(`${test.suite} ${test.name}`) });
  build(byId("grid"), {}, numbered.map(cell));

  const tags = new Map();
  for (const test of cases) {
    for (const tag of test.details?.tags ?? []) {
      const tally = tags.get(tag) ?? tags.set(tag, { passed: 0, failed: 0, error: 0, blocked: 0, skipped: 0 }).get(tag);
      tally[test.result] += 1;
    }
  }
  const trouble = (tally) => (tally.failed + tally.error) / (tally.failed + tally.error + tally.passed || 1);
  const columns = ["passed", "failed", "error", "skipped"];
  const row = ([tag, tally]) =>
    html("tr", {}, html("td", {}, tagButton(tag)), html("td", {}, html("div", { class: "share" }, shares(tally))), columns.map((result) => html("td", { class: `number ${result}` }, tally[result] || "")));
  const rows = [...tags].sort(([a, x], [b, y]) => trouble(y) - trouble(x) || a.localeCompare(b)).map(row);
  byId("tags-section").hidden = tags.size === 0;
  byId("tags").append(html("table", {}, html("tr", {}, html("th", {}, "Tag"), html("th"), columns.map((result) => html("th", { class: "number" }, result))), rows));
}

function showTimeline() {
  if (report.timeline.length === 0) return;
  const results = new Map(cases.map((test) => [test.index, test.result]));
  const longest = [...report.timeline].sort((a, b) => b.seconds - a.seconds).slice(0, 5);
  const row = (use) => html("tr", {}, html("td", {}, use.label), html("td", { class: "muted" }, use.slot), html("td", { class: "number" }, duration(use.seconds)));
  byId("timeline-section").hidden = false;
  byId("timeline").append(
    timelineFigure(report.timeline, run.seconds, (use) => results.get(use.case) ?? "skipped"),
    html("table", {}, html("tr", {}, html("th", { colspan: 3 }, "Longest commands")), longest.map(row)),
  );
}

byId("search").oninput = showCases;
byId("more").onclick = () => showMore(PAGE);
showHeader();
filterBy(null);
showSbml();
showTimeline();
