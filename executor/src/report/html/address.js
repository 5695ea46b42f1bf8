
// What the page shows is all in its address, so that it can be sent, reloaded and gone back from.

const LISTS = ["result", "mark", "tag"];
const TEXTS = ["q", "order", "case"];

function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries([...LISTS.map((key) => [key, given.getAll(key)]), ...TEXTS.map((key) => [key, given.get(key) ?? ""])]);
}

// That of the current view with some changes.
function addressWith(changes) {
  const view = { ...currentView(), case: "", ...changes };
  const pairs = Object.entries(view).flatMap(([key, value]) => [value].flat().filter(Boolean).map((one) => [key, one]));
  return `#${new URLSearchParams(pairs)}`;
}

const idOf = (test) => `${test.suite}::${test.name}`;
const addressOf = (test) => `#${new URLSearchParams({ case: idOf(test) })}`;

function toggle(key, value) {
  const chosen = currentView()[key];
  location.hash = addressWith({ [key]: chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value] });
}
