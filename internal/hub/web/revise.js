// The box in which the person sends a correction to a lane's agent.

import { sendComments, sending, written } from "./comments.js";
import { control, onSubmitKey } from "./control.js";
import { find, h } from "./dom.js";
import { draftOf, editDraft } from "./drafts.js";
import { count } from "./format.js";
import { changed, linkTo, state } from "./state.js";

/** @import {Open} from "./state.js" */

/** The lane that the box was last drawn for, by id, so that its text outlives that lane. @type {Map<string, Lane>} */
const lastDrawn = new Map();

const field = () => /** @type {HTMLTextAreaElement | null} */ (find(".revise textarea"));

/** Goes to the box. For a lane with conflicts, an empty box gets the usual words, which typing replaces. @param {Lane} lane */
export function beginRevision(lane) {
  const suggests = !draftOf(lane).note && lane.reasons.some(({ kind }) => kind === "conflict");
  if (suggests) editDraft(lane, (draft) => (draft.note = "Resolve the conflicts, and keep what both sides meant."));
  changed();
  field()?.focus();
  if (suggests) field()?.select();
}

/** @type {Record<Status, string>} */
const whatHappens = {
  running: "It is running, and reads this at its next attempt.",
  pending: "It reads this when it next runs.",
  waiting_approval: "This is sent in place of an answer.",
  failed: "It runs again on its own edits, and is told why it failed.",
  completed: "It runs again on its own edits, and is judged again.",
};

/** @param {Lane} lane */
const whatFollows = (lane) => (lane.asks_for_budget ? "This grants no tokens, so it will ask again." : whatHappens[lane.status]);

/**
 * Returns the box. For a lane that has gone it stays while it is in use, so that no
 * text is lost and the rest of a sentence is not taken for shortcuts.
 * @param {Open} open
 */
export function revisionBox({ id, lane }) {
  if (lane) lastDrawn.set(id, lane);
  const known = lastDrawn.get(id);
  if (!known) return null;
  const { note } = draftOf(known);
  const inUse = note !== "" || (document.activeElement === field() && field()?.dataset.for === id);
  if (!lane?.revisable && !inUse) return null;

  const comments = written(known).length;
  const hasText = comments > 0 || note.trim() !== "";
  const send = () => (lane && hasText ? sendComments(lane) : field()?.focus());
  /** @param {{target: HTMLTextAreaElement}} event */
  const oninput = ({ target }) => {
    editDraft(known, (draft) => (draft.note = target.value));
    changed();
  };

  return h("section.revise", null,
    h("div.box", null,
      h("textarea", {
        rows: 1, placeholder: "What should it change?", "aria-label": `Revision for ${id}`, "data-for": id,
        value: note, readonly: state.busy.has(sending(known)), onkeydown: onSubmitKey(send), oninput,
      }),
      lane && control("button.send", "Send", sending(lane), send, { class: hasText && "primary", title: "Ctrl+Enter" })),
    h("p.quiet", null,
      lane && comments > 0 && h("a", { href: linkTo(id, "changes") }, `With your ${count(comments, "unsent comment")}.`),
      lane ? whatFollows(lane) : "There is no lane to send this to. Your text stays until you clear it or reload the page."));
}
