// The buttons at the head of a lane. The last is the next step, and only that one stands out.

import { dismiss, failure, judgeAgain, retry, say, stop, undismiss, whileBusy } from "./actions.js";
import { lanePath, post } from "./api.js";
import { control } from "./control.js";
import { showOutcome } from "./notices.js";
import { askToRemove } from "./remove.js";

/** @import {Open} from "./state.js" */

/** @param {Lane} lane @param {Open} open */
export function steps(lane, open) {
  const { lane_id: id, status } = lane;
  const stopButton = control("button.stop", "Stop", id, () => stop(id));
  if (status === "running") return [stopButton];

  /** @param {string} look */
  const removal = (look) => control(`button.${look}.remove`, "Remove…", id, () => askToRemove(lane, open));
  if (lane.waits_until) return [removal("plain"), stopButton, control("button.retry", "Try now", id, () => retry(id), { title: "End the wait" })];
  if (status === "pending" && !lane.stopped) return [removal("plain"), stopButton];
  const nothingLeftToTake = status === "completed" && !lane.stale && (lane.applied || lane.changed_paths.length === 0);
  if (lane.applied && nothingLeftToTake) return [removal("primary")];

  const dismissal = lane.dismissed
    ? control("button.plain.undismiss", "Bring back", id, () => undismiss(id))
    : control("button.plain.dismiss", "Dismiss", id, () => dismiss(id), { title: "Take it off the list of what needs you" });
  if (nothingLeftToTake) return [dismissal, removal("last")];
  return [removal("plain"), dismissal, nextStep(lane, open)];
}

/** @param {Lane} lane One that is neither running nor queued. @param {Open} open */
function nextStep({ lane_id: id, status, stale, trouble }, open) {
  if (status === "pending") return control("button.primary.retry", trouble ? "Retry" : "Resume", id, () => retry(id));
  if (status === "waiting_approval") return stale && control("button.check", "Judge again", id, () => judgeAgain(id)); // its card has the next step
  if (stale) return control("button.primary.check", "Judge again", id, () => judgeAgain(id));
  if (status === "failed") return control("button.primary.retry", "Retry", id, () => retry(id));
  return control("button.primary.apply", "Apply", id, () => apply(open), { title: "Copy the change into your checkout, uncommitted" });
}

/** @param {Open} open */
const apply = (open) =>
  whileBusy(open.id, async () => {
    showOutcome(open, undefined);
    try {
      const { repo, warning } = await post(`${lanePath(open.id)}/apply`, {});
      if (warning) showOutcome(open, { mark: "caution", text: warning, hint: `Applied to ${repo}, uncommitted.` });
      else say({ text: `Applied ${open.id} to ${repo}, uncommitted.` });
    } catch (error) {
      showOutcome(open, { mark: "bad", ...failure(error) });
    }
  });
