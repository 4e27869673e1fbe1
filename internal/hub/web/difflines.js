// The lines of one file, with the gaps between its changes, and the comments on them.

import { codeText, editedPart, signOf } from "./codeline.js";
import { commentCard } from "./commentcard.js";
import { commentsOn, indexOf, sending } from "./comments.js";
import { onLinesClick, onLinesKey } from "./diffinput.js";
import { h } from "./dom.js";
import { count, size } from "./format.js";
import { changed, state } from "./state.js";

/** @import {View} from "./dom.js" */
/** @import {Pane, Review} from "./review.js" */

/** How many unchanged lines show beside a change, and how many more with each request. */
const context = 3;
const step = 20;

/** How many characters of a line show until the rest is asked for. */
const maxLength = 1000;

/** Returns the comments that stand under a line of the pane, with the indexes of their lines. @param {Lane} lane @param {Pane} pane */
export function placedComments(lane, { file, lines, form, collapsed }) {
  if (!lines || form !== "text" || collapsed) return [];
  return commentsOn(lane, file).flatMap((comment) => {
    const last = indexOf(comment.last, file, lines);
    const first = indexOf(comment.first, file, lines);
    return last < 0 ? [] : [{ comment, first: first < 0 ? last : first, last }];
  });
}

/** Describes the lines again only if something about them has changed. @param {Review} review @param {Pane} pane @param {DiffLine[]} lines */
export function linesView(review, pane, lines) {
  const placed = placedComments(review.lane, pane);
  const stamp = JSON.stringify([placed, placed.length > 0 && state.busy.has(sending(review.lane))]);
  if (pane.drawn?.stamp === stamp) return pane.drawn.view;

  const commented = new Set(placed.flatMap(({ first, last }) => range(first, last + 1)));
  const shows = shownLines(lines, (i) => pane.revealed.has(i) || commented.has(i));
  const partners = pairEdits(lines);
  /** @type {View[]} */
  const rows = [];
  for (let i = 0; i < lines.length; i++) {
    const missing = missingBefore(lines, i);
    if (missing > 0) rows.push(h("div.gap", { key: `missing ${i}` }, h("span", null, count(missing, "unchanged line"))));
    if (!shows[i]) {
      const start = i;
      while (i + 1 < lines.length && !shows[i + 1]) i++;
      rows.push(gap(pane, lines, start, i + 1));
      continue;
    }
    rows.push(keptRow(pane, i, lines[i], partners.get(lines[i]), commented.has(i)));
    rows.push(...placed.filter(({ last }) => last === i).map(({ comment }) => commentCard(review.lane, comment, false)));
  }

  const digits = String(Math.max(lines.at(-1)?.old ?? 0, lines.at(-1)?.new ?? 0)).length;
  const takesComments = pane.form === "text" && {
    class: "takes-comments", tabindex: 0, role: "group", "aria-label": "Lines. The arrow keys choose one, and Enter comments on it.",
    onclick: (/** @type {MouseEvent} */ event) => onLinesClick(event, review.lane, pane),
    onkeydown: (/** @type {KeyboardEvent} */ event) => onLinesKey(event, review.lane, pane),
  };
  pane.drawn = { stamp, view: h("div.lines", { css: `--digits: ${Math.max(3, digits)}`, ...takesComments }, rows) };
  return pane.drawn.view;
}

/** @param {number} start @param {number} end */
const range = (start, end) => Array.from({ length: Math.max(0, end - start) }, (_, i) => start + i);

/** @param {DiffLine | undefined} line */
const isChanged = (line) => !!line && !(line.old && line.new);

/** Says of each line whether it shows. @param {DiffLine[]} lines @param {(index: number) => boolean} isWanted */
function shownLines(lines, isWanted) {
  const shows = lines.map((_, i) => isWanted(i) || lines.slice(Math.max(0, i - context), i + context + 1).some(isChanged));
  // A gap of a few lines would take about as much room as they do.
  for (let start = shows.indexOf(false); start >= 0; ) {
    const next = shows.indexOf(true, start);
    const end = next < 0 ? shows.length : next;
    if (end - start <= context) shows.fill(true, start, end);
    start = shows.indexOf(false, end);
  }
  return shows;
}

