
// Tables of differences, faults and failing points.

const ROWS_AT_FIRST = 12;
const ROWS_AT_A_TIME = 500;
const GROUPS_OPEN = 3;

// `cells` gives those of one row. A table that is too wide scrolls, and its words stay whole.
function table(headings, rows, cells) {
  const body = html("tbody");
  const line = (row) => html("tr", {}, cells(row).map((cell) => html("td", {}, cell)));
  const more = appendInPortions(body, rows, line, ROWS_AT_FIRST, ROWS_AT_A_TIME);
  const head = html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading))));
  return html("div", {}, html("div", { class: "scrolls", tabindex: 0 }, html("table", { class: "values" }, head, body)), more);
}

// Marks a text from where it departs from the other to where they agree again.
function marked(text, other) {
  const [own, others] = [[...text], [...other]];
  const shortest = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < shortest && own[start] === others[start]) start++;
  while (start + end < shortest && own.at(-1 - end) === others.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  const middle = part(start, own.length - end).replace(/^\s+$/, showBlanks);
  return [part(0, start), middle && html("mark", {}, middle), part(own.length - end)];
}

const showBlanks = (blanks) => blanks.replaceAll(" ", "·").replaceAll("\t", "→");

function patchFigure(patch) {
  const tones = { "-": "removed", "+": "inserted", "@": "muted" };
  const line = (text) => html("span", { class: tones[text[0]] }, text.replace(/[ \t]+$|\t/g, showBlanks));
  return html("pre", { class: "patch" }, patch.replace(/\n$/, "").split("\n").map(line));
}

const inUncertainties = (row) => row.in_su && `${row.in_su.toFixed(1)} s.u.`;

function differencesTable(rows) {
  const has = (key) => rows.some((row) => row[key]);
  const [hasRow, hasSu] = [has("row"), has("in_su")];
  const value = (row, own, other) => (row.kind === "changed" ? marked(own, other) : own);
  const cells = (row) => [
    row.name,
    ...(hasRow ? [row.row] : []),
    value(row, row.expected, row.actual),
    value(row, row.actual, row.expected),
    ...(hasSu ? [inUncertainties(row)] : []),
  ];
  const headings = ["Name", ...(hasRow ? ["Row"] : []), "Expected", "Actual", ...(hasSu ? ["Change"] : [])];
  const patched = rows.filter((row) => row.patch);
  const patches = html("div");
  const patch = (row) => disclosure({}, `The lines that differ in ${row.name}`, () => patchFigure(row.patch), patched.length === 1);
  return html("div", { class: "stacks" }, table(headings, rows, cells), patches, appendInPortions(patches, patched, patch, ROWS_AT_FIRST, ROWS_AT_A_TIME));
}

// Categories come in the order of their gravest differences.
function groupedDifferences(rows, categories, isNarrowed) {
  const group = ([place, own], rank) => {
    const category = categories[place];
    const tally = ["changed", "lost", "added"].filter((kind) => category[kind]).map((kind) => `${whole(category[kind])} ${kind}`);
    const summary = [html("b", {}, category.name), html("span", { class: "muted" }, ` ${tally.join(", ")}`, isNarrowed && `; ${whole(own.length)} found`)];
    return disclosure({ class: "group" }, summary, () => differencesTable(own), rank < GROUPS_OPEN);
  };
  const list = html("div");
  return html("div", {}, list, appendInPortions(list, [...groupBy(rows, (row) => row.category)], group, 30, ROWS_AT_A_TIME));
}

// `show` is given the rows that are found. It starts with the page's own search, if that finds any.
function searchable(rows, total, textOf, show, query) {
  const found = (text) => {
    const words = wordsOf(text);
    return rows.filter((row) => words.every((word) => textOf(row).toLowerCase().includes(word)));
  };
  const results = html("div");
  const update = () => {
    const own = found(input.value);
    results.replaceChildren(own.length ? show(own, own.length < rows.length) : html("p", { class: "muted" }, "No row matches."));
  };
  const input = html("input", { type: "search", placeholder: `Search ${count(rows.length, "row")}`, "aria-label": "Search these rows", oninput: update });
  input.hidden = rows.length <= ROWS_AT_FIRST;
  input.value = !input.hidden && found(query).length ? query : "";
  update();
  const rest = total > rows.length && html("p", { class: "muted" }, `${whole(total - rows.length)} more are past the report's limit.`);
  return html("div", { class: "differences" }, input, results, rest);
}

function differencesFigure({ total, rows, categories }, query) {
  const isGrouped = categories && rows.length > ROWS_AT_FIRST;
  const show = (own, isNarrowed) => (isGrouped ? groupedDifferences(own, categories, isNarrowed) : differencesTable(own));
  return searchable(rows, total, (row) => [row.kind, row.name, row.row, row.expected, row.actual, inUncertainties(row), row.patch].join(" "), show, query);
}

function breachesFigure({ total, rows }, query) {
  const show = (own) => table(["Rule", "Fault"], own, (row) => [row.rule, html("span", { class: "sentence" }, row.message)]);
  return total > 1 && searchable(rows, total, (row) => `${row.rule} ${row.message}`, show, query);
}
