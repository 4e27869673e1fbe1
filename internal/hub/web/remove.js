// Removing a lane. The page asks first, and asks again before it overrides the hub's refusal.

import { failure, say, whileBusy } from "./actions.js";
import { answeredQuestions } from "./answers.js";
import { HubError, lanePath, remove } from "./api.js";
import { written } from "./comments.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { draftOf } from "./drafts.js";
import { capitalised } from "./format.js";
import { banner } from "./notices.js";
import { changed, links } from "./state.js";
import { verdictRow } from "./verdict.js";

/** @import {Open} from "./state.js" */

/**
 * The open questions. `about` is the lane as it stood when it was asked, and `refusal` says what would be lost.
 * @type {WeakMap<Open, {about: string, refusal?: string}>}
 */
const asking = new WeakMap();

/** What was kept of a lane that was removed from this page. @type {WeakMap<Open, VerdictRow[]>} */
const removed = new WeakMap();

/** A question lapses when this changes, since the person has not seen what they would now remove. @param {Lane} lane */
function standing(lane) {
  const answers = answeredQuestions().filter(({ laneId }) => laneId === lane.lane_id);
  const unsent = [written(lane).length, draftOf(lane).note !== "", answers.length];
  return [lane.created_at, lane.status, lane.judged_tree, lane.stale, ...unsent].join();
}

/** @param {Lane} lane @param {Open} open */
export function askToRemove(lane, open) {
  asking.set(open, { about: standing(lane) });
  changed();
}

/** @param {Open} open */
function cancel(open) {
  asking.delete(open);
  changed();
}

/** @param {Lane} lane @param {Open} open */
export function removalQuestion(lane, open) {
  const asked = asking.get(open);
  if (asked?.about !== standing(lane)) {
    asking.delete(open);
    return null;
  }
  const { id } = open;
  const keep = control("button.cancel", "Keep it", `${id} removal`, () => cancel(open));
  if (asked.refusal) {
    return banner("force", { mark: "bad", text: asked.refusal.split("\n").map(capitalised).join("\n"), hint: `Nothing has been removed. ${lane.removal}` },
      control("button.danger.force", "Remove anyway", id, () => send(open, asked.about, true)), keep);
  }
  return banner("remove", { mark: "caution", text: `Remove ${id}?`, hint: lane.removal },
    keep, control("button.danger.confirm", "Remove lane", id, () => send(open, asked.about, false)));
}

/** @param {Open} open @param {string} about @param {boolean} force */
const send = (open, about, force) =>
  whileBusy(open.id, async () => {
    try {
      const { rows } = await remove(lanePath(open.id) + (force ? "?force=true" : ""));
      removed.set(open, rows);
      asking.delete(open);
    } catch (error) {
      if (error instanceof HubError && error.body.needs_force) asking.set(open, { about, refusal: error.message });
      else say(failure(error));
    }
  });

/** Says what was kept, if the lane was removed from this page. @param {Open} open */
export function removedView(open) {
  const rows = removed.get(open);
  return rows && h("div.removed", null,
    h("h1", null, `${open.id} is removed`),
    rows.length > 0 ? h("section.panel", null, rows.map((row) => verdictRow(row))) : h("p.lead", null, "Nothing of it was kept."),
    h("a.button", { href: links.overview }, "Back to your lanes"));
}
