// Lists whose rows have controls that change something. A row that has gone
// keeps its place for as long as the person may be using or passing it.

import { findRow } from "./dom.js";
import { pointerIsOnOrBelow } from "./pointer.js";
import { state } from "./state.js";

/** How long, in milliseconds, a row stays at least when it goes by no act of the person's. */
const linger = 2000;

/**
 * @template T
 * @typedef {object} Row
 * @property {string} key A view gives it to the row's element as `data-row`.
 * @property {T} item As it was last listed.
 * @property {number} [goneAt] When it ceased to be listed.
 */

/** The rows that were last drawn, by list. @type {Map<string, Row<any>[]>} */
const drawn = new Map();

/** Starts every list afresh, for another view. */
export const forgetRows = () => drawn.clear();

/**
 * Returns the rows to draw for a list that now holds items. A new row goes to the end.
 * @template T
 * @param {string} list
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {Row<T>[]}
 */
export function steadyRows(list, items, keyOf) {
  const unplaced = new Map(items.map((item) => [keyOf(item), item]));
  /** @type {Row<T>[]} */
  const rows = [];
  for (const row of drawn.get(list) ?? []) {
    const item = unplaced.get(row.key);
    unplaced.delete(row.key);
    const next = item ? { key: row.key, item } : { ...row, goneAt: row.goneAt ?? performance.now() };
    if (item || stays(next)) rows.push(next);
  }
  for (const [key, item] of unplaced) rows.push({ key, item });
  drawn.set(list, rows);
  return rows;
}

/**
 * Is steadyRows for a list that keeps the order of its items. When a row arrives
 * above the pointer, pointer.js scrolls to keep the one under it in place.
 * @template T
 * @param {string} list
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {Row<T>[]}
 */
export function orderedRows(list, items, keyOf) {
  const before = steadyRows(list, items, keyOf);
  /** @type {Row<T>[]} */
  const rows = items.map((item) => ({ key: keyOf(item), item }));
  before.forEach((row, i) => {
    if (row.goneAt === undefined) return;
    const above = rows.findIndex(({ key }) => key === before[i - 1]?.key);
    rows.splice(above + 1, 0, row);
  });
  drawn.set(list, rows);
  return rows;
}

/** Reports whether the person may not have noticed yet that a row has gone. @param {Row<unknown>} row */
export const hasJustGone = ({ key, goneAt }) => goneAt !== undefined && performance.now() - goneAt < linger && !state.outcomes.has(key);

/** @param {Row<unknown>} row One that has gone. */
function stays(row) {
  const element = findRow(row.key);
  if (!element) return false;
  return hasJustGone(row) || state.busy.has(row.key) || element.contains(document.activeElement) || pointerIsOnOrBelow(element);
}
