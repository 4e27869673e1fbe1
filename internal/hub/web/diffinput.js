// Choosing lines to comment on, by mouse, touch or keyboard. One handler serves all the
// lines of a file, so that a long file has no more buttons or tab stops than a short one.

import { beginEditing } from "./commentcard.js";
import { about, commentsOn, editComment, indexOf } from "./comments.js";
import { commentPrefix, editDraft } from "./drafts.js";

/** @import {Pane} from "./review.js" */

/** @param {MouseEvent} event @param {Lane} lane @param {Pane} pane */
export function onLinesClick(event, lane, pane) {
  const row = /** @type {Element} */ (event.target).closest(".numbers")?.parentElement;
  if (!row) return;
  if (event.shiftKey) getSelection()?.removeAllRanges();
  commentAt(lane, pane, Number(row.dataset.index), event.shiftKey);
}

/** @param {KeyboardEvent} event @param {Lane} lane @param {Pane} pane */
export function onLinesKey(event, lane, pane) {
  const target = /** @type {HTMLElement} */ (event.target);
  const container = /** @type {HTMLElement} */ (event.currentTarget);
  const isOnLine = target.matches(".line");
  if ((!isOnLine && target !== container) || event.ctrlKey || event.metaKey || event.altKey) return;

  const rows = /** @type {HTMLElement[]} */ ([...container.querySelectorAll(".line")]);
  const by = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
  if (by === 0 && event.key !== "Enter") return;
  const next = isOnLine ? rows[rows.indexOf(target) + by] : rows.find((row) => !row.matches(".same"));
  if (!next) return; // past the first or last line, the key scrolls the page

  event.preventDefault();
  if (isOnLine && by === 0) commentAt(lane, pane, Number(target.dataset.index), event.shiftKey);
  else {
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Opens the comment on a line, and makes it if there is none.
 * @param {Lane} lane
 * @param {Pane} pane
 * @param {number} index
 * @param {boolean} extend Whether to stretch the file's latest open comment to the line instead.
 */
function commentAt(lane, { file, lines = [] }, index, extend) {
  const placed = commentsOn(lane, file).filter((comment) => indexOf(comment.last, file, lines) >= 0);
  const open = extend && placed.findLast((comment) => comment.typed !== undefined);
  if (open) {
    const ends = [indexOf(open.first, file, lines), indexOf(open.last, file, lines), index].filter((end) => end >= 0);
    editComment(lane, open.id, about(file, lines.slice(Math.min(...ends), Math.max(...ends) + 1)));
    return beginEditing(lane, open);
  }
  const existing = placed.find((comment) => indexOf(comment.last, file, lines) === index);
  const id = `${commentPrefix}${Date.now()}-${crypto.randomUUID()}`; // the hub returns comments in the order of their ids
  const comment = existing ?? { id, text: "", ...about(file, [lines[index]]) };
  if (!existing) editDraft(lane, (draft) => draft.comments.push(comment));
  beginEditing(lane, comment);
}
