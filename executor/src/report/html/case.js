
// One case: its line in the list, and all that is known of it.

const CHANGES = {
  worse: { tone: "failed", word: "new" },
  mended: { tone: "passed", word: "mended" },
  skipped: { tone: "skipped", word: "passed before" },
};

const wordFor = (result) => result.replace("_", " ");
const secondsOf = (test) => test.seconds || (test.command?.seconds ?? 0);
const tagButton = (tag) => button({ class: "tag", onclick: () => toggle("tag", tag) }, tag);

function caseRow(test, isOpen, query) {
  const { details = {} } = test;
  const took = [details.warnings && "conversion failed", test.cached && "cached", secondsOf(test) > 0 && duration(secondsOf(test))];
  const summary = [
    html("span", { class: "badge" }, wordFor(test.result)),
    html("span", { class: "name" }, test.name),
    details.change && html("span", { class: `change ${CHANGES[details.change].tone}` }, CHANGES[details.change].word),
    html("span", { class: "suite" }, test.suite),
    html("span", { class: "took" }, took.filter(Boolean).join(" · ")),
  ];
  return disclosure({ class: `case ${test.result}` }, summary, () => caseBody(test, query), isOpen);
}

function caseBody(test, query) {
  const { suite, message, checks, command, details = {} } = test;
  const failed = checks.filter((check) => !check.passed && !check.is_moot);
  const moot = checks.filter((check) => check.is_moot);
  const passed = (check) => html("p", { class: "ok" }, check.message, check.seen && [": ", html("code", {}, check.seen)]);
  return html(
    "div",
    { class: "body" },
    details.description && html("p", { class: "muted" }, details.description),
    details.known_failure && remark("known_failure", `Known failure: ${details.known_failure}`),
    (details.warnings ?? []).map((text) => remark("error", text)),
    message && !failed.some((check) => check.message.endsWith(message)) && html("pre", {}, message),
    (details.preconditions ?? []).map((text) => remark("skipped", `Precondition: ${text}`)),
    failed.map((check) => failedCheck(check, suite, query)),
    moot.length > 0 && html("p", { class: "muted" }, `${count(moot.length, "check")} failed for that reason.`),
    checks.some((check) => check.passed) && html("div", {}, checks.filter((check) => check.passed).map(passed)),
    (details.why ?? []).map((text) => html("p", { class: "muted" }, `Why it ran: ${text}`)),
    command && commandFacts(command, details.steps ?? [], message ?? ""),
    html("p", {}, (details.tags ?? []).map(tagButton), html("a", { href: addressOf(test) }, "Link to this case"), html("span", { class: "muted" }, ` in ${suite}`)),
  );
}

function facts(pairs) {
  return html("dl", {}, pairs.filter(([, value]) => value).map(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]));
}

function commandFacts({ name, arguments: given, outputs, stdout, stderr }, steps, message) {
  const lines = (texts) => texts.length > 0 && texts.map((text) => html("div", {}, html("code", {}, text)));
  const log = (text) => text && !message.includes(text) && html("pre", {}, text);
  return facts([
    ["Steps", lines(steps.map(([id, command]) => `${id} (${command})`))],
    ["Command", lines([name])],
    ["Arguments", lines(given.map(([argument, value]) => `${argument} = ${value}`))],
    ["Outputs", lines(outputs.map((output) => output.name))],
    ["stdout", log(stdout)],
    ["stderr", log(stderr)],
  ]);
}

// Its lines wrap, so that the marked part is always in view.
function sourceFigure({ text, marked: span, first_line, line }, suite) {
  const bytes = new TextEncoder().encode(text);
  const [before, part] = [[0, span.start], [span.start, span.end]].map((range) => new TextDecoder().decode(bytes.slice(...range)));
  const column = before.length - before.lastIndexOf("\n") - 1;
  const row = (own, i) => {
    const isMarked = first_line + i === line;
    const content = isMarked ? [own.slice(0, column), html("mark", {}, part), own.slice(column + part.length)] : own;
    return html("span", { "data-line": first_line + i }, content);
  };
  return html("pre", { class: "source" }, html("span", { class: "place" }, `${suite}:${line}`), text.split("\n").map(row));
}

function failedCheck({ message, failure = {} }, suite, query) {
  const { source, figure, scene, expected, actual, help } = failure;
  const code = (text) => text && html("code", {}, text);
  const list = (expected || actual || help) && facts([["Expected", code(expected)], ["Actual", code(actual)], ["Help", help]]);
  const below = { differences: differencesFigure, breaches: breachesFigure, curve: curveFigure }[figure?.kind];
  return html(
    "div",
    { class: "check" },
    html("p", { class: "wrong" }, capital(message)),
    html("div", { class: "evidence" }, source && sourceFigure(source, suite), list && html("div", {}, list, figure?.kind === "range" && rangeFigure(figure))),
    scene && structureFigure(scene),
    below?.(figure, query),
  );
}
