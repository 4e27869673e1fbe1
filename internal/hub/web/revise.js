// The box in which the person sends a correction to a lane's agent.

import { act } from "./actions.js";
import { lanePath } from "./api.js";
import { control } from "./control.js";
import { find, h } from "./dom.js";
import { changed, state } from "./state.js";

/** @import {Open} from "./state.js" */

/** What was typed and not sent, by lane. It outlives updates, other tabs and other lanes. @type {Map<string, string>} */
const drafts = new Map();

const field = () => /** @type {HTMLTextAreaElement | null} */ (find(".revise textarea"));

export const focusRevision = () => field()?.focus();

/** @type {Record<Status, string>} */
const whatHappens = {
  running: "It is running, and reads this at its next attempt.",
  pending: "It reads this when it next runs.",
  waiting_approval: "This is sent in place of an answer.",
  failed: "It runs again on its own edits, and is told why it failed.",
  completed: "It runs again on its own edits, and is judged again.",
};

/**
 * Returns the box. For a lane that has gone it stays while it is in use, so that no
 * text is lost and the rest of a sentence is not taken for shortcuts.
 * @param {Open} open
 */
export function revisionBox({ id, lane }) {
  const draft = drafts.get(id) ?? "";
  const inUse = draft !== "" || (document.activeElement === field() && field()?.dataset.for === id);
  if (!lane?.revisable && !inUse) return null;
  const subject = `${id} revision`;

  const send = () => {
    const text = drafts.get(id) ?? "";
    if (!lane || !text.trim()) return focusRevision();
    act(subject, `${lanePath(id)}/revise`, { text }, ({ status }) => {
      drafts.delete(id);
      return { text: status === "running" ? `Sent. ${id} reads it at its next attempt.` : `Sent. ${id} is queued.` };
    });
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat && !event.isComposing) send();
  };
  /** @param {{target: HTMLTextAreaElement}} event */
  const oninput = ({ target }) => {
    if (target.value) drafts.set(id, target.value);
    else drafts.delete(id);
    changed();
  };

  return h("section.revise", null,
    h("div.box", null,
      h("textarea", {
        rows: 1, placeholder: "What should it change?", "aria-label": `Revision for ${id}`, "data-for": id,
        value: draft, readonly: state.busy.has(subject), onkeydown, oninput,
      }),
      lane && control("button.send", "Send", subject, send, { class: draft.trim() && "primary", title: "Ctrl+Enter" })),
    h("p.quiet", null, lane ? whatHappens[lane.status] : "There is no lane to send this to. Your text stays until you clear it or reload the page."));
}
