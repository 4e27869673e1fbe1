// Small pieces that the views share.

import { copy } from "./actions.js";
import { h } from "./dom.js";
import { links } from "./state.js";

/** @import {Child} from "./dom.js" */

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const shapes = {
  waiting_approval: `${ring}M6.2 6.4a1.85 1.85 0 1 1 2.7 1.7c-.6.3-.9.6-.9 1M8 11.3v.01`,
  failed: `${ring}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  running: "M14.25 8A6.25 6.25 0 1 1 8 1.75",
  pending: `${ring}M8 4.8V8l2 1.4`,
  completed: `${ring}M5.4 8.2l1.8 1.8l3.4-3.8`,
  blocked: `${ring}M3.7 3.7l8.6 8.6`,
  skipped: `${ring}M5.5 8h5`,
  note: "M8 7.4a.6.6 0 1 0 0 1.2a.6.6 0 0 0 0-1.2",
  speech: "M2.25 3h11.5v8H7.5l-3 2.5V11H2.25z",
  caution: "M8 2.25l6.25 11H1.75zM8 6.6v2.8M8 11.3v.01",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M10.5 10.5l3.25 3.25",
  theme: `${ring}v12.5M8 5l2.6-2.6M8 8.5l4.6-4.6M8 12l6-6`,
  keys: "M1.75 4h12.5v8H1.75zM5.5 9.5h5M4.5 6.6v.01M6.8 6.6v.01M9.2 6.6v.01M11.5 6.6v.01",
  leave: "M6 2.75H3v10.5h3M10.5 5l3 3l-3 3M13.5 8h-7",
  back: "M9.5 3.5L5 8l4.5 4.5",
  copy: "M5.75 5.75h8v8h-8zM2.25 10.25v-8h8",
};

/** @param {keyof typeof shapes} name */
export const icon = (name) => h("svg.icon", { class: name, viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: shapes[name] }));

/** @param {{lines_added: number, lines_deleted: number}} change */
export const lineCounts = (change) =>
  h("span.counts", null, h("span.plus", null, `+${change.lines_added}`), " ", h("span.minus", null, `−${change.lines_deleted}`));

/** Keeps each word of a command or an address on one line, unless it is longer than a line. @param {string} text */
export const unbroken = (text) => text.split(/( +)/).map((part, i) => (i % 2 ? part : part && h("span.word", null, part)));

/** A command for the person's terminal. @param {string} text */
export const command = (text) =>
  h("button.command", { type: "button", title: "Copy", onclick: () => copy(text) }, h("code", null, unbroken(text)), icon("copy"));

/** @param {string} title @param {...(Child | Child[])} children */
export const panel = (title, ...children) => h("section.panel", { key: title }, h("h2", null, title), ...children);

/** One line of a panel. @param {keyof typeof shapes} mark @param {Child | Child[]} text @param {Child | Child[]} [aside] */
export const finding = (mark, text, aside) => h("div.finding", null, icon(mark), h("div.what", null, text), h("div.aside", null, aside));

/** @param {string} title @param {...Child} children */
export const empty = (title, ...children) => h("div.empty", null, h("h2", null, title), ...children);

/** @param {string} text */
export const notice = (text) => h("p.notice", { key: text }, text);

/** Leads from a view back to the overview, where the screen has no room for the list. */
export const backLink = () => h("a.back", { href: links.overview }, icon("back"), "All lanes");
