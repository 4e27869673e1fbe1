// Keyboard shortcuts. One that would change a lane only focuses its button.

import { find, h } from "./dom.js";
import { linkTo, links, listedCards, state, tabs } from "./state.js";
import { loadBoard } from "./sync.js";

/** The address changes at once and the state a moment later, which a quick second key would beat. */
const openId = () => /^#\/([^+/]+)/.exec(location.hash)?.[1] ?? "";

/** @param {number} by */
function move(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".board .row[data-lane]")]);
  const at = rows.findIndex((row) => row.dataset.lane === openId());
  const next = rows[at < 0 ? 0 : at + by];
  next?.focus();
  next?.click();
}

/** Opens the lane whose id the filter holds, or else the first that matches it. */
async function openMatch() {
  const wanted = state.filter.trim();
  const from = location.hash;
  await loadBoard(); // the list may still be that of an earlier filter
  if (state.sectionsFilter !== wanted || location.hash !== from) return;
  const ids = listedCards().map((card) => card.lane_id);
  const id = ids.find((other) => other === wanted) ?? ids.find((other) => other.toLowerCase() === wanted.toLowerCase()) ?? ids[0];
  if (!id) return;
  find(`.row[data-lane="${id}"]`)?.focus();
  location.assign(linkTo(id, state.tab));
}

/** @param {string} selector */
const focus = (selector) => () => find(selector)?.focus();

/** Focuses a control, unless the page still shows the lane that the person has just left. @param {string} selector */
const focusControl = (selector) => () => {
  if ((openId() || undefined) === state.open?.id) find(selector)?.focus();
};

const dialog = () => /** @type {HTMLDialogElement | null} */ (find("dialog.keys"));

export const showKeys = () => dialog()?.showModal();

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
  [["1", "2", "3", "4", "5"], "Summary, history, log, changes, network", (key) => openId() && location.assign(linkTo(openId(), tabs[+key - 1]))],
  [["/"], "Filter lanes", focus("#filter")],
  [["n"], "New lane", () => location.assign(links.newLane)],
  [["i"], "Go to Integrate", focusControl(".integrate")],
  [["a"], "Answer the question", focusControl(".answer")],
  [["Ctrl+Enter"], "Approve with that answer"],
  [["c"], "Write a revision", focusControl(".revise textarea, .send-note textarea")],
  [["r"], "Go to Retry", focusControl(".retry")],
  [["s"], "Go to Stop", focusControl(".stop")],
  [["Escape"], "Leave a field, then the lane", () => location.assign(links.overview)],
  [["t"], "Light or dark", switchTheme],
  [["?"], "These shortcuts", showKeys],
];

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || find("dialog[open]")) return;
  if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && target.id === "filter") openMatch();
    return;
  }
  const run = shortcuts.find(([keys]) => keys.includes(key))?.[2];
  if (run) event.preventDefault();
  run?.(key);
}

export const keysDialog = h("dialog.keys", { "aria-label": "Keyboard shortcuts" },
  h("h2", null, "Keyboard shortcuts"),
  h("dl", null, shortcuts.map(([keys, does]) => h("div", null, h("dt", null, does), h("dd", null, keys.map((key) => h("kbd", null, key)))))),
  h("button", { onclick: () => dialog()?.close() }, "Close"));