/** Counts the lines before this one that the hub has left out, as it does in a long file. @param {DiffLine[]} lines @param {number} i */
function missingBefore(lines, i) {
  const before = i === 0 ? 0 : lines[i - 1].old;
  const number = lines[i].old;
  return before === undefined || number === undefined ? 0 : number - before - 1;
}

/** Pairs the lines of each edit that replaces some lines with as many others. @param {DiffLine[]} lines */
function pairEdits(lines) {
  /** @type {Map<DiffLine, DiffLine>} */
  const partners = new Map();
  for (let i = 0; i < lines.length; ) {
    const deleted = i;
    while (i < lines.length && !lines[i].new) i++;
    const added = i;
    while (i < lines.length && !lines[i].old) i++;
    if (i === deleted) i++;
    else if (added - deleted === i - added) {
      for (const n of range(0, i - added)) partners.set(lines[deleted + n], lines[added + n]).set(lines[added + n], lines[deleted + n]);
    }
  }
  return partners;
}

/** Stands for the unchanged lines from start up to end. @param {Pane} pane @param {DiffLine[]} lines @param {number} start @param {number} end */
function gap(pane, lines, start, end) {
  /** @param {string} text @param {string | undefined} label @param {number} from @param {number} to */
  const reveal = (text, label, from, to) => {
    const onclick = () => {
      for (const i of range(from, to)) pane.revealed.add(i);
      redraw(pane);
    };
    return h("button", { key: label, title: label, "aria-label": label, onclick }, text);
  };
  const isLong = end - start > 2 * step;
  // As in git, the last line that starts with a letter names what the next change is in.
  const heading = end < lines.length && lines.slice(start, end).findLast((line) => /^[A-Za-z_$]/.test(line.text));
  return h("div.gap", { key: end },
    isLong && start > 0 && reveal("↓", `Show the next ${step} lines`, start, start + step),
    isLong && end < lines.length && reveal("↑", `Show the ${step} lines before the change`, end - step, end),
    reveal(`Show ${count(end - start, "line")}`, undefined, start, end),
    heading && h("span.heading", null, heading.text.slice(0, 120).trimEnd()));
}

/** @param {Pane} pane */
function redraw(pane) {
  pane.drawn = undefined;
  changed();
}

/** @type {WeakMap<DiffLine, {view: View, inputs: unknown[]}>} */
const rowsDrawn = new WeakMap();

/**
 * Is row, but returns the same view while it would look the same, which spares the page its update.
 * @param {Pane} pane @param {number} index @param {DiffLine} line @param {DiffLine | undefined} partner @param {boolean} commented
 */
function keptRow(pane, index, line, partner, commented) {
  const inputs = [pane.colours?.get(line), pane.unclipped.has(index), partner, commented];
  const drawn = rowsDrawn.get(line);
  if (drawn?.inputs.every((input, i) => input === inputs[i])) return drawn.view;
  const view = row(pane, index, line, partner, commented);
  rowsDrawn.set(line, { view, inputs });
  return view;
}

/** @param {Pane} pane @param {number} index @param {DiffLine} line @param {DiffLine | undefined} partner @param {boolean} commented */
function row(pane, index, line, partner, commented) {
  const hasReturn = line.text.endsWith("\r");
  const text = hasReturn ? line.text.slice(0, -1) : line.text;
  const clipped = pane.unclipped.has(index) ? 0 : Math.max(0, text.length - maxLength);
  const edited = partner && pane.form === "text" ? editedPart(text, partner.text.replace(/\r$/, "")) : undefined;
  const unclip = () => {
    pane.unclipped.add(index);
    redraw(pane);
  };
  const kind = !line.old ? "added" : !line.new ? "deleted" : "same";
  return h("div.line", { key: index, class: commented ? `${kind} commented` : kind, "data-index": index, tabindex: -1 },
    h("span.numbers", { "data-old": line.old, "data-new": line.new }, signOf(line)),
    h("span.source", null,
      codeText(text.slice(0, text.length - clipped), pane.colours?.get(line), edited),
      clipped > 0 && h("button.remark", { onclick: unclip }, `Show ${count(clipped, "more character")}`),
      !clipped && !!line.cut && h("span.remark", null, `${size(line.cut)} more, which laneward diff prints`),
      hasReturn && h("span.return", { title: "Carriage return" }, "\\r"),
      line.no_newline && h("span.remark", null, "no newline at the end")));
}
