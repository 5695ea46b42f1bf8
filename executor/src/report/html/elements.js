"use strict";
// Building elements, and wording numbers. Strings become text nodes, so no name is ever markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (attributes, ...children) => html("button", { type: "button", ...attributes }, ...children);
const byId = (id) => document.getElementById(id);
const remark = (tone, ...children) => html("p", { class: `remark ${tone}` }, ...children);

// Spells out the characters that would hide or reorder text.
const visible = (text) => text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

const whole = (number) => number.toLocaleString("en");
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function rounded(number, digits = 4) {
  const near = Number(number.toPrecision(digits));
  return near !== 0 && (Math.abs(near) < 1e-3 || Math.abs(near) >= 1e7) ? near.toExponential() : String(near);
}

function duration(seconds) {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(seconds < 10 ? 2 : 1)} s` : `${(seconds / 60).toFixed(1)} min`;
}

// Fills `parent` with the first few items, which keeps the page quick however many there are.
// Returns the button that adds more, and hands the focus on to the first of those.
function appendInPortions(parent, items, render, first, portion) {
  let shown = 0;
  const more = button({ class: "more", onclick: () => focusOn(add(portion)[0]) });
  function add(number) {
    const elements = items.slice(shown, shown + number).map((item, i) => render(item, shown + i));
    parent.append(...elements);
    shown += elements.length;
    Object.assign(more, { hidden: shown === items.length, textContent: `Show more (${whole(items.length - shown)} left)` });
    return elements;
  }
  add(first);
  return more;
}

function focusOn(element) {
  const target = element.querySelector("summary") ?? Object.assign(element, { tabIndex: -1 });
  target.focus();
}

// Its content is made when it is first opened.
function disclosure(attributes, summary, content, isOpen) {
  const element = html("details", attributes, html("summary", {}, summary));
  const fill = () => element.children.length === 1 && element.append(content());
  element.addEventListener("toggle", fill);
  if (isOpen) fill();
  element.open = isOpen;
  return element;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
