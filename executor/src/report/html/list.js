
// The list of cases, with its filters, search and order.

const RESULTS = ["failed", "error", "blocked", "known_failure", "skipped", "passed"];
const OPEN_AT_FIRST = 5;

const isRed = (test) => RESULTS.indexOf(test.result) < 3;
const isWorse = (test) => test.details?.change === "worse";

// Within one group, a case has to fit any chosen filter. It has to do so in every group.
const FILTERS = [
  ...RESULTS.map((result) => ({ group: "result", key: "result", value: result, label: wordFor(result), fits: (test) => test.result === result })),
  { group: "origin", key: "mark", value: "ran", label: "ran", fits: (test) => !test.cached && test.seconds > 0 },
  { group: "origin", key: "mark", value: "cached", label: "cached", fits: (test) => test.cached },
  { group: "change", key: "mark", value: "new", label: "new failure", fits: isWorse },
  { group: "change", key: "mark", value: "mended", label: "mended", fits: (test) => test.details?.change === "mended" },
];

const ORDERS = new Map([
  ["", (a, b) => isWorse(b) - isWorse(a) || RESULTS.indexOf(a.result) - RESULTS.indexOf(b.result)],
  ["time", (a, b) => secondsOf(b) - secondsOf(a)],
  ["suite", (a, b) => a.index - b.index],
]);

// Every text that the page can show of a case, in lower case.
function searchedText(test) {
  const texts = [wordFor(test.result)];
  const gather = (value) => {
    if (typeof value === "string") texts.push(value);
    else if (value && typeof value === "object") for (const key in value) key === "digest" || key === "scene" || gather(value[key]);
  };
  gather(test);
  // These are put together or worked out for the page.
  texts.push(...(test.command?.arguments ?? []).map((pair) => pair.join(" = ")));
  for (const { source, figure } of test.checks.map((check) => check.failure ?? {})) {
    if (source) texts.push(`${test.suite}:${source.line}`);
    for (const row of figure?.rows ?? []) if (row.in_su) texts.push(inUncertainties(row));
  }
  return texts.join("\n").toLowerCase();
}

class CaseList {
  constructor(cases) {
    this.cases = cases;
    this.texts = [];
    const present = FILTERS.filter((filter) => cases.some(filter.fits));
    this.buttons = present.map((filter) => {
      const number = html("b");
      return { filter, number, element: button({ class: filter.value, onclick: () => toggle(filter.key, filter.value) }, capital(filter.label), number) };
    });
    byId("filters").append(...this.buttons.map(({ element }) => element));
    byId("order").onchange = () => (location.hash = addressWith({ order: byId("order").value }));
    byId("search").oninput = () => {
      // One search is one step back, however many keys it took.
      const address = addressWith({ q: byId("search").value });
      history[currentView().q && !currentView().case ? "replaceState" : "pushState"](null, "", address);
      this.show();
    };
  }

  show() {
    const [view, focused] = [currentView(), document.activeElement];
    Object.assign(byId("search"), { value: view.q });
    Object.assign(byId("order"), { value: view.order });
    const matches = this.filter(view).sort(ORDERS.get(view.order) ?? ORDERS.get(""));
    const shown = view.case ? this.cases.filter((test) => idOf(test) === view.case) : matches;
    byId("shown").textContent = shown.length === this.cases.length ? count(shown.length, "case") : `${whole(shown.length)} of ${count(this.cases.length, "case")}`;
    const tags = view.tag.map((tag) => button({ class: "tag", "aria-label": `Stop filtering by ${tag}`, onclick: () => toggle("tag", tag) }, `${tag} ✕`));
    byId("narrowed").replaceChildren(...tags, shown.length < this.cases.length ? html("a", { href: "#all" }, "Show all cases") : "");

    const list = html("div", { class: "list" }, shown.length === 0 && html("p", { class: "muted" }, view.case ? "This report has no such case." : "No case matches."));
    const row = (test, place) => caseRow(test, shown.length === 1 || (isRed(test) && place < OPEN_AT_FIRST), view.q);
    byId("cases").replaceChildren(list, appendInPortions(list, shown, row, shown.length > 100 ? 30 : 100, 200));
    if (view.case || !focused.isConnected) {
      byId("shown").focus({ preventScroll: true });
      byId("cases-section").scrollIntoView({ block: "start" });
    }
  }

  // Also gives each button the number of cases that it would show, with the other groups as they are.
  filter(view) {
    const words = wordsOf(view.q);
    const isFound = (test, i) =>
      view.tag.every((tag) => test.details?.tags?.includes(tag)) && words.every((word) => (this.texts[i] ??= searchedText(test)).includes(word));
    const isChosen = ({ key, value }) => view[key].includes(value);
    const groups = [...groupBy(FILTERS.filter(isChosen), (filter) => filter.group)];
    const fits = (test, apartFrom) => groups.every(([group, chosen]) => group === apartFrom || chosen.some((filter) => filter.fits(test)));
    const found = this.cases.filter(isFound);
    for (const { filter, number, element } of this.buttons) {
      number.textContent = whole(found.reduce((sum, test) => sum + (filter.fits(test) && fits(test, filter.group)), 0));
      element.setAttribute("aria-pressed", isChosen(filter));
    }
    return found.filter((test) => fits(test));
  }
}
