// The text of one line of code: its colours, the part that was edited, and what would be invisible.

import { h } from "./dom.js";

/** @import {View} from "./dom.js" */

/** Characters that show as nothing or as a space, or that reorder their neighbours. */
const hidden = /((?:(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/gu;

/** A line with more runs of them than this gets their escapes as plain text, which costs no elements. */
const maxMarkedRuns = 12;

/** @param {string} character */
function escapeOf(character) {
  if (character === "\r") return "\\r";
  const hex = (character.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
}

/** Writes each hidden character as an escape. @param {string} text */
export const escapeHidden = (text) => text.replace(hidden, (run) => [...run].map(escapeOf).join(""));

/** Is escapeHidden, with the escapes marked, so that they differ from ones that the text spells out. @param {string} text */
export function markHidden(text) {
  const parts = text.split(hidden); // every second one is a run
  if (parts.length > 2 * maxMarkedRuns) return [h("span.hidden-text", null, escapeHidden(text))];
  return parts.map((part, i) => (i % 2 === 0 ? part : h("span.hidden-text", null, escapeHidden(part))));
}

/** @param {DiffLine} line */
export const signOf = (line) => (!line.old ? "+" : !line.new ? "-" : " ");

/**
 * Returns where text differs from other, widened to whole words. It returns nothing if
 * the two have so little in common that the mark would not help.
 * @param {string} text
 * @param {string} other
 * @returns {[start: number, end: number] | undefined}
 */
export function editedPart(text, other) {
  const shorter = Math.min(text.length, other.length);
  /** @param {string | undefined} unit */
  const isInWord = (unit) => !!unit && /[\w\u0080-\uffff]/.test(unit);
  let before = 0;
  while (before < shorter && text[before] === other[before]) before++;
  while (isInWord(text[before - 1]) && (isInWord(text[before]) || isInWord(other[before]))) before--;
  let after = 0;
  while (before + after < shorter && text.at(-after - 1) === other.at(-after - 1)) after++;
  while (after > 0 && isInWord(text.at(-after)) && (isInWord(text.at(-after - 1)) || isInWord(other.at(-after - 1)))) after--;

  const shared = text.slice(0, before).trim().length + after;
  const longer = Math.max(text.trim().length, other.trim().length);
  return shared >= longer / 3 ? [before, text.length - after] : undefined;
}

/**
 * Describes a line's text. The colours only say where to cut it, so they can change no character.
 * @param {string} text
 * @param {Colour[]} colours
 * @param {[start: number, end: number]} edited
 */
export function codeText(text, colours = [], [from, to] = [0, 0]) {
  const cuts = [...new Set([...colours.map(({ end }) => end), from, to, text.length])].filter((cut) => cut > 0 && cut <= text.length);
  /** @type {(View | string)[]} */
  const pieces = [];
  let start = 0;
  for (const end of cuts.sort((a, b) => a - b)) {
    const colour = colours.find((candidate) => candidate.end >= end)?.name;
    const names = [colour, start >= from && end <= to && "edited"].filter(Boolean).join(" ");
    const content = markHidden(text.slice(start, end));
    pieces.push(...(names ? [h("span", { class: names }, content)] : content));
    start = end;
  }
  return pieces;
}
