
// What is said of the run as a whole: its header, its tags, the map of SBML cases and the timeline.

const shares = (tally) => RESULTS.filter((result) => tally[result]).map((result) => html("i", { class: result, style: `flex:${tally[result]}` }));

function headline({ summary, run, cases }) {
  const parts = [
    summary.failed && `${whole(summary.failed)} failed`,
    summary.error && count(summary.error, "error"),
    summary.blocked && `${whole(summary.blocked)} blocked`,
    summary.known_failure && count(summary.known_failure, "known failure"),
    summary.passed && `${whole(summary.passed)} passed`,
    summary.skipped && `${whole(summary.skipped)} skipped`,
  ];
  const isUnchecked = !(summary.failed || summary.passed || summary.known_failure);
  const start = run.interrupted ? "Interrupted: " : isUnchecked ? "Nothing was checked: " : run.baseline ? `${count(cases.filter(isWorse).length, "new failure")}: ` : "";
  return start + (parts.filter(Boolean).join(", ") || "no cases");
}

function showHeader(report) {
  const { summary, run, cases } = report;
  byId("headline").textContent = document.title = headline(report);
  build(byId("tested"), {}, [Object.entries(run.settings ?? {}).reverse().map(([name, value]) => `${capital(name)}: ${value}`).join(" · ")]);
  const facts = [
    run.date?.replace("T", " ").replace(/:\d\dZ/, " UTC"),
    duration(run.seconds),
    `${count(summary.executed, "command")} ran`,
    `${count(summary.cached, "case")} from the cache`,
    `plan ${run.plan.slice(0, 12)}`,
    run.shard && `shard ${run.shard.index}/${run.shard.count}`,
  ];
  build(byId("facts"), {}, [facts.filter(Boolean).join(" · ")]);
  byId("bar").append(...shares(summary));
  const warned = cases.filter((test) => test.details?.warnings).length;
  const gone = run.baseline?.gone.map((names) => names.join("::")) ?? [];
  build(byId("remarks"), {}, [
    warned > 0 && remark("error", html("a", { href: "#q=conversion+failed" }, `A CIF conversion failed in ${count(warned, "case")}.`)),
    run.warnings.map((text) => remark("error", text)),
    run.notes.map((text) => remark("skipped", text)),
    (run.references ?? []).map(({ path, is_written }) => remark("skipped", `${is_written ? "Wrote" : "Did not write"} the reference ${path}`)),
    run.baseline && remark("skipped", `Held against ${run.baseline.file}.`, gone.length > 0 && ` Gone since: ${gone.slice(0, 100).join(", ")}${gone.length > 100 ? " and more" : ""}.`),
  ]);
}

function showTags(cases) {
  const tallies = new Map();
  for (const test of cases) {
    for (const tag of test.details?.tags ?? []) {
      if (!tallies.has(tag)) tallies.set(tag, { tag, ...Object.fromEntries(RESULTS.map((result) => [result, 0])) });
      tallies.get(tag)[test.result] += 1;
    }
  }
  const rows = [...tallies.values()];
  for (const tally of rows) {
    const red = tally.failed + tally.error + tally.blocked;
    tally.rate = red / (red + tally.passed + tally.known_failure || 1);
  }
  const results = RESULTS.filter((result) => rows.some((tally) => tally[result]));
  const percent = (rate) => (rate > 0 && rate < 0.001 ? "<0.1%" : `${(100 * rate).toFixed(1)}%`);
  const line = (tally) =>
    html(
      "tr",
      {},
      html("td", {}, tagButton(tally.tag)),
      html("td", { class: "number" }, html("div", { class: "share", "aria-hidden": true }, shares(tally)), percent(tally.rate)),
      results.map((result) => html("td", { class: `number ${result}` }, tally[result] > 0 && whole(tally[result]))),
    );
  const [body, below] = [html("tbody"), html("div")];
  const heading = (key, label) => html("th", { class: key === "tag" ? "" : "number" }, button({ onclick: () => sortBy(key) }, label));
  const headings = new Map([["tag", "Tag"], ["rate", "Failure rate"], ...results.map((result) => [result, capital(wordFor(result))])].map(([key, label]) => [key, heading(key, label)]));
  function sortBy(key) {
    const before = headings.get(key).getAttribute("aria-sort");
    const ascends = before ? before === "descending" : key === "tag";
    headings.forEach((element) => element.removeAttribute("aria-sort"));
    headings.get(key).setAttribute("aria-sort", ascends ? "ascending" : "descending");
    rows.sort((a, b) => (key === "tag" ? a.tag.localeCompare(b.tag) : a[key] - b[key]) * (ascends ? 1 : -1) || a.tag.localeCompare(b.tag));
    body.replaceChildren();
    below.replaceChildren(appendInPortions(body, rows, line, 200, 1000));
  }
  byId("tags").append(html("table", {}, html("thead", {}, html("tr", {}, [...headings.values()])), body), below);
  byId("tags-section").hidden = rows.length === 0;
  sortBy("rate");
}

function showMap(cases) {
  const numbered = cases.filter((test) => /^\d{5}$/.test(test.name)).slice(0, 20000);
  const kind = (test) => (test.result !== "skipped" ? test.result : test.details?.is_unsupported ? "unsupported" : "unavailable");
  const square = (test, i) => {
    const title = `${test.name}: ${wordFor(kind(test))}`;
    return html("a", { href: addressOf(test), class: `square ${kind(test)}`, tabindex: i ? -1 : 0, title, "aria-label": title });
  };
  const squares = numbered.map(square);
  byId("map-section").hidden = numbered.length === 0;
  build(byId("map"), {}, squares);
  const entry = ([own, members]) => html("span", {}, html("i", { class: `square ${own}` }), ` ${whole(members.length)} ${wordFor(own)}`);
  build(byId("legend"), {}, [...groupBy(numbered, kind)].map(entry));
  byId("map").onkeydown = (event) => {
    const perRow = squares.filter((other) => other.offsetTop === squares[0].offsetTop).length;
    const next = squares[squares.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -perRow, ArrowDown: perRow }[event.key]];
    if (!next || event.altKey) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
}

function showTimeline({ timeline, cases, run }) {
  if (timeline.length === 0) return;
  const results = new Map(cases.map((test) => [test.index, test.result]));
  const longest = [...timeline].sort((a, b) => b.seconds - a.seconds).slice(0, 5);
  const row = (use) => html("tr", {}, html("td", {}, use.label), html("td", { class: "muted" }, use.slot), html("td", { class: "number" }, duration(use.seconds)));
  byId("timeline-section").hidden = false;
  byId("timeline").append(
    timelineFigure(timeline, run.seconds, (use) => results.get(use.case) ?? "skipped"),
    html("table", {}, html("tr", {}, html("th", { colspan: 3 }, "Longest commands")), longest.map(row)),
  );
}
