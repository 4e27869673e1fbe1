// Keyboard shortcuts. One that would change a lane only focuses its button.

import { find, h } from "./dom.js";
import { linkTo, state, tabs } from "./state.js";

/** The address changes at once and the state a moment later, which a quick second key would beat. */
const openId = () => location.hash.split("/")[1];

/** @param {number} by */
function move(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".board .row")]);
  const at = rows.findIndex((row) => row.dataset.lane === openId());
  const next = rows[at < 0 ? 0 : at + by];
  next?.focus();
  next?.click();
}

/** @param {string} selector */
const focus = (selector) => () => find(selector)?.focus();

/** Focuses a control, unless the page still shows the lane that the person has just left. @param {string} selector */
const focusControl = (selector) => () => {
  if ((openId() || undefined) === state.open?.id) find(selector)?.focus();
};

export const showKeys = () => document.querySelector("dialog")?.showModal();

export function switchTheme() {
  const dark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  localStorage.setItem("laneward.theme", (document.documentElement.dataset.theme = dark ? "light" : "dark"));
}

export function restoreTheme() {
  const theme = localStorage.getItem("laneward.theme");
  if (theme) document.documentElement.dataset.theme = theme;
}

/** @type {[keys: string[], does: string, run?: (key: string) => void][]} */
const shortcuts = [
  [["j", "k"], "Next or previous lane", (key) => move(key === "j" ? 1 : -1)],
  [["1", "2", "3", "4", "5"], "Summary, brief, log, changes, network", (key) => openId() && location.assign(linkTo(openId(), tabs[+key - 1]))],
  [["/"], "Filter lanes", focus("#filter")],
  [["a"], "Answer the question", focusControl(".answer")],
  [["Ctrl+Enter"], "Approve with that answer"],
  [["r"], "Go to Retry", focusControl(".retry")],
  [["s"], "Go to Stop", focusControl(".stop")],
  [["Escape"], "Leave a field, then the lane", () => location.assign("#/")],
  [["t"], "Light or dark", switchTheme],
  [["?"], "These shortcuts", showKeys],
];

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || find("dialog[open]")) return;
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && target.id === "filter") move(0);
    return;
  }
  const run = shortcuts.find(([keys]) => keys.includes(key))?.[2];
  if (run) event.preventDefault();
  run?.(key);
}

export const keysDialog = h("dialog", { "aria-label": "Keyboard shortcuts" },
  h("h2", null, "Keyboard shortcuts"),
  h("dl", null, shortcuts.map(([keys, does]) => h("div", null, h("dt", null, does), h("dd", null, keys.map((key) => h("kbd", null, key)))))),
  h("button", { onclick: () => document.querySelector("dialog")?.close() }, "Close"));
