// A comment as it stands under its line, and the panel that sends them all.

import { deleteComment, editComment, placeName, sendComments, sending, textOf, written } from "./comments.js";
import { control, onSubmitKey } from "./control.js";
import { findRow, h } from "./dom.js";
import { draftOf, editDraft } from "./drafts.js";
import { count } from "./format.js";
import { changed, state } from "./state.js";

/** Opens a comment's field, and goes to it. @param {Lane} lane @param {LineComment} comment */
export function beginEditing(lane, comment) {
  editComment(lane, comment.id, { typed: comment.typed ?? comment.text });
  changed();
  const card = findRow(comment.id);
  card?.querySelector("textarea")?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

/** Closes a comment with that text, or deletes it if there is none. @param {Lane} lane @param {string} id @param {string} text */
function finish(lane, id, text) {
  let line = findRow(id)?.previousElementSibling;
  while (line && !line.matches(".line")) line = line.previousElementSibling;
  if (line instanceof HTMLElement) line.focus({ preventScroll: true }); // the keyboard goes on from there
  if (text) editComment(lane, id, { text, typed: undefined });
  else deleteComment(lane, id);
  changed();
}

/**
 * @param {Lane} lane
 * @param {LineComment} comment
 * @param {boolean} apart Whether it stands away from its lines, and so quotes them.
 */
export function commentCard(lane, comment, apart) {
  const { id } = comment;
  const isOpen = comment.typed !== undefined;
  const save = () => finish(lane, id, findRow(id)?.querySelector("textarea")?.value.trim() ?? "");
  const field = h("textarea", {
    rows: 2, value: comment.typed, placeholder: "What should change here?", "aria-label": `Comment on ${placeName(comment)}`,
    readonly: state.busy.has(sending(lane)),
    oninput: ({ target }) => editComment(lane, id, { typed: target.value }),
    onkeydown: onSubmitKey(save),
  });
  const buttons = isOpen
    ? [control("button.cancel", "Cancel", id, () => finish(lane, id, comment.text)), control("button.primary.save", "Save", id, save, { title: "Ctrl+Enter" })]
    : [control("button.edit", "Edit", id, () => beginEditing(lane, comment)), control("button.delete", "Delete", id, () => finish(lane, id, ""))];

  const lineName = `${/^\d+-/.test(comment.numbers) ? "Lines" : "Line"} ${comment.numbers}`;
  return h("div.comment", { key: id, "data-row": id, class: isOpen && "open" },
    h("p.place", null, apart ? h("code", null, placeName(comment)) : lineName, !isOpen && h("span.comment-buttons", null, buttons)),
    apart && h("pre.quote", null, comment.quote.join("\n")),
    isOpen ? field : h("p.text", null, comment.text),
    isOpen && h("div.comment-buttons", null, !apart && h("span.tip", null, "Shift-click another number for several lines"), buttons));
}

/** Lists the comments, takes a note on the change as a whole, and sends them. @param {Lane} lane @param {Set<string>} onPage The comments that stand under their lines. */
export function sendPanel(lane, onPage) {
  const { comments, note } = draftOf(lane);
  const ready = written(lane);
  /** @param {LineComment} comment */
  const link = (comment) =>
    h("button.comment-link", { key: comment.id, onclick: () => findRow(comment.id)?.scrollIntoView({ block: "center" }) },
      h("code", null, placeName(comment)), h("span", null, textOf(comment)));

  return h("section.panel.send-comments", null,
    h("h2", null, "Your review"),
    ready.filter(({ id }) => onPage.has(id)).map(link),
    comments.filter(({ id }) => !onPage.has(id)).map((comment) => commentCard(lane, comment, true)),
    h("div.send-note", null,
      h("textarea", {
        rows: 2, value: note, placeholder: "A note on the change as a whole, if it needs one", "aria-label": "Note on the whole change",
        readonly: state.busy.has(sending(lane)),
        oninput: ({ target }) => editDraft(lane, (draft) => (draft.note = target.value)),
        onkeydown: onSubmitKey(() => sendComments(lane)),
      }),
      h("div.comment-buttons", null,
        h("span.quiet", null, ready.length > 0
          ? `The agent gets ${count(ready.length, "comment")}, with the file, lines and code.`
          : "To comment on a line, click or tap its number, or go to it with the arrow keys and press Enter."),
        control("button.primary.send", "Send as a revision", sending(lane), () => sendComments(lane), { title: "Ctrl+Enter" }))));
}
